"""A headset's stream: its last few seconds, and the stretch that is being recorded."""

import threading
import time
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

import mne
import numpy as np
import pylsl

from eegauth_lib.datasets.io.dropouts import mend
from eegauth_lib.datasets.io.formats import keep_eeg
from eegauth_lib.datasets.io.xdf import Node, stream_to_raw
from eegauth_lib.errors import InputError

RECENT_SECONDS = 6
#: Wireless samples come in bursts, but never this far apart.
STALL_SECONDS = 2.0
#: A stream that states no rate is given room for this one.
FASTEST_UNSTATED = 2048
ENDED = "The stream has ended. Start the headset's software again, then press Look again."
STALLED = "The stream has stalled. Check the headset's battery, and move it nearer to the computer."

#: Samples (n_times, n_channels), and their timestamps.
Chunk = tuple[np.ndarray, np.ndarray]


class Stream:
    """Reads in a thread of its own, so that slow work elsewhere loses nothing."""

    def __init__(self, info: pylsl.StreamInfo, unit: str) -> None:
        self.name = info.name()
        self.unit = unit
        self._inlet = pylsl.StreamInlet(info, max_buflen=30, recover=False)
        try:
            self._described = _as_node(ElementTree.fromstring(self._inlet.info(5).as_xml()))
            self._inlet.open_stream(5)
        except RuntimeError:  # pylsl's errors
            raise InputError(f"{self.name} does not answer. Press Look again.") from None
        self._room = RECENT_SECONDS * (info.nominal_srate() or FASTEST_UNSTATED)
        self._recent: deque[Chunk] = deque()
        self._tape: list[Chunk] | None = None
        self._heard = time.monotonic()
        self._has_ended = False
        self._has_stalled = False
        self._closing = threading.Event()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def fault(self) -> str:
        """Why nothing is arriving, or why the tape has a hole. Empty if all is well."""
        is_silent = time.monotonic() - self._heard > STALL_SECONDS
        if self._has_ended:
            return ENDED
        return STALLED if is_silent or self._has_stalled else ""

    @property
    def n_taped(self) -> int:
        return sum(len(stamps) for _, stamps in list(self._tape or ()))

    def start_tape(self) -> None:
        self._tape = []

    def stop_tape(self) -> None:
        self._tape, self._has_stalled = None, False

    def taped(self, n_samples: int) -> mne.io.BaseRaw:
        return self._as_raw(list(self._tape or ()), n_samples)

    def recent(self) -> mne.io.BaseRaw | None:
        """None until about a second has arrived."""
        chunks = list(self._recent.copy())
        is_enough = sum(len(stamps) for _, stamps in chunks) >= min(self._room / 6, 256)
        return self._as_raw(chunks) if is_enough else None

    def close(self) -> None:
        self._closing.set()
        self._reader.join()
        self._inlet.close_stream()

    def _read(self) -> None:
        held = 0
        while not self._closing.is_set():
            try:
                chunk = self._inlet.pull_chunk(0.03, 4096, as_numpy=True)
            except RuntimeError:
                self._has_ended = True
                return
            if not len(chunk[1]):
                continue
            chunk = chunk[0].copy(), chunk[1].copy()  # or each keeps room for 4,096 samples
            if (tape := self._tape) is not None:
                self._has_stalled |= bool(self.fault)
                tape.append(chunk)
            self._recent.append(chunk)
            self._heard = time.monotonic()
            held = held + len(chunk[1])
            while held - len(self._recent[0][1]) >= self._room:
                held -= len(self._recent.popleft()[1])

    def _as_raw(self, chunks: Sequence[Chunk], n_samples: int | None = None) -> mne.io.BaseRaw:
        """Read exactly as the same stream would be from an XDF file."""
        samples, stamps = (np.concatenate(part)[:n_samples] for part in zip(*chunks, strict=True))
        stream = {"info": self._described, "time_series": samples, "time_stamps": stamps}
        raw, beside = stream_to_raw(stream, None, self.unit, Path("The stream"))
        return keep_eeg(mend(raw, beside, stamps), "The stream")


def _as_node(element: ElementTree.Element) -> Node:
    """In pyxdf's form."""
    node: Node = {}
    for child in element:
        node.setdefault(child.tag, []).append(_as_node(child) if len(child) else child.text)
    return node
