"""The practical's one state, which every browser tab shows and one thread changes."""

from __future__ import annotations

import logging
import os
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from eegauth_lib._utils.files import file_name, scratch_folder
from eegauth_lib.constants import FLOOR_SCORE
from eegauth_lib.datasets.io.channels import volts_per
from eegauth_lib.datasets.io.formats import RECORDING_SUFFIXES, SPLIT_SUFFIXES, open_recording
from eegauth_lib.errors import InputError, some
from eegauth_lib.models import load_background

from .capture import Capture
from .classroom import BROKE_IN, LET_IN, Classroom, Step, check_channels
from .contact import Preview, preview_of
from .folder import ClassFolder, enrols
from .network import NO_LIBLSL, confine, pylsl, sort_streams
from .replay import Replay
from .stream import Stream

STEP_SECONDS = 0.02
PREVIEW_SECONDS = 0.1
REHEARSAL = "Replay, without a headset"
FILES_ONLY = "No headset: the class's own folder"


@dataclass(frozen=True)
class Options:
    """Those of `eegauth live`."""

    out: Path | None = None
    background: str | None = None
    replay: str | None = None
    pattern: str | None = None
    speed: float = 1.0
    enrol_seconds: float = 90.0
    try_seconds: float = 20.0
    stream_host: str | None = None
    sfreq: float | None = None
    unit: str | None = None


