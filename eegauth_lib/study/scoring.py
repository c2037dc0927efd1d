"""Fit and score: each model meets each fold, and their scores make the study's tables."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import joblib
import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from .._utils.memmap import Placeholder
from .._utils.parallel import Workers
from ..constants import FLOOR_SCORE, MIN_ENROLMENT_TRIALS, MODEL_NAMES, NOT_ENROLLED, SIGNAL, WEIGHT
from ..evaluation.fusion import (
    HANDS,
    USUAL_LENGTHS,
    WHOLE_RECORDING,
    attempts_of,
    both_hands,
    paired_hands,
    places_of,
)
from ..evaluation.protocols import PAPER_FOLDS, Fold
from ..models import Authenticator
from ..models._enrolment.decisions import is_enough
from ..models._enrolment.scorers import check_estimator
from ..preprocessing import Trials
from ..preprocessing.trials import OWN_COLUMNS
from .splitting import Split, enrolment

#: With fewer enrolment trials than this, over all the fits, workers would start too late to help.
SMALL_FITS = 600
PROBES_AT_A_TIME = 512

#: These give each person a yes-or-no task. They go by name, so that torch need not be imported.
YES_OR_NO = {"CNN", "OneVsRestClassifier", "LinearSVC"}

KINDS = ("genuine", "stranger", "enrolled")
#: A user's own labels follow these.
COLUMNS = [
    *("model", "fold", "claimed", "actual", "kind", "session", "run", "task", "recording", "trial"),
    *("score", "threshold", "accepted", "llr", WEIGHT, "file", "onset", "reason", "day", "delay"),
]


class Fit(NamedTuple):
    """An unfitted authenticator and a fold for it. `name` is the model's in the score table."""

    name: str
    model: Authenticator
    fold: Fold


class FoldScores(NamedTuple):
    """What one fit made of its probes."""

    name: str
    fold: Fold
    #: Each one's first `trial`, `length`, `n_trials`, `threshold`, the `reason` if it is unusable,
    #: `is_recorded` (False if too many of its trials were dropped), and the trial at which its
    #: owner's enrolment ended, as `enrolled_at`.
    attempts: pd.DataFrame
    is_enrolled: np.ndarray  # (n_claimed,): False for those whom the model refused
    score: np.ndarray  # (n_attempts, n_claimed)
    llr: np.ndarray  # the same
    notes: list[str]


def fit_and_score(
    splits: Sequence[Split], trials: Trials, workers: Workers
) -> Iterator[list[FoldScores]]:
    """Each split's scores, as soon as they are ready. A fit that the last one had is reused."""
    plans = [dict(_fits(split)) for split in splits]
    fits = [
        fit for last, plan in pairwise([{}, *plans]) for key, fit in plan.items() if key not in last
    ]
    settings, timeline, *_ = splits[0]
    places = places_of(timeline)
    lengths = tuple(sorted({WHOLE_RECORDING, *USUAL_LENGTHS, splits[0].login_trials}))
    if settings.protocol == "paper":  # whose shuffled folds hold no consecutive trials
        lengths = (1,)
    tasks = (
        partial(score_fold, fit, _sent(trials, fit) if workers.cluster else trials, places, lengths)
        for fit in fits
    )
    # A user's own estimator may not survive pickling, so it goes to workers only when asked.
    is_own = any(fit.model.name not in MODEL_NAMES for fit in fits)
    is_small = sum(fit.fold.train.size for fit in fits) < SMALL_FITS
    with closing(workers.run(tasks, prefer_here=is_own or is_small)) as running:
        arriving = iter(workers.with_progress(running, len(fits), "Folds", "fit"))
        done: dict[Hashable, FoldScores] = {}
        for plan in plans:
            done = {key: done.get(key) or next(arriving) for key in plan}
            yield list(done.values())
        next(arriving, None)  # which ends the progress bar


