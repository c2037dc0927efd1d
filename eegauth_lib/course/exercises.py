"""A notebook's exercises, and the check of an answer against the course's own solution."""

import inspect
import re
from typing import Any, NamedTuple

import nbformat
import numpy as np

from ..errors import InputError
from .catalogue import course_notebooks
from .page import say

#: As in `# chance: of getting in, as a fraction (within 0.02)`.
_WANTED = re.compile(r"^# (\w+): .*?(?:\(within ([\d.]+)\))?$", re.MULTILINE)


class Exercise(NamedTuple):
    turn: nbformat.NotebookNode  # the cell that the student fills in
    solution: nbformat.NotebookNode

    @property
    def wanted(self) -> dict[str, float]:
        """The names of the answers, each with how far off it may be. 0 stands for 1% of it."""
        return {name: float(off or 0) for name, off in _WANTED.findall(self.turn.source)}


def exercises_of(notebook: nbformat.NotebookNode) -> list[Exercise]:
    cells = notebook.cells
    return [
        Exercise(cells[at - 1], cell)
        for at, cell in enumerate(cells)
        if "solution" in cell.metadata.get("tags", [])
    ]


def check(notebook: int, exercise: int) -> None:
    """Check your answers to an exercise, without being shown the solution.

    The solution is worked out from your own data and seed, so run the cells above first. A wrong
    or missing answer raises `AssertionError`.

    Parameters
    ----------
    notebook, exercise
        Their numbers. The exercise's cell says which names to give your answers.

    Examples
    --------
    >>> from eegauth_lib.course import check
    >>> forward = 0.65
    >>> check(3, 1)
    Traceback (most recent call last):
    AssertionError: Give your answer the name backward, and run its cell.
    """
    exercises = exercises_of(nbformat.read(course_notebooks([notebook])[0], as_version=4))
    if not 1 <= exercise <= len(exercises):
        raise InputError(f"Notebook {notebook} has {len(exercises)} exercises.")
    task, yours = exercises[exercise - 1], inspect.stack(0)[1].frame.f_globals
    if missing := [name for name in task.wanted if name not in yours]:
        raise AssertionError(f"Give your answer the name {missing[0]}, and run its cell.")
    ours: dict[str, Any] = yours | {"answer": lambda text: None}
    try:
        exec(task.solution.source, ours)
    except Exception as error:
        raise AssertionError(
            "The check needs the names from the cells above as they were. Run those again, and "
            f"give your own variables new names. ({error!r})"
        ) from None
    for name, off in task.wanted.items():
        if not _is_near(yours[name], ours[name], off):
            raise AssertionError(f"{name} is not right yet. Check its unit, too.")
    say(f"Exercise {exercise} is **right**.")


def _is_near(given: object, right: float, off: float) -> bool:
    try:
        return bool(abs(np.asarray(given, float).item() - right) <= (off or 0.01 * abs(right)))
    except (TypeError, ValueError):
        return False
