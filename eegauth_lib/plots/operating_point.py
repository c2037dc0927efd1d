"""What a plot needs to know about a threshold, and about the axis that scores are drawn on."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ..constants import FLOOR_SCORE
from ..evaluation import Roc, select_attempts
from ..evaluation.index import share_of, stored_decisions

#: The share of each class that may lie beyond each end of the axis: outliers must not squash it.
OUTLYING = 0.002
#: Nor does the axis reach further from the bulk of the scores than this many times its width.
FURTHEST = 1.5


@dataclass(frozen=True)
class OperatingPoint:
    """A threshold and the errors made there, for a plot's `at`. Make one with `at` or `stored`.

    Parameters
    ----------
    thresholds
        One threshold, or a study's one per fold, ascending.
    false_rejects, false_accepts
        The ascending scores of the genuine attempts refused, and of the impostors' accepted.
    frr, far
        The two error rates.

    Examples
    --------
    >>> plot = plots.distribution_plot(roc, at=plots.OperatingPoint.stored(scores))
    """

    thresholds: np.ndarray
    false_rejects: np.ndarray
    false_accepts: np.ndarray
    frr: float
    far: float

    @classmethod
    def at(cls, roc: Roc, threshold: float) -> Self:
        """The errors that one threshold makes on the scores of `roc`."""
        rejects = roc.genuine[: np.searchsorted(roc.genuine, threshold)]
        accepts = roc.impostor[np.searchsorted(roc.impostor, threshold) :]
        rates = float(roc.frr(threshold)), float(roc.far(threshold))
        return cls(np.array([threshold]), rejects, accepts, *rates)

    @classmethod
    def stored(cls, scores: pd.DataFrame) -> Self:
        """The decisions in one model's rows of a score table: its `threshold` and `accepted`."""
        genuine, impostor = select_attempts(scores)
        score = scores["score"].to_numpy(float)
        accepted = stored_decisions(scores)
        rejects = np.sort(score[genuine & ~accepted])
        accepts = np.sort(score[impostor & accepted])
        frr = share_of(scores, genuine, ~accepted)
        far = share_of(scores, impostor, accepted)
        return cls(np.sort(scores["threshold"].unique()), rejects, accepts, frr, far)


#: Where to mark a plot, if anywhere.
At = OperatingPoint | float | None


def as_point(roc: Roc, at: OperatingPoint | float) -> OperatingPoint:
    return at if isinstance(at, OperatingPoint) else OperatingPoint.at(roc, at)


def above_floor(scores: np.ndarray) -> np.ndarray:
    """Ascending scores without the unusable attempts at their start; a view, not a copy."""
    starts_at_floor = len(scores) and scores[0] == FLOOR_SCORE
    return scores[np.searchsorted(scores, FLOOR_SCORE, "right") :] if starts_at_floor else scores


def score_range(roc: Roc) -> tuple[float, float]:
    """The stretch of scores worth drawing, with a margin."""
    classes = [scores for scores in map(above_floor, (roc.genuine, roc.impostor)) if len(scores)]
    if not classes:
        return -1.0, 1.0

    def span(share: float) -> tuple[float, float]:
        ends = [
            scores[[int(share * len(scores)), -1 - int(share * len(scores))]] for scores in classes
        ]
        return float(np.min(ends)), float(np.max(ends))

    (low, high), (least, most) = span(OUTLYING), span(0.1)
    if reach := FURTHEST * (most - least):  # a small class has no 0.2% to spare
        low, high = max(low, least - reach), min(high, most + reach)
    margin = 0.04 * (high - low) or 1.0
    return low - margin, high + margin