def score_fold(
    fit: Fit, trials: Trials, places: pd.DataFrame, lengths: tuple[int, ...]
) -> FoldScores:
    """Fit a fresh copy of the model on the fold's enrolment trials, and only then read probes."""
    name, model, fold = fit
    model = clone(model)
    row, person = places[["row", "person"]].to_numpy().T
    enrolling = enrolment(fold)
    joins = fold.join.size > 0 and model.can_enrol
    model.fit(trials[row[fold.train if joins else enrolling]], strict=False, joinable=joins)
    notes = model.notes_
    if joins:
        notes = notes + model.enrol(trials[row[fold.join]], strict=False).notes_

    # Batches bound the memory, and hold whole people so as to split nobody's attempts.
    owner = person[fold.probes]
    batch = np.bincount(owner).cumsum()[owner] // PROBES_AT_A_TIME
    parts = [
        _score_attempts(model, fold.probes[batch == number], trials, places, lengths)
        for number in np.unique(batch)
    ]
    tables, scores = zip(*parts, strict=True)
    attempts = pd.concat(tables, ignore_index=True)
    last = pd.Series(enrolling).groupby(person[enrolling]).max()
    attempts["enrolled_at"] = last.reindex(person[attempts["trial"]]).to_numpy()

    claimed = np.array(fold.claimed)
    is_enrolled = np.isin(claimed, model.classes_)
    score = np.full((len(attempts), claimed.size), FLOOR_SCORE)
    score[:, is_enrolled] = np.concatenate(scores)[:, model.columns(claimed[is_enrolled])]
    llr = model.log_likelihood_ratio(score).astype(np.float32)
    # Nothing was calibrated, and only the balanced network's own scores are log ratios.
    if model.target_far is None and model.name != "cnn":
        llr.fill(np.nan)
    return FoldScores(name, fold, attempts, is_enrolled, score, llr, notes)


def _score_attempts(
    model: Authenticator,
    probes: np.ndarray,
    trials: Trials,
    places: pd.DataFrame,
    lengths: tuple[int, ...],
) -> tuple[pd.DataFrame, np.ndarray]:
    """A row about each attempt that the probes make, and its scores as everyone who is enrolled."""
    attempts = attempts_of(probes, places, lengths)
    sizes = attempts.sizes
    starts = attempts.starts
    row = places["row"].to_numpy()[attempts.trials]
    is_recorded = row >= 0
    recorded = np.unique(row[is_recorded])
    within = np.where(is_recorded, recorded.searchsorted(row), -1)
    chosen = trials[recorded]
    scores, thresholds = model.score_attempts(chosen, within, sizes)
    if model.target_far is None and not _has_boundary_at_zero(model.scorer):
        scores = _leads(scores)

    faults = np.array([*model.faults(chosen), ""], object)[within]
    faults += places["reason"].to_numpy(object)[attempts.trials]
    reasons = np.where(sizes == 1, faults[starts], "too few usable trials")
    reasons[is_enough(np.add.reduceat(faults == "", starts), sizes)] = ""
    table = {
        "trial": attempts.trials[starts],
        "length": attempts.lengths,
        "n_trials": sizes,
        "threshold": thresholds,
        "reason": reasons,
        "is_recorded": is_enough(np.add.reduceat(is_recorded, starts), sizes),
    }
    return pd.DataFrame(table), scores


def _has_boundary_at_zero(scorer: Any) -> bool:
    """True of log odds, and of one person's margin. A multiclass SVC's scores are votes."""
    if isinstance(scorer, Pipeline):
        return _has_boundary_at_zero(scorer[-1])
    return type(scorer).__name__ in YES_OR_NO or check_estimator(scorer) == "predict_proba"


def _leads(scores: np.ndarray) -> np.ndarray:
    """Each score less the best of the others: above 0 for the person whom the classifier picks."""
    second, best = np.sort(scores)[:, -2:].T[..., None]
    leads = scores - np.where(scores == best, second, best)
    return np.where(scores == FLOOR_SCORE, FLOOR_SCORE, leads)


def _fits(split: Split) -> Iterator[tuple[Hashable, Fit]]:
    """Every model on every fold, under a key that is equal for equal fits."""
    settings = split.settings
    folds = _folds_by_hand(split) or {"": split.folds}
    for label, model in settings.estimators.items():
        recipe = id(settings.models[label]), settings.target_far, settings.seed
        for suffix, own in folds.items():
            for fold in own:
                yield (label + suffix, recipe, joblib.hash(fold)), Fit(label + suffix, model, fold)


def _folds_by_hand(split: Split) -> dict[str, list[Fold]]:
    """The paper's model for each hand, by the end of its name, if most people can have both."""
    settings, timeline, folds, *_ = split
    if settings.protocol != "paper" or not _has_hands(timeline):
        return {}
    left, right = ([_of_task(task, fold, timeline) for fold in folds] for task in HANDS)
    for hand, fold in zip(left + right, 2 * folds, strict=True):
        if not hand.probes.size or 2 * len(hand.claimed) <= len(fold.claimed):
            return {}  # the user chose one task, or very few trials
    return {"-left": left, "-right": right}


