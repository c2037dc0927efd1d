"""Trials, with the table that says whose they are."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from html import escape
from typing import Any

import mne
import numpy as np
import pandas as pd

from ..datasets.io.channels import channel_indices, with_montage
from ..datasets.ordering import Choice, choice_items
from ..errors import InputError, some
from .settings import Preprocessing

#: The columns that trial tables and score tables have of themselves. Any other is an extra label.
OWN_COLUMNS = {
    *("subject", "session", "run", "task", "onset", "recording", "position", "start", "channel"),
    *("session_is_day", "usable", "row", "model", "fold", "claimed", "actual", "kind", "trial"),
    *("file", "day", "delay", "reason", "score", "threshold", "accepted", "llr", "probe_weight"),
}


@dataclass(frozen=True, eq=False, repr=False)
class Trials:
    """Preprocessed trials, with a table that says whose they are. `load_trials` makes them.

    ``trials[selection]`` selects by mask, indices or slice, and keeps the table in step.

    Parameters
    ----------
    X
        (n_trials, n_channels, n_times), preprocessed, in volts.
    table
        A row for each trial, in time order within each person. The columns are `subject`,
        `session`, `run`, `task`, `onset` (seconds into the recording), `recording` (its name),
        `position` (the recording's place in the cohort) and `start` (when the recording began, if a
        real clock says), and then any further labels from recordings.csv or participants.tsv.
    dropped
        The same for the unusable trials, with a `reason` and the first `channel` at fault.
    preprocessing
        The settings that made them.
    notes
        What was mended, resampled or left out on the way.
    simulated
        Whether any recording is simulated.
    checksums
        Each recording's SHA-256, by its name.
    features
        What was already computed from `X`, by name. Within a study both may lie on disk, and `X` is
        kept only if a model reads it.
    without_trials
        The people whose recordings gave no trial at all.
    origin
        The source's name, and the choices that were made of it.
    is_checked
        Whether a study has searched them for copies and faults, so that its models need not.

    Examples
    --------
    >>> trials.X.shape
    (192, 4, 640)
    >>> trials[trials.table["run"] == "1"].pick("C3,C4")
    <Trials: 64 of 4 s from 8 simulated people, 2 channels at 160 Hz; 0 dropped>
    """

    X: np.ndarray
    table: pd.DataFrame
    dropped: pd.DataFrame
    preprocessing: Preprocessing
    notes: list[str] = field(default_factory=list)
    simulated: bool = False
    checksums: dict[str, str] = field(default_factory=dict)
    features: dict[str, np.ndarray] = field(default_factory=dict)
    without_trials: tuple[str, ...] = ()
    origin: dict[str, Any] = field(default_factory=dict)
    is_checked: bool = False

    @property
    def sfreq(self) -> float:
        """The sampling rate, in Hz."""
        return self.preprocessing.sfreq

    @property
    def ch_names(self) -> list[str]:
        """The channels, in the order of `X`."""
        return list(self.preprocessing.ch_names)

    @property
    def people(self) -> set[str]:
        """Everyone who was recorded, even if none of their trials is usable."""
        return {*map(str, self.timeline()["subject"].unique()), *self.without_trials}

    @property
    def extra_columns(self) -> list[str]:
        return [str(name) for name in self.table.columns if name not in OWN_COLUMNS]

    @property
    def identity(self) -> Any:
        """Equal if the signals, the labels and the preprocessing are, given a study's `origin`."""
        return self.origin, self.timeline().to_csv(), self.preprocessing

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, selection: Any) -> "Trials":
        """Select by mask, indices or slice. Dropped trials stay with their recording, or with
        their person if the recording had no usable trial."""
        rows = np.atleast_1d(np.arange(len(self))[selection])
        table = self.table.iloc[rows].reset_index(drop=True)
        dropped = self.dropped
        wholly_lost = ~dropped["recording"].isin(self.table["recording"])
        dropped = dropped[
            dropped["recording"].isin(table["recording"])
            | wholly_lost & dropped["subject"].isin(table["subject"])
        ].reset_index(drop=True)
        kept = {*table["recording"].unique(), *dropped["recording"].unique()}
        return replace(
            self,
            X=self.X[rows],
            table=table,
            dropped=dropped,
            checksums={name: value for name, value in self.checksums.items() if name in kept},
            features={name: values[rows] for name, values in self.features.items()},
            without_trials=(),
        )

    def of(self, scores: pd.DataFrame | pd.Series) -> "Trials":
        """The trials behind rows of a study's score table, in their order, one for each.

        Parameters
        ----------
        scores
            Whole rows of `Study.scores`, or one row. None may be of a dropped trial.
        """
        rows = scores.to_frame().T if isinstance(scores, pd.Series) else scores
        if not {"file", "onset"} <= set(rows.columns):
            raise InputError(
                "These scores do not say each probe's file and onset. Give whole rows of a study's "
                "scores. If it is from release 0.1, run it again."
            )
        return self.at(rows["file"], rows["onset"])

    def at(self, files: Any, onsets: Any) -> "Trials":
        """The trials that start at these places.

        Parameters
        ----------
        files, onsets
            For each trial, its recording's name and its onset in seconds.
        """
        wanted = _places(files, onsets)
        known = _places(self.table["recording"], self.table["onset"])
        if not known.is_unique:
            raise InputError("Several of these trials share a recording and an onset.")
        found = known.get_indexer(wanted)
        if len(missing := wanted[found < 0]):
            first = "{} at {:g} s".format(*missing[0])
            if missing.isin(_places(self.dropped["recording"], self.dropped["onset"])).all():
                raise InputError(
                    f"{len(missing):,} of these rows are of dropped trials, which have no signal, "
                    f"such as {first}. Leave them out: scores[scores['reason'] == '']."
                )
            raise InputError(
                f"These trials have none of {first}. Load the study's source with its options."
            )
        return replace(self[found], dropped=self.dropped[:0])

    def of_people(self, people: Collection[str]) -> "Trials":
        """The trials of some people.

        Parameters
        ----------
        people
            A list or set of names, as in the column `subject`.
        """
        return self[self.table["subject"].astype(str).isin(people)]

    def dropped_reasons(self) -> list[str]:
        """Why each of `dropped` is unusable, as in "flat on TP9"."""
        faults = self.dropped.reindex(columns=["reason", "channel"], fill_value="").to_numpy()
        return [" on ".join(filter(None, fault)) for fault in faults]

    def tasks(self) -> Iterator[set[str]]:
        yield {*self.table["task"].unique(), *self.dropped["task"].unique()}

    def to_epochs(self) -> "mne.EpochsArray":
        """A copy as MNE's Epochs, with a montage where the names allow and `table` as metadata."""
        tasks = self.table["task"].replace("", "trial")
        epochs = as_epochs(np.array(self.X), self.ch_names, self.sfreq, tasks)
        epochs.shift_time(self.preprocessing.tmin)
        epochs.info["description"] = "simulated" if self.simulated else None
        with mne.use_log_level("error"):
            epochs.metadata = self.table.copy()
        return with_montage(epochs)

    def pick(self, channels: Choice) -> "Trials":
        """The same trials on fewer channels. Those that another channel spoilt stay dropped.

        Parameters
        ----------
        channels
            In the order wanted, as ``["C3", "C4"]`` or ``"C3,C4"``.
        """
        names = self.ch_names
        picks = list(dict.fromkeys(channel_indices(choice_items(channels), names, "This cohort")))
        if not picks:
            raise InputError(f"Pick at least one channel, from {some(names, 64)}.")
        settings = replace(self.preprocessing, ch_names=tuple(names[at] for at in picks))
        return replace(self, X=self.X[:, picks], preprocessing=settings, features={})

    def timeline(self) -> pd.DataFrame:
        """Usable and unusable trials together, in time order within each person.

        Returns
        -------
        DataFrame
            The columns of `table`, and `usable`, the `reason` if not, and `row`: the trial's index
            into `X`, or -1.
        """
        table, dropped = self.table, self.dropped
        if len(dropped):  # someone who was renamed is renamed in their recordings' dropped trials
            pairs = table[["recording", "subject"]].drop_duplicates()
            owner = dict(pairs.drop_duplicates("recording", keep=False).to_numpy())
            subjects = map(owner.get, dropped["recording"], dropped["subject"])
            dropped = dropped.assign(subject=list(subjects))
        usable = table.assign(reason="", usable=True, row=np.arange(len(table)))
        unusable = dropped.drop(columns="channel", errors="ignore").assign(usable=False, row=-1)
        return pd.concat([usable, unusable]).sort_values(
            ["position", "onset"], kind="stable", ignore_index=True
        )

    def __repr__(self) -> str:
        n_people = self.table["subject"].nunique()
        people = "person" if n_people == 1 else "people"
        if self.simulated:
            people = f"simulated {people}"
        return (
            f"<Trials: {len(self):,} of {self.preprocessing.trial_seconds:g} s from "
            f"{n_people} {people}, "
            f"{len(self.ch_names)} channels at {self.sfreq:g} Hz; {len(self.dropped):,} dropped>"
        )

    def _repr_html_(self) -> str:
        def listed(labels: pd.Series) -> str:
            return some(labels.unique(), 3)

        people = self.timeline().groupby("subject", sort=False)
        table = people["usable"].sum().to_frame()
        table["dropped"] = people.size() - table["usable"]
        table["recordings"] = people["recording"].nunique()
        table["sessions"] = people["session"].agg(listed)
        table["tasks"] = people["task"].agg(listed)
        signal = f"{some(self.ch_names, 16)}; {self.preprocessing.describe_filter()}"
        rows = table.reset_index(names="person").to_html(index=False, max_rows=12)
        return f"<p><b>{escape(repr(self)[1:-1])}</b><br>{escape(signal)}</p>{rows}"


