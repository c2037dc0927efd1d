"""One decision from several trials. Each function turns a score table into a score table.

Groups a fold's probes into attempts: single trials, several in a row, and whole recordings.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, product
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..constants import FLOOR_SCORE, WEIGHT
from ..errors import InputError
from .index import INDEXED, ScoreIndex, has_names, select_attempts, split_models, stored_decisions

#: The rules that any system's scores allow.
RULES = ("mean", "all", "k-of-n")
#: The authenticators' own rule. It needs the model, so a study stores its `decisions`.
POOLED = "pooled"
RULE_NAMES = {
    POOLED: "All the evidence",
    "mean": "Mean score",
    "all": "All must pass",
    "k-of-n": "Most must pass",
}
LOGIN_SECONDS = 20
HANDS = ("left fist", "right fist")
#: Trials are only ever combined if they agree in all of these.
SAME = ["model", "fold", "claimed", "actual", "kind", "session", "run", "recording"]

Decided = tuple[str, int, pd.DataFrame]  # by which rule, and from how many trials


def fuse(scores: pd.DataFrame, n: int, rule: str = "mean", k: int | None = None) -> pd.DataFrame:
    """Decide on each `n` consecutive trials of one presenter, recording, claim and fold.

    The fused score is their mean, their lowest ("all" must pass) or their k-th highest ("k-of-n",
    by default a majority), and it meets the trials' own threshold. No trial serves two decisions
    on one claim, and a remainder of fewer than `n` is left out.

    An unusable genuine trial fails, and fails any mean that it is part of. An impostor's unusable
    trials have no rows, so each of their decisions rests on `n` usable ones.

    Parameters
    ----------
    scores
        A score table that names people.
    n
        Trials in a decision.
    rule
        "mean", "all" or "k-of-n".
    k
        For "k-of-n", how many must pass.

    Returns
    -------
    pandas.DataFrame
        A score table with a row for each decision.

    Examples
    --------
    >>> len(evaluation.fuse(scores, 2)) == len(scores) / 2
    True
    """
    members = consecutive(*_in_time_order(scores), n)
    fused = _combine(scores["score"].to_numpy(float)[members], rule, k)
    return _decisions(scores, members, fused)


def by_recording(scores: pd.DataFrame) -> pd.DataFrame:
    """Take a vote of all the probes of a recording: over half must pass.

    It serves any system's scores. A study's own decisions, which use the evidence better, are in
    `Study.decisions`. The score is the share that passed. Unusable trials count as failed, an
    impostor's too: they have no rows for that claim, but show among the recording's genuine ones.

    Parameters
    ----------
    scores
        A study's score table, with `trial` and `accepted`.

    Returns
    -------
    pandas.DataFrame
        A score table with a row for each decision.

    Examples
    --------
    >>> bool(evaluation.by_recording(scores)["score"].between(0, 1).all())
    True
    """
    same = [column for column in SAME if column in scores]
    recording = [column for column in ("actual", "session", "run", "recording") if column in same]
    probes = scores.drop_duplicates("trial").groupby(recording, observed=True, dropna=False).size()
    series = _number_series(scores)
    passed = scores.loc[~pd.Index(series).duplicated(), same].reset_index(drop=True)
    passed["accepted"] = np.bincount(series, stored_decisions(scores))
    if WEIGHT in scores:
        passed[WEIGHT] = np.bincount(series, scores[WEIGHT])
    share = passed["accepted"] / passed.join(probes.rename("n"), on=recording)["n"]
    return passed.assign(score=share, threshold=np.nextafter(0.5, 1), accepted=share > 0.5)


def both_hands(scores: pd.DataFrame, name: str | None = None) -> pd.DataFrame:
    """Accept only if a left-fist and a right-fist trial both pass; empty without such trials.

    A recording's i-th left trial is paired with its i-th right one. The rest are left out, so
    compare the result with `paired_hands`, and not with all the scores.

    Parameters
    ----------
    scores
        A score table whose `task` has `left fist` and `right fist`.
    name
        If given, the rows may be of one model per hand, and the result is of this model.

    Returns
    -------
    pandas.DataFrame
        A score table with a row for each decision.

    Examples
    --------
    >>> set(evaluation.both_hands(scores)["task"])
    {'both fists'}
    """
    scores, left, right = _pairs(scores, name)
    if scores.empty:
        return scores
    score = scores["score"].to_numpy(float)
    right_score = score[right]
    if "threshold" in scores:  # move the right hand's score to the left hand's threshold
        threshold = scores["threshold"].to_numpy(float)
        moved = (threshold[left] != threshold[right]) & (right_score != FLOOR_SCORE)
        right_score[moved] += threshold[left[moved]] - threshold[right[moved]]
    fused = _decisions(scores, np.c_[left, right], np.minimum(score[left], right_score))
    return fused.assign(task=_constant("both fists", len(fused)))


def paired_hands(scores: pd.DataFrame) -> pd.DataFrame:
    """The single trials that `both_hands` decides on. On these, it can only raise the FRR.

    Parameters
    ----------
    scores
        As for `both_hands`.

    Examples
    --------
    >>> len(evaluation.paired_hands(scores)) == 2 * len(evaluation.both_hands(scores))
    True
    """
    hands, left, right = _pairs(scores, None)
    return hands.iloc[np.sort(np.r_[left, right])]


def error_by_duration(
    scores: pd.DataFrame,
    trial_seconds: float,
    counts: Sequence[int] = (1, 2, 3, 5),
    rules: Sequence[str] = RULES,
    decisions: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """EER, FAR and FRR of each model and rule against the seconds of EEG in a decision.

    Counts that no recording is long enough for are left out, and `n_people` shows who remains.

    Parameters
    ----------
    scores
        A score table that names people.
    trial_seconds
        The length of one trial.
    counts
        The numbers of trials in a decision.
    rules
        Those of `fuse`, which keep the threshold of one trial.
    decisions
        A study's `decisions`. They come first, as the rule "pooled", at each of their lengths.

    Examples
    --------
    >>> evaluation.error_by_duration(scores, 4, [1, 2], ["mean"])["seconds"].tolist()
    [4, 8]
    """
    rows = []
    for model, own in split_models(scores):
        own = own[np.logical_or(*select_attempts(own))]
        for rule, n, decided in chain(_pooled(own, model, decisions), _fused(own, rules, counts)):
            if all(kind.any() for kind in select_attempts(decided)):
                index = ScoreIndex(decided)
                far = index.impostor.rate(index.impostor.accepted())
                frr = index.genuine.rate(index.genuine.rejected())
                counted = len(index.genuine.per_pair), len(index.genuine), len(index.impostor)
                rows.append((model, rule, n, n * trial_seconds, index.roc.eer, far, frr, *counted))
    columns = "model rule trials seconds eer far frr n_people n_genuine n_impostor"
    return pd.DataFrame(rows, columns=columns.split())


def of_length(decisions: pd.DataFrame, n_trials: int) -> pd.DataFrame:
    """A study's `decisions` from so many trials in a row."""
    return decisions[(decisions["n_trials"] == n_trials) & ~decisions["whole_recording"]]


