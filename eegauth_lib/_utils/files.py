"""Writing files without harming what is there, and without leaving anything behind."""

import hashlib
import os
import re
import secrets
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

from ..errors import InputError

FORMULA_STARTS = ("=", "+", "-", "@")
_SCRATCH = "eegauth-partial-"
_LOCK = ".eegauth-lock"
_HEX_DIGIT = "[0-9a-f]"


@contextmanager
def locked(path: Path, wait: bool = True) -> Iterator[None]:
    """Let one process at a time work on `path`. The system frees the lock of one that is killed.

    The holder may take the lock again. Without `wait`, a lock that is held raises TimeoutError.
    """
    from filelock import FileLock  # slow to import

    file = path.with_name(path.name + _LOCK)
    lock = FileLock(file, is_singleton=wait)
    with lock.acquire(blocking=wait):
        try:
            yield
        finally:
            if lock.lock_counter == 1:  # those who wait notice, and make the file anew
                with suppress(OSError):
                    file.unlink()


@contextmanager
def scratch_folder(parent: Path, hidden: bool = True) -> Iterator[Path]:
    """A private folder that goes when the block ends or, after a kill, with the next one here."""
    sweep(parent)
    name = _SCRATCH + secrets.token_hex(8)
    folder = parent / (f".{name}" if hidden else name)
    with locked(folder):
        try:
            folder.mkdir(mode=0o700)
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def temporary_folder() -> AbstractContextManager[Path]:
    """A `scratch_folder` under TMPDIR."""
    return scratch_folder(Path(tempfile.gettempdir()), hidden=False)


def sweep(parent: Path) -> None:
    """Delete the scratch folders in `parent` that no running process holds."""
    token = _HEX_DIGIT * 16
    for path in list(parent.glob(f"*{_SCRATCH}{token}*")):
        folder = parent / path.name.removesuffix(_LOCK)
        with suppress(OSError), locked(folder, wait=False):  # in use, or another user's
            shutil.rmtree(folder)


@contextmanager
def atomic_file(path: Path, scratch: Path) -> Iterator[IO[bytes]]:
    """A binary file, readable by its owner alone, that replaces `path` once it is complete."""
    descriptor, partial = tempfile.mkstemp(dir=scratch)
    try:
        with open(descriptor, "wb") as file:
            yield file
        os.replace(partial, path)
    finally:
        Path(partial).unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Whole or not at all."""
    with writing(path), scratch_folder(path.parent) as scratch:
        (scratch / "text").write_text(text, encoding="utf-8", newline="")
        (scratch / "text").replace(path)


def file_name(text: str) -> str:
    """Safe on any system and in LaTeX. Different texts get different names, in any letter case."""
    name = re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")[:50]
    return name if name == text else f"{name}-{hashlib.sha256(text.encode()).hexdigest()[:6]}"


@contextmanager
def writing(what: object, advice: str = "Make room, or choose another place.") -> Iterator[None]:
    """Say what could not be written, and why."""
    try:
        yield
    except OSError as error:
        raise OSError(f"Could not write {what}: {error.strerror or error}. {advice}") from error


def is_taken(path: Path) -> bool:
    """Whether there is a file at `path`, or a folder with more than hidden files in it."""
    return any(path.glob("[!.]*")) if path.is_dir() else path.exists()


def refuse_overwrite(path: Path, overwrite: bool, reason: str = "already exists") -> None:
    """The one guard against overwriting: raise if `path` is taken, unless the user said to replace.

    `reason` follows the path in the message, as in "already holds a study".
    """
    if is_taken(path) and not overwrite:
        raise InputError(
            f"{path} {reason}. Choose another name, or replace it with --overwrite "
            "(overwrite=True from Python)."
        )


def refuse_data_folder(path: Path, data_folders: Iterable[Path], advice: str) -> None:
    """Raise if writing to `path` would put something among a user's recordings."""
    target = path.resolve()
    for folder in data_folders:
        if target.is_relative_to(folder.resolve()):
            raise InputError(
                f"{path} lies in the data folder {folder}, where eegauth never writes. {advice}"
            )


def to_csv(frame: "pd.DataFrame") -> str:
    """The table without its index. Text that would run as a formula gets a leading apostrophe.

    Lines end in CRLF, so that either character is quoted within a cell and cannot start a row.
    """
    return (
        frame.astype(object)
        .map(_as_text)
        .rename(columns=_as_text)
        .to_csv(index=False, lineterminator="\r\n")
    )


def _as_text(cell: object) -> object:
    if isinstance(cell, str) and cell.lstrip().startswith(FORMULA_STARTS):
        return f"'{cell}"
    return cell
