"""`eegauth live`: a practical in which a class enrols, and tries to break in."""

import argparse
from collections.abc import Callable
from dataclasses import fields

from .dashboard import add_server_arguments
from .fitting import path
from .source import add_file_arguments, add_pattern_argument


def register(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "live",
        help="enrol a class from a headset, and let it try to break in",
        description="Record from a headset's Lab Streaming Layer stream, on a page that only this "
        "machine can open. If no stream is found, simulated people are replayed.",
    )
    add = parser.add_argument
    add("--out", type=path, metavar="FOLDER", help="the class's folder (default: eegauth-class)")
    add(
        "--background",
        metavar="FILE|muse",
        help="default: muse for a Muse, and for another headset the class itself",
    )
    add("--enrol-seconds", type=_within(8, 600), metavar="S", help="default: 60")
    add("--try-seconds", type=_within(1, 120), metavar="S", help="default: 20")
    add("--stream-host", metavar="NAME", help="also look for streams on this other machine")
    add("--replay", metavar="SOURCE", help="play these recordings, or 'simulated', as a headset")
    add_pattern_argument(parser)
    add("--speed", type=_within(1, 20), metavar="TIMES", help="of a replay (default: 1)")
    add_server_arguments(parser)
    add_file_arguments(parser)
    parser.set_defaults(handler=_serve)


def _within(least: float, most: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not least <= (value := float(text.replace(",", "."))) <= most:
            raise argparse.ArgumentTypeError(f"give a number from {least} to {most}, not {text}")
        return value

    return number


def _serve(args: argparse.Namespace) -> int:
    from eegauth_dashboard.live.page.layout import serve
    from eegauth_dashboard.live.practical import Options

    given = {field.name: getattr(args, field.name) for field in fields(Options)}
    options = Options(**{name: value for name, value in given.items() if value is not None})
    serve(options, args.port, browser=not args.no_browser)
    return 0
