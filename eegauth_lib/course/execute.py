"""Run a notebook through papermill, in this Python and with parameters that it really has."""

from pathlib import Path
from typing import Any

import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError

from ..errors import InputError


def execute_notebook(notebook: Path, copy: Path, **parameters: object) -> str | None:
    """Write an executed copy of `notebook`. Returns None, or what failed and in which cell."""
    # papermill only warns about an unknown name or a missing tag, and then runs the defaults.
    known = papermill.inspect_notebook(_literal(notebook))
    if unknown := sorted(set(parameters) - set(known)):
        raise InputError(
            f"{notebook.name} has no parameter {', '.join(unknown)}. "
            f"Its cell tagged 'parameters' sets: {', '.join(known) or 'nothing'}."
        )
    try:
        papermill.execute_notebook(
            _literal(notebook),
            _literal(copy),
            parameters=parameters,
            kernel_name="python3",
            kernel_manager_class=_ThisPython,
            extra_arguments=["--IPKernelApp.log_level=CRITICAL"],  # it logs even a normal exit
            progress_bar=False,
            request_save_on_cell_execute=False,
        )
    except papermill.PapermillExecutionError as error:
        return f"cell {error.exec_count} raised {error.ename}: {error.evalue}"
    except DeadKernelError:
        return "Python was killed while running it. If memory ran out, choose fewer people."
    return None


class _ThisPython(AsyncKernelManager):
    """Ignores installed kernels, since the user's `python3` may be another environment."""

    def __init__(self, **options: Any) -> None:
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)


def _literal(path: Path) -> str:
    """papermill reads braces in a path as placeholders."""
    return str(path.absolute()).replace("{", "{{").replace("}", "}}")
