from contextlib import ExitStack, closing
from functools import cache

import pytest
from eegauth_dashboard.live import replay
from eegauth_dashboard.live.practical import Options, Practical

from eegauth_lib import fit_background, load_trials
from eegauth_lib.datasets import SimulatedCohort
from tests.support.headset import private_session
from tests.support.lab import Lab

CLASS = SimulatedCohort(n_people=6, n_runs=4, n_channels=8, n_trials=8)
OTHERS = SimulatedCohort(n_people=16, n_runs=2, n_channels=8, n_trials=5, seed=3)


@pytest.fixture(scope="session", autouse=True)
def confined(tmp_path_factory):
    private_session(tmp_path_factory.mktemp("lsl"))


@pytest.fixture(scope="session")
def eeg():
    """A simulated person's run, without its cues."""
    read = cache(lambda person, run: CLASS.recordings()[4 * person + run].read())
    return lambda person, run: read(person, run).copy().set_annotations(None)


@pytest.fixture(scope="session")
def loops(eeg):
    """Microvolts for a headset to repeat, each just as long as the recording that is made of it.

    A real clock decides where a recording starts. This way, it holds the same samples regardless.
    """
    stretches = {"fox enrols": (0, 0, 60), "fox tries": (0, 3, 20), "owl tries": (1, 3, 20)}
    return {
        name: 1e6 * eeg(person, run).get_data(stop=160 * seconds)
        for name, (person, run, seconds) in stretches.items()
    }


@pytest.fixture(scope="session")
def background(tmp_path_factory):
    file = tmp_path_factory.mktemp("background") / "room.background"
    fit_background(load_trials(OTHERS, events=()), target_far=0.05).save(file)
    return str(file)


@pytest.fixture
def lab(monkeypatch):
    monkeypatch.setattr(replay, "OTHERS", OTHERS)  # fewer, and so quicker to fit
    return Lab(monkeypatch)


@pytest.fixture
def started(lab, tmp_path):
    """Starts a practical in the `lab`, and runs it until it has judged its stream."""
    with ExitStack() as stack:

        def start(**options):
            practical = Practical(Options(**{"out": tmp_path} | options))
            lab.practical = stack.enter_context(closing(practical))
            lab.run_until(lambda: practical.preview or practical.stream_fault)
            return practical

        yield start
