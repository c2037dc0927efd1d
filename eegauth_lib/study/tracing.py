"""From a row of scores back to the EEG: the probe, and the enrolment that it was compared with."""

from dataclasses import replace
from typing import Any

import pandas as pd

from ..constants import FLOOR_SCORE
from ..errors import InputError, some
from ..preprocessing import Preprocessing, Trials, gather, open_cohort


def worst_attempt(scores: pd.DataFrame, person: str | None, model: str | None = None) -> pd.Series:
    """The usable genuine attempt furthest below its threshold: a person's, or anyone's."""
    rows = scores[(scores["kind"] == "genuine") & (scores["score"] > FLOOR_SCORE)]
    for column, wanted in (("model", model or scores["model"].iloc[0]), ("claimed", person)):
        if wanted is not None:
            if wanted not in (known := list(rows[column].unique())):
                raise InputError(
                    f"{wanted!r} has no usable attempt here. Choose from {some(known, 40)}."
                )
            rows = rows[rows[column] == wanted]
    return rows.loc[(rows["score"] - rows["threshold"]).idxmin()]


def probe_and_enrolment(
    attempt: pd.Series, info: dict[str, Any], source: Any
) -> tuple[Trials, Trials]:
    """`source` is the study's trials, or its source, of which only the needed files are read."""
    if "enrolment" not in info:
        raise InputError("This study is from release 0.1, and lists no trials. Run it again.")
    entries = [
        entry
        for entry in info["enrolment"]
        if entry["person"] == attempt["claimed"] and attempt["fold"] in entry["folds"]
    ]
    places = [
        (entry["file"], float(onset)) for entry in entries for onset in entry["onsets"].split()
    ]
    if not isinstance(source, Trials):
        source = _read(source, info, {attempt["file"], *(file for file, _ in places)})
    return source.of(attempt), source.at(*zip(*places, strict=True))


def attempt_title(attempt: pd.Series) -> str:
    who = attempt["actual"]
    if attempt["kind"] != "genuine":
        who += f" as {attempt['claimed']}"
    return f"{who}: {'accepted' if attempt['accepted'] else 'rejected'}, at {attempt['onset']:g} s"


def _read(source: Any, info: dict[str, Any], files: set[str]) -> Trials:
    settings, origin = (
        Preprocessing(**info["settings"]["preprocessing"]),
        info["settings"]["origin"],
    )
    options = {
        k: origin[k]
        for k in (
            "pattern",
            "subjects",
            "sessions",
            "runs",
            "max_people",
            "sfreq",
            "unit",
            "stream",
        )
        if k in origin
    }
    cohort = open_cohort(source, seed=info["seed"], **options, **settings.options)
    needed = [recording for recording in cohort.recordings if recording.name in files]
    found = {recording.name: recording.checksum for recording in needed}
    if wrong := sorted(
        file for file in files if found.get(file) != info["checksums"].get(file, "")
    ):
        raise InputError(
            f"This source lacks {some(wrong)} as the study read it. Give its own source."
        )
    return gather(replace(cohort, recordings=needed, preprocessing=settings))
