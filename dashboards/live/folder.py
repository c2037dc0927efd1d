"""A class's folder: consents, recordings and attempts. `eegauth run` reads it as it is."""

import json
import re
import unicodedata
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import mne
import pandas as pd

from eegauth_lib._utils.files import (
    file_name,
    locked,
    scratch_folder,
    sweep,
    to_csv,
    write_text,
    writing,
)
from eegauth_lib._utils.text_tables import column_key, read_text_table
from eegauth_lib.datasets import FileRecording
from eegauth_lib.datasets.cohorts.table import read_recordings_table
from eegauth_lib.datasets.io.dates import believable
from eegauth_lib.errors import InputError
from eegauth_lib.evaluation.score_layouts import is_header

FORMAT = 1
ABOUT, RECORDINGS, ATTEMPTS = "class.json", "recordings.csv", "attempts.csv"
AUTHENTICATOR, BACKGROUND = "class.auth", "class.background"
ENROLMENT, ATTEMPT = "enrolment", "attempt"
ATTEMPT_COLUMNS = ["claimed", "actual", "score", "threshold", "session", "trial", "reason"]
MOST_PEOPLE = 200


class ClassFolder:
    """Every write is whole or not at all, and one process at a time holds the folder."""

    def __init__(self, path: Path, replayed: bool) -> None:
        self.path, self._held = path.expanduser().absolute(), ExitStack()
        self._about = self._read_about(replayed)
        self.recordings = self._read_recordings()
        self.attempts = self._read_attempts()
        with writing(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
            self.path.chmod(0o700)
        try:
            self._held.enter_context(locked(self.path / f".{ABOUT}", wait=False))
        except TimeoutError:
            raise InputError(f"{path} is open in another eegauth live. Stop that one.") from None
        sweep(self.path)  # a crash may have left half a recording
        self._write_about()

    @property
    def people(self) -> list[str]:
        """Those who have consented."""
        return list(self._about["consents"])

    def join(self, name: str) -> str:
        """Record a person's consent, and return their code name as it is kept."""
        name = " ".join(unicodedata.normalize("NFKC", name).split())
        if not re.fullmatch(r"[^\W_][\w .-]{0,29}", name):
            raise InputError("A code name has up to 30 letters, digits, spaces, dots or hyphens.")
        if name.casefold() in map(str.casefold, self.people):
            raise InputError(f"The code name {name} is taken. If it is yours, pick it in the list.")
        if len(self.people) >= MOST_PEOPLE:
            raise InputError(f"A class has at most {MOST_PEOPLE} people. Start another folder.")
        self._about["consents"][name] = datetime.now().astimezone().isoformat(timespec="seconds")
        self._write_about()
        return name

    @contextmanager
    def draft(
        self, raw: mne.io.BaseRaw, person: str, purpose: str, simulated: bool
    ) -> Iterator[FileRecording]:
        """The recording as a file, which vanishes unless it is handed to `keep` meanwhile."""
        if person not in self.people:
            raise InputError(f"{person} has not agreed to be recorded. Start with step 1.")
        (made,) = believable([raw.info["meas_date"]], [""])  # a dropped file may be an old one
        run = 1 + max((_number(r) for r in self.recordings if r.person == person), default=0)
        name = f"eeg/{file_name(person)}_{run:03}_{purpose}_raw.fif"
        with writing(self.path / name), scratch_folder(self.path) as scratch:
            _bare(raw).save(draft := scratch / "draft_raw.fif", verbose="error")
            yield FileRecording(
                person=person,
                session=f"{(made or datetime.now()).astimezone():%Y-%m-%d}",
                run=str(run),
                name=name,
                path=draft,
                simulated=simulated,
            )

    def keep(self, draft: FileRecording) -> FileRecording:
        (self.path / "eeg").mkdir(exist_ok=True)
        new = replace(draft, path=draft.path.replace(self.path / draft.name))
        self._write_recordings([*self.recordings, new])
        return new

    def add_attempts(self, rows: list[dict]) -> None:
        """A recording's attempt at one claim counts once."""
        new = pd.DataFrame(rows, columns=ATTEMPT_COLUMNS)
        both = pd.concat([self.attempts, new]) if len(self.attempts) else new
        self._write_attempts(both.drop_duplicates(["claimed", "trial"], keep="last"))

    def erase(self, person: str) -> None:
        """The consent goes last, so that after a crash the person is still there to be erased."""
        own = [recording.path for recording in self.recordings if recording.person == person]
        self._write_attempts(
            self.attempts[~self.attempts[["claimed", "actual"]].eq(person).any(axis=1)]
        )
        self._write_recordings([r for r in self.recordings if r.person != person])
        (self.path / AUTHENTICATOR).unlink(missing_ok=True)
        for file in [*own, *(self.path / "eeg").glob(f"{file_name(person)}_*")]:
            if file.resolve().is_relative_to(self.path.resolve()):
                file.unlink(missing_ok=True)
        self._about["consents"].pop(person, None)
        self._write_about()

    def close(self) -> None:
        self._held.close()

    def _read_about(self, replayed: bool) -> dict:
        file = self.path / ABOUT
        if not file.exists():
            if self.path.exists() and (self.path.is_file() or any(self.path.glob("[!.]*"))):
                raise InputError(f"{self.path} holds other files. Name a new folder with --out.")
            return {"format": FORMAT, "replayed": replayed, "consents": {}}
        try:
            about = json.loads(file.read_bytes())
            is_known = about["format"] == FORMAT and isinstance(about["consents"], dict)
        except (ValueError, KeyError, TypeError):
            is_known = False
        if not is_known:
            raise InputError(f"{file} is damaged, or from a later eegauth. Restore it, or upgrade.")
        if about.get("replayed") != replayed:
            kinds = ("a real class", "a replay")
            raise InputError(
                f"{self.path} holds {kinds[not replayed]}, which must not mix with "
                f"{kinds[replayed]}. Name another folder with --out."
            )
        return about

    def _read_recordings(self) -> list[FileRecording]:
        file = self.path / RECORDINGS
        recordings = read_recordings_table(file)[0] if file.exists() else []
        self._refuse_unknown({recording.person for recording in recordings}, file)
        return recordings

    def _read_attempts(self) -> pd.DataFrame:
        if not (file := self.path / ATTEMPTS).exists():
            return pd.DataFrame(columns=ATTEMPT_COLUMNS)
        table = read_text_table(file, is_header=is_header)
        table = replace(table, frame=table.frame.rename(columns=column_key))
        if missing := set(ATTEMPT_COLUMNS) - set(table.frame):
            raise InputError(f"{file} has lost its column {min(missing)}. Restore or remove it.")
        self._refuse_unknown({*table.frame["claimed"], *table.frame["actual"]}, file)
        numbers = {name: table.numbers(name) for name in ("score", "threshold")}
        return table.frame[ATTEMPT_COLUMNS].assign(**numbers).reset_index(drop=True)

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
        _write_table(self.path / ATTEMPTS, attempts)
        self.attempts = attempts.reset_index(drop=True)


def is_enrolment(recording: FileRecording) -> bool:
    return recording.name.endswith(f"_{ENROLMENT}_raw.fif")


def _number(recording: FileRecording) -> int:
    found = re.search(r"_(\d+)_\w+_raw\.fif$", recording.name)
    return int(found[1]) if found else 0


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
