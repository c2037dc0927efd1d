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
    if raw.n_times < 2:
        raise damaged(path, "it has no samples")
