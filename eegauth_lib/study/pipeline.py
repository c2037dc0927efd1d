"""A study from end to end: recordings, features, folds, scores, summary."""

import os
import tempfile
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from ..cache import cache_folder
from ..datasets.ordering import some
from ..datasets.sources import Source, data_folders
from ..errors import InputError
from ..evaluation import Costs, protocols, summarise, summarise_recordings
from ..features.landmarks import landmarks
from ..files import refuse_data_folder, scratch_folder
from ..models import Background
from ..models.copies import refuse_identical_files, refuse_repeats
from ..parallel import Workers, open_workers, with_progress
from ..preprocessing import Cohort, Trials, attempts, open_cohort
from ..preprocessing.days import day_numbers
from . import backgrounds, lineup, record
from .extraction import SIGNAL, Extracted, extract
from .folder import FORMAT, Study, check_destination
from .scoring import Fit, FoldScores, score_fold, score_table

#: With fewer enrolment trials than this, over all the fits, workers would start too late to help.
SMALL_FITS = 600


def run_study(
    trials: Trials | Cohort | Source,
    models: lineup.Models = ("vubm",),
    *,
    protocol: str = "strangers",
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

    With a `background`, people enrol against it in the models of its kind, and it gives the
    defaults of `target_far` and of the source's options. It must not have seen the cohort.

    `jobs` local processes, or the Dask `scheduler` at that address, share the work and give the
    same scores. `device` is for the torch models. `costs` and `resamples` are for `summarise`.
    """
    named = lineup.name_models(models)
    given = backgrounds.open_background(background, named)
    if target_far is None:
        target_far = (given and given.target_far) or 0.01
    _check_settings(protocol, target_far, seed, resamples)
    folder = None if out is None else Path(out).expanduser()
    if folder:
        check_destination(folder, overwrite)

    with (
        open_workers(jobs, scheduler) as workers,
        scratch_folder(Path(tempfile.gettempdir()), hidden=False) as spools,
    ):
        source = _open(trials, protocol, seed, folder, source_options, given)
        sfreq = source.preprocessing.sfreq
        authenticators = lineup.make_authenticators(
            named, protocol, sfreq, target_far, seed, device, given
        )
        source = backgrounds.suited(source, authenticators)
        extractors: dict[str, Any] = {
            "landmarks": partial(landmarks, band=source.preprocessing.band)
        }
        for model in authenticators.values():
            extractors |= model.extractors
        cohort = extract(source, extractors, spools, workers, progress)
        table = _attempts(cohort)
        overlaps = refuse_repeats(cohort.features["landmarks"].read(), cohort.table)
        backgrounds.refuse_shared_signal(cohort, authenticators)
        folds = protocols.split(table, protocol, seed, cohort.preprocessing.trial_seconds)
        _refuse_overlap_across(folds, overlaps, table)
        fits = lineup.plan_fits(authenticators, folds, table, protocol)
        results = _score(fits, cohort, table, workers, progress)

    remarks = [*record.model_notes(results)]
    failed = record.failed_to_enrol(source, table, results)
    scores = lineup.with_both_hands(score_table(results, table))
    del results  # as large as the table's own scores
    gaps = record.tested_gaps(table, protocol, scores)
    summary = summarise(
        scores, gap=gaps, simulated=cohort.simulated, costs=costs, resamples=resamples, seed=seed
    )
    notes = [
        *record.alias_notes(scores, summary),
        *record.protocol_notes(protocol, cohort, source, table, folds, authenticators),
        *remarks,
        *cohort.notes,
    ]
    if protocol != "paper":  # whose folds hold no whole recording
        summary = summary.merge(summarise_recordings(scores, resamples=resamples, seed=seed))
    summary = summary.assign(
        failed_to_enrol=[failed.get(model, "") for model in summary["model"]],
        notes=record.in_one_cell(notes),
    )
    info = {
        "format": FORMAT,
        "source": record.source_name(trials, cohort.simulated),
        "protocol": protocol,
        **record.gap_facts(gaps, table),
        **record.cohort_facts(cohort, table),
        "backgrounds": backgrounds.facts(authenticators),
        "notes": notes,
        "seed": int(seed),
        "settings": {
            "models": {name: repr(model) for name, model in authenticators.items()},
            "protocol": protocol,
            "target_far": float(target_far),
            "costs": asdict(costs or Costs()),
            "resamples": int(resamples),
            "source_options": {name: str(value) for name, value in source_options.items()},
            "preprocessing": asdict(cohort.preprocessing),
        },
        "versions": record.versions(),
        "checksums": cohort.checksums,
    }
    study = Study(scores, summary, info)
    if folder:
        study.save(folder, overwrite)
    return study


def _check_settings(protocol: str, target_far: float, seed: int, resamples: int) -> None:
    protocols.check_name(protocol)
    if not 0 < target_far < 1:
        raise InputError(f"The target FAR is a fraction, such as 0.01 for 1%, not {target_far:g}.")
    if not 0 <= seed < 2**32:
        raise InputError(f"The seed must be a whole number from 0 to {2**32 - 1}, not {seed}.")
    if resamples < 1:
        raise InputError(f"The intervals need at least 1 resample, not {resamples}.")


def _open(
    source: Trials | Cohort | Source,
    protocol: str,
    seed: int,
    out: Path | None,
    options: dict[str, Any],
    background: Background | None,
) -> Trials | Cohort:
    """Make every check that needs no signal, so that a mistake costs no waiting."""
    if isinstance(source, Trials | Cohort) and options:
        raise InputError(
            f"run_study cannot apply {', '.join(options)} to trials that are already chosen. "
            "Give options for the recordings to load_trials, or give run_study the source itself."
        )
    if isinstance(source, Trials):
        protocols.check_people(source.table["subject"].nunique(), protocol)
        return source
    if not isinstance(source, Cohort | Source):
        raise InputError(
            f"run_study takes trials or a source of recordings, not {type(source).__name__}. "
            "Make trials of arrays or MNE Epochs with load_trials."
        )
    if isinstance(source, Cohort):
        cohort = source
    else:
        defaults: dict[str, Any] = {"seed": seed, "remove_mains": protocol != "paper"}
        cohort = open_cohort(source, **defaults | backgrounds.options(background) | options)
    folders = data_folders(source, cohort.recordings)
    refuse_data_folder(cache_folder(), folders, "Set EEGAUTH_CACHE to a folder outside it.")
    if out:
        refuse_data_folder(out, folders, "Choose a folder outside it for the study.")
    protocols.check_people(len({recording.subject for recording in cohort.recordings}), protocol)
    refuse_identical_files(cohort.recordings)
    return cohort


def _attempts(cohort: Extracted) -> pd.DataFrame:
    if cohort.table.empty:
        counts = cohort.dropped["reason"].value_counts()
        causes = [f"{count:,} dropped: {reason}." for reason, count in counts.items()]
        raise InputError("\n  ".join(["There is no usable trial.", *causes, *cohort.notes[:5]]))
    table = attempts(cohort.table, cohort.dropped)
    return table.assign(day=day_numbers(table))


def _refuse_overlap_across(
    folds: Sequence[protocols.Fold], overlaps: pd.DataFrame, table: pd.DataFrame
) -> None:
    """Sliding windows may overlap one another, but not across a split."""
    rows, ends = table["row"].to_numpy(), overlaps[["first", "second"]]
    for fold in folds:
        learnt, probes = rows[[*fold.train, *fold.join]], rows[fold.probes]
        if len(across := ends[ends.isin(learnt).any(axis=1) & ends.isin(probes).any(axis=1)]):
            names = table.loc[table["row"].isin(across["first"]), "recording"].unique()
            raise InputError(
                f"The trials of {some(names)} overlap, which would put identical signal into "
                "enrolment and probes. Cut trials that do not overlap."
            )


def _score(
    fits: Sequence[Fit],
    cohort: Extracted,
    table: pd.DataFrame,
    workers: Workers,
    progress: bool | None,
) -> list[FoldScores]:
    # A cluster's workers cannot read this machine's disk, so they are sent the features themselves.
    features = {
        name: spool.read() if workers.cluster else spool for name, spool in cohort.features.items()
    }
    tasks = (
        partial(score_fold, fit, {name: features[name] for name in fit.model.extractors}, table)
        for fit in fits
    )
    # A user's own estimator may not survive pickling, so it goes to workers only when asked.
    is_own = SIGNAL in features
    is_small = sum(len(fit.fold.train) for fit in fits) < SMALL_FITS
    results = workers.run(tasks, prefer_here=is_own or is_small)
    return list(with_progress(results, len(fits), "Folds", "fit", progress))
