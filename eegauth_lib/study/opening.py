"""Load: a study's source, checked without reading a signal, and then its trials' features."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from .._compute.cache import cache_folder
from .._compute.parallel import Workers
from .._io.files import refuse_data_folder
from ..constants import SIGNAL
from ..datasets.sources import Source, data_folders
from ..errors import InputError
from ..evaluation import protocols
from ..features.landmarks import landmarks
from ..models import Authenticator, Background
from ..models.copies import refuse_identical_files
from ..preprocessing import Cohort, Trials, gather, open_cohort, require_trials
from .checks import suited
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
    elif isinstance(source, Source):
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
    return opened


def with_features(
    source: Trials | Cohort, lineup: Mapping[str, Authenticator], folder: Path, workers: Workers
) -> Trials:
    """The trials with all that the models and the checks need of them, which lies in `folder`."""
    source = suited(source, lineup)
    extractors: dict[str, Any] = {"landmarks": partial(landmarks, band=source.preprocessing.band)}
    for model in lineup.values():
        extractors |= model.extractors
    reads_signal = extractors.pop(SIGNAL, None) is not None
    trials = require_trials(gather(source, extractors, reads_signal, folder, workers))
    # A user may have relabelled people with numbers, but the protocols name them by text.
    table, dropped = (part.astype({"subject": str}) for part in (trials.table, trials.dropped))
    return replace(trials, table=table, dropped=dropped)


def _options_of(background: Background | None) -> dict[str, Any]:
    if not (background and background.setup):
        return {}
    sfreq, _, preprocessing = background.setup
    return preprocessing.options if preprocessing else {"resample": sfreq}
