"""Arrays that are collected a batch at a time, and that lie in memory, on disk, or nowhere."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from secrets import token_hex
from typing import Any, Self

import numpy as np

from .cache import code_key, digest
from .files import writing


@dataclass(frozen=True, eq=False)
class Placeholder:
    """Stands for rows that were not kept. They can be counted and selected, but not read."""

    rows: np.ndarray

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, selection: np.ndarray | slice) -> Self:
        return replace(self, rows=self.rows[selection])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        raise TypeError("These trials were gathered without their signal.")


@dataclass(frozen=True, eq=False)
class OnDisk(Placeholder):
    """Some rows of an array in a file. Selecting reads nothing, and `np.asarray` reads them.

    It pickles as its path, so local workers share the array without a copy.
    """

    path: Path
    row_type: np.dtype  # with a row's shape
    then: Callable[[np.ndarray], np.ndarray] | None = None  # changes rows as they are read

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        rows = np.asarray(np.memmap(self.path, self.row_type, "r")[self.rows])
        return np.asarray(self.then(rows) if self.then else rows, dtype)


class Collector:
    """Joins rows end to end in the file `path`, or without one in memory. None is held twice."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        self.memory = bytearray()
        self.length = 0

    def append(self, rows: np.ndarray) -> None:
        if not self.length:
            self.row_type = np.dtype((rows.dtype, rows.shape[1:]))
        self.length += len(rows)
        data = np.ascontiguousarray(rows, self.row_type.base).data
        if self.path is None:
            self.memory += data
            return
        what = f"the study's features to the temporary folder {self.path.parents[1]}"
        advice = "Make room there, or set TMPDIR to another folder."
        with writing(what, advice), self.path.open("ab") as file:
            file.write(data)

    def finish(self) -> Any:
        """An array, or its stand-in `OnDisk`."""
        if self.path and self.length:
            return OnDisk(np.arange(self.length), self.path, self.row_type)
        return np.frombuffer(self.memory, self.row_type)


def content_key(array: np.ndarray | OnDisk) -> str:
    """A digest of the values, or of the stored values and the code that changes them."""
    if isinstance(array, OnDisk):
        stored = _stored_key(array.path, array.row_type, *array.rows.tolist())
        return digest(stored, code_key(array.then) or token_hex()) if array.then else stored
    checksum = hashlib.sha256(np.ascontiguousarray(array).data).hexdigest()
    return digest(checksum, array.shape, array.dtype)


@lru_cache(maxsize=4096)
def _stored_key(path: Path, row_type: np.dtype, *rows: int) -> str:
    """A finished file never changes, and no other gets its path."""
    return content_key(np.memmap(path, row_type, "r").take(rows, axis=0))
