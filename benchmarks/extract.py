"""A study's feature stage alone, as a process for `benchmarks.process` to measure.

`python -m benchmarks.extract SOURCE`, where a number stands for so many simulated people.
"""

import sys
import tempfile
from pathlib import Path

from eegauth_lib._utils.parallel import Workers
from eegauth_lib.datasets import SimulatedCohort
from eegauth_lib.features import feature_matrix
from eegauth_lib.preprocessing import gather, open_cohort


def physionet_like(n_people: int) -> SimulatedCohort:
    return SimulatedCohort(n_people=n_people, n_runs=3, n_channels=64)


def main(source: str) -> None:
    cohort = open_cohort(physionet_like(int(source)) if source.isdecimal() else source)
    with tempfile.TemporaryDirectory() as folder:
        gather(cohort, {"entropy": feature_matrix}, False, Path(folder), Workers(progress=False))


if __name__ == "__main__":
    main(*sys.argv[1:])
