"""The container of saved authenticators and backgrounds: plain arrays and a JSON header, zipped."""

import hashlib
import json
import os
import zipfile
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path, PurePath
from typing import Any, TypeVar
from uuid import UUID

import numpy as np

from ..._utils.files import atomic_file, locked, scratch_folder, writing
from ...datasets.io.formats import RECORDING_SUFFIXES
from ...errors import InputError

FORMAT = 4

Arrays = dict[str, np.ndarray]
Header = dict[str, Any]
T = TypeVar("T")

#: How a person's name of each type is written and read. A datetime is also a date, so it is first.
_NAME_TYPES: dict[str, tuple[type, Callable[[Any], str], Callable[[str], Any]]] = {
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "datetime": (datetime, str, datetime.fromisoformat),
    "date": (date, str, date.fromisoformat),
    "uuid": (UUID, str, UUID),
    "decimal": (Decimal, str, Decimal),
    "path": (PurePath, str, PurePath),
}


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
            if expected and path.exists() and checksum(path) != expected:
                raise InputError(
                    f"{path} has been changed since this {kind} was loaded or saved, and "
                    "saving would undo that. Load it again and repeat the edit, or save elsewhere."
                )
            with atomic_file(path, scratch) as file:
                np.savez(file, allow_pickle=False, header=np.array(text.encode()), **arrays)
                file.flush()
                os.fsync(file.fileno())
            return checksum(path)


def read_archive(path: Path, kind: str, restore: Callable[[Header, Arrays], T]) -> T:
    """What `restore` makes of a file of this kind."""
    if path.name.lower().endswith(RECORDING_SUFFIXES) and not zipfile.is_zipfile(path):
        raise InputError(f"{path} is a recording, not a saved {kind}.")
    with path.open("rb") as file:
        try:
            with np.load(file) as archive:
                # Nothing that we write is compressed, so no member may be larger than the file.
                is_packed = any(member.compress_type for member in archive.zip.infolist())
                if is_packed or archive.zip.testzip():
                    raise zipfile.BadZipFile
                arrays = dict(archive)
            header = _header(arrays)
            if header["format"] > FORMAT:
                raise InputError(
                    f"{path} has format {header['format']}, from a newer eegauth. Upgrade to "
                    "open it."
                )
            if header["kind"] != kind:
                raise InputError(f"{path} is a saved {header['kind']}, not a saved {kind}.")
            return restore(header, arrays)
        except InputError:
            raise
        except Exception as error:  # damage can surface as almost any error
            raise InputError(
                f"{path} is damaged, or is not a saved {kind}. "
                "Restore it from a backup, or make it again."
            ) from error


def kind_of(path: Path) -> str | None:
    """None for a file that is not ours, or is damaged."""
    try:
        with np.load(path) as archive:
            return _header(archive)["kind"]
    except Exception:
        return None


def _header(arrays: Arrays) -> Header:
    return {"kind": "authenticator"} | json.loads(arrays["header"].item())


def checksum(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def nest(**sections: Arrays) -> Arrays:
    return {f"{name}/{key}": a for name, arrays in sections.items() for key, a in arrays.items()}


def section(arrays: Arrays, name: str) -> dict[str, Any]:
    """What `nest` put under this name. An array without axes becomes a number."""
    prefix = f"{name}/"
    return {k.removeprefix(prefix): a[()] for k, a in arrays.items() if k.startswith(prefix)}


def plain_parameters(estimator: Any) -> Header:
    """Not the device, since a file opens anywhere, nor a generator that was given as the seed."""
    return {
        name: value
        for name, value in estimator.get_params().items()
        if isinstance(value, str | int | float | np.number | None)
        and not name.endswith(("device", "background", "name"))
    }


def name_to_json(name: Any) -> Any:
    if isinstance(name, str | int | float):
        return name
    for tag, (kind, write, _) in _NAME_TYPES.items():
        if isinstance(name, kind):
            return {tag: write(name)}
    raise InputError(
        f"The name {name!r} cannot be saved. Name people by text, numbers, bytes, dates or UUIDs."
    )


def name_from_json(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    tag, text = value.popitem()
    return _NAME_TYPES[tag][2](text)
