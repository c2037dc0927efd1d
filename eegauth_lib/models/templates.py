"""A person's template, and what guards it when their set-up is unlike the background's."""

from typing import Any, NamedTuple

import numpy as np

from .mixtures import Mixture
from .vubm import VariationalUBM


class Template(NamedTuple):
    mixture: Mixture
    in_pool: int = -1  # the person's own place in the background's pool, if they have one
    offset: float = 0.0  # added to every score


class Distance(NamedTuple):
    """How far a person lies from the background."""

    #: The mean cosine of two of their encoded trials: 0 if they share nothing that others lack,
    #: and 1 if that is all there is to them.
    reach: Any
    #: The part of it that a gain or a filter on all channels alike could make.
    level: Any


def level_basis(scorer: VariationalUBM, level_axes: np.ndarray) -> np.ndarray:
    """The feature step's `level_axes` in the latent space, as orthonormal rows."""
    return np.linalg.qr(scorer.encode(scorer.centre_ + level_axes).T).Q.T


def distance(z: np.ndarray, mixture: Mixture, precision: float, basis: np.ndarray) -> Distance:
    """That of the furthest component, so that usual recordings cannot hide an unusual one."""
    shares = mixture._replace(axes=mixture.axes[:0]).shares(z, precision)
    pairs = shares.sum(axis=0) ** 2 - (shares**2).sum(axis=0)

    def mean_product(vectors: np.ndarray) -> float:
        totals = shares.T @ vectors
        products = np.vecdot(totals, totals) - np.vecdot(vectors, vectors) @ shares**2
        return float((products / pairs.clip(1e-3)).max())

    return Distance(mean_product(z), mean_product(z @ basis.T))


def guarded(
    scorer: VariationalUBM, z: np.ndarray, basis: np.ndarray, usual: Distance
) -> tuple[Mixture, float]:
    """A person's mixture and handicap.

    What is unusual about one person may be their headset or room, and then every stranger there
    shares it. So an unusual level is left out of the template, and an unusual reach is paid for.
    """
    mixture = scorer.adapt(z)
    own = distance(z, mixture, scorer.precision, basis)
    if own.level > usual.level:
        mixture = scorer.adapt(z - z @ basis.T @ basis)
    return mixture, float(handicap(scorer, own.reach, usual))


def handicap(scorer: VariationalUBM, reach: np.ndarray | float, usual: Distance) -> np.ndarray:
    """Twice what a stranger gains by sharing the excess, since they share some of the rest too."""
    return 2 * scorer.precision * np.maximum(0, np.asarray(reach) - usual.reach)


def dilution(scorer: VariationalUBM, mixture: Mixture, in_pool: int) -> float:
    """What strangers gain when a founder's template takes in trials that the encoder never saw.

    These draw the means towards everyone. Half the lost squared length goes to every score through
    the divergence, and about a tenth through the wider axes.
    """
    then, now = (
        np.mean(np.vecdot(means, means) - miss)
        for means, miss in [
            (scorer.pool_.means[in_pool], scorer.pool_.miss[in_pool]),
            (mixture.means, mixture.miss),
        ]
    )
    return 0.6 * scorer.precision * max(0.0, float(then - now))


def place_in_pool(centre: np.ndarray, pool: Mixture) -> int:
    """The pooled person who evidently has this mean of encoded trials, or -1.

    Their cosine is then nearer to 1 than to that of the pooled person's closest rival.
    """
    centres = pool.centre
    centres /= np.sqrt(np.vecdot(centres, centres))[:, None] + 1e-20
    cosines = centres @ centre / (np.linalg.norm(centre) + 1e-20)
    nearest = int(cosines.argmax())
    rival = np.delete(centres @ centres[nearest], nearest).max()
    return nearest if cosines[nearest] > max(0.8, (1 + rival) / 2) else -1
