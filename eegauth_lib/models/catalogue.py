"""The functions that make and open authenticators, and fit backgrounds."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from ..constants import BACKGROUND_MODELS, BAND
from ..errors import InputError
from ..preprocessing import Trials
from ..preprocessing.duplicates import Fingerprints
from ..preprocessing.fingerprints import fingerprint
from ._enrolment.archive import Arrays, Header, checksum, read_archive
from ._enrolment.background import Background, Origin
from ._migration import upgrade
from ._persistence import load_background, restore_authenticator
from .authenticator import Authenticator
from .recipes import recipe
from .steps import Features


def make_authenticator(name: str | None = None, **parameters: Any) -> Authenticator:
    """Make an unfitted `Authenticator` of a built-in model, or of a background's.

    Parameters
    ----------
    name
        "vubm", "vubm-entropy", "cnn", "twin", "tangent-lr" or "psd-svm". By default it is the
        model of the `background`, or else "vubm".
    **parameters
        Those of `Authenticator`, such as `target_far`, `background` and `sfreq`, or of the model's
        scorer, such as `n_components`. With a `background` and no `target_far`, the target is the
        background's.

    Examples
    --------
    >>> auth = make_authenticator("vubm", target_far=0.05, n_components=1)
    >>> auth.fit(trials[trials.table["run"] != "3"]).decision_function(trials[-3:]).shape
    (3, 8)
    """
    if (background := parameters.get("background")) is not None:
        background = parameters["background"] = load_background(background)
        parameters.setdefault("target_far", background.target_far)
        name = name or background.model
    name = name or "vubm"
    if background and background.estimator is not None and name == background.model:
        steps = background.features, clone(background.estimator, safe=False)
    else:
        steps = recipe(name)
    return Authenticator(*steps, name=name).set_params(**parameters)


def as_authenticator(estimator: Any, **parameters: Any) -> Authenticator:
    """Give any estimator of trials a threshold, and a gate that refuses what is not EEG.

    Parameters
    ----------
    estimator
        It takes (n_trials, n_channels, n_times) in volts. It needs `fit` with `decision_function`
        or `predict_proba`, or a `transform` to embeddings. A built-in model's name gives that
        model, and an `Authenticator` a copy of itself.
    **parameters
        Those of `Authenticator`, such as `target_far` and `sfreq`.

    Examples
    --------
    >>> from sklearn.preprocessing import FunctionTransformer
    >>> levels = FunctionTransformer(lambda X: np.log(X.std(axis=-1)))
    >>> models.as_authenticator(levels, target_far=0.05).fit(trials).classes_.shape
    (8,)
    """
    if isinstance(estimator, str):
        return make_authenticator(estimator, **parameters)
    if isinstance(estimator, Authenticator):
        return clone(estimator).set_params(**parameters)
    return Authenticator(Features(), estimator).set_params(**parameters)


def load_authenticator(path: str | PathLike[str]) -> Authenticator:
    """Open a saved authenticator. It runs no code from the file, and refuses a damaged one.

    Parameters
    ----------
    path
        A file that `Authenticator.save` or `eegauth enrol` wrote.

    Examples
    --------
    >>> make_authenticator(target_far=0.05).fit(trials).save("lab.auth")
    >>> load_authenticator("lab.auth").classes_[:2].tolist()
    ['sim01', 'sim02']
    """
    path = Path(path).expanduser()
    if not path.exists():
        raise FileNotFoundError(f"There is no authenticator {path}. Check the name.")
    checksums = {path.resolve(): checksum(path)}

    def restore(header: Header, arrays: Arrays) -> Authenticator:
        upgrade(header, arrays)
        auth = make_authenticator(header["model"], **header["parameters"])
        restore_authenticator(auth, header, arrays)
        auth.files_ = checksums
        return auth

    return read_archive(path, "authenticator", restore)


def fit_background(
    X: np.ndarray | Trials,
    y: Any = None,
    groups: Any = None,
    *,
    model: Any = "vubm",
    **parameters: Any,
) -> Background:
    """Fit a `Background`, against which people who are recorded as these were can enrol alone.

    It is fitted on all their runs and days.

    Parameters
    ----------
    X, y, groups
        As in `Authenticator.fit`: `Trials`, or (n_trials, n_channels, n_times) in volts with each
        trial's person and run.
    model
        "vubm", "vubm-entropy" or "twin"; any estimator whose `transform` embeds trials; or an
        `Authenticator` around one. Copies of it are trained here, and never again.
    **parameters
        Those of `make_authenticator`: `sfreq`, `target_far`, `random_state` and the model's own.

    Examples
    --------
    >>> is_new = trials.table["subject"] == "sim08"
    >>> background = fit_background(trials[~is_new], target_far=0.05)
    >>> make_authenticator(background=background).fit(trials[is_new]).classes_.tolist()
    ['sim08']
    """
    given = model if isinstance(model, Authenticator) else as_authenticator(model)
    auth = as_authenticator(given, **parameters)
    # A study knows the user's estimator again as the very object, or else by its parameters.
    is_altered = parameters.keys() - vars(given)
    estimator = auth.scorer if is_altered else given.scorer
    if not auth.can_enrol and hasattr(auth.scorer, "transform"):
        # LDA, for one, is a classifier too. This leaves only its embedding in sight.
        auth.scorer = make_pipeline(auth.scorer, "passthrough")
    if not auth.can_enrol or auth.background is not None:
        raise InputError(
            f"Only {', '.join(BACKGROUND_MODELS)} and estimators with transform have a background, "
            "and they have one each."
        )
    auth.fit(X, y, groups)
    if isinstance(X, Trials) and auth.fingerprints_:
        origin = Origin(simulated=X.simulated, checksums=tuple(sorted(X.checksums.values())))
        fingerprints = auth.fingerprints_.nameless()
    else:
        marks = fingerprint(np.asarray(X), auth.sfreq_, BAND)
        table = pd.DataFrame({"recording": range(len(marks)), "onset": 0})
        origin = Origin()
        fingerprints = Fingerprints.of(marks, [""] * len(marks), table)
    return replace(
        auth.background_,
        setup=auth.setup_,
        origin=origin,
        fingerprints=fingerprints,
        estimator=None if auth.name in BACKGROUND_MODELS else estimator,
    )
