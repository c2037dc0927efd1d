"""Tables of docs/results.md on enrolment outside a study: small groups, and a background."""

import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from eegauth_lib import Trials, fit_background, load_trials, run_study
from eegauth_lib.evaluation import protocols

EIGHT_CHANNELS = "Fz,C3,Cz,C4,T7,T8,Pz,Oz"
N_GROUPS = 40
ROOMS = ("muse", "muse-2014")
MINUTE, LOGIN = 15, 5  # trials

Line = dict[str, str]


def groups(folder: Path) -> Iterator[Line]:
    """Random groups enrol on their first run, and everyone else plays the strangers."""
    trials = load_trials(folder / "eegmmidb", channels=EIGHT_CHANNELS)
    people, first = trials.table["subject"].to_numpy(str), enrolling(trials)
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
    """Muse users enrol alone, against backgrounds that have not seen them."""
    both = both_rooms(folder)
    room = both.table["room"].to_numpy(str)
    quarter = pd.factorize(both.table["subject"])[0] % 4
    with warnings.catch_warnings(action="ignore"):
        like_shipped = [fit_background(both[quarter != k]) for k in range(4)]
        of_one_room = {name: fit_background(both[room == name]) for name in ROOMS}
    for name, other in zip(ROOMS, ROOMS[::-1], strict=True):
        parts = [(like_shipped[k], both[(quarter == k) & (room == name)]) for k in range(4)]
        yield _line(f"{name}, first run or day", "both rooms", parts)
        yield _line(f"{name}, first minute", "both rooms", parts, enrol_trials=MINUTE)
        unseen = [(of_one_room[other], both[room == name])]
        yield _line(f"{name}, first run or day", f"{other} alone", unseen)


def both_rooms(folder: Path) -> Trials:
    """The two Muse cohorts as one, with a column `room`."""
    tables = []
    for name in ROOMS:
        table = pd.read_csv(folder / name / "recordings.csv", dtype=str)
        files = [folder.resolve() / name / file for file in table["file"]]
        tables.append(table.assign(file=files, room=name))
    with tempfile.TemporaryDirectory() as scratch:
        pd.concat(tables).to_csv(Path(scratch, "recordings.csv"), index=False)
        return load_trials(scratch, resample=256)


def enrolling(trials: Trials) -> np.ndarray:
    rows = np.concatenate([fold.train for fold in protocols.split(trials.table)])
    return np.isin(np.arange(len(trials)), rows)


def _line(users: str, fitted_on: str, parts: list[tuple[Any, Trials]], **options: Any) -> Line:
    studies = [run_study(own, background=each, jobs=1, **options) for each, own in parts]
    summaries = pd.concat(study.summary for study in studies)
    refused = {name for names in summaries["failed_to_enrol"] for name in names.split(", ") if name}
    rates = 100 * summaries[["far", "frr", "far_20s", "frr_20s"]].mean()
    return {
        "Users, and their enrolment": users,
        "Background": fitted_on,
        "Refused": f"{len(refused)} of {sum(len(own.people) for _, own in parts)}",
        "One trial: FAR, FRR": f"{rates['far']:.2f}, {rates['frr']:.1f}",
        "20 s: FAR, FRR": f"{rates['far_20s']:.2f}, {rates['frr_20s']:.1f}",
    }
