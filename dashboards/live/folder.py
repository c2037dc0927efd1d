"""A class's folder: consents, recordings and attempts. `eegauth run` reads it as it is."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import mne
import pandas as pd

from eegauth_lib._utils.files import file_name, locked, scratch_folder, to_csv, write_text, writing
from eegauth_lib._utils.text_tables import column_key, read_text_table
from eegauth_lib.constants import FLOOR_SCORE
from eegauth_lib.datasets import FileRecording
from eegauth_lib.datasets.cohorts.table import read_recordings_table
from eegauth_lib.datasets.io.dates import believable
from eegauth_lib.errors import InputError
from eegauth_lib.evaluation.score_layouts import is_header
from eegauth_lib.models import Decision

FORMAT = 1
ABOUT = "class.json"
RECORDINGS = "recordings.csv"
ATTEMPTS = "attempts.csv"
AUTHENTICATOR = "class.auth"
BACKGROUND = "class.background"
ATTEMPT_COLUMNS = ["claimed", "actual", "score", "threshold", "session", "trial", "reason"]
MOST_PEOPLE = 200


class ClassFolder:
    """Every write is whole or not at all, and one process at a time holds the folder."""

    def __init__(self, path: Path, replayed: bool, simulated: bool = False) -> None:
        self.path = path = path.expanduser().absolute()
        self.simulated = simulated  # whether new recordings are
        self._about = _read_about(path, replayed)
        self._consents = self._about["consents"]
        #: How many attempts were undone, by their outcome, and how many were cancelled midway.
        self.undone: Counter[str] = Counter(self._about.get("undone"))
        self._about["undone"] = self.undone
        self.recordings = self._read_recordings(path / RECORDINGS)
        self.attempts = self._read_attempts(path / ATTEMPTS)
        with writing(path):
            path.mkdir(parents=True, exist_ok=True)
            path.chmod(0o700)
        held = ExitStack()
        try:
            held.enter_context(locked(path / f".{ABOUT}", wait=False))
        except TimeoutError:
            raise InputError(f"{path} is open in another eegauth live. Stop that one.") from None
        self.close = held.close
        self._write_about()  # any write also sweeps away half a recording that a crash has left
        if self.attempts["score"].eq(FLOOR_SCORE).any():  # as earlier releases wrote no score
            self._write_attempts(self.attempts)

    @property
    def people(self) -> list[str]:
        """Those who have consented."""
        return list(self._consents)

    @property
    def enrolments(self) -> list[FileRecording]:
        return list(filter(enrols, self.recordings))

    def recordings_of(self, person: str) -> list[FileRecording]:
        return [recording for recording in self.recordings if recording.person == person]

    def join(self, name: str) -> str:
        """Record a person's consent, and return their code name as it is kept."""
        name = " ".join(unicodedata.normalize("NFKC", name).split())
        if not re.fullmatch(r"[^\W_][\w .-]{0,29}", name):
            raise InputError("A code name has up to 30 letters, digits, spaces, dots or hyphens.")
        if name.casefold() in map(str.casefold, self.people):
            raise InputError(f"The code name {name} is taken. If it is yours, pick it in the list.")
        if len(self.people) >= MOST_PEOPLE:
            raise InputError(f"A class has at most {MOST_PEOPLE} people. Start another folder.")
        self._consents[name] = datetime.now().astimezone().isoformat(timespec="seconds")
        self._write_about()
        return name

    @contextmanager
    def draft(
        self, raw: mne.io.BaseRaw, person: str, is_enrolment: bool
    ) -> Iterator[FileRecording]:
        """The recording as a file, which vanishes unless it is handed to `keep` meanwhile."""
        if person not in self.people:
            raise InputError(f"{person} has not agreed to be recorded. Start with step 1.")
        (made,) = believable([raw.info["meas_date"]], [""])  # a dropped file may be an old one
        stem = f"eeg/{file_name(person)}"
        earlier = self.path.glob(f"{stem}_[0-9][0-9][0-9]_*")
        run = 1 + max((int(file.name.split("_")[1]) for file in earlier), default=0)
        name = f"{stem}_{run:03}_{'enrolment' if is_enrolment else 'attempt'}_raw.fif"
        with writing(self.path / name), scratch_folder(self.path) as scratch:
            file = scratch / "draft_raw.fif"
            _bare(raw).save(file, verbose="error")
            yield FileRecording(
                person=person,
                session=f"{(made or datetime.now()).astimezone():%Y-%m-%d}",
                run=str(run),
                name=name,
                path=file,
                simulated=self.simulated,
            )

    def keep(self, draft: FileRecording) -> FileRecording:
        (self.path / "eeg").mkdir(exist_ok=True)
        new = replace(draft, path=draft.path.replace(self.path / draft.name))
        self._write_recordings([*self.recordings, new])
        return new

    def add_attempts(self, recording: FileRecording, decisions: Mapping[str, Decision]) -> None:
        """`decisions` are by claim. Earlier rows never change."""
        rows = self.attempts.to_numpy().tolist()
        wearer, day, name = recording.person, recording.session, recording.name
        for claim, outcome in decisions.items():
            rows.append(
                [claim, wearer, outcome.score, outcome.threshold, day, name, outcome.reason]
            )
        self._write_attempts(pd.DataFrame(rows, columns=ATTEMPT_COLUMNS))

    def count_undone(self, outcomes: Iterable[str]) -> None:
        self.undone.update(outcomes)
        self._write_about()

    def go_back(self, n_recordings: int, n_attempts: int) -> None:
        """Keep only the first so many."""
        later = self.recordings[n_recordings:]
        self._write_attempts(self.attempts[:n_attempts])
        self._write_recordings(self.recordings[:n_recordings])
        for recording in later:
            recording.path.unlink(missing_ok=True)

    def erase(self, person: str) -> None:
        """The consent goes last, so that after a crash the person is still there to be erased."""
        listed = [recording.path for recording in self.recordings_of(person)]
        is_involved = self.attempts[["claimed", "actual"]].eq(person).any(axis=1)
        self._write_attempts(self.attempts[~is_involved])
        self._write_recordings([r for r in self.recordings if r.person != person])
        (self.path / AUTHENTICATOR).unlink(missing_ok=True)
        for file in [*listed, *self.path.glob(f"eeg/{file_name(person)}_*")]:
            if file.resolve().is_relative_to(self.path.resolve()):
                file.unlink(missing_ok=True)
        self._consents.pop(person, None)
        self._write_about()

    def _read_recordings(self, file: Path) -> list[FileRecording]:
        recordings = read_recordings_table(file)[0] if file.exists() else []
        self._refuse_unknown({recording.person for recording in recordings}, file)
        return recordings

    def _read_attempts(self, file: Path) -> pd.DataFrame:
        if not file.exists():
            return pd.DataFrame(columns=ATTEMPT_COLUMNS)
        table = read_text_table(file, is_header=is_header)
        frame = table.frame.rename(columns=column_key)
        if missing := set(ATTEMPT_COLUMNS) - set(frame):
            raise InputError(f"{file} has lost its column {min(missing)}. Restore or remove it.")
        self._refuse_unknown({*frame["claimed"], *frame["actual"]}, file)
        for column in ("score", "threshold"):
            frame[column] = replace(table, frame=frame).numbers(column)
        return frame[ATTEMPT_COLUMNS].reset_index(drop=True)

    def _refuse_unknown(self, names: set[str], file: Path) -> None:
        """Rows under a changed name would be miscounted, and outlast their person's erasure."""
        if unknown := names - set(self.people):
            raise InputError(
                f"{file} names {max(unknown)!r}, who gave no consent here. If a spreadsheet has "
                "changed a name, change it back."
            )

    def _write_about(self) -> None:
        write_text(self.path / ABOUT, json.dumps(self._about, indent=1, ensure_ascii=False))

    def _write_recordings(self, recordings: list[FileRecording]) -> None:
        rows = [
            {"file": r.name, "subject": r.person, "session": r.session, "run": r.run}
            | ({"task": r.task} if r.task else {})
            | ({"simulated": "yes"} if r.simulated else {})
            | dict(r.extras)
            for r in recordings
        ]
        _write_table(self.path / RECORDINGS, pd.DataFrame(rows))
        self.recordings = recordings

    def _write_attempts(self, attempts: pd.DataFrame) -> None:
        """No score is an empty cell, which `read_scores` leaves out of the FAR."""
        attempts = attempts.replace({"score": FLOOR_SCORE}, float("nan"))
        _write_table(self.path / ATTEMPTS, attempts)
        self.attempts = attempts


