"""Fitting, enrolling and verifying from Python, on 64 simulated channels."""

import copy
from collections.abc import Iterator
from functools import partial

from eegauth_lib import load_trials, make_authenticator
from eegauth_lib.datasets import SimulatedCohort

from .table import Row, best_seconds

PEER = "tangent-lr"


def measure() -> Iterator[Row]:
    trials = load_trials(SimulatedCohort(n_people=21, n_runs=1, n_channels=64))
    person = trials.table["subject"].factorize()[0]
    fit, verify = {}, {}
    for name in (PEER, "vubm", "vubm-entropy", "cnn"):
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
    seconds = best_seconds(lambda: copy.deepcopy(twenty).enrol(trials[person == 20]), 1)
    yield Row("Add a person to a `vubm` of 20", f"{seconds:.1f} s", "10 s")
