"""Arrays kept on disk under a digest of everything that they depend on.

An entry is one .npz file, written atomically, so writers cannot collide. Its zip checksum exposes
damage, and a damaged entry counts as missing. Features identify people, so entries are private.
"""

import functools
import hashlib
import io
import os
import shutil
import warnings
import zipfile
from pathlib import Path

import numpy as np
import platformdirs

from .files import atomic_file


def cache_folder() -> Path:
    """A folder that holds nothing but entries, inside EEGAUTH_CACHE or the user's cache folder."""
    parent = os.environ.get("EEGAUTH_CACHE") or platformdirs.user_cache_dir("eegauth", False)
    return Path(parent).expanduser() / "eegauth-features"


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
    try:
        with zipfile.ZipFile(_entry(key)) as entry:
            return np.load(io.BytesIO(entry.read("array.npy")))  # checked before it is parsed
    except Exception:  # zipfile has many ways to say "damaged", and each costs only time
        return None


def store(key: str, array: np.ndarray) -> None:
    """Keep `array` if that is possible: a full or read-only disk stops no study."""
    folder = cache_folder()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with atomic_file(_entry(key)) as file:
            np.savez(file, array=array)
    except OSError as error:
        warnings.warn(
            f"Features cannot be cached in {folder}: {error.strerror}. Set EEGAUTH_CACHE to "
            "another folder.",
            stacklevel=1,
        )


def size() -> int:
    """The bytes that the cache takes."""
    return sum(path.stat().st_size for path in cache_folder().glob("*.npz"))


def clear() -> None:
    if cache_folder().exists():
        shutil.rmtree(cache_folder())


def _entry(key: str) -> Path:
    return cache_folder() / f"{key}.npz"
