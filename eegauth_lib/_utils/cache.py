"""Arrays kept on disk under a digest of everything that they depend on.

An entry is one .npz file, written atomically, so writers cannot collide. Its zip checksum exposes
damage, and a damaged entry counts as missing. Features identify people, so entries are private.
Past a limit, those that have gone unused for longest are deleted.

joblib.Memory would not do: its entries are pickles without a checksum, its key covers one
function's code alone, and a cluster's workers would keep the features.
"""

import hashlib
import inspect
import io
import os
import shutil
import tempfile
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs

from ..errors import InputError
from .files import atomic_file, sweep

LIBRARY = Path(__file__).parents[1]
#: The code that lies between a file and its features.
STAGES = [LIBRARY / name for name in ("_utils", "datasets", "preprocessing", "features")]


def cache_folder() -> Path:
    """A folder that holds nothing but entries, inside EEGAUTH_CACHE or the user's cache folder."""
    parent = os.getenv("EEGAUTH_CACHE") or platformdirs.user_cache_dir("eegauth", False)
    return Path(parent, "eegauth-features").expanduser()


def limit() -> float:
    """In bytes."""
    gigabytes = os.getenv("EEGAUTH_CACHE_GB") or "5"
    if not gigabytes.replace(".", "", 1).isdecimal():
        raise InputError(
            f"EEGAUTH_CACHE_GB is {gigabytes!r}. Give a number of gigabytes, such as 2.5."
        )
    return 1e9 * float(gigabytes)


def size() -> int:
    """The bytes that the cache takes."""
    return sum(status.st_size for status, _ in _entries())


def clear() -> None:
    """Also deletes the features that killed studies left in the temporary folder."""
    with suppress(FileNotFoundError):
        shutil.rmtree(cache_folder())
    sweep(Path(tempfile.gettempdir()))


def contains(key: str) -> bool:
    return os.path.isfile(_entry(key))


def load(key: str) -> np.ndarray | None:
    """The array stored under `key`, or None if there is none or it is damaged."""
    with suppress(OSError):
        os.utime(_entry(key))  # it is in use
    try:
        with zipfile.ZipFile(_entry(key)) as entry:
            return np.load(io.BytesIO(entry.read("array.npy")))  # checked before it is parsed
    except Exception:  # zipfile has many ways to say "damaged", and each costs only time
        return None


@contextmanager
def writer() -> Iterator[Callable[[str, np.ndarray], None]]:
    """Gives `store(key, array)`, which keeps what it can: a full disk stops no study."""
    written = 0  # since the cache was last trimmed

    def store(key: str, array: np.ndarray) -> None:
        nonlocal written
        _save(key, array)
        written += array.nbytes
        if written > limit() / 20:
            written = 0
            _trim()

    try:
        yield store
    finally:
        if written:
            _trim()


def digest(*parts: object) -> str:
    """A key for plain values, by their `repr`."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()


@cache
def code_digest(*paths: Path) -> str:
    """A key for these source files, and for those anywhere in these folders."""
    files = [file for path in paths for file in sorted(path.rglob("*.py")) or [path]]
    return digest(*(file.read_text(encoding="utf-8") for file in files))


def code_key(function: Callable[..., Any]) -> str | None:
    """A key for a function and all the library's code before it, or None if no file fixes it.

    A closure, or a function typed into a notebook, can change while every file stays the same.
    """
    if isinstance(function, partial) and function.func.__module__.startswith("eegauth_lib."):
        inner = code_key(function.func)
        return inner and digest(inner, function.keywords)  # ours take plain values
    if not inspect.isfunction(function) or "<" in function.__qualname__:
        return None
    file = Path(inspect.getfile(function))
    if function.__module__ == "__main__" or not file.is_file():
        return None
    return digest(function.__qualname__, code_digest(*STAGES, file), _versions())


@cache
def _versions() -> list[str]:
    return [version(name) for name in ("mne", "numba", "numpy", "pyriemann", "scipy")]


def _save(key: str, array: np.ndarray) -> None:
    folder = cache_folder()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # What a kill leaves half written here is trimmed and cleared like any entry.
        with atomic_file(_entry(key), folder) as file:
            np.savez(file, array=array)
    except OSError as error:
        warnings.warn(
            f"Features cannot be cached in {folder}: {error.strerror or error}. Set "
            "EEGAUTH_CACHE to another folder.",
            stacklevel=1,
        )


def _trim() -> None:
    room = limit()
    for status, path in sorted(_entries(), key=lambda entry: -entry[0].st_mtime_ns):
        room -= status.st_size
        if room < 0:
            with suppress(OSError):
                path.unlink()


def _entries() -> Iterator[tuple[os.stat_result, Path]]:
    for path in cache_folder().glob("*"):
        with suppress(FileNotFoundError):  # another run has just deleted it
            yield path.stat(), path


def _entry(key: str) -> Path:
    return cache_folder() / f"{key}.npz"
