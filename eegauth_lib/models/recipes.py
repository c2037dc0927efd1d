"""The models by name, each a feature step and a scorer."""

from collections.abc import Callable
from typing import Any

from ..errors import InputError
from .steps import Features, Vectors
from .vubm import VariationalUBM


# torch and pyRiemann are slow to import, so each is imported by the model that needs it.
def _cnn() -> tuple[Features, Any]:
    from .network import CNN

    return Features("entropy"), CNN()


def _twin() -> tuple[Features, Any]:
    from .twin import Twin

    return Features("covariance"), Twin()


def _tangent_lr() -> tuple[Features, Any]:
    """The Riemannian tangent space, then a balanced logistic regression per person."""
    from pyriemann.tangentspace import TangentSpace
    from sklearn.linear_model import LogisticRegression

    regression = LogisticRegression(class_weight="balanced", max_iter=1000)
    return Features("sample-covariance"), _one_per_person(TangentSpace(), regression)


def _psd_svm() -> tuple[Features, Any]:
    """NeuroIDBench's shallow recipe: band powers, then a balanced RBF SVM per person."""
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    return Features("power"), _one_per_person(StandardScaler(), SVC(class_weight="balanced"))


def _one_per_person(transformer: Any, classifier: Any) -> Any:
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.pipeline import make_pipeline

    return make_pipeline(transformer, OneVsRestClassifier(classifier))


_MODELS: dict[str, Callable[[], tuple[Features, Any]]] = {
    "vubm": lambda: (Vectors("covariance"), VariationalUBM()),
    "vubm-entropy": lambda: (Vectors("entropy"), VariationalUBM(n_own_axes=4, precision=8.0)),
    "cnn": _cnn,
    "twin": _twin,
    "tangent-lr": _tangent_lr,
    "psd-svm": _psd_svm,
}


def recipe(name: str) -> tuple[Features, Any]:
    if name not in _MODELS:
        raise InputError(f"There is no model {name!r}. Choose from {', '.join(_MODELS)}.")
    return _MODELS[name]()
