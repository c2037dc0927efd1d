"""`eegauth run`: a study, from recordings to a folder of results."""

import argparse
import shlex
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..constants import MODEL_NAMES, PROTOCOL_NAMES
from .fitting import path
from .source import add_background_argument, add_source_arguments, source_options

_AS_THEY_ARE = (
    *("protocol", "enrol_tasks", "probe_tasks", "enrol_trials", "enrol_days", "by", "seed"),
    *("out", "overwrite", "jobs", "scheduler", "device"),
)


def register(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "run",
        help="put authenticators through a protocol and save the study",
        description="Put authenticators through a protocol, and save their scores, a summary and "
        "a report.",
    )
    parser.add_argument(
        "--out", required=True, type=path, metavar="STUDY", help="a new or empty folder"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace a study that is there")
    add_study_arguments(parser)
    parser.set_defaults(handler=run)


def add_study_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        action="append",
        choices=MODEL_NAMES,
        metavar="NAME",
        help=f"{', '.join(MODEL_NAMES)}; repeat it for several (default: vubm)",
    )
    parser.add_argument(
        "--protocol", choices=PROTOCOL_NAMES, default="strangers", help="(default: strangers)"
    )
    parser.add_argument(
        "--far",
        type=float,
        help="the FAR that thresholds aim for (default: 0.01, or the background's)",
    )
    add_background_argument(parser)
    parser.add_argument(
        "--costs",
        type=_costs,
        metavar="PRIOR,FA,FR",
        help="for the detection cost: the share of attempts that are impostors', and the costs of "
        "a false accept and a false reject (default: 0.5,1,1)",
    )
    parser.add_argument("--seed", type=int, default=0, help="(default: 0)")
    parser.add_argument(
        "--by",
        action="extend",
        type=_listed,
        metavar="LIST",
        help="also report by task, day or a column of your own",
    )
    group = parser.add_argument_group("choosing enrolment and probes")
    for side, verb in (("enrol", "enrol with"), ("probe", "test")):
        group.add_argument(
            f"--{side}-tasks",
            action="extend",
            type=_listed,
            metavar="LIST",
            help=f"{verb} only these tasks, as in 'left fist,rest'",
        )
    group.add_argument("--enrol-trials", type=int, metavar="N", help="at most N of each person")
    group.add_argument("--enrol-days", type=int, metavar="N", help="each person's first N days")
    add_source_arguments(parser)
    group = parser.add_argument_group("where it runs")
    group.add_argument("--jobs", type=int, metavar="N", help="processes (default: one per core)")
    group.add_argument("--scheduler", metavar="ADDRESS", help="use this Dask cluster instead")
    group.add_argument("--device", help="for the torch models, as in cuda (default: cpu)")
    group.add_argument("--no-progress", action="store_true", help="show no progress bars")


def study_options(args: argparse.Namespace) -> dict[str, Any]:
    """The arguments that `run` and `sweep` share, as keywords for either."""
    from ..evaluation import Costs
    from ..models import load_background

    background = load_background(args.background) if args.background else None
    return {
        "models": args.model or [background.model if background else "vubm"],
        "background": background,
        "target_far": args.far,
        "costs": args.costs and Costs(*args.costs),
        "progress": not args.no_progress,
        **{name: getattr(args, name) for name in _AS_THEY_ARE},
        **source_options(args),
    }


@contextmanager
def stopping_tidily() -> Iterator[None]:
    """A job queue's request to stop gets the same end as Ctrl-C."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def run(args: argparse.Namespace) -> int:
    from ..study.results import REPORT, check_destination

    check_destination(args.out, args.overwrite)  # before the slow imports

    from ..study import run_study
    from ..study.report.terminal import summary_text

    with stopping_tidily():
        study = run_study(args.source, **study_options(args))
    print(summary_text(study.scores, study.summary, study.info))
    print(f"\nRead {args.out / REPORT}, or explore: eegauth dashboard {shlex.quote(str(args.out))}")
    return 0


def _listed(text: str) -> list[str]:
    return text.split(",")


def _costs(text: str) -> tuple[float, float, float]:
    try:
        prior, false_accept, false_reject = map(float, text.split(","))
    except ValueError:
        message = f"give three numbers, as in 0.01,10,1, not {text!r}"
        raise argparse.ArgumentTypeError(message) from None
    return prior, false_accept, false_reject
