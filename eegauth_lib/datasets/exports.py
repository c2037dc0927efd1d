"""Text exports: OpenBCI GUI, muse-lsl, Mind Monitor, EmotivPRO, and plain tables of channels."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path

import mne
import numpy as np

from ..errors import InputError
from ..text_tables import TextTable, column_key, read_text_table
from . import timestamps
from .channels import eeg_names, is_electrode, is_numbered_channel, stated_unit
from .integrity import check_last_line, damaged
from .limits import MAX_CHANNELS
from .ordering import natural_key, some
from .units import volts_per

MUSE_CHANNELS = ("tp9", "af7", "af8", "tp10")
MUSE_RATES = (220.0, 256.0, 500.0)
OPENBCI_CHANNEL_COUNTS = (4, 8, 16)  # Ganglion, Cyton, Cyton with Daisy
MARKER_COLUMNS = ("marker", "marker0", "markerchannel", "markervalueint")

_STATED_RATE = re.compile(r"sampl(?:e|ing)[ _]?rate\W*(?:eeg_)?(\d+(?:[.,]\d+)?)", re.IGNORECASE)
_STATED_COUNT = re.compile(r"number of channels\W*(\d+)", re.IGNORECASE)
_NUMBER = re.compile(r"[-+−]?[\d.,]+(e[-+]?\d+)?|nan|-?inf", re.IGNORECASE)


@dataclass(frozen=True)
class _Layout:
    """What a table's columns mean."""

    channels: dict[str, Hashable]  # the column of each channel
    unit: str | None = "uV"
    possible_rates: tuple[float, ...] = ()


def read_export(path: Path, sfreq: float | None, unit: str | None) -> mne.io.BaseRaw:
    """`sfreq` and `unit` are used where neither the file nor its headset says."""
    if sfreq is not None and not sfreq > 0:
        raise InputError(f"A sampling rate of {sfreq} Hz is not possible. Give one above 0.")
    table = _read(path)
    if table.frame.shape[1] > MAX_CHANNELS:
        raise InputError(
            f"{path} has {table.frame.shape[1]:,} columns, over the limit of {MAX_CHANNELS:,}. "
            "Save one column for each channel and one row for each sample."
        )
    check_last_line(path, table.separator)
    if len(table.frame) < 2:
        raise damaged(path, "it has no samples")
    layout = _headset_layout(table) or _plain_layout(table)
    if not layout.channels:
        raise InputError(
            f"{path} has no column of raw EEG, only {some(table.frame.columns)}. "
            "Export the raw signal, with one column for each channel and one row for each sample."
        )
    table = _sample_rows(table, layout)
    signal = np.array([table.numbers(column) for column in layout.channels.values()])
    seconds = timestamps.read_seconds(table)

    stated = _STATED_RATE.search(table.preamble)
    rate = float(stated[1].replace(",", ".")) if stated else None
    rate = rate or timestamps.sampling_rate(seconds, layout.possible_rates, sfreq, path)
    units = [stated_unit(name) or layout.unit or unit for name in layout.channels]
    if not rate or not all(units):
        needs = {"sampling rate": "--sfreq 250"} if not rate else {}
        needs |= {} if all(units) else {"unit": "--unit uV"}
        raise InputError(
            f"{path} does not state its {' or '.join(needs)}. Give {' and '.join(needs.values())} "
            "or whatever is right (in Python, sfreq= and unit=)."
        )
    signal *= np.array([[volts_per(each)] for each in units if each])

    raw = mne.io.RawArray(
        signal, mne.create_info(list(layout.channels), rate, "eeg"), verbose="error"
    )
    others = [column for column in table.frame if column not in layout.channels.values()]
    raw.info["temp"] = [column for column in others if isinstance(column, str)]
    _annotate(raw, table, seconds)
    return raw


def looks_like_samples(path: Path) -> bool:
    """Whether a text file is meant as a recording, as against notes or a list of markers."""
    try:
        table = _read(path, max_rows=1000)
    except InputError:  # a faulty table is reported when it is read, and prose is passed over
        return path.suffix.lower() != ".txt" or path.name.lower().startswith("openbci")
    if _headset_layout(table):
        return True
    return len(table.frame) >= 100 and bool(_plain_layout(table).channels)


def _read(path: Path, max_rows: int | None = None) -> TextTable:
    return read_text_table(path, is_header=_is_header, numeric=lambda _: True, max_rows=max_rows)


def _is_header(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell]
    words = [cell for cell in filled if not _NUMBER.fullmatch(cell)]
    return 2 * len(words) > len(filled) and not re.match(r"%|#.", filled[0])


