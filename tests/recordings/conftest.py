import zlib

import mne
import numpy as np
import pytest

from eegauth_lib.preprocessing import Preprocessing, raw_trials


@pytest.fixture
def make_raw():
    """White noise of 20 µV."""

    def make(channels=("C3", "Cz", "C4"), seconds=20, sfreq=160.0, seed=0):
        shape = len(channels), round(seconds * sfreq)
        signal = np.random.default_rng(seed).normal(0, 20e-6, shape)
        return mne.io.RawArray(signal, mne.create_info(list(channels), sfreq, "eeg"), verbose=False)

    return make


@pytest.fixture
def write_edf(tmp_path, make_raw):
    """Each name gets its own noise."""

    def write(name, raw=None, **options):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        raw = make_raw(seed=zlib.crc32(name.encode()), **options) if raw is None else raw
        raw.export(path, verbose="error")
        return path

    return write


@pytest.fixture
def cut():
    def trials_of(raw, **settings):
        settings = {"sfreq": raw.info["sfreq"], "ch_names": raw.ch_names} | settings
        return raw_trials(raw, Preprocessing(**settings))

    return trials_of
