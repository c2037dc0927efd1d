"""The score table that all the folds make together."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..constants import NOT_ENROLLED, WEIGHT
from ..evaluation.fusion import WHOLE_RECORDING, both_hands, paired_hands
from ..evaluation.protocols import Fold
from ..preprocessing.trials import OWN_COLUMNS

KINDS = ("genuine", "stranger", "enrolled")


@dataclass(frozen=True, eq=False)
class FoldScores:
    """One fit's attempts. `score` and `llr` are (n_attempts, n_claimed)."""

    name: str
    fold: Fold
    #: Each one's first `trial`, `length`, `n_trials`, `threshold`, the `reason` if it is unusable,
    #: and `is_recorded`: False if too many of its trials were dropped.
    attempts: pd.DataFrame
    claimed: np.ndarray
    is_enrolled: np.ndarray  # (n_claimed,): False for those whom the model refused
    score: np.ndarray
    llr: np.ndarray
    notes: list[str]

    def of(self, chosen: pd.Series) -> "FoldScores":
        rows = np.flatnonzero(chosen)
        rows = rows[np.argsort(self.attempts["trial"].to_numpy()[rows], kind="stable")]
        attempts = self.attempts.iloc[rows]
        return replace(self, attempts=attempts, score=self.score[rows], llr=self.llr[rows])

    def each(self, name: str) -> np.ndarray:
        return self.attempts[name].to_numpy()[:, None]


def decision_table(results: Sequence[FoldScores], timeline: pd.DataFrame) -> pd.DataFrame:
    """A score table of the attempts of several trials."""
    if all((each.attempts["length"] == 1).all() for each in results):
        return pd.DataFrame()
    pooled = [each.of(each.attempts["length"] != 1) for each in results]
    return score_table(pooled, timeline, is_pooled=True)


def score_table(
    results: Sequence[FoldScores], timeline: pd.DataFrame, is_pooled: bool = False
) -> pd.DataFrame:
    """A row per comparison.

    An attempt that was not recorded has a row for its genuine claim, and no other. So has someone
    whom the model did not enrol. Both then count in the FRR, and cannot lower the FAR.
    """
    labels = {name: pd.Categorical(timeline[name]) for name in ("session", "run", "task")}
    extras = [name for name in timeline.columns if name not in OWN_COLUMNS]
    more = {name: pd.Categorical(timeline[name]) for name in extras}
    files = pd.Categorical(timeline["recording"])
    found = {reason for result in results for reason in result.attempts["reason"].unique()}
    refused = [NOT_ENROLLED for result in results if not result.is_enrolled.all()]
    reasons = pd.Index(sorted({"", *found, *refused}))
    people = pd.Categorical(timeline["subject"])
    models = list(dict.fromkeys(result.name for result in results))
    fold_type = np.int8 if max(result.fold.fold for result in results) < 128 else np.int32
    counts = _count_attempts(results, people.codes)

    def claimed(result: FoldScores) -> np.ndarray:
        return pd.Categorical(result.claimed, dtype=people.dtype).codes

    def of_probe(values: np.ndarray) -> Callable[[FoldScores], np.ndarray]:
        return lambda result: values[result.each("trial")]

    def is_genuine(result: FoldScores) -> np.ndarray:
        return claimed(result) == of_probe(people.codes)(result)

    def kind(result: FoldScores) -> np.ndarray:
        is_stranger = of_probe(people.isin(result.fold.strangers))(result)
        return np.select([is_genuine(result), is_stranger], [0, 1], 2).astype(np.int8)

    def reason(result: FoldScores) -> np.ndarray:
        own = reasons.get_indexer(result.attempts["reason"])[:, None]
        return np.where(result.is_enrolled, own, reasons.get_indexer([NOT_ENROLLED])).astype("i1")

    def weight(result: FoldScores) -> np.ndarray:
        """It makes everyone's attempts add up alike.

        A long recording gives both a high-scoring template and many probes. Counted alike, those
        would put genuine scores above the impostors' even if nobody could be told apart.
        """
        usual = counts.sum(axis=1) / np.count_nonzero(counts, axis=1).clip(1)
        length = result.each("length")
        return (usual[length] / counts[length, of_probe(people.codes)(result)]).astype(np.float32)

    def is_kept(result: FoldScores) -> np.ndarray:
        is_tried = result.each("is_recorded") & (result.is_enrolled | ~result.is_enrolled.any())
        if is_pooled:  # only the protocol's impostors, against those who have such attempts too
            is_tried = is_tried & (counts[result.each("length"), claimed(result)] > 0)
            is_tried &= kind(result) == (1 if result.fold.strangers else 2)
        return is_genuine(result) | is_tried

    kept = list(map(is_kept, results))

    def column(values: Callable[[FoldScores], Any]) -> np.ndarray:
        """Columns are built one at a time, so that the table is never in memory twice."""
        pairs = zip(results, kept, strict=True)
        return np.concatenate([np.broadcast_to(values(r), keep.shape)[keep] for r, keep in pairs])

    def text(codes: Callable[[FoldScores], Any], categories: Any) -> pd.Categorical:
        return pd.Categorical.from_codes(column(codes), categories)

    columns = {
        "model": text(lambda result: np.int16(models.index(result.name)), models),
        "fold": column(lambda result: fold_type(result.fold.fold)),
        "claimed": text(claimed, people.categories),
        "actual": text(of_probe(people.codes), people.categories),
        "kind": text(kind, KINDS),
        **{name: text(of_probe(own.codes), own.categories) for name, own in labels.items()},
        "recording": column(of_probe(timeline["position"].to_numpy(np.int32))),
        "trial": column(of_probe(np.arange(len(timeline), dtype=np.int32))),
        "score": column(lambda result: result.score),
        "threshold": column(lambda result: result.each("threshold")),
        "accepted": column(lambda result: result.score >= result.each("threshold")),
        "llr": column(lambda result: result.llr),
        WEIGHT: column(weight),
        "file": text(of_probe(files.codes), files.categories),
        "onset": column(of_probe(timeline["onset"].to_numpy(float))),
        "reason": text(reason, reasons),
        "day": column(of_probe(timeline["day"].to_numpy(np.int16))),
        "delay": column(lambda result: _delays(result, timeline)[:, None]),
        **{name: text(of_probe(own.codes), own.categories) for name, own in more.items()},
    }
    if is_pooled:
        del columns["llr"]  # which is calibrated for one trial
        columns["n_trials"] = column(lambda result: result.each("n_trials").astype(np.int32))
        columns["whole_recording"] = column(lambda each: each.each("length") == WHOLE_RECORDING)
    return pd.DataFrame(columns, copy=False)


