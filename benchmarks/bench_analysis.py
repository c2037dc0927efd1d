"""Sweeps, controls, tracing, export and MOABB, on a small and a large simulated cohort."""

import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import mne
from moabb.datasets.fake import FakeDataset
from moabb.paradigms import LeftRightImagery

from eegauth_lib import evaluation, load_study, load_trials, run_study, sweep
from eegauth_lib.datasets import SimulatedCohort
from eegauth_lib.datasets.cohorts.simulated import ELECTRODES

from .process import eegauth
from .table import Row, best_seconds

SIZES = [2, 4, 6, 10, 15]
PAIRS_OF_VALUES = {
    "trial_seconds": [2, 4],
    "enrol_days": [1, 2],
    "channels": [["C3", "C4"], ["Fz", "Oz"]],
    "band": ["alpha", "beta"],
    "people": [8, 12],
    "background_size": [4, 6],
    "n_components": [1, 2],
}


def measure() -> Iterator[Row]:
    for n_people, n_channels in ((12, 4), (60, 16)):
        with tempfile.TemporaryDirectory() as scratch:
            cohort = SimulatedCohort(n_people=n_people, n_channels=n_channels)
            rows = _rows(cohort.save(Path(scratch, "data")), Path(scratch))
            for job, *rest in (*rows, _other_sweeps(cohort), _moabb(n_people, n_channels)):
                yield Row(f"{n_people} people, {n_channels} channels: {job}", *rest)


def _rows(source: Path, folder: Path) -> Iterator[Row]:
    def seconds(command: str, *arguments: object, out: str, cache: str = "cache") -> float:
        return eegauth(command, *arguments, "--out", folder / out, cache=folder / cache).seconds

    study = seconds("run", source, "--no-progress", out="study", cache="first")
    sizes = f"--vary=enrol-trials={','.join(map(str, SIZES))}"
    five = seconds("sweep", source, sizes, "--no-progress", out="sizes")
    yield Row(
        "`eegauth sweep` of five enrolment sizes, empty cache",
        f"{five:.1f} s, or {five / study:.1f} studies",
        "3 studies",
    )
    yield Row(
        "the same again, which resumes",
        f"{seconds('sweep', source, sizes, '--no-progress', out='sizes'):.1f} s",
    )
    trials = load_trials(source)
    one = best_seconds(partial(run_study, trials), 2)
    start = time.perf_counter()
    sweep(trials, "enrol_trials", SIZES)
    five = time.perf_counter() - start
    yield Row(
        "`sweep` of those sizes, full cache",
        f"{five:.1f} s, or {five / one:.1f} studies",
        "3 studies",
    )
    controls = seconds("sweep", source, "--vary=control", "--no-progress", out="controls")
    yield Row("`eegauth sweep` of the twelve controls", f"{controls:.0f} s")
    yield Row("`eegauth export`", f"{seconds('export', folder / 'study', out='paper'):.1f} s")
    yield Row(
        "`eegauth explain`",
        f"{seconds('explain', folder / 'study', source, out='probe.pdf'):.1f} s",
    )
    scores = load_study(folder / "study").scores
    calls: dict[str, Callable[[], object]] = {
        "`cmc`": partial(evaluation.cmc, scores),
        "`summarise` by task": partial(evaluation.summarise, scores, by="task"),
        "`trials.of` 1,000 rows": partial(trials.of, scores.query("reason == ''").sample(1000)),
    }
    yield _quick_calls(calls)
    clocked = scores.assign(delay=60 * scores["onset"])
    calls = {
        "`password_table`": partial(evaluation.password_table, scores, "left fist"),
        "`error_by_delay`": partial(evaluation.error_by_delay, clocked),
        "`pick`": partial(trials.pick, ["C3", "C4"]),
        "`to_epochs`": trials.to_epochs,
    }
    yield _quick_calls(calls)


def _quick_calls(calls: Mapping[str, Callable[[], object]]) -> Row:
    times = ", ".join(f"{1000 * best_seconds(call):,.0f} ms" for call in calls.values())
    return Row(", ".join(calls), times)


def _other_sweeps(cohort: SimulatedCohort) -> Row:
    trials = load_trials(replace(cohort, n_runs=1, n_sessions=3))
    seconds = {
        setting: best_seconds(partial(sweep, trials, setting, values), 1)
        for setting, values in PAIRS_OF_VALUES.items()
    }
    times = ", ".join(f"`{setting}` {each:.1f} s" for setting, each in seconds.items())
    return Row("`sweep` of two values, on three days", times)


def _moabb(n_people: int, n_channels: int) -> Row:
    options = {"n_sessions": 2, "n_runs": 1, "n_events": 24, "seed": 1}
    dataset = FakeDataset(
        ("left_hand", "right_hand"),
        n_subjects=n_people,
        channels=ELECTRODES[:n_channels],
        **options,
    )
    ours = best_seconds(partial(load_trials, dataset, trial_seconds=3), 2)
    with mne.use_log_level("error"):
        theirs = best_seconds(partial(LeftRightImagery(fmin=1, fmax=50).get_data, dataset), 2)
    peer = f"MOABB's `get_data` {theirs:.1f} s ({theirs / ours:.1f}×)"
    return Row("`load_trials` of MOABB's `FakeDataset`", f"{ours:.1f} s", "", peer)
