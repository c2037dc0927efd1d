"""An authenticator around any scikit-learn-style estimator."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from ..errors import InputError
from .authenticator import Authenticator, Extractor
from .calibration import Scorer


class EstimatorAuthenticator(Authenticator):
    """A fresh copy of `estimator` is fitted to the trials and their people's names, every time."""

    name = "estimator"
    feature = "signal"

    def __init__(
        self,
        estimator: Any,
        sfreq: float | None = None,
        target_far: float | None = 0.01,
        random_state: int = 0,
    ) -> None:
        super().__init__(sfreq, target_far, random_state)
        self.estimator = estimator

    def _extractor(self) -> Extractor:
        return signal

    def _train(self, features: np.ndarray, names: np.ndarray) -> Scorer:
        return fit_estimator(self.estimator, features, names, self.random_state)


def signal(X: np.ndarray, sfreq: float) -> np.ndarray:
    return X


def fit_estimator(template: Any, features: np.ndarray, names: np.ndarray, seed: int) -> Scorer:
    """Fit a copy, in which every `random_state` that was left unset is `seed`."""
    if not (hasattr(template, "fit") and hasattr(template, "decision_function")):
        raise InputError(f"{type(template).__name__} needs both fit and decision_function.")
    if isinstance(template, type):
        raise InputError(f"Give an estimator, not its class: {template.__name__}().")
    estimator = clone(template, safe=False)
    parameters = estimator.get_params() if hasattr(estimator, "get_params") else {}
    for name, value in parameters.items():
        if name.endswith("random_state") and value is None:
            estimator.set_params(**{name: seed})
    estimator.fit(features, names)
    return partial(_score, estimator, len(np.unique(names)))


def _score(estimator: Any, n_people: int, features: np.ndarray) -> np.ndarray:
    scores = np.asarray(estimator.decision_function(features), float)
    if scores.ndim == 1 and n_people == 2:  # scikit-learn gives two classes a single margin
        scores = np.column_stack([-scores, scores])
    if scores.shape != (len(features), n_people):
        raise InputError(
            f"{type(estimator).__name__}.decision_function must give finite scores shaped "
            f"(n_trials, n_people) = {len(features), n_people}; it gave the shape {scores.shape}."
        )
    if not np.isfinite(scores).all():
        raise InputError(
            f"{type(estimator).__name__}.decision_function gave NaN or infinity. "
            "It must give finite scores: clip a probability before taking its logarithm."
        )
    return scores[:, np.argsort(getattr(estimator, "classes_", range(n_people)))]
