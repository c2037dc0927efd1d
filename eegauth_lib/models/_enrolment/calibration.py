"""The threshold and the likelihood ratio, from cross-validated attempts. Every model uses this."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

#: The FARs at which the impostors' scores are kept: twenty to a decade, from 1e-7 to 1.
FARS = np.logspace(-7, 0, 141)
#: A FAR is read from the scores only if it stands for this many pairs of people, or for this share.
ENOUGH_PAIRS, ENOUGH_SHARE = 4, 0.04
MOST_IN_A_FIT = 1000


@dataclass(frozen=True)
class Calibration:
    """What rehearsed attempts of one length scored."""

    tail: tuple[float, ...] = ()  # the score that each share in FARS of the impostors exceeded
    n_rounds: int = 0  # that had strangers, counting no more than one for each person
    n_pairs: int = 0  # of a stranger and a claim
    llr_slope: float = 1.0
    llr_intercept: float = 0.0

    def threshold(self, far: float | None) -> float:
        """The score that this share of the impostors exceeded, if enough pairs of people say so.

        Errors come in pairs of look-alikes, so a rarer FAR would rest on one or two of them. It is
        reached from the rarest that can be read, along Student's t: a bell curve whose tail
        is the longer, the fewer rounds were rehearsed.
        """
        if far is None:
            return 0.0
        known = max(far, min(ENOUGH_PAIRS / self.n_pairs, ENOUGH_SHARE))
        median, threshold = np.interp(np.log([0.5, known]), np.log(FARS), self.tail)
        if far < known:
            freedom = max(1, self.n_rounds - 1)
            stretch = stdtrit(freedom, far) / stdtrit(freedom, known)
            threshold = median + stretch * (threshold - median)
        return float(np.nextafter(threshold, np.inf))  # a tie with the impostors must not pass


#: By the number of trials in an attempt. Only that of one trial has a likelihood ratio.
Calibrations = Mapping[int, Calibration]


def thresholds_of(calibrations: Calibrations, far: float | None) -> dict[int, float]:
    return {n_trials: each.threshold(far) for n_trials, each in calibrations.items()}


def calibrate(impostors: np.ndarray, n_rounds: int, n_pairs: int) -> Calibration:
    return Calibration(tuple(np.quantile(impostors, 1 - FARS).tolist()), n_rounds, n_pairs)


def with_llr(
    calibration: Calibration, genuine: np.ndarray, is_later_day: np.ndarray, impostors: np.ndarray
) -> Calibration:
    """`is_later_day` marks the genuine scores whose probe came on another day than the template."""
    # Nobody knows how much of a same-day score another day will keep. So such a score is taken to
    # be equally likely anywhere between itself and the impostors' median.
    kept = np.where(is_later_day[:, None], 1, np.linspace(0.05, 0.95, 10))
    median = np.median(impostors)
    slope, intercept = _llr_line((median + kept * (genuine[:, None] - median)).ravel(), impostors)
    return replace(calibration, llr_slope=slope, llr_intercept=intercept)


def people_needed(far: float | None) -> int:
    return max(3, math.ceil((0.8 * far) ** -0.5)) if far else 0  # a round claims 0.8 of them


def too_few_people(n_people: int, far: float | None) -> list[str]:
    """A note, unless the pairs of people are enough to expect one false accept among them."""
    if n_people >= (needed := people_needed(far)):
        return []
    return [
        f"Too few people to support a FAR of {100 * (far or 0):g}%: that takes about {needed}, "
        f"and it was fitted on {n_people}. Expect more lock-outs, and a FAR that may miss it."
    ]


def _llr_line(genuine: np.ndarray, impostors: np.ndarray) -> tuple[float, float]:
    """Slope and intercept of a logistic regression in which both classes weigh the same."""
    from sklearn.linear_model import LogisticRegression

    levels = (np.arange(MOST_IN_A_FIT) + 0.5) / MOST_IN_A_FIT
    scores = np.r_[np.quantile(genuine, levels), np.quantile(impostors, levels)]
    centre = scores.mean()
    spread = scores.std() or 1.0
    is_genuine = np.repeat([1, 0], MOST_IN_A_FIT)
    fitted = LogisticRegression().fit((scores[:, None] - centre) / spread, is_genuine)
    slope = max(fitted.coef_.item(), 0.0) / spread
    return float(slope), float(fitted.intercept_.item() - slope * centre)
