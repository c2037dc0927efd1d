"""One authenticator around any feature step and scorer: enrolment, scores and decisions."""

import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from types import MappingProxyType
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from ..constants import FLOOR_SCORE
from ..errors import InputError, refuse_unknown, some
from ..features.covariance import band_covariances
from ..features.quality_indices import quality_indices
from ..preprocessing import Preprocessing, Trials
from ..preprocessing.duplicates import Fingerprints, fingerprints_of
from ._enrolment import inputs
from ._enrolment.admission import Applicants, admit, admit_founders
from ._enrolment.archive import write_archive
from ._enrolment.background import Background
from ._enrolment.calibration import Calibration, thresholds_of, too_few_people
from ._enrolment.decisions import Decision, explained, is_enough, pool, threshold_for
from ._enrolment.gallery import Gallery, by_person, found_again, train_background
from ._enrolment.inputs import Samples
from ._enrolment.scorers import check_estimator
from ._persistence import dump_authenticator, load_background
from .steps import Extractor, Features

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
    (n_trials, n_channels, n_times) in volts. The "vubm" models, "twin" and any other embedding can
    `enrol`, `update`, `remove` and `refit`. A classifier cannot.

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
        there, with their own parameters, and one person is enough.
    sfreq
        The sampling rate of arrays, in Hz. `Trials` and a background bring their own.
    target_far
        `fit` sets `threshold_` so that strangers pass at about this rate. With None the threshold
        is 0, and fitting is several times quicker.
    random_state
        The seed of all that is random in fitting.
    epochs, device
        They go to a scorer that has such a parameter. By default "cnn" and "twin" train for 30
        epochs on the CPU, and the "vubm" models for 1. Scoring is always on the CPU.
    check_headset
        False enrols recordings unchecked, for signal that was altered on purpose. Whoever wears the
        same faulty headset may then get in.
    for_newcomers
        True if only people who `enrol` later will be claimed. The threshold is then theirs, and
        their scores need no shift to meet the founders'.

    Attributes
    ----------
    classes_ : ndarray
        (n_people,): the enrolled people.
    threshold_ : float
        The least score of one trial that is accepted. `decide` has one for each number of trials.
    notes_ : list of str
        Where the enrolment data fall short, and which recordings were refused.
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
    pooled_thresholds_: Mapping[int, float]  # by the number of trials, from 2 up
    gallery_: Gallery | None = None
    fingerprints_: Fingerprints | None = None
    #: For each person, how many trials each recording gave. Arrays count under "".
    sources_: Mapping[Any, Mapping[str, int]] = MappingProxyType({})
    files_: Mapping[Path, bytes] = MappingProxyType({})  # checksums, as last read or written
    simulated_: bool = False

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
        check_headset: bool = True,
        for_newcomers: bool = False,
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
        self.check_headset = check_headset
        self.for_newcomers = for_newcomers

    def set_params(self, **parameters: Any) -> Self:
        """The scorer's parameters may also be named without their prefix ``scorer__``."""
        known = self.get_params()
        short = {k for k in parameters if k not in known and f"scorer__{k}" in known}
        plain = [name for name in parameters if "__" not in name]
        refuse_unknown(plain, {name.removeprefix("scorer__") for name in known})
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
        """Train the model, enrol everyone, and set the thresholds.

        A recording from a faulty headset is refused, with a warning that names the channel. If too
        few people are then left, that is an `InputError`.

        Parameters
        ----------
        X
            The enrolment trials. `Trials` bring `y` and `groups`, and their channel names and
            preprocessing are remembered.
        y, groups
            (n_trials,): each trial's person, and its run. Each run is checked on its own.
        strict
            If False, whoever cannot enrol is left out, and only `notes_` says so.
        joinable
            If nobody will enrol later, False saves the rehearsal of newcomers.
        """
        if self.target_far is not None and not 0 < self.target_far < 1:
            raise InputError(f"target_far={self.target_far} must be a fraction between 0 and 1.")
        given = self._given_background()
        setup = inputs.setup_of(X, self.sfreq, given.setup if given else None)
        applicants, fingerprints = self._read(X, y, groups, setup)
        if given:
            rows = self._join(Gallery(given, self.target_far, {}), applicants, strict)
        else:
            rows = self._found(applicants, strict, joinable, inputs.rooms(X))
        self.setup_ = setup
        self.fingerprints_ = None
        self.simulated_ = self.background_.origin.simulated
        self.sources_ = {}
        self._remember(X, applicants, fingerprints, rows)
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
        return self._add(X, y, groups, are_new=True, strict=strict)._warn_of_notes(strict)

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
        gallery = self.require_gallery()
        people = self.classes_[self.columns(person)].tolist()
        rest = gallery.without(people)
        if any(gallery.members[name].is_founder for name in people):
            rest = found_again(self, rest, [k for k, v in rest.members.items() if v.is_founder])
        self.adopt(rest)
        self.fingerprints_ = self.fingerprints_ and self.fingerprints_.without(people)
        self.sources_ = {k: v for k, v in self.sources_.items() if k not in people}
        return self._warn_of_notes()

    def refit(self) -> Self:
        """Make everyone who is enrolled the background. All scores and the threshold change."""
        if self.background is not None:
            raise InputError("This authenticator has a background of other people, and keeps it.")
        gallery = self.require_gallery()
        return self.adopt(found_again(self, gallery, list(gallery.members)))._warn_of_notes()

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
        blocks = []
        for block in np.split(signal, range(PROBES_AT_A_TIME, len(signal), PROBES_AT_A_TIME)):
            scores, _ = self.score_attempts(block, np.arange(len(block)), np.ones(len(block), int))
            blocks.append(scores)
        return np.concatenate(blocks)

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
        """One decision from all of an attempt's usable trials, at a threshold for that many.

        If under half of them are usable, it is a rejection. The dropped trials of `Trials` count
        towards that.

        Parameters
        ----------
        X
            The attempt's trials.
        claim
            One enrolled name.
        """
        if np.ndim(claim):
            raise InputError("One decision is about one claim. Give one person's name.")
        (column,) = self.columns(claim)
        dropped = X.dropped_reasons() if isinstance(X, Trials) else []
        rows = np.r_[np.arange(len(self._probe_signal(X))), np.full(len(dropped), -1)]
        if not len(rows):
            raise InputError("There is no trial to decide on.")
        scores, thresholds = self.score_attempts(X, rows, np.array([len(rows)]))
        faults = [fault for fault in self.faults(X) if fault] + dropped
        return explained(scores[0, column].item(), thresholds.item(), len(rows), faults)

    def score_attempts(
        self, X: np.ndarray | Trials, rows: np.ndarray, sizes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """What `decide` does, for many attempts and as everyone.

        Parameters
        ----------
        X
            The probes.
        rows
            One attempt's places in `X`, then the next one's, and so on. A dropped trial is -1.
        sizes
            (n_attempts,): how many of `rows` each has.

        Returns
        -------
        scores : ndarray
            (n_attempts, n_people).
        thresholds : ndarray
            (n_attempts,).
        """
        evidence, is_usable = self._evidence(X)
        counts = np.r_[is_usable, False][rows]
        n_usable = np.add.reduceat(counts, sizes.cumsum() - sizes)
        is_scored = is_enough(n_usable, sizes)
        places = is_usable.cumsum()[rows[counts & np.repeat(is_scored, sizes)]] - 1
        scores = np.full((len(sizes), len(self.classes_)), FLOOR_SCORE)
        scores[is_scored] = self._pool(evidence, places, n_usable[is_scored])
        return scores, threshold_for(self.thresholds_, n_usable)

    def faults(self, X: np.ndarray | Trials) -> list[str]:
        """Why each trial gets no score, or "" if it gets one.

        Parameters
        ----------
        X
            The probes.
        """
        if not len(signal := self._probe_signal(X)):
            return []
        return self.background_.gate.reasons(self._extract("vitals", X, signal, self.sfreq_))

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
        return self._owners(marks, quality_indices(signal, self.sfreq_))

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
        "vubm", "vubm-entropy", "twin" and "cnn" can be saved.

        Parameters
        ----------
        path
            The file, for `load_authenticator`.
        """
        check_is_fitted(self, "setup_")
        path = Path(path).expanduser().resolve()
        header, arrays = dump_authenticator(self)
        checksum = write_archive(path, "authenticator", header, arrays, self.files_.get(path))
        self.files_ = {**self.files_, path: checksum}

    @property
    def can_enrol(self) -> bool:
        """Whether people can be added and removed after `fit`."""
        has_templates = self.background is not None or hasattr(self.scorer, "template")
        return has_templates or check_estimator(self.scorer) == "transform"

    @property
    def thresholds_(self) -> dict[int, float]:
        """The threshold for each number of trials that was rehearsed."""
        return {1: self.threshold_, **self.pooled_thresholds_}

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
        return self.background_.calibrations[1]

    @property
    def extractors(self) -> dict[str, Extractor]:
        """By name, the functions of ``(X, sfreq)`` that this model needs. None of them learns."""
        checks = {"vitals": quality_indices, "covariance": band_covariances}
        return checks | {self.features.kind: self.features.extractor}

    def _extract(self, name: str, X: Any, signal: np.ndarray, sfreq: float) -> np.ndarray:
        """What one of the `extractors` gives. A study's trials bring it ready."""
        if isinstance(X, Trials) and name in X.features:
            return np.asarray(X.features[name])
        return np.asarray(self.extractors[name](signal, sfreq))

    def _evidence(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """A row for each trial that looks like EEG, and a mask of those.

        The row is the encoded trial or, for a model without templates, its scores.
        """
        signal = self._probe_signal(X)
        background = self.background_
        is_usable = np.zeros(0, bool)
        if len(signal):
            is_usable = background.gate(self._extract("vitals", X, signal, self.sfreq_))
        if not is_usable.any():
            return np.empty((0, 0)), is_usable
        values = self._extract(self.features.kind, X, signal, self.sfreq_)[is_usable]
        if self.gallery_:
            return background.encode(values), is_usable
        return background.scorer.decision_function(background.features.transform(values)), is_usable

    def _pool(self, evidence: np.ndarray, rows: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        if not (len(sizes) and len(self.classes_)):
            return np.empty((len(sizes), len(self.classes_)))
        if self.gallery_:
            scores = self.gallery_.scores(evidence, rows, sizes).astype(float)
        else:
            scores = pool(evidence.astype(float), rows, sizes, np.asarray, max(self.thresholds_))
        return np.where(np.isfinite(scores), scores, FLOOR_SCORE)

    def _read(
        self, X: np.ndarray | Trials, y: Any, groups: Any, setup: inputs.Setup
    ) -> tuple[Applicants, Fingerprints | None]:
        """All that enrolment takes from trials. A study has looked for copies among its own."""
        signal = setup.signal(X)
        people, runs, days = inputs.checked_labels(X, y, groups)
        fingerprints = None
        if isinstance(X, Trials) and setup.preprocessing and not X.is_checked:
            fingerprints = fingerprints_of(X, signal, people)
        found = {name: self._extract(name, X, signal, setup.sfreq) for name in self.extractors}
        values = found[self.features.kind]
        samples = Samples(found["vitals"], values, runs, days, found["covariance"])
        files = X.table["recording"].to_numpy(str) if isinstance(X, Trials) else np.full(len(X), "")
        return Applicants(samples, people, files, setup, self.check_headset), fingerprints

    def _found(
        self, applicants: Applicants, strict: bool, joinable: bool, rooms: np.ndarray
    ) -> np.ndarray:
        """Fit a background on those who are admitted. Returns the mask of their trials."""
        rows, notes = admit_founders(applicants, strict)
        samples = applicants.samples[rows]
        people = applicants.people[rows]
        background = train_background(
            self, samples, people, applicants.setup, joinable, rooms[rows]
        )
        if self.can_enrol:
            self.adopt(Gallery.of_founders(background, samples, people), notes)
        else:
            self.gallery_ = None
            self._take_on(background, np.unique(people), notes)
        return rows

    def _join(self, gallery: Gallery, applicants: Applicants, strict: bool) -> np.ndarray:
        """Make or extend the templates of those who are admitted. Returns the same mask."""
        background = gallery.background
        rows, notes = admit(
            applicants, background.gate, background.headset_check, strict, int(strict)
        )
        joining = by_person(applicants.samples[rows], applicants.people[rows])
        self.adopt(gallery.joined_by(joining), notes + gallery.mix_ups(joining))
        return rows

    def _add(
        self, X: np.ndarray | Trials, y: Any, groups: Any, are_new: bool, strict: bool
    ) -> Self:
        gallery = self.require_gallery()
        applicants, new = self._read(X, y, groups, self.setup_)
        samples, people, *_ = applicants
        if are_new:
            inputs.refuse_taken_names(people, self.classes_)
        else:
            self.columns(people)
        is_checked = isinstance(X, Trials) and X.is_checked
        if not is_checked and (owners := self._owners(new, samples.vitals)):
            raise InputError(
                f"These trials are already enrolled as {', '.join(sorted(owners))}. "
                f"Give {'the new person’s own' if are_new else 'new'} recordings."
            )
        self._remember(X, applicants, new, self._join(gallery, applicants, strict))
        return self

    def _remember(
        self, X: Any, applicants: Applicants, new: Fingerprints | None, rows: np.ndarray
    ) -> None:
        """Note where the admitted `rows` came from."""
        if new:
            self.fingerprints_ = self.fingerprints_ + new[rows] if self.fingerprints_ else new[rows]
        self.simulated_ |= isinstance(X, Trials) and X.simulated
        sources = {person: Counter(files) for person, files in self.sources_.items()}
        for person, file in zip(
            applicants.people[rows].tolist(), applicants.files[rows].tolist(), strict=True
        ):
            sources.setdefault(person, Counter())[file] += 1
        self.sources_ = sources

    def adopt(self, gallery: Gallery, notes: Sequence[str] = ()) -> Self:
        """Take on a changed gallery. This comes last, once nothing can go wrong any more."""
        self.gallery_ = gallery
        classes = np.array(list(gallery.members))
        self._take_on(gallery.background, classes, [*notes, *gallery.notes()])
        return self

    def _take_on(self, background: Background, classes: np.ndarray, notes: list[str]) -> None:
        self.background_ = background
        self.classes_ = classes
        thresholds = thresholds_of(background.calibrations, self.target_far)
        self.threshold_ = thresholds.pop(1)
        self.pooled_thresholds_ = thresholds
        self.notes_ = notes + too_few_people(background.n_people, self.target_far)

    def _given_background(self) -> Background | None:
        if self.background is None:
            return None
        background = load_background(self.background)
        if background.model != self.name:
            raise InputError(f"That background is for {background.model}, not for {self.name}.")
        if background.estimator is not None and (
            type(background.estimator) is not type(self.scorer)
            or background.features.kind != self.features.kind
        ):
            raise InputError(
                "That background is for another estimator, or other features. "
                "Use make_authenticator(background=...)."
            )
        if background.target_far is None and self.target_far is not None:
            raise InputError("That background has no threshold. Fit it with a target_far.")
        return background

    def require_gallery(self) -> Gallery:
        check_is_fitted(self, "classes_")
        if not self.gallery_:
            raise InputError(
                f"The classifier {self.name} cannot add or remove people. Enrol everyone afresh."
            )
        return self.gallery_

    def _owners(self, fingerprints: Fingerprints | None, vitals: np.ndarray) -> set[str]:
        owners = self.gallery_.with_these_vitals(vitals) if self.gallery_ else set()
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
