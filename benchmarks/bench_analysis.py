"""Sweeps, controls, tracing and export, on a small and a large simulated cohort."""

import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from eegauth_lib import evaluation, load_study, load_trials, run_study, sweep
from eegauth_lib.datasets import SimulatedCohort

from .process import eegauth
from .table import Row, best_seconds

SIZES = [2, 4, 6, 10, 15]


def measure() -> Iterator[Row]:
    for n_people, n_channels in ((12, 4), (60, 16)):
        with tempfile.TemporaryDirectory() as scratch:
            cohort = SimulatedCohort(n_people=n_people, n_channels=n_channels)
            for job, *rest in _rows(cohort.save(Path(scratch, "data")), Path(scratch)):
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
    calls = {
        "`cmc`": partial(evaluation.cmc, scores),
        "`summarise` by task": partial(evaluation.summarise, scores, by="task"),
        "`trials.of` 1,000 rows": partial(trials.of, scores.query("reason == ''").sample(1000)),
    }
    times = ", ".join(f"{1000 * best_seconds(call):,.0f} ms" for call in calls.values())
    yield Row(", ".join(calls), times)
