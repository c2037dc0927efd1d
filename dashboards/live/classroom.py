"""Enrols a class and decides its attempts, always from the files that its folder keeps."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import mne
import numpy as np
import pandas as pd

from eegauth_lib._utils import cache
from eegauth_lib.constants import FLOOR_SCORE
from eegauth_lib.datasets import FileRecording
from eegauth_lib.datasets.cohorts.recording import Header
from eegauth_lib.datasets.io.channels import channel_indices, channel_key
from eegauth_lib.errors import InputError, some
from eegauth_lib.models import (
    Authenticator,
    Background,
    Decision,
    load_background,
    make_authenticator,
)
from eegauth_lib.models._enrolment.calibration import people_needed
from eegauth_lib.preprocessing import Cohort, Preprocessing, Trials, file_trials, load_trials
from eegauth_lib.preprocessing.duplicates import Fingerprints, fingerprints_of
from eegauth_lib.preprocessing.quality import LOST

from .folder import AUTHENTICATOR, BACKGROUND, ClassFolder, enrols

MUSE_CHANNELS = {"tp9", "af7", "af8", "tp10"}
#: A class that is its own background can be tried from this many people on.
FEWEST_FOUNDERS = 4

#: How an attempt can end. An impostor's without a score is NOT_SCORED, and is in neither rate.
LET_IN, LOCKED_OUT = "let in", "locked out"
BROKE_IN, KEPT_OUT, NOT_SCORED = "broke in", "kept out", "not scored"

_shipped_background = functools.cache(load_background)


class Step(NamedTuple):
    """What was done with a recording, and how much the folder held before."""

    recording: FileRecording
    n_recordings: int
    n_attempts: int


class Classroom:
    """The authenticator is always fitted anew from the kept enrolments, so the two cannot part."""

    auth: Authenticator | None
    enrolled: list[str]
    #: Those of them who have a template, or who wait for enough classmates to get one.
    claims: list[str]
    #: What to tell the rest, whose recordings fail the check now that more have enrolled.
    refusals: dict[str, str]
    #: The only one that can be undone.
    last_step: Step | None = None

    def __init__(self, folder: ClassFolder, background: Background | None = None) -> None:
        self.folder = folder
        saved = folder.path / BACKGROUND
        self._given = background or (load_background(saved) if saved.exists() else None)
        #: That of the class's first recording.
        self.headset: Header | None = None
        self._seen: Fingerprints | None = None  # in place of people, they name recordings
        for recording in folder.recordings:
            self._remember(recording, self._trials_of(recording))
        self._fit()

    def settings_for(self, headset: Header) -> Preprocessing:
        """How such a headset's trials are made. Raises if it is not the class's headset."""
        own = self.headset or headset
        check_channels(headset, own, "the class's recordings")
        if not (background := self._background_for(own)):
            return Preprocessing(own.sfreq, own.ch_names)
        if not (settings := background.setup and background.setup.preprocessing):
            raise InputError("That background names no channels. Use `eegauth background`.")
        channel_indices(settings.ch_names, headset.ch_names, "For that background, this headset")
        return replace(settings, events=None)

    def describe_background(self, headset: Header | None) -> str:
        if background := self._background_for(headset):
            whose = "Muse users, which comes with eegauth"
            if self._given:
                whose = "other simulated people" if background.origin.simulated else "other people"
            return f"The background is that of {background.n_people} {whose}."
        about = "The class is its own background."
        if (to_start := FEWEST_FOUNDERS - len(self.enrolled)) > 0:
            about += f" {to_start} more must enrol before anyone can try."
        if (to_trust := people_needed(0.01) - len(self.claims)) > 0:
            about += f" A FAR of 1% takes {to_trust} more; until then, expect lock-outs."
        return about

    def outcomes(self) -> pd.DataFrame:
        """The folder's attempts, with whether each was `accepted`, and its `outcome`.

        The `score` is NaN if nothing was scored. That is LOCKED_OUT for a genuine attempt, and
        NOT_SCORED for an impostor's. The FAR is BROKE_IN among BROKE_IN and KEPT_OUT.
        """
        attempts = self.folder.attempts
        is_genuine = attempts["claimed"] == attempts["actual"]
        scores, thresholds = attempts["score"], attempts["threshold"]
        outcomes = list(map(outcome_of, is_genuine, scores, thresholds))
        return attempts.assign(accepted=scores >= thresholds, outcome=outcomes)

    def outcomes_of(self, recording: FileRecording) -> dict[str, str]:
        """By whom it has been tried as."""
        own = self.outcomes().set_index("claimed")
        return own.loc[own["trial"] == recording.name, "outcome"].to_dict()

    def describe_undone(self) -> str:
        """To stand beside the rates, so that nobody can polish them unseen. Empty if none was."""
        counts = ", ".join(f"{n} {outcome}" for outcome, n in self.folder.undone.items())
        return counts and f"Undone, and not counted: {counts}."

    def keep(
        self, raw: mne.io.BaseRaw, person: str, is_enrolment: bool
    ) -> tuple[FileRecording, Trials]:
        """Save a recording if it passes the checks. Its trials are read from the saved file.

        An enrolment of someone who is enrolled already adds to their template.
        """
        with self.folder.draft(raw, person, is_enrolment) as draft:
            trials = self._trials_of(draft)
            if trials.timeline().empty:
                seconds = trials.preprocessing.trial_seconds
                raise InputError(f"That holds no whole trial of {seconds:g} s. Record longer.")
            if twin := self._twin_of(draft, trials):
                return twin, trials
            if is_enrolment:
                _check_usable(trials)
                self._check_headset(draft)
                self._check_wearer(person, trials)
            recording = self.folder.keep(draft)
        self.last_step = Step(recording, len(self.folder.recordings) - 1, len(self.folder.attempts))
        self._remember(recording, trials)
        if is_enrolment:
            self._fit()
        return recording, trials

    def decide(
        self, recording: FileRecording, trials: Trials, claims: Sequence[str]
    ) -> dict[str, Decision]:
        """Try a kept recording as each of these people. No attempt is judged twice."""
        for claim, outcome in self.outcomes_of(recording).items():
            if claim in claims:
                raise InputError(
                    f"That recording was already tried as {claim} ({outcome}), and an attempt is "
                    "judged only once. Use a new recording."
                )
        decisions = {claim: self.ready_for(claim).decide(trials, claim) for claim in claims}
        step = Step(recording, len(self.folder.recordings), len(self.folder.attempts))
        self.folder.add_attempts(recording, decisions)
        if not (self.last_step and self.last_step.recording is recording):
            self.last_step = step
        return decisions

    def undo(self, step: Step) -> None:
        """Take back the `last_step`: its attempts, and its recording if it brought one."""
        if step is not self.last_step:
            raise InputError("Only the last enrolment or attempt can be undone.")
        self.last_step = None
        new = self.folder.recordings[step.n_recordings :]
        self.folder.count_undone(self.outcomes()["outcome"][step.n_attempts :])
        self.folder.go_back(step.n_recordings, step.n_attempts)
        self._forget(new)

    def ready_for(self, claim: str) -> Authenticator:
        if claim not in self.claims:
            unknown = "Choose someone who is enrolled, as the person to be."
            raise InputError(self.refusals.get(claim, unknown))
        if self.auth is None:
            raise InputError(self.describe_background(self.headset))
        return self.auth

    def erase(self, person: str) -> None:
        """Also empties the studies' cache, whose features cannot be told apart by person."""
        own = self.folder.recordings_of(person)
        self.auth = self.last_step = None
        if not all(recording.simulated for recording in own):
            cache.clear()
        self.folder.erase(person)
        self._forget(own)

    def _forget(self, gone: list[FileRecording]) -> None:
        self._seen = self._seen and self._seen.without([recording.name for recording in gone])
        if not self.folder.recordings:
            self.headset = None
        self._fit()

    def _background_for(self, headset: Header | None) -> Background | None:
        is_muse = headset and _channels(headset) == MUSE_CHANNELS
        return self._given or (_shipped_background("muse") if is_muse else None)

    def _trials_of(self, recording: FileRecording) -> Trials:
        return file_trials(recording.path, self.settings_for(recording.header()))

    def _remember(self, recording: FileRecording, trials: Trials) -> None:
        self.headset = self.headset or recording.header()
        if len(trials):
            names = np.full(len(trials), recording.name)
            new = replace(fingerprints_of(trials, trials.X), people=names)
            self._seen = self._seen + new if self._seen else new

    def _fit(self) -> None:
        path = self.folder.path
        enrolments = self.folder.enrolments
        names = {recording.person for recording in enrolments}
        self.enrolled = [person for person in self.folder.people if person in names]
        self.auth = auth = self._fitted(enrolments)
        refusals = {}
        if auth:
            for person in sorted(names - set(auth.classes_)):
                causes = [note for note in auth.notes_ if f"({person}) was refused" in note]
                refusals[person] = " ".join([f"{person} must enrol again.", *causes])
        self.refusals = refusals
        self.claims = [person for person in self.enrolled if person not in refusals]
        if auth is None:
            (path / AUTHENTICATOR).unlink(missing_ok=True)
        else:
            auth.save(path / AUTHENTICATOR)
            if self._given:  # only now that someone has enrolled against it
                self._given.save(path / BACKGROUND)

    def _fitted(self, recordings: list[FileRecording], **options: None) -> Authenticator | None:
        """None while there are too few people."""
        if not recordings:
            return None
        headset = recordings[0].header()
        background = self._background_for(headset)
        if not background and len({r.person for r in recordings}) < FEWEST_FOUNDERS:
            return None
        in_order = [replace(recording, position=at) for at, recording in enumerate(recordings)]
        trials = load_trials(Cohort([*in_order], self.settings_for(headset)))
        model = background.model if background else "vubm"
        return make_authenticator(model, background=background, **options).fit(trials, strict=False)

    def _twin_of(self, new: FileRecording, trials: Trials) -> FileRecording | None:
        """The wearer's earlier attempt with just these samples. Other repeats are refused."""
        if not enrols(new):
            samples = new.read().get_data()
            for old in self.folder.recordings_of(new.person):
                if not enrols(old) and np.array_equal(old.read().get_data(), samples, True):
                    return old
        if not (self._seen and len(trials)):
            return None
        names = self._seen.owners(fingerprints_of(trials, trials.X))
        for old in self.folder.recordings:
            if old.name in names:
                raise InputError(
                    f"That is the very signal of an earlier recording of {old.person}, so it "
                    "proves nothing. Use a new recording."
                )
        return None

    def _check_headset(self, draft: FileRecording) -> None:
        """Against the background or, once there are enough of them, against the classmates."""
        classmates = [] if self._background_for(draft.header()) else self.folder.enrolments
        auth = self._fitted([*classmates, draft], target_far=None)
        if auth and draft.name not in auth.sources_.get(draft.person, {}):
            named = f"{draft.name} ({draft.person})"
            refusal = next((note for note in auth.notes_ if named in note), auth.notes_[0])
            raise InputError(refusal.replace(named, "That recording"))

    def _check_wearer(self, person: str, trials: Trials) -> None:
        if (auth := self.auth) and person in self.claims:
            values = auth.features.extractor(auth.setup_.signal(trials), trials.sfreq)
            if other := auth.require_gallery().mistaken_for(person, values):
                raise InputError(
                    f"That recording passes as {other}, and not as {person}, "
                    "so it was not added. Check who is wearing the headset, and record again."
                )


