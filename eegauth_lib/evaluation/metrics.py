"""Measures of two lists of scores: the ROC and its EER, d′, the cost of a decision, and Cllr."""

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
        lowest = min(steps[0], self.impostor[0])
        highest = max(steps[-1], self.impostor[-1])
        self.thresholds = np.r_[lowest, np.c_[steps, _above(steps)].ravel(), _above(highest)]
        # How many scores of each class lie below each corner. The last refuses even infinite ones.
        self.genuine_below, self.impostor_below = (
            np.append(scores.searchsorted(self.thresholds[:-1]), len(scores))
            for scores in (self.genuine, self.impostor)
        )
        self.frrs = self._frr_of(self.genuine_below)
        self.fars = self._far_of(self.impostor_below)

    def far(self, threshold: ArrayLike) -> np.ndarray:
        """The false accept rate at one threshold or many."""
        return self._far_of(self.impostor.searchsorted(threshold))

    def frr(self, threshold: ArrayLike) -> np.ndarray:
        """The false reject rate at one threshold or many."""
        return self._frr_of(self.genuine.searchsorted(threshold))

    @cached_property
    def eer(self) -> float:
        """The equal error rate: where the linearly interpolated curve has FAR = FRR."""
        frrs = among_the_enrolled(self.frrs, self.not_enrolled)
        return max(0.0, float(equal_error(self.fars, frrs)))

    @cached_property
    def eer_threshold(self) -> float:
        """The threshold at which FAR and FRR come closest. Of two such, the one of fewer errors."""
        after = np.argmax(self.frrs >= self.fars)
        # The rates cross at a genuine score, between two corners, or else at an impostor's.
        past = self.threshold_at_far(float(equal_error(self.fars, self.frrs)))
        near = [*self.thresholds[[after - 1, after]], past, np.nextafter(past, -np.inf)]
        near = list(map(_off_the_floor, near))
        far = self.far(near)
        frr = self.frr(near)
        return near[np.lexsort((far + frr, abs(far - frr).round(12)))[0]]

    @cached_property
    def auc(self) -> float:
        """The chance that a genuine score beats an impostor's, a tie counting half."""
        return float(np.trapezoid(1 - self.fars, self.frrs))

    @property
    def looks_inverted(self) -> bool:
        """Whether lower scores seem to mean more alike. Unusable attempts are no sign of that."""
        if self.auc >= INVERTED_AUC:
            return False
        classes = usable(self.genuine), usable(self.impostor)
        return all(map(len, classes)) and Roc(*classes).auc < INVERTED_AUC

    def threshold_at_far(self, far: float) -> float:
        """The lowest threshold whose FAR is at most `far`."""
        if not 0 <= far <= 1:
            raise InputError(f"A FAR of {far} is not a fraction. Give 0.01 for 1%.")
        n_refused = bisect_left(
            range(len(self.impostor)), True, key=lambda n: self._far_of(n) <= far + ROUNDING
        )
        lowest = _above(self.impostor[n_refused - 1]) if n_refused else self.thresholds[0]
        return _off_the_floor(lowest)

    def frr_at_far(self, far: float) -> float:
        """The least FRR of any threshold whose FAR is at most `far`."""
        return float(self.frr(self.threshold_at_far(far)))

    def thinned(self, n_points: int = 400) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Thresholds, FARs and FRRs of enough corners to draw the curve, its tails included."""
        thresholds = self.thresholds
        if len(thresholds) > n_points:  # take equal steps along the curve, in log odds
            travelled = _log_odds(self.impostor_below) + _log_odds(self.genuine_below)
            after = travelled.searchsorted(np.linspace(travelled[0], travelled[-1], n_points // 2))
            thresholds = thresholds[np.union1d(after, after.clip(1) - 1)]
        if thresholds[0] == FLOOR_SCORE:  # no threshold lets an unusable attempt in
            lowest = min(usable(each).min(initial=np.inf) for each in (self.genuine, self.impostor))
            thresholds = np.unique(thresholds.clip(lowest))
        return thresholds, self.far(thresholds), self.frr(thresholds)

    def _far_of(self, n_refused: Any) -> Any:
        total = self._impostor_tally(len(self.impostor))
        return (total - self._impostor_tally(n_refused)) / total

    def _frr_of(self, n_refused: Any) -> Any:
        return self._genuine_tally(n_refused) / self._genuine_tally(len(self.genuine))


def equal_error(fars: np.ndarray, frrs: np.ndarray) -> np.ndarray:
    """Where FAR = FRR, on one curve, (n_corners,), or on each of (n_corners, n_curves).

    A curve must start with FRR below FAR and end with FRR at or above it.
    """
    after = np.argmax(frrs >= fars, axis=0)
    corners = np.array([after - 1, after])
    far0, far1 = np.take_along_axis(fars, corners, 0)
    frr0, frr1 = np.take_along_axis(frrs, corners, 0)
    share = (far0 - frr0) / (far0 - frr0 + frr1 - far1)
    return frr0 + share * (frr1 - frr0)


def among_the_enrolled(frrs: np.ndarray, not_enrolled: float | np.ndarray) -> np.ndarray:
    """The FRRs without that share of the attempts, unless nobody would be left."""
    left_out = np.where(not_enrolled < 1 - 1e-6, not_enrolled, 0)
    return (frrs - left_out) / (1 - left_out)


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
        thresholds = roc.thresholds.clip(roc.threshold_at_far(1))
        costs = self.detection_cost(roc.far(thresholds), roc.frr(thresholds))
        return float(thresholds[costs.argmin()])

    def minimum(self, roc: Roc) -> float:
        """The detection cost at `best_threshold`."""
        threshold = self.best_threshold(roc)
        return float(self.detection_cost(roc.far(threshold), roc.frr(threshold)))

    def per_thousand(self, far: float, frr: float) -> tuple[float, float]:
        """Lock-outs and break-ins among 1,000 attempts."""
        return 1000 * (1 - self.impostor_prior) * frr, 1000 * self.impostor_prior * far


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
    with np.errstate(all="ignore"):
        return float((genuine_mean - impostor_mean) / spread)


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
    if not (np.size(genuine) and np.size(impostor)):
        return np.nan
    nats = np.average(np.logaddexp(0, -np.asarray(genuine, float)), weights=genuine_weights)
    nats += np.average(np.logaddexp(0, np.asarray(impostor, float)), weights=impostor_weights)
    return float(nats / np.log(4))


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
    return float(mass @ (entr(posterior) + entr(1 - posterior)) / np.log(4))


def usable(scores: np.ndarray) -> np.ndarray:
    """The scores that measure something: all but the floor that marks an unusable attempt."""
    return scores[scores != FLOOR_SCORE]


def _ascending(scores: ArrayLike, weights: Weights, kind: str) -> tuple[np.ndarray, Callable]:
    """The sorted scores, and a function that gives the weight of the lowest n of them."""
    scores = np.asarray(scores, float).ravel()
    if not len(scores):
        raise InputError(f"There are no {kind} scores. Error rates need both kinds of attempt.")
    if np.isnan(scores).any():
        raise InputError(f"Some {kind} scores are NaN. Give every attempt a number.")
    is_sorted = (scores[:-1] <= scores[1:]).all()
    if weights is None:
        return scores if is_sorted else np.sort(scores), np.asarray
    order = slice(None) if is_sorted else scores.argsort()
    return scores[order], np.r_[0, np.asarray(weights)[order].cumsum()].take


def _above(score: Any) -> Any:
    """The lowest threshold that refuses this score."""
    return np.nextafter(score, np.inf)


def _off_the_floor(threshold: float) -> float:
    """No threshold that we suggest accepts an unusable attempt."""
    return float(_above(threshold) if threshold == FLOOR_SCORE else threshold)


def _log_odds(n_below: np.ndarray) -> np.ndarray:
    """That a score lies below each corner. All lie below the last."""
    return np.log((n_below + 1) / (n_below[-1] - n_below + 1))


def _moments(scores: ArrayLike, weights: Weights) -> tuple[float, float]:
    """The mean and variance of the usable scores."""
    scores = np.asarray(scores, float)
    if weights is not None:
        weights = np.asarray(weights)[scores != FLOOR_SCORE]
    scores = usable(scores)
    if not len(scores):
        return np.nan, np.nan
    mean = np.average(scores, weights=weights)
    return mean, np.average((scores - mean) ** 2, weights=weights)
