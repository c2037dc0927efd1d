"""One enrolment or attempt, from its countdown to its outcome."""

import time

import mne
import numpy as np
import pandas as pd

from eegauth_lib.datasets.cohorts.recording import Header
from eegauth_lib.errors import InputError
from eegauth_lib.models import Decision
from eegauth_lib.preprocessing import Trials, quality, raw_trials

from .classroom import Classroom
from .stream import Sample, Stream

#: It is counted in the stream's samples, so it is shorter in a quick replay.
COUNTDOWN_SECONDS = 3.0
#: In a stream, nothing but a hole gives these.
HOLES = (quality.LOST, quality.INTERPOLATED)


class Capture:
    """Without a `claim` it is an enrolment. A file goes straight to `finish`."""

    def __init__(self, classroom: Classroom, person: str, claim: str | None) -> None:
        self._classroom = classroom
        self.person = person
        self.claim = claim
        self.thresholds = {} if claim is None else classroom.ready_for(claim).thresholds_
        self.n_trials = 0
        #: A row for each trial so far: its `score`, that `pooled` with the earlier ones, and the
        #: `reason` if it is unusable.
        self.trials = pd.DataFrame(columns=["score", "pooled", "reason"])
        self.decision: Decision | None = None
        self.is_over = False

    def begin(self, headset: Header, seconds: float) -> None:
        """Get ready for about so many seconds of a stream, in whole trials."""
        self._settings = self._classroom.settings_for(headset)
        self._sfreq = headset.sfreq
        trial = self._settings.trial_seconds
        self.n_trials = max(1 if self.claim else 2, round(seconds / trial))
        self.seconds = self.n_trials * trial
        self.elapsed = -COUNTDOWN_SECONDS
        self._began = time.time() + COUNTDOWN_SECONDS
        self._samples: list[Sample] = []

    def follow(self, stream: Stream, arrived: list[Sample]) -> None:
        """Score each trial as it ends, and finish with the last."""
        self._samples += arrived
        self.elapsed += len(arrived) / self._sfreq
        per_trial = round(self._settings.trial_seconds * self._sfreq)
        wanted = self.n_trials * per_trial
        samples = self._samples[round(COUNTDOWN_SECONDS * self._sfreq) :][:wanted]
        if len(samples) // per_trial <= len(self.trials):
            return
        raw = stream.as_raw(samples)
        raw.crop(tmax=raw.times[:wanted][-1])  # lost samples have been put back
        is_whole = raw.n_times == wanted
        if raw.annotations or not is_whole:
            trials = raw_trials(raw, self._settings)
            has_holes = trials.dropped["reason"].isin(HOLES).any()
            if self.claim and (has_holes or "boundary" in raw.annotations.description):
                raise InputError(
                    "The stream dropped samples. Move the headset nearer to the computer."
                )
        if is_whole:
            self.finish(raw.set_meas_date(self._began))
        elif len(trials.timeline()):  # none yet, if the stream's rate was guessed too low
            self._score(trials)

    def finish(self, raw: mne.io.BaseRaw) -> None:
        self.kept = recording, trials = self._classroom.keep(raw, self.person, not self.claim)
        if self.claim:
            self.decision = self._classroom.decide(recording, trials, [self.claim])[self.claim]
        self._score(trials)
        self.is_over = True

    def _score(self, trials: Trials) -> None:
        table = trials.timeline()
        if self.claim:
            auth = self._classroom.ready_for(self.claim)
            rows = table["row"].to_numpy()
            attempts = [*rows[:, None], *(rows[: at + 1] for at in range(len(rows)))]
            sizes = np.array(list(map(len, attempts)))
            scores, _ = auth.score_attempts(trials, np.concatenate(attempts), sizes)
            table["score"], table["pooled"] = scores[:, auth.columns(self.claim)].reshape(2, -1)
            table["reason"] += np.array([*auth.faults(trials), ""], object)[rows]
        self.n_trials = max(self.n_trials, len(table))
        self.trials = table
