"""The practical's one state, which every browser tab shows and one thread changes."""

import logging
import os
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pylsl

from eegauth_lib._utils.files import file_name, scratch_folder
from eegauth_lib.datasets.io.channels import volts_per
from eegauth_lib.datasets.io.formats import RECORDING_SUFFIXES, SPLIT_SUFFIXES, open_recording
from eegauth_lib.errors import InputError
from eegauth_lib.models import load_background

from .capture import Capture
from .classroom import Classroom
from .contact import Preview, preview_of
from .folder import ClassFolder, enrols
from .network import confine, find_headsets
from .replay import Replay
from .stream import Stream

STEP_SECONDS = 0.02
PREVIEW_SECONDS = 0.1
REHEARSAL = "Replay, without a headset"
FILES_ONLY = "No headset: the class's own folder"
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
    """Pages read its attributes, and hand every change to `do`. Its `worker` carries them out."""

    classroom: Classroom
    headsets: dict[str, pylsl.StreamInfo]
    stream: Stream | None
    stream_fault: str
    preview: Preview | None
    replay: Replay | None = None
    capture: Capture | None = None
    connected = ""
    wearer = ""
    n_erased = 0
    _previewed = 0.0

    def __init__(self, options: Options) -> None:
        self.options = options
        self.jobs: deque[Callable[[], object]] = deque()
        self.worker = threading.Thread(target=self._work, daemon=True)
        self._closing = threading.Event()
        self._classrooms: dict[Path, Classroom] = {}
        self._background = load_background(options.background) if options.background else None
        self._unit = options.unit or "uV"
        volts_per(self._unit)  # an unknown one is refused now, and not with the first sample
        confine(options.stream_host)
        self.dismiss()
        self.look()

    @property
    def under_way(self) -> Capture | None:
        """The capture, for as long as it is recording."""
        capture = self.capture
        return None if capture and capture.is_over else capture

    def do(self, action: Callable[..., object], *arguments: object) -> None:
        """Returns at once. A refusal appears in `problems`."""
        self.dismiss()
        self.jobs.append(partial(action, *arguments))

    def dismiss(self) -> None:
        self.problems: list[str] = []
        self.news = ""

    def step(self) -> None:
        """Catch up with the stream, and then do the next job."""
        if self.stream and (fault := _refusal(partial(self._listen, self.stream))):
            if capture := self.under_way:
                kind = "attempt" if capture.claim else "enrolment"
                self.problems.append(f"{fault} This {kind} does not count.")
                self.cancel()
            else:
                self.stream_fault = fault
        if self.jobs and (refusal := _refusal(self.jobs.popleft())):
            self.problems.append(refusal)
        if self.replay:
            self.replay.push()

    def look(self) -> None:
        """Connect to the headset, if there is just one, and otherwise stay or rehearse."""
        self._refuse_if_recording()
        self.headsets = found = {} if self.options.replay else find_headsets()
        if len(found) > 1:
            self.connect("")
        elif found or not self.connected:
            self.connect(next(iter(found), REHEARSAL))
        else:
            self.news = "No headset was found. Start its software's LSL stream, and look again."

    def connect(self, name: str) -> None:
        """To one of `headsets`, to the REHEARSAL, or with FILES_ONLY or "" to nothing."""
        self._refuse_if_recording()
        options = self.options
        replay = None
        if name == REHEARSAL:
            replay = self.replay or Replay(
                options.replay or "simulated",
                options.speed,
                pattern=options.pattern,
                sfreq=options.sfreq,
                unit=options.unit,
            )
        self.classroom = self._classroom(replay)
        if replay or self.replay:  # whoever reconnects a headset is still wearing it
            self.wearer = ""
        self.replay = replay
        self.connected = name
        self.stream = self.preview = self.capture = None
        self.stream_fault = _WITHOUT_A_STREAM.get(name, "")
        if not self.stream_fault:
            self.stream = Stream(replay.info if replay else self.headsets[name], self._unit)

    def join(self, name: str, consents: bool) -> None:
        if not consents:
            raise InputError(
                "Nothing is recorded without consent. Read the text, and tick the box."
            )
        self._refuse_if_recording()
        self.wear(self.classroom.folder.join(name))

    def wear(self, person: str) -> None:
        self._refuse_if_recording()
        self.wearer = person
        self.capture = None
        if self.replay and person in self.replay.people:
            self.replay.cue(person)

    def start(self, claim: str | None) -> None:
        """Record the wearer: to enrol or, with a `claim`, to try."""
        capture = self._new_capture(claim)
        if self.stream_fault or not self.preview:
            raise InputError(self.stream_fault or "The signal has not arrived yet. Try again.")
        seconds = self.options.try_seconds if claim else self.options.enrol_seconds
        capture.begin(self.preview.headset, seconds)
        if self.replay:
            own = self.classroom.folder.recordings_of(self.wearer)
            played = [(recording.header().seconds, enrols(recording)) for recording in own]
            self.replay.cue(self.wearer, [*played, (capture.seconds, not claim)])
        self.capture = capture

    def cancel(self) -> None:
        self.capture = None

    def use_file(self, name: str, content: bytes, claim: str | None) -> None:
        """As `start`, with a file. A refusal names it, since several may be dropped at once."""
        suffixes = list(filter(name.lower().endswith, RECORDING_SUFFIXES))
        if not suffixes:
            raise InputError(f"{name} is no recording. Drop a CSV, TXT, EDF, BDF, FIF or XDF file.")
        if suffixes[-1] in SPLIT_SUFFIXES:
            raise InputError(f"{name} is only one of a recording's files. Export that as EDF.")
        with scratch_folder(self.classroom.folder.path) as scratch:
            file = scratch / f"dropped_raw{suffixes[-1]}"
            try:
                capture = self._new_capture(claim)
                file.write_bytes(content)  # only with the wearer's consent
                capture.finish(open_recording(file, self.options.sfreq, self.options.unit))
            except InputError as error:
                cause = str(error).replace(str(file), name).replace(f"{scratch}{os.sep}", "")
                raise InputError(cause if name in cause else f"{name}: {cause}") from None
        self.capture = capture

    def try_as_everyone(self) -> None:
        if (capture := self.capture) and capture.decision:
            others = [person for person in self.classroom.claims if person != capture.claim]
            decisions = self.classroom.decide(*capture.kept, others)
            passed = ", ".join(person for person in others if decisions[person].accepted)
            self.news = f"That recording is let in as {passed or 'nobody else'}."

    def erase(self, person: str) -> None:
        self.cancel()
        if person == self.wearer:
            self.wearer = ""
        self.n_erased += 1
        self.classroom.erase(person)
        self.news = "Erased. Studies and copies that were made of the folder are yours to delete."

    def close(self) -> None:
        self._closing.set()
        if self.worker.is_alive():
            self.worker.join()
        self.stream = self.replay = None  # pylsl closes what is no longer held
        for classroom in self._classrooms.values():
            classroom.folder.close()

    def _work(self) -> None:
        while not self._closing.wait(STEP_SECONDS):
            self.step()

    def _listen(self, stream: Stream) -> None:
        arrived = stream.pull()
        if capture := self.under_way:
            capture.follow(stream, arrived)
        if pylsl.local_clock() - self._previewed > PREVIEW_SECONDS:
            self._previewed = pylsl.local_clock()
            if raw := stream.recent():
                self.preview = preview_of(raw)
                self.classroom.settings_for(self.preview.headset)  # refuses another headset
                self.stream_fault = ""

    def _classroom(self, replay: Replay | None) -> Classroom:
        """A rehearsal that stands in for a missing headset has its own folder and background."""
        options = self.options
        path = (options.out or Path("eegauth-class")).absolute()
        if replay and not (options.replay and options.out):
            path = path.with_name(f"{path.name}-replay-{file_name(replay.source_name)}")
        if path not in self._classrooms:
            background = self._background
            if replay and not (options.replay and background):
                background = replay.background()
            folder = ClassFolder(path, bool(replay), bool(replay and replay.simulated))
            try:
                self._classrooms[path] = Classroom(folder, background)
            except BaseException:
                folder.close()
                raise
        return self._classrooms[path]

    def _refuse_if_recording(self) -> None:
        if self.under_way:
            raise InputError("A recording is under way. Wait for it, or cancel it.")

    def _new_capture(self, claim: str | None) -> Capture:
        self._refuse_if_recording()
        if self.wearer not in self.classroom.folder.people:
            raise InputError("First say who is wearing the headset.")
        self.capture = None
        return Capture(self.classroom, self.wearer, claim)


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
