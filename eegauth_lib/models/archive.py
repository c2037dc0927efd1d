"""The container of saved authenticators and backgrounds: plain arrays and a JSON header, zipped."""

import glob
import hashlib
import json
import os
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from .._utils.files import atomic_file, locked, scratch_folder, writing
from ..datasets.io.formats import RECORDING_SUFFIXES
from ..errors import InputError

FORMAT = 4

Arrays = dict[str, np.ndarray]
Header = dict[str, Any]
T = TypeVar("T")


def nest(**sections: Arrays) -> Arrays:
    return {f"{name}/{key}": a for name, arrays in sections.items() for key, a in arrays.items()}


def section(arrays: Arrays, name: str) -> Arrays:
    prefix = f"{name}/"
    return {key.removeprefix(prefix): a for key, a in arrays.items() if key.startswith(prefix)}


def write_archive(
    path: Path, kind: str, header: Header, arrays: Arrays, expected: bytes | None = None
) -> bytes:
    """Returns the file's checksum. A file that is there must have the `expected` one, if given."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file for the {kind}.")
    text = json.dumps({"format": FORMAT, "kind": kind, **header}, default=np.generic.item)
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with locked(path), scratch_folder(path.parent) as scratch:
            if expected and path.exists() and _checksum(path) != expected:
                raise InputError(
                    f"{path} has been changed since this {kind} was loaded or saved, and "
                    "saving would undo that. Load it again and repeat the edit, or save elsewhere."
                )
            with atomic_file(path, scratch) as file:
                np.savez(file, allow_pickle=False, header=np.array(text.encode()), **arrays)
                file.flush()
                os.fsync(file.fileno())
            for left in path.parent.glob(f".{glob.escape(path.name)}.????????.partial"):
                left.unlink()  # by release 0.1, when it was killed
            return _checksum(path)


def _checksum(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def read_archive(
    path: Path, wanted: str, restore: Callable[[Header, Arrays], T]
) -> tuple[T, bytes]:
    """What `restore` makes of a file of the `wanted` kind, and the file's checksum."""
    with path.open("rb") as file:
        if path.name.lower().endswith(RECORDING_SUFFIXES) and not zipfile.is_zipfile(path):
            raise InputError(f"{path} is a recording, not a saved {wanted}.")
        try:
            arrays = _read_arrays(file)
            header = json.loads(arrays["header"].item())
            if header["format"] > FORMAT:
                raise InputError(
                    f"{path} has format {header['format']}, from a newer eegauth. Upgrade to "
                    "open it."
                )
            if (kind := header.get("kind", "authenticator")) != wanted:
                raise InputError(f"{path} is a saved {kind}, not a saved {wanted}.")
            restored = restore(header, arrays)
            file.seek(0)
            return restored, hashlib.file_digest(file, "sha256").digest()
        except InputError:
            raise
        except Exception as error:  # damage can surface as almost any error
            raise InputError(
                f"{path} is damaged, or is not a saved {wanted}. "
                "Restore it from a backup, or make it again."
            ) from error


def kind_of(path: Path) -> str | None:
    """None for a file that is not ours, or is damaged."""
    try:
        with np.load(path, allow_pickle=False) as archive:
            return json.loads(archive["header"].item()).get("kind", "authenticator")
    except Exception:
        return None


def _read_arrays(file: Any) -> Arrays:
    with np.load(file, allow_pickle=False) as archive:
        # Nothing that we write is compressed, so no member may be larger than the file.
        packed = any(member.compress_type for member in archive.zip.infolist())
        if packed or archive.zip.testzip():
            raise zipfile.BadZipFile
        return dict(archive)
