"""Load and check: a study's source, its trials' features, and the search for copies."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._utils.cache import cache_folder
from .._utils.files import refuse_data_folder
from .._utils.parallel import Workers
from ..constants import SIGNAL
from ..datasets.cohorts.sources import Source, data_folders
from ..errors import InputError, refuse_unknown, some
from ..evaluation import protocols
from ..models import Background
from ..preprocessing import Cohort, Trials, gather, open_cohort, require_trials
from ..preprocessing.cohort import COHORT_OPTIONS
from ..preprocessing.duplicates import (
    Fingerprints,
    excerpts,
    refuse_filtered_copies,
    refuse_identical_files,
    refuse_repeats,
)
from ..preprocessing.fingerprints import fingerprint
from .settings import OPTIONS, Settings

KNOWS_THE_COHORT = (
    "The background shares recordings with this cohort: it was fitted on {}. It would know the "
    "strangers. Fit the background on other people (--subjects), or use none."
)


#: What `run_study` and `sweep` take besides the options of a study and of its source.
RUN_OPTIONS = "models", "out", "overwrite", "jobs", "scheduler", "progress"


def open_source(source: Any, settings: Settings, out: Path | None) -> Trials | Cohort:
    """Make every check that needs no signal, so that a mistake costs no waiting."""
    refuse_unknown(settings.source_options, {*COHORT_OPTIONS, *OPTIONS, *RUN_OPTIONS})
    opened = source
    if not isinstance(source, Trials | Cohort):
        opened = _open_recordings(source, settings)
    elif settings.source_options:
        raise InputError(
            f"run_study cannot apply {some(settings.source_options)} to trials that are already "
            "chosen. Give options for the recordings to load_trials, or give run_study the source "
            "itself."
        )
    if isinstance(opened, Trials):
        opened = _with_origin(require_trials(opened))
    else:
        folders = data_folders(source, opened.recordings)
        refuse_data_folder(cache_folder(), folders, "Set EEGAUTH_CACHE to a folder outside it.")
        if out:
            refuse_data_folder(out, folders, "Choose a folder outside it for the study.")
        refuse_identical_files(opened.recordings)
    if settings.folds is None:
        protocols.check_people(len(opened.people), settings.protocol)

    tasks: set[str] = set()
    for more in opened.tasks():  # which opens recordings, so stop once each task has been seen
        tasks |= more
        if not protocols.unknown_tasks(settings.choice.tasks, tasks):
            break
    settings.choice.spelt_as_in(tasks)

    labels = ["task", "day", "session", "run", *opened.extra_columns]
    if unknown := set(settings.by).difference(map(str.lower, labels)):
        raise InputError(
            f"There is no column {some(unknown)} to group by. Choose from {some(labels, 30)}."
        )
    return opened


def with_features(
    source: Trials | Cohort,
    models: Sequence[Any],
    folder: Path,
    workers: Workers,
    for_copies: bool = True,
) -> Trials:
    """The trials with all that the authenticators and `refuse_copies` need, which is in `folder`.

    The signal is kept if a model reads it, or if there is no model yet.
    """
    source = _suited(source, _backgrounds(models))
    extractors: dict[str, Any] = {}
    if for_copies:
        band = source.preprocessing.passband
        extractors["fingerprints"] = partial(fingerprint, band=band)
        extractors["excerpts"] = partial(excerpts, band=band)
    for model in models:
        model.sfreq = source.preprocessing.sfreq
        extractors |= model.extractors
    keep_signal = bool(extractors.pop(SIGNAL, not models))
    trials = require_trials(gather(source, extractors, keep_signal, folder, workers))
    # A user may have relabelled people with numbers, but the protocols name them by text.
    text = {"subject": str}
    table = trials.table.astype(text)
    return replace(trials, table=table, dropped=trials.dropped.astype(text), is_checked=True)


def refuse_copies(trials: Trials, models: Sequence[Any] = ()) -> pd.DataFrame:
    """Raise if signal repeats, even cropped or filtered, within the trials or in a background.

    Returns the pairs of trials that overlap within a recording, as those of close cues do.
    """
    marks = np.asarray(trials.features["fingerprints"])
    people = trials.table["subject"].to_numpy()
    overlaps = refuse_repeats(marks, trials.table, trials.preprocessing)
    refuse_filtered_copies(trials.features["excerpts"], trials, people)
    for background in _backgrounds(models):
        if background.fingerprints:
            known = Fingerprints.of(marks, people, trials.table).owners(background.fingerprints)
        else:
            known = _known_by_template(background, trials, people)
        if known:
            raise InputError(KNOWS_THE_COHORT.format(f"recordings of {some(sorted(known))}"))
    return overlaps


def onsets_text(onsets: pd.Series) -> str:
    return " ".join(map(str, onsets.round(6).tolist()))


def sha256(array: np.ndarray) -> str:
    return hashlib.sha256(np.ascontiguousarray(array).view(np.uint8).data).hexdigest()


def _open_recordings(source: Any, settings: Settings) -> Cohort:
    if not isinstance(source, Source):
        raise InputError(
            f"run_study takes trials or a source of recordings, not {type(source).__name__}. "
            "Make trials of arrays or MNE Epochs with load_trials."
        )
    options: dict[str, Any] = {"seed": settings.seed, "remove_mains": settings.protocol != "paper"}
    if setup := getattr(settings.background, "setup", None):
        options |= setup.preprocessing.options if setup.preprocessing else {"resample": setup.sfreq}
    return open_cohort(source, **options | settings.source_options)


def _with_origin(trials: Trials) -> Trials:
    """Trials in memory may have changed since they were loaded, so say what they now hold."""
    onsets = trials.table.groupby("recording", sort=False)["onset"]
    labels = trials.table[["subject", "session", "run", "task"]].to_csv(index=False)
    held = {
        "onsets": onsets.agg(onsets_text).to_dict(),
        "labels_sha256": hashlib.sha256(labels.encode()).hexdigest(),
        "signal_sha256": sha256(trials.X),
    }
    return replace(trials, origin=trials.origin | held)


def _backgrounds(models: Sequence[Any]) -> list[Background]:
    return [model.background for model in models if model.background]


def _suited(source: Trials | Cohort, backgrounds: list[Background]) -> Trials | Cohort:
    """The source with the backgrounds' channels, in their order.

    Any other difference is refused, as is a file that a background was fitted on.
    """
    for place, background in enumerate(backgrounds):
        if not (setup := background.setup):
            raise InputError("Give a background that fit_background or load_background returned.")
        own = source.preprocessing
        channels = tuple(own.ch_names[at] for at in setup.channel_order(own))
        setup.check_shape((len(channels), own.n_times))
        known = background.origin.checksums
        if shared := [name for name, checksum in source.checksums.items() if checksum in known]:
            raise InputError(KNOWS_THE_COHORT.format(f"these recordings: {some(shared)}"))
        if channels != own.ch_names:
            if place:
                raise InputError("The models' backgrounds differ in channels. Study each apart.")
            source = source.pick(channels)
    return source


def _known_by_template(background: Background, trials: Trials, people: np.ndarray) -> set[str]:
    """A background that was made for sharing has no fingerprints, but it has its pool."""
    values = trials.features[background.features.kind]
    is_eeg = background.gate(np.asarray(trials.features["vitals"]))
    known = set()
    for person in set(people[is_eeg]):
        own = np.asarray(values[is_eeg & (people == person)])
        if background.template(background.encode(own)).in_pool >= 0:
            known.add(person)
    return known
