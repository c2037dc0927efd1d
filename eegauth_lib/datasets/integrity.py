"""Checks for the damage that MNE's readers overlook or only warn about."""

import re
from pathlib import Path

import mne

from ..errors import InputError

_DAMAGE_WARNINGS = re.compile(r"Invalid tag|tag directory missing|Split raw file detected")


def damaged(path: Path, cause: str) -> InputError:
    return InputError(f"{path} is damaged: {cause}. Copy, download or export it again.")


def checked_edf_units(path: Path) -> dict[str, str]:
    """Each signal's label and unit, once an EDF or BDF file is found to be as long as it says.

    MNE infers the length from the file's size, and so reads shifted or missing bytes as signal.
    """
    with path.open("rb") as stream:
        fixed = stream.read(256)
        try:
            n_records, n_signals = _integer(fixed[236:244]), _integer(fixed[252:256])
            fields = stream.read(256 * max(n_signals, 0))
            samples = sum(map(_integer, _field(fields, n_signals, 216, 8)))
        except ValueError:
            raise damaged(path, "its header is cut short or is not that of EDF or BDF") from None
    record_bytes = samples * (3 if fixed[0] == 0xFF else 2)
    data_bytes = path.stat().st_size - 256 * (n_signals + 1)
    if record_bytes <= 0 or data_bytes <= 0:
        raise damaged(path, "it has a header and no samples")
    # A recorder that was not stopped leaves the count at -1 or 0: whole records are then enough.
    expected = (n_records if n_records > 0 else -(-data_bytes // record_bytes)) * record_bytes
    if data_bytes < expected:
        raise damaged(path, f"it is truncated, to {data_bytes:,} of {expected:,} bytes of samples")
    if (data_bytes - expected) % record_bytes:
        raise damaged(
            path,
            f"it is {data_bytes - expected:,} bytes longer than its header says, so its samples "
            "may be shifted (a transfer as text, or git's conversion of line ends, does this)",
        )
    labels, units = _field(fields, n_signals, 0, 16), _field(fields, n_signals, 96, 8)
    return {
        label.strip().decode("latin1"): unit.strip().decode("latin1")
        for label, unit in zip(labels, units, strict=True)
    }


def _field(fields: bytes, n_signals: int, offset: int, width: int) -> list[bytes]:
    starts = range(offset * n_signals, (offset + width) * n_signals, width)
    return [fields[start : start + width] for start in starts]


def _integer(field: bytes) -> int:
    return int(field.split(b"\0")[0])


def check_warnings(messages: list[str], path: Path) -> None:
    if any(_DAMAGE_WARNINGS.search(message) for message in messages):
        raise damaged(path, "it is truncated, or a part of it is missing")


def check_length(raw: mne.io.BaseRaw, path: Path) -> None:
    """Refuse a file whose last sample is missing, before a study is under way."""
    if raw.n_times < 2:
        raise damaged(path, "it has no samples")
    if path.suffix.lower() == ".vhdr":
        _check_brainvision(raw, path)
    if path.suffix.lower() not in (".edf", ".bdf"):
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
