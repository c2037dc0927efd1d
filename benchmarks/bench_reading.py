"""Reading and preprocessing, in each kind of file, and the search for copies."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import mne
import numpy as np
import pandas as pd

from eegauth_lib import load_trials
from eegauth_lib.constants import BAND
from eegauth_lib.preprocessing.fingerprints import fingerprint, repeats

from .table import Row, best_seconds

MUSE = ["TP9", "AF7", "AF8", "TP10"]


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for label, path in write_files(Path(folder)):
            ours = best_seconds(partial(load_trials, path), 5)
            theirs = best_seconds(partial(_with_mne, path), 5)
            peer = f"MNE {1000 * theirs:,.0f} ms ({theirs / ours:.1f}×)"
            yield Row(f"`load_trials`: {label}", f"{1000 * ours:,.0f} ms", "", peer)
    for n_trials in (4_500, 45_000):
        seconds = best_seconds(partial(_find_copies, n_trials), 1)
        yield Row(f"Copies among {n_trials:,} trials of noise", f"{seconds:.1f} s", "linear time")


def write_files(folder: Path) -> Iterator[tuple[str, Path]]:
    for suffix, n_channels, sfreq, minutes in [
        ("edf", 4, 256, 2),
        ("edf", 64, 160, 2),
        ("fif", 64, 1000, 10),
        ("csv", 4, 256, 2),
        ("csv", 4, 256, 60),
    ]:
        names = MUSE if n_channels == 4 else [f"E{number}" for number in range(n_channels)]
        signal = np.random.default_rng(0).normal(0, 2e-5, (n_channels, 60 * minutes * sfreq))
        raw = mne.io.RawArray(signal, mne.create_info(names, sfreq, "eeg"), verbose="error")
        path = folder / f"{n_channels}-{minutes}_raw.{suffix}"
        if suffix == "csv":
            frame = pd.DataFrame(1e6 * signal.T, columns=names).assign(timestamps=1.7e9 + raw.times)
            frame.to_csv(path, index=False, float_format="%.3f")
        else:
            (raw.save if suffix == "fif" else raw.export)(path, verbose="error")
        yield f"{suffix.upper()}, {minutes} minutes of {n_channels} channels at {sfreq:,} Hz", path


def _with_mne(path: Path) -> None:
    with mne.use_log_level("error"):
        if path.suffix == ".csv":
            raw = mne.io.RawArray(
                pd.read_csv(path)[MUSE].to_numpy().T / 1e6, mne.create_info(MUSE, 256, "eeg")
            )
        else:
            raw = mne.io.read_raw(path, preload=True)
        mne.make_fixed_length_epochs(raw.filter(*BAND).notch_filter([50, 60]), 4, preload=True)


def _find_copies(n_trials: int) -> None:
    rng, trial = np.random.default_rng(0), np.arange(n_trials)
    marks = [fingerprint(rng.normal(size=(15, 3, 640)), 160, BAND) for _ in trial[::15]]
    repeats(np.concatenate(marks), trial // 15, trial % 15 * 4.0)
