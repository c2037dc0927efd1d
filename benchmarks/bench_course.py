"""How long each notebook takes on its defaults, and a `fit`: alone, and three at once."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from eegauth_lib.course.catalogue import course_notebooks

from .table import Row

CROWD = 3
NOTEBOOK = """
import sys, pathlib
from eegauth_lib.course.execute import execute_notebook
sys.exit(execute_notebook(pathlib.Path({path!r}), pathlib.Path("copy.ipynb")))
"""
FIT = """
from eegauth_lib import load_trials, make_authenticator
make_authenticator({name!r}).fit(load_trials("simulated"))
"""


def measure() -> Iterator[Row]:
    jobs = {
        f"Notebook {p.stem}": (NOTEBOOK.format(path=str(p)), "60 s; ") for p in course_notebooks()
    }
    for name in ("vubm", "cnn", "twin", "tangent-lr"):
        jobs[f"`fit` of `{name}` from Python"] = FIT.format(name=name), ""
    for job, (code, target) in jobs.items():
        alone, crowded = _seconds(code, 1), _seconds(code, CROWD)
        times = f"{alone:.0f} s; three at once {crowded:.0f} s ({crowded / alone:.1f}×)"
        yield Row(f"{job}, simulated", times, f"{target}3×")


def _seconds(code: str, copies: int) -> float:
    """Until the last has ended. Each has a folder and an empty feature cache of its own."""
    with tempfile.TemporaryDirectory() as scratch:
        start, running = time.perf_counter(), []
        for number in range(copies):
            (folder := Path(scratch, str(number))).mkdir()
            environment = os.environ | {"EEGAUTH_CACHE": str(folder / "cache")}
            running.append(
                subprocess.Popen([sys.executable, "-c", code], cwd=folder, env=environment)
            )
        if failed := [process for process in running if process.wait()]:
            raise subprocess.CalledProcessError(failed[0].returncode, code)
        return time.perf_counter() - start
