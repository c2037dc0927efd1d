"""Arrays kept on disk under a digest of everything that they depend on.

An entry is one .npz file, written atomically, so writers cannot collide. Its zip checksum exposes
damage, and a damaged entry counts as missing. Features identify people, so entries are private.
Past a limit, those that have gone unused for longest are deleted.
"""

import functools
import hashlib
import io
import os
import shutil
import tempfile
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import numpy as np
import platformdirs

from ..errors import InputError
from .files import atomic_file, scratch_folder, sweep

DEFAULT_LIMIT_GB = 5.0
LIBRARY = Path(__file__).parents[1]


def cache_folder() -> Path:
    """A folder that holds nothing but entries, inside EEGAUTH_CACHE or the user's cache folder."""
    parent = os.environ.get("EEGAUTH_CACHE") or platformdirs.user_cache_dir("eegauth", False)
    return Path(parent).expanduser() / "eegauth-features"


def limit() -> float:
    """In bytes."""
    text = os.environ.get("EEGAUTH_CACHE_GB") or str(DEFAULT_LIMIT_GB)
    if not text.replace(".", "", 1).isdecimal():
        raise InputError(f"EEGAUTH_CACHE_GB is {text!r}. Give a number of gigabytes, such as 2.5.")
    return 1e9 * float(text)


def digest(*parts: object) -> str:
    """A key for plain values, by their `repr`."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()


@functools.cache
def code_digest(*paths: Path) -> str:
    """A key for these source files, and for those anywhere in these folders."""
    files = [file for path in paths for file in sorted(path.rglob("*.py")) or [path]]
    return digest(*(file.read_text(encoding="utf-8") for file in files))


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
    folder, room, written = cache_folder(), limit(), 0
    with ExitStack() as stack:
        scratch = functools.cache(lambda: stack.enter_context(scratch_folder(folder)))

        def store(key: str, array: np.ndarray) -> None:
            nonlocal written
            try:
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                scratch().mkdir(mode=0o700, exist_ok=True)  # the cache may just have been cleared
                with atomic_file(_entry(key), scratch()) as file:
                    np.savez(file, array=array)
            except OSError as error:
                warnings.warn(
                    f"Features cannot be cached in {folder}: {error.strerror or error}. Set "
                    "EEGAUTH_CACHE to another folder.",
                    stacklevel=1,
                )
            if (written := written + array.nbytes) > room / 20:
                written = 0
                _trim(room)

        stack.callback(lambda: _trim(room) if written else None)
        yield store


def size() -> int:
    """The bytes that the cache takes."""
    return sum(status.st_size for status, _ in _entries())


def clear() -> None:
    """Also deletes the features that killed studies left in the temporary folder."""
    if cache_folder().exists():
        shutil.rmtree(cache_folder())
    temporary = Path(tempfile.gettempdir())
    sweep(temporary)
    for folder in temporary.glob("eegauth-" + "?" * 8):  # as release 0.1 named them
        with suppress(OSError):
            if {file.name[1:] for file in folder.iterdir()} == {".bin"}:
                shutil.rmtree(folder)


def _trim(room: float) -> None:
    for status, path in sorted(_entries(), key=lambda entry: -entry[0].st_mtime_ns):
        if (room := room - status.st_size) < 0:
            with suppress(OSError):
                path.unlink()


def _entries() -> Iterator[tuple[os.stat_result, Path]]:
    for path in cache_folder().glob("*.npz"):
        with suppress(FileNotFoundError):  # another run has just deleted it
            yield path.stat(), path


def _entry(key: str) -> Path:
    return cache_folder() / f"{key}.npz"
