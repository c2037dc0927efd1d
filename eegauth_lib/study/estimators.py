"""Which authenticators a study fits, and on which trials."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd
from sklearn.base import clone

from ..constants import MIN_ENROLMENT_TRIALS, MODEL_NAMES
from ..errors import InputError
from ..evaluation.fusion import HANDS, lengths_for
from ..evaluation.protocols import PAPER_FOLDS, Fold
from ..models import (
    Authenticator,
    Background,
    as_authenticator,
    load_background,
    make_authenticator,
)
from .scoring import Fit
from .settings import Settings
from .splitting import Division

SIDES = ("left", "right")


def line_up(settings: Settings, sfreq: float) -> dict[str, Authenticator]:
    """Every model as an unfitted authenticator, with the study's rate, target and background."""
    lineup = {}
    for label, given in settings.models.items():
        if isinstance(given, str):
            model = make_authenticator(given)
        else:
            model = clone(given) if isinstance(given, Authenticator) else as_authenticator(given)
        model.set_params(sfreq=sfreq, target_far=settings.target_far, random_state=settings.seed)
        if _is_papers_network(model, settings.protocol):
            model.set_params(target_far=None)  # it decides at probability 0.5
        if settings.control:  # whose signal is no headset's
            model.set_params(check_headset=False)
        if settings.device and model.name in MODEL_NAMES:
            model.set_params(device=settings.device)
        if settings.background and model.name == settings.background.model:
            model.set_params(background=settings.background)
        elif model.background:  # read once, and kept out of study.json if it is a path
            model.set_params(background=load_background(model.background))
        lineup[label] = model
    return lineup


def backgrounds(lineup: Mapping[Any, Authenticator]) -> dict[Any, Background]:
    """By the label of each model that has one."""
    return {k: m.background for k, m in lineup.items() if isinstance(m.background, Background)}


def plan_fits(
    lineup: Mapping[str, Authenticator], division: Division, settings: Settings, seconds: float
) -> list[Fit]:
    """Every model on every fold; under `paper`, a network for each hand if the cohort has both."""
    fits, timeline = [], division.timeline
    lengths = lengths_for(seconds)
    if settings.protocol == "paper":  # whose shuffled folds hold no consecutive trials
        lengths = (1,)
    for label, model in lineup.items():
        recipe = id(settings.models[label]), settings.target_far, settings.seed
        if _is_papers_network(model, settings.protocol) and _has_hands(timeline):
            if taken := lineup.keys() & {f"{label}-{hand}" for hand in (*SIDES, "both")}:
                raise InputError(f"{min(taken)} names one of {label}'s networks. Rename it.")
            both = f"{label}-both"
            fits += [
                Fit(f"{label}-{side}", model, _only(task, fold, timeline), recipe, lengths, both)
                for side, task in zip(SIDES, HANDS, strict=True)
                for fold in division.folds
            ]
        else:
            fits += [Fit(label, model, fold, recipe, lengths) for fold in division.folds]
    return fits


def _is_papers_network(model: Authenticator, protocol: str) -> bool:
    return protocol == "paper" and model.name == "cnn"


def _has_hands(timeline: pd.DataFrame) -> bool:
    """Whether most people have a usable trial of each hand for every fold."""
    counts = pd.crosstab(timeline["subject"], timeline["task"].where(timeline["usable"], ""))
    return (counts.reindex(columns=HANDS, fill_value=0).min(axis=1) >= PAPER_FOLDS).mean() > 0.5


def _only(task: str, fold: Fold, timeline: pd.DataFrame) -> Fold:
    """The fold's trials of one task, from the people who have enough of them to enrol."""
    of_task = timeline["task"] == task
    counts = timeline["subject"].where(of_task).iloc[fold.train].value_counts()
    enough = counts.index[counts >= MIN_ENROLMENT_TRIALS]
    chosen = (of_task & timeline["subject"].isin(enough)).to_numpy()
    train, probes = fold.train[chosen[fold.train]], fold.probes[chosen[fold.probes]]
    claimed = tuple(person for person in fold.claimed if person in enough)
    return replace(fold, train=train, probes=probes, claimed=claimed)
