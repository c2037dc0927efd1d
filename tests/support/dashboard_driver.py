"""Runs the dashboard as its user would, for the benchmark and the browser tests."""

import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, NamedTuple, TextIO

import numpy as np
import pandas as pd

from eegauth_lib import Study
from eegauth_lib.evaluation import summarise
from eegauth_lib.study.results import FORMAT

from .simulated_scores import Population

COMMAND = ("eegauth_lib", "dashboard", "--no-browser")
#: JavaScript that is true once every plot on the page has been painted.
DRAWN = """() => window.Bokeh?.documents[0]?.is_idle
    && [...Bokeh.index].every(view => view.has_finished())"""
#: Of each running server, the part of its log that nobody has read yet.
_LOGS: list[TextIO] = []


class Server(NamedTuple):
    port: int
    pid: int
    host: str

    @property
    def url(self) -> str:
        return f"http://{self.host}:{self.port}/"


@contextmanager
def serving(
    *arguments: object, command: tuple[str, ...] = COMMAND, host: str = "127.0.0.1"
) -> Iterator[Server]:
    """Run `python -m COMMAND --port FREE ARGUMENTS` until the block ends, and check its log."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    words = [sys.executable, "-m", *command, "--port", str(port), *map(str, arguments)]
    with _log() as log, subprocess.Popen(words, stdout=log, stderr=log) as process:
        try:
            while not _listens(host, port):
                if process.poll() is not None:
                    raise subprocess.CalledProcessError(process.returncode, process.args)
                time.sleep(0.1)
            yield Server(port, process.pid, host)
        finally:
            process.terminate()


def check_logs() -> None:
    """Fail if a running server has logged a traceback since the last check."""
    logged = "".join(log.read() for log in _LOGS)
    sys.stderr.write(logged)
    assert "Traceback" not in logged, f"A server logged a traceback:\n{logged}"


@contextmanager
def _log() -> Iterator[IO[bytes]]:
    with tempfile.NamedTemporaryFile() as log, open(log.name, errors="replace") as reader:
        _LOGS.append(reader)
        try:
            yield log
        finally:
            try:
                check_logs()
            finally:
                _LOGS.remove(reader)


def _listens(host: str, port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0


def simulated_scores(n_people: int, n_probes: int, eer: float = 0.05) -> pd.DataFrame:
    """One model's scores with all of a study's columns: two runs, two hands, two thresholds."""
    scores = Population(eer).sample(n_people, n_probes)
    probe, fold = scores["trial"] % n_probes, scores["actual"].cat.codes % 2
    threshold = scores["threshold"] - 0.2 * fold
    return scores.assign(
        fold=fold,
        session=pd.Categorical.from_codes(np.zeros_like(probe), ["1"]),
        run=pd.Categorical.from_codes(2 * probe // n_probes, ["7", "11"]),
        recording=2 * scores["trial"] // n_probes,
        task=pd.Categorical.from_codes(probe % 2, ["left fist", "right fist"]),
        threshold=threshold,
        accepted=scores["score"] >= threshold,
    )


def as_study(scores: pd.DataFrame) -> Study:
    info = {
        "format": FORMAT,
        "source": "simulated",
        "simulated": True,
        "protocol": "strangers",
        "gap": "minutes",
        "seed": 0,
        "n_people": scores["actual"].nunique(),
        "n_channels": 64,
        "trial_seconds": 4.0,
        "notes": [],
        "dropped": {},
        "versions": {},
        "settings": {"target_far": 0.01},
    }
    return Study(scores, summarise(scores, simulated=True), info)
