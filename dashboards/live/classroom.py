"""Enrols a class and decides its attempts, always from the files that its folder keeps."""

import functools
from collections.abc import Sequence
from dataclasses import replace

import mne
import numpy as np

from eegauth_lib._utils import cache
from eegauth_lib.datasets import FileRecording, Recording
from eegauth_lib.datasets.io.channels import channel_indices, channel_key
from eegauth_lib.errors import InputError, some
from eegauth_lib.models import Authenticator, Background, load_background, make_authenticator
from eegauth_lib.models._enrolment.calibration import people_needed
from eegauth_lib.models._enrolment.decisions import Decision
from eegauth_lib.preprocessing import Preprocessing, Trials, file_trials, load_trials
from eegauth_lib.preprocessing.cohort import Cohort
from eegauth_lib.preprocessing.duplicates import Fingerprints, fingerprints_of

from .folder import ATTEMPT, AUTHENTICATOR, BACKGROUND, ENROLMENT, ClassFolder, is_enrolment

MUSE_CHANNELS = ("TP9", "AF7", "AF8", "TP10")
#: A class that is its own background can be tried from this many people on.
FEWEST_FOUNDERS = 4


class Classroom:
    """The authenticator is always fitted anew from the kept enrolments, so the two cannot part."""

    def __init__(self, folder: ClassFolder, background: Background | None = None) -> None:
        self.folder, saved = folder, folder.path / BACKGROUND
        self._given = background or (load_background(saved) if saved.exists() else None)
        self._unsaved = background  # it is kept once someone has enrolled against it
        self.auth: Authenticator | None = None
        self._seen: Fingerprints | None = None  # in place of people, they name recordings
        self._headset = folder.recordings[0].header() if folder.recordings else None
        for recording in folder.recordings:
            self._remember(recording, self._trials_of(recording))
        self._fit()

    @property
    def ch_names(self) -> tuple[str, ...]:
        """Those of the class's headset, once it has made a recording."""
        return self._headset.ch_names if self._headset else ()

    @property
    def enrolled(self) -> list[str]:
        names = {r.person for r in self.folder.recordings if is_enrolment(r)}
        return [person for person in self.folder.people if person in names]

    @property
    def claims(self) -> list[str]:
        """Those of them who have a template, or who wait for enough classmates to get one."""
        auth = self.auth
        return [person for person in self.enrolled if auth is None or person in auth.classes_]

    def background_for(self, ch_names: Sequence[str]) -> Background | None:
        if self._given is None and _keys(ch_names) == _keys(MUSE_CHANNELS):
            return _muse()
        return self._given

    def settings_for(self, ch_names: Sequence[str], sfreq: float) -> Preprocessing:
        """How such a headset's trials are made. Raises if it is not the class's headset."""
        if self._headset and _keys(ch_names) != _keys(own := self._headset.ch_names):
            raise InputError(
                f"This has other channels ({some(ch_names, 8)}) than the class's recordings "
                f"({some(own, 8)}). Use the same headset, or start another folder with --out."
            )
        if background := self.background_for(ch_names):
            if not (background.setup and (settings := background.setup.preprocessing)):
                raise InputError("That background names no channels. Use `eegauth background`.")
            channel_indices(settings.ch_names, ch_names, "For that background, this headset")
            return replace(settings, events=None)
        headset = self._headset
        return Preprocessing(
            *(headset.sfreq, headset.ch_names) if headset else (sfreq, tuple(ch_names))
        )

    def describe_background(self, ch_names: Sequence[str]) -> str:
        if background := self.background_for(ch_names):
            whose = f"other {'simulated ' * background.origin.simulated}people"
            whose = whose if self._given else "Muse users, which comes with eegauth"
            return f"The background is that of {background.n_people} {whose}."
        about = "The class is its own background."
        if (to_start := FEWEST_FOUNDERS - len(self.enrolled)) > 0:
            about += f" {to_start} more must enrol before anyone can try."
        if (to_trust := people_needed(0.01) - len(self.claims)) > 0:
            about += f" A FAR of 1% takes {to_trust} more; until then, expect lock-outs."
        return about

    def enrol(self, raw: mne.io.BaseRaw, person: str, simulated: bool = False) -> Trials:
        """For someone who is enrolled already, this adds to their template."""
        _, trials = self._keep(raw, person, ENROLMENT, simulated)
        self._fit()
        return trials

    def attempt(
        self, raw: mne.io.BaseRaw, person: str, claim: str, simulated: bool = False
    ) -> tuple[FileRecording, Trials, Decision]:
        self.ready_for(claim)
        recording, trials = self._keep(raw, person, ATTEMPT, simulated)
        return recording, trials, self.decide(recording, trials, [claim])[0]

    def decide(
        self, recording: FileRecording, trials: Trials, claims: Sequence[str]
    ) -> list[Decision]:
        decisions = [self.ready_for(claim).decide(trials, claim) for claim in claims]
        whose = {"actual": recording.person, "session": recording.session, "trial": recording.name}
        self.folder.add_attempts(
            [
                whose | {"claimed": claim, "reason": decision.reason} | decision._asdict()
                for claim, decision in zip(claims, decisions, strict=True)
            ]
        )
        return decisions

    def ready_for(self, claim: str) -> Authenticator:
        if claim not in self.enrolled:
            raise InputError("Choose someone who is enrolled, as the person to be.")
        if self.auth is None:
            raise InputError(self.describe_background(()))
        if claim not in self.auth.classes_:
            raise InputError(self._must_enrol_again(claim))
        return self.auth

    def refusals(self) -> list[str]:
        """For those whose recordings were kept, but fail the check now that more have enrolled."""
        claims = self.claims
        return [self._must_enrol_again(person) for person in self.enrolled if person not in claims]

    def _must_enrol_again(self, person: str) -> str:
        notes = self.auth.notes_ if self.auth else []
        own = [note for note in notes if f"({person}) was refused" in note]
        return " ".join([f"{person} must enrol again.", *own])

    def erase(self, person: str) -> None:
        """Also empties the studies' cache, whose features cannot be told apart by person."""
        own = [r for r in self.folder.recordings if r.person == person]
        self.auth = None
        if not all(recording.simulated for recording in own):
            cache.clear()
        self.folder.erase(person)
        self._seen = self._seen and self._seen.without([recording.name for recording in own])
        self._headset = self._headset if self.folder.recordings else None
        self._fit()

    def _keep(
        self, raw: mne.io.BaseRaw, person: str, purpose: str, simulated: bool
    ) -> tuple[FileRecording, Trials]:
        self.settings_for(raw.ch_names, raw.info["sfreq"])
        with self.folder.draft(raw, person, purpose, simulated) as draft:
            trials = self._trials_of(draft)
            if not len(trials) + len(trials.dropped):
                seconds = trials.preprocessing.trial_seconds
                raise InputError(f"That holds no whole trial of {seconds:g} s. Record longer.")
            if twin := self._twin_of(draft, trials):
                return twin, trials
            if is_enrolment(draft):
                self._check_enrolment(draft, trials)
            recording = self.folder.keep(draft)
        self._headset = self._headset or recording.header()
        self._remember(recording, trials)
        return recording, trials

    def _check_enrolment(self, draft: FileRecording, trials: Trials) -> None:
        n_trials = len(trials) + len(trials.dropped)
        if len(trials) < max(2, n_trials / 2):
            causes = trials.dropped.value_counts(["reason", "channel"]).index
            cause = " on ".join(filter(None, causes[0])) if len(causes) else "too short"
            raise InputError(
                f"Only {len(trials)} of {n_trials} trials were usable ({cause}), so nothing "
                "was kept. Check the contact, and enrol again."
            )
        self._check_headset(draft)
        if (auth := self.auth) and draft.person in auth.classes_:
            values = auth.features.extractor(auth.setup_.signal(trials), trials.sfreq)
            if (other := auth.require_gallery().mistaken_for(draft.person, values)) is not None:
                raise InputError(
                    f"That recording passes as {other}, and not as {draft.person}, "
                    "so it was not added. Check who is wearing the headset, and record again."
                )

    def _check_headset(self, draft: FileRecording) -> None:
        """Against the background or, once there are enough of them, against the classmates."""
        background = self.background_for(draft.header().ch_names)
        others = [] if background else list(filter(is_enrolment, self.folder.recordings))
        if background or len({draft.person, *self.enrolled}) >= FEWEST_FOUNDERS:
            auth = _authenticator(background).set_params(target_far=None)
            auth.fit(self._enrolment([*others, draft]), strict=False)
            if draft.name not in auth.sources_.get(draft.person, {}):
                named = f"{draft.name} ({draft.person})"
                refusal = next((note for note in auth.notes_ if named in note), auth.notes_[0])
                raise InputError(refusal.replace(named, "That recording"))

    def _enrolment(self, recordings: Sequence[FileRecording]) -> Trials:
        header = recordings[0].header()
        in_order: list[Recording] = [
            replace(recording, position=at) for at, recording in enumerate(recordings)
        ]
        return load_trials(Cohort(in_order, self.settings_for(header.ch_names, header.sfreq)))

    def _twin_of(self, new: FileRecording, trials: Trials) -> FileRecording | None:
        """The same attempt, if it is being tried as someone else. Other repeats are refused."""
        if not (self._seen and len(trials)):
            return None
        names = self._seen.owners(fingerprints_of(trials, trials.X))
        for old in self.folder.recordings:
            if old.name in names:
                is_retry = old.person == new.person and not (is_enrolment(old) or is_enrolment(new))
                if is_retry and np.array_equal(old.read().get_data(), new.read().get_data(), True):
                    return old
                raise InputError(
                    f"That is the very signal of an earlier recording of {old.person}, so it "
                    "proves nothing. Use a new recording."
                )
        return None

    def _trials_of(self, recording: FileRecording) -> Trials:
        header = recording.header()
        return file_trials(recording.path, self.settings_for(header.ch_names, header.sfreq))

    def _remember(self, recording: FileRecording, trials: Trials) -> None:
        if len(trials) and not (self._seen and recording.name in self._seen.people):
            new = replace(
                fingerprints_of(trials, trials.X), people=np.full(len(trials), recording.name)
            )
            self._seen = self._seen + new if self._seen else new

    def _fit(self) -> None:
        file, headset = self.folder.path / AUTHENTICATOR, self._headset
        background = headset and self.background_for(headset.ch_names)
        if not headset or len(self.enrolled) < (1 if background else FEWEST_FOUNDERS):
            self.auth = None
            file.unlink(missing_ok=True)
            return
        trials = self._enrolment(list(filter(is_enrolment, self.folder.recordings)))
        self.auth = _authenticator(background or None).fit(trials, strict=False)
        self.auth.save(file)
        if self._unsaved:
            self._unsaved.save(self.folder.path / BACKGROUND)
            self._unsaved = None


def _authenticator(background: Background | None) -> Authenticator:
    return make_authenticator(background.model if background else "vubm", background=background)


def _keys(ch_names: Sequence[str]) -> set[str]:
    return set(map(channel_key, ch_names))


@functools.cache
def _muse() -> Background:
    return load_background("muse")
