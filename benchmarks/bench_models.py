"""Fitting, enrolling and verifying from Python, on 64 simulated channels."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial

import numpy as np

from eegauth_lib import Trials, load_trials, make_authenticator
from eegauth_lib.datasets import SimulatedCohort
from eegauth_lib.features.covariance import (
    band_covariances,
    reference_whitener,
    short_time_spectra,
    tangent_vectors,
    unpack,
)
from eegauth_lib.models import Authenticator

from .table import Row, best_seconds

PEER = "tangent-lr"


def measure() -> Iterator[Row]:
    trials = load_trials(SimulatedCohort(n_people=23, n_runs=1, n_channels=64))
    person = trials.table["subject"].factorize()[0]
    fit, verify = {}, {}
    for name in (PEER, "vubm", "vubm-entropy", "cnn", "twin"):
        auth = make_authenticator(name)
        fit[name] = best_seconds(partial(auth.fit, trials[person < 18]), 1)
        verify[name] = best_seconds(partial(auth.verify, trials.X[:1], auth.classes_[0]), 30)
        if name == PEER:
            continue
        is_default = name == "vubm"
        yield Row(
            f"Fit `{name}`, threshold included: 18 people",
            f"{fit[name]:.1f} s",
            "15 s" * is_default,
            f"`{PEER}` {fit[PEER]:.1f} s ({fit[PEER] / fit[name]:.1f}×)",
        )
        yield Row(
            f"Verify one 4 s trial with `{name}`",
            f"{1000 * verify[name]:.1f} ms",
            "20 ms" * is_default,
            f"`{PEER}` {1000 * verify[PEER]:.1f} ms ({verify[PEER] / verify[name]:.1f}×)",
        )
    twenty = make_authenticator("vubm").fit(trials[person < 20])
    seconds = seconds_to_enrol(twenty, [trials[person == k] for k in (20, 21, 22)])
    yield Row("Add a person to a `vubm` of 20", f"{seconds:.2f} s", "0.2 s")
    yield from _own_code_against_libraries(trials[:60])


def seconds_to_enrol(auth: Authenticator, people: list[Trials]) -> float:
    return min(best_seconds(partial(auth.enrol, person), 1) for person in people)


def _own_code_against_libraries(trials: Trials) -> Iterator[Row]:
    """Why the front end calls neither SciPy's STFT nor pyRiemann's tangent space."""
    from pyriemann.tangentspace import tangent_space
    from scipy.signal import ShortTimeFFT

    second = round(trials.sfreq)
    stft = ShortTimeFFT(np.hanning(second + 1)[:-1], second // 4, trials.sfreq)
    ours = best_seconds(lambda: [short_time_spectra(x, trials.sfreq) for x in trials.X])
    theirs = best_seconds(lambda: [stft.stft(x, p0=2, p1=15) for x in trials.X])
    yield _against("Short-time spectra of 60 trials", ours, "SciPy", theirs)

    packed = band_covariances(trials.X, trials.sfreq)
    whitener, matrices = reference_whitener(packed), unpack(packed).swapaxes(0, 1)
    ours = best_seconds(partial(tangent_vectors, packed, whitener))
    theirs = best_seconds(lambda: [tangent_space(band, band.mean(axis=0)) for band in matrices])
    yield _against("Tangent vectors of 60 trials", ours, "pyRiemann", theirs)
    ours, theirs = (
        best_seconds(
            partial(subprocess.run, [sys.executable, "-c", f"import {module}"], check=True)
        )
        for module in ("eegauth_lib.models.catalogue", "pyriemann.tangentspace")
    )
    yield _against("Importing the models", ours, "pyRiemann", theirs)


def _against(job: str, ours: float, peer: str, theirs: float) -> Row:
    return Row(
        job, f"{1000 * ours:,.0f} ms", "", f"{peer} {1000 * theirs:,.0f} ms ({theirs / ours:.1f}×)"
    )