def lengths_in(decisions: pd.DataFrame) -> list[int]:
    return sorted(decisions.loc[~decisions["whole_recording"], "n_trials"].unique().tolist())


def _pooled(scores: pd.DataFrame, model: str, decisions: pd.DataFrame | None) -> Iterator[Decided]:
    if decisions is not None and len(decisions):
        own = decisions[decisions["model"] == model]
        yield POOLED, 1, scores
        yield from ((POOLED, n, of_length(own, n)) for n in lengths_in(own))


def _fused(scores: pd.DataFrame, rules: Sequence[str], counts: Sequence[int]) -> Iterator[Decided]:
    in_order = _in_time_order(scores)
    scores = scores.filter([*INDEXED, "kind"])
    for rule, n in product(rules, counts):
        members = consecutive(*in_order, n)
        fused = _combine(scores["score"].to_numpy(float)[members], rule)
        yield rule, n, _decisions(scores, members, fused)


def _pairs(scores: pd.DataFrame, name: str | None) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """The rows of either hand, and among them the positions of each pair's left and right."""
    if "task" not in scores:
        return scores.iloc[:0], *np.empty((2, 0), int)
    scores = scores[scores["task"].isin(HANDS)]
    if name is not None:
        scores = scores.assign(model=_constant(name, len(scores)))
    order, series = _in_time_order(scores)
    is_left = (scores["task"] == HANDS[0]).to_numpy()[order]
    turns = [series[hand] * len(order) + _rank_within(series[hand]) for hand in (is_left, ~is_left)]
    _, left, right = np.intersect1d(turns[0], turns[1], assume_unique=True, return_indices=True)
    return scores, order[is_left][left], order[~is_left][right]


def _combine(trials: np.ndarray, rule: str, k: int | None = None) -> np.ndarray:
    """One score for each row of (n_decisions, n) scores."""
    n = trials.shape[1]
    k = n // 2 + 1 if k is None else k
    if rule not in RULES:
        raise InputError(f"There is no rule {rule!r}. Choose from {', '.join(RULES)}.")
    if not 1 <= k <= n:
        raise InputError(f"A decision cannot need {k} of {n} trials. Choose k from 1 to {n}.")
    if rule == "mean":
        return np.where((trials == FLOOR_SCORE).any(axis=1), FLOOR_SCORE, trials.mean(axis=1))
    return np.sort(trials, axis=1)[:, 0 if rule == "all" else n - k]


