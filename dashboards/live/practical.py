"""The practical's one state, which every browser tab shows and one thread changes."""

import logging
import os
import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import mne
import pylsl

from eegauth_lib._utils.files import file_name, scratch_folder
from eegauth_lib.datasets.io.channels import volts_per
from eegauth_lib.datasets.io.formats import RECORDING_SUFFIXES, SPLIT_SUFFIXES, open_recording
from eegauth_lib.errors import InputError
from eegauth_lib.models import Background, load_background
from eegauth_lib.preprocessing import Preprocessing

from .capture import Take
from .classroom import Classroom
from .contact import Glance, glance_at
from .folder import ClassFolder, is_enrolment
from .network import confine, find_headsets
from .replay import Replay
from .stream import Stream

STEP_SECONDS, GLANCE_SECONDS, COUNTDOWN_SECONDS = 0.02, 0.1, 3.0
#: A replay leaves this much after each stretch, since a recording never starts on the dot.
SLACK_SECONDS = 2.0
REHEARSAL, FILES_ONLY = "Replay, without a headset", "No headset: the class's own folder"
_WITHOUT_A_STREAM = {
    "": "There are several headsets. Choose yours.",
    FILES_ONLY: "No headset is connected. You can still drop files, see results and erase people.",
}


@dataclass(frozen=True)
class Options:
    """Those of `eegauth live`."""

    out: Path | None = None
    background: str | None = None
    replay: str | None = None
    pattern: str | None = None
    speed: float = 1.0
    enrol_seconds: float = 60.0
    try_seconds: float = 20.0
    stream_host: str | None = None
    sfreq: float | None = None
    unit: str | None = None


