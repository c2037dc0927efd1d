"""The models by name, each a feature step and a scorer, and the functions that make them."""

from collections.abc import Callable
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from ..constants import BAND
from ..errors import InputError
from ..features.landmarks import landmarks
from ..preprocessing import Trials
from .authenticator import Authenticator
from .background import Background, Origin
from .copies import Fingerprints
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


def make_authenticator(name: str = "vubm", **parameters: Any) -> Authenticator:
    """An unfitted "vubm", "vubm-entropy", "cnn", "twin", "tangent-lr" or "psd-svm".

    `parameters` are those of `Authenticator`, or of the model's scorer, such as `n_components`.
    With a `background` and no `target_far`, the target is the background's.
    """
    if name not in _MODELS:
        raise InputError(f"There is no model {name!r}. Choose from {', '.join(_MODELS)}.")
    if (background := parameters.get("background")) is not None:
        background = parameters["background"] = load_background(background)
        parameters.setdefault("target_far", background.target_far)
    return Authenticator(*_MODELS[name](), name=name).set_params(**parameters)


def as_authenticator(estimator: Any, **parameters: Any) -> Authenticator:
    """Give any estimator of trials a threshold and a gate.

    It needs `decision_function`, `predict_proba`, or a `transform` to embeddings.
    """
    return Authenticator(Features("signal"), estimator, **parameters)


def fit_background(
    X: np.ndarray | Trials,
    y: Any = None,
    groups: Any = None,
    *,
    model: str = "vubm",
    **parameters: Any,
) -> Background:
    """A background for people who are recorded as these were, from all their runs and days.

    `X`, `y` and `groups` are those of `Authenticator.fit`, and `parameters` those of
    `make_authenticator`: `sfreq`, `target_far`, `random_state` and the model's own.
    """
    auth = make_authenticator(model, **parameters)
    if not auth.can_enrol or auth.background is not None:
        raise InputError("Only vubm and vubm-entropy have a background, and they have one each.")
    auth.fit(X, y, groups)
    if isinstance(X, Trials) and auth.fingerprints_:
        origin = Origin(simulated=X.simulated, checksums=tuple(sorted(X.checksums.values())))
        fingerprints = auth.fingerprints_.nameless()
    else:
        marks = landmarks(np.asarray(X), auth.sfreq_, BAND)
        table = pd.DataFrame({"recording": range(len(marks)), "onset": 0})
        origin, fingerprints = Origin(), Fingerprints.of(marks, [""] * len(marks), table)
    return replace(auth.background_, setup=auth.setup_, origin=origin, fingerprints=fingerprints)


def load_background(source: Background | str | PathLike[str]) -> Background:
    """Open a file that `Background.save` wrote, or the shipped background "muse"."""
    from .saving import read_saved

    return source if isinstance(source, Background) else read_saved(source, "background")


def load_authenticator(path: str | PathLike[str]) -> Authenticator:
    """Open a file that `save` wrote. It runs no code from the file, and refuses a damaged one."""
    from .saving import read_saved

    return read_saved(path, "authenticator")