def enrols(recording: FileRecording) -> bool:
    """Whether it is an enrolment, and not an attempt."""
    return recording.name.endswith("_enrolment_raw.fif")


def _read_about(folder: Path, replayed: bool) -> dict:
    file = folder / ABOUT
    if not file.exists():
        if folder.is_file() or any(folder.glob("[!.]*")):
            raise InputError(f"{folder} holds other files. Name a new folder with --out.")
        return {"format": FORMAT, "replayed": replayed, "consents": {}}
    try:
        about = json.loads(file.read_bytes())
        is_known = about["format"] == FORMAT and isinstance(about["consents"], dict)
    except (ValueError, KeyError, TypeError):
        is_known = False
    if not is_known:
        raise InputError(f"{file} is damaged, or from a later eegauth. Restore it, or upgrade.")
    if about.get("replayed") != replayed:
        old, new = ("a real class", "a replay") if replayed else ("a replay", "a real class")
        raise InputError(
            f"{folder} holds {old}, which must not mix with {new}. Name another folder with --out."
        )
    return about


def _bare(raw: mne.io.BaseRaw) -> mne.io.BaseRaw:
    """Without what a file's header may say of its person."""
    info = mne.create_info(raw.ch_names, raw.info["sfreq"], "eeg")
    bare = mne.io.RawArray(raw.get_data(), info, verbose="error")
    marks = raw.annotations
    bare.set_meas_date(raw.info["meas_date"])
    bare.annotations.append(marks.onset - raw.first_time, marks.duration, marks.description)
    return bare


def _write_table(path: Path, table: pd.DataFrame) -> None:
    if len(table):
        write_text(path, to_csv(table))
    else:
        path.unlink(missing_ok=True)
