"""Fit and score: the one place where a model meets a fold."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from .._utils.parallel import Workers
from ..constants import FLOOR_SCORE, SIGNAL
from ..evaluation.fusion import Attempts, attempts_of, places_of
from ..evaluation.protocols import Fold
from ..models import Authenticator
from ..models._enrolment.decisions import is_enough
from ..preprocessing import Trials
from .score_table import FoldScores, decision_table, score_table, with_both_hands

#: With fewer enrolment trials than this, over all the fits, workers would start too late to help.
SMALL_FITS = 600
PROBES_AT_A_TIME = 512


@dataclass(frozen=True, eq=False)
class Fit:
    """An unfitted authenticator and a fold for it. `name` is the model's in the score table."""

    name: str
    model: Authenticator
    fold: Fold
    recipe: Hashable  # equal for equal models
    lengths: tuple[int, ...] = (1,)  # the numbers of trials in an attempt
    both_hands: str = ""  # for one hand's network, the name of its rule with the other's

    @property
    def key(self) -> Hashable:
        rows = (part.tobytes() for part in (self.fold.train, self.fold.join, self.fold.probes))
        return self.name, self.recipe, self.fold.fold, self.fold.claimed, self.lengths, *rows


class Outcome(NamedTuple):
    scores: pd.DataFrame
    decisions: pd.DataFrame
    enrolled: dict[str, set[str]]  # by model: the people whom any of its fits enrolled
    notes: pd.DataFrame  # a row for each `note` of a `model` in a `fold`


def fit_and_score(
    plans: Sequence[Sequence[Fit]], trials: Trials, timeline: pd.DataFrame, workers: Workers
) -> Iterator[Outcome]:
    """An outcome for each plan, as soon as it is ready. A fit that recurs is made once."""
    uses = Counter(fit.key for plan in plans for fit in plan)
    fits = list({fit.key: fit for plan in plans for fit in plan}.values())
    places = places_of(timeline)
    tasks = (
        partial(
            score_fold, fit, _in_memory(trials, fit.model) if workers.cluster else trials, places
        )
        for fit in fits
    )
    # A user's own estimator may not survive pickling, so it goes to workers only when asked.
    is_own = any(SIGNAL in fit.model.extractors for fit in fits)
    is_small = sum(len(fit.fold.train) for fit in fits) < SMALL_FITS
    with closing(workers.run(tasks, prefer_here=is_own or is_small)) as running:
        arriving = iter(workers.with_progress(running, len(fits), "Folds", "fit"))
        kept: dict[Hashable, FoldScores] = {}

        def result_of(key: Hashable) -> FoldScores:
            kept[key] = kept.get(key) or next(arriving)
            uses[key] -= 1
            return kept[key] if uses[key] else kept.pop(key)

        for plan in plans:
            yield _outcome(plan, [result_of(fit.key) for fit in plan], timeline)
        next(arriving, None)  # which ends the progress bar


def _outcome(fits: Sequence[Fit], results: list[FoldScores], timeline: pd.DataFrame) -> Outcome:
    scores = score_table([each.of(each.attempts["length"] == 1) for each in results], timeline)
    for rule in dict.fromkeys(fit.both_hands for fit in fits if fit.both_hands):
        scores = with_both_hands(scores, {f.name for f in fits if f.both_hands == rule}, rule)
    enrolled: dict[str, set[str]] = {}
    for result in results:
        enrolled.setdefault(result.name, set()).update(result.claimed[result.is_enrolled].tolist())
    notes = [(note, result.name, result.fold.fold) for result in results for note in result.notes]
    decisions = decision_table(results, timeline)
    return Outcome(
        scores, decisions, enrolled, pd.DataFrame(notes, columns=["note", "model", "fold"])
    )


def score_fold(fit: Fit, trials: Trials, places: pd.DataFrame) -> FoldScores:
    """Fit a fresh copy of the model on the fold's enrolment trials, and only then read probes."""
    model, fold = clone(fit.model), fit.fold
    row = places["row"].to_numpy()
    joins = len(fold.join) > 0 and model.can_enrol
    train = fold.train if joins else np.union1d(fold.train, fold.join)
    model.fit(trials[row[train]], strict=False, joinable=joins)
    notes = model.notes_
    if joins:
        notes = notes + model.enrol(trials[row[fold.join]], strict=False).notes_

    parts = [
        _score_attempts(model, attempts_of(batch, places, fit.lengths), trials, places)
        for batch in _whole_people(fold.probes, places["person"].to_numpy())
    ]
    attempts = pd.concat([part for part, _ in parts], ignore_index=True)
    claimed = np.array(fold.claimed)
    is_enrolled = np.isin(claimed, model.classes_)
    score = np.full((len(attempts), len(claimed)), FLOOR_SCORE)
    columns = model.columns(claimed[is_enrolled])
    score[:, is_enrolled] = np.concatenate([scores[:, columns] for _, scores in parts])
    llr = model.log_likelihood_ratio(score).astype(np.float32)
    notes = list(dict.fromkeys(notes))
    return FoldScores(fit.name, fold, attempts, claimed, is_enrolled, score, llr, notes)


def _whole_people(probes: np.ndarray, person: np.ndarray) -> list[np.ndarray]:
    """Batches that bound the memory, and split nobody's attempts."""
    batch = (np.bincount(person[probes]).cumsum() // PROBES_AT_A_TIME)[person[probes]]
    return [probes[batch == number] for number in np.unique(batch)]


def _score_attempts(
    model: Authenticator, attempts: Attempts, trials: Trials, places: pd.DataFrame
) -> tuple[pd.DataFrame, np.ndarray]:
    """A row about each attempt, and its scores as everyone who is enrolled."""
    row = places["row"].to_numpy()[attempts.trials]
    usable = np.unique(row[row >= 0])
    probes = trials[usable]
    within = np.where(row >= 0, np.searchsorted(usable, row), -1)
    scores, thresholds = model.score_attempts(probes, within, attempts.sizes)

    faults = np.array([*model.faults(probes), ""], object)[within]
    faults += places["reason"].to_numpy(object)[attempts.trials]
    n_usable = np.add.reduceat(faults == "", attempts.starts)
    reasons = np.where(attempts.sizes == 1, faults[attempts.starts], "too few usable trials")
    table = {
        "trial": attempts.trials[attempts.starts],
        "length": attempts.lengths,
        "n_trials": attempts.sizes,
        "threshold": thresholds,
        "reason": np.where(is_enough(n_usable, attempts.sizes), "", reasons),
        "is_recorded": is_enough(np.add.reduceat(row >= 0, attempts.starts), attempts.sizes),
    }
    return pd.DataFrame(table), scores


def _in_memory(trials: Trials, model: Authenticator) -> Trials:
    """A cluster's workers cannot read this machine's disk, so they are sent what a model needs."""
    needed = model.extractors.keys()
    X = np.asarray(trials.X) if SIGNAL in needed else np.empty((len(trials), 0, 0))
    return replace(
        trials, X=X, features={k: np.asarray(trials.features[k]) for k in needed - {SIGNAL}}
    )
