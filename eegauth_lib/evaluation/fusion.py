"""One decision from several trials.

The rules here need no model: each turns a score table into a score table. A study's own decisions
pool the evidence inside the model, and `attempts_of` says which probes go into each.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..constants import FLOOR_SCORE, WEIGHT
from ..errors import InputError
from .index import (
    INDEXED,
    ScoreIndex,
    decide,
    group_keys,
    has_both_kinds,
    has_names,
    labelled,
    rows_with,
    select_attempts,
    split_models,
    stored_decisions,
)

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
HANDS = ("left fist", "right fist")
RECORDING = ["session", "run", "recording"]
#: A series is the trials that agree in all of these. Only they are ever combined.
SERIES = ["model", "fold", "claimed", "actual", "kind", *RECORDING]

#: The lengths of a study's own decisions: in trials, in seconds, and in place of a number.
USUAL_LENGTHS = (1, 2, 3, 5, 8, 15)
LOGIN_SECONDS = 20
WHOLE_RECORDING = 0
#: No cues come quicker, in seconds. Such onsets only count the trials, as an EpochsArray's do.
QUICKEST_CUES = 0.02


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
    return _fuse(scores, _consecutive(*_in_time_order(scores), n), rule, k)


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
    series = _number_series(scores)
    votes = scores[~pd.Index(series).duplicated()].filter(SERIES).reset_index(drop=True)
    votes["accepted"] = np.bincount(series, stored_decisions(scores))
    if WEIGHT in scores:
        votes[WEIGHT] = np.bincount(series, scores[WEIGHT])
    recording = list(votes.filter(["actual", *RECORDING]))
    probes = scores.drop_duplicates("trial").groupby(recording, observed=True, dropna=False).size()
    share = votes["accepted"] / votes.join(probes.rename("n"), on=recording)["n"]
    return votes.assign(score=share, threshold=np.nextafter(0.5, 1), accepted=share > 0.5)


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
    hands, pairs = _pairs(scores if name is None else labelled(scores, model=name))
    if hands.empty:
        return hands
    left, right = hands["score"].to_numpy(float)[pairs.T]
    if "threshold" in hands:  # move the right hand's score to the left hand's threshold
        to, start = hands["threshold"].to_numpy(float)[pairs.T]
        moved = (to != start) & (right != FLOOR_SCORE)
        right[moved] += to[moved] - start[moved]
    return labelled(_decisions(hands, pairs, np.minimum(left, right)), task="both fists")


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
    hands, pairs = _pairs(scores)
    return hands.iloc[np.sort(pairs.ravel())]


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
        The length of one trial. Where the scores' `file` and `onset` show that trials overlap,
        what they share is counted once.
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

    def by_each_rule(model: str, own: pd.DataFrame) -> Iterator[tuple[str, int, pd.DataFrame]]:
        in_order = _in_time_order(own)
        own = own.filter([*INDEXED, "kind"])
        if decisions is not None and len(decisions):
            pooled = decisions[decisions["model"] == model]
            yield POOLED, 1, own
            for n in lengths_in(pooled):
                yield POOLED, n, of_length(pooled, n)
        for rule, n in product(rules, counts):
            yield rule, n, _fuse(own, _consecutive(*in_order, n), rule)

    step = step_seconds(scores, trial_seconds)
    rows = []
    for model, own in split_models(scores):
        for rule, n, decided in by_each_rule(model, own[np.logical_or(*select_attempts(own))]):
            if has_both_kinds(decided):
                index = ScoreIndex(decided)
                rates = index.roc.eer, *index.far_and_frr()
                sizes = len(index.genuine.per_pair), len(index.genuine), len(index.impostor)
                rows.append((model, rule, n, trial_seconds + (n - 1) * step, *rates, *sizes))
    columns = "model rule trials seconds eer far frr n_people n_genuine n_impostor"
    return pd.DataFrame(rows, columns=columns.split())


def of_length(decisions: pd.DataFrame, n_trials: int) -> pd.DataFrame:
    """A study's `decisions` from so many trials in a row."""
    return decisions[(decisions["n_trials"] == n_trials) & ~decisions["whole_recording"]]


def lengths_in(decisions: pd.DataFrame) -> list[int]:
    return np.unique(decisions["n_trials"][~decisions["whole_recording"]]).tolist()


def step_seconds(table: pd.DataFrame, trial_seconds: float, file: str = "file") -> float:
    """The new signal that a further trial brings, on average: its length, unless trials overlap."""
    if not {file, "onset"} <= set(table):
        return trial_seconds
    starts = table[[file, "onset"]].drop_duplicates().sort_values("onset")
    steps = starts.groupby(file, observed=True)["onset"].diff().dropna()
    overlaps = steps.between(QUICKEST_CUES, trial_seconds - QUICKEST_CUES)
    return steps.where(overlaps, trial_seconds).mean() if overlaps.any() else trial_seconds


