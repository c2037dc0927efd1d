"""`python -m benchmarks.accuracy FOLDER [TABLE...]` measures the tables of docs/results.md.

FOLDER holds the five real cohorts. The `sweeps` table also rewrites data/measured.csv.
"""

import argparse
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from eegauth_lib import Study, run_study
from eegauth_lib.constants import MODEL_NAMES
from eegauth_lib.evaluation import error_by_duration

from .ablations import ablations
from .enrolment import EIGHT_CHANNELS, Line, backgrounds, enrolments, groups
from .faults import faults
from .sweeps import sweeps

SETTINGS = {
    "eegmmidb, 64 channels": ("eegmmidb", None),
    "eegmmidb, 8 channels": ("eegmmidb", EIGHT_CHANNELS),
    "imagined-words": ("imagined-words", None),
    "muse": ("muse", None),
    "muse-2014": ("muse-2014", None),
    "multi-day": ("multi-day", None),
}
BASELINES = ["twin", "tangent-lr", "psd-svm"]


def models(folder: Path) -> Iterator[Line]:
    for label, study in _studies(folder, MODEL_NAMES):
        best = study.summary.set_index("model")["eer"][BASELINES].min()
        for row in study.summary.to_dict("records"):
            yield {
                "Cohort": label,
                **_rates(row),
                "20 s: FAR, FRR": f"{_percent(row['far_20s'])}, {_percent(row['frr_20s'])}",
                "Cllr": f"{row['cllr']:.2f}",
                "EER / best baseline": f"{row['eer'] / best:.2f}",
            }


def lengths(folder: Path) -> Iterator[Line]:
    for label, study in _studies(folder, ["vubm"]):
        table = error_by_duration(study.scores, 4, rules=(), decisions=study.decisions)
        rows = table.set_index("seconds").reindex([4, 8, 12, 20, 32, 60])
        cells = rows["far"].map(_percent) + ", " + rows["frr"].map(_percent)
        yield {"Cohort": label} | cells.where(rows["far"].notna(), "").add_suffix(" s").to_dict()


def ablation(folder: Path) -> Iterator[Line]:
    for name in ("vubm", "vubm-entropy"):
        for label, study in _studies(folder, ablations(name)):
            eers = study.summary.set_index("model")["eer"].map(_percent)
            yield {"Model": f"`{name}`", "Cohort": label, **eers.to_dict()}


def protocols(folder: Path) -> Iterator[Line]:
    for row in run_study(folder / "eegmmidb", ["cnn"], protocol="paper").summary.to_dict("records"):
        accuracy = _percent(row["balanced_accuracy"])
        yield {"Study": "paper: eegmmidb", **_rates(row), "Balanced accuracy": accuracy}
    for label, study in _studies(folder, ["vubm"], protocol="newcomers"):
        row = study.summary.to_dict("records")[0]
        accuracy = _percent(row["balanced_accuracy"])
        yield {"Study": f"newcomers: {label}", **_rates(row), "Balanced accuracy": accuracy}


def _studies(folder: Path, names: Any, **options: Any) -> Iterator[tuple[str, Study]]:
    for label, (cohort, channels) in SETTINGS.items():
        yield label, run_study(folder / cohort, names, channels=channels, **options)


def _rates(row: dict[Any, Any]) -> Line:
    interval = f"{_percent(row['eer_low'])} to {_percent(row['eer_high'])}"
    return {
        "Model": f"`{row['model']}`",
        "EER (95% interval)": f"{_percent(row['eer'])} ({interval})",
        "FAR": _percent(row["far"]),
        "FRR": _percent(row["frr"]),
    }


def _percent(rate: float) -> str:
    return f"{100 * rate:.2f}"


def _print_markdown(lines: Iterable[Line]) -> None:
    for at, line in enumerate(lines):
        if not at:
            print(f"\n| {' | '.join(line)} |\n{'|---' * len(line)}|")
        print(f"| {' | '.join(line.values())} |", flush=True)


def main() -> None:
    every = models, lengths, groups, backgrounds, enrolments, faults, ablation, protocols, sweeps
    tables = {table.__name__: table for table in every}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(tables)} (default: all)")
    args = parser.parse_args()
    for name in args.tables or tables:
        _print_markdown(tables[name](args.folder))


if __name__ == "__main__":
    main()
