"""Summarise: a study's figures, its notes, and what study.json says about how they were made."""

import inspect
import platform
import sys
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import cache, partial
from importlib import metadata
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from ..constants import MIN_ENROLMENT_TRIALS, WEIGHT
from ..datasets.preparation import name_of
from ..errors import some
from ..evaluation import Costs, likely_aliases, protocols, summarise, summarise_recordings
from ..evaluation.fusion import of_length
from ..evaluation.intervals import mostly_unusable
from ..evaluation.summary import summarise_decisions
from ..models import Background
from ..models._enrolment.scorers import check_estimator
from ..preprocessing import Trials
from .loading import onsets_text, sha256
from .report.sentence import as_call
from .results import FORMAT, Study
from .scoring import FoldScores
from .splitting import Split, enrolment

PACKAGES = (
    *("eegauth", "mne", "numba", "numpy", "pandas"),
    *("pyriemann", "scikit-learn", "scipy", "torch"),
)
LOGIN_COLUMNS = "far_20s", "frr_20s", "n_genuine_20s", "n_impostor_20s"
MOST_IN_A_CELL = 30_000  # characters; a spreadsheet takes little more
UNUSABLE = "Most genuine attempts were unusable, so the EER says little about the model. "

# These read what is installed, which is slow.
_version = cache(metadata.version)
_distributions = cache(metadata.packages_distributions)


def summarise_study(
    trials: Trials,
    split: Split,
    results: Sequence[FoldScores],
    scores: pd.DataFrame,
    decisions: pd.DataFrame,
) -> Study:
    settings = split.settings
    # Someone who never enrolled, or was never tested, has no gap to speak of.
    tested = set(scores["claimed"][scores["kind"] == "genuine"].unique())
    gaps = {person: gap for person, gap in split.gaps.items() if person in tested}
    draws: dict[str, Any] = {"resamples": settings.resamples, "seed": settings.seed}
    summary = summarise(scores, gap=gaps, simulated=trials.simulated, costs=settings.costs, **draws)
    if len(decisions):
        n_trials = split.login_trials
        logins = scores if n_trials == 1 else of_length(decisions, n_trials)
        summary = summary.merge(summarise_recordings(decisions, **draws), "left")
        summary = summary.merge(summarise_decisions(logins, LOGIN_COLUMNS, **draws), "left")
    warning = (UNUSABLE + summary["warning"]).str.strip()
    summary.loc[mostly_unusable(summary), "warning"] = warning

    everyone = {*split.timeline["subject"].unique(), *trials.without_trials}
    if settings.folds:
        everyone = {person for fold in split.folds for person in fold.claimed}
    failed: dict[str, set[str]] = {}
    for result in results:
        enrolled = np.compress(result.is_enrolled, result.fold.claimed)
        failed[result.name] = failed.get(result.name, everyone).difference(enrolled)
    names = (sorted(failed.get(model, ())) for model in summary["model"])
    summary["failed_to_enrol"] = list(map(", ".join, names))

    made = [(note, result.name, result.fold.fold) for result in results for note in result.notes]
    notes = [
        *([] if settings.control else _alias_notes(scores, summary)),
        *_protocol_notes(trials, split, everyone),
        *model_notes(pd.DataFrame(made, columns=["note", "model", "fold"]), len(split.folds)),
        *trials.notes,
    ]
    summary["notes"] = textwrap.shorten(
        " ".join(notes), MOST_IN_A_CELL, placeholder=" (more in study.json)"
    )
    return Study(scores, summary, _info(trials, split, scores, gaps, notes), decisions)


# Notes: what a reader should know besides the figures.


def _alias_notes(scores: pd.DataFrame, summary: pd.DataFrame) -> Iterator[str]:
    """Judged by the model that tells people apart best, if it clearly does."""
    best = summary.loc[summary["eer"].idxmin()]
    if best["eer_high"] >= 0.5:
        return
    if pairs := likely_aliases(scores[scores["model"] == best["model"]]):
        yield (
            "Look like one person under two names, each passing for the other about as well as for "
            f"themselves: {some(map(' and '.join, pairs), 20)}. Check their labels."
        )


