"""Writing files without harming what is there."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from .errors import InputError


@contextmanager
def atomic_file(path: Path) -> Iterator[IO[bytes]]:
    """A binary file, readable by its owner alone, that replaces `path` once it is complete."""
    handle, partial = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.", suffix=".partial")
    try:
        with os.fdopen(handle, "wb") as file:
            yield file
        os.replace(partial, path)
    finally:
        Path(partial).unlink(missing_ok=True)


def refuse_data_folder(path: Path, data_folders: Iterable[Path], advice: str) -> None:
    """Raise if writing to `path` would put something among a user's recordings."""
    target = path.resolve()
    for folder in data_folders:
        if target.is_relative_to(folder.resolve()):
            raise InputError(
                f"{path} lies in the data folder {folder}, where eegauth never writes. {advice}"
            )
