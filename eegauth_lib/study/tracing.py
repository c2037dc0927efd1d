"""From a row of scores back to the EEG: the probe, and the enrolment that it was compared with."""

from dataclasses import replace
from typing import Any

import pandas as pd

from ..errors import InputError, some
from ..preprocessing import Preprocessing, Trials, gather, open_cohort
from ..preprocessing.cohort import COHORT_OPTIONS


def probe_and_enrolment(
    attempt: pd.Series, info: dict[str, Any], source: Any
) -> tuple[Trials, Trials]:
    """`source` is the study's trials, or its source, of which only the needed files are read."""
    if "enrolment" not in info:
        raise InputError("This study is from release 0.1, and lists no trials. Run it again.")
    places = [
        (entry["file"], onset)
        for entry in info["enrolment"]
        if entry["person"] == attempt["claimed"] and attempt["fold"] in entry["folds"]
        for onset in entry["onsets"].split()
    ]
    files, onsets = zip(*places, strict=True)
    settings = Preprocessing(**info["settings"]["preprocessing"])
    if not isinstance(source, Trials):
        source = _read(source, info, settings, {attempt["file"], *files})
    settings.require_prepared(source.preprocessing.prepare)
    return source.of(attempt), source.at(files, onsets)


def _read(source: Any, info: dict[str, Any], settings: Preprocessing, files: set[str]) -> Trials:
    origin = info["settings"]["origin"] | {"seed": info["seed"]}
    options = {name: origin[name] for name in COHORT_OPTIONS if name in origin}
    cohort = open_cohort(source, **options, **settings.options)
    needed = [recording for recording in cohort.recordings if recording.name in files]
    cohort = replace(cohort, recordings=needed, preprocessing=settings)
    if wrong := files - dict(cohort.checksums.items() & info["checksums"].items()).keys():
        raise InputError(
            f"This source lacks {some(sorted(wrong))} as the study read it. Give its own source."
        )
    return gather(cohort)
