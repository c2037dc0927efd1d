"""Which columns of a text export are its EEG and its clock."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd

from .._io.text_tables import TextTable, column_key
from . import clocks, headsets, timebase
from .channels import eeg_names, is_electrode, is_numbered_channel
from .integrity import damaged
from .ordering import natural_key, sortable_dates

NUMBER = re.compile(r"[-+−]?[\d.,]+(e[-+]?\d+)?|nan|-?inf", re.IGNORECASE)

_CLOCK = re.compile(
    r"(?:t|times?|timestamps?)(s|secs?|seconds|ms|msec|milliseconds|\d+hz)?|seconds"
)
_EPOCH = re.compile(r"(epoch|trial)(id|index|no|nr|num|number)?")
_OPENBCI_TITLE = re.compile(r"openbci|first column\W*sample ?index|%\W*number of channels", re.I)
_STATED_COUNT = re.compile(r"number of channels\W*(\d+)", re.IGNORECASE)
_STATED_NAMES = re.compile(r"labels:([^,;\t\n]+)", re.IGNORECASE)
_SINCE_1970 = re.compile(r"[12]\d{9}(\d{3})?([.,]\d*)?")  # in seconds or milliseconds


@dataclass(frozen=True)
class Layout:
    table: TextTable  # with a name for every column whose meaning is known
    eeg: list[str]
    is_headset: bool = True  # and so in microvolts
    rates: tuple[float, ...] = ()


def find_layout(table: TextTable) -> Layout:
    """A known headset's, or else that of a plain table of channels."""
    while (
        not table.has_header and table.frame.shape[1] > 1 and table.frame.iloc[:, -1].isna().all()
    ):
        table = replace(table, frame=table.frame.iloc[:, :-1])  # rows that end in a separator
    if stated := not table.has_header and _STATED_NAMES.search(table.preamble):
        table = _named(table, dict(enumerate(stated[1].split())))
    names = [column for column in table.frame if isinstance(column, str)]
    if known := headsets.recognise(names):
        headset, eeg = known
        is_numbered = not is_electrode(eeg[0])
        return Layout(
            table, sorted(eeg, key=natural_key) if is_numbered else eeg, True, headset.rates
        )
    if _OPENBCI_TITLE.search(table.preamble):
        return _openbci_layout(table)
    if names:
        eeg = [
            name
            for name in eeg_names(names)
            if is_electrode(name) or is_numbered_channel(name) or _is_signal(table, name)
        ]
        return Layout(table, eeg, is_headset=False)
    if layout := _brainflow_layout(table):
        return layout
    signals = {at: f"Ch{at + 1}" for at in range(table.frame.shape[1]) if _is_signal(table, at)}
    return Layout(_named(table, signals), list(signals.values()), is_headset=False)


def _openbci_layout(table: TextTable) -> Layout:
    """The GUI names its columns only since version 5, but the EEG always follows the counter."""
    columns = list(table.frame)
    stated = _STATED_COUNT.search(table.preamble)
    # The oldest files state no count. Three columns of acceleration follow their EEG.
    fitting = [count for count in headsets.OPENBCI_CHANNEL_COUNTS if count + 4 <= len(columns)]
    count = int(stated[1]) if stated else max(fitting, default=0)
    if count >= len(columns):
        raise damaged(Path(table.name), f"it has too few columns for its {count} channels")
    pairs = zip(columns[1:], headsets.openbci_names(count), strict=False)
    eeg = [str(column) if is_electrode(str(column)) else name for column, name in pairs]
    names = dict(enumerate(["Sample Index", *eeg]))
    if not table.has_header:
        names |= {at: "Timestamp" for at in _clock_columns(table)[:1] if at > count}
    return Layout(_named(table, names), eeg)


def _brainflow_layout(table: TextTable) -> Layout | None:
    """The board is known by the file's width, and by the rate of its clock."""
    width = table.frame.shape[1]
    boards = [board for board in headsets.BRAINFLOW_BOARDS.values() if board.n_columns == width]
    if not boards or width - 2 not in _clock_columns(table):
        return None
    rate = timebase.counted_rate(table.numbers(width - 2), table.numbers(boards[0].counter))
    board = min(boards, key=lambda board: abs(rate / board.sfreq - 1))
    if not 0.75 < rate / board.sfreq < 1.1:
        return None
    eeg = headsets.openbci_names(board.eeg) if isinstance(board.eeg, int) else board.eeg.split()
    if board == headsets.BRAINBIT and not any(_is_signal(table, at) for at in range(5, 9)):
        eeg = eeg[:4]
    names = {board.counter: "Sample Index", width - 2: "Timestamp", width - 1: "Marker"}
    table = _named(table, names | dict(enumerate(eeg, board.first_eeg)))
    return Layout(table, eeg, rates=(float(board.sfreq),))


def _clock_columns(table: TextTable) -> list[int]:
    row = table.frame.iloc[len(table.frame) // 2] if len(table.frame) else ()
    return [at for at, cell in enumerate(row) if _SINCE_1970.fullmatch(str(cell).strip())]


def _named(table: TextTable, names: dict[int, str]) -> TextTable:
    columns = [names.get(at, column) for at, column in enumerate(table.frame)]
    return replace(table, frame=table.frame.set_axis(columns, axis=1))


def _is_signal(table: TextTable, column: Hashable) -> bool:
    """For a column whose name says nothing. Counters, clocks and markers mostly step evenly."""
    first_cells = table.frame[column].dropna().head(20)
    if not any(NUMBER.fullmatch(str(cell).strip()) for cell in first_cells):
        return False
    values = table.numbers(column)
    steps = np.diff(values[np.isfinite(values)])
    return not (steps >= 0).all() and 2 * np.sum(steps == np.median(steps)) <= len(steps)


def read_clock(table: TextTable) -> tuple[np.ndarray | None, datetime | None]:
    """Each row's time in seconds, and the date and time of the first, as far as the table says."""
    for column in table.frame:
        if clock := _CLOCK.fullmatch(column_key(column)):
            first = str(table.frame[column].iloc[0])
            if re.search(r"\d[:/-]\d", first):
                return _calendar_seconds(table.frame[column]), clocks.moment_in(
                    sortable_dates([first])[first]
                )
            values = table.numbers(column)
            if len(known := np.flatnonzero(np.isfinite(values))) < 2:
                continue
            if len(known) < len(values):
                values = np.interp(np.arange(len(values)), known, values[known])
            if values[0] > 1e11 or (clock[1] or "")[:1] == "m":
                values = values / 1000
            return values, clocks.since_1970(values[0])
    recorded = re.search(r"recorded:([\d. ]+)", table.preamble)
    return None, clocks.dotted_moment(recorded[1]) if recorded else None


def read_epochs(table: TextTable) -> np.ndarray | None:
    """A number for each row's epoch, if a column tells them apart. Unix time is called so too."""
    for at, column in enumerate(table.frame):
        if _EPOCH.fullmatch(column_key(column)) and at not in _clock_columns(table):
            return table.frame[column].ffill().factorize()[0]
    return None


def _calendar_seconds(cells: pd.Series) -> np.ndarray | None:
    """Only the time of day is read, so that the spelling of the date does not matter."""
    parts = cells.astype(str).str.extract(r"(\d{1,2}):(\d\d):(\d\d(?:[.,]\d+)?)")
    parts[2] = parts[2].str.replace(",", ".")
    seconds = parts.astype(float).to_numpy() @ [3600, 60, 1]
    half_a_day = 12 * 3600  # covers midnight, and noon on a 12-hour clock
    return np.unwrap(seconds, period=half_a_day) if np.isfinite(seconds).all() else None
