"""The trade-off between false accepts and false rejects over every threshold.

Separation, decision cost, and the quality of log-likelihood ratios.
"""

import warnings
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..constants import FLOOR_SCORE
from ..errors import InputError

#: Below this AUC, scores are taken to be distances rather than merely uninformative.
INVERTED_AUC = 0.4
ROUNDING = 1e-12

#: How much each attempt counts, or None if all count alike.
Weights = np.ndarray | None


def eer(genuine: ArrayLike, impostor: ArrayLike) -> float:
    """The equal error rate: the fraction where the linearly interpolated ROC has FAR = FRR.

    Higher scores mean more alike; a warning says when they look the other way round.
    All-equal scores give 0.5. An empty class or a NaN raises `InputError`.

    Parameters
    ----------
    genuine, impostor
        The scores of each kind of attempt, ``(n_attempts,)``. Their lengths may differ.

    Examples
    --------
    >>> evaluation.eer(genuine=[2, 5, 6, 7], impostor=[0, 1, 3, 4])  # one error in four, each way
    0.25
    """
    roc = Roc(genuine, impostor)
    if roc.looks_inverted:
        warnings.warn(
            "The scores look inverted: impostors mostly outscore genuine attempts. "
            "If lower means more alike, negate them.",
            stacklevel=2,
        )
    return roc.eer