def _has_hands(timeline: pd.DataFrame) -> bool:
    """Whether most people have a usable trial of each hand for every fold."""
    counts = pd.crosstab(timeline["subject"], timeline["task"].where(timeline["usable"], ""))
    return (counts.reindex(columns=HANDS) >= PAPER_FOLDS).all(axis=1).mean() > 0.5


def _of_task(task: str, fold: Fold, timeline: pd.DataFrame) -> Fold:
    """The fold's trials of one task, from the people who have enough of them to enrol."""
    people = timeline["subject"].where(timeline["task"] == task)
    counts = people[fold.train].value_counts()
    enough = counts.index[counts >= MIN_ENROLMENT_TRIALS]
    chosen = np.flatnonzero(people.isin(enough))
    return replace(
        fold,
        train=np.intersect1d(fold.train, chosen),
        probes=np.intersect1d(fold.probes, chosen),
        claimed=tuple(person for person in fold.claimed if person in enough),
    )


def _sent(trials: Trials, fit: Fit) -> Trials:
    """A cluster's workers cannot read this machine's disk, so they are sent what a model needs."""
    held = trials.features | {SIGNAL: trials.X}
    needed = {name: np.asarray(held[name]) for name in fit.model.extractors}
    X: Any = needed.pop(SIGNAL, Placeholder(np.arange(len(trials))))
    return replace(trials, X=X, features=needed)


# The tables that all the folds make together.


def score_tables(split: Split, results: Sequence[FoldScores]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`Study.scores` and `Study.decisions`: a row for each attempt and claim."""
    # A user's columns stay apart from `attempts`, whose working names they may share.
    extras = split.timeline.drop(columns=OWN_COLUMNS, errors="ignore").astype("category")
    attempts = _labelled_attempts(results, split.timeline)
    is_single = attempts["length"] == 1
    scores = _table(results, attempts[is_single], extras, is_pooled=False)
    if any(result.name not in split.settings.models for result in results):  # one for each hand
        for label in split.settings.models:
            scores = _with_both_hands(scores, label)
    if is_single.all():
        return scores, pd.DataFrame()
    return scores, _table(results, attempts[~is_single], extras, is_pooled=True)


def _labelled_attempts(results: Sequence[FoldScores], timeline: pd.DataFrame) -> pd.DataFrame:
    """The attempts of every `fit`, each with its `row` in that fit's scores, and its labels."""
    attempts = pd.concat([result.attempts for result in results], keys=range(len(results)))
    attempts = attempts.reset_index(names=["fit", "row"])
    attempts = attempts.sort_values(["fit", "trial"], ignore_index=True)

    labels = timeline.rename(
        columns={"subject": "actual", "recording": "file", "position": "recording"}
    )
    texts = ["actual", "session", "run", "task", "file"]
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
    results: Sequence[FoldScores], attempts: pd.DataFrame, extras: pd.DataFrame, is_pooled: bool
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
    attempts = attempts.reset_index(drop=True)
    reasons = {"", *attempts["reason"].unique()}
    if is_anyone_refused := not all(result.is_enrolled.all() for result in results):
        reasons.add(NOT_ENROLLED)
    attempts["reason"] = pd.Categorical(attempts["reason"], sorted(reasons))

    has_attempts = counts.unstack().notna() if is_pooled else None
    claims = pd.concat(
        _claims(results[fit], own, has_attempts) for fit, own in attempts.groupby("fit")
    )
    # Column by column, so that the table is never in memory twice.
    table = {name: attempts[name].array[claims.index] for name in COLUMNS if name in attempts}
    table |= {name: claims[name].array for name in claims}
    table["accepted"] = table["score"] >= table["threshold"]
    if is_anyone_refused:
        table["reason"][~claims["is_enrolled"]] = NOT_ENROLLED
    table = {name: table[name] for name in COLUMNS}
    table |= {name: extras[name].array[table["trial"]] for name in extras}
    if is_pooled:
        del table["llr"]  # which is calibrated for one trial
        for name in ("n_trials", "whole_recording"):
            table[name] = attempts[name].array[claims.index]
    return pd.DataFrame(table, copy=False)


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
    """Add the paper's rule that both hands' models must pass, as a model of its own.

    Those two keep only the trials that found a partner, so that all three can be compared. The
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
