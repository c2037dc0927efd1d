"""Checks for the damage that MNE's readers overlook or only warn about."""

import re
from pathlib import Path

import mne

from ..errors import InputError

_DAMAGE_WARNINGS = re.compile(r"Invalid tag|tag directory missing|Split raw file detected")


def damaged(path: Path, cause: str) -> InputError:
    return InputError(f"{path} is damaged: {cause}. Copy, download or export it again.")


def check_warnings(messages: list[str], path: Path) -> None:
    if any(_DAMAGE_WARNINGS.search(message) for message in messages):
        raise damaged(path, "it is truncated, or a part of it is missing")


def check_length(raw: mne.io.BaseRaw, path: Path) -> None:
    """Refuse a file whose last sample is missing, before a study is under way."""
    if raw.n_times < 2:
        raise damaged(path, "it has no samples")
    if path.suffix.lower() == ".vhdr":
        _check_brainvision(raw, path)
    raw.get_data(start=raw.n_times - 1)


def _check_brainvision(raw: mne.io.BaseRaw, path: Path) -> None:
    """MNE takes the length from the data file, whatever the header and the markers say."""
    header = path.read_text("latin1")
    stated = re.search(r"^DataPoints=(\d+)", header, re.MULTILINE)
    if stated and raw.n_times < int(stated[1]):
        raise damaged(path, f"it is truncated, to {raw.n_times:,} of {int(stated[1]):,} samples")
    if bits := re.search(r"^BinaryFormat=\D+(\d+)", header, re.MULTILINE):
        samples = Path(raw.filenames[0])
        if samples.stat().st_size % (raw.info["nchan"] * int(bits[1]) // 8):
            raise damaged(path, f"{samples.name} is truncated, in the middle of a sample")
    for markers in brainvision_markers(path):
        places = re.findall(r"^Mk\d+=[^,]*,[^,]*,(\d+)", markers.read_text("latin1"), re.MULTILINE)
        if max(map(int, places), default=0) > raw.n_times + raw.info["sfreq"]:
            raise damaged(path, "it is truncated: its markers go on after its samples end")


def brainvision_markers(path: Path) -> list[Path]:
    names = re.findall(r"^MarkerFile=(.+?)\s*$", path.read_text("latin1"), re.MULTILINE)
    return [path.parent / name for name in names if (path.parent / name).is_file()]


def check_last_line(path: Path, separator: str) -> None:
    """Refuse a text export that stops in the middle of a row."""
    with path.open("rb") as stream:
        stream.seek(max(0, path.stat().st_size - 2**16))
        *earlier, last = stream.read().replace(b"\r", b"\n").split(b"\n")
    mark = None if separator == " " else separator.encode()
    widths = [len(line.split(mark)) for line in earlier[-10:] if line.strip()]
    if last.strip() and len(last.split(mark)) < min(widths, default=0):
        raise InputError(
            f"{path} is truncated: its last line stops short. Copy or export it again or, if the "
            "recording really ended there, delete that line."
        )
