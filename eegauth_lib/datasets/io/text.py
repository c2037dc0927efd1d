"""Text exports: a headset's, or a plain table with a column for each channel."""

import re
from collections.abc import Hashable
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import mne
import numpy as np
import pandas as pd

from ..._utils.text_tables import TextTable, column_key, read_text_table
from ...errors import InputError, some
from ..ordering import sortable_dates
from .channels import (
    MUSE_CHANNELS,
    OPENBCI_CHANNEL_COUNTS,
    UNICORN_COLUMNS,
    columns_to_raw,
    eeg_names,
    is_channel,
    is_electrode,
    openbci_names,
    role,
    standard_name,
    stated_unit,
)
from .dates import moment_in
from .dropouts import MUSE_RATES, closed_up, counted_rate, joins, mend, remarks, sampling_rate
from .integrity import damaged

#: A header is judged from an excerpt: about a headset's first minute, and a second from the middle.
HEADER_ROWS = 2**14
MIDDLE_ROWS = 256

#: Headsets are known by a column's name, without case or punctuation. All save microvolts.
_HEADSET_COLUMN = re.compile(
    r"exgchannel\d+"  # OpenBCI's GUI
    r"|eeg(af|fc|fp|ft|cp|po|[fctpo])(\d+|z)"  # EmotivPRO
    r"|interpolated"  # Emotiv's older software
)
_OPENBCI_TITLE = re.compile(r"(?i)openbci|first column\W*sample ?index|%\W*number of channels")

#: BrainFlow saves no names. By the file's width and then its rate, these are the electrodes, or the
#: number of pins. From the board descriptions of BrainFlow 5.24.
_MUSE = "TP9 AF7 AF8 TP10"
BRAINFLOW_BOARDS: dict[int, dict[int, str | int]] = {
    7: {256: _MUSE, 250: "A2 A1 C4 C3"},  # Muse 2016; Enophone
    8: {256: _MUSE, 250: 4},  # Muse 2 and S; Explore 4, BrainBit with a dongle
    11: {256: _MUSE, 250: 8},  # Muse S Athena; PiEEG
    12: {256: "CP3 C3 F5 PO3 PO4 F6 C4 CP4", 250: 8},  # Crown; Explore 8, Notion, BrainBit
    13: {125: 8},  # Knight
    15: {200: 4},  # Ganglion
    19: {250: "Unicorn"},
    24: {250: 8, 1000: 8},  # Cyton; with WiFi
    25: {1600: 4},  # Ganglion with WiFi
    32: {125: 16, 1000: 16},  # Cyton with Daisy; with WiFi
    35: {512: 32},  # FreeEEG32
}

#: Or several, where a line was split at its decimal commas.
_NUMBER = re.compile(r"(?i)(([-+−]?[\d.,]+(e[-+]?\d+)?|nan|-?inf)([;|\s]+|$))+")
_CLOCK = re.compile(
    r"(t|times?|timestamps?)(s|secs?|seconds|(?P<milli>ms|msec|milliseconds)|\d+hz)?|seconds"
)
_UNIX_TIME = re.compile(r"[12]\d{9}(\d{3})?([.,]\d*)?\s*")
_EPOCH = re.compile(r"(epoch|trial)(id|index|no|nr|num|number)?")
_STATED_RATE = re.compile(
    r"(?i)(?:sampl(?:e|ing)[ _]?rate\W*|sampling:|time:(?=\d+hz))(?:eeg_)?(\d+(?:[.,]\d+)?)"
)


class Layout(NamedTuple):
    eeg: list[str]
    unit: str | None = None  # a headset's
    sfreq: float | None = None  # a board's
    is_muse: bool = False
    is_guessed: bool = False  # from the values, as the names say nothing


