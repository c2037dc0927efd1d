"""Text exports: a headset's, or a plain table with a column for each channel."""

import re
from dataclasses import replace
from itertools import islice
from pathlib import Path

import mne
import numpy as np

from .._io.text_tables import HEAD_LINES, TextTable, column_key, read_text_table
from ..errors import InputError
from . import timebase
from .channels import stated_unit
from .columns import NUMBER, Layout, find_layout, read_clock, read_epochs
from .headsets import role
from .integrity import damaged, ends_within_a_row
from .limits import MAX_CHANNELS
from .mending import mend, remarks
from .ordering import some
from .units import in_volts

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
