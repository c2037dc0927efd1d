"""`eegauth background`: fit a background once, for others to enrol against."""

import argparse
import warnings

from ..constants import BACKGROUND_MODELS
from ..errors import InputError
from .fitting import load_enrolment, path, refuse_other_kind, tell
from .source import add_source_arguments


def register(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "background",
        help="fit and save a background, against which anyone can then enrol",
        description="Fit a background on everyone in SOURCE, with all their runs and days. It "
        "serves people who are recorded with the same set-up, and holds no names.",
    )
    parser.add_argument("--out", required=True, type=path, metavar="FILE")
    parser.add_argument("--overwrite", action="store_true", help="replace the file at --out")
    parser.add_argument(
        "--model", choices=BACKGROUND_MODELS, default="vubm", help="(default: vubm)"
    )
    parser.add_argument(
        "--far", type=float, default=0.01, help="the FAR to aim for (default: 0.01)"
    )
    parser.add_argument("--seed", type=int, default=0, help="(default: 0)")
    parser.add_argument(
        "--share",
        metavar="CREDIT",
        help="make it for others to use: credit the recordings so, and keep no hashes of trials",
    )
    add_source_arguments(parser)
    parser.set_defaults(handler=background)


def background(args: argparse.Namespace) -> int:
    _check_destination(args)
    from ..models import fit_background

    trials = load_enrolment(args, args.out)
    with warnings.catch_warnings(record=True, action="always") as caught:
        fitted = fit_background(
            trials, model=args.model, target_far=args.far, random_state=args.seed
        )
    _check_destination(args)  # another command may have written it meanwhile
    (fitted if args.share is None else fitted.for_sharing(args.share)).save(args.out)
    tell(str(warning.message) for warning in caught or ())
    print(f"Saved {args.out}: a background for {args.model}, {fitted.describe()}.")
    return 0


def _check_destination(args: argparse.Namespace) -> None:
    if args.out.exists() and not args.overwrite:
        raise InputError(f"{args.out} exists. Replace it with --overwrite, or choose another name.")
    refuse_other_kind(args.out, "background")
