"""The arguments that name a source and say how to cut it, shared by several commands."""

import argparse
import re
from typing import Any

_OPTIONS = (
    *("pattern", "subjects", "sessions", "runs", "channels", "sfreq", "unit", "stream"),
    *("trial_seconds", "events", "band", "resample", "sessions_are_days"),
)


def add_source_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds SOURCE (as `args.source`) and its options."""
    parser.add_argument(
        "source",
        metavar="SOURCE",
        help="'simulated', 'physionet', 'moabb:NAME', a recordings.csv, or a folder: one with such "
        "a table, with a folder per person, in BIDS or PhysioNet's layout, or with --pattern",
    )
    group = parser.add_argument_group("choosing recordings")
    add_pattern_argument(group)
    group.add_argument("--subjects", metavar="LIST", help="names, numbers or ranges, as in 1-20")
    group.add_argument("--sessions", metavar="LIST", help="as in 1,2 or 2024-03-01")
    group.add_argument("--runs", metavar="LIST", help="as in 3,7,11")
    group.add_argument("--channels", metavar="LIST", help="as in C3,Cz,C4 (default: all shared)")
    group.add_argument(
        "--sessions-are-days",
        action=argparse.BooleanOptionalAction,
        help="whether, with no clock, another session is another day (default: yes, except in "
        "MOABB)",
    )
    add_stream_argument(group)
    add_file_arguments(parser)
    group = parser.add_argument_group("cutting trials")
    group.add_argument(
        "--trial-seconds", type=_positive, metavar="S", help="length of a trial (default: 4)"
    )
    cutting = group.add_mutually_exclusive_group()
    cutting.add_argument(
        "--events",
        metavar="LIST",
        help="annotations that start a trial (default: PhysioNet's cues, or consecutive windows)",
    )
    cutting.add_argument(
        "--windows",
        dest="events",
        action="store_const",
        const=(),
        help="cut consecutive windows even where there are cues",
    )
    group.add_argument("--band", type=_band, metavar="LOW-HIGH", help="in Hz (default: 1-50)")
    group.add_argument(
        "--resample", type=_positive, metavar="HZ", help="rate of the trials (default: commonest)"
    )


def add_pattern_argument(parser: Any) -> None:
    parser.add_argument(
        "--pattern",
        help='labels from the names of files, as in "{subject}_{task}_{run}.csv"; also {session}',
    )


def add_stream_argument(parser: Any) -> None:
    parser.add_argument("--stream", metavar="NAME", help="which to read, of an XDF file's streams")


def add_file_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds `--sfreq` and `--unit`."""
    group = parser.add_argument_group("for files that do not say, such as a plain CSV")
    group.add_argument("--sfreq", "--rate", type=_positive, metavar="HZ", help="sampling rate")
    group.add_argument("--unit", help="uV, mV or V")


def add_background_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--background",
        metavar="FILE|muse",
        help="enrol against this background, with its channels, rate and filter "
        "(default: the people who enrol are the background)",
    )


def source_options(args: argparse.Namespace) -> dict[str, Any]:
    """The options that were given, as keywords for `open_cohort` and `load_trials`."""
    return {name: value for name in _OPTIONS if (value := getattr(args, name)) is not None}


def _positive(text: str) -> float:
    if not re.fullmatch(r"\d*\.?\d+", text) or not float(text):
        raise argparse.ArgumentTypeError(f"give a number above 0, not {text!r}")
    return float(text)


def _band(text: str) -> tuple[float, float]:
    edges = re.split(r"[-,]", text)
    if len(edges) != 2:
        raise argparse.ArgumentTypeError(f"give two edges in Hz, as in 1-40, not {text!r}")
    return _positive(edges[0]), _positive(edges[1])