class Roc:
    """FAR and FRR at every threshold. A score at or above the threshold is accepted.

    The scores are sorted once. FRR only changes at a genuine score, so the curve has a corner at
    each and another just above it. Straight lines between corners are exact, ties included.

    Parameters
    ----------
    genuine, impostor
        The scores of each kind of attempt, ``(n_attempts,)``. Their lengths may differ.
    genuine_weights, impostor_weights
        How much each of those attempts counts. By default all count alike.
    not_enrolled
        The share of genuine attempts whose owner was refused at enrolment. They count in every FRR,
        but not in `eer`, which is to say how well the scores tell people apart.

    Attributes
    ----------
    genuine, impostor : ndarray
        Those scores, ascending.
    thresholds, fars, frrs : ndarray
        The corners, ``(n_corners,)``, from accepting everything to rejecting everything.

    Examples
    --------
    >>> curve = evaluation.Roc(genuine=[2, 5, 6, 7], impostor=[0, 1, 3, 4])
    >>> print(curve.far(3), curve.frr(3), curve.eer, curve.auc)
    0.5 0.25 0.25 0.875
    """

    def __init__(
        self,
        genuine: ArrayLike,
        impostor: ArrayLike,
        genuine_weights: Weights = None,
        impostor_weights: Weights = None,
        not_enrolled: float = 0.0,
    ) -> None:
        self.not_enrolled = not_enrolled
        self.genuine, self._genuine_tally = _ascending(genuine, genuine_weights, "genuine")
        self.impostor, self._impostor_tally = _ascending(impostor, impostor_weights, "impostor")
        steps = np.unique(self.genuine)
        beyond = np.nextafter(max(steps[-1], self.impostor[-1]), np.inf)
        self.thresholds = np.r_[
            min(steps[0], self.impostor[0]), _interleave(steps, np.nextafter(steps, np.inf)), beyond
        ]
        #: How many scores of each class lie below each corner's threshold.
        self.genuine_below = _count_below(self.genuine, steps)
        self.impostor_below = _count_below(self.impostor, steps)
        self.frrs = self._frr_of(self.genuine_below)
        self.fars = self._far_of(self.impostor_below)

    def far(self, threshold: ArrayLike) -> np.ndarray:
        """The false accept rate at one threshold or many."""
        return self._far_of(np.searchsorted(self.impostor, threshold))

    def frr(self, threshold: ArrayLike) -> np.ndarray:
        """The false reject rate at one threshold or many."""
        return self._frr_of(np.searchsorted(self.genuine, threshold))

    def _far_of(self, n_refused: Any) -> np.ndarray:
        total = self._impostor_tally(len(self.impostor))
        return (total - self._impostor_tally(n_refused)) / total

    def _frr_of(self, n_refused: Any) -> np.ndarray:
        return self._genuine_tally(n_refused) / self._genuine_tally(len(self.genuine))

    @cached_property
    def eer(self) -> float:
        """The equal error rate: where the linearly interpolated curve has FAR = FRR."""
        frrs = among_the_enrolled(self.frrs, self.not_enrolled)
        return max(0.0, equal_error(self.fars[:, None], frrs[:, None]).item())

    @cached_property
    def eer_threshold(self) -> float:
        """The threshold at which FAR and FRR come closest. Of two such, the one of fewer errors."""
        after = int(np.argmax(self.frrs >= self.fars))
        # The rates cross at a genuine score, between two corners, or else at an impostor's.
        past = self.threshold_at_far(equal_error(self.fars[:, None], self.frrs[:, None]).item())
        near = [*self.thresholds[after - 1 : after + 1], past, np.nextafter(past, -np.inf)]
        candidates = [_above_floor(threshold) for threshold in near]
        far = self.far(candidates)
        frr = self.frr(candidates)
        return candidates[np.lexsort((far + frr, np.abs(far - frr).round(12)))[0]]

    @cached_property
    def auc(self) -> float:
        """The chance that a genuine score beats an impostor's, a tie counting half."""
        return float(np.trapezoid(1 - self.fars, self.frrs))

    @property
    def looks_inverted(self) -> bool:
        """Whether lower scores seem to mean more alike. Unusable attempts are no sign of that."""
        genuine, impostor = usable(self.genuine), usable(self.impostor)
        if self.auc >= INVERTED_AUC or not (len(genuine) and len(impostor)):
            return False
        return Roc(genuine, impostor).auc < INVERTED_AUC

    def threshold_at_far(self, far: float) -> float:
        """The lowest threshold whose FAR is at most `far`."""
        if not 0 <= far <= 1:
            raise InputError(f"A FAR of {far} is not a fraction. Give 0.01 for 1%.")
        n_refused = bisect_left(
            range(len(self.impostor)), True, key=lambda n: bool(self._far_of(n) <= far + ROUNDING)
        )
        if n_refused == 0:
            return _above_floor(self.thresholds[0])
        return _above_floor(np.nextafter(self.impostor[n_refused - 1], np.inf))

    def frr_at_far(self, far: float) -> float:
        """The least FRR of any threshold whose FAR is at most `far`."""
        return float(self.frr(self.threshold_at_far(far)))

    def thinned(self, n_points: int = 400) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Thresholds, FARs and FRRs of enough corners to draw the curve, its tails included."""
        keep = np.arange(len(self.thresholds))
        if len(keep) > n_points:
            far = np.log((self.impostor_below + 1) / (len(self.impostor) - self.impostor_below + 1))
            frr = np.log((self.genuine_below + 1) / (len(self.genuine) - self.genuine_below + 1))
            travelled = far + frr  # along the curve, in log odds
            stops = np.linspace(travelled[0], travelled[-1], n_points // 2)
            after = np.searchsorted(travelled, stops)
            keep = np.unique(np.r_[after, np.maximum(after - 1, 0)])
        thresholds = self.thresholds[keep]
        if thresholds[0] == FLOOR_SCORE:  # no threshold lets an unusable attempt in
            lowest = min(
                usable(scores).min(initial=np.inf) for scores in (self.genuine, self.impostor)
            )
            thresholds = np.unique(np.maximum(thresholds, lowest))
        return thresholds, self.far(thresholds), self.frr(thresholds)


def among_the_enrolled(frrs: np.ndarray, not_enrolled: float | np.ndarray) -> np.ndarray:
    """The FRRs without that share of the attempts, unless nobody would be left."""
    left_out = np.where(not_enrolled < 1 - 1e-6, not_enrolled, 0)
    return (frrs - left_out) / (1 - left_out)


def equal_error(fars: np.ndarray, frrs: np.ndarray) -> np.ndarray:
    """Where each of several (n_corners, n_curves) curves has FAR = FRR.

    Each must start with FRR below FAR and end with FRR at or above it.
    """
    curves = np.arange(fars.shape[1])
    after = np.argmax(frrs >= fars, axis=0)
    far0, frr0 = fars[after - 1, curves], frrs[after - 1, curves]
    far1, frr1 = fars[after, curves], frrs[after, curves]
    share = (far0 - frr0) / (far0 - frr0 + frr1 - far1)
    return frr0 + share * (frr1 - frr0)


def usable(scores: ArrayLike) -> np.ndarray:
    """The scores that measure something: all but the floor that marks an unusable attempt."""
    scores = np.asarray(scores, dtype=float)
    return scores[scores != FLOOR_SCORE]


def _above_floor(threshold: float) -> float:
    """No threshold that we suggest accepts an unusable attempt."""
    return float(np.nextafter(threshold, np.inf) if threshold == FLOOR_SCORE else threshold)


def _ascending(scores: ArrayLike, weights: Weights, kind: str) -> tuple[np.ndarray, Callable]:
    """The sorted scores, and a function that gives the weight of the lowest n of them."""
    scores = np.asarray(scores, dtype=float).ravel()
    if not len(scores):
        raise InputError(f"There are no {kind} scores. Error rates need both kinds of attempt.")
    if np.isnan(scores).any():
        raise InputError(f"Some {kind} scores are NaN. Give every attempt a number.")
    is_sorted = (scores[:-1] <= scores[1:]).all()
    if weights is None:
        return scores if is_sorted else np.sort(scores), np.asarray
    order = slice(None) if is_sorted else np.argsort(scores)
    return scores[order], np.r_[0, np.cumsum(np.asarray(weights)[order])].take


def _interleave(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.column_stack([first, second]).ravel()


def _count_below(scores: np.ndarray, steps: np.ndarray) -> np.ndarray:
    at, above = np.searchsorted(scores, steps, "left"), np.searchsorted(scores, steps, "right")
    return np.r_[0, _interleave(at, above), len(scores)]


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
