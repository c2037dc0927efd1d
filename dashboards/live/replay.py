"""A stand-in for a headset, which plays recordings through a real outlet."""

import secrets
from collections.abc import Sequence
from typing import Any

import mne
import numpy as np

from eegauth_lib.datasets import SimulatedCohort
from eegauth_lib.datasets.io.channels import channel_indices
from eegauth_lib.errors import InputError
from eegauth_lib.models import Background, fit_background
from eegauth_lib.preprocessing import load_trials, open_cohort
from eegauth_lib.preprocessing.epoching import marked_stretches
from eegauth_lib.preprocessing.quality import LOST

from .capture import COUNTDOWN_SECONDS
from .network import REPLAY_SOURCE, pylsl

#: The simulated class, and other simulated people who are its background.
CLASS = SimulatedCohort(n_people=14, n_runs=8, n_channels=8)
OTHERS = SimulatedCohort(n_people=24, n_runs=3, n_channels=8, n_trials=6, seed=1)
#: How long a capture is, in seconds, and whether it is an enrolment.
Stretch = tuple[float, bool]


class Replay:
    def __init__(self, source: str, speed: float, **options: Any) -> None:
        self._source = source
        cohort = open_cohort(CLASS if source == "simulated" else source, **options)
        self.simulated = cohort.simulated
        self.source_name = cohort.origin["source"]
        self._sfreq = sfreq = cohort.preprocessing.sfreq
        self._ch_names = names = list(cohort.preprocessing.ch_names)
        self._recordings = [r for r in cohort.recordings if r.header().sfreq == sfreq]
        self.people = list(dict.fromkeys(recording.person for recording in self._recordings))
        self._pace = speed * sfreq
        self._sent = int(pylsl.local_clock() * self._pace)  # samples, since the clock's zero
        self._wearer = ""
        self.cue(self.people[0])

        source_id = REPLAY_SOURCE + secrets.token_hex(8)
        info = pylsl.StreamInfo("Replay", "EEG", len(names), sfreq, source_id=source_id)
        info.set_channel_labels(names)
        info.set_channel_units("microvolts")
        self._outlet = pylsl.StreamOutlet(info)
        if not (found := pylsl.resolve_byprop("source_id", source_id, timeout=10)):
            raise InputError(
                "The replay cannot be reached. Let the firewall pass ports 16571-16604."
            )
        self.info = found[0]

    def background(self) -> Background | None:
        """For the simulated class, so that its first member can be tried at once."""
        if self._source != "simulated":
            return None
        return fit_background(load_trials(OTHERS, events=()))

    def cue(self, person: str, stretches: Sequence[Stretch] = ()) -> None:
        """Play `person`, from the start of the last of their `stretches`. No two of those overlap.

        Enrolments are taken from their first recordings, and attempts from their last.
        """
        if person not in self.people:
            raise InputError(f"The replay has no recording of {person}.")
        if person != self._wearer:
            own = [recording for recording in self._recordings if recording.person == person]
            self._signals = [self._microvolts(recording.read()) for recording in own]
            self._wearer = person
        used = [0] * len(self._signals)
        at = start = 0
        for seconds, is_enrolment in stretches:
            length = round((COUNTDOWN_SECONDS + seconds) * self._sfreq)
            free = [i for i, signal in enumerate(self._signals) if used[i] + length <= len(signal)]
            if not free:
                raise InputError(
                    f"The replay has too little of {person} left: this takes {seconds:.0f} unused "
                    "seconds, and a countdown. Choose another wearer, or shorter recordings."
                )
            at = free[0 if is_enrolment else -1]
            start = used[at]
            used[at] += length
        self._playing = self._signals[at]
        self._offset = start - self._sent

    def push(self) -> None:
        """Send the samples that are due, up to a second of them, but not those that were lost."""
        due = np.arange(self._sent, int(pylsl.local_clock() * self._pace))[: int(self._sfreq)]
        samples = self._playing.take(due + self._offset, axis=0, mode="wrap")
        arrive = ~np.isnan(samples).all(axis=1)
        self._outlet.push_chunk(samples[arrive], list(due[arrive] / self._sfreq))
        self._sent += len(due)

    def _microvolts(self, raw: mne.io.BaseRaw) -> np.ndarray:
        """(n_times, n_channels), with NaN where the recording lost its samples."""
        signal = raw.get_data(channel_indices(self._ch_names, raw.ch_names, "The recording"))
        signal = np.ascontiguousarray(1e6 * signal.T, np.float32)
        for gap in marked_stretches(raw):
            if gap.reason == LOST:
                signal[gap.start : gap.stop] = np.nan
        return signal
