"""`eegauth verify`: accept or reject a claim, from each of some recordings."""

import argparse
import sys
from pathlib import Path
from typing import Any

from ..constants import FLOOR_SCORE
from ..errors import InputError
from .fitting import enrolled_name, path, settings_of, tell
from .source import add_file_arguments, add_stream_argument

ACCEPTED, REJECTED, ERROR = range(3)


def register(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "verify",
        help="accept or reject a claim, from each of some recordings",
        description="Decide, for each RECORDING, whether it is of the claimed person. The exit "
        "status is 0 if all are accepted, 2 if any gave an error, and else 1.",
    )
    parser.add_argument("authenticator", type=path, metavar="MODEL")
    parser.add_argument("recordings", type=path, nargs="+", metavar="RECORDING")
    parser.add_argument("--claim", required=True, metavar="PERSON")
    add_stream_argument(parser)
    add_file_arguments(parser)
    parser.set_defaults(handler=verify)


def verify(args: argparse.Namespace) -> int:
    from ..models import load_authenticator

    auth = load_authenticator(args.authenticator)
    settings_of(auth.setup_, args.authenticator)
    auth.columns(enrolled_name(auth, args.claim))
    tell(auth.notes_)
    worst = ACCEPTED
    for recording in args.recordings:
        try:
            worst = max(worst, _verify(auth, recording, args))
        except (InputError, OSError) as error:  # the other recordings still get their answers
            print(f"eegauth: error: {error}", file=sys.stderr)
            worst = ERROR
    return worst


def _verify(auth: Any, recording: Path, args: argparse.Namespace) -> int:
    from ..preprocessing import file_trials

    settings = auth.preprocessing_
    trials = file_trials(recording, settings, sfreq=args.sfreq, unit=args.unit, stream=args.stream)
    tell(trials.notes)
    if not len(trials) + len(trials.dropped):
        raise InputError(
            f"{recording} holds no whole trial of {settings.trial_seconds:g} s. Record longer."
        )
    if owners := auth.enrolled_from(trials):
        raise InputError(
            f"{recording} holds the very signal with which {', '.join(sorted(owners))} "
            "enrolled, so it proves nothing. Verify with a new recording."
        )
    decision = auth.decide(trials, enrolled_name(auth, args.claim))
    score = "no score" if decision.score == FLOOR_SCORE else f"score {decision.score:.4g}"
    print(
        f"{'accepted' if decision.accepted else 'rejected'}: claim {args.claim}, {score}, "
        f"threshold {decision.threshold:.4g}, "
        f"from {decision.n_trials} trial{'s' * (decision.n_trials > 1)}"
        f"{f' of {recording}' * (len(args.recordings) > 1)}"
        f"{' (enrolled on simulated EEG)' * auth.simulated_}"
        f"{f'; {decision.reason}' * (not decision.accepted)}",
        flush=True,
    )
    return ACCEPTED if decision.accepted else REJECTED
