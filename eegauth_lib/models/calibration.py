"""The threshold and the likelihood ratio, from enrolment data alone. Every model uses this."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

ROUNDS = 5
#: A round holds out one such part of each person's trials. More would shrink the rehearsal's
#: scores, and with them the threshold, below those of the model that is fitted on everything.
PARTS = 15
MIN_PEOPLE_TO_HOLD_OUT = 3
TAIL = 0.1  # the share of impostor scores that the exponential is fitted to
MARGIN = 0.8  # about how many standard errors below the target the threshold aims

Scorer = Callable[[np.ndarray], np.ndarray]
Trainer = Callable[[np.ndarray, np.ndarray], Scorer]


@dataclass
class Rehearsal:
    """Scores of held-out trials."""

    genuine: np.ndarray
    #: For each held-out person, their trials against those still enrolled: (n_trials, n_claims).
    impostors: list[np.ndarray]
    has_strangers: bool  # two people leave nobody to hold out, and face each other instead


@dataclass
class Calibration:
    threshold: float = 0.0
    recording_threshold: float = 0.0  # for the median of several trials
    llr_slope: float = 1.0
    llr_intercept: float = 0.0


def rehearse(
    trainer: Trainer, features: np.ndarray, names: np.ndarray, runs: np.ndarray
) -> Rehearsal:
    """Refit in rounds. Each round makes a fifth of the people strangers, and holds out a few of
    the others' trials as genuine probes."""
    people = np.unique_inverse(names).inverse_indices
    has_strangers = people.max() + 1 >= MIN_PEOPLE_TO_HOLD_OUT
    parts = _parts(people, runs)
    genuine, impostors = [], []
    for turn in range(ROUNDS):
        stranger = (people % ROUNDS == turn) & has_strangers
        held_out = stranger | (parts == turn * PARTS // ROUNDS)
        if not held_out.any():
            continue
        train, test = np.flatnonzero(~held_out), np.flatnonzero(held_out)
        enrolled = np.unique(people[train])
        scores = trainer(features[train], names[train])(features[test])
        genuine.append(scores[people[test, None] == enrolled])
        for person in np.unique(people[stranger if has_strangers else test]):
            impostors.append(scores[people[test] == person][:, enrolled != person])
    return Rehearsal(np.concatenate(genuine), impostors, has_strangers)


def _parts(people: np.ndarray, runs: np.ndarray) -> np.ndarray:
    """Divide each person's trials: into whole runs where there are enough, else into stretches."""
    parts = np.empty(len(people), int)
    for person in range(people.max() + 1):
        own = people == person
        names, run = np.unique(runs[own], return_inverse=True)
        units = run if len(names) >= PARTS else np.arange(own.sum())
        parts[own] = units * PARTS // (units.max() + 1)
    return parts


def calibrate(rehearsal: Rehearsal, target_far: float) -> tuple[Calibration, list[str]]:
    """Thresholds that should hold against strangers, and a note if the people are too few."""
    attempts = np.concatenate([scores.ravel() for scores in rehearsal.impostors])
    pairs = np.concatenate([np.median(scores, axis=0) for scores in rehearsal.impostors])
    # Errors come in pairs of look-alikes, so pairs measure the evidence, and attempts do not.
    expected_errors = len(pairs) * target_far
    aim = target_far / (1 + MARGIN / np.sqrt(expected_errors))
    threshold, for_recordings = _tail_threshold(attempts, aim), _tail_threshold(pairs, aim)
    notes = []
    if expected_errors < 1 or not rehearsal.has_strangers:
        if len(attempts) * target_far >= 1:  # the tail of so few pairs can overshoot everyone
            supported = _tail_threshold(attempts, 1 / (len(pairs) * (1 + MARGIN)))
            threshold = min(threshold, max(attempts.max(), supported))
            for_recordings = min(for_recordings, pairs.max())
        threshold = max(threshold, _cautious_threshold(rehearsal, attempts, expected_errors))
        notes.append(
            f"Too few people to support a FAR of {100 * target_far:g}%: that takes about "
            f"{_people_needed(target_far)}. The threshold errs towards rejecting."
        )
    threshold = max(threshold, np.quantile(attempts, 1 - target_far))
    threshold = float(np.nextafter(threshold, np.inf))  # a tie with the impostors must not pass
    for_recordings = max(threshold, float(for_recordings))
    return Calibration(threshold, for_recordings, *_llr_line(rehearsal.genuine, attempts)), notes


def _people_needed(target_far: float) -> int:
    """Enough for the rehearsal to hold 1 / `target_far` pairs of a stranger and a claim."""
    return max(MIN_PEOPLE_TO_HOLD_OUT, math.ceil((target_far * (1 - 1 / ROUNDS)) ** -0.5))


def _tail_threshold(scores: np.ndarray, far: float) -> float:
    """From an exponential fitted to the highest scores. It is steadier than their quantile."""
    share = max(TAIL, far)
    start = np.quantile(scores, 1 - share)
    return float(start + (scores[scores >= start] - start).mean() * np.log(share / far))


def _cautious_threshold(rehearsal: Rehearsal, attempts: np.ndarray, evidence: float) -> float:
    """Between the impostors' median and the genuine one: the less evidence, the higher."""
    if not rehearsal.has_strangers:  # nothing is known of how high a stranger can score
        return float(rehearsal.genuine.max())
    low, high = np.median(attempts), np.median(rehearsal.genuine)
    return float(low + (0.9 - 0.45 * np.sqrt(evidence)) * (high - low))


def _llr_line(genuine: np.ndarray, impostors: np.ndarray) -> tuple[float, float]:
    """Slope and intercept of a logistic regression in which both classes weigh the same."""
    from sklearn.linear_model import LogisticRegression

    impostors = np.quantile(impostors, np.linspace(0, 1, min(len(impostors), 1000)))
    scores = np.r_[genuine, impostors]
    centre, spread = scores.mean(), scores.std() or 1.0
    fitted = LogisticRegression(class_weight="balanced").fit(
        (scores[:, None] - centre) / spread, np.arange(len(scores)) < len(genuine)
    )
    slope = max(fitted.coef_.item(), 0.0) / spread
    return float(slope), float(fitted.intercept_.item() - slope * centre)
