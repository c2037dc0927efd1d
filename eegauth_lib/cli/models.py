"""Saved models: `eegauth background`, `enrol`, `remove`, `refit` and `verify`."""

import sys
import warnings
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from .._utils.files import locked, refuse_data_folder, refuse_overwrite
from ..constants import BACKGROUND_MODELS, FLOOR_SCORE, SAVED_MODELS
from ..errors import InputError
from .options import (
    BACKGROUND,
    DEVICE,
    ERROR,
    FAR,
    OUT_FILE,
    OVERWRITE,
    RATE_AND_UNIT,
    SEED,
    SOURCE,
    STREAM,
    cohort_options,
    complain,
    eegauth,
    flag,
    given,
    option,
    path,
    path_argument,
    source_command,
)

#: What a background has already settled, and what a saved authenticator has.
SET_UP = ("channels", "trial_seconds", "band", "resample")
FITTED = ("model", "background", "far", "seed", "tmin", *SET_UP)

MODEL = path_argument("file", metavar="MODEL")


@source_command
@OUT_FILE
@option("--model", None, "Default: vubm.", click.Choice(BACKGROUND_MODELS))
@FAR
@SEED
@option(
    "--share",
    "CREDIT",
    "Make it for others to use: credit the recordings so, and keep no hashes of trials.",
)
@SOURCE
def background(
    out: Path,
    overwrite: bool,
    model: str | None,
    far: float | None,
    share: str | None,
    **options: Any,
) -> None:
    """Fit and save a background for others to enrol against.

    It is fitted on everyone in SOURCE, with all their runs and days. It serves people who are
    recorded with the same set-up, and holds no names.
    """
    from ..models import fit_background

    _check_destination(out, overwrite, "background")
    trials = _load_trials(out, **options)
    parameters = given(model=model, target_far=far, random_state=options["seed"])
    with warnings.catch_warnings(record=True, action="always") as caught:
        fitted = fit_background(trials, **parameters)
    _check_destination(out, overwrite, "background")  # another command may have written it by now
    (fitted if share is None else fitted.for_sharing(share)).save(out)
    _tell(warning.message for warning in caught or ())
    print(f"Saved {out}: a background for {fitted.model}, {fitted.describe()}.")


@source_command
@option("--out", "MODEL", "The file to write.", path)
@OVERWRITE
@option("--add-to", "MODEL", "Add people to this file: in place, unless --out is given.", path)
@flag("--update", "With --add-to: these recordings join the templates of people who are enrolled.")
@option("--person", "NAME", "The name to give SOURCE's one person.")
@BACKGROUND
@option("--model", None, "Default: vubm, or the background's.", click.Choice(SAVED_MODELS))
@FAR
@SEED
@DEVICE
@SOURCE
def enrol(
    out: Path | None, overwrite: bool, add_to: Path | None, update: bool, **options: Any
) -> None:
    """Fit and save an authenticator, or add to one.

    Everyone in SOURCE enrols, on all of their chosen recordings.
    """
    from ..models import load_authenticator

    if not (out := out or add_to):
        raise InputError("Give --out MODEL for a new authenticator, or --add-to MODEL.")
    if update and not add_to:
        raise InputError("--update adds to people who are enrolled. Name their file with --add-to.")
    if keeper := add_to or options["background"]:
        settled = [name for name in (FITTED if add_to else SET_UP) if options[name] is not None]
        if settled:
            names = ", ".join(f"--{name.replace('_', '-')}" for name in settled)
            raise InputError(f"{keeper} keeps its own settings. Leave out {names}.")
    recipe = [options.pop(name) for name in ("model", "background", "far", "device")]
    in_place = add_to is not None and out.resolve() == add_to.resolve()
    with _editing(out) if in_place else nullcontext():
        if add_to:
            auth = load_authenticator(add_to)
            auth.require_gallery()
            settings = _preprocessing(auth.setup_, add_to)
            learn = auth.update if update else auth.enrol
        else:
            auth, settings = _new_authenticator(options["seed"], *recipe)
            learn = auth.fit
        _check_destination(out, overwrite or in_place, "authenticator")
        trials = _load_trials(None if in_place else out, settings, **options)
        people = [_enrolled(auth, name) for name in trials.table["subject"]] if update else None
        before = _n_trials(auth)
        with warnings.catch_warnings(action="ignore"):  # `_save` tells the same notes
            learn(trials, people)
        used = _n_trials(auth) - before
        unusable = len(trials) + len(trials.dropped) - used
        done = "Updated" if update else "Enrolled"
        with locked(out.resolve()):  # another command may have written it by now
            _check_destination(out, overwrite or in_place, "authenticator")
            _save(auth, out, f"{done} from {used:,} trials; {unusable:,} were unusable.")


