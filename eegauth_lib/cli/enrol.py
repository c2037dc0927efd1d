"""`eegauth enrol`, `remove` and `refit`: make and edit one saved authenticator."""

import argparse
import warnings
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from .._utils.files import locked
from ..constants import SAVED_MODELS
from ..errors import InputError
from .fitting import enrolled_name, load_enrolment, path, refuse_other_kind, settings_of, tell
from .source import add_background_argument, add_source_arguments

#: What a background has already settled, and what a saved authenticator has besides.
_SET_UP = ("channels", "trial_seconds", "band", "resample")
_FITTED = ("model", "background", "far", "seed")


def register(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "enrol",
        help="fit and save an authenticator, or add people or recordings to one",
        description="Enrol everyone in SOURCE, on all of their chosen recordings.",
    )
    parser.add_argument("--out", type=path, metavar="MODEL", help="the file to write")
    parser.add_argument(
        "--add-to",
        type=path,
        metavar="MODEL",
        help="add SOURCE's people to this authenticator (in place, unless --out is given)",
    )
    parser.add_argument(
        "--update",
        action="store_true",
        help="with --add-to: the people are enrolled, and these recordings join their templates",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace the file at --out")
    parser.add_argument("--person", help="the name to give SOURCE's one person")
    add_background_argument(parser)
    parser.add_argument(
        "--model", choices=SAVED_MODELS, help="(default: vubm, or the background's)"
    )
    parser.add_argument(
        "--far", type=float, help="the FAR to aim for (default: 0.01, or the background's)"
    )
    parser.add_argument("--seed", type=int, help="(default: 0)")
    parser.add_argument("--device", help="where to train a cnn (default: cpu)")
    add_source_arguments(parser)
    parser.set_defaults(handler=enrol)

    parser = subparsers.add_parser(
        "remove",
        help="delete a person from an authenticator",
        description="Delete all that is kept of a person. If they are among the people on whom the "
        "authenticator was first fitted, it is fitted anew without them.",
    )
    parser.add_argument("authenticator", type=path, metavar="MODEL")
    parser.add_argument("person", metavar="PERSON")
    parser.set_defaults(handler=remove)

    parser = subparsers.add_parser(
        "refit",
        help="make everyone in an authenticator its background",
        description="Fit the background anew on all who are enrolled. It helps when few founded "
        "the authenticator and many joined later. Everyone's scores change.",
    )
    parser.add_argument("authenticator", type=path, metavar="MODEL")
    parser.set_defaults(handler=refit)


def enrol(args: argparse.Namespace) -> int:
    out = _destination(args)
    with _editing(out) if _is_in_place(args) else nullcontext():
        return _enrol(args, out)


def _enrol(args: argparse.Namespace, out: Path) -> int:
    from ..models import load_authenticator

    if args.add_to:
        auth = load_authenticator(args.add_to)
        auth.require_gallery()
        learn = auth.update if args.update else auth.enrol
        settings = settings_of(auth.setup_, args.add_to)
    else:
        auth, settings = _new_authenticator(args)
        learn = auth.fit
    trials = load_enrolment(args, None if _is_in_place(args) else out, settings, args.person)
    if args.update:
        people = [enrolled_name(auth, name) for name in trials.table["subject"]]
    before = _n_enrolled(auth)
    with warnings.catch_warnings(action="ignore"):  # `_save` tells the same notes
        learn(trials, people if args.update else None)
    with locked(out.resolve()):
        _destination(args)  # another command may have written it meanwhile
        n_used = _n_enrolled(auth) - before
        n_unusable = len(trials) + len(trials.dropped) - n_used
        counts = f"from {n_used:,} trials; {n_unusable:,} were unusable."
        return _save(auth, out, f"{'Updated' if args.update else 'Enrolled'} {counts}")


def _n_enrolled(auth: Any) -> int:
    return sum(sum(counts.values()) for counts in auth.sources_.values())


def _new_authenticator(args: argparse.Namespace) -> tuple[Any, Any]:
    """With the settings by which its trials must be made, if it has a background."""
    from ..models import load_background, make_authenticator

    chosen = {"target_far": args.far, "random_state": args.seed, "device": args.device}
    parameters = {name: value for name, value in chosen.items() if value is not None}
    if args.background is None:
        return make_authenticator(args.model or "vubm", **parameters), None
    background = load_background(args.background)
    settings = replace(settings_of(background.setup, args.background), events=None)
    model = args.model or background.model
    return make_authenticator(model, background=background, **parameters), settings


def remove(args: argparse.Namespace) -> int:
    from ..models import load_authenticator

    with _editing(args.authenticator), warnings.catch_warnings(action="ignore"):
        auth = load_authenticator(args.authenticator)
        background = auth.background_
        auth.remove(enrolled_name(auth, args.person))
        anew = " The background was fitted anew, so everyone's scores changed."
        done = f"Removed {args.person}." + anew * (auth.background_ is not background)
        return _save(auth, args.authenticator, done)


def refit(args: argparse.Namespace) -> int:
    from ..models import load_authenticator

    with _editing(args.authenticator), warnings.catch_warnings(action="ignore"):
        auth = load_authenticator(args.authenticator).refit()
        return _save(auth, args.authenticator, "Everyone is now in the background.")


def _editing(file: Path) -> AbstractContextManager[None]:
    """Edits of one file take turns, each from its loading to its saving."""
    if not file.exists():
        raise InputError(f"There is no authenticator {file}. Check the name.")
    return locked(file.resolve())


def _is_in_place(args: argparse.Namespace) -> bool:
    return bool(args.add_to) and (args.out or args.add_to).resolve() == args.add_to.resolve()


def _destination(args: argparse.Namespace) -> Path:
    """Checked before any slow work."""
    out = args.out or args.add_to
    if not out:
        raise InputError("Give --out MODEL for a new authenticator, or --add-to MODEL.")
    if args.update and not args.add_to:
        raise InputError("--update adds to people who are enrolled. Name their file with --add-to.")
    if out.exists() and not _is_in_place(args) and not args.overwrite:
        raise InputError(
            f"{out} exists. Add people to it with --add-to, replace it with --overwrite, or "
            "choose another name."
        )
    if not _is_in_place(args):
        refuse_other_kind(out, "authenticator")
    if keeper := args.add_to or args.background:
        settled = _FITTED + _SET_UP if args.add_to else _SET_UP
        if given := [name for name in settled if getattr(args, name) is not None]:
            options = ", ".join(f"--{name.replace('_', '-')}" for name in given)
            raise InputError(f"{keeper} keeps its own settings. Leave out {options}.")
    return out


def _save(auth: Any, file: Path, done: str) -> int:
    auth.save(file)
    print(done)
    tell(auth.notes_)
    n_people = len(auth.classes_)
    people = f"{n_people} {'simulated ' * auth.simulated_}{'person' if n_people == 1 else 'people'}"
    people += f" ({auth.classes_[0]})" if n_people == 1 else ""
    target = f" for a FAR of {100 * auth.target_far:g}%" if auth.target_far else ""
    print(f"Saved {file}: {auth.name}, {people}, threshold {auth.threshold_:.4g}{target}.")
    return 0
