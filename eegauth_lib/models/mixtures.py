"""People's Gaussian mixtures over the latent space, and the ratio of one to a pool of others.

Every trial's posterior q(z|x) is round, with the variance 1 / `precision`. So is every component,
except that it is wider along a few axes on which its person's trials vary most.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .divergence import gaussian_kl, mixture_kl_bound

ADAPTATION_STEPS = 3
MOST_FOR_AXES = 256  # trials


class Mixture(NamedTuple):
    """One person's, or several people's along a further, first axis."""

    means: np.ndarray  # (n_components, n_latent)
    log_weights: np.ndarray  # (n_components,)
    axes: np.ndarray  # (n_own_axes, n_latent): orthogonal, each as long as the SD that it adds
    #: The bias of the mean: that of a few trials misses the true one, and adds this to a squared
    #: distance on average. It is taken off, so that a threshold suits any length of enrolment.
    miss: np.ndarray  # (n_components,)

    def divergences(self, z: np.ndarray, precision: float = 1.0) -> np.ndarray:
        """Proposition 3 for posteriors at `z`, as ``(n_trials, ..., n_components)``.

        Between round Gaussians it is half the squared distance, in SDs. Along each wide axis, the
        true divergence then takes the place of that.
        """
        z = z.astype(self.means.dtype, copy=False)
        lengths = np.vecdot(z, z).reshape(-1, *[1] * self.log_weights.ndim)
        squares = lengths - 2 * _dots(z, self.means) + np.vecdot(self.means, self.means)
        if not self.axes.size:
            return precision / 2 * (squares - self.miss)
        added = np.vecdot(self.axes, self.axes)[..., None, :]
        along = _dots(z, self.axes)[..., None, :] - self.means @ self.axes.mT
        along /= np.sqrt(added) + 1e-20
        wide = gaussian_kl(along, 1 / precision, 0, 1 / precision + added)
        return precision / 2 * (squares - self.miss - np.vecdot(along, along)) + wide

    def bound(self, z: np.ndarray, precision: float = 1.0) -> np.ndarray:
        """Proposition 4's bound on KL(q ‖ mixture). Its negative stands for a log likelihood."""
        return mixture_kl_bound(self.log_weights, self.divergences(z, precision))

    def responsibilities(self, z: np.ndarray, precision: float = 1.0) -> np.ndarray:
        """Each component's part in each trial: the a_k at which the proof's bound is tightest."""
        fits = self.log_weights - self.divergences(z, precision)
        return np.exp(fits - np.logaddexp.reduce(fits, axis=-1, keepdims=True))

    @property
    def centre(self) -> np.ndarray:
        return (np.exp(self.log_weights)[..., None] * self.means).sum(axis=-2)


def _dots(z: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return (z @ vectors.reshape(-1, z.shape[1]).T).reshape(len(z), *vectors.shape[:-1])


def stack(mixtures: Sequence[Mixture], dtype: type | None = None) -> Mixture:
    return Mixture(*(np.stack(parts, dtype=dtype) for parts in zip(*mixtures, strict=True)))


def stretches(n_trials: int, n_components: int) -> np.ndarray:
    """Responsibilities to start from: each component gets one stretch of a person's time."""
    return np.eye(n_components)[np.arange(n_trials) * n_components // n_trials]


def fit_mixture(z: np.ndarray, responsibilities: np.ndarray, relevance: float) -> Mixture:
    """The means and weights that lower the bound most, given the trials' `responsibilities`.

    Each component also gets `relevance` imaginary trials at the person's mean, so that none can
    settle on a single odd trial.
    """
    weights = (responsibilities + relevance / len(z)).astype(z.dtype)
    counts = weights.sum(axis=0)
    means = weights.T @ z / counts[:, None]
    return Mixture(means, np.log(counts / counts.sum()), axes=z[:0], miss=0 * counts)


def adapt_mixture(
    z: np.ndarray, n_components: int, n_axes: int, relevance: float, precision: float
) -> Mixture:
    """One person's mixture, from their encoded trials and nobody else's."""
    responsibilities = stretches(len(z), n_components)
    for _ in range(ADAPTATION_STEPS):
        responsibilities = fit_mixture(z, responsibilities, relevance).responsibilities(
            z, precision
        )
    mixture = fit_mixture(z, responsibilities, relevance)
    residuals = z - z.mean(axis=0)
    # Strangers' scores scatter more against very few trials, so a part of their miss is left on.
    variance = np.vecdot(residuals, residuals).sum() / max(1, len(z) - 1) * (1 - len(z) ** -2)
    weights = responsibilities + relevance / len(z)
    miss = variance * (weights**2).sum(axis=0) / weights.sum(axis=0) ** 2
    return mixture._replace(axes=_main_axes(residuals, n_axes), miss=miss.astype(z.dtype))


def _main_axes(residuals: np.ndarray, n_axes: int) -> np.ndarray:
    """Each counts for what it holds beyond the mean of the rest, since a few trials of pure noise
    have main axes too. Those that too few trials cannot give are 0."""
    residuals = residuals[:: 1 + (len(residuals) - 1) // MOST_FOR_AXES]
    sizes, combinations = np.linalg.eigh(residuals @ residuals.T)
    n_found = max(0, min(n_axes, len(residuals) - 2))
    sizes = sizes[::-1].clip(1e-20)
    combinations = combinations[:, ::-1][:, :n_found]
    real = 1 - sizes[n_found : max(1, len(residuals) - 1)].mean() / sizes[:n_found]
    axes = (combinations * np.sqrt(real / len(residuals))).T @ residuals
    return np.pad(axes, [(0, n_axes - len(axes)), (0, 0)])


def log_ratio(claimed: np.ndarray, pool: np.ndarray, left_out: np.ndarray) -> np.ndarray:
    """ln(p_claim / mean of the pool's p), from log likelihoods ``(n_trials, n_claims or n_pool)``.

    `left_out` gives each claim's own place in the pool, or -1. With the claimant in a pool of N,
    the ratio would saturate at ln N. Leaving them out keeps the order of the scores.
    """
    edge = np.full((len(pool), 1), -np.inf)
    before = np.logaddexp.accumulate(np.c_[edge, pool], axis=1)
    after = np.logaddexp.accumulate(np.c_[edge, pool[:, ::-1]], axis=1)[:, ::-1]
    sums = np.c_[np.logaddexp(before[:, :-1], after[:, 1:]), before[:, -1]]
    return claimed - sums[:, left_out] + np.log(pool.shape[1] - (left_out >= 0))
