"""What a study's reader should know besides its figures.

Summarise: a study's figures, and what study.json says about where they came from.
"""

import platform
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from ..constants import MIN_ENROLMENT_TRIALS, WEIGHT
from ..errors import some
from ..evaluation import likely_aliases, protocols, summarise, summarise_recordings
from ..evaluation.fusion import login_trials, of_length
from ..evaluation.intervals import mostly_unusable
from ..evaluation.protocols import PAPER_FOLDS, Fold
from ..evaluation.summary import summarise_decisions
from ..models import Authenticator, Background
from ..preprocessing import Trials
from .estimators import backgrounds
from .provenance import describe, one_line, onsets_text
from .results import FORMAT, Study
from .scoring import Outcome
from .settings import Settings
from .splitting import Division


def alias_notes(scores: pd.DataFrame, summary: pd.DataFrame) -> Iterator[str]:
    """Judged by the model that tells people apart best, if it clearly does."""
    best = summary.loc[summary["eer"].idxmin()]
    if best["eer_high"] >= 0.5:
        return
    if pairs := likely_aliases(scores[scores["model"] == best["model"]]):
        yield (
            "Look like one person under two names, each passing for the other about as well as for "
            f"themselves: {some((' and '.join(pair) for pair in pairs), 20)}. Check their labels."
        )


def protocol_notes(
    trials: Trials, lineup: Mapping[str, Authenticator], division: Division, settings: Settings
) -> Iterator[str]:
    """Where this study departs from what its protocol would lead a reader to expect."""
    timeline = division.timeline
    folds = division.folds
    protocol = settings.protocol
    if len(trials.dropped):
        reasons = ", ".join(
            f"{why}: {n:,}" for why, n in trials.dropped["reason"].value_counts().items()
        )
        yield f"{len(trials.dropped):,} of {len(timeline):,} trials could not be used ({reasons})."
    enrolled = {person for fold in folds for person in fold.enrolled}
    probed = {person for fold in folds for person in timeline["subject"].iloc[fold.probes].unique()}
    if settings.folds is None and (failed := sorted(trials.people - enrolled)):
        least = PAPER_FOLDS if protocol == "paper" else MIN_ENROLMENT_TRIALS
        why = f"fewer than {least} usable trials for it"
        if settings.choice.enrol_tasks:
            why += " of the chosen tasks"
        if settings.choice.enrol_days:
            why += " or no later day to test"
        yield f"Failed to enrol, with {why}: {some(failed, 50)}."
    if wanted := settings.choice.enrol_trials:
        counts = pd.concat(
            timeline["subject"].iloc[[*f.train, *f.join]].value_counts() for f in folds
        )
        if short := sorted(set(counts.index[counts < wanted])):
            yield f"Had under {wanted} trials to enrol with: {some(short, 50)}."
    if untested := sorted(enrolled - probed):
        yield f"Enrolled, but with no trial to test: {some(untested)}."
    if protocol != "paper" and (overruled := protocols.overruled_labels(timeline)):
        yield f"Days were counted by the clock, and differ from the sessions: {some(overruled)}."
    if protocol == "paper" and trials.preprocessing.remove_mains:
        yield "Mains hum was removed from these trials, which the paper's filter does not do."
    elif protocol == "paper" and not trials.preprocessing.uses_paper_filter:
        yield "These trials were filtered to another band than the paper's."
    refitted = [name for name, model in lineup.items() if not model.can_enrol]
    if refitted and any(len(fold.join) for fold in folds):
        yield f"Cannot enrol a newcomer, so refitted on everyone instead: {', '.join(refitted)}."


def model_notes(table: pd.DataFrame, n_folds: int) -> Iterator[str]:
    """Each note once for the models that made it in the same folds, which are named unless all."""
    folds = table.groupby(["note", "model"], sort=False)["fold"].agg(
        lambda own: tuple(sorted({*own}))
    )
    for (note, own), rows in folds.reset_index().groupby(["note", "fold"], sort=False):
        where = f" (fold {', '.join(map(str, own))})" if len(own) < n_folds else ""
        yield f"{', '.join(rows['model'])}{where}: {note}"


PACKAGES = (
    *("eegauth", "mne", "numba", "numpy", "pandas"),
    *("pyriemann", "scikit-learn", "scipy", "torch"),
)
LOGIN_COLUMNS = "far_20s", "frr_20s", "n_genuine_20s", "n_impostor_20s"
MOST_IN_A_CELL = 30_000  # characters; a spreadsheet takes little more
UNUSABLE = "Most genuine attempts were unusable, so the EER says little about the model."


