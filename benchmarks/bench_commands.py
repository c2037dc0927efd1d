"""The commands that people wait for every day, each timed as a whole process."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from eegauth_lib import load_authenticator

from .extract import physionet_like
from .process import eegauth
from .table import Row, best_seconds


def measure() -> Iterator[Row]:
    for job, arguments in {
        "`eegauth --help`": ["-m", "eegauth_lib", "--help"],
        "`import eegauth_lib`": ["-c", "import eegauth_lib"],
    }.items():
        yield Row(job, f"{_start_up(arguments):.2f} s", "0.3 s")

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        source, label = _eegmmidb(folder)
        for state, target in (("empty", "15 s"), ("full", "")):
            out = folder / state
            cost = eegauth("run", source, "--out", out, "--no-progress", cache=folder / "cache")
            yield Row(f"`eegauth run` with `vubm` on {label}, {state} cache", str(cost), target)

        if data := os.environ.get("EEGAUTH_TEST_DATA"):
            yield from _muse(Path(data, "muse"), folder)

        lock, recording = folder / "lock", sorted(source.rglob("*.edf"))[2]
        first_runs = "3,7" if label == "eegmmidb" else "1,2"
        cost = eegauth("enrol", source, "--runs", first_runs, "--out", lock, cache=folder / "cache")
        yield Row(f"`eegauth enrol` on two of the three runs of {label}", str(cost))
        claim = load_authenticator(lock).classes_[0]
        cost = eegauth("verify", lock, recording, "--claim", claim, cache=folder / "cache")
        yield Row("`eegauth verify` on a recording of 2 minutes", str(cost), "3 s")


def _muse(source: Path, folder: Path) -> Iterator[Row]:
    for job, command, target in (
        ("`eegauth run` with `vubm` on muse", ["run"], "6 s"),
        ("`eegauth sweep` of its twelve controls", ["sweep", "--vary=control"], "30 s"),
    ):
        out = folder / command[0]
        cost = eegauth(*command, source, "--out", out, cache=folder / f"{command[0]}-cache")
        yield Row(f"{job}, empty cache", str(cost), target)


def _start_up(arguments: list[str]) -> float:
    command = [sys.executable, *arguments]
    return best_seconds(partial(subprocess.run, command, check=True, stdout=subprocess.DEVNULL))


def _eegmmidb(scratch: Path) -> tuple[Path, str]:
    """The real recordings if EEGAUTH_TEST_DATA has them, else simulated ones of their size."""
    if data := os.environ.get("EEGAUTH_TEST_DATA"):
        return Path(data, "eegmmidb"), "eegmmidb"
    return physionet_like(18).save(scratch / "data").parent, "18 simulated people"