class Practical:
    """Pages read its attributes, and hand every change to `do`. Its `worker` carries them out."""

    classroom: Classroom
    #: Without it only files work, and `stream_fault` gives the cure.
    has_liblsl: bool
    headsets: dict[str, pylsl.StreamInfo]
    #: The other streams in sight, by name, each with a sentence on why it is not used.
    unused: dict[str, str]
    stream: Stream | None
    #: Why nothing can be recorded from a stream, and what to do. Empty if all is well.
    stream_fault: str
    preview: Preview | None
    replay: Replay | None = None
    capture: Capture | None = None
    connected = ""
    wearer = ""
    n_erased = 0
    _previewed = 0.0
    _resolver = None
    _outlet = ""  # the last that was connected to. A restarted stream has a new one
    _stays = False  # the user has chosen to do without a headset

    def __init__(self, options: Options) -> None:
        self.options = options
        self.jobs: deque[Callable[[], object]] = deque()
        self.worker = threading.Thread(target=self._work, daemon=True)
        self._closing = threading.Event()
        self._classrooms: dict[Path, Classroom] = {}
        self._background = load_background(options.background) if options.background else None
        self._unit = options.unit or "uV"
        volts_per(self._unit)  # an unknown one is refused now, and not with the first sample
        self._others: set[str] = set()  # headsets that were on beside ours, so someone else's
        self.has_liblsl = confine(options.stream_host)
        if self.has_liblsl and not options.replay:
            self._resolver = pylsl.ContinuousResolver()
        self.dismiss()
        self.look()

    @property
    def under_way(self) -> Capture | None:
        """The capture, for as long as it is recording."""
        capture = self.capture
        return None if capture and capture.is_over else capture

    @property
    def is_reconnecting(self) -> bool:
        """Whether it has no working stream, and will take up the headset's when that appears."""
        must_choose = self.headsets and not self.connected
        return bool(self._resolver and self.stream_fault) and not (self._stays or must_choose)

    @property
    def warning(self) -> str:
        """To be shown before recording, if an electrode would spoil it. Otherwise empty."""
        if self.stream_fault or not (self.preview and self.preview.unusable):
            return ""
        return f"Fix {some(self.preview.unusable)} first, or the recording may get no score."

    def do(self, action: Callable[..., object], *arguments: object) -> None:
        """Returns at once. A refusal appears in `problems`."""
        self.dismiss()
        self.jobs.append(partial(action, *arguments))

    def drop(self, name: str, content: bytes, claim: str | None) -> None:
        """For each file of a drop, which begins with `dismiss`. It returns at once.

        Only the first good one is used, since the others may be other people's. Each of those is
        named in `problems`.
        """
        self.jobs.append(partial(self.use_file, name, content, claim, self._dropped))

    def dismiss(self) -> None:
        self._dropped: list[str] = []
        self.problems: list[str] = []
        self.news = ""

    def step(self) -> None:
        """Catch up with the stream, and then do the next job."""
        if self.stream and (fault := _refusal(partial(self._listen, self.stream))):
            if capture := self.under_way:
                kind = "attempt" if capture.claim else "enrolment"
                self.problems.append(f"{fault} This {kind} does not count.")
                self.capture = None
                return  # the next step shows whether the stream still works
            self.stream_fault = fault
        if self._resolver and (fault := _refusal(partial(self._watch, self._resolver.results()))):
            self.stream_fault = fault
        if self.jobs and (refusal := _refusal(self.jobs.popleft())):
            self.problems.append(refusal)
        if self.replay:
            self.replay.push()

    def look(self) -> None:
        """Connect to the headset, if there is just one. Rehearse only if no stream is in sight."""
        self._refuse_if_recording()
        seen = pylsl.resolve_streams() if self._resolver else []
        self.headsets, self.unused = sort_streams(seen)
        if len(self.headsets) == 1:
            self.connect(*self.headsets)
        elif self.connected and not self.headsets:
            self.news = "No headset was found. Start its software's LSL stream."
        elif self.headsets or self.unused or not (self.has_liblsl or self.options.replay):
            self.connect("")
        else:
            self.connect(REHEARSAL)
        self._stays = False

    def connect(self, name: str) -> None:
        """To one of `headsets`, to the REHEARSAL, or with FILES_ONLY or "" to nothing."""
        self._refuse_if_recording()
        if name == REHEARSAL and not self.has_liblsl:
            raise InputError(NO_LIBLSL)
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
        self._stays = name in (FILES_ONLY, REHEARSAL)
        self._others = set(self.headsets) - {name}
        self.stream_fault = self._why_no_stream()
        if info := replay.info if replay else self.headsets.get(name):
            self._outlet = info.uid()
            self.stream = Stream(info, self._unit)
            self.stream_fault = ""

    def join(self, name: str, consents: bool) -> None:
        if not consents:
            raise InputError(
                "Nothing is recorded without consent. Read the text, and tick the box."
            )
        self._refuse_if_recording()
        self.wear(self.classroom.folder.join(name))

    def wear(self, person: str) -> None:
        """With "", the headset is passed on, and nothing is recorded until someone is named."""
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
        """An attempt that has shown a score goes on record, since its end could be foreseen."""
        capture = self.under_way
        self.capture = None
        if capture and capture.claim and len(capture.trials):
            self.classroom.folder.count_undone(["cancelled midway"])

    def use_file(
        self, name: str, content: bytes, claim: str | None, used: list[str] | None = None
    ) -> None:
        """As `start`, with a file. It is refused, by name, if another of its drop was `used`."""
        suffixes = list(filter(name.lower().endswith, RECORDING_SUFFIXES))
        if not suffixes:
            raise InputError(f"{name} is no recording. Drop a CSV, TXT, EDF, BDF, FIF or XDF file.")
        if suffixes[-1] in SPLIT_SUFFIXES:
            raise InputError(f"{name} is only one of a recording's files. Export that as EDF.")
        if used:
            raise InputError(f"{name} was not used, since {used[0]} was. Drop one file at a time.")
        with scratch_folder(self.classroom.folder.path) as scratch:
            file = scratch / f"dropped_raw{suffixes[-1]}"
            try:
                capture = self._new_capture(claim)
                file.write_bytes(content)  # only with the wearer's consent
                raw = open_recording(file, self.options.sfreq, self.options.unit)
                if self.preview and not self.classroom.headset:  # it would lock the stream out
                    check_channels(raw, self.preview.headset, "the connected headset")
                capture.finish(raw)
            except InputError as error:
                cause = str(error).replace(str(file), name).replace(f"{scratch}{os.sep}", "")
                raise InputError(cause if name in cause else f"{name}: {cause}") from None
        if used is not None:
            used.append(name)
        self.capture = capture

    def try_as_everyone(self) -> None:
        """As those whom the recording has not been tried as yet."""
        if (capture := self.capture) and capture.decision:
            if capture.decision.score == FLOOR_SCORE:
                raise InputError("That recording has no score, so it would test nobody's lock.")
            recording, trials = capture.kept
            tried = self.classroom.outcomes_of(recording)
            others = [person for person in self.classroom.claims if person not in tried]
            self.classroom.decide(recording, trials, others)
            outcomes = self.classroom.outcomes_of(recording)
            passed = [name for name, outcome in outcomes.items() if outcome in (LET_IN, BROKE_IN)]
            self.news = f"That recording is let in as {', '.join(passed) or 'nobody'}."

    def undo(self, step: Step) -> None:
        """Take back the classroom's `last_step`, which is named in case another has followed."""
        self._refuse_if_recording()
        self.classroom.undo(step)
        self.capture = None
        self.news = "Undone. Check who is wearing the headset."

    def erase(self, person: str) -> None:
        self.capture = None
        if person == self.wearer:
            self.wearer = ""
        self.n_erased += 1
        self.classroom.erase(person)
        self.news = "Erased. Studies and copies that were made of the folder are yours to delete."

    def close(self) -> None:
        self._closing.set()
        if self.worker.is_alive():
            self.worker.join()
        self.stream = self.replay = self._resolver = None  # pylsl closes what is no longer held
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

    def _watch(self, seen: list[pylsl.StreamInfo]) -> None:
        """Take up a headset's new stream, if none works. Never during a recording."""
        self.headsets, self.unused = sort_streams(seen)
        if not (self.stream_fault or self.replay):
            self._others = set(self.headsets) - {self.connected}
            return
        if self.under_way or self._stays:
            return
        new = [name for name, info in self.headsets.items() if info.uid() != self._outlet]
        if self.connected in new:
            self.connect(self.connected)
        elif unclaimed := set(new) - self._others:
            self.connect(unclaimed.pop() if len(unclaimed) == 1 else "")

    def _why_no_stream(self) -> str:
        if not self.has_liblsl:
            return NO_LIBLSL
        if not self.connected and self.headsets:
            return "There are several headsets. Choose yours."
        return "No headset is connected. You can still drop files, see results and erase people."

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
