"""The functions that make authenticators and backgrounds."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..constants import BAND
from ..errors import InputError
from ..features.landmarks import landmarks
from ..preprocessing import Trials
from .authenticator import Authenticator
from .background import Background, Origin
from .background_file import load_background
from .copies import Fingerprints
from .recipes import recipe
from .steps import Features


def make_authenticator(name: str = "vubm", **parameters: Any) -> Authenticator:
    """An unfitted "vubm", "vubm-entropy", "cnn", "twin", "tangent-lr" or "psd-svm".

    `parameters` are those of `Authenticator`, or of the model's scorer, such as `n_components`.
    With a `background` and no `target_far`, the target is the background's.
    """
    if (background := parameters.get("background")) is not None:
        background = parameters["background"] = load_background(background)
        parameters.setdefault("target_far", background.target_far)
    return Authenticator(*recipe(name), name=name).set_params(**parameters)


def as_authenticator(estimator: Any, **parameters: Any) -> Authenticator:
    """Give any estimator of trials a threshold and a gate.

    It needs `decision_function`, `predict_proba`, or a `transform` to embeddings.
    """
    return Authenticator(Features(), estimator, **parameters)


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
