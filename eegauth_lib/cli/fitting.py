"""What the commands that fit or use a saved model share."""

import argparse
import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from .._utils.files import refuse_data_folder
from ..errors import InputError
from .source import source_options


def load_enrolment(
    args: argparse.Namespace, out: Path | None, settings: Any = None, person: str | None = None
) -> Any:
    """SOURCE's trials, made by `settings` if given. `out` is a new file that must lie elsewhere."""
    from ..datasets import FileRecording
    from ..datasets.cohorts.sources import data_folders
    from ..preprocessing import load_trials, open_cohort
    from ..preprocessing.duplicates import refuse_identical_files

    options: dict[str, Any] = source_options(args) | {"seed": args.seed or 0}
    cohort = open_cohort(
        args.source, one_person=bool(person), **options | (settings.options if settings else {})
    )
    if settings:
        events = settings.events if args.events is None else cohort.preprocessing.events
        cohort = replace(cohort, preprocessing=replace(settings, events=events))
    if person:
        if len(cohort.people) > 1:
            raise InputError(
                f"--person names one person, but {args.source} has {len(cohort.people)}. "
                "Choose one with --subjects, or put one person's recordings in a folder of "
                "their own."
            )
        recordings = [replace(recording, person=person) for recording in cohort.recordings]
        cohort = replace(cohort, recordings=recordings)
    source = Path(args.source).expanduser().resolve()
    files = {r.path.resolve() for r in cohort.recordings if isinstance(r, FileRecording)}
    if out and (files != {source} or out.resolve() == source):  # one loose file claims no folder
        folders = data_folders(args.source, cohort.recordings)
        refuse_data_folder(out, folders, "Choose a place outside it for the new file.")
    refuse_identical_files(cohort.recordings)
    trials = load_trials(cohort)
    if failed := sorted(cohort.people - set(trials.table["subject"])):
        trials.notes.append(f"Failed to enrol, having no usable trial: {', '.join(failed)}.")
    tell(trials.notes)
    return trials


def refuse_other_kind(out: Path, kind: str) -> None:
    """--overwrite replaces an earlier attempt, and never a recording or the other kind of model."""
    from ..datasets.io.formats import RECORDING_SUFFIXES
    from ..models._enrolment.archive import kind_of

    if out.is_file():
        is_recording = out.name.lower().endswith(RECORDING_SUFFIXES)
        if (found := kind_of(out) or ("recording" if is_recording else kind)) != kind:
            raise InputError(
                f"{out} is a saved {found}, which no {kind} replaces. Choose another name."
            )


def settings_of(setup: Any, file: object) -> Any:
    if setup.preprocessing is None:
        raise InputError(
            f"{file} was fitted on plain arrays, so it cannot know how to preprocess a recording. "
            "Make it with the eegauth command, or from trials that `load_trials` gave."
        )
    return setup.preprocessing


def enrolled_name(auth: Any, text: str) -> Any:
    """From Python, people may have been given numbers for names."""
    return {str(name): name for name in auth.classes_.tolist()}.get(text, text)


def tell(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"Note: {note}", file=sys.stderr)


def path(text: str) -> Path:
    return Path(text).expanduser()
