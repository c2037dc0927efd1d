"""The score tables that all the folds make together."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..constants import NOT_ENROLLED, WEIGHT
from ..evaluation.fusion import WHOLE_RECORDING, both_hands, paired_hands
from ..preprocessing.trials import OWN_COLUMNS
from .scoring import FoldScores
from .splitting import Split

KINDS = ("genuine", "stranger", "enrolled")
#: A user's own labels follow these.
COLUMNS = [
    *("model", "fold", "claimed", "actual", "kind", "session", "run", "task", "recording", "trial"),
    *("score", "threshold", "accepted", "llr", WEIGHT, "file", "onset", "reason", "day", "delay"),
]


def score_tables(split: Split, results: Sequence[FoldScores]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`Study.scores` and `Study.decisions`: a row for each attempt and claim."""
    extras = [name for name in split.timeline if name not in OWN_COLUMNS]
    attempts = _attempts(results, split.timeline, extras)
    is_single = attempts["length"] == 1
    scores = _table(results, attempts[is_single], COLUMNS + extras, is_pooled=False)
    for label in split.settings.models:
        if label not in scores["model"].cat.categories:  # it has a network for each hand
            scores = _with_both_hands(scores, label)
    if is_single.all():
        return scores, pd.DataFrame()
    columns = [*COLUMNS, *extras, "n_trials", "whole_recording"]
    columns.remove("llr")  # which is calibrated for one trial
    return scores, _table(results, attempts[~is_single], columns, is_pooled=True)


def _attempts(
    results: Sequence[FoldScores], timeline: pd.DataFrame, extras: list[str]
) -> pd.DataFrame:
    """The attempts of every `fit`, each with its `row` in that fit's scores, and its labels."""
    attempts = pd.concat([result.attempts for result in results], keys=range(len(results)))
    attempts = attempts.reset_index(names=["fit", "row"])
    attempts = attempts.sort_values(["fit", "trial"], ignore_index=True)

    labels = timeline.rename(
        columns={"subject": "actual", "recording": "file", "position": "recording"}
    )
    texts = ["actual", "session", "run", "task", "file", *extras]
    types = dict.fromkeys(texts, "category") | {"recording": "i4", "onset": float, "day": "i2"}
    labels = labels[list(types)].astype(types)
    labels["start"] = pd.to_datetime(timeline.get("start", pd.NaT))
    probe = labels.take(attempts["trial"]).reset_index(drop=True)

    # The seconds since the owner's last enrolment trial, where a clock tells.
    last = labels.reindex(attempts["enrolled_at"]).reset_index(drop=True)
    between = (probe["start"] - last["start"]).dt.total_seconds()
    between = between.mask(between == 0).mask(probe["file"] == last["file"], 0)
    attempts["delay"] = between + probe["onset"] - last["onset"]

    names = pd.Series([result.name for result in results])
    folds = pd.to_numeric([result.fold.fold for result in results], downcast="integer")
    attempts["model"] = pd.Categorical(names, names.unique())[attempts["fit"]]
    attempts["fold"] = folds[attempts["fit"]]
    attempts["whole_recording"] = attempts["length"] == WHOLE_RECORDING
    return attempts.astype({"trial": "i4", "n_trials": "i4", "delay": "f4"}).join(probe)


def _table(
    results: Sequence[FoldScores], attempts: pd.DataFrame, columns: list[str], is_pooled: bool
) -> pd.DataFrame:
    """Each attempt's row, repeated for every claim that it makes.

    The weights make everyone's attempts add up alike. A long recording gives both a high-scoring
    template and many probes. Counted alike, those would put genuine scores above the impostors'
    even if nobody could be told apart.
    """
    distinct = attempts.drop_duplicates(["length", "trial"])
    counts = distinct.groupby(["length", "actual"], observed=True).size()
    weights = counts.groupby("length").transform("mean") / counts
    attempts = attempts.join(weights.astype("f4").rename(WEIGHT), on=["length", "actual"])
    reasons = {"", *attempts["reason"].unique()}
    if is_anyone_refused := not all(result.is_enrolled.all() for result in results):
        reasons.add(NOT_ENROLLED)
    attempts["reason"] = pd.Categorical(attempts["reason"], sorted(reasons))

    has_attempts = counts.unstack().notna() if is_pooled else None
    claims = pd.concat(
        _claims(results[fit], own, has_attempts) for fit, own in attempts.groupby("fit")
    )
    # Column by column, so that the table is never in memory twice.
    repeated = {
        k: attempts[k].loc[claims.index].array for k in attempts.columns.intersection(columns)
    }
    table = repeated | {name: claims[name].array for name in claims}
    table["accepted"] = table["score"] >= table["threshold"]
    if is_anyone_refused:
        table["reason"][~claims["is_enrolled"]] = NOT_ENROLLED
    return pd.DataFrame({name: table[name] for name in columns}, copy=False)


def _claims(
    result: FoldScores, attempts: pd.DataFrame, has_attempts: pd.DataFrame | None
) -> pd.DataFrame:
    """One fit's comparisons, by the index of their attempt.

    An attempt that was not recorded makes its genuine claim, and no other. Nor does anyone else
    claim to be a person whom the model refused. Both count in the FRR, and cannot lower the FAR.

    For pooled attempts, `has_attempts` says by length and person who made any. Only those people
    are attacked, and only by the protocol's own impostors.
    """
    actual = attempts["actual"].array
    claimed = pd.Categorical(result.fold.claimed, dtype=actual.dtype)
    is_genuine = actual.codes[:, None] == claimed.codes
    is_stranger = actual.isin(result.fold.strangers)[:, None]
    is_enrolled = result.is_enrolled
    is_tried = np.outer(attempts["is_recorded"], is_enrolled | ~is_enrolled.any())
    if has_attempts is not None:
        is_tried &= has_attempts.reindex(
            attempts["length"], columns=claimed, fill_value=False
        ).values
        if result.fold.strangers:
            is_tried &= is_stranger
    is_kept = is_genuine | is_tried
    attempt, claim = is_kept.nonzero()
    row = attempts["row"].to_numpy()[attempt]
    kind = np.select([is_genuine, is_stranger], [0, 1], 2)[is_kept]
    comparisons = {
        "claimed": claimed[claim],
        "kind": pd.Categorical.from_codes(kind, KINDS),
        "score": result.score[row, claim],
        "llr": result.llr[row, claim],
        "is_enrolled": is_enrolled[claim],
    }
    return pd.DataFrame(comparisons, attempts.index[attempt])


def _with_both_hands(scores: pd.DataFrame, label: str) -> pd.DataFrame:
    """Add the paper's rule that both hands' networks must pass, as a model of its own.

    The networks keep only the trials that found a partner, so that all three can be compared. The
    paper's folds mix the runs and hold few trials of each, so partners may come from any run.
    """
    is_hand = scores["model"].isin([f"{label}-left", f"{label}-right"])
    places = ["session", "run", "recording"]
    name = f"{label}-both"
    hands = scores[is_hand].drop(columns=places).assign(model=name)
    if (paired := paired_hands(hands)).empty:
        return scores
    both = both_hands(hands.assign(row=hands.index), name=name)
    both = both.join(scores[places], on="row").drop(columns="row")
    scores = scores[~is_hand | scores.index.isin(paired.index)]
    types = {
        column: pd.CategoricalDtype(scores[column].cat.categories.union([new], sort=False))
        for column, new in both[["model", "task"]].iloc[0].items()
    }
    return pd.concat([scores.astype(types), both.astype(types)], ignore_index=True)
