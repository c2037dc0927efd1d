"""Writes values into a notebook's own parameters cell, where a reader can change them again."""

import json
import re
from collections.abc import Mapping

from nbformat import NotebookNode


def set_parameters(notebook: NotebookNode, values: Mapping[str, object]) -> None:
    """Also removes papermill's cell, which would undo any edit, and its record of paths."""

    def assign(line: re.Match) -> str:
        value = json.dumps(values[line[1]], ensure_ascii=False) if line[1] in values else line[2]
        return f"{line[1]} = {value}"

    def has(cell: NotebookNode, tag: str) -> bool:
        return tag in cell.metadata.get("tags", [])

    notebook.metadata.pop("papermill", None)
    notebook.cells = [cell for cell in notebook.cells if not has(cell, "injected-parameters")]
    for cell in notebook.cells:
        if has(cell, "parameters"):
            cell.source = re.sub(r"^(\w+) = (\S+)", assign, cell.source, flags=re.MULTILINE)
