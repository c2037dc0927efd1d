"""The notebooks that ship with the package, their exercises and parameters, and a reader's copy."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import eegauth_notebooks

from ..errors import InputError

if TYPE_CHECKING:
    from nbformat import NotebookNode

EFFORTS = ("low", "normal", "high")
GLOSSARY = Path(eegauth_notebooks.__file__).with_name("glossary.md")


def course_notebooks(numbers: list[int] | None = None) -> list[Path]:
    """The notebooks in teaching order: all of them, or those with the given numbers."""
    paths = Path(eegauth_notebooks.__file__).parent.glob("[0-9][0-9]-*.ipynb")
    by_number = {int(path.name[:2]): path for path in paths}
    try:
        chosen = {by_number[number] for number in numbers or by_number}
    except KeyError as unknown:
        raise InputError(
            f"There is no notebook {unknown}. They run from 0 to {max(by_number)}."
        ) from None
    # The tour's table of links sets the order. The tour has no link to itself, so it comes first.
    tour = by_number[0].read_text("utf-8")
    return sorted(chosen, key=lambda path: tour.find(path.name))


def copy_course(folder: Path) -> list[Path]:
    """Copy in the glossary and the notebooks that `folder` lacks, and return those notebooks."""
    copy_missing([GLOSSARY], folder)
    return copy_missing(course_notebooks(), folder)


def copy_missing(originals: list[Path], folder: Path) -> list[Path]:
    """Copy in the files that `folder` lacks, and return them. Nothing is overwritten."""
    folder.mkdir(parents=True, exist_ok=True)
    copies = []
    for original in originals:
        copy = folder / original.name
        with suppress(FileExistsError), copy.open("xb") as file:
            file.write(original.read_bytes())
            copies.append(copy)
    return copies


def read_notebook(path: Path) -> "NotebookNode":
    import nbformat  # too slow for `eegauth --help`

    return nbformat.read(path, as_version=4)


def drop_dead_links(notebook: "NotebookNode", beside: Iterable[Path]) -> None:
    """Turn links into plain text, unless they lead to one of the originals in `beside`."""
    for absent in set(course_notebooks()).difference(beside):
        for cell in notebook.cells:
            cell.source = re.sub(rf"\[([^][]+)\]\({absent.name}\)", r"\1", cell.source)


def exercises_of(notebook: "NotebookNode") -> list[list["NotebookNode"]]:
    """Each exercise's three cells: its numbers, the one to fill in, and the solution."""
    cells = notebook.cells
    return [cells[at - 2 : at + 1] for at, cell in enumerate(cells) if "solution" in tags_of(cell)]


def answers_wanted(task: "NotebookNode") -> dict[str, float]:
    """The names of an exercise's answers, each with how far off it may be. 0 stands for 1% of it.

    They stand in lines such as `# chance: of getting in, as a fraction (within 0.02)`.
    """
    lines = re.findall(r"(?m)^# (\w+): .*?(?:\(within ([\d.]+)\))?$", task.source)
    return {name: float(tolerance or 0) for name, tolerance in lines}


def set_parameters(notebook: "NotebookNode", values: Mapping[str, object]) -> None:
    """Write values into a notebook's own parameters cell, where a reader can change them again.

    This removes papermill's cell, which would undo any edit, and its record of paths.
    """

    def assign(line: re.Match) -> str:
        return f"{line[1]} = {json.dumps(values[line[1]], ensure_ascii=False)}"

    notebook.metadata.pop("papermill", None)
    notebook.cells = [cell for cell in notebook.cells if "injected-parameters" not in tags_of(cell)]
    for cell in notebook.cells:
        if "parameters" in tags_of(cell):
            cell.source = re.sub(rf"(?m)^({'|'.join(values)}) = \S+", assign, cell.source)


def tags_of(cell: "NotebookNode") -> list[str]:
    return cell.metadata.get("tags", [])
