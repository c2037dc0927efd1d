"""Separation, decision cost, and the quality of log-likelihood ratios."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..constants import FLOOR_SCORE
from ..errors import InputError
from .roc import Roc, Weights


def d_prime(
    genuine: ArrayLike,
    impostor: ArrayLike,
    genuine_weights: Weights = None,
    impostor_weights: Weights = None,
) -> float:
    """How many standard deviations lie between the mean genuine and the mean impostor score.

    d′ = (μ_g - μ_i) / sqrt((σ_g² + σ_i²) / 2) over usable attempts; NaN if a class has none.

    Parameters
    ----------
    genuine, impostor
        The scores of each kind of attempt, ``(n_attempts,)``. Their lengths may differ.
    genuine_weights, impostor_weights
        As in `Roc`.

    Examples
    --------
    >>> evaluation.d_prime(genuine=[3, 5], impostor=[-1, 1])
    4.0
    """
    genuine_mean, genuine_variance = _moments(genuine, genuine_weights)
    impostor_mean, impostor_variance = _moments(impostor, impostor_weights)
    spread = np.sqrt((genuine_variance + impostor_variance) / 2)
    with np.errstate(divide="ignore", invalid="ignore"):
        return float((genuine_mean - impostor_mean) / spread)


def _moments(scores: ArrayLike, weights: Weights) -> tuple[float, float]:
    """The mean and variance of the usable scores."""
    scores = np.asarray(scores, dtype=float)
    is_usable = scores != FLOOR_SCORE
    if not is_usable.any():
        return np.nan, np.nan
    scores = scores[is_usable]
    weights = None if weights is None else np.asarray(weights)[is_usable]
    mean = np.average(scores, weights=weights)
    return mean, np.average((scores - mean) ** 2, weights=weights)


@dataclass(frozen=True)
class Costs:
    """An application: the share of attempts that are impostors', and the price of each error.

    Parameters
    ----------
    impostor_prior
        That share, strictly between 0 and 1.
    false_accept, false_reject
        The prices of a break-in and of a lock-out, both positive. Only their ratio matters.

    Examples
    --------
    >>> costs = evaluation.Costs(impostor_prior=0.2, false_accept=100)
    >>> costs.per_thousand(far=0.01, frr=0.05)
    (40.0, 2.0)
    """

    impostor_prior: float = 0.5
    false_accept: float = 1.0
    false_reject: float = 1.0

    def __post_init__(self) -> None:
        if not (0 < self.impostor_prior < 1 and self.false_accept > 0 and self.false_reject > 0):
            raise InputError(f"{self} needs a prior strictly between 0 and 1, and positive costs.")

    def detection_cost(self, far: ArrayLike, frr: ArrayLike) -> np.ndarray:
        """The expected cost, where 1 is the cheaper of accepting and rejecting everyone."""
        accept_all = self.impostor_prior * self.false_accept
        reject_all = (1 - self.impostor_prior) * self.false_reject
        expected = accept_all * np.asarray(far) + reject_all * np.asarray(frr)
        return expected / min(accept_all, reject_all)

    def best_threshold(self, roc: Roc) -> float:
        """The threshold of least cost on these scores, picked with hindsight."""
        thresholds = np.maximum(roc.thresholds, roc.threshold_at_far(1))
        costs = self.detection_cost(roc.far(thresholds), roc.frr(thresholds))
        return float(thresholds[np.argmin(costs)])

    def minimum(self, roc: Roc) -> float:
        """The detection cost at `best_threshold`."""
        threshold = self.best_threshold(roc)
        return float(self.detection_cost(roc.far(threshold), roc.frr(threshold)))

    def per_thousand(self, far: float, frr: float) -> tuple[float, float]:
        """Lock-outs and break-ins among 1,000 attempts."""
        return 1000 * (1 - self.impostor_prior) * frr, 1000 * self.impostor_prior * far


def cllr(
    genuine: ArrayLike,
    impostor: ArrayLike,
    genuine_weights: Weights = None,
    impostor_weights: Weights = None,
) -> float:
    """The cost in bits of log-likelihood ratios: 0 is perfect, 1 is saying nothing.

    Cllr = (mean log2(1 + exp(-llr_g)) + mean log2(1 + exp(llr_i))) / 2 (Brümmer and du Preez).
    NaN if a class is empty.

    Parameters
    ----------
    genuine, impostor
        The natural-log likelihood ratios of each kind of attempt, ``(n_attempts,)``, as in a score
        table's `llr`.
    genuine_weights, impostor_weights
        As in `Roc`.

    Examples
    --------
    >>> evaluation.cllr(genuine=[0, 0], impostor=[0, 0])
    1.0
    """
    genuine, impostor = np.asarray(genuine, dtype=float), np.asarray(impostor, dtype=float)
    if not (len(genuine) and len(impostor)):
        return np.nan
    nats = np.average(np.logaddexp(0, -genuine), weights=genuine_weights)
    nats += np.average(np.logaddexp(0, impostor), weights=impostor_weights)
    return float(nats / (2 * np.log(2)))


def min_cllr(
    genuine: ArrayLike,
    impostor: ArrayLike,
    genuine_weights: Weights = None,
    impostor_weights: Weights = None,
) -> float:
    """Cllr after the best order-keeping calibration of these very scores; NaN if a class is empty.

    The rest of `cllr` is the loss from imperfect calibration.

    Parameters
    ----------
    genuine, impostor
        The scores of each kind of attempt, ``(n_attempts,)``. Only their order matters.
    genuine_weights, impostor_weights
        As in `Roc`.

    Examples
    --------
    >>> evaluation.min_cllr(genuine=[3, 4], impostor=[1, 2])  # they do not overlap
    0.0
    """
    from scipy.optimize import isotonic_regression  # slow to import, and only needed here
    from scipy.special import entr

    if not (np.size(genuine) and np.size(impostor)):
        return np.nan
    roc = Roc(genuine, impostor, genuine_weights, impostor_weights)
    genuine_mass = np.diff(roc.frrs)
    mass = genuine_mass - np.diff(roc.fars)
    genuine_mass, mass = genuine_mass[mass > 0], mass[mass > 0]
    posterior = isotonic_regression(genuine_mass / mass, weights=mass).x.clip(0, 1)
    return float(mass @ (entr(posterior) + entr(1 - posterior)) / (2 * np.log(2)))
