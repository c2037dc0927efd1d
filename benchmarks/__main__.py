"""`python -m benchmarks [TOPIC...]` prints the benchmarks' figures as one table."""

import argparse
import importlib
from pathlib import Path

from .table import print_table

TOPICS = sorted(
    path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py")
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("topics", nargs="*", help=f"any of {', '.join(TOPICS)} (default: all)")
    topics = parser.parse_args().topics or TOPICS
    if unknown := set(topics) - set(TOPICS):
        parser.error(f"no such topic: {', '.join(sorted(unknown))}. Choose {', '.join(TOPICS)}.")
    modules = (importlib.import_module(f"{__package__}.bench_{topic}") for topic in topics)
    print_table(row for module in modules for row in module.measure())


if __name__ == "__main__":
    main()
