"""How long each notebook takes on its defaults, from an empty feature cache."""

import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from eegauth_lib.course.catalogue import course_notebooks
from eegauth_lib.course.execute import execute_notebook

from .table import Row


def measure() -> Iterator[Row]:
    for notebook in course_notebooks():
        with (
            tempfile.TemporaryDirectory() as folder,
            mock.patch.dict(os.environ, EEGAUTH_CACHE=str(Path(folder, "cache"))),
        ):
            start = time.perf_counter()
            failure = execute_notebook(notebook, Path(folder, notebook.name))
            seconds = time.perf_counter() - start
        yield Row(f"Notebook {notebook.stem}, simulated", failure or f"{seconds:.0f} s", "60 s")