@eegauth.command
@MODEL
@click.argument("person")
def remove(file: Path, person: str) -> None:
    """Delete all that an authenticator keeps of a person.

    If they are among the people on whom it was first fitted, it is fitted anew without them.
    """
    from ..models import load_authenticator

    with _editing(file), warnings.catch_warnings(action="ignore"):
        auth = load_authenticator(file)
        before = auth.background_
        auth.remove(_enrolled(auth, person))
        done = f"Removed {person}."
        if auth.background_ is not before:
            done += " The background was fitted anew, so everyone's scores changed."
        _save(auth, file, done)


@eegauth.command
@MODEL
def refit(file: Path) -> None:
    """Make everyone in an authenticator its background.

    It helps when few founded the authenticator and many joined later. Everyone's scores change.
    """
    from ..models import load_authenticator

    with _editing(file), warnings.catch_warnings(action="ignore"):
        _save(load_authenticator(file).refit(), file, "Everyone is now in the background.")


@eegauth.command
@MODEL
@path_argument("recordings", nargs=-1, required=True)
@option("--claim", "PERSON", "Whom the recordings are said to be of.", required=True)
@STREAM
@RATE_AND_UNIT
def verify(file: Path, recordings: tuple[Path, ...], claim: str, **options: Any) -> int:
    """Accept or reject a claim, from each of some recordings.

    The exit status is 0 if all are accepted, 2 if any gave an error, and else 1.
    """
    from ..evaluation.intervals import count
    from ..models import load_authenticator

    auth = load_authenticator(file)
    _preprocessing(auth.setup_, file)
    person = _enrolled(auth, claim)
    auth.columns(person)  # which refuses a claim to be someone unknown
    _tell(auth.notes_)
    status = 0
    for recording in recordings:
        try:
            decision = auth.decide(_probes(auth, recording, options), person)
        except (InputError, OSError) as error:  # the other recordings still get their answers
            complain(error)
            status = ERROR
            continue
        score = "no score" if decision.score == FLOOR_SCORE else f"score {decision.score:.4g}"
        line = f"claim {claim}, {score}, threshold {decision.threshold:.4g}"
        line += f", from {count(decision.n_trials, 'trial')}"
        if len(recordings) > 1:
            line += f" of {recording}"
        if auth.simulated_:
            line += " (enrolled on simulated EEG)"
        if decision.accepted:
            click.echo(f"accepted: {line}")
        else:
            click.echo(f"rejected: {line}; {decision.reason}")
            status = status or 1
    return status


def _probes(auth: Any, recording: Path, options: dict[str, Any]) -> Any:
    from ..preprocessing import file_trials

    trials = file_trials(recording, auth.preprocessing_, **options)
    _tell(trials.notes)
    if not len(trials) + len(trials.dropped):
        seconds = auth.preprocessing_.trial_seconds
        raise InputError(f"{recording} holds no whole trial of {seconds:g} s. Record longer.")
    if owners := auth.enrolled_from(trials):
        raise InputError(
            f"{recording} holds the very signal with which {', '.join(sorted(owners))} "
            "enrolled, so it proves nothing. Verify with a new recording."
        )
    return trials


def _new_authenticator(
    seed: int | None, model: str | None, file: str | None, far: float | None, device: str | None
) -> tuple[Any, Any]:
    """With the settings by which its trials must be made, if `file` gives it a background."""
    from ..models import make_authenticator

    parameters = given(background=file, target_far=far, random_state=seed, device=device)
    auth: Any = make_authenticator(model, **parameters)
    if file is None:
        return auth, None
    return auth, replace(_preprocessing(auth.background.setup, file), events=None, tmin=0)


