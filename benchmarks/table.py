"""What every benchmark reports, and how it is printed."""

import time
from collections.abc import Callable, Iterable
from typing import NamedTuple


class Row(NamedTuple):
    job: str
    measured: str
    target: str = ""
    peer: str = ""  # the peer's figure in the same run, and the ratio to it


def best_seconds(job: Callable[[], object], repeats: int = 3) -> float:
    """The shortest of several wall-clock timings."""
    timings = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        timings.append(time.perf_counter() - start)
    return min(timings)


def print_table(rows: Iterable[Row]) -> None:
    """Print Markdown, each row as soon as it is measured."""
    print("| Job | Measured | Target | Peer |\n|---|---|---|---|")
    for row in rows:
        print("| " + " | ".join(row) + " |", flush=True)