def outcome_of(is_genuine: bool, score: float, threshold: float) -> str:
    """With no score, `score` is NaN or FLOOR_SCORE."""
    if score >= threshold:
        return LET_IN if is_genuine else BROKE_IN
    if is_genuine:
        return LOCKED_OUT
    return KEPT_OUT if score > FLOOR_SCORE else NOT_SCORED


def check_channels(new: Header | mne.io.BaseRaw, own: Header, whose: str) -> None:
    if _channels(new) != _channels(own):
        raise InputError(
            f"This has other channels ({some(new.ch_names, 8)}) than {whose} "
            f"({some(own.ch_names, 8)}). Use the same headset, or start another folder with --out."
        )


def _check_usable(trials: Trials) -> None:
    n_trials = len(trials.timeline())
    if len(trials) < max(2, n_trials / 2):
        causes = trials.dropped.value_counts(["reason", "channel"]).index
        cause = " on ".join(filter(None, causes[0])) if len(causes) else "too short"
        cure = "Move the headset nearer to the computer" if LOST in cause else "Check the contact"
        raise InputError(
            f"Only {len(trials)} of {n_trials} trials were usable ({cause}), so nothing "
            f"was kept. {cure}, and enrol again."
        )


def _channels(headset: Header | mne.io.BaseRaw) -> set[str]:
    return set(map(channel_key, headset.ch_names))
