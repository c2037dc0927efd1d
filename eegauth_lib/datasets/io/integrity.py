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
_MISSING_MODULE = re.compile(r"(?:the module (?=.*is needed)|No module named ')(\w+)")


def damaged(path: Path | str, cause: str) -> InputError:
    return InputError(f"{path} is damaged: {cause}. Copy, download or export it again.")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Run a reader quietly, and turn its failure or report of damage into an `InputError`."""
    with (
        warnings.catch_warnings(record=True, action="always") as caught,
        mne.use_log_level("warning"),
    ):
        try:
            yield
        except (InputError, MemoryError):
            raise
        except Exception as error:  # the readers raise all kinds, bare Exception included
            raise InputError(f"{path} {_explanation(error, path.suffix.lower())}") from error
    if any(_DAMAGE_WARNINGS.search(str(warning.message)) for warning in caught):
        raise damaged(path, "it is truncated, or a part of it is missing")


def check_brainvision(raw: mne.io.BaseRaw, path: Path) -> None:
    """MNE takes the length from the data file, whatever the header and the markers say."""
    header = path.read_text("latin1")
    for stated in re.findall(r"(?m)^DataPoints=(\d+)", header):
        if raw.n_times < int(stated):
            raise damaged(path, f"it is truncated, to {raw.n_times} of {stated} samples")
    for bits in re.findall(r"(?m)^BinaryFormat=\D+(\d+)", header):
        if Path(raw.filenames[0]).stat().st_size % (len(raw.ch_names) * int(bits) // 8):
            raise damaged(path, "it is truncated, in the middle of a sample")
    for markers in brainvision_markers(path):
        places = re.findall(r"(?m)^Mk\d+=[^,]*,[^,]*,(\d+)", markers.read_text("latin1"))
        if any(int(place) > raw.n_times + raw.info["sfreq"] for place in places):
            raise damaged(path, "it is truncated: its markers go on after its samples end")


def brainvision_markers(path: Path) -> list[Path]:
    names = re.findall(r"(?m)^MarkerFile=(.+?)\s*$", path.read_text("latin1"))
    return list(filter(Path.is_file, map(path.parent.joinpath, names)))


def _explanation(error: Exception, suffix: str) -> str:
    text = " ".join(str(error).split())
    needed = _MISSING_MODULE.search(text)
    package = needed[1] if needed else _READERS.get(suffix)
    if package and not find_spec(package):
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
    if "Unsupported file type" in text or suffix == ".mat":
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
