"""Lab Streaming Layer in memory, with a clock that moves only when a test moves it."""

import secrets
import weakref
from types import SimpleNamespace

import numpy as np
import pylsl

from .headset import Headset

TICK_SECONDS = 0.5


class Lab:
    """Takes the place of pylsl's clock, search, outlets and inlets. It steps one `practical`."""

    def __init__(self, monkeypatch):
        self.now = 1000.0
        self.practical = None
        self._headsets = []
        self._outlets = weakref.WeakValueDictionary()  # as in pylsl, one that is dropped ends
        monkeypatch.setattr(pylsl, "local_clock", lambda: self.now)
        monkeypatch.setattr(pylsl, "StreamOutlet", self._outlet)
        monkeypatch.setattr(pylsl, "StreamInlet", lambda info, **_: Inlet(info, self._outlets))
        monkeypatch.setattr(pylsl, "resolve_streams", self._streams)
        resolver = SimpleNamespace(results=self._streams)
        monkeypatch.setattr(pylsl, "ContinuousResolver", lambda: resolver)
        monkeypatch.setattr(pylsl, "resolve_byprop", self._streams_by_source)

    def headset(self, *arguments, **options):
        self._headsets.append(Headset(*arguments, **options))
        return self._headsets[-1]

    def switch_off(self, headset):
        self._headsets.remove(headset)
        del headset.outlet

    def run_until(self, condition):
        for _ in range(1000):
            if result := condition():
                return result
            self.wait(TICK_SECONDS)
            self.practical.step()
        raise AssertionError("the condition never held")

    def wait(self, seconds):
        """The headsets send, while the practical does nothing."""
        self.now += seconds
        for headset in self._headsets:
            for _ in range(round(seconds * headset.sfreq / headset.packet_size)):
                headset.send_packet()

    def settle(self):
        """Run until all that was asked for is over, and return the problems."""
        self.run_until(lambda: not (self.practical.jobs or self.practical.under_way))
        return "\n".join(self.practical.problems)

    def done(self, action, *arguments):
        self.practical.do(action, *arguments)
        return self.settle()

    def _outlet(self, info):
        uid, now = secrets.token_hex(), self.now
        info.uid = lambda: uid
        info.created_at = lambda: now
        self._outlets[uid] = outlet = Outlet(info)
        return outlet

    def _streams(self):
        return [outlet.info for outlet in self._outlets.values()]

    def _streams_by_source(self, _, source_id, timeout):
        return [info for info in self._streams() if info.source_id() == source_id]


class Outlet:
    def __init__(self, info):
        self.info = info
        self.chunks = []

    def push_chunk(self, samples, stamps):
        if len(stamps):
            self.chunks.append((np.array(samples, np.float32), np.array(stamps)))


class Inlet:
    def __init__(self, info, outlets):
        self._info = info
        self._outlets = outlets
        outlets[info.uid()].chunks.clear()  # what was sent earlier is gone

    def info(self, timeout):
        return self._info

    def pull_chunk(self, as_numpy):
        if (outlet := self._outlets.get(self._info.uid())) is None:
            raise pylsl.util.LostError("the stream has been lost.")
        return outlet.chunks.pop(0) if outlet.chunks else ([], [])
