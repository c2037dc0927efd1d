"""The table of docs/results.md on faulty headsets: who gets in as someone who enrolled with one."""

import copy
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from eegauth_lib import InputError, fit_background, make_authenticator
from eegauth_lib.models import Authenticator

from .enrolment import LOGIN, MINUTE, Line, both_rooms, enrolling

SFREQ = 256
N_FOUNDERS = 20


def _dead(X: np.ndarray) -> np.ndarray:
    X = X.copy()
    X[:, 1] = np.random.default_rng(len(X)).normal(0, 5e-6, X[:, 1].shape)
    return X


FAULTS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "None": lambda X: X,
    "Dead AF7": _dead,
    "Channels swapped": lambda X: X[:, [1, 0, 3, 2]],
    "Average reference": lambda X: X - X.mean(axis=1, keepdims=True),
    "Gain of 3": lambda X: 3 * X,
    "Gain of 1/3": lambda X: X / 3,
    "Gain of 2": lambda X: 2 * X,
    "Gain of 3 on AF7 alone": lambda X: X * [[1], [3], [1], [1]],
}


def faults(folder: Path, model: str = "vubm") -> Iterator[Line]:
    """A third of the Muse users enrol in turn, and the others of that third attack them."""
    both = both_rooms(folder)
    people = both.table["subject"].to_numpy(str)
    is_user = pd.factorize(people)[0] % 3 == 0
    first = enrolling(both)
    is_founder = first & np.isin(people, np.unique(people[~is_user])[::3][:N_FOUNDERS])
    founders = both.X[is_founder], people[is_founder]
    users = np.unique(people[is_user])
    enrolments = {name: both.X[first & (people == name)][:MINUTE] for name in users}
    later = {name: both.X[~first & (people == name)] for name in users}
    warnings.simplefilter("ignore")
    background = fit_background(both[~is_user], model=model)
    lab = make_authenticator(model, sfreq=SFREQ).fit(*founders)

    def alone(name: str, X: np.ndarray) -> Authenticator:
        return make_authenticator(model, background=background).fit(X, [name] * len(X))

    def updated(name: str, X: np.ndarray) -> Authenticator:
        return alone(name, later[name][-MINUTE:]).update(X, [name] * len(X))

    def refitted(name: str, X: np.ndarray) -> Authenticator:
        return copy.copy(lab).enrol(X, [name] * len(X)).refit()

    def founding(name: str, X: np.ndarray) -> Authenticator:
        y = np.r_[founders[1], [name] * len(X)]
        return make_authenticator(model, sfreq=SFREQ).fit(np.r_[founders[0], X], y, joinable=False)

    doors = {
        "Background, 60 s": alone,
        "Background, 32 s": lambda name, X: alone(name, X[:8]),
        "`update`": updated,
        "`refit`": refitted,
        "Founder": founding,
    }
    for label, fault in FAULTS.items():
        probes = {name: fault(X[:LOGIN]) for name, X in later.items()}
        line = {"Fault": label}
        for door, enrol in doors.items():
            fars = []
            for name, X in enrolments.items():
                with suppress(InputError):  # refused
                    fars.append(_far(enrol(name, fault(X)), name, probes))
            line[door] = f"{100 * sum(fars) / len(users):.1f} ({len(users) - len(fars)})"
        yield line


def _far(auth: Authenticator, victim: str, probes: dict[str, np.ndarray]) -> float:
    column = auth.columns(victim)
    X = np.concatenate([own for name, own in probes.items() if name != victim])
    scores, thresholds = auth.score_attempts(X, np.arange(len(X)), np.full(len(X) // LOGIN, LOGIN))
    return float(np.mean(scores[:, column].ravel() >= thresholds))
