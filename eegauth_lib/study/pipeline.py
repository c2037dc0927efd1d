"""A study from end to end: load, check, split, fit, score, summarise."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .._compute.parallel import open_workers
from .._io.files import temporary_folder
from ..datasets.sources import Source
from ..evaluation import Costs
from ..models import Background, load_background
from ..preprocessing import Cohort, Trials
from .checks import refuse_copies
from .folder import Study, check_destination
from .lineup import Models, line_up, name_models, plan_fits
from .opening import open_source, with_features
from .record import summarise_study
from .scoring import fit_and_score
from .settings import Settings
from .splitting import split


def run_study(
    trials: Trials | Cohort | Source,
    models: Models = ("vubm",),
    *,
    protocol: str = "strangers",
    folds: Sequence[Any] | None = None,
    allow_overlap: bool = False,
    background: Background | str | os.PathLike[str] | None = None,
    target_far: float | None = None,
    seed: int = 0,
    costs: Costs | None = None,
    resamples: int = 1000,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    device: str | None = None,
    progress: bool | None = None,
    **source_options: Any,
) -> Study:
    """Put models through a protocol, and save the study in `out` if that is given.

    `trials` may also be a source, with the options of `open_cohort`; its recordings are then
    streamed, and never all in memory. `models` names built-in models, or maps names to estimators
    of (n_trials, n_channels, n_times). Every fold fits a fresh copy, and sets its threshold for
    `target_far`, by default 1%, from enrolment trials alone.

    `folds` replace the protocol's own. Each is a `Fold`, or a pair of enrolment trials and probes,
    as positions in `trials.table`. Folds that leak are refused, though `allow_overlap` lets
    overlapping windows through, to show what they do.

    With a `background`, people enrol against it in the models of its kind, and it gives the
    defaults of `target_far` and of the source's options. It must not have seen the cohort.

    `jobs` local processes, or the Dask `scheduler` at that address, share the work and give the
    same scores. `device` is for the torch models. `costs` and `resamples` are for `summarise`.
    """
    given = None if background is None else load_background(background)
    settings = Settings(
        name_models(models),
        protocol,
        None if folds is None else list(folds),
        allow_overlap,
        given,
        ((given and given.target_far) or 0.01) if target_far is None else target_far,
        seed,
        costs or Costs(),
        resamples,
        device,
        source_options,
    )
    folder = None if out is None else Path(out).expanduser()
    if folder:
        check_destination(folder, overwrite)

    with open_workers(jobs, scheduler, progress) as workers, temporary_folder() as spools:
        source = open_source(trials, settings, folder)
        lineup = line_up(settings, source.preprocessing.sfreq)
        cohort = with_features(source, lineup, spools, workers)
        overlaps = refuse_copies(cohort, lineup)
        division = split(cohort, overlaps, settings)
        fits = plan_fits(lineup, division, settings.protocol)
        outcome = fit_and_score(fits, cohort, division.timeline, workers)
    study = summarise_study(trials, cohort, lineup, division, outcome, settings)
    if folder:
        study.save(folder, overwrite)
    return study