def _load_trials(
    out: Path | None, settings: Any = None, *, source: str, person: str = "", **options: Any
) -> Any:
    """SOURCE's trials, made by `settings` if given. `out` is a new file that must lie elsewhere."""
    from ..datasets.cohorts.sources import data_folders
    from ..preprocessing import load_trials, open_cohort
    from ..preprocessing.duplicates import refuse_identical_files

    options = cohort_options(**options) | (settings.options if settings else {})
    cohort = open_cohort(source, one_person=bool(person), **options)
    if settings:
        cues = {
            name: getattr(cohort.preprocessing, name) for name in {"events", "tmin"} & {*options}
        }
        cohort = replace(cohort, preprocessing=replace(settings, **cues))
    if person:
        if len(cohort.people) > 1:
            raise InputError(
                f"--person names one person, but {source} has {len(cohort.people)}. Choose one "
                "with --subjects, or put one person's recordings in a folder of their own."
            )
        recordings = [replace(recording, person=person) for recording in cohort.recordings]
        cohort = replace(cohort, recordings=recordings)
    if out:
        named = path(source).resolve()
        files = {each.path.resolve() for each in cohort.recordings if hasattr(each, "path")}
        # One loose file claims no folder.
        folders = files if files == {named} else data_folders(source, cohort.recordings)
        refuse_data_folder(out, folders, "Choose a place outside it for the new file.")
    refuse_identical_files(cohort.recordings)
    trials = load_trials(cohort)
    if failed := sorted(cohort.people - set(trials.table["subject"])):
        trials.notes.append(f"Failed to enrol, having no usable trial: {', '.join(failed)}.")
    _tell(trials.notes)
    return trials


def _check_destination(out: Path, overwrite: bool, kind: str) -> None:
    """--overwrite replaces an earlier attempt, and never a recording or the other kind of model."""
    from ..datasets.io.formats import RECORDING_SUFFIXES
    from ..models._enrolment.archive import kind_of

    if out.is_dir():
        raise InputError(f"{out} is a folder. Give --out the name of a file.")
    hint = ", and --add-to adds people to it" if kind == "authenticator" else ""
    refuse_overwrite(out, overwrite, f"already exists{hint}")
    if out.is_file():
        is_recording = out.name.lower().endswith(RECORDING_SUFFIXES)
        found = kind_of(out) or ("recording" if is_recording else kind)
        if found != kind:
            raise InputError(
                f"{out} is a saved {found}, which no {kind} replaces. Choose another name."
            )


def _editing(file: Path) -> AbstractContextManager[None]:
    """Edits of one file take turns, each from its loading to its saving."""
    if not file.exists():
        raise InputError(f"There is no authenticator {file}. Check the name.")
    return locked(file.resolve())


def _save(auth: Any, file: Path, done: str) -> None:
    auth.save(file)
    print(done)
    _tell(auth.notes_)
    names = auth.classes_
    kind = "simulated " if auth.simulated_ else ""
    people = f"1 {kind}person ({names[0]})" if len(names) == 1 else f"{len(names)} {kind}people"
    target = f" for a FAR of {100 * auth.target_far:g}%" if auth.target_far else ""
    print(f"Saved {file}: {auth.name}, {people}, threshold {auth.threshold_:.4g}{target}.")


def _preprocessing(setup: Any, file: object) -> Any:
    if setup.preprocessing is None:
        raise InputError(
            f"{file} was fitted on plain arrays, so it cannot know how to preprocess a recording. "
            "Make it with the eegauth command, or from trials that `load_trials` gave."
        )
    return setup.preprocessing


def _enrolled(auth: Any, text: str) -> Any:
    """The name as it was enrolled. From Python, people may have been given numbers for names."""
    return {str(name): name for name in auth.classes_.tolist()}.get(text, text)


def _n_trials(auth: Any) -> int:
    return sum(sum(counts.values()) for counts in auth.sources_.values())


def _tell(notes: Iterable[object]) -> None:
    for note in notes:
        print(f"Note: {note}", file=sys.stderr)