def summarise_study(
    trials: Trials,
    lineup: Mapping[str, Authenticator],
    division: Division,
    settings: Settings,
    outcome: Outcome,
) -> Study:
    scores, timeline = outcome.scores, division.timeline
    # Someone who never enrolled, or was never tested, has no gap to speak of.
    tested = set(scores.loc[scores["kind"] == "genuine", "claimed"].unique())
    gaps = {person: gap for person, gap in division.gaps.items() if person in tested}
    resampling: dict[str, Any] = {"resamples": settings.resamples, "seed": settings.seed}
    summary = summarise(
        scores, gap=gaps, simulated=trials.simulated, costs=settings.costs, **resampling
    )
    if len(decisions := outcome.decisions):
        n_trials = login_trials(trials.preprocessing.trial_seconds)
        logins = scores if n_trials == 1 else of_length(decisions, n_trials)
        summary = summary.merge(summarise_recordings(decisions, **resampling), "left")
        summary = summary.merge(summarise_decisions(logins, LOGIN_COLUMNS, **resampling), "left")
    notes = [
        *(() if settings.control else alias_notes(scores, summary)),
        *protocol_notes(trials, lineup, division, settings),
        *model_notes(outcome.notes, len(division.folds)),
        *trials.notes,
    ]
    meant = trials.people  # to enrol
    if settings.folds is not None:
        meant = {person for fold in division.folds for person in fold.claimed}
    failed = {model: ", ".join(sorted(meant - own)) for model, own in outcome.enrolled.items()}
    warning = summary["warning"]
    summary = summary.assign(
        warning=warning.mask(mostly_unusable(summary), (f"{UNUSABLE} " + warning).str.strip()),
        failed_to_enrol=[failed.get(model, "") for model in summary["model"]],
        notes=textwrap.shorten(
            " ".join(notes), MOST_IN_A_CELL, placeholder=" (more in study.json)"
        ),
    )
    estimators = {label: describe(model) for label, model in lineup.items()}
    info = {
        "format": FORMAT,
        "source": trials.origin.get("source", "trials given in Python"),
        "protocol": settings.protocol,
        "own_folds": None if settings.folds is None else _fold_facts(division),
        "choice": {name: value for name, value in asdict(division.choice).items() if value},
        "passwords": _passwords(division),
        "control": settings.control,
        "by": [name for name in scores.columns if name.lower() in settings.by],
        "weighted": bool((scores[WEIGHT] != 1).any()),
        "shares_signal": division.shares_signal,
        **_gap_facts(gaps, timeline),
        **_cohort_facts(trials, timeline),
        "backgrounds": {k: _background_facts(each) for k, each in backgrounds(lineup).items()},
        "notes": notes,
        "seed": int(settings.seed),
        "settings": {
            "models": {label: one_line(each) for label, each in estimators.items()},
            "estimators": estimators,
            "origin": trials.origin,
            "protocol": settings.protocol,
            "target_far": float(settings.target_far),
            "costs": asdict(settings.costs),
            "resamples": int(settings.resamples),
            "source_options": {k: str(value) for k, value in settings.source_options.items()},
            "preprocessing": asdict(trials.preprocessing),
        },
        "versions": {"python": platform.python_version(), **{k: version(k) for k in PACKAGES}},
        "checksums": trials.checksums,
        "enrolment": _enrolment(division),
    }
    return Study(scores, summary, info, decisions)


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
    facts: dict[str, Any] = {
        "gap": protocols.common_gap(gaps.values()),
        "gaps": gaps,
        "days_by_label": by_label,
    }
    if "session_is_day" in timeline and timeline["start"].isna().all():
        facts["undated_sessions"] = bool(timeline.groupby("subject")["session"].nunique().max() > 1)
    return facts


def _enrolment(division: Division) -> list[dict[str, Any]]:
    """Each file's enrolment trials by their onsets, with the folds that have just those."""
    folds: dict[tuple[str, str, str], list[int]] = {}
    for fold in division.folds:
        rows = division.timeline.iloc[np.union1d(fold.train, fold.join)]
        for (person, file), onsets in rows.groupby(["subject", "recording"], sort=False)["onset"]:
            folds.setdefault((person, file, onsets_text(onsets)), []).append(int(fold.fold))
    keys = "person", "file", "onsets"
    return [dict(zip(keys, entry, strict=True)) | {"folds": own} for entry, own in folds.items()]


def _passwords(division: Division) -> dict[str, str] | None:
    """Each person's task, if everyone enrolled with only one."""
    rows = np.concatenate([np.r_[fold.train, fold.join] for fold in division.folds])
    pairs = division.timeline.iloc[rows][["subject", "task"]].drop_duplicates()
    is_one_each = pairs["subject"].is_unique and (pairs["task"] != "").all()
    return dict(pairs.astype(str).to_numpy()) if is_one_each else None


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
