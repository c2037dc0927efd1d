"""Times a whole process, as its user would, and watches its memory."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

SAMPLE_SECONDS = 0.1


class Cost(NamedTuple):
    seconds: float
    gigabytes: float  # the peak of the resident memory, summed over the process and its workers
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:,.1f} s, {self.gigabytes:.2f} GB"


def python(*arguments: object, cache: Path, statuses: tuple[int, ...] = (0,)) -> Cost:
    """Run this Python with `cache` as the feature cache."""
    command = [sys.executable, *map(str, arguments)]
    environment = os.environ | {"EEGAUTH_CACHE": str(cache)}
    with tempfile.TemporaryFile("w+") as output:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(command, env=environment, stdout=output)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess, psutil.TimeoutExpired):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
                process.wait(SAMPLE_SECONDS)
        seconds = time.perf_counter() - start
        if process.returncode not in statuses:
            raise subprocess.CalledProcessError(process.returncode, command)
        output.seek(0)
        return Cost(seconds, peak / 1e9, output.read())


def eegauth(*arguments: object, cache: Path) -> Cost:
    return python("-m", "eegauth_lib", *arguments, cache=cache, statuses=(0, 1))  # 1: rejected
