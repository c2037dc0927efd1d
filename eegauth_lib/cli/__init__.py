"""The `eegauth` command. Its commands import what they need when run, so that help is quick."""

import atexit
import gc
import io
import sys
import traceback
import warnings
from collections.abc import Sequence

import click

from ..errors import InputError
from . import course, models, pages, study  # noqa: F401 (each adds its commands)
from .options import ERROR, complain, eegauth

INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status.

    That is never 1 for a failure, as it would be from click or Python: 1 means "rejected".
    """
    if isinstance(sys.stdout, io.TextIOWrapper):  # a Greek name, say, where the output is cp1252
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.formatwarning = lambda message, *_, **__: f"eegauth: warning: {message}\n"
    # torch, SciPy and MNE make many lasting objects, which the collector would search again and
    # again while they load, and once more at exit.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    try:
        with eegauth.make_context(
            "eegauth", list(sys.argv[1:] if argv is None else argv)
        ) as context:
            return eegauth.invoke(context) or 0
    except click.exceptions.Exit:  # after --help or --version
        return 0
    except KeyboardInterrupt:
        print("eegauth: interrupted", file=sys.stderr)
        return INTERRUPTED
    except click.ClickException as error:
        error.show()
    except (InputError, OSError) as error:
        complain(error)
    except Exception:
        traceback.print_exc()
    return ERROR
