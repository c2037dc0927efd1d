"""What every authenticator shares: checks, the gate, the threshold and the decisions."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from ..constants import FLOOR_SCORE
from ..errors import InputError
from ..features.landmarks import landmarks
from ..features.vitals import vital_signs
from ..preprocessing import Preprocessing, Trials
from . import inputs
from .calibration import Calibration, Scorer, calibrate, rehearse
from .copies import Fingerprints, refuse_repeats
from .gate import fit_gate

Features = Mapping[str, np.ndarray]
Extractor = Callable[[np.ndarray, float], np.ndarray]

MIN_TRIALS = 2


class EnrolmentWarning(UserWarning):
    """The enrolment data fall short. The text is also kept in `notes_`."""


class Decision(NamedTuple):
    accepted: bool
    score: float
    threshold: float
    n_trials: int


class Authenticator(BaseEstimator):
    """Scores claims of identity from trials ``(n_trials, n_channels, n_times)`` in volts.

    `fit` sets `threshold_` so that strangers pass at no more than `target_far`. With
    ``target_far=None`` it is 0, and fitting is several times quicker.

    A subclass names its `feature`, and supplies `_extractor` and `_train`.
    """

    name: ClassVar[str]
    feature: ClassVar[str]
    can_enrol: ClassVar[bool] = False

    sfreq_: float
    trial_shape_: tuple[int, ...] | None = None
    preprocessing_: Preprocessing | None = None
    fingerprints_: Fingerprints | None = None
    simulated_: bool = False

    def __init__(
        self, sfreq: float | None = None, target_far: float | None = 0.01, random_state: int = 0
    ) -> None:
        self.sfreq = sfreq
        self.target_far = target_far
        self.random_state = random_state

    def _extractor(self) -> Extractor:
        raise NotImplementedError

    def _train(self, features: np.ndarray, names: np.ndarray) -> Scorer:
        """Learn a map from features to a score per person, in the order of their sorted names."""
        raise NotImplementedError

    def fit(self, X: np.ndarray | Trials, y: Any = None, groups: Any = None) -> Self:
        """Enrol everyone in `y`; `groups` names the runs. `Trials` bring both, and their channel
        names and preprocessing are remembered."""
        trials = X if isinstance(X, Trials) else None
        sfreq = trials.sfreq if trials and self.sfreq is None else self.sfreq
        signal = inputs.checked_signal(X if trials is None else trials.X)
        y, runs = inputs.checked_labels(X, y, groups, len(signal))
        sfreq = inputs.checked_rate(sfreq, signal.shape[-1])
        if trials:
            inputs.check_same_rate(trials, sfreq)
        fingerprints = enrolment_fingerprints(trials, signal, y) if trials else None
        self.fit_features(self._extract(signal, sfreq), y, runs)
        self.fingerprints_ = fingerprints
        self.sfreq_, self.trial_shape_ = sfreq, signal.shape[1:]
        self.preprocessing_ = trials.preprocessing if trials else None
        self.simulated_ = bool(trials and trials.simulated)
        return self._warn_of_notes()

    def decision_function(self, X: np.ndarray | Trials) -> np.ndarray:
        """``(n_trials, n_people)`` scores, in the order of `classes_`. Higher is more alike."""
        signal = self._probe_signal(X)
        if not len(signal):
            return np.empty((0, len(self.classes_)))
        return self.score_features(self._extract(signal, self.sfreq_))

    def claim_scores(self, X: np.ndarray | Trials, claims: Any) -> np.ndarray:
        """Each trial's score as the person it claims to be. One name may stand for all trials."""
        columns = self._columns(claims)
        if np.ndim(claims) and np.shape(claims) != (len(X),):
            raise InputError(f"Give one claim, or one for each of the {len(X)} trials.")
        scores = self.decision_function(X)
        return scores[np.arange(len(scores)), columns]

    def verify(self, X: np.ndarray | Trials, claims: Any) -> np.ndarray:
        """``(n_trials,)``: whether each trial's claim is accepted."""
        return self.claim_scores(X, claims) >= self.threshold_

    def decide(self, X: np.ndarray | Trials, claim: Any) -> Decision:
        """One decision from one recording's trials: more than half of them must pass.

        The score is their lower median, in which the dropped trials of `Trials` count as failed.
        """
        if np.ndim(claim):
            raise InputError("One decision is about one claim. Give one person's name.")
        scores = self.claim_scores(X, claim)
        scores = np.r_[scores, [FLOOR_SCORE] * (len(X.dropped) if isinstance(X, Trials) else 0)]
        if not len(scores):
            raise InputError("There is no trial to decide on.")
        score = float(np.quantile(scores, 0.5, method="lower"))
        threshold = self.calibration_.recording_threshold if len(scores) > 1 else self.threshold_
        return Decision(score >= threshold, score, threshold, len(scores))

    def enrolled_from(self, trials: Trials) -> set[str]:
        """The people who enrolled with any stretch of this signal. It proves nothing as a probe."""
        signal = self._probe_signal(trials)
        if not (self.fingerprints_ and len(signal)):
            return set()
        marks = landmarks(signal, trials.sfreq, trials.preprocessing.band)
        return self.fingerprints_.owners(Fingerprints.of(marks, [""] * len(marks), trials.table))

    @property
    def threshold_(self) -> float:
        return self.calibration_.threshold

    def log_likelihood_ratio(self, scores: np.ndarray) -> np.ndarray:
        """Scores as natural log ratios, calibrated on held-out enrolment trials."""
        line = self.calibration_.llr_slope * scores + self.calibration_.llr_intercept
        return np.where(scores == FLOOR_SCORE, FLOOR_SCORE, line)

    # Studies extract features once for all folds and models, and so enter below.

    @property
    def extractors(self) -> dict[str, Extractor]:
        """By name, the functions of ``(X, sfreq)`` that this model needs. None of them learns."""
        return {"vitals": vital_signs, self.feature: self._extractor()}

    def fit_features(
        self,
        features: Features,
        y: Any,
        groups: Any = None,
        *,
        everyone: bool = True,
        n_enrolled: int = 0,
    ) -> Self:
        """Without `everyone`, people who cannot enrol are left out with a note, not an error.

        The first `n_enrolled` trials have passed a gate before, and stay whoever joins or leaves.
        """
        if self.target_far is not None and not 0 < self.target_far < 1:
            raise InputError(f"target_far={self.target_far} must be a fraction between 0 and 1.")
        y, runs = inputs.checked_labels(None, y, groups, len(features["vitals"]))
        gate = fit_gate(features["vitals"])
        like_eeg = gate(features["vitals"]) | (np.arange(len(y)) < n_enrolled)
        usable, notes = _enrollable(y, like_eeg, everyone)
        if not usable.all():
            features = {name: features[name][usable] for name in ("vitals", self.feature)}
            y, runs = y[usable], runs[usable]
        classes, people = np.unique(y, return_inverse=True)
        values = features[self.feature]

        calibration = Calibration()
        if self.target_far is not None:
            rehearsal = rehearse(self._train, values, y, runs)
            calibration, doubts = calibrate(rehearsal, self.target_far)
            notes += doubts
        self.scorer_ = self._train(values, y)
        self.classes_, self.gate_, self.calibration_, self.notes_ = (
            classes,
            gate,
            calibration,
            notes,
        )
        if self.can_enrol:
            self.enrolment_ = {
                "vitals": features["vitals"], self.feature: values, "people": people, "runs": runs
            }  # fmt: skip
        return self

    def score_features(self, features: Features) -> np.ndarray:
        somebody = self.gate_(features["vitals"])
        scores = np.full((len(somebody), len(self.classes_)), FLOOR_SCORE)
        if somebody.any():
            values = features[self.feature]
            scores[somebody] = self.scorer_(values if somebody.all() else values[somebody])
        return np.where(np.isfinite(scores), scores, FLOOR_SCORE)

    def _warn_of_notes(self) -> Self:
        for note in self.notes_:
            warnings.warn(note, EnrolmentWarning, stacklevel=3)
        return self

    def _extract(self, signal: np.ndarray, sfreq: float) -> Features:
        return {name: extract(signal, sfreq) for name, extract in self.extractors.items()}

    def _probe_signal(self, X: np.ndarray | Trials) -> np.ndarray:
        check_is_fitted(self, "sfreq_")
        if isinstance(X, Trials):
            X = inputs.aligned_signal(X, self.sfreq_, self.preprocessing_)
        signal = inputs.checked_signal(X)
        if self.trial_shape_ and signal.shape[1:] != self.trial_shape_:
            raise InputError(
                "These trials have {} channels and {} samples, but the enrolment had {} channels "
                "and {} samples at {:g} Hz. Use the same channels, sampling rate and trial length."
                "".format(*signal.shape[1:], *self.trial_shape_, self.sfreq_)
            )
        return signal

    def _columns(self, names: Any) -> np.ndarray:
        check_is_fitted(self, "classes_")
        column = {person: at for at, person in enumerate(self.classes_.tolist())}
        try:
            return np.array([column[name] for name in np.ravel(names).tolist()], int)
        except KeyError as unknown:
            shown = ", ".join(map(repr, list(column)[:20])) + ", ..." * (len(column) > 20)
            raise InputError(f"{unknown} is not enrolled. The enrolled are {shown}.") from None


