"""Trials that are already cut: MNE Epochs and plain arrays."""

import hashlib
from collections.abc import Sequence

import mne
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..datasets.io.channels import channel_indices, volts_per
from ..datasets.io.dates import believable, moment_in
from ..datasets.io.formats import keep_eeg
from ..datasets.ordering import Choice, choice_items, in_time_order, sortable_dates
from ..errors import InputError
from .epoching import Window, cut_trials
from .quality import dropouts
from .settings import BAND, Preprocessing, check_rate
from .trials import Trials, fault_columns, split_by_fault, start_column


def array_trials(
    source: mne.BaseEpochs | np.ndarray,
    *,
    subject: ArrayLike | None = None,
    session: ArrayLike | None = None,
    run: ArrayLike | None = None,
    task: ArrayLike | None = None,
    sfreq: float | None = None,
    ch_names: Sequence[str] | None = None,
    unit: str = "V",
    channels: Choice = None,
    resample: float | None = None,
    band: tuple[float, float] = BAND,
    remove_mains: bool = True,
) -> Trials:
    """Filter and judge each trial on its own.

    `subject`, `session`, `run` and `task` are one label, or one for each trial. Epochs may carry
    them as metadata instead, and their task defaults to the event's name. An array of (n_trials,
    n_channels, n_times) needs `sfreq`, and is taken to be in time order within each run.
    """
    if isinstance(source, np.ndarray):
        epochs = _as_epochs(source, sfreq, ch_names, unit)
    else:
        epochs = source.copy().load_data()
    keep_eeg(epochs, "The input")
    rate = epochs.info["sfreq"]
    n_times = len(epochs.times)
    check_rate(rate, band, "The input")
    picks = channel_indices(choice_items(channels) or epochs.ch_names, epochs.ch_names, "The input")
    settings = Preprocessing(
        sfreq=resample or rate,
        ch_names=tuple(epochs.ch_names[pick] for pick in picks),
        trial_seconds=n_times / rate,
        band=band,
        remove_mains=remove_mains,
        baseline_seconds=0.0,
    )
    rows = _table(epochs, {"subject": subject, "session": session, "run": run, "task": task})

    signal = epochs.get_data(copy=False)
    X = np.empty((len(rows), len(picks), settings.n_times))
    faults, n_usable = [], 0
    digests = {name: hashlib.sha256() for name in rows["recording"].unique()}
    for index, name in zip(rows.index, rows["recording"], strict=True):
        trial = signal[index, picks]
        digests[name].update(trial.tobytes())
        whole = [Window(0, 0, n_times)]
        cut, (fault,) = cut_trials(trial, rate, whole, dropouts(trial, rate), settings)
        X[n_usable : n_usable + len(cut)] = cut
        n_usable += len(cut)
        faults.append(fault)
    checksums = {name: digest.hexdigest() for name, digest in digests.items()}
    table, dropped = split_by_fault(rows.assign(**fault_columns(faults, settings.ch_names)))
    return Trials(X[:n_usable], table, dropped, settings, checksums=checksums)


def _as_epochs(
    X: np.ndarray, sfreq: float | None, ch_names: Sequence[str] | None, unit: str
) -> mne.BaseEpochs:
    if X.ndim != 3 or not X.size or X.dtype.kind not in "fiu":
        raise InputError(
            f"The array holds {X.dtype} and has shape {X.shape}. "
            "Give real numbers, as (n_trials, n_channels, n_times)."
        )
    if not sfreq or not sfreq > 0:
        raise InputError("An array does not say its sampling rate. Give sfreq=, in Hz.")
    names = [f"Ch{n + 1}" for n in range(X.shape[1])] if ch_names is None else list(ch_names)
    if len(names) != X.shape[1] or len(set(names)) != len(names):
        raise InputError(f"Give ch_names= a different name for each of the {X.shape[1]} channels.")
    events = np.tile([0, 0, 1], (len(X), 1))
    events[:, 0] = np.arange(len(X)) * X.shape[2]
    info = mne.create_info(names, sfreq, "eeg")
    return mne.EpochsArray(X * volts_per(unit), info, events, event_id={"": 1}, verbose="error")


def _table(epochs: mne.BaseEpochs, given: dict[str, ArrayLike | None]) -> pd.DataFrame:
    """Indexed by epoch. Each person keeps their places in the input, with their trials in order."""
    event_names = {code: name for name, code in epochs.event_id.items()}
    labels = {"session": "1", "run": "1", "task": [event_names[c] for c in epochs.events[:, 2]]}
    if epochs.metadata is not None:
        labels |= {str(name).lower(): column for name, column in epochs.metadata.items()}
    rows = pd.DataFrame(index=range(len(epochs)))
    for name, values in given.items():
        column = np.asarray(labels.get(name) if values is None else values)
        if column.shape not in ((), (len(rows),)) or (name != "task" and pd.isna(column).any()):
            raise InputError(
                f"Give {name}= one label, or one for each of the {len(rows):,} trials, with none "
                f"missing. Epochs may have a {name!r} column in their metadata instead."
            )
        rows[name] = np.broadcast_to(column, len(rows)).astype(str)
    rows["session"] = rows["session"].map(sortable_dates(rows["session"]))
    rows["onset"] = epochs.events[:, 0] / epochs.info["sfreq"]
    rows["recording"] = rows["subject"] + "/" + rows["session"] + "/" + rows["run"]
    ranks = [
        pd.Categorical(rows[name], in_time_order(rows[name])).codes
        for name in ("subject", "session", "run")
    ]
    rows["position"] = rows.groupby(ranks).ngroup()
    sessions = rows["session"].unique().tolist()
    starts = believable([moment_in(label, needs_time=True) for label in sessions], sessions)
    rows["start"] = start_column(starts)[pd.factorize(rows["session"])[0]]
    order = np.empty(len(rows), int)
    order[np.argsort(ranks[0], kind="stable")] = np.lexsort((rows["onset"], rows["position"]))
    return rows.iloc[order]