def read_export(
    path: Path, sfreq: float | None, unit: str | None, header_only: bool
) -> mne.io.BaseRaw:
    """`sfreq` and `unit` are used where neither the file nor its headset says."""
    content = _content(path, HEADER_ROWS, MIDDLE_ROWS) if header_only else _content(path)
    table = _parse(content, path)
    if was_cut := _ends_within_a_row(content, table.separator):
        table.frame = table.frame.iloc[:-1]
    if len(table.frame) < 2:
        raise damaged(path, "it has no samples")
    _refuse_split_decimals(table)
    layout = _find_layout(table)
    if not layout.eeg:
        raise InputError(
            f"{path} has no column of raw EEG, only {some(table.frame)}. "
            "Export the raw signal, with one column for each channel and one row for each sample."
        )
    _keep_samples(table, layout.eeg)
    seconds, start = _read_clock(table)
    joined = joins(seconds, _read_epochs(table))

    stated = _STATED_RATE.search(f"{table.preamble}{table.frame.columns[0]}")
    rate = float(stated[1].replace(",", ".")) if stated else layout.sfreq
    if not rate and seconds is not None:
        rate = sampling_rate(closed_up(seconds, joined)[0], sfreq, path, layout.is_muse)
    units = [stated_unit(name) or layout.unit or unit for name in layout.eeg]
    raw = columns_to_raw(
        {name: table.numbers(name) for name in layout.eeg}, units, rate or sfreq, path
    )
    raw.set_meas_date(start)

    told = remarks(raw)
    told.ignored = [
        name for name in table.frame if isinstance(name, str) and name not in layout.eeg
    ]
    if layout.is_muse and not sfreq and rate == MUSE_RATES[1]:
        told.notes.append("its clock shows 220 Hz; if it is 256 Hz with losses, give --sfreq 256")
    if was_cut:
        told.notes.append("its last row is cut short, and was left out")
    if header_only:
        told.share_read = len(content) / path.stat().st_size
        is_alive = np.ptp(raw.get_data()[:, -MIDDLE_ROWS // 2 :], axis=1).min() > 0
        if told.share_read < 1 and (layout.is_guessed or not is_alive):
            return read_export(path, sfreq, unit, header_only=False)
        return raw
    return mend(
        raw, {name: _values(table, name) for name in filter(role, told.ignored)}, seconds, joined
    )


def looks_like_samples(path: Path) -> bool:
    """Whether a text file is meant as a recording, as against notes or a list of markers."""
    try:
        table = _parse(_content(path, 1000), path)
    except InputError:  # a faulty table is reported when it is read, and prose is passed over
        return path.suffix.lower() != ".txt" or path.name.lower().startswith("openbci")
    try:
        layout = _find_layout(table)
    except InputError:
        return True
    return bool(layout.unit or (layout.eeg and len(table.frame) >= 100))


# Rows


def _content(path: Path, n_lines: int | None = None, n_middle: int = 0) -> bytes:
    """All of it, or its first lines and, if they end far before the middle, some from there."""
    with path.open("rb") as file:
        content = b"".join(islice(file, n_lines)) if n_lines else file.read()
        if file.seek(path.stat().st_size // 2) > 2 * len(content):
            content += b"".join(islice(file, 1, n_middle))
    # As OpenBCI's GUI writes in much of Europe: `61379,36, 49492,89` is two samples.
    if re.search(rb"(?m)(^|, )-?\d+,\d+, -?\d+,\d+(, |\r?\n)", content[: 2**13]):
        return re.sub(rb"(?<=\d),(?=\d)", b".", content)
    return content


def _parse(content: bytes, path: Path) -> TextTable:
    return read_text_table(
        content,
        is_header=_is_header,
        numeric=lambda _: True,
        name=str(path),
        # muse-lsl adds it, without a name, when the first marker comes.
        late_column="Markers" if b"timestamps" in content[:16] else "",
    )


def _is_header(cells: list[str]) -> bool:
    filled = list(filter(None, cells))
    numbers = list(filter(_NUMBER.fullmatch, filled))
    return 2 * len(numbers) < len(filled) and not re.match(r"%|#.|title:", filled[0])


def _ends_within_a_row(content: bytes, separator: str) -> bool:
    """Whether the last row has fewer cells, or fewer decimals, than all those before it."""
    lines = re.split(rb"[\r\n]+", content[-(2**16) :])[1:][-40:]
    mark = None if separator == " " else separator.encode()
    rows = [line.split(mark) for line in lines if line.strip()]
    if len(rows) < 2 or not lines[-1].strip():
        return False
    *decimals, last = (len(re.sub(rb"^[^.,]*", b"", row[-1])) for row in rows)
    return len(rows[-1]) < min(map(len, rows[:-1])) or last < min(decimals) == max(decimals)


def _refuse_split_decimals(table: TextTable) -> None:
    """With no header to count against, `12,34` passes for two columns. Their values betray it."""
    if table.has_header or table.separator != ",":
        return
    numbers = table.frame.select_dtypes("number").head(HEADER_ROWS)
    top = 10 ** np.ceil(np.log10(numbers.max().clip(9) + 1))
    is_digits = numbers.min().between(0, top / 10) & (numbers.max() >= 0.85 * top)
    is_digits &= numbers.diff().abs().mean() > top / 5  # no signal jumps about so
    if is_digits.any() and not (numbers % 1).any(axis=None):
        raise InputError(
            f"{table.name} has commas that could mark decimals or separate columns. "
            "Save it with decimal points."
        )


def _keep_samples(table: TextTable, eeg: list[str]) -> None:
    """Leave out the rows that are not samples."""
    frame = table.frame
    keep = frame[eeg].notna().any(axis=1)
    if keep.sum() < 2:
        raise damaged(table.name, "its EEG columns are empty")
    if elements := [column for column in frame if column_key(column) == "elements"]:
        # Mind Monitor's events have rows of their own. Its markers go to the next sample.
        events = frame[elements[0]].dropna().astype(str)
        markers = events[events.str.contains("marker", case=False)].astype(object)
        frame[elements[0]] = markers.reindex(frame.index[keep], method="ffill", limit=1)
    else:  # an empty row between samples is a lost sample
        keep = keep.cummax() & keep[::-1].cummax()[::-1]

    # OpenBCI's GUI starts with a row of zeros. In place of names, pandas writes 0, 1, 2...
    first = np.ravel([table.with_rows(slice(1)).numbers(name) for name in eeg])
    is_zeros = not first.any() and "sampleindex" in map(column_key, frame)
    is_numbering = not table.has_header and first[0] in (0, 1) and set(np.diff(first)) == {1}
    keep.iloc[0] &= not (is_zeros or is_numbering)
    table.frame = frame[keep]


# Columns


def _find_layout(table: TextTable) -> Layout:
    """A known headset's, or else a plain table's. Columns without names are given them."""
    if not table.has_header:
        if labels := re.search(r"(?i)labels:([^,;\t\n]+)", table.preamble):  # Emotiv's
            _name_columns(table, dict(enumerate(labels[1].split())))
        elif _OPENBCI_TITLE.search(table.preamble):
            _name_openbci_columns(table)
        elif layout := _brainflow_layout(table):
            return layout
        else:
            _name_columns(table, {at: f"Ch{at + 1}" for at in table.frame if _is_signal(table, at)})

    names = [column for column in table.frame if isinstance(column, str)]
    keys = set(map(column_key, names))
    electrodes = list(filter(is_electrode, names))
    if set(map(standard_name, electrodes)) == set(MUSE_CHANNELS) and keys & {
        "timestamps",
        "rawtp9",
    }:
        return Layout(electrodes, "uV", is_muse=True)  # from muse-lsl or Mind Monitor
    if any(map(_HEADSET_COLUMN.fullmatch, keys)) or _OPENBCI_TITLE.search(table.preamble):
        wired = [name for name in names if name in electrodes or "exgchannel" in column_key(name)]
        return Layout(wired or eeg_names(names), "uV")
    possible = eeg_names(names)
    eeg = [name for name in possible if is_channel(name) or _is_signal(table, name)]
    return Layout(eeg, is_guessed=not (table.has_header and all(map(is_channel, possible))))


def _name_openbci_columns(table: TextTable) -> None:
    """The GUI names its columns only since version 5, but the EEG always follows the counter."""
    width = table.frame.shape[1]
    stated = re.search(r"(?i)number of channels\W*(\d+)", table.preamble)
    # The oldest files state no count. Three columns of acceleration follow their EEG.
    fitting = [count for count in OPENBCI_CHANNEL_COUNTS if count + 4 <= width]
    count = int(stated[1]) if stated else max(fitting, default=0)
    if count >= width:
        raise damaged(table.name, f"it has too few columns for its {count} channels")
    clock = dict.fromkeys(_unix_times(table)[:1], "Timestamp")
    _name_columns(table, clock | dict(enumerate(["Sample Index", *openbci_names(count)])))


def _brainflow_layout(table: TextTable) -> Layout | None:
    """The board is known by the file's width and its clock. The last column has markers."""
    clock = max(table.frame.dropna(axis=1, how="all"), default=0) - 1  # rows may end in a tab
    boards = BRAINFLOW_BOARDS.get(clock + 2)
    if not boards or clock not in _unix_times(table):
        return None
    is_unicorn = "Unicorn" in boards.values()
    counter = UNICORN_COLUMNS.index("Counter") if is_unicorn else 0
    rate = counted_rate(table.numbers(clock), table.numbers(counter))
    sfreq = min(boards, key=lambda sfreq: abs(rate / sfreq - 1))
    if not 0.75 < rate / sfreq < 1.1:
        return None
    board = boards[sfreq]
    eeg = openbci_names(board) if isinstance(board, int) else board.split()
    if is_unicorn:
        eeg = UNICORN_COLUMNS[:8]
    elif (clock, sfreq) == (10, 250) and not any(_is_signal(table, at) for at in range(5, 9)):
        eeg = eeg[:4]  # a BrainBit, whose other four are steady resistances
    others = {counter: "Sample Index", clock: "Timestamp", clock + 1: "Marker"}
    _name_columns(table, others | dict(enumerate(eeg, 0 if is_unicorn else 1)))
    return Layout(eeg, "uV", sfreq)


def _name_columns(table: TextTable, names: dict[int, str]) -> None:
    table.frame = table.frame.rename(columns=names)


def _unix_times(table: TextTable) -> list:
    """The columns that count seconds or milliseconds since 1970."""
    second_row = table.frame[1:2].items()  # the first may be zeros
    return [
        column
        for column, cells in second_row
        if any(_UNIX_TIME.fullmatch(str(cell)) for cell in cells)
    ]


def _is_signal(table: TextTable, column: Hashable) -> bool:
    """For a column whose name says nothing. Counters, clocks and markers mostly step evenly."""
    if not any(_NUMBER.fullmatch(str(cell)) for cell in table.frame[column].dropna().head(20)):
        return False
    values = table.numbers(column)
    steps = np.diff(values[np.isfinite(values)])
    return (steps < 0).any() and np.mean(steps == np.median(steps)) <= 0.5


def _read_clock(table: TextTable) -> tuple[np.ndarray | None, datetime | None]:
    """Each row's time in seconds, and the date and time of the first, as far as the table says."""
    for column, cells in table.frame.items():
        if (clock := _CLOCK.fullmatch(column_key(column))) and cells.count() > 1:
            first = str(cells.iloc[0])
            if re.search(r"\d[:/-]\d", first):
                return _time_of_day(cells), moment_in(sortable_dates([first])[first])
            values = table.numbers(column)
            if not (is_known := np.isfinite(values)).all():
                values = np.interp(range(len(values)), np.flatnonzero(is_known), values[is_known])
            if values[0] > 1e11 or clock["milli"]:
                values = values / 1000
            return values, datetime.fromtimestamp(values[0], UTC) if 1e9 < values[0] < 4e9 else None
    return None, moment_in(table.preamble.partition("recorded:")[2], needs_time=True)


def _time_of_day(cells: pd.Series) -> np.ndarray | None:
    """In seconds. The date is not read, so that its spelling does not matter."""
    parts = cells.astype(str).str.replace(",", ".").str.extract(r"(\d\d?):(\d\d):(\d\d(?:\.\d+)?)")
    seconds = parts.to_numpy(float) @ [3600, 60, 1]
    half_a_day = 12 * 3600  # covers midnight, and noon on a 12-hour clock
    return np.unwrap(seconds, period=half_a_day) if np.isfinite(seconds).all() else None


def _read_epochs(table: TextTable) -> np.ndarray | None:
    """A number for each row's epoch, if a column tells them apart. Unix time is called so too."""
    for column, cells in table.frame.items():
        if _EPOCH.fullmatch(column_key(column)) and column not in _unix_times(table):
            return cells.ffill().factorize()[0]
    return None


def _values(table: TextTable, name: str) -> np.ndarray:
    """A marker may be a word. A counter or a flag that is not a number says nothing."""
    if role(name) == "marker":
        return table.frame[name].fillna(0).to_numpy()
    try:
        return table.numbers(name)
    except InputError:
        return np.full(len(table.frame), np.nan)