def extra_column(name: str) -> str:
    """A user's column goes by its own name, unless that is one of ours."""
    return f"own {name}" if name in OWN_COLUMNS else name


def start_column(starts: Sequence[datetime | None]) -> np.ndarray:
    return np.array([start and start.replace(tzinfo=None) for start in starts], "datetime64[s]")


def split_by_fault(rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The trial table and the dropped table, from rows that have a `reason` and a `channel`."""
    first = ["subject", "session", "run", "task", "onset"]
    rows = rows[[*first, *rows.columns.drop(first)]]
    usable = rows["reason"] == ""
    table = rows[usable].drop(columns=["reason", "channel"])
    return table.reset_index(drop=True), rows[~usable].reset_index(drop=True)


def as_epochs(X: np.ndarray, ch_names: list[str], sfreq: float, tasks: Any) -> "mne.EpochsArray":
    """Trials that follow one another, with each one's task as its event."""
    codes, names = pd.factorize(tasks)
    events = np.c_[np.arange(len(X)) * X.shape[-1], 0 * codes, codes + 1]
    event_id = {str(name): code for code, name in enumerate(names, 1)}
    info = mne.create_info(ch_names, sfreq, "eeg")
    return mne.EpochsArray(X, info, events, event_id=event_id, verbose="error")


def _places(files: Any, onsets: Any) -> pd.MultiIndex:
    return pd.MultiIndex.from_arrays([np.asarray(files, str), np.asarray(onsets, float).round(6)])