def _headset_layout(table: TextTable) -> _Layout | None:
    names = [column for column in table.frame if isinstance(column, str)]
    keys = {column_key(name): name for name in names}
    if "openbci" in table.preamble.lower() or "exgchannel0" in keys:
        return _openbci_layout(table)
    if emotiv := [name for name in names if name[:4].upper() == "EEG." and is_electrode(name)]:
        return _Layout({name: name for name in emotiv})
    for clock, prefix in (("timestamp", "raw"), ("timestamps", "")):  # Mind Monitor, muse-lsl
        muse = [keys[prefix + channel] for channel in MUSE_CHANNELS if prefix + channel in keys]
        if clock in keys and len(muse) == len(MUSE_CHANNELS) == sum(map(is_electrode, names)):
            return _Layout({name: name for name in muse}, possible_rates=MUSE_RATES)
    return None


def _openbci_layout(table: TextTable) -> _Layout:
    """The GUI names its columns only since version 5, but the EEG always follows the counter."""
    columns = list(table.frame.columns)
    eeg = [column for column in columns if column_key(column).startswith("exgchannel")]
    eeg.sort(key=lambda column: natural_key(str(column)))
    if not eeg:
        stated = _STATED_COUNT.search(table.preamble)
        # The oldest files state no count. Three columns of acceleration follow their EEG.
        fitting = [count for count in OPENBCI_CHANNEL_COUNTS if count + 4 <= len(columns)]
        count = int(stated[1]) if stated else max(fitting, default=0)
        if count >= len(columns):
            raise damaged(Path(table.name), f"it has too few columns for its {count} channels")
        eeg = columns[1 : 1 + count]
    names = [
        str(column) if is_electrode(str(column)) else f"EXG Channel {number}"
        for number, column in enumerate(eeg)
    ]
    return _Layout(dict(zip(names, eeg, strict=True)))


def _plain_layout(table: TextTable) -> _Layout:
    columns = list(table.frame.columns)
    if not table.has_header:
        eeg = [(at, column) for at, column in enumerate(columns, 1) if _is_signal(table, column)]
        return _Layout({f"Ch{at}": column for at, column in eeg}, unit=None)
    names = [
        name
        for name in eeg_names([str(column) for column in columns])
        if is_electrode(name) or is_numbered_channel(name) or _is_signal(table, name)
    ]
    return _Layout({name: name for name in names}, unit=None)


def _is_signal(table: TextTable, column: Hashable) -> bool:
    """For a column whose name says nothing. Counters, clocks and markers mostly step evenly."""
    first_cells = table.frame[column].dropna().head(20)
    if not any(_NUMBER.fullmatch(str(cell).strip()) for cell in first_cells):
        return False
    values = table.numbers(column)
    steps = np.diff(values[np.isfinite(values)])
    return not (steps >= 0).all() and 2 * np.sum(steps == np.median(steps)) <= len(steps)


def _sample_rows(table: TextTable, layout: _Layout) -> TextTable:
    """Leaves out the rows that are not samples."""
    frame = table.frame
    keep = frame[list(layout.channels.values())].notna().any(axis=1).to_numpy(copy=True)
    if not keep.any():
        raise damaged(Path(table.name), "its EEG columns are empty")
    # Mind Monitor gives its events rows of their own. Elsewhere an empty row is a lost sample.
    if not any(column_key(column) == "elements" for column in frame):
        keep[keep.argmax() : len(keep) - keep[::-1].argmax()] = True
    if not table.has_header:
        # In place of names, a converted OpenBCI file has zeros, and pandas writes 0, 1, 2...
        first = np.array([table.numbers(column)[0] for column in layout.channels.values()])
        zeros = not first.any() and "openbci" in table.preamble.lower()
        numbering = first[0] in (0, 1) and set(np.diff(first)) == {1}
        keep[0] &= not (zeros or numbering)
    return table if keep.all() else table.with_rows(keep)


def _annotate(raw: mne.io.BaseRaw, table: TextTable, seconds: np.ndarray | None) -> None:
    """Each marker becomes an annotation named for its value, and each pause a boundary."""
    rate = raw.info["sfreq"]
    for column in table.frame:
        if column_key(column) in MARKER_COLUMNS:
            cells = table.frame[column].fillna(0)
            onsets = np.flatnonzero((cells != cells.shift()) & (cells != 0))
            names = [re.sub(r"[.,]0*$", "", str(cell).strip()) for cell in cells.iloc[onsets]]
            marked = [name not in ("", "0") for name in names]
            if any(marked):
                raw.annotations.append(onsets[marked] / rate, 0, np.array(names)[marked])
    if len(pauses := timestamps.pauses(seconds, rate)):
        raw.annotations.append(pauses / rate, 0, "boundary")
