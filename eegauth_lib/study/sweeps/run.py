"""One setting varied: a study for each value, and one table of them all."""

import os
import re
import warnings
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

import pandas as pd

from ..._utils.cache import LIBRARY, code_digest, digest
from ..._utils.files import temporary_folder
from ..._utils.parallel import Workers, open_workers
from ...constants import MODEL_NAMES
from ...datasets.cohorts.sources import Source
from ...errors import InputError
from ...features.controls import band_text, held_bands, typical_band, typical_spectra
from ...models import fit_background, make_authenticator
from ...preprocessing import Cohort, Trials, gather, require_trials
from ..loading import open_source, refuse_copies, with_features
from ..pipeline import run_studies
from ..record import describe
from ..results import Study, load_study
from ..settings import OPTIONS, Models, Settings
from . import report
from .folder import SweepFolder, claimed, value_column
from .variations import Point, plan_points

#: The built-in models are made of these packages' parts.
BUILT_FROM = {"eegauth_lib", "pyriemann", "sklearn"}


def sweep(
    source: Trials | Cohort | Source,
    setting: str,
    values: Any = None,
    models: Models | None = None,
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
        "trial_seconds", "tmin", "enrol_trials", "enrol_days", "channels", "band", "prepare",
        "people", "background_size", "control", "target_far", "seed", or a model's parameter.
    values
        A list of [those to try](../analysis.md#sweeps). Without it, "channels" tries each one
        alone, and "control" every control that the source allows. The functions of "prepare" may
        come as a mapping from your own labels.
    models, jobs, scheduler, progress
        As in `run_study`.
    out
        A folder for the table, a report and the studies. Those of built-in models that it already
        holds are not run again, unless they use `prepare`.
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
    with swept(
        source, setting, values, models, out, overwrite, jobs, scheduler, progress, **study_options
    ) as (table, notes):
        for note in notes:
            warnings.warn(note, stacklevel=2)
        return table


@contextmanager
def swept(
    source: Trials | Cohort | Source,
    setting: str,
    values: Any,
    models: Models | None,
    out: str | os.PathLike[str] | None,
    overwrite: bool,
    jobs: int | None,
    scheduler: str | None,
    progress: bool | None,
    **study_options: Any,
) -> Iterator[tuple[pd.DataFrame, list[str]]]:
    """Run a `sweep`, and give its table and notes. No other can change `out` within the block."""
    model, dot, name = setting.rpartition(".")
    setting = model + dot + name.replace("-", "_")
    settings = Settings.of(models, **study_options)
    path = None if out is None else Path(out).expanduser()
    opened = open_source(source, settings, path)
    points = plan_points(setting, values, opened, settings)

    with ExitStack() as stack:
        folder = None
        if path:
            stack.enter_context(claimed(path))
            folder = _open_folder(path, setting, points, opened, settings, overwrite)
        resumed = folder.resumed if folder else set()
        workers = stack.enter_context(open_workers(jobs, scheduler, progress))
        quiet = replace(workers, progress=False)
        _leave_out_missing_bands(points, opened, quiet)
        wanted = [point for point in points if not point.left_out]
        waiting = [point for point in wanted if point.label not in resumed]
        summaries = []
        column = []
        with closing(_studies(waiting, opened, quiet)) as studies:
            for point in workers.with_progress(wanted, len(wanted), "Sweep", "study"):
                if folder and point.label in resumed:
                    study: Study | None = load_study(folder.places[point.label])
                else:
                    study = next(studies)
                if study:
                    summaries.append(study.summary)
                    column += [point.value] * len(study.summary)
                    if folder:
                        folder.add(point.value, study)
            next(studies, None)  # lets the workers end in good order
        if not summaries:
            raise InputError(f"No value of {setting} can be run. {points[0].left_out}")

        table = pd.concat(summaries, ignore_index=True)
        table.insert(0, "value", value_column(column))
        table.insert(0, "setting", setting)
        notes = _notes(points)
        if folder:
            facts: dict[str, Any] = {"notes": notes}
            if setting == "channels":
                facts["places"] = _scalp_places(opened.preprocessing.ch_names)
            done = folder.result(table, facts)
            folder.finish(done, report.render_sweep_report(done))
        yield table, notes


def is_built_in(model: Any) -> bool:
    """Whether `describe` tells all. A user's code can read anything, and a file can change."""
    if isinstance(getattr(model, "background", None), str | os.PathLike):
        return False
    packages = re.findall(r"'(?:import|class)': '(\w+)", str(describe(model)))
    return getattr(model, "name", model) in MODEL_NAMES and BUILT_FROM.issuperset(packages)


def _open_folder(
    path: Path,
    setting: str,
    points: Sequence[Point],
    source: Trials | Cohort,
    settings: Settings,
    overwrite: bool,
) -> SweepFolder:
    """With keys that are equal if the studies would be."""
    options = [getattr(settings, name) for name in OPTIONS]
    asked = map(describe, [setting, *options, list(settings.models), *settings.models.values()])
    key = digest(source.identity, code_digest(LIBRARY), *asked)
    keys = {}
    reusable = set()
    for point in points:
        signal = point.source.preprocessing
        own = describe(point.value), point.people, point.settings.choice, signal
        keys[point.label] = digest(key, *own)
        if not signal.prepare and all(map(is_built_in, point.settings.models.values())):
            reusable.add(point.label)
    return SweepFolder(path, setting, key, keys, reusable, overwrite)


def _leave_out_missing_bands(
    points: Sequence[Point], source: Trials | Cohort, workers: Workers
) -> None:
    if needs := {point: point.needs for point in points if point.needs}:
        trials = gather(source, {"spectra": typical_spectra}, keep_signal=False, workers=workers)
        low, high = held = typical_band(held_bands(require_trials(trials)))
        text = band_text(held, source.preprocessing.passband)
        for point, (down_to, up_to) in needs.items():
            if low > down_to or high < up_to:
                point.left_out = f"The recordings hold only {text}."


def _studies(
    points: Sequence[Point], whole: Trials | Cohort, workers: Workers
) -> Generator[Study | None, None, None]:
    """Each point's study, or None if its part of the spectrum proves to hold too little for one.

    Points that see the same signal go through the pipeline together, and share its work.
    """
    for _, group in groupby(
        points, lambda point: (id(point.source), point.people, not point.change)
    ):
        first, *_ = alike = list(group)
        source = first.source.of_people(first.people) if first.people else first.source
        if not first.change:
            studies = run_studies(source, list(map(_with_background, alike)), workers)
            yield from _unless_too_faint(studies, first, whole, workers)
            continue
        with _on_disk(source, workers) as (trials, overlaps):
            for point in alike:
                studies = run_studies(point.change(trials), [point.settings], workers, overlaps)
                yield from _unless_too_faint(studies, point, whole, workers)


@contextmanager
def _on_disk(source: Trials | Cohort, workers: Workers) -> Iterator[tuple[Trials, pd.DataFrame]]:
    """Read once, and searched for copies before a change could hide or fake them."""
    with temporary_folder() as folder:
        trials = with_features(source, [], folder, workers)
        yield replace(trials, features={}), refuse_copies(trials)


def _unless_too_faint(
    studies: Iterator[Study], point: Point, whole: Trials | Cohort, workers: Workers
) -> Iterator[Study | None]:
    try:
        yield from studies
    except InputError as error:
        if not point.needs:
            raise
        with _on_disk(whole, workers):  # which raises if the whole signal is at fault
            point.left_out = str(error)
        yield None


def _with_background(point: Point) -> Settings:
    """The point's settings, once a background has been fitted on its `crowd`."""
    if not point.crowd:
        return point.settings
    crowd = require_trials(gather(point.source.of_people(point.crowd)))
    models = dict(point.settings.models)
    for label, model in point.settings.estimators.items():
        if model.can_enrol:
            with warnings.catch_warnings(action="ignore"):  # the study's notes repeat them
                background = fit_background(crowd, model=model)
            models[label] = make_authenticator(background=background)
    return replace(point.settings, models=models)


def _notes(points: Sequence[Point]) -> list[str]:
    """One for each reason to leave a value out, without the advice that follows it in an error."""
    labels: dict[str, list[str]] = {}
    for point in points:
        if why := point.left_out.partition(". ")[0].rstrip("."):
            labels.setdefault(why, []).append(point.label)
    return [f"Left out {', '.join(own)}. {why}." for why, own in labels.items()]


def _scalp_places(channels: Sequence[str]) -> dict[str, list[float]] | None:
    """Kept in sweep.json, so that drawing the map needs no MNE."""
    from ...plots.signals import scalp_places

    places = pd.DataFrame(scalp_places(channels), channels).round(4)
    return None if places.isna().any(axis=None) else places.T.to_dict("list")