def consecutive(order: np.ndarray, series: np.ndarray, n: int) -> np.ndarray:
    """The rows behind each decision: (n_decisions, n)."""
    if n < 1:
        raise InputError(f"A decision cannot rest on {n} trials. Choose 1 or more.")
    lengths = np.bincount(series)
    return order[_rank_within(series) < (lengths - lengths % n)[series]].reshape(-1, n)


def _number_series(scores: pd.DataFrame) -> np.ndarray:
    """Each row's series, numbered as they appear. `groupby` would hold codes for every column."""
    series = np.zeros(len(scores), np.int64)
    for column in scores.columns.intersection(SAME):
        codes, distinct = pd.factorize(scores[column], use_na_sentinel=False)
        if series.max(initial=0) >= 2**31:  # or the product could overflow
            series = pd.factorize(series)[0]
        series *= len(distinct)
        series += codes
    return pd.factorize(series)[0]


def _in_time_order(scores: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Row positions with each series of trials together and in order, and their series' numbers."""
    if not has_names(scores):
        raise InputError("These scores name nobody, so no trials are known to be one person's.")
    series = _number_series(scores)
    time = scores["trial"].to_numpy() if "trial" in scores else np.arange(len(scores))
    order = np.lexsort((time, series))
    return order, series[order]


def _rank_within(series: np.ndarray) -> np.ndarray:
    """0, 1, 2, ... within each stretch of an ascending array of series numbers."""
    lengths = np.bincount(series)
    return np.arange(len(series)) - (np.cumsum(lengths) - lengths)[series]


def _decisions(scores: pd.DataFrame, members: np.ndarray, fused: np.ndarray) -> pd.DataFrame:
    """Each decision is described by its first trial. One trial's calibration no longer applies."""
    table = scores.drop(columns=["llr", "accepted"], errors="ignore").iloc[members[:, 0]]
    table = table.assign(score=fused).reset_index(drop=True)
    if "reason" in table:  # that of its worst trial, if the decision is unusable
        worst = members[np.arange(len(members)), scores["score"].to_numpy()[members].argmin(axis=1)]
        reasons = scores["reason"].iloc[worst].reset_index(drop=True)
        table["reason"] = reasons.where(fused == FLOOR_SCORE, "")
    if "threshold" in table:
        table["accepted"] = table["score"] >= table["threshold"]
    return table


def _constant(text: str, length: int) -> pd.Categorical:
    return pd.Categorical.from_codes(np.zeros(length, np.int8), [text])


#: In place of a number of trials.
WHOLE_RECORDING = 0
USUAL_LENGTHS = (2, 3, 5, 8, 15)


class Attempts(NamedTuple):
    trials: np.ndarray  # places in the timeline: one attempt's, then the next one's
    sizes: np.ndarray  # (n_attempts,): how many each has
    lengths: np.ndarray  # (n_attempts,): the same, or WHOLE_RECORDING

    @property
    def starts(self) -> np.ndarray:
        return self.sizes.cumsum() - self.sizes


def login_trials(trial_seconds: float) -> int:
    """How many fit into the seconds that a study's headline gives a login."""
    return int(LOGIN_SECONDS / trial_seconds + 1e-9)


def lengths_for(trial_seconds: float) -> tuple[int, ...]:
    return tuple(sorted({WHOLE_RECORDING, 1, *USUAL_LENGTHS, login_trials(trial_seconds)}))


def places_of(timeline: pd.DataFrame) -> pd.DataFrame:
    """All that scoring needs of each trial: its `row` in the trials, and numbers for its groups."""
    groups = {
        "person": ["subject"],
        "sitting": ["subject", "day", "session"],
        "recording": ["subject", "day", "session", "run", "position"],
    }
    numbers = {
        k: timeline.groupby(by, sort=False, dropna=False).ngroup() for k, by in groups.items()
    }
    return timeline[["row", "reason"]].assign(**numbers)


def attempts_of(probes: np.ndarray, places: pd.DataFrame, lengths: tuple[int, ...]) -> Attempts:
    """An attempt may run on into the next recording, but never into another sitting."""
    parts = []
    for length in lengths:
        level = "recording" if length == WHOLE_RECORDING else "sitting"
        series = pd.factorize(places[level].to_numpy()[probes])[0]
        order = np.argsort(series, kind="stable")
        if length == WHOLE_RECORDING:
            sizes = np.bincount(series)
        else:
            order = consecutive(order, series[order], length).ravel()
            sizes = np.full(len(order) // length, length)
        parts.append((probes[order], sizes, np.full(len(sizes), length)))
    return Attempts(*map(np.concatenate, zip(*parts, strict=True)))
