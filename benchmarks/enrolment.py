"""Tables of docs/results.md on enrolment outside a study: small groups, a background, length."""

import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from eegauth_lib import Trials, fit_background, load_trials, make_authenticator, run_study
from eegauth_lib.evaluation import Bootstrap, compare, protocols
from eegauth_lib.models import Background

EIGHT_CHANNELS = "Fz,C3,Cz,C4,T7,T8,Pz,Oz"
N_GROUPS = 40
ROOMS = ("muse", "muse-2014")
MINUTE, LOGIN = 15, 5  # trials
TRIAL = 4  # seconds

Line = dict[str, str]
#: Some people's trials, and a background that has not seen them.
Part = tuple[Background, Trials]
#: Cuts a person's timeline into the trials that may enrol, in the order of use, and the probes.
Cut = Callable[[pd.DataFrame], tuple[pd.DataFrame, pd.DataFrame]]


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
    like_shipped = _with_backgrounds(both, 4)
    with warnings.catch_warnings(action="ignore"):
        of_one_room = {name: fit_background(both[room == name]) for name in ROOMS}
    for name, other in zip(ROOMS, ROOMS[::-1], strict=True):
        parts = [(each, own[own.table["room"] == name]) for each, own in like_shipped]
        yield _line(f"{name}, first run or day", "both rooms", parts)
        yield _line(f"{name}, first minute", "both rooms", parts, enrol_trials=MINUTE)
        unseen = [(of_one_room[other], both[room == name])]
        yield _line(f"{name}, first run or day", f"{other} alone", unseen)


def enrolments(folder: Path) -> Iterator[Line]:
    """Newcomers enrol for so many seconds, and each length meets the same attempts of 20 s."""
    both = both_rooms(folder)
    parts = _with_backgrounds(both, 4)
    muse, older = (
        [(each, own[own.table["room"] == name]) for each, own in parts] for name in ROOMS
    )
    yield from _by_length("muse", muse, (32, 60, 88, 96), partial(_other_run, 1))
    yield from _by_length("muse-2014", older, (32, 60, 88), partial(_other_run, 1))
    cap = load_trials(folder / "eegmmidb", channels=EIGHT_CHANNELS, events=())
    parts = _with_backgrounds(cap, 3)
    yield from _by_length("eegmmidb", parts, (32, 60, 88, 120, 180), partial(_other_run, 2))
    yield from _by_length("muse, straight on", muse, (32, 60, 88, 120), _straight_on)
    yield from _by_length("muse-2014, straight on", older, (32, 60, 88, 120, 180), _straight_on)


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


def _line(users: str, fitted_on: str, parts: list[Part], **options: Any) -> Line:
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


def _with_backgrounds(trials: Trials, n_parts: int) -> list[Part]:
    part = pd.factorize(trials.table["subject"])[0] % n_parts
    with warnings.catch_warnings(action="ignore"):
        return [(fit_background(trials[part != k]), trials[part == k]) for k in range(n_parts)]


def _by_length(
    cohort: str, parts: list[Part], lengths: tuple[int, ...], cut: Cut
) -> Iterator[Line]:
    """Rates are those of the people whom every length admits, since the refused enrol again."""
    scores = pd.concat(table for part in parts for table in _attempts(*part, lengths, cut))
    refused = scores[scores["score"].isna()]
    n_people = scores["claimed"].nunique()
    scores = scores[~scores["claimed"].isin(refused["claimed"])]
    changes = compare(scores, against="60").query("measure == 'frr'").set_index("first")
    for seconds, own in scores.groupby("model", sort=False):
        rates = Bootstrap(own).rates()
        change = ""
        if seconds in changes.index:
            change = _with_interval("+.1f", *changes.loc[seconds, ["difference", "low", "high"]])
        n_refused = refused.loc[refused["model"] == seconds, "claimed"].nunique()
        yield {
            "Cohort": cohort,
            "Seconds": str(seconds),
            "Refused": f"{n_refused} of {n_people}",
            "FRR": _with_interval(".1f", *rates.frr),
            "Change from 60 s": change,
            "FAR": _with_interval(".2f", *rates.far),
        }


def _attempts(
    background: Background, trials: Trials, lengths: tuple[int, ...], cut: Cut
) -> Iterator[pd.DataFrame]:
    """Each length's scores, NaN as a refused person. Unusable trials take up their time too."""
    cuts = {str(person): cut(own) for person, own in trials.timeline().groupby("subject")}
    probes = pd.concat(later[: len(later) // LOGIN * LOGIN] for _, later in cuts.values())
    wearers = probes["subject"].to_numpy(str)[::LOGIN]
    people = [person for person, (early, _) in cuts.items() if len(early) * TRIAL >= max(lengths)]
    for seconds in lengths:
        chosen = pd.concat(cuts[person][0][: seconds // TRIAL] for person in people)
        rows = np.sort(chosen.loc[chosen["usable"], "row"])
        auth = make_authenticator(background=background)
        auth.fit(trials[rows], strict=False)
        sizes = np.full(len(wearers), LOGIN)
        scores, thresholds = auth.score_attempts(trials, probes["row"].to_numpy(), sizes)
        table = pd.DataFrame(scores, columns=auth.classes_).reindex(columns=people)
        table = table.assign(actual=wearers, threshold=thresholds)
        table = table.melt(["actual", "threshold"], var_name="claimed", value_name="score")
        yield table.assign(model=str(seconds), accepted=table["score"] >= table["threshold"])


def _other_run(n_runs: int, timeline: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Enrol from the start of the first `n_runs`, and try with the next run."""
    run = timeline["position"].rank(method="dense")
    return timeline[run <= n_runs], timeline[run == n_runs + 1]


def _straight_on(timeline: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Try with the first day's last 40 s. Enrolments end there, so none is nearer than another."""
    day = timeline[timeline["session"] == timeline["session"].iloc[0]]
    return day[: -2 * LOGIN][::-1], day[-2 * LOGIN :]


def _with_interval(form: str, value: float, low: float, high: float) -> str:
    return f"{100 * value:{form}} ({100 * low:{form}} to {100 * high:{form}})"
