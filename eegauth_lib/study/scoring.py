"""Fit and score: the one place where a model meets a fold."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import joblib
import numpy as np
import pandas as pd
from sklearn.base import clone

from .._utils.parallel import Workers
from ..constants import FLOOR_SCORE, MIN_ENROLMENT_TRIALS, SIGNAL
from ..errors import InputError
from ..evaluation.fusion import HANDS, attempts_of, lengths_for, places_of
from ..evaluation.protocols import PAPER_FOLDS, Fold
from ..models import Authenticator
from ..models._enrolment.decisions import is_enough
from ..preprocessing import Trials
from .splitting import Split, enrolment

#: With fewer enrolment trials than this, over all the fits, workers would start too late to help.
SMALL_FITS = 600
PROBES_AT_A_TIME = 512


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
    lengths = lengths_for(trials.preprocessing.trial_seconds)
    if settings.protocol == "paper":  # whose shuffled folds hold no consecutive trials
        lengths = (1,)
    tasks = (
        partial(score_fold, fit, _sent(trials, fit) if workers.cluster else trials, places, lengths)
        for fit in fits
    )
    # A user's own estimator may not survive pickling, so it goes to workers only when asked.
    is_own = any(SIGNAL in fit.model.extractors for fit in fits)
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


def _fits(split: Split) -> Iterator[tuple[Hashable, Fit]]:
    """Every model on every fold, under a key that is equal for equal fits."""
    settings, timeline, folds, *_ = split
    for label, model in settings.estimators.items():
        fits = [Fit(label, model, fold) for fold in folds]
        if settings.protocol == "paper" and model.name == "cnn" and _has_hands(timeline):
            names = [f"{label}-{hand}" for hand in ("left", "right", "both")]
            if taken := settings.models.keys() & names:
                raise InputError(f"{min(taken)} names one of {label}'s networks. Rename it.")
            fits = [
                Fit(name, model, _of_task(task, fold, timeline))
                for name, task in zip(names, HANDS, strict=False)
                for fold in folds
            ]
        recipe = id(settings.models[label]), settings.target_far, settings.seed
        for fit in fits:
            yield (fit.name, recipe, joblib.hash(fit.fold)), fit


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
    X = needed.pop(SIGNAL, np.empty((len(trials), 0, 0)))
    return replace(trials, X=X, features=needed)
