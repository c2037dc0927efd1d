"""XDF, in which LabRecorder saves Lab Streaming Layer's streams, through pyxdf."""

import logging
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

import mne
import numpy as np
import pyxdf

from ...errors import InputError, some
from .channels import (
    OPENBCI_CHANNEL_COUNTS,
    UNICORN_COLUMNS,
    columns_to_raw,
    eeg_names,
    known_volts_per,
    openbci_names,
    role,
)
from .dates import moment_in
from .dropouts import annotate, clock_rates, mend, remarks, sampling_rate
from .integrity import damaged, reading

#: An XML element, as pyxdf gives it: a list for each name, with None for an empty child.
Node = dict[str, Any]


def read_xdf(path: Path, sfreq: float | None, unit: str | None, name: str | None) -> mne.io.BaseRaw:
    """The stream of that `name`, or else the one of EEG, with the markers as its events."""
    # pyxdf skips what is damaged and only logs it. Its smoothing would hide lost samples.
    errors = BufferingHandler(10**9)
    errors.setLevel("ERROR")
    logger = logging.getLogger("pyxdf")
    logger.addHandler(errors)
    try:
        with reading(path):
            streams, header = pyxdf.load_xdf(path, dejitter_timestamps=False)
    finally:
        logger.removeHandler(errors)
    if any("in footer" not in error.getMessage() for error in errors.buffer):
        raise damaged(path, "it is truncated, or a part of it is corrupt")

    eeg = _eeg_stream(streams, name, path)
    raw, beside = stream_to_raw(eeg, sfreq, unit, path)
    raw.set_meas_date(moment_in(_text(header, "datetime")))
    if errors.buffer:
        remarks(raw).notes.append("its footer is damaged, but holds no samples")
    for stream in streams:
        has_markers = _is_text(stream) or _text(stream, "type").lower().startswith(
            ("marker", "event")
        )
        if has_markers and not _rate(stream):
            _annotate_markers(raw, np.maximum.accumulate(eeg["time_stamps"]), stream)
    return mend(raw, beside, eeg["time_stamps"])


def stream_to_raw(
    stream: Node, sfreq: float | None, unit: str | None, path: Path
) -> tuple[mne.io.BaseRaw, dict[str, np.ndarray]]:
    """The stream's EEG, and its channels that `mend` reads.

    Names count as well as types, since Emotiv types its counter and its clock as EEG.
    """
    values = np.asarray(stream["time_series"], float).T
    described = (_child(stream["info"], "desc", "channels") or {}).get("channel", [])
    if len(described) != len(values):
        described = [None] * len(values)
    names = [_child(channel, "label") for channel in described]
    if "" in names or len(set(names)) < len(names):
        if names := _sender_columns(_text(stream, "name"), _text(stream, "type"), len(values)):
            unit = unit or "uV"
        else:
            names = [f"Ch{at + 1}" for at in range(len(values))]
    channels = dict(zip(names, described, strict=True))
    columns = dict(zip(names, values, strict=True))
    eeg = eeg_names(
        [name for name in names if _child(channels[name], "type").lower() in ("", "eeg", "exg")]
    )
    if not eeg:
        raise InputError(f"{path} has no EEG channel, only {some(names)}. Record the raw EEG.")

    # Losses make samples come too slowly, but nothing makes them come too fast.
    claimed = _rate(stream)
    is_true = claimed and clock_rates(stream["time_stamps"])[1] <= 1.1 * claimed
    rate = claimed if is_true else sampling_rate(stream["time_stamps"], sfreq, path)
    stated = [_child(channels[name], "unit") for name in eeg]
    units = [own if known_volts_per(own) else unit for own in stated]
    raw = columns_to_raw({name: columns.pop(name) for name in eeg}, units, rate, path)
    if claimed and not is_true:
        remarks(raw).notes.append(f"it claims {claimed:g} Hz, but its clock shows {rate:g}")
    remarks(raw).ignored += columns
    return raw, {name: columns[name] for name in filter(role, columns)}


def holds_eeg(name: str, kind: str, n_channels: int, rate: float) -> bool:
    """OpenBCI's GUI types its motion and spectra as EEG. A stream without a type needs a rate."""
    is_typed_so = kind.lower() in ("eeg", "exg") or (not kind and rate > 0)
    return bool(_sender_columns(name, kind, n_channels)) or (
        is_typed_so and not name.startswith("obci")
    )


def _sender_columns(name: str, kind: str, n_channels: int) -> list[str]:
    """The columns of a known sender that labels none. They are in microvolts."""
    if name.startswith("obci") and kind.lower() == "eeg" and n_channels in OPENBCI_CHANNEL_COUNTS:
        return openbci_names(n_channels)
    is_unicorn = kind == "Data" or name.startswith(("UN-", "Unicorn"))
    return UNICORN_COLUMNS if is_unicorn and n_channels == len(UNICORN_COLUMNS) else []


def _eeg_stream(streams: list[Node], name: str | None, path: Path) -> Node:
    found = [each for each in streams if len(each["time_stamps"]) > 1 and not _is_text(each)]
    if name:
        found = [each for each in found if _text(each, "name") == name]
    else:
        found = list(filter(_is_eeg, found))
        found = [each for each in found if _text(each, "type")] or found
    if len(found) != 1:
        names = some(_text(each, "name") for each in found or streams)
        kind = f"named {name!r}" if name else "of EEG"
        raise InputError(
            f"{path} has {len(found) or 'no'} streams {kind} among those recorded ({names}). "
            "Choose one with --stream NAME (in Python, stream=), or record one headset to a file."
        )
    return found[0]


def _annotate_markers(raw: mne.io.BaseRaw, seconds: np.ndarray, markers: Node) -> None:
    times = np.asarray(markers["time_stamps"])
    inside = np.flatnonzero((times > seconds[0] - 1 / raw.info["sfreq"]) & (times <= seconds[-1]))
    names = [str(markers["time_series"][at][0]).removesuffix(".0") for at in inside]
    annotate(raw, np.interp(times[inside], seconds, range(len(seconds))), 0, names)
    if n_outside := len(times) - len(inside):
        remarks(raw).notes.append(
            f"{n_outside} of the {len(times)} markers in {_text(markers, 'name')!r} "
            "lie outside the recording by their clock, and were left out"
        )


def _is_eeg(stream: Node) -> bool:
    n_channels = len(stream["time_series"][0])
    return holds_eeg(_text(stream, "name"), _text(stream, "type"), n_channels, _rate(stream))


def _is_text(stream: Node) -> bool:
    return _text(stream, "channel_format") == "string"


def _rate(stream: Node) -> float:
    return float(_text(stream, "nominal_srate") or 0)


def _text(stream: Node | None, name: str) -> str:
    return _child(stream and stream["info"], name)


def _child(node: Any, *names: str) -> Any:
    """The element or text down a path of names. An absent or empty one is ""."""
    for name in names:
        node = node[name][0] if isinstance(node, dict) and node.get(name) else None
    return node.strip() if isinstance(node, str) else node or ""
