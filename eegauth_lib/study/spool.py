"""An array that grows on disk, so that a cohort's features need not fit in memory."""

from pathlib import Path

import numpy as np

from ..files import writing


class Spool:
    """Rows are appended as they are computed, and read back by position.

    A spool pickles as its path, so local workers share it without a copy.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.dtype = np.dtype(float)
        self.shape: tuple[int, ...] = (0,)

    def append(self, rows: np.ndarray) -> None:
        if not self.shape[0]:
            self.dtype = rows.dtype
        self.shape = (self.shape[0] + len(rows), *rows.shape[1:])
        what = f"the study's features to the temporary folder {self.path.parents[1]}"
        advice = "Make room there, or set TMPDIR to another folder."
        with writing(what, advice), self.path.open("ab") as file:
            file.write(rows.astype(self.dtype, copy=False).tobytes())  # `tofile` hides the cause

    def __getitem__(self, rows: np.ndarray) -> np.ndarray:
        return np.asarray(np.memmap(self.path, self.dtype, "r", shape=self.shape)[rows])

    def read(self) -> np.ndarray:
        return np.fromfile(self.path, self.dtype).reshape(self.shape)
