"""Trials that are already cut: MNE Epochs and plain arrays."""

import hashlib
from collections.abc import Sequence
from typing import Any

import mne
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._utils.memmap import Collector
from ..datasets.io.channels import channel_indices, volts_per
from ..datasets.io.dates import believable, moment_in
from ..datasets.io.formats import keep_eeg
from ..datasets.ordering import Choice, choice_items, in_time_order, sortable_dates
from ..errors import InputError
from .epoching import Window, cut_trials
from .quality import dropouts
from .settings import BAND, Preprocessing, check_rate, stated_band
from .trials import Trials, as_epochs, split_by_fault, start_column

FILTERED_APART = (
    "These trials came cut, so each was filtered on its own, which shrinks slow waves such as a "
    "P300. If they were filtered already, load them with band=None."
)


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
    band: Any = "auto",
    remove_mains: bool = True,
) -> Trials:
    """Filter, if need be, and judge each trial on its own. `load_trials` explains the options."""
    if isinstance(source, np.ndarray):
        epochs = _as_epochs(source, sfreq, ch_names, unit)
    else:
        epochs = source.copy().load_data()
    if not len(epochs):
        raise InputError("These Epochs are empty. Their drop_log tells what MNE rejected.")
    keep_eeg(epochs, "The input")
    rate = epochs.info["sfreq"]
    n_times = len(epochs.times)
    event_rate = _event_rate(epochs)
    given_band = stated_band(epochs.info, was_faster=event_rate > rate)
    if isinstance(band, str) and band == "auto":
        band = None if given_band else BAND
    check_rate(rate, band, "The input")
    picks = channel_indices(choice_items(channels) or epochs.ch_names, epochs.ch_names, "The input")
    names = tuple(epochs.ch_names[pick] for pick in picks)
    settings = Preprocessing(
        resample or rate,
        names,
        n_times / rate,
        band,
        remove_mains,
        baseline_seconds=0.0,
        tmin=epochs.tmin,
        given_band=given_band if band is None else None,
    )
    labels = {"subject": subject, "session": session, "run": run, "task": task}
    rows = _table(epochs, labels, _onsets(epochs, event_rate))

    signal = epochs.get_data(copy=False)
    whole = [Window(0, n_times)]
    guessed = np.zeros(n_times, bool)
    usable = Collector()
    faults = []
    for index in rows.index:
        trial = signal[index, picks]
        X, fault = cut_trials(trial, rate, whole, dropouts(trial, rate), settings, guessed)
        usable.append(X)
        faults += fault
    rows[["reason", "channel"]] = faults
    checksums = {
        str(name): hashlib.sha256(signal[np.ix_(own.index, picks)]).hexdigest()
        for name, own in rows.groupby("recording", sort=False)
    }
    notes = settings.notes or [FILTERED_APART]
    return Trials(usable.finish(), *split_by_fault(rows), settings, notes, checksums=checksums)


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
    n_trials, n_channels, _ = X.shape
    names = [f"Ch{n + 1}" for n in range(n_channels)] if ch_names is None else list(ch_names)
    if not len(names) == len(set(names)) == n_channels:
        raise InputError(f"Give ch_names= a different name for each of the {n_channels} channels.")
    return as_epochs(X * volts_per(unit), names, sfreq, np.full(n_trials, ""))


def _event_rate(epochs: mne.BaseEpochs) -> float:
    """The rate that events count at. It stays the recording's when Epochs are resampled.

    MNE tells it only by how long before an event it takes a mark of known time to lie.
    """
    one = epochs[:1]
    one.events[:, 0] = 1
    one.set_annotations(mne.Annotations(-1e3, 2e3, "all"), verbose="error")
    return round(-1 / (one.get_annotations_per_epoch()[0][0][0] + 1e3), 3)


def _onsets(epochs: mne.BaseEpochs, event_rate: float) -> np.ndarray:
    """Those of the events, unless they claim overlaps that the signal does not have.

    `EpochsArray` numbers its events 0, 1, 2 and so on, and such epochs are laid end to end.
    """
    onsets = epochs.events[:, 0] / event_rate
    rate = epochs.info["sfreq"]
    gaps = np.ceil(np.diff(onsets) * rate - 1e-3).astype(int)
    signal = epochs.get_data(copy=False)
    n_times = len(epochs.times)
    shared = [
        (signal[at, :, gap:], signal[at + 1, :, :-gap])
        for at, gap in enumerate(gaps)
        if 0 < gap < n_times - 1
    ]
    # The steps from sample to sample are the same whatever each epoch's baseline.
    if not shared or any(np.diff(a - b).std() < np.diff(a).std() / 10 for a, b in shared):
        return onsets
    return onsets.argsort().argsort() * n_times / rate


def _table(
    epochs: mne.BaseEpochs, given: dict[str, ArrayLike | None], onsets: np.ndarray
) -> pd.DataFrame:
    """Indexed by epoch. Each person keeps their places in the input, with their trials in order."""
    event_names = {code: name for name, code in epochs.event_id.items()}
    labels = {"session": "1", "run": "1", "task": [event_names[c] for c in epochs.events[:, 2]]}
    if epochs.metadata is not None:
        labels |= {str(name).lower(): column for name, column in epochs.metadata.items()}
    n_trials = len(epochs)
    rows = pd.DataFrame()
    for name, values in given.items():
        column = np.asarray(labels.get(name) if values is None else values)
        if column.shape not in ((), (n_trials,)) or (name != "task" and pd.isna(column).any()):
            raise InputError(
                f"Give {name}= one label, or one for each of the {n_trials:,} trials, with none "
                f"missing. Epochs may have a {name!r} column in their metadata instead."
            )
        rows[name] = np.broadcast_to(column, n_trials).astype(str)
    rows["session"] = rows["session"].map(sortable_dates(rows["session"]))
    rows["onset"] = onsets
    rows["recording"] = rows["subject"] + "/" + rows["session"] + "/" + rows["run"]
    ranks = [
        pd.Categorical(rows[name], in_time_order(rows[name])).codes
        for name in ("subject", "session", "run")
    ]
    rows["position"] = rows.groupby(ranks).ngroup()
    sessions = rows["session"].unique().tolist()
    starts = believable([moment_in(label, needs_time=True) for label in sessions], sessions)
    rows["start"] = start_column(starts)[pd.factorize(rows["session"])[0]]
    order = np.empty(n_trials, int)
    order[np.argsort(ranks[0], kind="stable")] = np.lexsort((rows["onset"], rows["position"]))
    return rows.iloc[order]
