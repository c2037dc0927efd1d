"""The notebooks that ship with the package, and a reader's own copy of them."""

from pathlib import Path

import eegauth_notebooks

from ..errors import InputError

EFFORTS = ("low", "normal", "high")


def course_notebooks(numbers: list[int] | None = None) -> list[Path]:
    """The notebooks in teaching order: all of them, or those with the given numbers."""
    folder = Path(eegauth_notebooks.__file__).parent
    by_number = {int(path.name[:2]): path for path in sorted(folder.glob("[0-9][0-9]-*.ipynb"))}
    if unknown := set(numbers or ()) - set(by_number):
        raise InputError(
            f"There is no notebook {min(unknown)}. They run from 0 to {max(by_number)}."
        )
    return [path for number, path in by_number.items() if not numbers or number in numbers]


def copy_course(folder: Path) -> list[Path]:
    """Copy in the notebooks that `folder` lacks, and return them. Nothing is overwritten."""
    folder.mkdir(parents=True, exist_ok=True)
    copies = []
    for notebook in course_notebooks():
        copy = folder / notebook.name
        try:
            with copy.open("xb") as file:
                file.write(notebook.read_bytes())
        except FileExistsError:
            continue
        copies.append(copy)
    return copies
