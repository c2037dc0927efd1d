"""An exercise's own numbers, and the check of a student's answers."""

import ast
import inspect
from typing import Any

import numpy as np
from IPython.utils.capture import capture_output

from .catalogue import answers_wanted, course_notebooks, exercises_of, read_notebook, tags_of
from .lesson import say

#: By notebook and exercise, the seed that its numbers were last drawn from.
_seeds: dict[tuple[int, int], int] = {}


class NotRightYet(AssertionError):
    """An error, so that nbgrader gives no point, which Jupyter shows as one sentence."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


def exercise_rng(notebook: int, exercise: int, seed: int) -> np.random.Generator:
    """The generator of an exercise's numbers. `check` marks the exercise for the same seed.

    Parameters
    ----------
    notebook, exercise
        Their numbers.
    seed
        Each student has their own.

    Examples
    --------
    >>> from eegauth_lib.course import exercise_rng
    >>> rng = exercise_rng(3, 1, seed=0)
    """
    _seeds[notebook, exercise] = seed
    return np.random.default_rng([notebook, exercise, seed])


def check(notebook: int, exercise: int) -> None:
    """Check your answers to an exercise, without being shown the solution.

    Run the cell with your numbers first, and then your own. Of your variables, only the answers
    are read. A wrong or missing one raises `AssertionError`, with a hint if the mistake is usual.

    Parameters
    ----------
    notebook, exercise
        Their numbers. The exercise's cell says which names to give your answers.

    Examples
    --------
    >>> from eegauth_lib.course import check
    >>> check(3, 1)  # doctest: +SKIP
    """
    if (notebook, exercise) not in _seeds:
        raise NotRightYet(
            "Not marked: first run this exercise's cell that begins '# Your numbers'. If there is "
            "none, this notebook is from an earlier eegauth, with other exercises: take a new copy."
        )
    yours = inspect.stack(0)[1].frame.f_globals
    ours, wanted = solve(notebook, exercise, _seeds[notebook, exercise])
    for name, tolerance in wanted.items():
        given = _number(name, yours.get(name, ...))
        if is_near(given, ours[name], tolerance):
            continue
        for about, mistaken, hint in ours["hints"]:
            if about == name and is_near(given, mistaken, tolerance):
                raise NotRightYet(f"{name} is not right yet. {hint}")
        raise NotRightYet(f"{name} is not right yet. Go through your steps with a case you know.")
    say(f"Exercise {exercise} is **right**.")


def solve(notebook: int, exercise: int, seed: int) -> tuple[dict[str, Any], dict[str, float]]:
    """Run the packaged solution apart and unseen. Gives its variables, and `answers_wanted`."""
    original = read_notebook(*course_notebooks([notebook]))
    numbers, task, solution = exercises_of(original)[exercise - 1]
    setup = next(cell for cell in original.cells if "Lesson(" in cell.source)
    statements = ast.parse(setup.source).body
    imports = [ast.unparse(s) for s in statements if isinstance(s, ast.Import | ast.ImportFrom)]
    definitions = [cell.source for cell in original.cells if "definitions" in tags_of(cell)]
    variables: dict[str, Any] = {"seed": seed}
    with capture_output():
        exec("\n".join([*imports, *definitions, numbers.source, solution.source]), variables)
    return variables, answers_wanted(task)


def is_near(given: float, right: float, tolerance: float) -> bool:
    return bool(np.isclose(given, right, atol=tolerance, rtol=0 if tolerance else 0.01))


def _number(name: str, value: Any) -> float:
    if value is ...:
        raise NotRightYet(f"No answer yet: give yours the name {name}, and run its cell.")
    try:
        return float(np.squeeze(value).item())
    except (TypeError, ValueError, RuntimeError):
        raise NotRightYet(f"{name} should be one plain number.") from None
