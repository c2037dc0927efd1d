"""The group of commands, and the options that several of them share."""

import re
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from ..constants import PROTOCOL_NAMES

#: The exit status of a command that failed.
ERROR = 2
POSITIVE = click.FloatRange(0, min_open=True)

Decorator = Callable[[Any], Any]


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="eegauth", message="%(prog)s %(version)s")
def eegauth() -> None:
    """Learn, and honestly measure, how well EEG verifies who someone is.

    To try it without data: eegauth run simulated --out study
    """


def option(name: str, metavar: str | None, help: str, type: Any = str, **more: Any) -> Decorator:
    return click.option(name, metavar=metavar, help=help, type=type, **more)


def flag(name: str, help: str) -> Decorator:
    return click.option(name, is_flag=True, help=help)


def together(*decorators: Decorator) -> Decorator:
    """Several options as one decorator."""

    def add(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return add


def path(text: str) -> Path:
    return Path(text).expanduser()


def numbers(*types: Any) -> Callable[[str], tuple]:
    """The type of a value such as 0.5,1,1 or 8-13."""
    return lambda text: click.Tuple(types)(re.split(r",|(?<=\d)-", text))


def band(text: str) -> tuple:
    """Two edges, or none. None itself would mean that the option was not given."""
    return () if text.lower() == "none" else numbers(POSITIVE, POSITIVE)(text)


def given(**options: Any) -> dict[str, Any]:
    """The options that the user gave. For the others, the library's defaults hold."""
    return {name: value for name, value in options.items() if value is not None}


def cohort_options(windows: bool, **options: Any) -> dict[str, Any]:
    """Those of `SOURCE` that were given, as keywords for `open_cohort`."""
    if windows:
        if options["events"] is not None:
            raise click.UsageError("Give either --events or --windows.")
        options["events"] = ()
    options = given(**options)
    if options.get("band") == ():
        options["band"] = None
    return options


def complain(error: Exception) -> None:
    print(f"eegauth: error: {error}", file=sys.stderr)


path_argument = partial(click.argument, type=path)

OVERWRITE = flag("--overwrite", "Replace what this command wrote there before.")
OUT_FILE = together(option("--out", "FILE", "The file to write.", path, required=True), OVERWRITE)
OUT_FOLDER = together(
    option("--out", "FOLDER", "The folder to write.", path, required=True), OVERWRITE
)
SEED = option("--seed", "N", "Of all that is random. Default: 0.", click.IntRange(0))
FAR = option("--far", "RATE", "The FAR to aim for. Default: 0.01, or the background's.", float)
DEVICE = option("--device", "NAME", "Where torch trains, as in cuda. Default: cpu.")
NO_BROWSER = flag("--no-browser", "Only print the address.")
PROTOCOL = option(
    "--protocol", None, "Default: strangers.", click.Choice(PROTOCOL_NAMES), default="strangers"
)
BACKGROUND = option(
    "--background",
    "FILE|muse",
    "Enrol against it, with its channels, rate and filter. Default: those who enrol.",
)
PATTERN = option(
    "--pattern",
    "TEXT",
    'Labels from the names of files, as in "{subject}_{task}_{run}.csv"; also {session}.',
)
STREAM = option("--stream", "NAME", "Which to read, of an XDF file's streams.")
RATE_AND_UNIT = together(
    click.option(
        "--sfreq", "--rate", metavar="HZ", type=POSITIVE, help="The rate of files that state none."
    ),
    option("--unit", "uV|mV|V", "The unit of files that state none."),
)
SOURCE = together(
    click.argument("source"),
    PATTERN,
    option("--subjects", "LIST", "Names, numbers or ranges, as in 1-20."),
    option("--sessions", "LIST", "As in 1,2 or 2024-03-01."),
    option("--runs", "LIST", "As in 3,7,11."),
    option("--channels", "LIST", "As in C3,Cz,C4. Default: all that are shared."),
    click.option(
        "--sessions-are-days/--no-sessions-are-days",
        default=None,
        help="Whether, with no clock, another session is another day. Default: yes, except in "
        "MOABB.",
    ),
    STREAM,
    RATE_AND_UNIT,
    option("--trial-seconds", "S", "The length of a trial. Default: 4.", POSITIVE),
    option(
        "--events",
        "LIST",
        "Annotations that start a trial. Default: PhysioNet's cues, or consecutive windows.",
    ),
    flag("--windows", "Cut consecutive windows even where there are cues."),
    option("--tmin", "S", "Where a trial starts after its cue, as in -0.2. Default: 0.", float),
    option("--band", "LOW-HIGH|none", "In Hz, or none for no filter. Default: 1-50.", band),
    option("--resample", "HZ", "The rate of the trials. Default: the commonest.", POSITIVE),
)
#: A command that takes a SOURCE, and ends its help with what that can be.
source_command = eegauth.command(
    epilog="SOURCE is 'simulated', 'physionet', 'moabb:NAME', a recordings.csv, or a folder: one "
    "with such a table, with a folder per person, in BIDS or PhysioNet's layout, or with --pattern."
)