def _protocol_notes(trials: Trials, split: Split, everyone: set[str]) -> Iterator[str]:
    """Where this study departs from what its protocol would lead a reader to expect."""
    settings, timeline, folds, *_ = split
    people = timeline["subject"]
    is_paper = settings.protocol == "paper"
    if n_dropped := len(trials.dropped):
        counts = trials.dropped["reason"].value_counts()
        reasons = ", ".join(f"{reason}: {count:,}" for reason, count in counts.items())
        yield f"{n_dropped:,} of {len(timeline):,} trials could not be used ({reasons})."
    if split.n_left_out:
        yield f"Probes left out for sharing signal with an enrolment trial: {split.n_left_out:,}."
    enrolled = {person for fold in folds for person in fold.enrolled}
    if failed := sorted(everyone - enrolled):
        least = protocols.PAPER_FOLDS if is_paper else MIN_ENROLMENT_TRIALS
        why = f"fewer than {least} usable trials for it"
        if split.choice.enrol_tasks:
            why += " of the chosen tasks"
        if settings.enrol_days:
            why += " or no later day to test"
        yield f"Failed to enrol, with {why}: {some(failed, 50)}."
    if wanted := settings.enrol_trials:
        counts = pd.concat(people[enrolment(fold)].value_counts() for fold in folds)
        if short := sorted(set(counts.index[counts < wanted])):
            yield f"Had under {wanted} trials to enrol with: {some(short, 50)}."
    if untested := enrolled.difference(*(people[fold.probes] for fold in folds)):
        yield f"Enrolled, but with no trial to test: {some(sorted(untested))}."
    if not is_paper:
        if odd := protocols.overruled_labels(timeline):
            yield f"Days were counted by the clock, and differ from the sessions: {some(odd)}."
    elif trials.preprocessing.remove_mains:
        yield "Mains hum was removed from these trials, which the paper's filter does not do."
    elif not trials.preprocessing.uses_paper_filter:
        yield "These trials were filtered to another band than the paper's."
    refitted = [label for label, model in settings.estimators.items() if not model.can_enrol]
    if refitted and any(fold.join.size for fold in folds):
        yield f"Cannot enrol a newcomer, so refitted on everyone instead: {', '.join(refitted)}."


def model_notes(table: pd.DataFrame, n_folds: int) -> Iterator[str]:
    """Each note once for the models that made it in the same folds, which are named unless all."""
    folds = table.groupby(["note", "model"], sort=False)["fold"].agg(frozenset)
    for (note, own), rows in folds.reset_index().groupby(["note", "fold"], sort=False):
        where = f" (fold {some(sorted(own), n_folds)})" if len(own) < n_folds else ""
        yield f"{', '.join(rows['model'])}{where}: {note}"


# study.json: enough to describe the study, and to repeat it.


def _info(
    trials: Trials, split: Split, scores: pd.DataFrame, gaps: dict[str, str], notes: list[str]
) -> dict[str, Any]:
    settings, timeline, folds, *_ = split
    enrolling = pd.concat(timeline.take(enrolment(fold)).assign(fold=fold.fold) for fold in folds)
    tasks = enrolling[["subject", "task"]].drop_duplicates()
    has_passwords = tasks["subject"].is_unique and (tasks["task"] != "").all()
    estimators = {label: describe(model) for label, model in settings.estimators.items()}
    info = {
        "format": FORMAT,
        "source": trials.origin.get("source", "trials given in Python"),
        "protocol": settings.protocol,
        "own_folds": settings.folds and _fold_facts(split),
        "choice": {name: value for name, value in asdict(split.choice).items() if value},
        "passwords": dict(tasks.astype(str).to_numpy()) if has_passwords else None,
        "control": settings.control,
        "by": [name for name in scores if name.lower() in settings.by],
        "weighted": bool((scores[WEIGHT] != 1).any()),
        "shares_signal": split.shares_signal,
        "gap": protocols.common_gap(gaps.values()),
        "gaps": gaps,
        "days_by_label": [k for k in protocols.days_by_label(timeline) if gaps.get(k) == "days"],
        "simulated": trials.simulated,
        "n_people": timeline["subject"].nunique(),
        "n_recordings": timeline["recording"].nunique(),
        "n_trials": len(trials),
        "n_channels": len(trials.ch_names),
        "trial_seconds": trials.preprocessing.trial_seconds,
        "dropped": trials.dropped["reason"].value_counts().to_dict(),
        "backgrounds": {
            label: _background_facts(model.background)
            for label, model in settings.estimators.items()
            if model.background
        },
        "amounts": _amounts(enrolling, scores),
        "notes": notes,
        "seed": int(settings.seed),
        "settings": {
            "models": {label: as_call(each) for label, each in estimators.items()},
            "estimators": estimators,
            "scored_by": {
                label: check_estimator(model.scorer) for label, model in settings.estimators.items()
            },
            "origin": trials.origin,
            "protocol": settings.protocol,
            "target_far": float(settings.target_far),
            "costs": asdict(settings.costs or Costs()),
            "resamples": int(settings.resamples),
            "source_options": {
                name: name_of(value) if callable(value) else str(value)
                for name, value in settings.source_options.items()
            },
            "preprocessing": asdict(trials.preprocessing),
        },
        "versions": {"python": platform.python_version()} | {k: _version(k) for k in PACKAGES},
        "checksums": trials.checksums,
        "enrolment": _enrolment_facts(enrolling),
    }
    if "session_is_day" in timeline and timeline["start"].isna().all():
        info["undated_sessions"] = bool(timeline.groupby("subject")["session"].nunique().max() > 1)
    return info


