"""Groups a fold's probes into attempts: single trials, several in a row, and whole recordings."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..evaluation.fusion import LOGIN_SECONDS, consecutive

#: In place of a number of trials.
WHOLE_RECORDING = 0
USUAL_LENGTHS = (2, 3, 5, 8, 15)


class Attempts(NamedTuple):
    trials: np.ndarray  # places in the timeline: one attempt's, then the next one's
    sizes: np.ndarray  # (n_attempts,): how many each has
    lengths: np.ndarray  # (n_attempts,): the same, or WHOLE_RECORDING

    @property
    def starts(self) -> np.ndarray:
        return self.sizes.cumsum() - self.sizes


def login_trials(trial_seconds: float) -> int:
    """How many fit into the seconds that a study's headline gives a login."""
    return int(LOGIN_SECONDS / trial_seconds + 1e-9)


def lengths_for(trial_seconds: float) -> tuple[int, ...]:
    return tuple(sorted({WHOLE_RECORDING, 1, *USUAL_LENGTHS, login_trials(trial_seconds)}))


def places_of(timeline: pd.DataFrame) -> pd.DataFrame:
    """All that scoring needs of each trial: its `row` in the trials, and numbers for its groups."""
    groups = {
        "person": ["subject"],
        "sitting": ["subject", "day", "session"],
        "recording": ["subject", "day", "session", "run", "position"],
    }
    numbers = {
        k: timeline.groupby(by, sort=False, dropna=False).ngroup() for k, by in groups.items()
    }
    return timeline[["row", "reason"]].assign(**numbers)


def attempts_of(probes: np.ndarray, places: pd.DataFrame, lengths: tuple[int, ...]) -> Attempts:
    """An attempt may run on into the next recording, but never into another sitting."""
    parts = []
    for length in lengths:
        level = "recording" if length == WHOLE_RECORDING else "sitting"
        series = pd.factorize(places[level].to_numpy()[probes])[0]
        order = np.argsort(series, kind="stable")
        if length == WHOLE_RECORDING:
            sizes = np.bincount(series)
        else:
            order = consecutive(order, series[order], length).ravel()
            sizes = np.full(len(order) // length, length)
        parts.append((probes[order], sizes, np.full(len(sizes), length)))
    return Attempts(*map(np.concatenate, zip(*parts, strict=True)))
