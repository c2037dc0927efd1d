"""What a notebook uses: its set-up, its recordings, and computed prose."""

import re
import warnings
from functools import cache
from html import escape
from numbers import Integral
from pathlib import Path
from typing import Any, TypeVar

import mne
import numpy as np
import pandas as pd
from IPython.display import HTML, display

from .._utils.threads import one_thread
from ..datasets import SimulatedCohort
from ..datasets.io.channels import channel_indices
from ..errors import InputError
from ..preprocessing import Cohort, Trials, load_trials, open_cohort
from ..preprocessing.loading import Extractors, gather
from .catalogue import EFFORTS
from .offline import load_plotting

T = TypeVar("T")
MOST_NOTES = 3


class Lesson:
    """Checks a notebook's parameters, prepares its page, and loads what they name.

    Parameters
    ----------
    data
        "simulated", "physionet", a folder of recordings or a recordings.csv.
    people
        The first so many people are loaded. Testing against strangers needs at least 4.
    seed
        For the simulation and the training, and for the generator `rng` behind the examples.
    effort
        "low", "normal" or "high": how many samples, epochs and positions of controls there are.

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
        self.data = str(data)
        self.people = people
        self.seed = seed
        self.effort = effort
        self.rng = np.random.default_rng(seed)
        load_plotting()
        say_our_warnings()
        one_thread()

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
        contents = (
            f"{trials.table['subject'].nunique()} people, {len(trials):,} trials of "
            f"{trials.preprocessing.trial_seconds:g} s, {len(trials.ch_names)} channels at "
            f"{trials.sfreq:g} Hz. Unusable trials left out: {len(trials.dropped):,}."
        )
        if trials.simulated:
            say(
                f"**Simulated data**: {contents} "
                "A simulation shows the method, and is no evidence of accuracy."
            )
        else:
            say(f"**{Path(self.data).name}**: {contents}")
        for note in trials.notes[:MOST_NOTES]:
            say(note)
        if others := trials.notes[MOST_NOTES:]:
            say(f"There are {len(others)} more such notes in trials.notes.")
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


def say(text: str) -> None:
    """Show a sentence that holds computed figures. `**bold**` is the only markup.

    Parameters
    ----------
    text
        Anything else in it stays text.

    Examples
    --------
    >>> from eegauth_lib.course import say
    >>> say(f"There are **{len(trials)}** trials.")
    <...HTML object>
    """
    look = "margin: 0.5em 0; padding-left: 0.8em; border-left: 4px solid #E69F00"
    display(HTML(f"<p style='{look}'>{_html(text)}</p>"))


def answer(text: str) -> None:
    """Like `say`, but folded, so that running every cell gives nothing away.

    Parameters
    ----------
    text
        As for `say`.

    Examples
    --------
    >>> from eegauth_lib.course import answer
    >>> answer("One in ten.")
    <...HTML object>
    """
    display(HTML(f"<details><summary>Answer</summary><p>{_html(text)}</p></details>"))


def table(frame: pd.DataFrame, percent: bool | list[str] = False, digits: int = 3) -> None:
    """Show a table.

    Parameters
    ----------
    frame
        Its index is shown unless it only counts the rows.
    percent
        The columns that hold rates, or True for all of them.
    digits
        Decimals of the other numbers.

    Examples
    --------
    >>> from eegauth_lib.course import table
    >>> table(study.summary[["model", "eer"]], percent=["eer"])
    <...HTML object>
    """
    rates = frame.columns if percent is True else percent or []
    html = frame.to_html(
        formatters=dict.fromkeys(rates, "{:.1%}".format),
        float_format=f"{{:z.{digits}f}}".format,
        na_rep="–",
        index=not isinstance(frame.index, pd.RangeIndex),
        border=0,
    )
    display(HTML(html))


@cache
def say_our_warnings() -> None:
    """From now on, eegauth's warnings are sentences on the page, each shown once."""
    show_others = warnings.showwarning
    say_once = cache(say)

    def show(message: Warning | str, category: type[Warning], *where: Any, **more: Any) -> None:
        if category.__module__.startswith("eegauth_lib."):
            say_once(f"**Note.** {message}")
        else:
            show_others(message, category, *where, **more)

    warnings.showwarning = show


def _html(text: str) -> str:
    # People and channels are named by users' files, and such names must stay text.
    return re.sub(r"\*\*(.+?)\*\*", r"<strong>\1</strong>", escape(text))
