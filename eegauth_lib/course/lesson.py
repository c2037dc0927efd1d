"""The set-up that every notebook shares: its four parameters, its plots and its recordings."""

from numbers import Integral
from pathlib import Path
from typing import Any, TypeVar

import mne
import numpy as np

from .._utils.threads import share_the_cores
from ..datasets import SimulatedCohort
from ..datasets.io.channels import channel_indices
from ..errors import InputError
from ..preprocessing import Cohort, Trials, load_trials, open_cohort
from ..preprocessing.loading import Extractors, gather
from .catalogue import EFFORTS
from .offline import load_plotting
from .page import say, say_our_warnings

T = TypeVar("T")
MOST_NOTES = 3


class Lesson:
    """Checks a notebook's parameters, prepares its page, and loads what they name.

    Parameters
    ----------
    data
        "simulated", "physionet", a folder of recordings or a recordings.csv.
    people
        At most this many are loaded.
    seed
        For the simulation, and for the generator `rng`.
    effort
        "low", "normal" or "high".

    Examples
    --------
    >>> from eegauth_lib.course import Lesson
    >>> trials = Lesson("simulated", 4, 0, "low").trials()  # doctest: +SKIP
    """

    def __init__(self, data: str | Path, people: int, seed: int, effort: str) -> None:
        # `papermill -p` passes on as a string whatever it cannot read as a number.
        for name, value, least in (("people", people, 1), ("seed", seed, 0)):
            if not isinstance(value, Integral) or value < least:
                raise InputError(f"{name} is {value!r}. Give a whole number of at least {least}.")
        if effort not in EFFORTS:
            raise InputError(f"effort is {effort!r}. Choose from {', '.join(EFFORTS)}.")
        self.data, self.people, self.seed, self.effort = str(data), people, seed, effort
        self.rng = np.random.default_rng(seed)
        load_plotting()
        say_our_warnings()
        share_the_cores()

    def by_effort(self, low: T, normal: T, high: T) -> T:
        """The value for this run's effort: a number of samples or epochs, say."""
        return (low, normal, high)[EFFORTS.index(self.effort)]

    def cohort(self, simulation: dict[str, int] | None = None, **settings: Any) -> Cohort:
        """The recordings, unread. `settings` are those of `open_cohort`.

        `simulation` holds fields of `SimulatedCohort`, and has no effect on real recordings.
        """
        source: str | SimulatedCohort = self.data
        if source == "simulated":
            fields = {"n_trials": self.by_effort(8, 15, 15)} | (simulation or {})
            source = SimulatedCohort(n_people=self.people, seed=self.seed, **fields)
        settings.setdefault("max_people", self.people)
        return open_cohort(source, **settings)

    def trials(self, cohort: Cohort | None = None) -> Trials:
        """Load a cohort, by default `self.cohort()`, and tell the reader what it holds."""
        trials = load_trials(cohort or self.cohort())
        origin = "**Simulated data**" if trials.simulated else f"**{Path(self.data).name}**"
        caveat = " A simulation shows the method, and is no evidence of accuracy."
        say(
            f"{origin}: {trials.table['subject'].nunique()} people, {len(trials):,} trials of "
            f"{trials.preprocessing.trial_seconds:g} s, {len(trials.ch_names)} channels at "
            f"{trials.sfreq:g} Hz. Unusable trials left out: {len(trials.dropped):,}."
            + caveat
            * trials.simulated
        )
        for note in trials.notes[:MOST_NOTES]:
            say(note)
        if len(trials.notes) > MOST_NOTES:
            say(f"There are {len(trials.notes) - MOST_NOTES} more such notes in trials.notes.")
        return trials

    def example(self, cohort: Cohort, trials: Trials) -> tuple[mne.io.BaseRaw, Trials]:
        """A sound recording to look at, unfiltered but with the cohort's channels and rate, and
        its trials. It is the first of those that lost the fewest trials."""
        lost = trials.dropped["recording"].value_counts()
        name = min(trials.table["recording"].unique(), key=lambda name: lost.get(name, 0))
        raw = next(recording for recording in cohort.recordings if recording.name == name).read()
        raw.pick(channel_indices(trials.ch_names, raw.ch_names, name))
        raw[:] = np.nan_to_num(raw.get_data())
        raw.resample(trials.sfreq, verbose="error")
        return raw, trials[trials.table["recording"] == name]

    def features(self, trials: Trials, extractors: Extractors) -> dict[str, np.ndarray]:
        """Each `extractor(trials.X, trials.sfreq)` by name, through the cache that studies use."""
        return gather(trials, extractors, keep_signal=False).features
