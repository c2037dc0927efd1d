"""A study from end to end: load, check, split, fit, score, summarise."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from .._utils.files import temporary_folder
from .._utils.parallel import Workers, open_workers
from ..datasets.cohorts.sources import Source
from ..preprocessing import Cohort, Trials
from .loading import open_source, refuse_copies, with_features
from .record import summarise_study
from .results import Study, check_destination
from .scoring import fit_and_score, score_tables
from .settings import Models, Settings
from .splitting import labelled_timeline, split


def run_study(
    trials: Trials | Cohort | Source,
    models: Models | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Study:
    """Put models through a protocol, and measure how often they err.

    Every fold fits a fresh copy of each model, and sets its threshold from enrolment trials alone.

    Parameters
    ----------
    trials
        `Trials`, or a source, whose recordings are then streamed and never all in memory.
    models
        Names of built-in models, or a mapping from your own names to those or to estimators of
        (n_trials, n_channels, n_times). By default the model of the `background`, or else "vubm".
    out
        A new or empty folder to save the study in, outside the data folder.
    overwrite
        Replace a study that is there. Other files in the folder stay.
    jobs
        Local processes, by default up to one for each core. The scores do not depend on them.
    scheduler
        The address of a Dask scheduler, to use in their place.
    progress
        Show progress bars. By default they show on a terminal.
    **options
        Those below, and for a source, those of `open_cohort`, such as `subjects` and `channels`.

    Other Parameters
    ----------------
    protocol : str
        "strangers" (the default), "newcomers" or "paper".
    enrol_tasks, probe_tasks : list of str
        Enrol only with trials of these tasks, and test only trials of those, the strangers' too.
    enrol_trials : int
        Enrol with each person's first so many usable trials, taken from each enrolment day in turn.
        A note names those who have fewer.
    enrol_days : int
        Enrol with each person's first so many days, and test the later ones. Those without a later
        day take no part.
    folds : list
        In place of all those: `Fold`s, or pairs of enrolment trials and probes, as positions in
        `trials.table`. Folds that leak are refused.
    allow_overlap : bool
        Let overlapping windows cross a split, to show what that does.
    by : list of str
        Columns to report subgroups of: "task", "day", or your own.
    background : Background or str
        People enrol against it in the models of its kind, and it gives the defaults of `target_far`
        and of the source's options.
    target_far : float
        The FAR that thresholds aim for. By default 0.01.
    seed : int
        For the models, the `paper` folds, the bootstrap and a simulation.
    costs : Costs
        For the detection cost: the impostors' share of attempts, and the cost of each error.
    resamples : int
        Of the bootstrap. By default 1,000.
    device : str
        Where "cnn" and "twin" train, such as "cuda". By default "cpu".

    Examples
    --------
    >>> study = run_study(trials, ["vubm", "psd-svm"], target_far=0.05, jobs=1)
    >>> study.summary["model"].tolist()
    ['vubm', 'psd-svm']
    """
    settings = Settings.of(models, **options)
    folder = None if out is None else Path(out).expanduser()
    if folder:
        check_destination(folder, overwrite)
    with open_workers(jobs, scheduler, progress) as workers:
        (study,) = run_studies(open_source(trials, settings, folder), [settings], workers)
    if folder:
        study.save(folder, overwrite)
    return study


def run_studies(
    source: Trials | Cohort,
    variants: Sequence[Settings],
    workers: Workers,
    overlaps: pd.DataFrame | None = None,
) -> Iterator[Study]:
    """A study of one source under each of `variants`. They share its features, and equal fits.

    `overlaps` come from `refuse_copies`, if the source has been through that already.
    """
    models = [model for settings in variants for model in settings.estimators.values()]
    with temporary_folder() as folder:
        # Load
        trials = with_features(source, models, folder, workers, for_copies=overlaps is None)
        # Check
        if overlaps is None:
            overlaps = refuse_copies(trials, models)
        # Split
        timeline = labelled_timeline(trials, variants[0].by)
        splits = [split(trials, timeline, overlaps, settings) for settings in variants]
        # Fit and score
        for own, results in zip(splits, fit_and_score(splits, trials, workers), strict=True):
            scores, decisions = score_tables(own, results)
            # Summarise
            yield summarise_study(trials, own, results, scores, decisions)
