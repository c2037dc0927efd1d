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

from .._compute.parallel import Workers
from ..constants import FLOOR_SCORE, SIGNAL
from ..evaluation.protocols import Fold
from ..models import Authenticator
from ..preprocessing import Trials
from .score_table import FoldScores, score_table, with_both_hands

#: With fewer enrolment trials than this, over all the fits, workers would start too late to help.
SMALL_FITS = 600
PROBES_AT_A_TIME = 4096


@dataclass(frozen=True, eq=False)
class Fit:
    """An unfitted authenticator and a fold for it. `name` is the model's in the score table."""

    name: str
    model: Authenticator
    fold: Fold
    recipe: Hashable  # equal for equal models
    both_hands: str = ""  # for one hand's network, the name of its rule with the other's

    @property
    def key(self) -> Hashable:
        rows = (part.tobytes() for part in (self.fold.train, self.fold.join, self.fold.probes))
        return self.name, self.recipe, self.fold.fold, self.fold.claimed, *rows


class Outcome(NamedTuple):
    scores: pd.DataFrame
    enrolled: dict[str, set[str]]  # by model: the people whom any of its fits enrolled
    notes: pd.DataFrame  # a row for each `note` of a `model` in a `fold`


def fit_and_score(
    plans: Sequence[Sequence[Fit]], trials: Trials, timeline: pd.DataFrame, workers: Workers
) -> Iterator[Outcome]:
    """An outcome for each plan, as soon as it is ready. A fit that recurs is made once."""
    uses = Counter(fit.key for plan in plans for fit in plan)
    fits, row = (
        list({f.key: f for plan in plans for f in plan}.values()),
        timeline["row"].to_numpy(),
    )
    tasks = (
        partial(score_fold, fit, _in_memory(trials, fit.model) if workers.cluster else trials, row)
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
    scores = score_table(results, timeline)
    for rule in dict.fromkeys(fit.both_hands for fit in fits if fit.both_hands):
        scores = with_both_hands(scores, {f.name for f in fits if f.both_hands == rule}, rule)
    enrolled: dict[str, set[str]] = {}
    for result in results:
        enrolled.setdefault(result.name, set()).update(map(str, result.claimed))
    notes = [(note, result.name, result.fold.fold) for result in results for note in result.notes]
    return Outcome(scores, enrolled, pd.DataFrame(notes, columns=["note", "model", "fold"]))


def score_fold(fit: Fit, trials: Trials, row: np.ndarray) -> FoldScores:
    """Fit a fresh copy of the model on the fold's enrolment trials, and only then read probes.

    `row` is each trial of the timeline's place in `trials`, or -1 if it is unusable.
    """
    model, fold = clone(fit.model), fit.fold
    joins = len(fold.join) > 0 and model.can_enrol
    train = fold.train if joins else np.union1d(fold.train, fold.join)
    model.fit(trials[row[train]], strict=False, joinable=joins)
    if joins:
        model.enrol(trials[row[fold.join]], strict=False)

    claims = np.isin(model.classes_, fold.claimed)
    score = np.full((len(fold.probes), claims.sum()), FLOOR_SCORE)
    usable = np.flatnonzero(row[fold.probes] >= 0)
    faults: dict[int, str] = {}
    for start in range(0, len(usable), PROBES_AT_A_TIME):
        batch = usable[start : start + PROBES_AT_A_TIME]
        probes = trials[row[fold.probes[batch]]]
        score[batch] = model.decision_function(probes)[:, claims]
        refused = np.flatnonzero((score[batch] == FLOOR_SCORE).all(axis=1) & claims.any())
        faults.update(zip(batch[refused].tolist(), model.faults(probes, refused), strict=True))
    llr = model.log_likelihood_ratio(score).astype(np.float32)
    claimed = model.classes_[claims]
    return FoldScores(fit.name, fold, claimed, score, llr, model.threshold_, model.notes_, faults)


def _in_memory(trials: Trials, model: Authenticator) -> Trials:
    """A cluster's workers cannot read this machine's disk, so they are sent what a model needs."""
    needed = model.extractors.keys()
    X = np.asarray(trials.X) if SIGNAL in needed else np.empty((len(trials), 0, 0))
    return replace(
        trials, X=X, features={k: np.asarray(trials.features[k]) for k in needed - {SIGNAL}}
    )
