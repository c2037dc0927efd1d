"""One enrolment or attempt, from its countdown to its outcome."""

import time
from dataclasses import dataclass, field
from datetime import UTC, datetime

import mne
import numpy as np
import pandas as pd

from eegauth_lib.datasets import FileRecording
from eegauth_lib.errors import InputError
from eegauth_lib.models import Authenticator
from eegauth_lib.models._enrolment.decisions import Decision
from eegauth_lib.preprocessing import Preprocessing, Trials, quality, raw_trials

from .stream import Stream

#: In a stream, nothing but a hole gives these.
HOLES = (quality.LOST, quality.INTERPOLATED)
COLUMNS = ["score", "pooled", "reason"]


@dataclass
class Take:
    person: str
    claim: str | None  # None for an enrolment
    seconds: float = 0.0
    begins: float = 0.0  # by time.monotonic
    n_trials: int = 0
    recorded: float = 0.0  # seconds so far
    #: A row for each trial so far, in order: its `score`, that `pooled` with the earlier ones, and
    #: the `reason` if it is unusable.
    trials: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=COLUMNS))
    thresholds: dict[int, float] = field(default_factory=dict)
    is_over: bool = False
    decision: Decision | None = None
    kept: tuple[FileRecording, Trials] | None = None
    _start: datetime | None = None

    @property
    def n_usable(self) -> int:
        return int((self.trials["reason"] == "").sum())

    def follow(
        self, stream: Stream, sfreq: float, settings: Preprocessing, auth: Authenticator | None
    ) -> mne.io.BaseRaw | None:
        """Keep up with the stream, and return the recording once it is whole."""
        if fault := stream.fault:
            raise InputError(fault)
        if self._start is None:
            if time.monotonic() >= self.begins:
                self._start = datetime.now(UTC)
                stream.start_tape()
            return None
        per_trial = round(settings.trial_seconds * sfreq)
        wanted = self.n_trials * per_trial
        n_samples = min(stream.n_taped, wanted)
        self.recorded = self.seconds * n_samples / wanted
        if n_samples // per_trial <= len(self.trials):
            return None
        raw = stream.taped(n_samples)
        if raw.n_times > wanted:  # lost samples were put back
            raw.crop(tmax=(wanted - 1) / raw.info["sfreq"])
        is_whole = raw.n_times >= wanted or n_samples == wanted
        if is_whole and not len(raw.annotations):  # so it has no hole
            return raw.set_meas_date(self._start)
        trials = raw_trials(raw, settings)
        has_holes = trials.dropped["reason"].isin(HOLES).any()
        if self.claim and (has_holes or "boundary" in raw.annotations.description):
            raise InputError("The stream dropped samples. Move the headset nearer to the computer.")
        if is_whole:
            return raw.set_meas_date(self._start)
        self.note(trials, auth)
        return None

    def note(self, trials: Trials, auth: Authenticator | None) -> None:
        table = trials.timeline().assign(score=0.0, pooled=0.0)
        if auth and self.claim and len(table):
            rows = table["row"].to_numpy()
            attempts = [*rows[:, None], *(rows[: at + 1] for at in range(len(rows)))]
            sizes = np.array(list(map(len, attempts)))
            scores, _ = auth.score_attempts(trials, np.concatenate(attempts), sizes)
            table["score"], table["pooled"] = scores[:, auth.columns(self.claim)].reshape(2, -1)
            table["reason"] += np.array([*auth.faults(trials), ""], object)[rows]
        self.trials = table[COLUMNS]
        self.n_trials = max(self.n_trials, len(self.trials))