def login_trials(trial_seconds: float, step: float | None = None) -> int:
    """How many fit into the seconds that a study's headline gives a login, one at every `step`."""
    return 1 + math.floor((LOGIN_SECONDS - trial_seconds) / (step or trial_seconds) + 1e-9)


class Attempts(NamedTuple):
    trials: np.ndarray  # places in the timeline: one attempt's, then the next one's
    sizes: np.ndarray  # (n_attempts,): how many each has
    lengths: np.ndarray  # (n_attempts,): the same, or WHOLE_RECORDING

    @property
    def starts(self) -> np.ndarray:
        return self.sizes.cumsum() - self.sizes


def places_of(timeline: pd.DataFrame) -> pd.DataFrame:
    """All that scoring needs of each trial: its `row` in the trials, and numbers for its groups."""
    sitting = ["subject", "day", "session"]
    return timeline[["row", "reason"]].assign(
        person=group_keys(timeline, ["subject"]),
        sitting=group_keys(timeline, sitting),
        recording=group_keys(timeline, [*sitting, "run", "position"]),
    )


def attempts_of(probes: np.ndarray, places: pd.DataFrame, lengths: tuple[int, ...]) -> Attempts:
    """An attempt may run on into the next recording, but never into another sitting."""
    parts = []
    for length in lengths:
        level = "recording" if length == WHOLE_RECORDING else "sitting"
        series, _ = pd.factorize(places[level].iloc[probes])
        order = series.argsort(kind="stable")
        sizes = np.bincount(series)
        if length != WHOLE_RECORDING:
            order = _consecutive(order, series[order], length)
            sizes = np.full(len(order), length)
        parts.append((probes[order.ravel()], sizes, np.full_like(sizes, length)))
    return Attempts(*map(np.concatenate, zip(*parts, strict=True)))


def _number_series(scores: pd.DataFrame) -> np.ndarray:
    """Each row's series, numbered as they appear."""
    return pd.factorize(group_keys(scores, SERIES))[0]


def _in_time_order(scores: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Row positions with each series of trials together and in order, and their series' numbers."""
    if not has_names(scores):
        raise InputError("These scores name nobody, so no trials are known to be one person's.")
    series = _number_series(scores)
    order = np.lexsort((scores.get("trial", series), series))  # the sort is stable
    return order, series[order]


def _rank_within(series: np.ndarray) -> np.ndarray:
    """0, 1, 2, ... within each stretch of an ascending array of series numbers."""
    lengths = np.bincount(series)
    return np.arange(len(series)) - (lengths.cumsum() - lengths)[series]


def _consecutive(order: np.ndarray, series: np.ndarray, n: int) -> np.ndarray:
    """The rows behind each decision: (n_decisions, n)."""
    if n < 1:
        raise InputError(f"A decision cannot rest on {n} trials. Choose 1 or more.")
    n_used = np.bincount(series) // n * n
    return order[_rank_within(series) < n_used[series]].reshape(-1, n)


def _pairs(scores: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """The rows of either hand, and among them each pair's left and right: (n_pairs, 2)."""
    if "task" not in scores:
        return scores[:0], np.empty((0, 2), int)
    hands = scores[scores["task"].isin(HANDS)]
    order, series = _in_time_order(hands)
    is_left = rows_with(hands, "task", HANDS[0])[order]
    lefts, rights = (
        own * len(order) + _rank_within(own) for own in (series[is_left], series[~is_left])
    )  # a pair shares its series and its turn
    _, left, right = np.intersect1d(lefts, rights, assume_unique=True, return_indices=True)
    return hands, np.c_[order[is_left][left], order[~is_left][right]]


def _fuse(
    scores: pd.DataFrame, members: np.ndarray, rule: str, k: int | None = None
) -> pd.DataFrame:
    """A decision for each row of `members`, (n_decisions, n)."""
    n = members.shape[1]
    k = n // 2 + 1 if k is None else k
    if rule not in RULES:
        raise InputError(f"There is no rule {rule!r}. Choose from {', '.join(RULES)}.")
    if not 1 <= k <= n:
        raise InputError(f"A decision cannot need {k} of {n} trials. Choose k from 1 to {n}.")
    trials = scores["score"].to_numpy(float)[members]
    if rule == "mean":
        fused = np.where((trials == FLOOR_SCORE).any(axis=1), FLOOR_SCORE, trials.mean(axis=1))
    else:
        fused = np.sort(trials)[:, 0 if rule == "all" else -k]
    return _decisions(scores, members, fused)


def _decisions(scores: pd.DataFrame, members: np.ndarray, fused: np.ndarray) -> pd.DataFrame:
    """Each decision is described by its first trial. One trial's calibration no longer applies."""
    table = scores.drop(columns=["llr", "accepted"], errors="ignore").iloc[members[:, 0]]
    table = table.assign(score=fused).reset_index(drop=True)
    if "reason" in table:  # that of its worst trial, if the decision is unusable
        worst = members[table.index, scores["score"].to_numpy()[members].argmin(axis=1)]
        table["reason"] = scores["reason"].iloc[worst].where(fused == FLOOR_SCORE, "").array
    return decide(table)
