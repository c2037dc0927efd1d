"""The `eegauth` command. Each module adds its commands, which import what they need when run."""

import argparse
import atexit
import gc
import importlib
import io
import sys
import warnings
from collections.abc import Sequence

from ..errors import InputError

COMMAND_MODULES = (
    "run",
    "analysis",
    "inspect",
    "background",
    "enrol",
    "verify",
    "dashboard",
    "live",
    "course",
    "cache",
)
EXIT_ERROR = 2
EXIT_INTERRUPTED = 130


class _Version(argparse.Action):
    """Looks the version up only when asked: the look-up would slow every other command."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(parser.prog, version("eegauth"))
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="eegauth",
        description="Learn, and honestly measure, how well EEG verifies who someone is.",
        epilog="To try it without data: eegauth run simulated --out study",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in COMMAND_MODULES:
        importlib.import_module(f"{__name__}.{module}").register(subparsers)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a Greek name, say, where the output is cp1252
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.formatwarning = lambda message, *_, **__: f"eegauth: warning: {message}\n"
    args = build_parser().parse_args(argv)
    # torch, SciPy and MNE make many lasting objects, which the collector would search again and
    # again while they load, and once more at exit.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    try:
        return args.handler(args)
    except (InputError, OSError) as error:
        print(f"eegauth: error: {error}", file=sys.stderr)
        return EXIT_ERROR
    except KeyboardInterrupt:
        print("eegauth: interrupted", file=sys.stderr)
        return EXIT_INTERRUPTED
    except Exception:
        # Python's own status for a crash is 1, which `eegauth verify` keeps for "rejected".
        import traceback

        traceback.print_exc()
        return EXIT_ERROR
