"""Trials, with the table that says whose they are."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd

from ..datasets.channels import channel_indices
from ..datasets.ordering import Choice, choice_items, some
from ..errors import InputError
from .quality import Stretch
from .settings import Preprocessing


@dataclass(frozen=True, eq=False, repr=False)
class Trials:
    """`X` is (n_trials, n_channels, n_times), preprocessed, in volts, with a row of `table` each.

    The table's columns are `subject`, `session`, `run`, `task`, `onset` (seconds into the
    recording), `recording` (its name), `position` (the recording's place in the cohort) and
    `start` (when the recording began, if a real clock says). Rows are in time order within each
    person. `dropped` lists the unusable trials, with a `reason` and the first `channel` at fault.

    Within a study, `features` holds what was computed from `X`, by name. Both may then lie on
    disk, and `X` has no samples unless a model reads them.
    """

    X: np.ndarray
    table: pd.DataFrame
    dropped: pd.DataFrame
    preprocessing: Preprocessing
    notes: list[str] = field(default_factory=list)
    simulated: bool = False
    checksums: dict[str, str] = field(default_factory=dict)  # by recording
    features: dict[str, np.ndarray] = field(default_factory=dict)
    without_trials: tuple[str, ...] = ()  # the people whose recordings gave none at all

    @property
    def sfreq(self) -> float:
        return self.preprocessing.sfreq

    @property
    def ch_names(self) -> list[str]:
        return list(self.preprocessing.ch_names)

    @property
    def people(self) -> set[str]:
        """Everyone who was recorded, even if none of their trials is usable."""
        return {*map(str, self.timeline()["subject"].unique()), *self.without_trials}

    def __len__(self) -> int:
        return len(self.X)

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

    def pick(self, channels: Choice) -> "Trials":
        """These channels, in this order. Trials that another channel spoilt stay dropped."""
        picks = channel_indices(choice_items(channels), self.ch_names, "This cohort")
        picks = list(dict.fromkeys(picks))
        if not picks:
            raise InputError(f"Pick at least one channel, from {some(self.ch_names, 64)}.")
        settings = replace(self.preprocessing, ch_names=tuple(self.ch_names[at] for at in picks))
        return replace(self, X=self.X[:, picks], preprocessing=settings, features={})

    def timeline(self) -> pd.DataFrame:
        """Usable and unusable trials together, in time order within each person.

        Adds `usable`, and `row`: the trial's index into `X`, or -1.
        """
        table, dropped = self.table, self.dropped
        if len(dropped):  # someone who was renamed is renamed in their recordings' dropped trials
            pairs = table[["recording", "subject"]].drop_duplicates()
            owner = dict(pairs.drop_duplicates("recording", keep=False).to_numpy())
            labels = zip(dropped["recording"], dropped["subject"], strict=True)
            dropped = dropped.assign(subject=[owner.get(name, old) for name, old in labels])
        dropped = dropped.drop(columns=["reason", "channel"], errors="ignore")
        together = pd.concat(
            [
                table.assign(usable=True, row=np.arange(len(table))),
                dropped.assign(usable=False, row=-1),
            ]
        )
        return together.sort_values(["position", "onset"], kind="stable", ignore_index=True)

    def __repr__(self) -> str:
        return (
            f"<Trials: {len(self):,} of {self.preprocessing.trial_seconds:g} s from "
            f"{self.table['subject'].nunique()} {'simulated ' * self.simulated}people, "
            f"{len(self.ch_names)} channels at {self.sfreq:g} Hz; {len(self.dropped):,} dropped>"
        )


def start_column(starts: Sequence[datetime | None]) -> np.ndarray:
    return np.array([start and start.replace(tzinfo=None) for start in starts], "datetime64[s]")


def fault_columns(
    faults: Sequence[Stretch | None], ch_names: Sequence[str]
) -> dict[str, list[str]]:
    return {
        "reason": [fault.reason if fault else "" for fault in faults],
        "channel": [ch_names[f.channel] if f and f.channel is not None else "" for f in faults],
    }


def split_by_fault(rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The trial table and the dropped table, from rows that have the `fault_columns`."""
    usable = rows["reason"] == ""
    table = rows[usable].drop(columns=["reason", "channel"])
    return table.reset_index(drop=True), rows[~usable].reset_index(drop=True)
