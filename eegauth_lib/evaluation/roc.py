"""The trade-off between false accepts and false rejects over every threshold."""

import warnings
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..constants import FLOOR_SCORE
from ..errors import InputError

#: Below this AUC, scores are taken to be distances rather than merely uninformative.
INVERTED_AUC = 0.4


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

    def __init__(self, genuine: ArrayLike, impostor: ArrayLike) -> None:
        self.genuine = _sorted_scores(genuine, "genuine")
        self.impostor = _sorted_scores(impostor, "impostor")
        steps = np.unique(self.genuine)
        beyond = np.nextafter(max(steps[-1], self.impostor[-1]), np.inf)
        self.thresholds = np.r_[
            min(steps[0], self.impostor[0]), _interleave(steps, np.nextafter(steps, np.inf)), beyond
        ]
        #: How many scores of each class lie below each corner's threshold.
        self.genuine_below = _count_below(self.genuine, steps)
        self.impostor_below = _count_below(self.impostor, steps)
        self.frrs = self.genuine_below / len(self.genuine)
        self.fars = (len(self.impostor) - self.impostor_below) / len(self.impostor)

    def far(self, threshold: ArrayLike) -> np.ndarray:
        """The false accept rate at one threshold or many."""
        return (len(self.impostor) - np.searchsorted(self.impostor, threshold)) / len(self.impostor)

    def frr(self, threshold: ArrayLike) -> np.ndarray:
        """The false reject rate at one threshold or many."""
        return np.searchsorted(self.genuine, threshold) / len(self.genuine)

    @cached_property
    def eer(self) -> float:
        """The equal error rate: where the linearly interpolated curve has FAR = FRR."""
        return float(equal_error(self.fars[:, None], self.frrs[:, None])[0])

    @cached_property
    def eer_threshold(self) -> float:
        """The threshold that comes closest to equal error: the worse rate is least there."""
        after = int(np.argmax(self.frrs >= self.fars))
        candidates = np.r_[self.thresholds[after - 1 : after + 1], self.threshold_at_far(self.eer)]
        far, frr = self.far(candidates), self.frr(candidates)
        return _above_floor(candidates[np.lexsort((far + frr, np.maximum(far, frr)))[0]])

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
        allowed = int(far * len(self.impostor) + 1e-9)  # 0.29 * 100 falls just short of 29
        if allowed == len(self.impostor):
            return _above_floor(self.thresholds[0])
        return _above_floor(np.nextafter(self.impostor[-allowed - 1], np.inf))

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


def _sorted_scores(scores: ArrayLike, kind: str) -> np.ndarray:
    scores = np.asarray(scores, dtype=float).ravel()
    if not len(scores):
        raise InputError(f"There are no {kind} scores. Error rates need both kinds of attempt.")
    if np.isnan(scores).any():
        raise InputError(f"Some {kind} scores are NaN. Give every attempt a number.")
    return scores if (scores[:-1] <= scores[1:]).all() else np.sort(scores)


def _interleave(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.column_stack([first, second]).ravel()


def _count_below(scores: np.ndarray, steps: np.ndarray) -> np.ndarray:
    at, above = np.searchsorted(scores, steps, "left"), np.searchsorted(scores, steps, "right")
    return np.r_[0, _interleave(at, above), len(scores)]
