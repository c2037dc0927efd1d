"""XDF, in which LabRecorder saves Lab Streaming Layer's streams, through pyxdf."""

import logging
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

import mne
import numpy as np
import pyxdf

from ...errors import InputError, some
from . import dates as clocks
from . import timebase
from .channels import eeg_names, in_volts, known_volts_per
from .dropouts import mend, remarks
from .headsets import OPENBCI_CHANNEL_COUNTS, UNICORN_COLUMNS, openbci_names, role
from .integrity import damaged, reading

Node = dict[str, Any]


def read_xdf(path: Path, sfreq: float | None, unit: str | None, name: str | None) -> mne.io.BaseRaw:
    """The stream of that `name`, or else the one of EEG, with the markers as its events."""
    streams, header, notes = _load(path)
    stream = _eeg_stream(streams, name, path)
    raw, beside = stream_to_raw(stream, sfreq, unit, path)
    raw.set_meas_date(clocks.moment_in(_text((header or {}).get("info"), "datetime")))
    seconds = np.maximum.accumulate(stream["time_stamps"])
    rate = raw.info["sfreq"]
    for markers in filter(_is_markers, streams):
        times = np.array(markers["time_stamps"], float)
        rows = np.interp(times, seconds, np.arange(len(seconds)))
        inside = np.flatnonzero((times > seconds[0] - 1 / rate) & (times <= seconds[-1]))
        names = [str(markers["time_series"][at][0]).removesuffix(".0") for at in inside]
        raw.annotations.append(rows[inside] / rate, np.zeros(len(inside)), names)
        if n_outside := len(times) - len(inside):
            notes.append(
                f"{n_outside} of the {len(times)} markers in {_text(markers['info'], 'name')!r} "
                "lie outside the recording by their clock, and were left out"
            )
    remarks(raw).notes += notes
    return mend(raw, beside, stream["time_stamps"])


def stream_to_raw(
    stream: Node, sfreq: float | None, unit: str | None, path: Path
) -> tuple[mne.io.BaseRaw, dict[str, np.ndarray]]:
    """The stream's EEG, and its channels that `mend` reads.

    Names count as well as types, since Emotiv types its counter and its clock as EEG.
    """
    info = stream["info"]
    values = np.asarray(stream["time_series"], float).T
    described = (_child(_child(info, "desc"), "channels") or {}).get("channel", [])
    described = described if len(described) == len(values) else [None] * len(values)
    names = [_text(channel, "label") for channel in described]
    if "" in names or len(set(names)) < len(names):
        names = [f"Ch{number + 1}" for number in range(len(values))]
        if known := _sender_columns(_text(info, "name"), _text(info, "type"), len(values)):
            names = known
            unit = unit or "uV"
    channels, columns = (dict(zip(names, each, strict=True)) for each in (described, values))
    eeg = eeg_names([n for n in names if _text(channels[n], "type").lower() in ("", "eeg", "exg")])
    if not eeg:
        raise InputError(f"{path} has no EEG channel, only {some(names)}. Record the raw EEG.")

    # Losses make samples come too slowly, but nothing makes them come too fast.
    rate: float | None = _rate(stream)
    if not rate or (timebase.arrival_rate(stream["time_stamps"]) or 0) > 1.1 * rate:
        rate = timebase.sampling_rate(stream["time_stamps"], (), sfreq, path)
    stated = [_text(channels[name], "unit") for name in eeg]
    units = [text if known_volts_per(text) else unit for text in stated]
    signal = in_volts(np.array([columns[name] for name in eeg]), units, rate, path)
    raw = mne.io.RawArray(signal, mne.create_info(eeg, rate, "eeg"), verbose="error")
    if _rate(stream) not in (0, rate):
        remarks(raw).notes.append(f"it claims {_rate(stream):g} Hz, but its clock shows {rate:g}")
    remarks(raw).ignored += [name for name in names if name not in eeg]
    return raw, {name: columns[name] for name in remarks(raw).ignored if role(name)}


def holds_eeg(name: str, kind: str, n_channels: int, rate: float) -> bool:
    """OpenBCI's GUI types its motion and spectra as EEG. A stream without a type needs a rate."""
    if _sender_columns(name, kind, n_channels):
        return True
    if name.startswith("obci"):
        return False
    return kind.lower() in ("eeg", "exg") or (not kind and rate > 0)


def _sender_columns(name: str, kind: str, n_channels: int) -> list[str]:
    """The columns of a known sender that labels none. They are in microvolts."""
    if name.startswith("obci") and kind.lower() == "eeg" and n_channels in OPENBCI_CHANNEL_COUNTS:
        return openbci_names(n_channels)
    if n_channels == len(UNICORN_COLUMNS) and (
        kind == "Data" or name.startswith(("UN-", "Unicorn"))
    ):
        return UNICORN_COLUMNS
    return []


def _load(path: Path) -> tuple[list[Node], Node | None, list[str]]:
    """The streams, the file's header, and notes.

    pyxdf skips what is damaged and only logs it. Its smoothing would hide lost samples.
    """
    errors = BufferingHandler(10**9)
    errors.setLevel(logging.ERROR)
    logger = logging.getLogger("pyxdf")
    logger.addHandler(errors)
    try:
        with reading(path):
            streams, header = pyxdf.load_xdf(path, dejitter_timestamps=False)
    finally:
        logger.removeHandler(errors)
    if any("in footer" not in error.getMessage() for error in errors.buffer):
        raise damaged(path, "it is truncated, or a part of it is corrupt")
    notes = ["its footer is damaged, but holds no samples"] if errors.buffer else []
    return streams, header, notes


def _eeg_stream(streams: list[Node], name: str | None, path: Path) -> Node:
    numeric = [s for s in streams if len(s["time_stamps"]) > 1 and not _is_text(s)]
    if name:
        found = [s for s in numeric if _text(s["info"], "name") == name]
    else:
        found = list(filter(_is_eeg, numeric))
        found = [s for s in found if _text(s["info"], "type")] or found
    if len(found) != 1:
        names = some(_text(stream["info"], "name") for stream in found or streams)
        kind = f"named {name!r}" if name else "of EEG"
        raise InputError(
            f"{path} has {len(found) or 'no'} streams {kind} among those recorded ({names}). "
            "Choose one with --stream NAME (in Python, stream=), or record one headset to a file."
        )
    return found[0]


def _is_eeg(stream: Node) -> bool:
    info = stream["info"]
    n_channels = int(_text(info, "channel_count"))
    return holds_eeg(_text(info, "name"), _text(info, "type"), n_channels, _rate(stream))


def _is_markers(stream: Node) -> bool:
    kind = _text(stream["info"], "type").lower()
    return not _rate(stream) and (_is_text(stream) or kind.startswith(("marker", "event")))


def _is_text(stream: Node) -> bool:
    return _text(stream["info"], "channel_format") == "string"


def _rate(stream: Node) -> float:
    return float(_text(stream["info"], "nominal_srate") or 0)


def _child(node: Node | None, name: str) -> Any:
    """pyxdf gives each XML element as a list, and an empty one as None."""
    return ((node or {}).get(name) or [None])[0]


def _text(node: Node | None, name: str) -> str:
    return str(_child(node, name) or "").strip()
