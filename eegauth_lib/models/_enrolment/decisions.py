"""One decision from all the usable trials of an attempt, at a threshold for that many."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ...constants import FLOOR_SCORE

#: By the number of trials in an attempt.
Thresholds = Mapping[int, float]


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
        That of the usable trials together, or -1e9 if under half of the trials are usable.
    threshold : float
        What so many trials had to reach.
    n_trials : int
        The attempt's trials, with the unusable ones.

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


def is_enough(n_usable: np.ndarray | int, n_trials: np.ndarray | int) -> np.ndarray:
    return np.asarray(2 * n_usable >= n_trials)


def pool(
    evidence: np.ndarray,
    rows: np.ndarray,
    sizes: np.ndarray,
    score: Callable[[np.ndarray], np.ndarray],
    longest: int,
) -> np.ndarray:
    """The `score` of each attempt's mean evidence. Each has the next of `sizes` from `rows`.

    No threshold is known for more than the `longest` number of trials. So a longer attempt is
    cut into equal parts, whose scores are averaged.
    """
    n_parts = _n_parts(sizes, longest)
    place = np.arange(n_parts.sum()) - np.repeat(n_parts.cumsum() - n_parts, n_parts)
    part_sizes = (np.repeat(sizes, n_parts) + place) // np.repeat(n_parts, n_parts)
    scores = score(means_of(evidence, rows, part_sizes))
    return means_of(scores, np.arange(len(scores)), n_parts)


def threshold_for(thresholds: Thresholds, sizes: np.ndarray) -> np.ndarray:
    """For attempts of these sizes. Between the known ones it follows a straight line."""
    in_a_part = sizes / _n_parts(sizes, max(thresholds))
    return np.interp(in_a_part, list(thresholds), list(thresholds.values()))


def means_of(values: np.ndarray, rows: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    weights = np.repeat(1 / sizes, sizes).astype(values.dtype)
    layout = weights, rows, np.r_[0, sizes.cumsum()]
    return sparse.csr_array(layout, shape=(len(sizes), len(values))) @ values


def _n_parts(sizes: np.ndarray, longest: int) -> np.ndarray:
    return np.ceil(sizes / longest).astype(int).clip(1)


def explained(score: float, threshold: float, n_trials: int, faults: list[str]) -> Decision:
    """`faults` has a reason for each unusable trial."""
    decision = Decision(score >= threshold, score, threshold, n_trials)
    if decision.accepted:
        return decision
    decision.reason = "too unlike the claimed person"
    if score == FLOOR_SCORE:
        decision.reason = f"{n_trials - len(faults)} of {n_trials} were usable, and half must be"
    if faults:
        counts = Counter(faults).most_common()
        decision.reason += "; " + ", ".join(f"{n} unusable ({fault})" for fault, n in counts)
    return decision
