"""One recording to its trials: the unit of streaming, caching and parallel work."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import mne
import numpy as np
import pandas as pd

from ..datasets.channels import locate_channels
from ..datasets.folders import single_recording
from ..datasets.mending import Remarks
from ..datasets.ordering import some
from ..datasets.recording import Recording
from ..errors import InputError
from . import quality
from .bridging import bridge_gaps, loss_notes
from .cutting import cut_trials
from .quality import Stretch
from .settings import Preprocessing, check_rate
from .trials import Trials, split_by_fault, start_column
from .windows import marked_stretches, plan_windows, skipped_stretches


def recording_trials(recording: Recording, preprocessing: Preprocessing) -> Trials:
    trials = raw_trials(
        recording.read(),
        preprocessing,
        subject=recording.subject,
        session=recording.session,
        run=recording.run,
        task=recording.task,
        name=recording.name,
        position=recording.position,
        start=recording.start,
    )
    checksums = {recording.name: recording.checksum}
    return replace(trials, simulated=recording.simulated, checksums=checksums)


def file_trials(
    path: str | Path,
    preprocessing: Preprocessing,
    sfreq: float | None = None,
    unit: str | None = None,
) -> Trials:
    """`sfreq` and `unit` serve a file that does not state its own."""
    recording = single_recording(Path(path).expanduser())
    return recording_trials(replace(recording, sfreq=sfreq, unit=unit), preprocessing)


def raw_trials(
    raw: mne.io.BaseRaw,
    preprocessing: Preprocessing,
    *,
    subject: str = "",
    session: str = "1",
    run: str = "1",
    task: str = "",
    name: str = "The recording",
    position: int = 0,
    start: datetime | None = None,
) -> Trials:
    """Match the channels, filter, resample, cut and judge. `raw` is left as it was."""
    sfreq = raw.info["sfreq"]
    check_rate(sfreq, preprocessing.band, name)
    signal = raw.get_data(channel_indices(preprocessing.ch_names, raw.ch_names, name))
    marked, dropouts = list(marked_stretches(raw)), quality.dropouts(signal, sfreq)
    span = quality.span_without_padding(raw.n_times, sfreq, dropouts + skipped_stretches(raw))
    windows, notes = plan_windows(raw, span, preprocessing)
    told = raw.info.get("temp")
    notes = [
        *(told.notes if isinstance(told, Remarks) else ()),
        *loss_notes(marked, raw.n_times),
        *notes,
    ]
    marked, guessed = bridge_gaps(signal, sfreq, marked, windows)
    X, faults = cut_trials(signal, sfreq, windows, marked + dropouts, preprocessing, guessed)

    rows = pd.DataFrame(
        {
            "subject": subject,
            "session": session,
            "run": run,
            "task": pd.Series([window.cue or task for window in windows], dtype=str),
            "onset": np.array([window.start for window in windows]) / sfreq,
            "recording": name,
            "position": position,
            "start": start_column([start] * len(windows)),
        }
    )
    table, dropped = split_by_fault(rows, faults, preprocessing.ch_names)
    if windows and not len(X):
        notes.append(_why_none_is_usable([f for f in faults if f], preprocessing.ch_names))
    return Trials(X, table, dropped, preprocessing, [f"{name}: {note}." for note in notes])


def channel_indices(wanted: Sequence[str], present: Sequence[str], name: str) -> list[int]:
    found = locate_channels(wanted, present)
    if missing := [channel for channel, at in zip(wanted, found, strict=True) if at is None]:
        raise InputError(
            f"{name} has no channel {some(missing)}; it has {some(present, 16)}. "
            "Use channels that every recording has, or with a saved model, its own headset."
        )
    return [at for at in found if at is not None]


def _why_none_is_usable(faults: list[Stretch], ch_names: Sequence[str]) -> str:
    reason, channel = Counter((f.reason, f.channel) for f in faults).most_common(1)[0][0]
    if reason == quality.IMPLAUSIBLE:
        low, high = (1e6 * volts for volts in quality.PLAUSIBLE_VOLTS)
        reason += f", outside {low:g} to {high:,g} µV; check the unit"
    elif channel is not None:
        reason += f", first in channel {ch_names[channel]}"
    return f"no usable trial ({reason})"
