"""Summarise: a study's figures, and what study.json says about where they came from."""

import platform
import textwrap
from collections.abc import Mapping
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..evaluation import protocols, summarise, summarise_recordings
from ..evaluation.protocols import Fold
from ..models import Authenticator, Background
from ..preprocessing import Trials
from .folder import FORMAT, Study
from .lineup import backgrounds
from .notes import alias_notes, model_notes, protocol_notes
from .scoring import Outcome
from .settings import Settings
from .splitting import Division

PACKAGES = (
    *("eegauth", "mne", "numba", "numpy", "pandas"),
    *("pyriemann", "scikit-learn", "scipy", "torch"),
)
MOST_IN_A_CELL = 30_000  # characters; a spreadsheet takes little more


def summarise_study(
    source: object,
    trials: Trials,
    lineup: Mapping[str, Authenticator],
    division: Division,
    outcome: Outcome,
    settings: Settings,
) -> Study:
    scores, timeline = outcome.scores, division.timeline
    # Someone who never enrolled, or was never tested, has no gap to speak of.
    tested = set(scores.loc[scores["kind"] == "genuine", "claimed"].unique())
    gaps = {person: gap for person, gap in division.gaps.items() if person in tested}
    resampling: dict[str, Any] = {"resamples": settings.resamples, "seed": settings.seed}
    summary = summarise(
        scores, gap=gaps, simulated=trials.simulated, costs=settings.costs, **resampling
    )
    if settings.protocol != "paper":  # whose folds hold no whole recording
        summary = summary.merge(summarise_recordings(scores, **resampling))
    notes = [
        *alias_notes(scores, summary),
        *protocol_notes(trials, lineup, division, settings),
        *model_notes(outcome.notes, len(division.folds)),
        *trials.notes,
    ]
    meant = trials.people  # to enrol
    if settings.folds is not None:
        meant = {person for fold in division.folds for person in fold.claimed}
    failed = {model: ", ".join(sorted(meant - own)) for model, own in outcome.enrolled.items()}
    summary = summary.assign(
        failed_to_enrol=[failed.get(model, "") for model in summary["model"]],
        notes=textwrap.shorten(
            " ".join(notes), MOST_IN_A_CELL, placeholder=" (more in study.json)"
        ),
    )
    info = {
        "format": FORMAT,
        "source": _source_name(source, trials.simulated),
        "protocol": settings.protocol,
        "own_folds": None if settings.folds is None else _fold_facts(division),
        "shares_signal": division.shares_signal,
        **_gap_facts(gaps, timeline),
        **_cohort_facts(trials, timeline),
        "backgrounds": {k: _background_facts(each) for k, each in backgrounds(lineup).items()},
        "notes": notes,
        "seed": int(settings.seed),
        "settings": {
            "models": {label: repr(model) for label, model in lineup.items()},
            "protocol": settings.protocol,
            "target_far": float(settings.target_far),
            "costs": asdict(settings.costs),
            "resamples": int(settings.resamples),
            "source_options": {k: str(value) for k, value in settings.source_options.items()},
            "preprocessing": asdict(trials.preprocessing),
        },
        "versions": {"python": platform.python_version(), **{k: version(k) for k in PACKAGES}},
        "checksums": trials.checksums,
    }
    return Study(scores, summary, info)


def _source_name(source: Any, simulated: bool) -> str:
    """Never a whole path: a study gets passed around, and its author's folders are private."""
    if source == "physionet":
        return "PhysioNet's eegmmidb"
    if isinstance(source, str | Path) and source != "simulated":
        path = Path(source).resolve()
        return path.parent.name if path.stem.lower() == "recordings" else path.name
    return "simulated" if simulated else "trials given in Python"


def _cohort_facts(trials: Trials, timeline: pd.DataFrame) -> dict[str, Any]:
    return {
        "simulated": trials.simulated,
        "n_people": timeline["subject"].nunique(),
        "n_recordings": timeline["recording"].nunique(),
        "n_trials": len(trials),
        "n_channels": len(trials.ch_names),
        "trial_seconds": trials.preprocessing.trial_seconds,
        "dropped": trials.dropped["reason"].value_counts().to_dict(),
    }


def _gap_facts(gaps: Mapping[str, str], timeline: pd.DataFrame) -> dict[str, Any]:
    by_label = [name for name in protocols.days_by_label(timeline) if gaps.get(name) == "days"]
    return {"gap": protocols.common_gap(gaps.values()), "gaps": gaps, "days_by_label": by_label}


def _fold_facts(division: Division) -> dict[str, Any]:
    """Of folds that the user gave."""
    folds, people = division.folds, division.timeline["subject"]

    def probes_are_later(fold: Fold) -> bool:
        enrolment, probes = (
            people.iloc[rows].reset_index().groupby("subject")["index"]
            for rows in (np.r_[fold.train, fold.join], fold.probes)
        )
        return not (probes.min() - enrolment.max() < 0).any()

    return {
        "n_folds": len(folds),
        "has_strangers": any(fold.strangers for fold in folds),
        "probes_are_later": all(map(probes_are_later, folds)),
    }


def _background_facts(background: Background) -> dict[str, Any]:
    origin = background.origin
    facts = {"name": origin.name, "n_people": background.n_people, "simulated": origin.simulated}
    return facts | {"credit": origin.credit}
