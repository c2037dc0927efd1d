"""Single stages of a study, each as a process of its own for `benchmarks.process` to measure.

python -m benchmarks.stages features FOLDER_OR_NUMBER_OF_SIMULATED_PEOPLE
python -m benchmarks.stages fit NUMBER_OF_SIMULATED_PEOPLE MODEL
"""

import sys
import tempfile
from pathlib import Path

from eegauth_lib.datasets import SimulatedCohort
from eegauth_lib.parallel import Workers, run_on_one_thread
from eegauth_lib.preprocessing import Cohort, open_cohort
from eegauth_lib.study.extraction import extract

from .table import best_seconds

PROBES = 256


def physionet_like(n_people: int) -> SimulatedCohort:
    return SimulatedCohort(n_people=n_people, n_runs=3, n_channels=64)


def features(cohort: Cohort, spools: Path) -> None:
    from eegauth_lib.features import feature_matrix

    extract(cohort, {"entropy": feature_matrix}, spools, Workers())


def fit(cohort: Cohort, spools: Path, name: str) -> None:
    """Enrol everyone's first run, threshold included, and score probes against them all."""
    from eegauth_lib import make_authenticator

    model = make_authenticator(name, sfreq=cohort.preprocessing.sfreq)
    extracted = extract(cohort, model.extractors, spools, Workers())
    enrolment = {kind: spool.read() for kind, spool in extracted.features.items()}
    probes = {kind: values[:PROBES] for kind, values in enrolment.items()}
    people = extracted.table["subject"].to_numpy(str)
    fitting = run_on_one_thread(
        lambda: best_seconds(lambda: model.fit_features(enrolment, people), 1)
    )
    scoring = run_on_one_thread(lambda: best_seconds(lambda: model.score_features(probes)))
    print(fitting, scoring / min(PROBES, len(people)))


def main(stage: str, source: str, model: str = "vubm") -> None:
    recordings = physionet_like(int(source)) if source.isdecimal() else source
    with tempfile.TemporaryDirectory() as spools:
        if stage == "features":
            features(open_cohort(recordings), Path(spools))
        else:
            fit(open_cohort(recordings, runs="1"), Path(spools), model)


if __name__ == "__main__":
    main(*sys.argv[1:])