def _amounts(enrolling: pd.DataFrame, scores: pd.DataFrame) -> dict[str, list[float]]:
    """The least, the median and the most of each. `spacing` and `delay` are in seconds."""
    people = enrolling.groupby(["fold", "subject"], observed=True)
    genuine = scores.loc[scores["kind"] == "genuine", ["day", "delay"]]
    amounts = {
        "enrolment_trials": people.size(),
        "enrolment_days": people["day"].nunique(),
        "spacing": enrolling.groupby(["fold", "recording"], observed=True)["onset"].diff(),
        "probe_day": genuine["day"],
        "delay": genuine["delay"],
    }
    return {name: each.quantile([0, 0.5, 1]).dropna().tolist() for name, each in amounts.items()}


def _enrolment_facts(enrolling: pd.DataFrame) -> list[dict[str, Any]]:
    """Each file's enrolment trials by their onsets, with the folds that have just those."""
    files = enrolling.groupby(["fold", "subject", "recording"], sort=False, observed=True)
    table = files["onset"].agg(onsets_text).reset_index()
    table.columns = ["folds", "person", "file", "onsets"]
    alike = table.groupby(["person", "file", "onsets"], sort=False, observed=True)
    return alike.agg(list).reset_index().to_dict("records")


def _fold_facts(split: Split) -> dict[str, Any]:
    """Of folds that the user gave."""
    places = split.timeline["subject"].reset_index()
    are_later = True
    for fold in split.folds:
        first_probe = places.take(fold.probes).groupby("subject")["index"].min()
        last_enrolment = places.take(enrolment(fold)).groupby("subject")["index"].max()
        are_later &= not (first_probe - last_enrolment < 0).any()
    return {
        "n_folds": len(split.folds),
        "has_strangers": any(fold.strangers for fold in split.folds),
        "probes_are_later": are_later,
    }


def _background_facts(background: Any) -> dict[str, Any]:
    origin = background.origin
    return {
        "name": origin.name,
        "n_people": background.n_people,
        "simulated": origin.simulated,
        "credit": origin.credit,
    }


def describe(value: Any, depth: int = 10) -> Any:
    """Plain data for JSON: an object's class and parameters, and the source of the user's code."""
    inner = partial(describe, depth=depth - 1)
    match value:
        case np.generic():
            return inner(value.item())
        case float() if not np.isfinite(value):
            return str(value)
        case None | str() | int() | float():
            return value
        case PurePath():
            return value.name
        case Background(origin=origin, features=features, scorer=scorer):
            return {
                "background": origin.name,
                "of": value.describe(),
                "features": inner(features),
                "scorer": inner(getattr(scorer, "estimator", scorer)),  # a user's comes wrapped
                "sha256": sha256(scorer.centre_),
            }
        case _ if isinstance(value, type | np.ufunc) or inspect.isroutine(value):
            return _code(value)
        case _ if depth < 0 or inspect.ismodule(value):
            return {"class": type(value).__name__}
        case partial():
            return inner({"call": value.func, "args": value.args, "keywords": value.keywords})
        case Mapping():
            return {str(key): inner(each) for key, each in value.items()}
        case set() | frozenset():
            return inner(sorted(value, key=str))
        case list() | tuple() | range():
            return list(map(inner, value))
    if hasattr(value, "__array__"):  # a tensor too
        array = np.asarray(value.detach().cpu() if hasattr(value, "detach") else value)
        if array.size <= 64 or array.dtype == object:
            return inner(array.tolist())
        return {"shape": list(array.shape), "sha256": sha256(array)}
    if hasattr(value, "get_params"):
        state = value.get_params(deep=False)
    elif hasattr(value, "state_dict"):
        state = {"layers": str(value), "weights": value.state_dict()}
    elif isinstance(value, np.random.RandomState | np.random.Generator):
        state = getattr(value, "bit_generator", value).__getstate__()
    else:
        state = getattr(value, "__dict__", None) or str(value).partition(" at 0x")[0]
    return _code(type(value)) | {"parameters": inner(state)}


def _code(code: Any) -> dict[str, Any]:
    """An installed package's version, or else the source."""
    module = getattr(code, "__module__", None) or "numpy"
    found: dict[str, Any] = {"import": f"{module}.{getattr(code, '__qualname__', code.__name__)}"}
    package = module.partition(".")[0]
    if package == "eegauth_lib" or package in sys.stdlib_module_names:
        return found
    if names := _distributions().get(package):
        return found | {"version": _version(names[0])}
    with suppress(OSError, TypeError):
        found["source"] = inspect.getsource(code)
    if inspect.isclass(code):
        found["bases"] = [_code(base) for base in code.__bases__ if base is not object]
        if "source" not in found:  # a notebook keeps the source of functions alone
            found["methods"] = list(map(_code, filter(inspect.isfunction, vars(code).values())))
    return found
