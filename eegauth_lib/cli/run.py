"""`eegauth run`: a study, from recordings to a folder of results."""

import argparse
import shlex
import signal
from pathlib import Path

from ..constants import MODEL_NAMES, PROTOCOL_NAMES
from .source import add_background_argument, add_source_arguments, source_options


def register(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "run",
        help="put authenticators through a protocol and save the study",
        description="Put authenticators through a protocol, and save their scores, a summary and "
        "a report.",
    )
    parser.add_argument(
        "--out", required=True, type=Path, metavar="STUDY", help="a new or empty folder"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace a study that is there")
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
    add_source_arguments(parser)
    group = parser.add_argument_group("where it runs")
    group.add_argument("--jobs", type=int, metavar="N", help="processes (default: one per core)")
    group.add_argument("--scheduler", metavar="ADDRESS", help="use this Dask cluster instead")
    group.add_argument("--device", help="for the torch models, as in cuda (default: cpu)")
    group.add_argument("--no-progress", action="store_true", help="show no progress bars")
    parser.set_defaults(handler=run)


def run(args: argparse.Namespace) -> int:
    from ..study.folder import REPORT, check_destination

    out = args.out.expanduser()
    check_destination(out, args.overwrite)  # before the slow imports

    from ..evaluation import Costs
    from ..models import load_background
    from ..study import run_study
    from ..study.report_tables import summary_text

    background = load_background(args.background) if args.background else None
    # A job queue's request to stop gets the same tidy end as Ctrl-C.
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        study = run_study(
            args.source,
            args.model or [background.model if background else "vubm"],
            protocol=args.protocol,
            background=background,
            target_far=args.far,
            seed=args.seed,
            costs=args.costs and Costs(*args.costs),
            out=out,
            overwrite=args.overwrite,
            jobs=args.jobs,
            scheduler=args.scheduler,
            device=args.device,
            progress=not args.no_progress,
            **source_options(args),
        )
    finally:
        signal.signal(signal.SIGTERM, before)
    print(summary_text(study.summary, study.info))
    print(f"\nRead {out / REPORT}, or explore: eegauth dashboard {shlex.quote(str(out))}")
    return 0


def _costs(text: str) -> tuple[float, float, float]:
    try:
        prior, false_accept, false_reject = map(float, text.split(","))
    except ValueError:
        message = f"give three numbers, as in 0.01,10,1, not {text!r}"
        raise argparse.ArgumentTypeError(message) from None
    return prior, false_accept, false_reject
