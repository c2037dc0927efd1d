"""One setting varied: a study for each value, and one table of them all."""

import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any

import pandas as pd

from ..._utils.files import temporary_folder
from ..._utils.parallel import Workers, open_workers
from ...constants import BACKGROUND_MODELS
from ...datasets.cohorts.sources import Source
from ...errors import InputError
from ...features.controls import band_text, held_bands, typical_band, typical_spectra
from ...models import fit_background, make_authenticator
from ...preprocessing import Cohort, Trials, gather, load_trials, require_trials
from ..opening import open_source, refuse_copies, with_features
from ..pipeline import conduct
from ..results import Study
from ..settings import Models, Settings
from .folder import SweepFolder, claimed, joined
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
        A folder for the table, a report and the studies. Those of built-in models that it already
        holds are not run again.
    overwrite
        Replace a sweep of other recordings, settings or code that is there, and delete the studies
        of values that are no longer run.
    **study_options
        The options of `run_study`, such as `protocol`, `target_far` and a source's `subjects`.

    Returns
    -------
    DataFrame
        A row for each value and model: `setting`, `value`, and the columns of `Study.summary`. A
        band or control that the recordings cannot give is left out, with a warning.

    Examples
    --------
    >>> table = sweep(trials, "enrol_trials", [4, 8], "psd-svm", jobs=1)
    >>> table["value"].tolist()
    [4, 8]
    """
    study_options |= {"jobs": jobs, "scheduler": scheduler, "progress": progress}
    with swept(source, setting, values, models, out, overwrite, **study_options) as (table, notes):
        for note in notes:
            warnings.warn(note, stacklevel=2)
        return table


@contextmanager
def swept(
    source: Trials | Cohort | Source,
    setting: str,
    values: Any,
    models: Models,
    out: str | os.PathLike[str] | None,
    overwrite: bool,
    *,
    jobs: int | None,
    scheduler: str | None,
    progress: bool | None,
    **study_options: Any,
) -> Iterator[tuple[pd.DataFrame, list[str]]]:
    """Run a `sweep`, and give its table and notes. No other can change `out` within the block."""
    setting = standard_setting(setting)
    settings = Settings.of(models, **study_options)
    path = None if out is None else Path(out).expanduser()
    opened = open_source(source, settings, path)
    points = plan_points(setting, values, opened, settings)

    with ExitStack() as stack:
        folder = None
        if path:
            stack.enter_context(claimed(path))
            folder = SweepFolder(path, setting, points, opened, settings, overwrite)
        summaries = {p: folder.summary(p) for p in points if folder and folder.can_resume(p)}
        with open_workers(jobs, scheduler, progress) as workers:
            quiet = replace(workers, progress=False)
            left_out = _beyond_the_source(points, opened, quiet)
            waiting = [p for p in points if p not in summaries and p not in left_out]
            studies = _studies(opened, waiting, quiet)
            for point, study in workers.with_progress(studies, len(waiting), "Sweep", "study"):
                if isinstance(study, InputError):
                    left_out[point] = str(study)
                    continue
                summaries[point] = study.summary
                if folder:
                    folder.add(point, study)
        if not summaries:
            raise InputError(f"No value of {setting} can be run. {left_out[points[0]]}")
        table = joined(setting, [(p.value, summaries[p]) for p in points if p in summaries])
        notes = _notes(left_out)
        if folder:
            folder.finish(table, notes)
        yield table, notes


def _beyond_the_source(
    points: Sequence[Point], source: Trials | Cohort, workers: Workers
) -> dict[Point, str]:
    """The points that it cannot give, and why."""
    reasons = {point: point.left_out for point in points if point.left_out}
    if needs := {point: point.needs for point in points if point.needs}:
        trials = gather(source, {"spectra": typical_spectra}, keep_signal=False, workers=workers)
        low, high = typical_band(held_bands(require_trials(trials)))
        held = band_text((low, high), source.preprocessing.band)
        for point, (down_to, up_to) in needs.items():
            if low > down_to or high < up_to:
                reasons[point] = f"The recordings hold only {held}."
    return reasons


def _notes(left_out: dict[Point, str]) -> list[str]:
    """One for each reason, without the advice that follows it in an error."""
    values: dict[str, list[str]] = {}
    for point, why in left_out.items():
        values.setdefault(why.partition(". ")[0].rstrip("."), []).append(point.value)
    return [f"Left out {', '.join(own)}. {why}." for why, own in values.items()]


def _studies(
    source: Trials | Cohort, points: Sequence[Point], workers: Workers
) -> Iterator[tuple[Point, Study | InputError]]:
    """Points that see the same signal go through the pipeline together, and share its work.

    A part of the spectrum that holds too little for a study gives the error in its place.
    """
    with ExitStack() as spools:

        @lru_cache(maxsize=1)
        def on_disk(derive: Any) -> tuple[Trials, pd.DataFrame]:
            """Read once, and searched for copies before a change could hide or fake them."""
            spools.close()
            folder = spools.enter_context(temporary_folder())
            chosen = derive(source) if derive else source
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
            try:
                yield from zip(alike, studies, strict=True)
            except InputError as error:
                if not alike[0].needs:
                    raise
                on_disk(None)  # raises if the whole signal is at fault
                yield alike[0], error


def _with_background(point: Point, source: Trials | Cohort) -> Settings:
    settings = point.settings
    models = dict(settings.models)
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
