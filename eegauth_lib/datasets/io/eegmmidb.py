"""The conventions of PhysioNet's EEG Motor Movement/Imagery Dataset (Schalk et al., 2004)."""

import re
from collections.abc import Collection
from pathlib import Path

import mne

_FILE_NAME = re.compile(r"(S\d{3})R(0[1-9]|1[0-4])(?!\d).*\.edf", re.IGNORECASE)

#: What the cues T1 and T2 mean. The four tasks repeat, in this order, through runs 3 to 14.
TASKS = (
    ("left fist", "right fist"),
    ("imagined left fist", "imagined right fist"),
    ("both fists", "both feet"),
    ("imagined both fists", "imagined both feet"),
)
REST_TASKS = {1: "rest, eyes open", 2: "rest, eyes closed"}


def person_and_run(path: Path) -> tuple[str, int] | None:
    """`S001R03.edf` gives ("S001", 3)."""
    match = _FILE_NAME.fullmatch(path.name)
    return (match[1].upper(), int(match[2])) if match else None


def name_tasks(raw: mne.io.BaseRaw, path: Path) -> None:
    """Replace T0, T1 and T2 with what they mean in this run."""
    identity = person_and_run(path)
    if identity is None:
        return
    meanings = {"T0": "rest"}
    if identity[1] not in REST_TASKS:
        meanings["T1"], meanings["T2"] = TASKS[(identity[1] - 3) % len(TASKS)]
    present = set(raw.annotations.description)
    raw.annotations.rename({code: task for code, task in meanings.items() if code in present})


def cue_names(annotations: Collection[str]) -> set[str]:
    """The dataset's cues among `annotations`. A renamed file no longer says what T1 and T2 mean."""
    cues = {task for pair in TASKS for task in pair}
    if "T0" in annotations:
        cues |= {"T1", "T2"}
    return cues.intersection(annotations)
