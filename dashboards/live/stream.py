"""A headset's stream: its samples as they arrive, and any stretch of them as a recording."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

import mne
import numpy as np

from eegauth_lib.datasets.io.dropouts import mend
from eegauth_lib.datasets.io.formats import keep_eeg
from eegauth_lib.datasets.io.xdf import Node, stream_to_raw
from eegauth_lib.errors import InputError

from .network import pylsl

RECENT_SECONDS = 6
#: Wireless samples come in bursts, but never this far apart.
STALL_SECONDS = 2.0
#: A stream that states no rate is given room for this one.
FASTEST_UNSTATED = 2048

#: Its timestamp, and then a value for each channel.
Sample = np.ndarray


class Stream:
    """The inlet holds samples until they are pulled, so slow work elsewhere loses nothing."""

    def __init__(self, info: pylsl.StreamInfo, unit: str) -> None:
        self._unit = unit
        self._inlet = pylsl.StreamInlet(info, recover=False)
        try:
            self._described = _as_node(ElementTree.fromstring(self._inlet.info(5).as_xml()))
        except RuntimeError:  # pylsl's errors
            raise InputError(f"{info.name()} does not answer. Start its stream again.") from None
        self._rate = int(info.nominal_srate() or FASTEST_UNSTATED)
        self._recent: deque[Sample] = deque(maxlen=RECENT_SECONDS * self._rate)
        self._heard = pylsl.local_clock()

    def pull(self) -> list[Sample]:
        """All that has arrived since the last call. Raises if the stream has ended or stalled."""
        samples: list[Sample] = []
        try:
            while True:
                values, stamps = self._inlet.pull_chunk(as_numpy=True)
                if not len(stamps):
                    break
                samples.extend(np.c_[stamps, values])
                self._heard = pylsl.local_clock()
        except RuntimeError:
            raise InputError(
                "The stream has ended. Start it again, and the page will connect by itself."
            ) from None
        if pylsl.local_clock() - self._heard > STALL_SECONDS:
            raise InputError(
                "The stream has stalled. Check the headset's battery, and move it nearer to the "
                "computer."
            )
        self._recent.extend(samples)
        return samples

    def recent(self) -> mne.io.BaseRaw | None:
        """The last few seconds, or None until about one has arrived."""
        return self.as_raw(self._recent) if len(self._recent) >= min(self._rate, 256) else None

    def as_raw(self, samples: Sequence[Sample]) -> mne.io.BaseRaw:
        """Read exactly as the same stream would be from an XDF file."""
        table = np.array(samples)
        stamps = table[:, 0]
        stream = {"info": self._described, "time_series": table[:, 1:], "time_stamps": stamps}
        raw, beside = stream_to_raw(stream, None, self._unit, Path("The stream"))
        return keep_eeg(mend(raw, beside, stamps), "The stream")


def _as_node(element: ElementTree.Element) -> Node:
    """In pyxdf's form."""
    node: Node = {}
    for child in element:
        node.setdefault(child.tag, []).append(_as_node(child) if len(child) else child.text)
    return node
