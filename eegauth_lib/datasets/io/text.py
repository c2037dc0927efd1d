"""Which columns of a text export are its EEG and its clock.

Text exports: a headset's, or a plain table with a column for each channel.
"""

import re
from collections.abc import Hashable
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice
from pathlib import Path

import mne
import numpy as np
import pandas as pd

from ..._utils.text_tables import HEAD_LINES, TextTable, column_key, read_text_table
from ...constants import MAX_CHANNELS
from ...errors import InputError, some
from ..ordering import natural_key, sortable_dates
from . import dates as clocks
from . import headsets, timebase
from .channels import eeg_names, in_volts, is_electrode, is_numbered_channel, stated_unit
from .dropouts import mend, remarks
from .headsets import role
from .integrity import damaged, ends_within_a_row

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


_STATED_RATE = re.compile(
    r"(?:sampl(?:e|ing)[ _]?rate\W*|sampling:|time:(?=\d+hz))(?:eeg_)?(\d+(?:[.,]\d+)?)",
    re.IGNORECASE,
)
#: Several, where a line was split at its decimal commas.
_NUMBERS = re.compile(rf"(?:{NUMBER.pattern})(?:[;|\s]+(?:{NUMBER.pattern}))*", re.IGNORECASE)
_AMBIGUOUS_COMMAS = (
    "{} has commas that could mark decimals or separate columns. Save it with decimal points."
)


def read_export(
    path: Path, sfreq: float | None, unit: str | None, header_only: bool
) -> mne.io.BaseRaw:
    """`sfreq` and `unit` are used where neither the file nor its headset says."""
    table = _read(path)
    if table.frame.shape[1] > MAX_CHANNELS:
        raise InputError(
            f"{path} has {table.frame.shape[1]:,} columns, over the limit of {MAX_CHANNELS:,}. "
            "Save one column for each channel and one row for each sample."
        )
    if was_cut := ends_within_a_row(path, table.separator):
        table = replace(table, frame=table.frame.iloc[:-1])
    if len(table.frame) < 2:
        raise damaged(path, "it has no samples")
    _refuse_split_decimals(table)
    layout = find_layout(table)
    if not layout.eeg:
        raise InputError(
            f"{path} has no column of raw EEG, only {some(table.frame.columns)}. "
            "Export the raw signal, with one column for each channel and one row for each sample."
        )
    table, events = _sample_rows(_with_late_markers(layout), layout.eeg)
    seconds, start = read_clock(table)
    epochs = read_epochs(table)
    stated = _STATED_RATE.search(f"{table.preamble}{table.frame.columns[0]}")
    rate = float(stated[1].replace(",", ".")) if stated else None
    rate = rate or timebase.sampling_rate(_unbroken(seconds, epochs), layout.rates, sfreq, path)
    units = [stated_unit(name) or ("uV" if layout.is_headset else unit) for name in layout.eeg]
    signal = in_volts(np.array([table.numbers(name) for name in layout.eeg]), units, rate, path)

    raw = mne.io.RawArray(signal, mne.create_info(layout.eeg, rate, "eeg"), verbose="error")
    raw.set_meas_date(start)
    others = [name for name in table.frame if isinstance(name, str) and name not in layout.eeg]
    remarks(raw).ignored += others
    if header_only:
        return raw
    if layout.rates and not sfreq and raw.info["sfreq"] < layout.rates[0]:
        usual = f"{layout.rates[0]:g}"
        remarks(raw).notes.append(
            f"its clock shows {rate:g} Hz; if it is {usual} Hz with losses, give --sfreq {usual}"
        )
    if was_cut:
        remarks(raw).notes.append("its last row is cut short, and was left out")
    for row, name in events:
        raw.annotations.append(row / raw.info["sfreq"], 0, name)
    beside = {name: _values(table, name) for name in others if role(name)}
    return mend(raw, beside, seconds, epochs)


def _unbroken(seconds: np.ndarray | None, epochs: np.ndarray | None) -> np.ndarray | None:
    """The clock as if each epoch had followed on from the last, which shows the rate."""
    if seconds is None:
        return None
    return timebase.closed_up(seconds, timebase.joins(len(seconds), seconds, epochs))[0]


def looks_like_samples(path: Path) -> bool:
    """Whether a text file is meant as a recording, as against notes or a list of markers."""
    try:
        table = _read(path, max_rows=1000)
    except InputError:  # a faulty table is reported when it is read, and prose is passed over
        return path.suffix.lower() != ".txt" or path.name.lower().startswith("openbci")
    try:
        layout = find_layout(table)
    except InputError:
        return True
    return layout.is_headset or (len(table.frame) >= 100 and bool(layout.eeg))


