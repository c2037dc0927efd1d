"""What a text export's clock says of its sampling rate and its pauses."""

import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from ..errors import InputError
from ..text_tables import TextTable, column_key

USUAL_RATES = (100, 125, 128, 160, 200, 220, 250, 256, 300, 500, 512, 1000, 1024, 2000, 2048)
MIN_RAW_RATE = 20.0
PAUSE_SECONDS = 1.0  # wireless samples arrive in bursts, so shorter gaps say nothing

_CLOCK = re.compile(r"(?:t|times?|timestamps?)(s|secs?|seconds|ms|msec|milliseconds)?|seconds")


def read_seconds(table: TextTable) -> np.ndarray | None:
    """The time of each row, if the table has a clock that can be read."""
    for column in table.frame:
        if clock := _CLOCK.fullmatch(column_key(column)):
            if re.search(r"\d[:/-]\d", str(table.frame[column].iloc[0])):
                return _calendar_seconds(table.frame[column])
            values = table.numbers(column)
            since_1970_in_ms = (values > 1e11).any()
            return values / 1000 if since_1970_in_ms or (clock[1] or "")[:1] == "m" else values
    return None


def _calendar_seconds(cells: pd.Series) -> np.ndarray | None:
    """Only the time of day is read, so that the spelling of the date does not matter."""
    parts = cells.astype(str).str.extract(r"(\d{1,2}):(\d\d):(\d\d(?:[.,]\d+)?)")
    parts[2] = parts[2].str.replace(",", ".")
    seconds = parts.astype(float).to_numpy() @ [3600, 60, 1]
    half_a_day = 12 * 3600  # covers midnight, and noon on a 12-hour clock
    return np.unwrap(seconds, period=half_a_day) if np.isfinite(seconds).all() else None


def sampling_rate(
    seconds: np.ndarray | None, possible: tuple[float, ...], given: float | None, path: Path
) -> float | None:
    """The clock's rate, as one of a known headset's `possible` rates, or else the `given` one."""
    measured = _measured_rate(seconds)
    if measured is None:
        return given
    if measured < MIN_RAW_RATE:
        if given and not possible:  # a plain table's clock may count samples or milliseconds
            return given
        advice = (
            "Record again, with Mind Monitor's recording interval set to Constant."
            if possible
            else "Export the raw signal or, if the clock is not in seconds, give --sfreq."
        )
        count = "one sample" if round(measured, 1) == 1 else f"{measured:.2g} samples"
        raise InputError(f"{path} has about {count} a second, which is not raw EEG. {advice}")

    nearest = min(possible or USUAL_RATES, key=lambda rate: abs(rate - measured))
    if abs(measured / nearest - 1) < (0.06 if possible else 0.005):
        measured = float(nearest)
    elif possible and not given:
        raise InputError(
            f"{path} has {measured:.0f} samples a second, which is no rate of this headset: "
            "samples were lost or the clock is wrong. Record again, or give the rate with --sfreq."
        )
    elif possible:
        return given
    if given and not possible and abs(measured / given - 1) > 0.05:
        raise InputError(
            f"{path} has {measured:.4g} samples a second by its clock, not the {given:g} given. "
            "Leave out --sfreq, or correct it."
        )
    return given if given and not possible else round(measured, 2)


def _measured_rate(seconds: np.ndarray | None) -> float | None:
    """The median over long stretches, which rounding, bursts and pauses hardly move."""
    if seconds is None:
        return None
    lag = max(1, min(2048, len(seconds) // 4))
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # an empty clock
        span = np.nanmedian(seconds[lag:] - seconds[:-lag])
    return float(lag / span) if span > 0 else None


def pauses(seconds: np.ndarray | None, sfreq: float) -> np.ndarray:
    """The samples before which the clock jumps."""
    measured = _measured_rate(seconds)
    if seconds is None or measured is None or abs(measured / sfreq - 1) > 0.5:
        return np.empty(0, int)
    return np.flatnonzero(np.abs(np.diff(seconds)) > PAUSE_SECONDS + 1 / sfreq) + 1
