"""Check: no signal may enter twice, and a background must suit the cohort but not know it.

Load: a study's source, checked without reading a signal, and then its trials' features.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from inspect import signature
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from .._utils.cache import cache_folder
from .._utils.files import refuse_data_folder
from .._utils.parallel import Workers
from ..constants import SIGNAL
from ..datasets.cohorts.sources import Source, data_folders
from ..errors import InputError, some
from ..evaluation import protocols
from ..evaluation.protocols import EnrolmentChoice, unknown_tasks
from ..models import Authenticator, Background
from ..preprocessing import Cohort, Trials, gather, open_cohort, require_trials
from ..preprocessing.duplicates import (
    Fingerprints,
    excerpts,
    refuse_filtered_copies,
    refuse_identical_files,
    refuse_repeats,
)
from ..preprocessing.fingerprints import landmarks as find_landmarks
from .estimators import backgrounds
from .provenance import trials_origin
from .settings import Settings


def suited(source: Cohort | Trials, lineup: Mapping[Any, Authenticator]) -> Cohort | Trials:
    """The source with the backgrounds' channels in their order. Any other difference is refused,
    as is a file that a background was fitted on."""
    for place, background in enumerate(backgrounds(lineup).values()):
        settings = source.preprocessing
        if not background.setup:
            raise InputError("Give a background that fit_background or load_background returned.")
        channels = [settings.ch_names[at] for at in background.setup.channel_order(settings)]
        background.setup.check_shape((len(channels), settings.n_times))
        known = set(background.origin.checksums)
        if shared := [name for name, checksum in source.checksums.items() if checksum in known]:
            _refuse(f"these recordings: {some(shared)}")
        if tuple(channels) != settings.ch_names:
            if place:
                raise InputError("The models' backgrounds differ in channels. Study each apart.")
            source = source.pick(channels)
    return source


def refuse_copies(trials: Trials, lineup: Mapping[Any, Authenticator]) -> pd.DataFrame:
    """Raise if signal repeats, even cropped or filtered, within the trials or in a background.

    Returns the pairs of trials that overlap as a recording's sliding windows do.
    """
    marks = np.asarray(trials.features["landmarks"])
    overlaps = refuse_repeats(marks, trials.table)
    refuse_filtered_copies(trials.features["excerpts"], trials, trials.table["subject"].to_numpy())
    for background in backgrounds(lineup).values():
        if seen := _known_people(background, trials, marks):
            _refuse(f"recordings of {some(seen)}")
    return overlaps


def _known_people(background: Background, trials: Trials, marks: np.ndarray) -> list[str]:
    people = trials.table["subject"].to_numpy(str)
    if background.fingerprints:
        return sorted(Fingerprints.of(marks, people, trials.table).owners(background.fingerprints))
    # One that was made for sharing can only know a person by their template.
    values, known = trials.features[background.features.kind], []
    like_eeg = background.gate(np.asarray(trials.features["vitals"]))
    for person in np.unique(people[like_eeg]):
        own = np.asarray(values[like_eeg & (people == person)])
        if background.template(background.encode(own)).in_pool >= 0:
            known.append(person)
    return known


def _refuse(what: str) -> NoReturn:
    raise InputError(
        f"The background shares recordings with this cohort: it was fitted on {what}. It would "
        "know the strangers. Fit the background on other people (--subjects), or use none."
    )


def open_source(source: object, settings: Settings, out: Path | None) -> Trials | Cohort:
    """Make every check that needs no signal, so that a mistake costs no waiting."""
    opened: Trials | Cohort
    if isinstance(source, Trials | Cohort):
        if options := ", ".join(settings.source_options):
            raise InputError(
                f"run_study cannot apply {options} to trials that are already chosen. Give options "
                "for the recordings to load_trials, or give run_study the source itself."
            )
        opened = source
        if isinstance(source, Trials):
            opened = replace(require_trials(source), origin=trials_origin(source))
    elif isinstance(source, Source):
        if unknown := settings.source_options.keys() - signature(open_cohort).parameters:
            takers = Settings.of, open_cohort
            known = [n for taker in takers for n in list(signature(taker).parameters)[1:]]
            known.remove("source_options")
            raise InputError(f"There is no option {some(unknown)}. Choose from {some(known, 50)}.")
        defaults = {"seed": settings.seed, "remove_mains": settings.protocol != "paper"}
        defaults |= _options_of(settings.background)
        opened = open_cohort(source, **{**defaults, **settings.source_options})
    else:
        raise InputError(
            f"run_study takes trials or a source of recordings, not {type(source).__name__}. "
            "Make trials of arrays or MNE Epochs with load_trials."
        )
    if isinstance(opened, Cohort):
        folders = data_folders(source, opened.recordings)
        refuse_data_folder(cache_folder(), folders, "Set EEGAUTH_CACHE to a folder outside it.")
        if out:
            refuse_data_folder(out, folders, "Choose a folder outside it for the study.")
        refuse_identical_files(opened.recordings)
    if settings.folds is None:
        protocols.check_people(len(opened.people), settings.protocol)
    _check_tasks(opened, settings.choice)
    labels = ["task", "day", "session", "run", *opened.extra_columns]
    if unknown := set(settings.by) - {label.lower() for label in labels}:
        raise InputError(
            f"There is no column {some(unknown)} to group by. Choose from {some(labels, 30)}."
        )
    return opened


def _check_tasks(source: Trials | Cohort, choice: EnrolmentChoice) -> None:
    """Opens recordings only until each task has been seen."""
    known: set[str] = set()
    for tasks in source.tasks() if choice.tasks else ():
        if not unknown_tasks(choice.tasks, known := known | tasks):
            return
    choice.spelt_as_in(known)


def with_features(
    source: Trials | Cohort,
    lineup: Mapping[Any, Authenticator],
    folder: Path,
    workers: Workers,
    landmarks: bool = True,
    keep_signal: bool = False,
) -> Trials:
    """The trials with all that the models and the checks need of them, which lies in `folder`."""
    source, extractors = suited(source, lineup), dict[str, Any]()
    if landmarks:
        extractors["landmarks"] = partial(find_landmarks, band=source.preprocessing.band)
        extractors["excerpts"] = partial(excerpts, band=source.preprocessing.band)
    for model in lineup.values():
        extractors |= model.extractors
    keep_signal |= extractors.pop(SIGNAL, None) is not None
    trials = require_trials(gather(source, extractors, keep_signal, folder, workers))
    # A user may have relabelled people with numbers, but the protocols name them by text.
    table, dropped = (part.astype({"subject": str}) for part in (trials.table, trials.dropped))
    return replace(trials, table=table, dropped=dropped)


def _options_of(background: Background | None) -> dict[str, Any]:
    if not (background and background.setup):
        return {}
    sfreq, _, preprocessing = background.setup
    return preprocessing.options if preprocessing else {"resample": sfreq}