def _read(path: Path, max_rows: int | None = None) -> TextTable:
    source: Path | bytes = path
    if _has_decimal_commas(path):
        with path.open("rb") as file:
            lines = islice(file, max_rows and HEAD_LINES + max_rows)
            source = re.sub(rb"(?<=\d),(?=\d)", b".", b"".join(lines))
    return read_text_table(
        source,
        is_header=_is_header,
        numeric=lambda _: True,
        name=str(path),
        max_rows=max_rows,
        late_column=True,
    )


def _is_header(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell]
    words = [cell for cell in filled if not _NUMBERS.fullmatch(cell)]
    return 2 * len(words) > len(filled) and not re.match(r"%|#.|title:", filled[0])


def _has_decimal_commas(path: Path) -> bool:
    """As OpenBCI's GUI writes in much of Europe: `61379,36, 49492,89` is two samples."""
    with path.open("rb") as file:
        lines = file.read(2**14).splitlines()[:-1]
    rows = [line.strip(b", ").split(b", ") for line in lines[len(lines) // 2 :]]
    cells = [cell.strip() for row in rows if len(row) > 1 for cell in row]
    with_commas = [cell for cell in cells if re.fullmatch(rb"[-+]?\d+,[-+,\deE]+", cell)]
    if not with_commas or any(re.search(rb"(^|,)[-+]?\d+\.\d", cell) for cell in cells):
        return False
    if any(cell.count(b",") > 1 for cell in with_commas):
        raise InputError(_AMBIGUOUS_COMMAS.format(path))
    return True


def _refuse_split_decimals(table: TextTable) -> None:
    """With no header to count against, `12,34` passes for two columns. Their values betray it."""
    if table.has_header or table.separator != ",":
        return
    numbers = table.frame.select_dtypes("number")
    if np.nan_to_num(numbers.head(200).to_numpy(float) % 1).any():
        return
    top = 10 ** np.ceil(np.log10(numbers.max().clip(lower=9) + 1))
    is_digits = numbers.min().between(0, top / 10) & (numbers.max() >= 0.85 * top)
    is_digits &= numbers.diff().abs().mean() > top / 5  # no signal jumps about so
    if is_digits.any():
        raise InputError(_AMBIGUOUS_COMMAS.format(table.name))


def _with_late_markers(layout: Layout) -> TextTable:
    """muse-lsl adds a column of markers when the first one comes, and no name for it."""
    table = layout.table
    if not table.has_header or isinstance(table.frame.columns[-1], str):
        return table
    is_filled = table.frame.iloc[:, -1].notna()
    # A decimal comma makes a row longer too, but then the EEG has no decimal point.
    has_points = layout.is_headset and (table.numbers(layout.eeg[0]) % 1).any()
    if not (has_points and is_filled.is_monotonic_increasing):
        raise table.overlong(is_filled.idxmax())
    return replace(table, frame=table.frame.rename(columns={table.frame.columns[-1]: "Markers"}))


def _sample_rows(table: TextTable, eeg: list[str]) -> tuple[TextTable, list[tuple[int, str]]]:
    """Leaves out the rows that are not samples. Returns Mind Monitor's markers among them too."""
    frame = table.frame
    keep = frame[eeg].notna().any(axis=1).to_numpy(copy=True)
    if keep.sum() < 2:
        raise damaged(Path(table.name), "its EEG columns are empty")
    events = []
    if elements := [column for column in frame if column_key(column) == "elements"]:
        rows = np.flatnonzero(frame[elements[0]].notna())
        before = keep.cumsum() - keep
        names = [str(cell).strip() for cell in frame[elements[0]].iloc[rows]]
        events = [e for e in zip(before[rows], names, strict=True) if "marker" in e[1].lower()]
    else:  # an empty row is a lost sample
        keep[keep.argmax() : len(keep) - keep[::-1].argmax()] = True
    # OpenBCI's GUI starts with a row of zeros. In place of names, pandas writes 0, 1, 2...
    top = table.with_rows(slice(1))
    first = np.array([top.numbers(name)[0] for name in eeg])
    zeros = not first.any() and "sampleindex" in map(column_key, frame)
    numbering = not table.has_header and first[0] in (0, 1) and set(np.diff(first)) == {1}
    keep[0] &= not (zeros or numbering)
    return (table if keep.all() else table.with_rows(keep)), events


def _values(table: TextTable, name: str) -> np.ndarray:
    """A marker may be a word. A counter or a flag that is not a number says nothing."""
    if role(name) == "marker":
        return table.frame[name].fillna(0).to_numpy()
    try:
        return table.numbers(name)
    except InputError:
        return np.full(len(table.frame), np.nan)
