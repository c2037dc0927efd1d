"""Cuts one recording into trials and lists them, and joins a cohort's listings into tables."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..datasets.channels import channel_indices
from ..datasets.mending import Remarks
from ..datasets.recording import Recording
from . import quality
from .bridging import bridge_gaps, loss_notes
from .cohort import Cohort
from .cutting import cut_trials
from .quality import Stretch
from .settings import Preprocessing, check_rate
from .trials import Trials, extra_column, fault_columns, split_by_fault, start_column
from .windows import marked_stretches, plan_windows

#: A recording's notes, and a value of each of COLUMNS for each trial. Plain enough for JSON.
Listing = dict[str, list[Any]]
COLUMNS = {"task": str, "onset": float, "reason": str, "channel": str}
FIRST_COLUMNS = ["subject", "session", "run", "task", "onset"]


def cut_recording(recording: Recording, settings: Preprocessing) -> tuple[np.ndarray, Listing]:
    """Match the channels, filter, resample, cut and judge. The array has the usable trials."""
    raw = recording.read()
    sfreq = raw.info["sfreq"]
    check_rate(sfreq, settings.band, recording.name)
    signal = raw.get_data(channel_indices(settings.ch_names, raw.ch_names, recording.name))
    marked = list(marked_stretches(raw))
    dropouts = quality.dropouts(signal, sfreq)
    windows, notes = plan_windows(raw, dropouts, settings)
    told = raw.info.get("temp")
    notes = [
        *(told.notes if isinstance(told, Remarks) else ()),
        *loss_notes(marked, raw.n_times),
        *notes,
    ]
    marked, guessed = bridge_gaps(signal, sfreq, marked, windows)
    X, faults = cut_trials(signal, sfreq, windows, marked + dropouts, settings, guessed)
    if windows and not len(X):
        notes.append(_why_none_is_usable([f for f in faults if f], settings.ch_names))
    return X, {
        "task": [window.cue or recording.task for window in windows],
        "onset": [window.start / sfreq for window in windows],
        **fault_columns(faults, settings.ch_names),
        "notes": [f"{recording.name}: {note}." for note in notes],
    }


def tabulate(cohort: Cohort, listings: Sequence[Listing]) -> Trials:
    """The trials of a listing for each recording, as yet without their signal."""
    recordings = cohort.recordings
    labels = pd.DataFrame(
        [(r.person, r.session, r.run, r.name, r.position) for r in recordings],
        columns=["subject", "session", "run", "recording", "position"],
    ).assign(start=start_column([recording.start for recording in recordings]))
    if not all(recording.session_is_day for recording in recordings):
        labels["session_is_day"] = False
    extras = pd.DataFrame([dict(recording.extras) for recording in recordings], dtype=str)
    labels = labels.join(extras.fillna("").rename(columns=extra_column))
    rows = labels.loc[labels.index.repeat([len(listing["onset"]) for listing in listings])]
    listed = {name: [value for each in listings for value in each[name]] for name in COLUMNS}
    rows = rows.assign(**listed).astype(COLUMNS)
    table, dropped = split_by_fault(rows[[*FIRST_COLUMNS, *rows.columns.drop(FIRST_COLUMNS)]])
    return Trials(
        np.empty((len(table), 0, 0)),
        table,
        dropped,
        cohort.preprocessing,
        cohort.notes + [note for listing in listings for note in listing["notes"]],
        cohort.simulated,
        cohort.checksums,
        origin=cohort.origin,
        without_trials=tuple(sorted(cohort.people - set(rows["subject"].unique()))),
    )


def _why_none_is_usable(faults: list[Stretch], ch_names: Sequence[str]) -> str:
    (reason, channel), count = Counter((f.reason, f.channel) for f in faults).most_common(1)[0]
    if reason == quality.IMPLAUSIBLE:
        low, high = (1e6 * volts for volts in quality.PLAUSIBLE_VOLTS)
        reason += f", outside {low:g} to {high:,g} µV; check the unit"
    elif channel is not None:
        reason += f", first in channel {ch_names[channel]}"
    if count < len(faults):
        reason = f"{count} of {len(faults)}: {reason}"
    return f"no usable trial ({reason})"
