"""One model on one fold, and the score table that all the folds make together."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from ..constants import FLOOR_SCORE
from ..evaluation.protocols import Fold
from ..models import Authenticator
from .spool import Spool

Features = Mapping[str, Spool | np.ndarray]

PROBES_AT_A_TIME = 256
KINDS = ("genuine", "stranger", "enrolled")


@dataclass(frozen=True, eq=False)
class Fit:
    """An unfitted authenticator and a fold for it. `name` is the model's in the score table."""

    name: str
    model: Authenticator
    fold: Fold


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


def score_fold(fit: Fit, features: Features, attempts: pd.DataFrame) -> FoldScores:
    """Fit a fresh copy of the model on the fold's enrolment trials, and only then read probes."""
    model, fold = clone(fit.model), fit.fold
    row, subject = attempts["row"].to_numpy(), attempts["subject"].to_numpy(str)
    run, day = attempts["position"].to_numpy(), attempts["day"].to_numpy()

    def select(trials: np.ndarray) -> dict[str, np.ndarray]:
        return {name: values[row[trials]] for name, values in features.items()}

    joins = len(fold.join) > 0 and model.can_enrol
    train = fold.train if joins else np.union1d(fold.train, fold.join)
    model.fit_features(
        select(train), subject[train], run[train], day[train], everyone=False, joinable=joins
    )
    if joins:
        join = fold.join
        model.enrol_features(select(join), subject[join], run[join], day[join], everyone=False)

    claims = np.isin(model.classes_, fold.claimed)
    score = np.full((len(fold.probes), claims.sum()), FLOOR_SCORE)
    usable = np.flatnonzero(row[fold.probes] >= 0)
    for start in range(0, len(usable), PROBES_AT_A_TIME):
        batch = usable[start : start + PROBES_AT_A_TIME]
        score[batch] = model.score_features(select(fold.probes[batch]))[:, claims]
    llr = model.log_likelihood_ratio(score).astype(np.float32)
    claimed = model.classes_[claims]
    return FoldScores(fit.name, fold, claimed, score, llr, model.threshold_, model.notes_)


def score_table(results: Sequence[FoldScores], attempts: pd.DataFrame) -> pd.DataFrame:
    """A row per comparison. An unusable probe has a row for its genuine claim, and no other."""
    labels = {name: pd.Categorical(attempts[name]) for name in ("session", "run", "task")}
    people = pd.Categorical(attempts["subject"])
    usable = attempts["usable"].to_numpy()
    models = list(dict.fromkeys(result.name for result in results))

    def claimed(result: FoldScores) -> np.ndarray:
        return pd.Categorical(result.claimed, dtype=people.dtype).codes

    def of_probe(values: np.ndarray) -> Callable[[FoldScores], np.ndarray]:
        return lambda result: values[result.fold.probes, None]

    def is_genuine(result: FoldScores) -> np.ndarray:
        return claimed(result) == of_probe(people.codes)(result)

    def kind(result: FoldScores) -> np.ndarray:
        is_stranger = of_probe(people.isin(result.fold.strangers))(result)
        return np.select([is_genuine(result), is_stranger], [0, 1], 2).astype(np.int8)

    kept = [is_genuine(result) | of_probe(usable)(result) for result in results]

    def column(values: Callable[[FoldScores], Any]) -> np.ndarray:
        """Columns are built one at a time, so that the table is never in memory twice."""
        pairs = zip(results, kept, strict=True)
        return np.concatenate([np.broadcast_to(values(r), keep.shape)[keep] for r, keep in pairs])

    def text(codes: Callable[[FoldScores], Any], categories: Any) -> pd.Categorical:
        return pd.Categorical.from_codes(column(codes), categories)

    columns = {
        "model": text(lambda result: np.int16(models.index(result.name)), models),
        "fold": column(lambda result: np.int8(result.fold.fold)),
        "claimed": text(claimed, people.categories),
        "actual": text(of_probe(people.codes), people.categories),
        "kind": text(kind, KINDS),
        **{name: text(of_probe(own.codes), own.categories) for name, own in labels.items()},
        "recording": column(of_probe(attempts["position"].to_numpy(np.int32))),
        "trial": column(of_probe(np.arange(len(attempts), dtype=np.int32))),
        "score": column(lambda result: result.score),
        "threshold": column(lambda result: float(result.threshold)),
        "accepted": column(lambda result: result.score >= result.threshold),
        "llr": column(lambda result: result.llr),
    }
    return pd.DataFrame(columns, copy=False)
