"""One authenticator around any feature step and scorer: enrolment, scores and decisions."""

import warnings
from collections.abc import Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from types import MappingProxyType
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from ..constants import FLOOR_SCORE
from ..datasets.ordering import some
from ..errors import InputError
from ..features.vitals import vital_signs
from ..preprocessing import Preprocessing, Trials
from . import inputs
from .background import Background
from .background_file import load_background
from .calibration import Calibration, too_few_people
from .copies import Fingerprints, fingerprints_of
from .decisions import Decision, decide, mistaken_for
from .founding import found, found_again, train_background
from .gate import fit_gate
from .roster import Roster, by_person
from .samples import Samples, enrollable
from .saving import write_authenticator
from .steps import Extractor, Features
from .vubm import VariationalUBM

PROBES_AT_A_TIME = 256


class EnrolmentWarning(UserWarning):
    """The enrolment data fall short. The text is also kept in the authenticator's `notes_`.

    Examples
    --------
    >>> import warnings
    >>> with warnings.catch_warnings(action="ignore", category=models.EnrolmentWarning):
    ...     print(make_authenticator(target_far=0.001).fit(trials).notes_[0])
    Too few people to support a FAR of 0.1%: ...
    """


class Authenticator(BaseEstimator):
    """Enrols people from their EEG, and then accepts or rejects claims to be one of them.

    `make_authenticator` and `as_authenticator` make one. Every `X` below is `Trials`, or an array
    (n_trials, n_channels, n_times) in volts. Only "vubm" and "vubm-entropy" can `enrol`, `update`,
    `remove` and `refit`.

    Parameters
    ----------
    features
        The step that turns trials into what `scorer` takes.
    scorer
        A scikit-learn estimator. A copy of it is fitted.
    name
        The model's name.
    background
        A `Background`, its file, or "muse". The feature step and the scorer then come fitted from
        there, and one person is enough.
    sfreq
        The sampling rate of arrays, in Hz. `Trials` and a background bring their own.
    target_far
        `fit` sets `threshold_` so that strangers pass at about this rate. With None the threshold
        is 0, and fitting is several times quicker.
    random_state
        The seed of all that is random in fitting.
    epochs, device
        They go to a scorer that has such a parameter.

    Attributes
    ----------
    classes_ : ndarray
        (n_people,): the enrolled people.
    threshold_ : float
        The least score that is accepted.
    notes_ : list of str
        Where the enrolment data fall short.
    background_ : Background
        The fitted feature step, scorer and gate.
    simulated_ : bool
        Whether anything that it learned from was simulated.

    Examples
    --------
    >>> later = trials.table["run"] == "3"
    >>> auth = make_authenticator(target_far=0.05).fit(trials[~later])
    >>> auth.verify(trials[later], "sim01").shape
    (64,)
    """

    background_: Background
    setup_: inputs.Setup
    threshold_: float
    roster_: Roster | None = None
    fingerprints_: Fingerprints | None = None
    sources_: inputs.Sources = MappingProxyType({})
    simulated_: bool = False
    #: A cnn of format 1 has a threshold of its own for several trials.
    recording_threshold_: float | None = None

    def __init__(
        self,
        features: Features,
        scorer: Any,
        *,
        name: str = "estimator",
        background: Background | str | PathLike[str] | None = None,
        sfreq: float | None = None,
        target_far: float | None = 0.01,
        random_state: int = 0,
        epochs: int | None = None,
        device: str | None = None,
    ) -> None:
        self.features = features
        self.scorer = scorer
        self.name = name
        self.background = background
        self.sfreq = sfreq
        self.target_far = target_far
        self.random_state = random_state
        self.epochs = epochs
        self.device = device

    def set_params(self, **parameters: Any) -> Self:
        """The scorer's parameters may also be named without their prefix ``scorer__``."""
        known = self.get_params()
        short = {k for k in parameters if k not in known and f"scorer__{k}" in known}
        if unknown := [k for k in parameters.keys() - known.keys() - short if "__" not in k]:
            choices = dict.fromkeys(k.removeprefix("scorer__") for k in known)
            raise InputError(
                f"There is no parameter {some(unknown)}. Choose from {some(choices, 30)}."
            )
        return super().set_params(
            **{f"scorer__{k}" if k in short else k: v for k, v in parameters.items()}
        )

    def fit(
        self,
        X: np.ndarray | Trials,
        y: Any = None,
        groups: Any = None,
        *,
        strict: bool = True,
        joinable: bool = True,
    ) -> Self:
        """Train the model, enrol everyone, and set the threshold.

        Parameters
        ----------
        X
            The enrolment trials. `Trials` bring `y` and `groups`, and their channel names and
            preprocessing are remembered.
        y, groups
            (n_trials,): each trial's person, and its run.
        strict
            If False, people who cannot enrol are left out, and only `notes_` says so.
        joinable
            If nobody will enrol later, False saves the rehearsal of newcomers.
        """
        if self.target_far is not None and not 0 < self.target_far < 1:
            raise InputError(f"target_far={self.target_far} must be a fraction between 0 and 1.")
        given = self._given_background()
        setup = inputs.setup_of(X, self.sfreq, given.setup if given else None)
        samples, people, fingerprints = self._read(X, y, groups, setup)
        if given:
            threshold = given.rehearsal.newcomers.threshold(self.target_far)
            self._join(Roster(given, threshold, 0, {}), samples, people, strict)
        else:
            self._found(samples, people, strict, joinable)
        self.setup_, self.fingerprints_ = setup, fingerprints
        self.simulated_ = isinstance(X, Trials) and X.simulated
        self.simulated_ |= self.background_.origin.simulated
        self.sources_ = inputs.sources(X, people)
        return self._warn_of_notes(strict)

    def enrol(
        self, X: np.ndarray | Trials, y: Any = None, groups: Any = None, *, strict: bool = True
    ) -> Self:
        """Add new people. Nobody else's scores change, and nor does the threshold.

        Parameters
        ----------
        X, y, groups, strict
            As in `fit`.
        """
        return self._add(X, y, groups, True, strict)._warn_of_notes(strict)

    def update(self, X: np.ndarray | Trials, y: Any = None, groups: Any = None) -> Self:
        """Add further recordings, of a later day above all, to enrolled people's templates.

        Parameters
        ----------
        X, y, groups
            As in `fit`.
        """
        return self._add(X, y, groups, are_new=False, strict=True)._warn_of_notes()

    def remove(self, person: Any) -> Self:
        """Delete all that is kept of a person.

        Parameters
        ----------
        person
            Their name. If they are a founder, one of those on whom the background was fitted, it is
            fitted anew.
        """
        roster, people = self.require_roster(), self.classes_[self.columns(person)].tolist()
        rest = roster.without(people)
        if any(roster.members[name].is_founder for name in people):
            rest = found_again(self, rest, [k for k, v in rest.members.items() if v.is_founder])
        self.adopt(rest)
        self.fingerprints_ = self.fingerprints_ and self.fingerprints_.without(people)
        self.sources_ = {k: v for k, v in self.sources_.items() if k not in people}
        return self._warn_of_notes()

    def refit(self) -> Self:
        """Make everyone who is enrolled the background. All scores and the threshold change."""
        if self.background is not None:
            raise InputError("This authenticator has a background of other people, and keeps it.")
        roster = self.require_roster()
        return self.adopt(found_again(self, roster, list(roster.members)))._warn_of_notes()

    def decision_function(self, X: np.ndarray | Trials) -> np.ndarray:
        """Score every trial as every enrolled person. Higher is more alike.

        Parameters
        ----------
        X
            The probes, with the channels, rate and length of the enrolment trials.

        Returns
        -------
        ndarray
            (n_trials, n_people), in the order of `classes_`. A trial unlike EEG scores -1e9.
        """
        signal = self._probe_signal(X)
        scores = np.empty((len(signal), len(self.classes_)))
        for start in range(0, len(signal), PROBES_AT_A_TIME):
            rows = slice(start, start + PROBES_AT_A_TIME)
            scores[rows] = self._score(*self._features(X, signal, self.sfreq_, rows))
        return scores

    def claim_scores(self, X: np.ndarray | Trials, claims: Any) -> np.ndarray:
        """(n_trials,): each trial's score as the person it claims to be.

        Parameters
        ----------
        X
            The probes.
        claims
            (n_trials,) enrolled names. One name may stand for all trials.
        """
        columns = self.columns(claims)
        if np.ndim(claims) and np.shape(claims) != (len(X),):
            raise InputError(f"Give one claim, or one for each of the {len(X)} trials.")
        scores = self.decision_function(X)
        return scores[np.arange(len(scores)), columns]

    def verify(self, X: np.ndarray | Trials, claims: Any) -> np.ndarray:
        """(n_trials,): whether each trial's claim is accepted.

        Parameters
        ----------
        X, claims
            As in `claim_scores`.
        """
        return self.claim_scores(X, claims) >= self.threshold_

    def decide(self, X: np.ndarray | Trials, claim: Any) -> Decision:
        """One decision from one recording's trials: more than half of them must pass.

        The score is their lower median, in which the dropped trials of `Trials` count as failed.

        Parameters
        ----------
        X
            The recording's trials.
        claim
            One enrolled name.
        """
        if np.ndim(claim):
            raise InputError("One decision is about one claim. Give one person's name.")
        scores = self.claim_scores(X, claim)
        faults = self.faults(X, np.flatnonzero(scores == FLOOR_SCORE))
        dropped = X.dropped if isinstance(X, Trials) else None
        return decide(scores, faults, dropped, self.threshold_, self.recording_threshold_)

    def faults(self, X: np.ndarray | Trials, refused: np.ndarray) -> list[str]:
        """Why each of the trials at the places `refused` got no score."""
        if not len(refused):
            return []
        vitals, _ = self._features(X, self._probe_signal(X), self.sfreq_, refused)
        return self.background_.gate.reasons(vitals)

    def enrolled_from(self, trials: np.ndarray | Trials) -> set[str]:
        """The people who enrolled with any stretch of this signal. It proves nothing as a probe.

        Parameters
        ----------
        trials
            The probes to check.
        """
        if not len(signal := self._probe_signal(trials)):
            return set()
        marks = fingerprints_of(trials, signal) if isinstance(trials, Trials) else None
        return self._owners(marks, vital_signs(signal, self.sfreq_))

    def log_likelihood_ratio(self, scores: np.ndarray) -> np.ndarray:
        """Scores as natural log ratios, calibrated on the background's held-out trials.

        Parameters
        ----------
        scores
            This authenticator's, in any shape. The result has the same.
        """
        scores = np.asarray(scores)
        line = self.calibration_.llr_slope * scores + self.calibration_.llr_intercept
        return np.where(scores == FLOOR_SCORE, FLOOR_SCORE, line)

    def save(self, path: str | PathLike[str]) -> None:
        """Write one file, atomically, that only its owner can read.

        It refuses to undo an edit that was made to the file since this was loaded or saved. Only
        "vubm", "vubm-entropy" and "cnn" can be saved.

        Parameters
        ----------
        path
            The file, for `load_authenticator`.
        """
        check_is_fitted(self, "setup_")
        write_authenticator(self, Path(path))

    @cached_property
    def files_(self) -> dict[Path, bytes]:
        """The checksum that each file had when this authenticator last read or wrote it."""
        return {}

    @property
    def can_enrol(self) -> bool:
        """Whether people can be added and removed after `fit`."""
        return isinstance(self.scorer, VariationalUBM)

    @property
    def sfreq_(self) -> float:
        """The sampling rate that probes must have, in Hz."""
        return self.setup_.sfreq

    @property
    def preprocessing_(self) -> Preprocessing | None:
        """How to cut probes, for `file_trials` and `raw_trials`. None if it only saw arrays."""
        return self.setup_.preprocessing

    @property
    def calibration_(self) -> Calibration:
        rehearsal = self.background_.rehearsal
        return rehearsal.newcomers if self.background_.setup else rehearsal.founders

    @property
    def extractors(self) -> dict[str, Extractor]:
        """By name, the functions of ``(X, sfreq)`` that this model needs. None of them learns."""
        return {"vitals": vital_signs, self.features.kind: self.features.extractor}

    def _features(
        self, X: np.ndarray | Trials, signal: np.ndarray, sfreq: float, rows: Any = slice(None)
    ) -> tuple[np.ndarray, np.ndarray]:
        """Vital signs and the feature step's values. A study's trials bring them ready."""
        ready = X.features if isinstance(X, Trials) else {}
        vitals, values = (
            np.asarray(ready[name][rows] if name in ready else extract(signal[rows], sfreq))
            for name, extract in self.extractors.items()
        )
        return vitals, values

    def _read(
        self, X: np.ndarray | Trials, y: Any, groups: Any, setup: inputs.Setup
    ) -> tuple[Samples, np.ndarray, Fingerprints | None]:
        """All that enrolment takes from trials. A study has looked for copies among its own."""
        signal, fingerprints = setup.signal(X), None
        people, runs, days = inputs.checked_labels(X, y, groups, len(signal))
        if isinstance(X, Trials) and setup.preprocessing and not X.features:
            fingerprints = fingerprints_of(X, signal, people)
        return Samples(*self._features(X, signal, setup.sfreq), runs, days), people, fingerprints

    def _found(self, samples: Samples, people: np.ndarray, strict: bool, joinable: bool) -> None:
        gate = fit_gate(samples.vitals)
        samples, people, notes = enrollable(samples, people, gate(samples.vitals), strict, 2)
        if self.can_enrol:
            self.adopt(found(self, samples, people, joinable), notes)
            return
        self.background_, self.classes_ = train_background(self, samples, people), np.unique(people)
        self.threshold_ = self.calibration_.threshold(self.target_far)
        self.notes_ = notes + too_few_people(len(self.classes_), self.target_far)
        self.roster_ = self.recording_threshold_ = None

    def _score(self, vitals: np.ndarray, values: np.ndarray) -> np.ndarray:
        background = self.background_
        somebody = background.gate(vitals)
        scores = np.full((len(somebody), len(self.classes_)), FLOOR_SCORE)
        if somebody.any() and scores.size:
            values = values if somebody.all() else values[somebody]
            scores[somebody] = (
                self.roster_.scores(values)
                if self.roster_
                else background.scorer.decision_function(background.features.transform(values))
            )
        return np.where(np.isfinite(scores), scores, FLOOR_SCORE)

    def _add(
        self, X: np.ndarray | Trials, y: Any, groups: Any, are_new: bool, strict: bool
    ) -> Self:
        roster = self.require_roster()
        samples, people, new = self._read(X, y, groups, self.setup_)
        if are_new:
            inputs.refuse_taken_names(people, self.classes_)
        doubts = [] if are_new else self._mix_ups(samples, people)
        if not getattr(X, "features", None) and (owners := self._owners(new, samples.vitals)):
            raise InputError(
                f"These trials are already enrolled as {', '.join(sorted(owners))}. "
                f"Give {'the new person’s own' if are_new else 'new'} recordings."
            )
        self._join(roster, samples, people, strict)
        self.notes_ += doubts
        known = self.fingerprints_
        self.fingerprints_ = known + new if known and new else known or new
        self.simulated_ |= isinstance(X, Trials) and X.simulated
        self.sources_ = inputs.sources(X, people, self.sources_)
        return self

    def _mix_ups(self, samples: Samples, people: np.ndarray) -> list[str]:
        claims, notes = self.columns(people), []
        passed = self._score(samples.vitals, samples.values) >= self.threshold_
        for claim in np.unique(claims):
            if (taken := mistaken_for(passed[claims == claim], claim)) is not None:
                own, other = self.classes_[[claim, taken]]
                notes.append(
                    f"The recordings that were added to {own} pass as {other}, and not as {own}. "
                    f"If they were mixed up, remove {own} and enrol them afresh."
                )
        return notes

    def _join(self, roster: Roster, samples: Samples, people: np.ndarray, strict: bool) -> Self:
        like_eeg = roster.background.gate(samples.vitals)
        samples, people, notes = enrollable(samples, people, like_eeg, strict, 0)
        joining = by_person(samples, people)
        roster = roster.joined_by(joining)
        if strict:
            roster.refuse_if_foreign(joining)
        return self.adopt(roster, notes)

    def adopt(self, roster: Roster, notes: Sequence[str] = ()) -> Self:
        """Take on a changed roster. This comes last, once nothing can go wrong any more."""
        self.roster_, self.background_ = roster, roster.background
        self.classes_, self.threshold_ = np.array(list(roster.members)), roster.threshold
        few = too_few_people(roster.background.n_people, self.target_far)
        self.notes_ = [*notes, *few, *roster.notes()]
        return self

    def _given_background(self) -> Background | None:
        if self.background is None:
            return None
        background = load_background(self.background)
        if background.model != self.name:
            raise InputError(f"That background is for {background.model}, not for {self.name}.")
        if background.target_far is None and self.target_far is not None:
            raise InputError("That background has no threshold. Fit it with a target_far.")
        return background

    def require_roster(self) -> Roster:
        check_is_fitted(self, "classes_")
        if not self.roster_:
            raise InputError(f"A {self.name} cannot add or remove people. Enrol everyone afresh.")
        return self.roster_

    def _owners(self, fingerprints: Fingerprints | None, vitals: np.ndarray) -> set[str]:
        owners = self.roster_.with_these_vitals(vitals) if self.roster_ else set()
        if self.fingerprints_ and fingerprints:
            owners |= self.fingerprints_.owners(fingerprints)
        return owners

    def _warn_of_notes(self, aloud: bool = True) -> Self:
        for note in self.notes_ if aloud else ():
            warnings.warn(note, EnrolmentWarning, stacklevel=3)
        return self

    def _probe_signal(self, X: np.ndarray | Trials) -> np.ndarray:
        check_is_fitted(self, "setup_")
        return self.setup_.signal(X)

    def columns(self, people: Any) -> np.ndarray:
        """These people's places in `classes_`."""
        check_is_fitted(self, "classes_")
        column = {person: at for at, person in enumerate(self.classes_.tolist())}
        try:
            return np.array([column[name] for name in inputs.plain_labels(people)], int)
        except KeyError as unknown:
            shown = some(map(repr, column), 20) if column else "none"
            raise InputError(f"{unknown} is not enrolled. The enrolled are {shown}.") from None
