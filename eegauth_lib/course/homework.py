"""The students' copy of the course, without solutions and with nbgrader's marks on its cells."""

import re
from pathlib import Path

from nbformat import NotebookNode

from .catalogue import answers_wanted, drop_dead_links, exercises_of, read_notebook, set_parameters

FOLDED_ANSWER = r"(?s)<details><summary>Answer</summary>.*?</details>\s*"
NO_MARKS = {"schema_version": 3, "grade": False, "solution": False, "locked": False, "task": False}


def students_copy(original: Path, beside: list[Path], **parameters: object) -> NotebookNode:
    """The notebook with a stub in each exercise, and a check in place of each solution."""
    notebook = read_notebook(original)
    set_parameters(notebook, parameters)
    drop_dead_links(notebook, beside)
    for number, (numbers, task, cell) in enumerate(exercises_of(notebook), 1):
        # Read-only, but not locked for nbgrader, which would put in one seed for the whole class.
        numbers.source = numbers.source.replace(", seed)", f", seed={parameters['seed']})", 1)
        numbers.metadata.update(editable=False, deletable=False)
        task.source += "\n\n# YOUR CODE HERE"
        for name in answers_wanted(task):
            task.source += f"\n{name} = ..."
        task.metadata.nbgrader = dict(NO_MARKS, grade_id=f"answer-{number}", solution=True)
        cell.source = (
            f"from eegauth_lib.course import check\n\ncheck({int(original.name[:2])}, {number})"
        )
        marks = dict(NO_MARKS, grade_id=f"check-{number}", grade=True, locked=True, points=1)
        # The tag lets "Run All" go on to the next exercise.
        cell.metadata = {"nbgrader": marks, "deletable": False, "tags": ["raises-exception"]}
    for cell in notebook.cells:
        cell.source = re.sub(FOLDED_ANSWER, "", cell.source)
    notebook.cells = [c for c in notebook.cells if c.source and not c.source.startswith("answer(")]
    return notebook
