"""The authenticators by name."""

from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

from ..errors import InputError
from .authenticator import Authenticator
from .storage import read_authenticator

_CLASSES = {
    "vubm": ("vubm", "CovarianceVUBM"),
    "vubm-entropy": ("vubm", "EntropyVUBM"),
    "cnn": ("cnn", "CNN"),
    "tangent-lr": ("baselines", "TangentLR"),
    "psd-svm": ("baselines", "PsdSVM"),
}


def make_authenticator(name: str = "vubm", **parameters: Any) -> Authenticator:
    """An unfitted authenticator: "vubm", "vubm-entropy", "cnn", "tangent-lr" or "psd-svm".

    All take `sfreq`, `target_far` and `random_state`; the first three also `epochs` and `device`.
    """
    if name not in _CLASSES:
        raise InputError(f"There is no model {name!r}. Choose from {', '.join(_CLASSES)}.")
    module, class_name = _CLASSES[name]
    return getattr(import_module(f".{module}", __package__), class_name)(**parameters)


def as_authenticator(estimator: Any, **parameters: Any) -> Authenticator:
    """Give any estimator of trials, with `fit` and `decision_function`, a threshold and a gate."""
    from .estimators import EstimatorAuthenticator

    return EstimatorAuthenticator(estimator, **parameters)


def load_authenticator(path: str | PathLike[str]) -> Authenticator:
    """Open a file that `save` wrote. It runs no code from the file, and refuses a damaged one."""
    return read_authenticator(Path(path), make_authenticator)
