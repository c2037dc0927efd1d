"""The feature kernel beside PyEMD with antropy, and beside modewise.

The signals are eegmmidb's if EEGAUTH_TEST_DATA names the real recordings, and simulated otherwise.
The peers stop at five IMFs, as we do, and compute no spectra.
"""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from scipy.signal import resample

from eegauth_lib import load_trials
from eegauth_lib.datasets import SimulatedCohort
from eegauth_lib.features import N_IMFS, feature_matrix, first_imfs, reference

from .table import Row, best_seconds

SFREQ = 160
#: Seconds, channels and sampling rate.
SHAPES = ((1, 2, 128), (1, 256, 1000), (10, 14, 256), (60, 256, 128), (60, 2, 1000))
FIRST_CALL = """
import time, numpy
from eegauth_lib.features import feature_matrix
start = time.perf_counter()
feature_matrix(numpy.ones((1, 1, 640)), 160)
print(time.perf_counter() - start)
"""


def measure() -> Iterator[Row]:
    X, label = _trials()
    # One signal from each trial, walking through the channels.
    signals = X[np.arange(len(X)), np.arange(len(X)) % X.shape[1]]
    yield _agreement(signals, label)
    yield from _per_core(signals, label)
    yield _two_cores(X)
    for shape in SHAPES:
        yield _other_shape(X, *shape)
    yield from _first_calls()


def _trials() -> tuple[np.ndarray, str]:
    if folder := os.environ.get("EEGAUTH_TEST_DATA"):
        return load_trials(Path(folder) / "eegmmidb", subjects="1-7").X, "eegmmidb"
    return load_trials(SimulatedCohort(n_people=4, n_channels=64)).X, "simulated"


def _ms_per_signal(job: Callable[[], object], n_signals: int, repeats: int = 1) -> float:
    """The least CPU time of some runs, which neither extra threads nor other programs flatter."""
    timings = []
    for _ in range(repeats):
        start = time.process_time()
        job()
        timings.append(time.process_time() - start)
    return 1e3 * min(timings) / n_signals


def _libraries(signals: np.ndarray) -> None:
    for signal in signals:
        for imf in reference.emd(signal, N_IMFS):
            reference.entropies(imf)


def _modewise_ms(signals: np.ndarray, sfreq: float) -> float | None:
    if not find_spec("modewise"):
        return None
    import modewise

    def decompose() -> None:
        for signal in 1e6 * signals:
            modewise.emd(signal[np.newaxis], sfreq, max_imfs=N_IMFS)

    return _ms_per_signal(decompose, len(signals), repeats=2)


def _versus(name: str, theirs: float | None, ours: float) -> str:
    if theirs is None:
        return f"{name} needs the bench extra"
    return f"{name} {theirs:,.1f} ms: {theirs / ours:.0f}×"


def _agreement(signals: np.ndarray, label: str) -> Row:
    X = signals[np.newaxis]
    ours, theirs = feature_matrix(X, SFREQ), reference.feature_matrix(X, SFREQ)
    close = np.isclose(ours, theirs, rtol=1e-6, atol=0)[..., :20]
    job = f"Entropies within 1e-6 of PyEMD and antropy ({label})"
    return Row(job, f"{close.sum():,} of {close.size:,}", "99%")


def _per_core(signals: np.ndarray, label: str) -> Iterator[Row]:
    n = len(signals)
    ours = _ms_per_signal(lambda: feature_matrix(signals[np.newaxis], SFREQ, threads=1), n, 9)
    peer = _versus("PyEMD + antropy", _ms_per_signal(lambda: _libraries(signals), n), ours)
    yield Row(f"40 features of 640 samples, one core ({label})", f"{ours:.3f} ms", "100×", peer)
    ours = _ms_per_signal(lambda: first_imfs(signals), n, 9)
    peer = _versus("modewise", _modewise_ms(signals, SFREQ), ours)
    yield Row(f"Five IMFs of 640 samples, one core ({label})", f"{ours:.3f} ms", "5×", peer)


def _two_cores(X: np.ndarray) -> Row:
    one, two = (best_seconds(partial(feature_matrix, X[:100], SFREQ, threads=n)) for n in (1, 2))
    return Row("40 features, two cores against one", f"{one / two:.2f}×", "1.8×")


def _other_shape(X: np.ndarray, seconds: int, n_channels: int, sfreq: int) -> Row:
    """Trials joined end to end and resampled. The peers get a few of the channels."""
    joined = np.resize(X.transpose(1, 0, 2), (n_channels, seconds * SFREQ))
    trial = resample(joined, seconds * sfreq, axis=1)
    features = partial(feature_matrix, trial[np.newaxis], sfreq, threads=1)
    tracemalloc.start()
    features()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    ours = _ms_per_signal(features, n_channels, 2)
    few = trial[: 1 if seconds == 60 else 8]
    peers = (
        _versus("PyEMD + antropy", _ms_per_signal(lambda: _libraries(few), len(few)), ours),
        _versus("modewise (IMFs only)", _modewise_ms(few, sfreq), ours),
    )
    job = f"40 features per channel of one trial: {seconds} s, {n_channels} channels, {sfreq:,} Hz"
    return Row(job, f"{ours:.2f} ms, {peak / 1e6:.0f} MB", "ahead", "; ".join(peers))


def _first_calls() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as cache:
        for job, target in (("compiling", "15 s"), ("compiled before", "")):
            seconds = subprocess.check_output(
                [sys.executable, "-c", FIRST_CALL], env=os.environ | {"NUMBA_CACHE_DIR": cache}
            )
            yield Row(f"First features in a process, {job}", f"{float(seconds):.1f} s", target)