def _count_attempts(results: Sequence[FoldScores], people: np.ndarray) -> np.ndarray:
    """Each person's distinct attempts, by length and person."""
    attempts = pd.concat([each.attempts[["length", "trial"]] for each in results]).drop_duplicates()
    counts = np.zeros((attempts["length"].max() + 1, people.max() + 1), int)
    np.add.at(counts, (attempts["length"], people[attempts["trial"]]), 1)
    return counts


def _delays(result: FoldScores, timeline: pd.DataFrame) -> np.ndarray:
    """The seconds from the last enrolment trial of each probe's owner, where a clock tells."""
    times = timeline.reindex(columns=["subject", "recording", "start", "onset"])
    times["start"] = pd.to_datetime(times["start"])
    probes = times.iloc[result.attempts["trial"]].reset_index(drop=True)
    enrolment = times.iloc[np.union1d(result.fold.train, result.fold.join)]
    last = enrolment.drop_duplicates("subject", keep="last").set_index("subject")
    last = last.reindex(probes["subject"]).set_axis(probes.index)
    between = (probes["start"] - last["start"]).dt.total_seconds()
    between = between.mask(between == 0).mask(probes["recording"] == last["recording"], 0)
    return (between + probes["onset"] - last["onset"]).to_numpy(np.float32)


def with_both_hands(scores: pd.DataFrame, networks: Collection[str], name: str) -> pd.DataFrame:
    """Add the paper's rule that both hands' networks must pass, as the model `name`.

    The networks keep only the trials that found a partner, so that all three can be compared. The
    paper's folds mix the runs and hold few trials of each, so partners may come from any run.
    """
    is_hand, places = scores["model"].isin(networks), ["session", "run", "recording"]
    hands = scores[is_hand].drop(columns=places).assign(model=name)
    if (paired := paired_hands(hands)).empty:
        return scores
    both = both_hands(hands.assign(row=hands.index), name=name)
    both = both.join(scores[places], on="row").drop(columns="row")
    scores = scores[~is_hand | scores.index.isin(paired.index)]
    labels = {}
    for column in ("model", "task"):
        categories = dict.fromkeys([*scores[column].cat.categories, *both[column].unique()])
        labels[column] = pd.CategoricalDtype(list(categories))
    return pd.concat([scores.astype(labels), both.astype(labels)], ignore_index=True)
