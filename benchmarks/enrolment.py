"""Tables of docs/results.md on enrolment outside a study: small groups, and a background."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from eegauth_lib import (
    InputError,
    Trials,
    fit_background,
    load_trials,
    make_authenticator,
    run_study,
)
from eegauth_lib.evaluation import protocols

EIGHT_CHANNELS = "Fz,C3,Cz,C4,T7,T8,Pz,Oz"
N_GROUPS = 40
#: Stand-ins for TP9, AF7, AF8 and TP10 that are no Muse.
FOREIGN = {
    "eegmmidb, four neighbouring channels": ("eegmmidb", "C3,C1,Cz,C2"),
    "eegmmidb, where a Muse's electrodes lie": ("eegmmidb", "TP7,AF7,AF8,TP8"),
    "imagined-words, the nearest four": ("imagined-words", "T7,AF3,AF4,T8"),
}

Line = dict[str, str]
#: Whether each genuine attempt, and each stranger's, was accepted.
Outcome = tuple[np.ndarray, np.ndarray]


def groups(folder: Path) -> Iterator[Line]:
    """Random groups enrol on their first run, and everyone else plays the strangers."""
    trials = load_trials(folder / "eegmmidb", channels=EIGHT_CHANNELS)
    people, first = trials.table["subject"].to_numpy(str), _enrolling(trials)
    for size in (3, 4, 5, 8, 12):
        drawn = (
            np.random.default_rng(seed).permutation(np.unique(people)) for seed in range(N_GROUPS)
        )
        study = run_study(
            trials, folds=[(first & np.isin(people, own[:size]), ~first) for own in drawn]
        )
        strangers, pooled = study.scores.query("kind == 'stranger'"), study.summary.iloc[0]
        worst = strangers.groupby("fold")["accepted"].mean().quantile(0.9)
        yield {
            "People": str(size),
            "FAR": f"{100 * pooled['far']:.2f}",
            "FRR": f"{100 * pooled['frr']:.1f}",
            "FAR that 1 group in 10 exceeds": f"{100 * worst:.1f}",
        }


def backgrounds(folder: Path) -> Iterator[Line]:
    """Each person enrols alone. For Muse users, the background is the other three quarters."""
    muse = load_trials(folder / "muse")
    quarter = pd.factorize(muse.table["subject"])[0] % 4
    with warnings.catch_warnings(action="ignore"):
        fitted = [(fit_background(muse[quarter != k]), muse[quarter == k]) for k in range(4)]
    changes: dict[str, dict[str, Any]] = {
        "Muse, a run of 96 s": {},
        "Muse, the first 60 s": {"n_trials": 15},
        "Muse, amplified 1.5 times": {"mixing": 1.5 * np.eye(4)},
        "Muse, amplified 3 times": {"mixing": 3 * np.eye(4)},
        "Muse, with temporal and frontal channels swapped": {"mixing": np.eye(4)[[1, 0, 3, 2]]},
    }
    for label, change in changes.items():
        yield _line(label, [one for pair in fitted for one in _each_alone(*pair, **change)])
    for label, (cohort, channels) in FOREIGN.items():
        trials = load_trials(folder / cohort, channels=channels, resample=256)
        disguised = replace(trials, preprocessing=muse.preprocessing)
        yield _line(label, list(_each_alone("muse", disguised)))


def _each_alone(
    background: Any, trials: Trials, n_trials: int | None = None, mixing: Any = None
) -> Iterator[tuple[Outcome, bool]]:
    """Each person's outcome, and whether they were refused. Unusable probes count as rejected."""
    trials = trials if mixing is None else replace(trials, X=mixing @ trials.X)
    people, first = trials.table["subject"].to_numpy(str), _enrolling(trials)
    probes = trials[~first]
    for person in np.unique(people):
        rows, own = np.flatnonzero(first & (people == person))[:n_trials], people[~first] == person
        auth, passed = make_authenticator(background=background), np.zeros(len(probes), bool)
        try:
            with warnings.catch_warnings(action="ignore"):
                passed = auth.fit(trials[rows]).verify(probes, person)
        except InputError:
            pass
        unusable = np.zeros((probes.dropped["subject"] == person).sum(), bool)
        yield (np.r_[passed[own], unusable], passed[~own]), not hasattr(auth, "classes_")


def _enrolling(trials: Trials) -> np.ndarray:
    rows = np.concatenate([fold.train for fold in protocols.split(trials.table)])
    return np.isin(np.arange(len(trials)), rows)


def _line(label: str, results: list[tuple[Outcome, bool]]) -> Line:
    outcomes, refused = zip(*results, strict=True)
    return {
        "Recorded with": label,
        "Refused": f"{sum(refused)} of {len(refused)}",
        **_rates(outcomes),
    }


def _rates(outcomes: Iterable[Outcome]) -> Line:
    genuine, strangers = map(np.concatenate, zip(*outcomes, strict=True))
    return {"FAR": f"{100 * strangers.mean():.2f}", "FRR": f"{100 - 100 * genuine.mean():.1f}"}
