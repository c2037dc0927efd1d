"""A stand-in for a headset, which plays recordings through a real outlet."""

import secrets
import threading
from collections.abc import Sequence
from typing import Any

import mne
import numpy as np
import pylsl

from eegauth_lib.datasets import SimulatedCohort
from eegauth_lib.datasets.cohorts.sources import Source
from eegauth_lib.datasets.io.channels import channel_indices
from eegauth_lib.errors import InputError
from eegauth_lib.models import Background, fit_background
from eegauth_lib.preprocessing import load_trials, open_cohort
from eegauth_lib.preprocessing.epoching import marked_stretches
from eegauth_lib.preprocessing.quality import LOST

from .network import REPLAY_SOURCE

PUSH_SECONDS = 0.04
#: The simulated class, and other simulated people who are its background.
CLASS = SimulatedCohort(n_people=14, n_runs=8, n_channels=8)
OTHERS = SimulatedCohort(n_people=24, n_runs=3, n_channels=8, n_trials=6, seed=1)
#: How long a stretch is, in seconds, and whether it is for an enrolment.
Stretch = tuple[float, bool]


class Replay:
    def __init__(self, source: Source, speed: float = 1.0, **options: Any) -> None:
        self.speed, self._is_our_simulation = speed, source == "simulated"
        cohort = open_cohort(CLASS if self._is_our_simulation else source, **options)
        self.simulated, self.source_name = cohort.simulated, cohort.origin["source"]
        self.sfreq, self.ch_names = cohort.preprocessing.sfreq, cohort.preprocessing.ch_names
        self._recordings = [r for r in cohort.recordings if r.header().sfreq == self.sfreq]
        self.people = list(dict.fromkeys(recording.person for recording in self._recordings))
        self._wearer = ""
        self._signals = list[np.ndarray]()
        self.cue(self.people[0], [])
        self._source_id = REPLAY_SOURCE + secrets.token_hex(8)
        info = pylsl.StreamInfo(
            "Replay", "EEG", len(self.ch_names), self.sfreq, "float32", self._source_id
        )
        info.set_channel_labels(list(self.ch_names))
        info.set_channel_units("microvolts")
        self._closing = threading.Event()
        self._player = threading.Thread(
            target=self._play, args=[pylsl.StreamOutlet(info)], daemon=True
        )
        self._player.start()

    def find(self) -> pylsl.StreamInfo:
        if not (found := pylsl.resolve_byprop("source_id", self._source_id, timeout=10)):
            raise InputError(
                "The replay cannot be reached. Let the firewall pass ports 16571-16604."
            )
        return found[0]

    def background(self) -> Background | None:
        """For the simulated class, so that its first member can be tried at once."""
        return fit_background(load_trials(OTHERS, events=())) if self._is_our_simulation else None

    def cue(self, person: str, stretches: Sequence[Stretch]) -> None:
        """Play `person`, from the start of the last of their `stretches`. No two of those overlap.

        Enrolments are taken from their first recordings, and attempts from their last.
        """
        if person != self._wearer:
            own = [recording for recording in self._recordings if recording.person == person]
            self._wearer = person
            self._signals = [self._microvolts(each.read()) for each in own]
        used = [0] * len(self._signals)
        at = 0
        start = 0
        for seconds, is_enrolment in stretches:
            length = round(seconds * self.sfreq)
            free = [i for i, signal in enumerate(self._signals) if used[i] + length <= len(signal)]
            if not free:
                raise InputError(
                    f"The replay has too little of {person} left: with its countdown, this takes "
                    f"{seconds:.0f} unused seconds. Choose another wearer, or shorter recordings."
                )
            at = free[0 if is_enrolment else -1]
            start, used[at] = used[at], used[at] + length
        self._playing: list[Any] = [self._signals[at], start]

    def close(self) -> None:
        self._closing.set()
        self._player.join()

    def _microvolts(self, raw: mne.io.BaseRaw) -> np.ndarray:
        """(n_times, 1 + n_channels). The first column is 0 where the recording lost its samples."""
        signal = 1e6 * raw.get_data(channel_indices(self.ch_names, raw.ch_names, "The recording"))
        arrived = np.ones(raw.n_times)
        for gap in marked_stretches(raw):
            if gap.reason == LOST:
                arrived[gap.start : gap.stop] = 0
        return np.c_[arrived, signal.T].astype(np.float32)

    def _play(self, outlet: pylsl.StreamOutlet) -> None:
        began = pylsl.local_clock()
        sent = 0
        while not self._closing.wait(PUSH_SECONDS / min(self.speed, 4)):
            due = int((pylsl.local_clock() - began) * self.speed * self.sfreq) - sent
            steps = np.arange(min(due, int(self.sfreq)))
            playing = self._playing
            rows = playing[0].take(playing[1] + steps, axis=0, mode="wrap")
            stamps = (began + (sent + steps) / self.sfreq)[arrived := rows[:, 0] > 0]
            if len(stamps):
                outlet.push_chunk(np.ascontiguousarray(rows[arrived, 1:]), stamps.tolist())
            playing[1] += len(steps)
            sent += len(steps)
