"""Why a file cannot be read, and the damage that readers overlook or only warn about."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import mne

from ...errors import InputError

_DAMAGE_WARNINGS = re.compile(r"Invalid tag|tag directory missing|Split raw file detected")
#: Packages without which MNE cannot read a format. It does not always say so first.
_READERS = {".mff": "mffpy", ".cdt": "curryreader"}
_MISSING_MODULE = re.compile(r"the module (\w+)\S* .*is needed|No module named '(\w+)")


def damaged(path: Path, cause: str) -> InputError:
    return InputError(f"{path} is damaged: {cause}. Copy, download or export it again.")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Run a reader quietly, and turn its failure or report of damage into an `InputError`."""
    with warnings.catch_warnings(record=True) as caught, mne.use_log_level("warning"):
        warnings.simplefilter("always")
        try:
            yield
        except (InputError, MemoryError):
            raise
        except Exception as error:  # the readers raise all kinds, bare Exception included
            raise InputError(f"{path} {_explanation(error, path)}") from error
    if any(_DAMAGE_WARNINGS.search(str(warning.message)) for warning in caught):
        raise damaged(path, "it is truncated, or a part of it is missing")


def _explanation(error: Exception, path: Path) -> str:
    text = " ".join(str(error).split())
    needed = _MISSING_MODULE.search(text)
    package = (needed[1] or needed[2]) if needed else _READERS.get(path.suffix.lower())
    if package and (needed or not find_spec(package)):
        return (
            f"is in a format whose reader, {package}, is not installed. "
            f"Install it: pip install {package}"
        )
    if isinstance(error, PermissionError):
        return f"cannot be opened ({error.strerror}). Check that you may read it."
    if isinstance(error, FileNotFoundError) and error.filename:
        return (
            f"names the file {Path(error.filename).name}, which is not there. Copy that too or, if "
            "the files were renamed, give them their old names again."
        )
    if text.startswith("Unsupported file type") or path.suffix.lower() == ".mat":
        return (
            "is not in a format that can be read. Give the recording's main file, such as an "
            ".edf, .bdf, .fif, .vhdr, .set, .xdf or .csv."
        )
    if "No raw data" in text:
        return "holds no continuous recording. In Python, give MNE Epochs to load_trials."
    cause = text.split(". ")[0][:300].rstrip(".") or type(error).__name__
    return (
        f"is damaged, incomplete or not in a format that can be read ({cause}). "
        "Copy or export it again, with any files that belong to it."
    )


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


def ends_within_a_row(path: Path, separator: str) -> bool:
    """Whether a text export's last row has fewer cells, or decimals, than all those before it."""
    with path.open("rb") as stream:
        stream.seek(max(0, path.stat().st_size - 2**16))
        lines = stream.read().replace(b"\r", b"\n").split(b"\n")
    mark = None if separator == " " else separator.encode()
    rows = [line.split(mark) for line in lines[-40:] if line.strip()]
    if not lines[-1].strip() or len(rows) < 3:
        return False
    decimals = [len(re.sub(rb"^[^.,]*", b"", row[-1])) for row in rows]
    lacks_decimals = len(set(decimals[1:-1])) == 1 and decimals[-1] < decimals[1]
    return len(rows[-1]) < min(map(len, rows[1:-1])) or lacks_decimals
