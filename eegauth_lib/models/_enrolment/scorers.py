"""Fits any scikit-learn-style estimator, and gets a score for each person from it."""

import inspect
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from ...errors import InputError

#: In order of preference. The last gives embeddings, which are compared by their cosine.
METHODS = ("decision_function", "predict_proba", "transform")
#: What torch modules call their number of classes.
CLASS_COUNTS = ("n_outputs", "n_classes", "num_classes")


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


def fit_scorer(
    unfitted: Any, features: np.ndarray, people: np.ndarray, sittings: np.ndarray, seed: int
) -> Any:
    """Fit a copy, in which every `random_state` that was left unset is `seed`."""
    method = check_estimator(unfitted)
    estimator = clone(unfitted, safe=False)
    parameters = estimator.get_params() if hasattr(estimator, "get_params") else {}
    for name, value in parameters.items():
        if name.endswith("random_state") and value is None:
            estimator.set_params(**{name: seed})
    estimator = _with_skorch_adapted(estimator)
    if hasattr(estimator, "fit"):
        with _torch_seeded(seed):
            estimator.fit(features, people, **dict.fromkeys(_group_keywords(estimator), sittings))
    if hasattr(estimator, "from_arrays"):  # one of ours
        return estimator
    if method == "transform":
        return CheckedEmbedding(estimator).centre_on(features, people)
    return CheckedScorer(estimator, method, len(np.unique(people)))


def _group_keywords(estimator: Any, prefix: str = "") -> Iterator[str]:
    """Those by which `groups` reaches every `fit` that takes it."""
    if isinstance(estimator, Pipeline):
        for name, step in estimator.steps:
            yield from _group_keywords(step, f"{prefix}{name}__")
    elif has_fit_parameter(estimator, "groups"):
        yield f"{prefix}groups"


@contextmanager
def _torch_seeded(seed: int) -> Iterator[None]:
    """Networks draw from torch's own generator. The user gets it back as it was."""
    if "torch" in sys.modules:
        import torch  # which waits, if another thread is still importing it

        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            yield
    else:
        yield


def _with_skorch_adapted(estimator: Any) -> Any:
    if isinstance(estimator, Pipeline):
        *earlier, (name, last) = estimator.steps
        estimator.steps = [*earlier, (name, _with_skorch_adapted(last))]
    if any(base.__module__ == "skorch.net" for base in type(estimator).__mro__):
        return SkorchClassifier(estimator)
    return estimator


class SkorchClassifier(BaseEstimator):
    """Gives a skorch network float32, numbered people, and an output for each of them."""

    def __init__(self, net: Any) -> None:
        self.net = net

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.classes_, numbers = np.unique_inverse(y)
        module = self.net.module  # a class, an instance, or one of braindecode's names
        arguments = self.net.get_params_for("module")
        if isinstance(module, type):
            arguments = inspect.signature(module).parameters
        for name in arguments.keys() & CLASS_COUNTS:
            self.net.set_params(**{f"module__{name}": len(self.classes_)})
        # braindecode's networks are made for microvolts, and learn next to nothing from volts.
        is_braindecode = isinstance(module, str) or module.__module__.startswith("braindecode")
        self.scale_ = 1e6 if is_braindecode and X.std() < 0.01 else 1
        try:
            self.net.fit(np.float32(self.scale_ * X), numbers)
        except IndexError as error:
            raise InputError(
                f"The network failed ({error}). It needs an output for each of "
                f"{len(self.classes_)} people: give skorch its class, with an argument n_outputs."
            ) from error
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        outputs = self.net.predict_proba(np.float32(self.scale_ * X)).astype(float)
        if not np.allclose(outputs.sum(axis=1), 1, atol=1e-3):  # logits, or log probabilities
            outputs = softmax(outputs, axis=1)
        return outputs[:, : len(self.classes_)]  # any others belong to nobody in this fold


class CheckedScorer(NamedTuple):
    """A fitted classifier, with finite scores in the order of the sorted names."""

    estimator: Any
    method: str
    n_people: int

    def decision_function(self, features: np.ndarray) -> np.ndarray:
        estimator, method, n_people = self
        scores = _finite(estimator, method, features)
        if scores.ndim == 1 and n_people == 2:  # scikit-learn gives two classes a single margin
            scores = np.column_stack([-scores, scores])
        if scores.shape != (len(features), n_people):
            raise InputError(
                f"{type(estimator).__name__}.{method} must give finite scores shaped "
                f"(n_trials, n_people) = {len(features), n_people}; it gave the shape "
                f"{scores.shape}."
            )
        if method == "predict_proba":
            scores = _log_odds(scores)
        return scores[:, np.argsort(getattr(estimator, "classes_", range(n_people)))]


def _log_odds(probabilities: np.ndarray) -> np.ndarray:
    """Near 1 a probability runs out of digits, so the rest is summed from the other people's."""
    others = probabilities @ (1 - np.eye(probabilities.shape[1]))
    return np.log(probabilities.clip(1e-300)) - np.log(others.clip(1e-300))


class Direction(NamedTuple):
    vector: np.ndarray
    in_pool: int = -1  # a cosine is set against no pool


class CosineScorer:
    """Gives a `Gallery` all that it needs, from a subclass's `transform`."""

    transform: Any
    centre_: np.ndarray

    def centre_on(self, X: np.ndarray, people: np.ndarray) -> Self:
        """Once the embedding is trained, its people give the centre and the first templates."""
        embedded = self.transform(X).astype(float)
        self.centre_ = embedded.mean(axis=0)
        z = _unit_length(embedded - self.centre_)
        self.templates_ = [self.template(z[people == name]) for name in np.unique(people)]
        return self

    def encode(self, X: np.ndarray) -> np.ndarray:
        return _unit_length(self.transform(X) - self.centre_)

    def template(self, z: np.ndarray, earlier: Direction | None = None) -> Direction:
        return Direction(_unit_length(z.mean(axis=0)))

    def stacked(self, templates: Sequence[Direction]) -> np.ndarray:
        return np.stack([template.vector for template in templates])

    def compare(self, z: np.ndarray, templates: np.ndarray) -> np.ndarray:
        """Fisher's z of the cosine, which keeps its order and has no ceiling."""
        return np.arctanh(_unit_length(z) @ templates.T * (1 - 1e-9))

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return self.compare(self.encode(X), self.stacked(self.templates_))

    def template_to_arrays(self, template: Direction) -> dict[str, np.ndarray]:
        return {"vector": template.vector}

    def template_from_arrays(self, arrays: dict[str, np.ndarray], in_pool: int) -> Direction:
        return Direction(arrays["vector"])


class CheckedEmbedding(CosineScorer):
    """A user's fitted embedding, with a finite vector for each trial."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def transform(self, X: np.ndarray) -> np.ndarray:
        embedded = _finite(self.estimator, "transform", X)
        if embedded.shape[:1] != (len(X),) or embedded.size < 2 * len(X):
            raise InputError(
                f"{type(self.estimator).__name__}.transform must give at least 2 numbers for each "
                f"of {len(X)} trials; it gave the shape {embedded.shape}."
            )
        return embedded.reshape(len(X), -1)


def _finite(estimator: Any, method: str, features: np.ndarray) -> np.ndarray:
    values = np.asarray(getattr(estimator, method)(features), float)
    if not np.isfinite(values).all():
        raise InputError(
            f"{type(estimator).__name__}.{method} gave NaN or infinity. "
            "It must give finite scores: clip a probability before taking its logarithm."
        )
    return values


def _unit_length(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-300)
