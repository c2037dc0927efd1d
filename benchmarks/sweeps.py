"""The sweeps and controls of docs/results.md, which data/measured.csv keeps for the course."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from eegauth_lib import sweep

from .enrolment import EIGHT_CHANNELS, Line

PUBLISHED = {
    "eegmmidb": "Schalk et al., EEG Motor Movement/Imagery Dataset, PhysioNet",
    "imagined-words": "ArEEG_Words, arXiv:2411.18888",
    "muse": "NeuroTechX, github.com/NeuroTechX/eeg-notebooks_v0.1",
    "multi-day": "Innopolis University, github.com/Luab/EEGDataset",
}
MEASURED = Path(__file__).parents[1] / "data" / "measured.csv"
KEPT = ["setting", "value", "model", "n_people", "gap", "eer", "eer_low", "eer_high", "far", "frr"]


def sweeps(folder: Path) -> Iterator[Line]:
    """A row for each setting and value, with a column of `vubm`'s EER for each cohort."""
    table = pd.concat(
        sweep(folder / cohort, *arguments)[KEPT]
        .astype({"value": str})
        .assign(cohort=cohort, published=published)
        for cohort, published in PUBLISHED.items()
        for arguments in _sweeps_of(cohort)
    )
    table.round(4).to_csv(MEASURED, index=False)
    vubm = table[(table["model"] == "vubm") & (table["value"] != "all")]
    for (setting, value), rows in vubm.groupby(["setting", "value"], sort=False):
        eers = rows.set_index("cohort")["eer"].map(lambda eer: f"{100 * eer:.1f}")
        yield {"Setting": f"`{setting}`", "Value": value, **eers.reindex(PUBLISHED, fill_value="")}


def _sweeps_of(cohort: str) -> Iterator[tuple[Any, ...]]:
    yield ("control",)
    yield "trial_seconds", [1, 2, 4]
    yield "enrol_trials", [2, 4, 8]
    yield "people", [8, 16]
    yield "background_size", [4, 8, 12]
    yield "channels", ["all"], ["vubm", "tangent-lr", "psd-svm"]
    if cohort == "eegmmidb":
        yield "channels", [EIGHT_CHANNELS, "C3,Cz,C4", "Cz"]
