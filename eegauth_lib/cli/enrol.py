"""`eegauth enrol`, `verify` and `remove`: one saved authenticator, outside any study."""

import argparse
import sys
import warnings
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..constants import FLOOR_SCORE
from ..errors import InputError
from ..files import locked, refuse_data_folder
from .source import add_file_arguments, add_source_arguments, source_options

#: What a saved authenticator has already settled.
_FIXED = ("model", "far", "seed", "channels", "trial_seconds", "band", "resample")


def register(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "enrol",
        help="fit and save an authenticator, or add people to one",
        description="Enrol everyone in SOURCE, on all of their chosen recordings.",
    )
    parser.add_argument("--out", type=_path, metavar="MODEL", help="the file to write")
    parser.add_argument(
        "--add-to",
        type=_path,
        metavar="MODEL",
        help="add SOURCE's people to this authenticator (in place, unless --out is given)",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace the file at --out")
    parser.add_argument("--person", help="the name to give SOURCE's one person")
    parser.add_argument("--model", choices=("vubm", "vubm-entropy", "cnn"), help="(default: vubm)")
    parser.add_argument("--far", type=float, help="the FAR to aim for (default: 0.01)")
    parser.add_argument("--seed", type=int, help="(default: 0)")
    parser.add_argument("--device", default="cpu", help="where to train (default: cpu)")
    add_source_arguments(parser)
    parser.set_defaults(handler=enrol)

    parser = subparsers.add_parser(
        "verify",
        help="accept or reject a claim, from one recording",
        description="Decide whether RECORDING is of the claimed person. The exit status is 0 if "
        "accepted, 1 if rejected and 2 on an error.",
    )
    parser.add_argument("authenticator", type=_path, metavar="MODEL")
    parser.add_argument("recording", type=_path, metavar="RECORDING")
    parser.add_argument("--claim", required=True, metavar="PERSON")
    add_file_arguments(parser)
    parser.set_defaults(handler=verify)

    parser = subparsers.add_parser(
        "remove",
        help="delete a person from an authenticator",
        description="Delete a person's features, refit without them and set the threshold anew.",
    )
    parser.add_argument("authenticator", type=_path, metavar="MODEL")
    parser.add_argument("person", metavar="PERSON")
    parser.set_defaults(handler=remove)


def enrol(args: argparse.Namespace) -> int:
    out = _destination(args)
    with _editing(out) if _is_in_place(args) else nullcontext():
        return _enrol(args, out)


def _enrol(args: argparse.Namespace, out: Path) -> int:
    from ..models import load_authenticator, make_authenticator

    if args.add_to:
        auth = _able_to_change(load_authenticator(args.add_to)).set_params(device=args.device)
        learn, settings = auth.enrol, _settings(auth, args.add_to)
    else:
        far = 0.01 if args.far is None else args.far
        auth = make_authenticator(
            args.model or "vubm", target_far=far, random_state=args.seed or 0, device=args.device
        )
        learn, settings = auth.fit, None
    trials = _enrolment_trials(args, settings, out)
    _tell(trials.notes)
    with warnings.catch_warnings(action="ignore"):  # `_save` tells the same notes
        learn(trials)
    with locked(out.resolve()):
        _destination(args)  # another command may have written it meanwhile
        done = f"Enrolled from {len(trials):,} trials; {len(trials.dropped):,} were unusable."
        return _save(auth, out, done)


def verify(args: argparse.Namespace) -> int:
    from ..models import load_authenticator
    from ..preprocessing import file_trials

    auth = load_authenticator(args.authenticator)
    settings = _settings(auth, args.authenticator)
    trials = file_trials(args.recording, settings, sfreq=args.sfreq, unit=args.unit)
    _tell([*trials.notes, *auth.notes_])
    if not len(trials) + len(trials.dropped):
        raise InputError(
            f"{args.recording} holds no whole trial of {settings.trial_seconds:g} s. Record longer."
        )
    if owners := auth.enrolled_from(trials):
        raise InputError(
            f"{args.recording} holds the very signal with which {', '.join(sorted(owners))} "
            "enrolled, so it proves nothing. Verify with a new recording."
        )
    decision = auth.decide(trials, _enrolled_name(auth, args.claim))
    why = "; half or more are unusable or unlike EEG" * (decision.score == FLOOR_SCORE)
    print(
        f"{'accepted' if decision.accepted else 'rejected'}: claim {args.claim}, "
        f"score {decision.score:.4g}, threshold {decision.threshold:.4g}, "
        f"from {decision.n_trials} trial{'s' * (decision.n_trials > 1)}{why}"
        f"{' (enrolled on simulated EEG)' * auth.simulated_}"
    )
    return 0 if decision.accepted else 1


def remove(args: argparse.Namespace) -> int:
    from ..models import load_authenticator

    with _editing(args.authenticator):
        auth = _able_to_change(load_authenticator(args.authenticator))
        with warnings.catch_warnings(action="ignore"):
            auth.remove(_enrolled_name(auth, args.person))
        return _save(auth, args.authenticator, f"Removed {args.person}.")


def _editing(path: Path) -> AbstractContextManager[None]:
    """Edits of one file take turns, each from its loading to its saving."""
    return locked(path.resolve(strict=True))


def _is_in_place(args: argparse.Namespace) -> bool:
    return bool(args.add_to) and (args.out or args.add_to).resolve() == args.add_to.resolve()


def _destination(args: argparse.Namespace) -> Path:
    """Checked before any slow work."""
    out = args.out or args.add_to
    if not out:
        raise InputError("Give --out MODEL for a new authenticator, or --add-to MODEL.")
    if out.exists() and not _is_in_place(args) and not args.overwrite:
        raise InputError(
            f"{out} exists. Add people to it with --add-to, replace it with --overwrite, or "
            "choose another name."
        )
    if args.add_to and (given := [name for name in _FIXED if getattr(args, name) is not None]):
        options = ", ".join(f"--{name.replace('_', '-')}" for name in given)
        raise InputError(f"{args.add_to} keeps its own settings. Leave out {options}.")
    return out


def _enrolment_trials(args: argparse.Namespace, settings: Any, out: Path) -> Any:
    from ..datasets.sources import data_folders
    from ..models.copies import refuse_identical_files
    from ..preprocessing import load_trials, open_cohort

    options: dict[str, Any] = source_options(args) | {"seed": args.seed or 0}
    if settings:
        options |= {"channels": settings.ch_names, "band": settings.band}
    cohort = open_cohort(args.source, one_person=bool(args.person), **options)
    if settings:
        events = settings.events if args.events is None else cohort.preprocessing.events
        cohort = replace(cohort, preprocessing=replace(settings, events=events), notes=[])
    if args.person:
        if len(people := {recording.subject for recording in cohort.recordings}) > 1:
            raise InputError(
                f"--person names one person, but {args.source} has {len(people)}. Choose one "
                "with --subjects, or put one person's recordings in a folder of their own."
            )
        recordings = [replace(recording, subject=args.person) for recording in cohort.recordings]
        cohort = replace(cohort, recordings=recordings)
    if not _is_in_place(args):
        folders = data_folders(args.source, cohort.recordings)
        refuse_data_folder(out, folders, "Choose a place outside it for the authenticator.")
    refuse_identical_files(cohort.recordings)
    trials = load_trials(cohort)
    if failed := sorted({r.subject for r in cohort.recordings} - set(trials.table["subject"])):
        trials.notes.append(f"Failed to enrol, having no usable trial: {', '.join(failed)}.")
    return trials


def _settings(auth: Any, path: Path) -> Any:
    if auth.preprocessing_ is None:
        raise InputError(
            f"{path} was fitted on plain arrays, so it cannot know how to preprocess a recording. "
            "Make it with `eegauth enrol`, or with fit(trials)."
        )
    return auth.preprocessing_


def _able_to_change(auth: Any) -> Any:
    if not auth.can_enrol:
        raise InputError(f"A {auth.name} cannot add or remove people. Enrol everyone afresh.")
    return auth


def _enrolled_name(auth: Any, text: str) -> Any:
    """From Python, people may have been given numbers for names."""
    return {str(name): name for name in auth.classes_.tolist()}.get(text, text)


def _save(auth: Any, path: Path, done: str) -> int:
    auth.save(path)
    print(done)
    _tell(auth.notes_)
    target = f" for a FAR of {100 * auth.target_far:g}%" if auth.target_far else ""
    print(
        f"Saved {path}: {auth.name}, {len(auth.classes_)} {'simulated ' * auth.simulated_}people, "
        f"threshold {auth.threshold_:.4g}{target}."
    )
    return 0


def _tell(notes: list[str]) -> None:
    for note in notes:
        print(f"Note: {note}", file=sys.stderr)


def _path(text: str) -> Path:
    return Path(text).expanduser()
