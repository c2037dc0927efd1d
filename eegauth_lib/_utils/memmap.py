"""Arrays that are gathered a batch at a time, in memory or on disk."""

import hashlib
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from secrets import token_hex
from typing import Any

import numpy as np

from .batches import code_key
from .cache import digest
from .files import writing


@dataclass(frozen=True, eq=False)
class OnDisk:
    """Some rows of an array in a file. Selecting reads nothing, and `np.asarray` reads them.

    It pickles as its path, so local workers share the array without a copy.
    """

    path: Path
    dtype: np.dtype
    whole_shape: tuple[int, ...]
    rows: np.ndarray
    then: Callable[[np.ndarray], np.ndarray] | None = None  # changes rows as they are read

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, selection: np.ndarray | slice) -> "OnDisk":
        return replace(self, rows=self.rows[selection])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        whole = np.memmap(self.path, self.dtype, "r", shape=self.whole_shape)
        rows = np.asarray(whole[self.rows])
        return np.asarray(self.then(rows) if self.then else rows, dtype)


def content_key(array: np.ndarray | OnDisk) -> str:
    """A digest of the values, or of the stored values and the code that changes them."""
    if isinstance(array, OnDisk):
        stored = _stored_key(array.path, array.dtype, array.whole_shape, tuple(array.rows.tolist()))
        return digest(stored, code_key(array.then) or token_hex()) if array.then else stored
    return digest(
        hashlib.sha256(np.ascontiguousarray(array).data).hexdigest(), array.shape, array.dtype
    )


@lru_cache(maxsize=4096)
def _stored_key(path: Path, dtype: np.dtype, shape: tuple[int, ...], rows: tuple[int, ...]) -> str:
    """A finished spool never changes, and no other gets its path."""
    return content_key(np.asarray(OnDisk(path, dtype, shape, np.array(rows, int))))


class Spool:
    """Gathers rows in the file `path`, or without one in memory."""

    def __init__(self, path: Path | None = None) -> None:
        self.path, self.length = path, 0
        self.parts: deque[np.ndarray] = deque()
        self.empty = np.empty(0)

    def append(self, rows: np.ndarray) -> None:
        if not self.length:
            self.empty = rows[:0].copy()
        self.length += len(rows)
        if self.path is None:
            self.parts.append(rows)
            return
        what = f"the study's features to the temporary folder {self.path.parents[1]}"
        advice = "Make room there, or set TMPDIR to another folder."
        with writing(what, advice), self.path.open("ab") as file:
            file.write(rows.astype(self.empty.dtype, copy=False).tobytes())  # `tofile` hides why

    def finish(self) -> Any:
        """An array, or its stand-in `OnDisk`."""
        shape = (self.length, *self.empty.shape[1:])
        if self.path and self.length:
            return OnDisk(self.path, self.empty.dtype, shape, np.arange(self.length))
        whole, start = np.empty(shape, self.empty.dtype), 0
        while self.parts:  # each part is freed once copied, so nothing is in memory twice
            if len(part := self.parts.popleft()):
                whole[start : start + len(part)] = part
                start += len(part)
        return whole
