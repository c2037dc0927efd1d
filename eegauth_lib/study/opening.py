"""Load: a study's source, checked without reading a signal, and then its trials' features."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from inspect import signature
from pathlib import Path
from typing import Any

from .._compute.cache import cache_folder
from .._compute.parallel import Workers
from .._io.files import refuse_data_folder
from ..constants import SIGNAL
from ..datasets.ordering import some
from ..datasets.sources import Source, data_folders
from ..errors import InputError
from ..evaluation import protocols
from ..evaluation.choice import EnrolmentChoice, unknown_tasks
from ..features.coherence import excerpts
from ..features.landmarks import landmarks as find_landmarks
from ..models import Authenticator, Background
from ..models.copies import refuse_identical_files
from ..preprocessing import Cohort, Trials, gather, open_cohort, require_trials
from .checks import suited
from .provenance import trials_origin
from .settings import Settings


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
