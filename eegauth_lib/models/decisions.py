"""One decision from a recording's trials, and the reason for a rejection."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..constants import FLOOR_SCORE
from ..errors import InputError


class _Outcome(NamedTuple):
    accepted: bool
    score: float
    threshold: float
    n_trials: int


class Decision(_Outcome):
    """The answer of `Authenticator.decide` to one claim. It unpacks as its four figures.

    Parameters
    ----------
    accepted : bool
        Whether `score` is at least `threshold`.
    score : float
        The lower median of the trials' scores.
    threshold : float
        What the score had to reach.
    n_trials : int
        The trials that counted, with the unusable ones.

    Attributes
    ----------
    reason : str
        Why the claim was rejected, in words. Empty if it was accepted.

    Examples
    --------
    >>> auth = make_authenticator(target_far=0.05).fit(trials[trials.table["run"] != "3"])
    >>> accepted, score, threshold, n_trials = auth.decide(trials[-8:], "sim08")
    >>> n_trials, accepted == (score >= threshold)
    (8, True)
    """

    reason: str = ""


def decide(
    scores: np.ndarray,
    faults: list[str],
    dropped: pd.DataFrame | None,
    threshold: float,
    threshold_for_several: float | None = None,
) -> Decision:
    """`faults` are the gate's reasons for the `scores` that it floored."""
    if dropped is not None:
        channels = dropped["channel"] if "channel" in dropped else [""] * len(dropped)
        places = [f" on {channel}" if channel else "" for channel in channels]
        faults = faults + [f"{why}{at}" for why, at in zip(dropped["reason"], places, strict=True)]
        scores = np.r_[scores, [FLOOR_SCORE] * len(dropped)]
    if not len(scores):
        raise InputError("There is no trial to decide on.")
    if len(scores) > 1 and threshold_for_several is not None:
        threshold = threshold_for_several
    score = float(np.quantile(scores, 0.5, method="lower"))
    decision = Decision(score >= threshold, score, threshold, len(scores))
    if not decision.accepted:
        causes = Counter(f"unusable ({fault})" for fault in faults)
        causes["too unlike the claimed person"] = int((scores < threshold).sum()) - len(faults)
        told = ", ".join(f"{count} {cause}" for cause, count in (+causes).most_common())
        passed = (scores >= threshold).sum()
        decision.reason = f"{passed} of {len(scores)} passed, and more than half must: {told}"
    return decision


def mistaken_for(passed: np.ndarray, claim: int) -> int | None:
    """Whom a recording passes as, if not as its `claim`. `passed` is (n_trials, n_people).

    A later day often fails as its owner, but seldom passes as somebody else.
    """
    shares = passed.mean(axis=0)
    return int(shares.argmax()) if shares[claim] <= 0.5 < shares.max() else None