class Practical:
    """Pages read its attributes, and hand every change to `do`."""

    classroom: Classroom

    def __init__(self, options: Options) -> None:
        self.options, self.problem, self.news = options, "", ""
        self.headsets: dict[str, pylsl.StreamInfo] = {}
        self.connected, self.stream_fault = "", ""
        self.stream: Stream | None = None
        self.replay: Replay | None = None
        self.glance: Glance | None = None
        self.take: Take | None = None
        self.wearer, self.n_erased = "", 0
        self._classrooms: dict[bool, Classroom] = {}  # by whether they are a replay's
        self._jobs: queue.Queue[Callable[[], object]] = queue.Queue()
        self._closing, self._glanced = threading.Event(), 0.0
        self._background = load_background(options.background) if options.background else None
        volts_per(options.unit or "uV")
        confine(options.stream_host)
        try:
            self.look()
        except BaseException:
            self._let_go()
            raise
        self._worker = threading.Thread(target=self._work, daemon=True)
        self._worker.start()

    @property
    def is_busy(self) -> bool:
        return bool(self._jobs.unfinished_tasks)

    @property
    def is_recording(self) -> bool:
        take = self.take
        return bool(take and not take.is_over)

    @property
    def simulated(self) -> bool:
        replay = self.replay
        return bool(replay and replay.simulated)

    def do(self, action: Callable[..., object], *arguments: object) -> None:
        """Returns at once. A refusal appears in `problem`."""
        self._jobs.put(lambda: action(*arguments))

    def look(self) -> None:
        """Connect to the headset, if there is just one, and otherwise stay or rehearse."""
        self._refuse_if_recording()
        found = [] if self.options.replay else find_headsets()
        self.headsets = {
            f"{info.name()}, {info.channel_count()} channels" + f" ({at})" * (len(found) > 1): info
            for at, info in enumerate(sorted(found, key=lambda info: info.source_id()), 1)
        }
        if len(found) == 1 or not (found or self.connected):
            self.connect(next(iter(self.headsets), REHEARSAL))
        elif found:
            self.connect("")
        else:
            self.news = "No headset was found. Start its software's LSL stream, and look again."

    def connect(self, name: str) -> None:
        """To one of `headsets`, to the REHEARSAL, or with FILES_ONLY or "" to nothing."""
        self._refuse_if_recording()
        options, replay, background = self.options, None, self._background
        if name == REHEARSAL:
            replay = self.replay or Replay(
                options.replay or "simulated",
                options.speed,
                pattern=options.pattern,
                sfreq=options.sfreq,
                unit=options.unit,
            )
            background = background if options.replay else None
        self.classroom = self._classroom(replay, background)
        if replay or self.replay:  # whoever reconnects a headset is still wearing it
            self.wearer = ""
        if self.stream:
            self.stream.close()
        if self.replay and not replay:
            self.replay.close()
        self.replay, self.connected = replay, name
        self.stream = self.glance = self.take = None
        self.stream_fault = _WITHOUT_A_STREAM.get(name, "")
        if not self.stream_fault:
            info = replay.find() if replay else self.headsets[name]
            self.stream = Stream(info, options.unit or "uV")

    def join(self, name: str, consents: bool) -> None:
        if not consents:
            raise InputError(
                "Nothing is recorded without consent. Read the text, and tick the box."
            )
        self._refuse_if_recording()
        self.wear(self.classroom.folder.join(name))

    def wear(self, person: str) -> None:
        self._refuse_if_recording()
        self.wearer, self.take = person, None
        if self.replay and person in self.replay.people:
            self.replay.cue(person, [])

    def start(self, claim: str | None) -> None:
        """Record the wearer: to enrol or, with a `claim`, to try."""
        take = self._new_take(claim)
        if self.stream_fault or not self.glance:
            raise InputError(self.stream_fault or "The signal has not arrived yet. Try again.")
        trial = self._settings().trial_seconds
        seconds = self.options.try_seconds if claim else self.options.enrol_seconds
        take.n_trials = max(1 if claim else 2, round(seconds / trial))
        take.seconds = trial * take.n_trials
        countdown = COUNTDOWN_SECONDS
        if self.replay:
            countdown /= self.replay.speed
            self._cue(self.replay, take)
        take.begins, self.take = time.monotonic() + countdown, take

    def cancel(self) -> None:
        self.take = None
        if self.stream:
            self.stream.stop_tape()

    def use_file(self, name: str, content: bytes, claim: str | None) -> None:
        take = self._new_take(claim)
        suffixes = [suffix for suffix in RECORDING_SUFFIXES if name.lower().endswith(suffix)]
        if not suffixes:
            raise InputError(f"{name} is no recording. Drop a CSV, TXT, EDF, BDF, FIF or XDF file.")
        if suffixes[-1] in SPLIT_SUFFIXES:
            raise InputError(f"{name} is only one of a recording's files. Export that as EDF.")
        with scratch_folder(self.classroom.folder.path) as scratch:
            (file := scratch / f"dropped_raw{suffixes[-1]}").write_bytes(content)
            try:
                raw = open_recording(file, self.options.sfreq, self.options.unit)
            except InputError as error:
                raise InputError(
                    str(error).replace(str(file), name).replace(f"{scratch}{os.sep}", "")
                ) from None
            self._finish(take, raw)

    def try_as_everyone(self) -> None:
        if (take := self.take) and take.kept:
            others = [person for person in self.classroom.claims if person != take.claim]
            decisions = self.classroom.decide(*take.kept, others)
            passed = [p for p, each in zip(others, decisions, strict=True) if each.accepted]
            self.news = f"That recording is let in as {', '.join(passed) or 'nobody else'}."

    def erase(self, person: str) -> None:
        self.cancel()
        self.wearer, self.n_erased = "" if person == self.wearer else self.wearer, self.n_erased + 1
        self.classroom.erase(person)
        self.news = "Erased. Studies and copies that were made of the folder are yours to delete."

    def close(self) -> None:
        self._closing.set()
        self._worker.join()
        self._let_go()

    def _let_go(self) -> None:
        for part in (self.stream, self.replay, *(c.folder for c in self._classrooms.values())):
            if part:
                part.close()

    def _classroom(self, replay: Replay | None, background: Background | None) -> Classroom:
        """A rehearsal that stands in for a missing headset never writes into the class's folder."""
        if bool(replay) not in self._classrooms:
            path = (self.options.out or Path("eegauth-class")).absolute()
            if replay and not (self.options.replay and self.options.out):
                path = path.with_name(f"{path.name}-replay-{file_name(replay.source_name)}")
            folder = ClassFolder(path, replayed=bool(replay))
            background = background or (replay.background() if replay else None)
            try:
                self._classrooms[bool(replay)] = Classroom(folder, background)
            except BaseException:
                folder.close()
                raise
        return self._classrooms[bool(replay)]

    def _refuse_if_recording(self) -> None:
        if self.is_recording:
            raise InputError("A recording is under way. Wait for it, or cancel it.")

    def _new_take(self, claim: str | None) -> Take:
        self._refuse_if_recording()
        if self.wearer not in self.classroom.folder.people:
            raise InputError("First say who is wearing the headset.")
        self.take, take = None, Take(self.wearer, claim)
        if claim is not None:
            take.thresholds = self.classroom.ready_for(claim).thresholds_
        return take

    def _settings(self) -> Preprocessing:
        assert self.glance
        return self.classroom.settings_for(self.glance.ch_names, self.glance.sfreq)

    def _cue(self, replay: Replay, take: Take) -> None:
        if take.person not in replay.people:
            raise InputError(f"The replay has no recording of {take.person}.")
        own = [each for each in self.classroom.folder.recordings if each.person == take.person]
        stretches = [(each.header().seconds, is_enrolment(each)) for each in own]
        margin = COUNTDOWN_SECONDS + SLACK_SECONDS * replay.speed**0.5
        wanted = [*stretches, (take.seconds, take.claim is None)]
        replay.cue(take.person, [(seconds + margin, kind) for seconds, kind in wanted])

    def _finish(self, take: Take, raw: mne.io.BaseRaw) -> None:
        if take.claim is None:
            trials = self.classroom.enrol(raw, take.person, self.simulated)
        else:
            recording, trials, take.decision = self.classroom.attempt(
                raw, take.person, take.claim, self.simulated
            )
            take.kept = recording, trials
        take.note(trials, self.classroom.auth)
        take.is_over, self.take = True, take

    def _work(self) -> None:
        while not self._closing.is_set():
            with suppress(queue.Empty):
                job = self._jobs.get(timeout=STEP_SECONDS)
                self.problem = self.news = ""
                self.problem = _refusal(job)
                self._jobs.task_done()
            if self.is_recording and (fault := _refusal(self._follow)):
                kind = "attempt" if self.take and self.take.claim else "enrolment"
                self.problem = f"{fault} This {kind} does not count."
                self.cancel()
            if self.stream and time.monotonic() - self._glanced > GLANCE_SECONDS:
                self._glanced = time.monotonic()
                self.stream_fault = self.stream.fault or _refusal(self._glance)

    def _follow(self) -> None:
        assert self.take and self.stream and self.glance
        auth, sfreq = self.classroom.auth, self.glance.sfreq
        if (raw := self.take.follow(self.stream, sfreq, self._settings(), auth)) is not None:
            self.stream.stop_tape()
            self._finish(self.take, raw)

    def _glance(self) -> None:
        if self.stream and (raw := self.stream.recent()) is not None:
            self.glance = glance_at(raw)
            self._settings()


def _refusal(action: Callable[[], object]) -> str:
    """Empty if it worked. Whatever goes wrong, the class must be able to go on."""
    try:
        action()
    except (InputError, OSError) as error:
        return str(error)
    except Exception as error:
        logging.getLogger(__name__).exception("The practical met an unexpected error")
        return f"Something went wrong: {error!r}. The terminal has the details."
    return ""
