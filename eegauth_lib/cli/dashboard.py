"""`eegauth dashboard`: explore scores in the browser."""

import argparse


def register(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "dashboard",
        help="explore a study or a score file in the browser",
        description="Explore scores in the browser. Visitors can open only what is named here.",
    )
    parser.add_argument(
        "sources",
        nargs="*",
        metavar="STUDY | SWEEP | SCORE_FILE",
        help="studies, sweeps, score files, or folders of them (default: the example study)",
    )
    add_server_arguments(parser)
    parser.add_argument(
        "--host",
        metavar="NAME",
        help="serve a class under this machine's name or address: "
        "anyone who can reach it sees the scores (default: this machine only)",
    )
    parser.set_defaults(handler=_serve)


def add_server_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=_port, help="default: the first free one from 5006")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text!r} is no port: choose one from 1024 to 65535")
    return int(text)


def _serve(args: argparse.Namespace) -> int:
    from eegauth_dashboard.server import serve

    serve(args.sources, args.port, args.host, browser=not args.no_browser)
    return 0
