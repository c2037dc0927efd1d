"""Which authenticators a study fits, and on which trials."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
from sklearn.base import clone

from ..constants import MIN_ENROLMENT_TRIALS, MODEL_NAMES
from ..errors import InputError
from ..evaluation.fusion import HANDS, both_hands
from ..evaluation.protocols import PAPER_FOLDS, Fold
from ..models import (
    Authenticator,
    Background,
    as_authenticator,
    load_background,
    make_authenticator,
)
from ..models.scorers import check_estimator
from .scoring import Fit

#: Names of built-in models, or a name of one's own for each built-in name or estimator.
Models = str | Iterable[str] | Mapping[str, Any]

NETWORK = "cnn"
HAND_MODELS = dict(zip(("cnn-left", "cnn-right"), HANDS, strict=True))
BOTH_HANDS = "cnn-both"


def name_models(models: Models) -> dict[str, Any]:
    """Each model under its name. What can be checked without the recordings is checked."""
    if not isinstance(models, Mapping):
        listed: list[Any] = (
            [models] if isinstance(models, str) or hasattr(models, "fit") else list(models)
        )
        if not all(isinstance(name, str) for name in listed):
            raise InputError('Give each estimator a name, as in models={"mine": estimator}.')
        models = {name: name for name in listed}
    if not models:
        raise InputError(f"A study needs a model. Choose from {', '.join(MODEL_NAMES)}.")
    for model in models.values():
        if isinstance(model, str) and model not in MODEL_NAMES:
            raise InputError(f"Unknown model {model!r}. Choose from {', '.join(MODEL_NAMES)}.")
        if not isinstance(model, str):
            check_estimator(model)
    return {str(name): model for name, model in models.items()}


def make_authenticators(
    models: Mapping[str, Any],
    protocol: str,
    sfreq: float,
    target_far: float,
    seed: int,
    device: str | None,
    background: Background | None,
) -> dict[str, Authenticator]:
    """Every model as an unfitted authenticator with the study's rate and target.

    `background` goes to the models of its kind.
    """
    authenticators = {}
    for name, model in models.items():
        # The paper's network decides at probability 0.5.
        target = None if protocol == "paper" and name == NETWORK else target_far
        shared = {"sfreq": sfreq, "target_far": target, "random_state": seed}
        if isinstance(model, str):
            authenticator = make_authenticator(model, **shared)
        elif isinstance(model, Authenticator):
            authenticator = clone(model).set_params(**shared)
        else:
            authenticator = as_authenticator(model, **shared)
        if device and authenticator.name in MODEL_NAMES:
            authenticator.set_params(device=device)
        if background and authenticator.name == background.model:
            authenticator.set_params(background=background)
        elif authenticator.background:  # read once, and kept out of study.json if it is a path
            authenticator.set_params(background=load_background(authenticator.background))
        authenticators[name] = authenticator
    return authenticators


def plan_fits(
    authenticators: Mapping[str, Authenticator],
    folds: Sequence[Fold],
    attempts: pd.DataFrame,
    protocol: str,
) -> list[Fit]:
    """Every model on every fold; under `paper`, a network for each hand if the cohort has both."""
    fits = []
    for name, model in authenticators.items():
        if protocol == "paper" and name == NETWORK and _has_hands(attempts):
            for hand, task in HAND_MODELS.items():
                fits += [Fit(hand, model, _only(task, fold, attempts)) for fold in folds]
        else:
            fits += [Fit(name, model, fold) for fold in folds]
    return fits


def with_both_hands(scores: pd.DataFrame) -> pd.DataFrame:
    """Add the paper's rule that both hands' networks must pass, where there are such networks."""
    if not set(HAND_MODELS) <= set(scores["model"].cat.categories):
        return scores
    both = both_hands(scores[scores["model"].isin(HAND_MODELS)], name=BOTH_HANDS)
    if both.empty:
        return scores
    labels = {}
    for column in ("model", "task"):
        categories = dict.fromkeys([*scores[column].cat.categories, *both[column].unique()])
        labels[column] = pd.CategoricalDtype(list(categories))
    return pd.concat([scores.astype(labels), both.astype(labels)], ignore_index=True)


def _has_hands(attempts: pd.DataFrame) -> bool:
    """Whether most people have a usable trial of each hand for every fold."""
    counts = pd.crosstab(attempts["subject"], attempts["task"].where(attempts["usable"], ""))
    return (counts.reindex(columns=HANDS, fill_value=0).min(axis=1) >= PAPER_FOLDS).mean() > 0.5


def _only(task: str, fold: Fold, attempts: pd.DataFrame) -> Fold:
    """The fold's trials of one task, from the people who have enough of them to enrol."""
    of_task = attempts["task"] == task
    counts = attempts["subject"].where(of_task).iloc[fold.train].value_counts()
    enough = counts.index[counts >= MIN_ENROLMENT_TRIALS]
    chosen = (of_task & attempts["subject"].isin(enough)).to_numpy()
    train, probes = fold.train[chosen[fold.train]], fold.probes[chosen[fold.probes]]
    return replace(fold, train=train, probes=probes)
