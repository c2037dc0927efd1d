"""Fits any scikit-learn-style estimator, and gets a score for each person from it."""

from typing import Any

import numpy as np
from sklearn.base import clone

from ...errors import InputError

#: In order of preference. The last gives embeddings, which are compared by their cosine.
METHODS = ("decision_function", "predict_proba", "transform")


def check_estimator(estimator: Any) -> str:
    """The method by which it scores."""
    if isinstance(estimator, type):
        raise InputError(f"Give an estimator, not its class: {estimator.__name__}().")
    method = next((name for name in METHODS if hasattr(estimator, name)), None)
    if method is None or not (hasattr(estimator, "fit") or method == "transform"):
        raise InputError(
            f"{type(estimator).__name__} needs fit, and one of decision_function, predict_proba "
            "and transform."
        )
    return method


def fit_scorer(unfitted: Any, features: np.ndarray, people: np.ndarray, seed: int) -> Any:
    """Fit a copy, in which every `random_state` that was left unset is `seed`."""
    check_estimator(unfitted)
    estimator = clone(unfitted, safe=False)
    parameters = estimator.get_params() if hasattr(estimator, "get_params") else {}
    for name, value in parameters.items():
        if name.endswith("random_state") and value is None:
            estimator.set_params(**{name: seed})
    if hasattr(estimator, "fit"):
        estimator.fit(features, people)
    is_ours = hasattr(estimator, "from_arrays")
    return estimator if is_ours else CheckedScorer(estimator, features, people)


class CheckedScorer:
    """A fitted estimator, with finite scores in the order of the sorted names."""

    def __init__(self, estimator: Any, features: np.ndarray, people: np.ndarray) -> None:
        self.estimator = estimator
        self.method = check_estimator(estimator)
        self.classes_ = np.unique(people)
        if self.method == "transform":
            embedded = self._embed(features)
            self.centre_ = embedded.mean(axis=0)
            embedded = _unit_length(embedded - self.centre_)
            means = np.stack([embedded[people == name].mean(axis=0) for name in self.classes_])
            self.templates_ = _unit_length(means)

    def decision_function(self, features: np.ndarray) -> np.ndarray:
        if self.method == "transform":
            cosines = _unit_length(self._embed(features) - self.centre_) @ self.templates_.T
            return np.arctanh(cosines * (1 - 1e-9))  # Fisher's z: the same order, and no ceiling
        scores = self._call(features)
        n_people = len(self.classes_)
        if scores.ndim == 1 and n_people == 2:  # scikit-learn gives two classes a single margin
            scores = np.column_stack([-scores, scores])
        if scores.shape != (len(features), n_people):
            raise InputError(
                f"{type(self.estimator).__name__}.{self.method} must give finite scores shaped "
                f"(n_trials, n_people) = {len(features), n_people}; it gave the shape "
                f"{scores.shape}."
            )
        if self.method == "predict_proba":
            scores = _log_odds(scores)
        return scores[:, np.argsort(getattr(self.estimator, "classes_", range(n_people)))]

    def _call(self, features: np.ndarray) -> np.ndarray:
        values = np.asarray(getattr(self.estimator, self.method)(features), float)
        if not np.isfinite(values).all():
            raise InputError(
                f"{type(self.estimator).__name__}.{self.method} gave NaN or infinity. "
                "It must give finite scores: clip a probability before taking its logarithm."
            )
        return values

    def _embed(self, features: np.ndarray) -> np.ndarray:
        return self._call(features).reshape(len(features), -1)


def _log_odds(probabilities: np.ndarray) -> np.ndarray:
    """Near 1 a probability runs out of digits, so the rest is summed from the other people's."""
    others = probabilities @ (1 - np.eye(probabilities.shape[1]))
    return np.log(probabilities.clip(1e-300)) - np.log(others.clip(1e-300))


def _unit_length(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-300)
