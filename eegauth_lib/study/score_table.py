"""The score table that all the folds make together."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..constants import WEIGHT
from ..evaluation.fusion import both_hands, paired_hands
from ..evaluation.protocols import Fold
from ..preprocessing.trials import OWN_COLUMNS

KINDS = ("genuine", "stranger", "enrolled")


@dataclass(frozen=True, eq=False)
class FoldScores:
    """`score` and `llr` are (n_probes, n_claimed)."""

    name: str
    fold: Fold
    claimed: np.ndarray
    score: np.ndarray
    llr: np.ndarray
    threshold: float
    notes: list[str]
    faults: dict[int, str]  # why the model refused these places of `fold.probes` as no EEG


def score_table(results: Sequence[FoldScores], timeline: pd.DataFrame) -> pd.DataFrame:
    """A row per comparison. An unusable probe has a row for its genuine claim, and no other."""
    labels = {name: pd.Categorical(timeline[name]) for name in ("session", "run", "task")}
    extras = [name for name in timeline.columns if name not in OWN_COLUMNS]
    more = {name: pd.Categorical(timeline[name]) for name in extras}
    files = pd.Categorical(timeline["recording"])
    faults = {fault for result in results for fault in result.faults.values()}
    reasons = pd.Categorical(
        timeline["reason"], sorted({"", *timeline["reason"].unique(), *faults})
    )
    people = pd.Categorical(timeline["subject"])
    usable = timeline["usable"].to_numpy()
    models = list(dict.fromkeys(result.name for result in results))
    fold_type = np.int8 if max(result.fold.fold for result in results) < 128 else np.int32

    def claimed(result: FoldScores) -> np.ndarray:
        return pd.Categorical(result.claimed, dtype=people.dtype).codes

    def of_probe(values: np.ndarray) -> Callable[[FoldScores], np.ndarray]:
        return lambda result: values[result.fold.probes, None]

    def is_genuine(result: FoldScores) -> np.ndarray:
        return claimed(result) == of_probe(people.codes)(result)

    def kind(result: FoldScores) -> np.ndarray:
        is_stranger = of_probe(people.isin(result.fold.strangers))(result)
        return np.select([is_genuine(result), is_stranger], [0, 1], 2).astype(np.int8)

    def reason(result: FoldScores) -> np.ndarray:
        codes = reasons.codes[result.fold.probes]
        codes[list(result.faults)] = reasons.categories.get_indexer(list(result.faults.values()))
        return codes[:, None]

    kept = [is_genuine(result) | of_probe(usable)(result) for result in results]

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
        "threshold": column(lambda result: float(result.threshold)),
        "accepted": column(lambda result: result.score >= result.threshold),
        "llr": column(lambda result: result.llr),
        WEIGHT: column(of_probe(_probe_weights(results, people.codes))),
        "file": text(of_probe(files.codes), files.categories),
        "onset": column(of_probe(timeline["onset"].to_numpy(float))),
        "reason": text(reason, reasons.categories),
        "day": column(of_probe(timeline["day"].to_numpy(np.int16))),
        "delay": column(lambda result: _delays(result.fold, timeline)[:, None]),
        **{name: text(of_probe(own.codes), own.categories) for name, own in more.items()},
    }
    return pd.DataFrame(columns, copy=False)


def _probe_weights(results: Sequence[FoldScores], people: np.ndarray) -> np.ndarray:
    """For each trial, a weight that makes its owner's probes add up to as much as anyone's.

    A long recording gives both a high-scoring template and many probes. Counted alike, those probes
    would put genuine scores above the impostors' even if nobody could be told apart.
    """
    probes = np.unique(np.concatenate([result.fold.probes for result in results]))
    counts = np.bincount(people[probes], minlength=people.max() + 1)
    return (counts[counts > 0].mean() / counts.clip(1)).astype(np.float32)[people]


def _delays(fold: Fold, timeline: pd.DataFrame) -> np.ndarray:
    """The seconds from the last enrolment trial of each probe's owner, where a clock tells."""
    times = timeline.reindex(columns=["subject", "recording", "start", "onset"])
    times["start"] = pd.to_datetime(times["start"])
    probes, enrolment = times.iloc[fold.probes], times.iloc[np.union1d(fold.train, fold.join)]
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
