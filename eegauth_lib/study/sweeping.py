"""One setting varied: a study for each value, and one table of them all."""

import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any

import pandas as pd

from .._compute.parallel import Workers, open_workers
from .._io.files import temporary_folder
from ..constants import BACKGROUND_MODELS
from ..datasets.sources import Source
from ..models import fit_background, make_authenticator
from ..preprocessing import Cohort, Trials, load_trials
from .checks import refuse_copies
from .folder import Study
from .opening import open_source, with_features
from .pipeline import conduct
from .settings import Models, Settings
from .sweep_folder import SweepFolder, joined
from .variations import Point, plan_points, standard_setting


def sweep(
    source: Trials | Cohort | Source,
    setting: str,
    values: Any = None,
    models: Models = ("vubm",),
    out: str | os.PathLike[str] | None = None,
    *,
    overwrite: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool | None = None,
    **study_options: Any,
) -> pd.DataFrame:
    """Run a study for each value of one setting.

    Parameters
    ----------
    source
        `Trials`, or a source of recordings, as for `run_study`.
    setting
        "trial_seconds", "enrol_trials", "enrol_days", "channels", "band", "people",
        "background_size", "control", "target_far", "seed", or a model's parameter.
    values
        A list of [those to try](../analysis.md#sweeps). Without it, "channels" tries each one
        alone, and "control" every control that the source allows.
    models, jobs, scheduler, progress
        As in `run_study`.
    out
        A folder for the table, a report and the studies. Those that it already holds are not run
        again.
    overwrite
        Replace a sweep of other recordings, settings or code that is there.
    **study_options
        The options of `run_study`, such as `protocol`, `target_far` and a source's `subjects`.

    Returns
    -------
    DataFrame
        A row for each value and model: `setting`, `value`, and the columns of `Study.summary`.

    Examples
    --------
    >>> table = sweep(trials, "enrol_trials", [4, 8], "psd-svm", jobs=1)
    >>> table["value"].tolist()
    [4, 8]
    """
    setting, settings = standard_setting(setting), Settings.of(models, **study_options)
    path = None if out is None else Path(out).expanduser()
    opened = open_source(source, settings, path)
    points = plan_points(setting, values, opened, settings)
    folder = path and SweepFolder(path, setting, points, opened, overwrite)
    summaries = {p: folder.summary(p) for p in points if folder and folder.holds(p)}
    waiting = [point for point in points if point not in summaries]

    with open_workers(jobs, scheduler, progress) as workers:
        studies = _studies(opened, waiting, replace(workers, progress=False))
        for point, study in workers.with_progress(studies, len(waiting), "Sweep", "study"):
            summaries[point] = study.summary
            if folder:
                folder.add(point, study)
    table = joined(setting, [(point.value, summaries[point]) for point in points])
    if folder:
        folder.finish(table)
    return table


def _studies(
    source: Trials | Cohort, points: Sequence[Point], workers: Workers
) -> Iterator[tuple[Point, Study]]:
    """Points that see the same signal go through the pipeline together, and share its work."""
    with ExitStack() as spools:

        @lru_cache(maxsize=1)
        def on_disk(derive: Any) -> tuple[Trials, pd.DataFrame]:
            """Read once, and searched for copies before a change could hide or fake them."""
            spools.close()
            folder, chosen = (
                spools.enter_context(temporary_folder()),
                derive(source) if derive else source,
            )
            trials = with_features(chosen, {}, folder, workers, keep_signal=True)
            return replace(trials, features={}), refuse_copies(trials, {})

        for (derive, change), group in groupby(points, lambda point: (point.derive, point.change)):
            alike = list(group)
            variants = [_with_background(point, source) for point in alike]
            if change:
                trials, overlaps = on_disk(derive)
                studies = conduct(change(trials), variants, workers, overlaps)
            else:
                studies = conduct(derive(source) if derive else source, variants, workers)
            yield from zip(alike, studies, strict=True)


def _with_background(point: Point, source: Trials | Cohort) -> Settings:
    settings, models = point.settings, dict(point.settings.models)
    if not point.crowd:
        return settings
    crowd = source.of_people(point.crowd)
    crowd = load_trials(crowd) if isinstance(crowd, Cohort) else crowd
    for label, given in settings.models.items():
        model = make_authenticator(given) if isinstance(given, str) else given
        if getattr(model, "name", None) in BACKGROUND_MODELS:
            parts = {"features": model.features, "scorer": model.scorer, "epochs": model.epochs}
            aims = {"target_far": settings.target_far, "random_state": settings.seed}
            with warnings.catch_warnings(action="ignore"):  # the study's notes repeat them
                background = fit_background(crowd, model=model.name, **parts, **aims)
            models[label] = make_authenticator(model.name, background=background)
    return replace(settings, models=models)