def enrolment_fingerprints(trials: Trials, signal: np.ndarray, names: np.ndarray) -> Fingerprints:
    marks = landmarks(signal, trials.sfreq, trials.preprocessing.band)
    refuse_repeats(marks, trials.table.assign(subject=names))
    return Fingerprints.of(marks, names, trials.table)


def _enrollable(
    y: np.ndarray, like_eeg: np.ndarray, everyone: bool
) -> tuple[np.ndarray, list[str]]:
    """Which trials to enrol on, and notes on the rest."""
    names, people = np.unique(y, return_inverse=True)
    if len(names) < 2:
        raise InputError(
            "An authenticator needs at least 2 people, since it compares each with the others."
        )
    notes = []
    if not like_eeg.all():
        notes.append(f"Enrolment trials left out as unlike EEG: {(~like_eeg).sum()}.")
    enough = np.bincount(people, like_eeg) >= MIN_TRIALS
    if short := ", ".join(map(str, names[~enough])):
        need = f"{MIN_TRIALS} trials that look like EEG (not in another unit, noise, or one wire)"
        if everyone or enough.sum() < 2:
            raise InputError(
                f"Each person needs {need}. Record more of {short}, or leave them out."
            )
        notes.append(f"Failed to enrol, for want of {need}: {short}.")
    return like_eeg & enough[people], notes
