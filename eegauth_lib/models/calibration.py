"""The threshold and the likelihood ratio, from enrolment data alone. Every model uses this."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

ROUNDS = 5
MIN_PEOPLE_TO_HOLD_OUT = 3

Scorer = Callable[[np.ndarray], np.ndarray]
Trainer = Callable[[np.ndarray, np.ndarray], Scorer]


@dataclass
class Rehearsal:
    """Scores of held-out trials."""

    genuine: np.ndarray
    #: For each held-out person, their trials against those still enrolled: (n_trials, n_claims).
    impostors: list[np.ndarray]


@dataclass
class Calibration:
    threshold: float = 0.0
    recording_threshold: float = 0.0  # for the median of several trials
    llr_slope: float = 1.0
    llr_intercept: float = 0.0


def rehearse(
    trainer: Trainer, features: np.ndarray, people: np.ndarray, runs: np.ndarray
) -> Rehearsal:
    """Refit in rounds. Each round makes a fifth of the people strangers, and holds out a fifth
    of the others' trials as genuine probes."""
    n_people = people.max() + 1
    parts = _parts(people, runs)
    has_strangers = n_people >= MIN_PEOPLE_TO_HOLD_OUT
    genuine, impostors = [], []
    for turn in range(min(ROUNDS, n_people)):
        stranger = (people % ROUNDS == turn) & has_strangers
        held_out = stranger | (parts == turn)
        train, test = np.flatnonzero(~held_out), np.flatnonzero(held_out)
        enrolled, indices = np.unique(people[train], return_inverse=True)
        scores = trainer(features[train], indices)(features[test])
        genuine.append(scores[people[test, None] == enrolled])
        for person in np.unique(people[stranger if has_strangers else test]):
            impostors.append(scores[people[test] == person][:, enrolled != person])
    return Rehearsal(np.concatenate(genuine), impostors)


def _parts(people: np.ndarray, runs: np.ndarray) -> np.ndarray:
    """The round that holds each trial out: whole runs where a person has enough, else stretches."""
    parts = np.empty(len(people), int)
    for person in range(people.max() + 1):
        own = people == person
        names, run = np.unique(runs[own], return_inverse=True)
        units = run if len(names) >= ROUNDS else np.arange(own.sum())
        parts[own] = units * ROUNDS // (units.max() + 1)
    return parts


def calibrate(rehearsal: Rehearsal, target_far: float) -> tuple[Calibration, list[str]]:
    """Thresholds that should hold against strangers, and notes on what the data cannot support."""
    impostors, notes = rehearsal.impostors, []
    threshold = _threshold(impostors, target_far)
    medians = [np.median(scores, axis=0, keepdims=True) for scores in impostors]
    recording_threshold = max(threshold, _threshold(medians, target_far))
    return Calibration(threshold, recording_threshold, *_llr_line(rehearsal)), notes


def _threshold(impostors: list[np.ndarray], target_far: float) -> float:
    scores = np.concatenate([own.ravel() for own in impostors])
    return float(np.quantile(scores, 1 - target_far / 2))


def _llr_line(rehearsal: Rehearsal) -> tuple[float, float]:
    """Slope and intercept of a logistic regression in which both classes weigh the same."""
    from sklearn.linear_model import LogisticRegression

    impostors = np.concatenate([own.ravel() for own in rehearsal.impostors])
    impostors = np.quantile(impostors, np.linspace(0, 1, min(len(impostors), 1000)))
    scores = np.r_[rehearsal.genuine, impostors]
    centre, spread = scores.mean(), scores.std() or 1.0
    fitted = LogisticRegression(class_weight="balanced").fit(
        (scores[:, None] - centre) / spread, np.arange(len(scores)) < len(rehearsal.genuine)
    )
    slope = max(fitted.coef_.item(), 0.0) / spread
    return float(slope), float(fitted.intercept_.item() - slope * centre)
