"""A pretend headset: a real Lab Streaming Layer outlet, confined to loopback."""

import os
import secrets
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pylsl
from eegauth_dashboard.live.network import confine

LIVE = ("eegauth_lib", "live", "--no-browser")


def private_session(folder: Path) -> None:
    """This process and its children will see only each other's streams."""
    config = folder / "lsl_api.cfg"
    config.write_text(
        "[ports]\nIPv6 = disable\n"
        "[multicast]\nResolveScope = machine\nMachineAddresses = {127.0.0.1}\n"
        f"[lab]\nSessionID = {secrets.token_hex(8)}\n"
    )
    os.environ["LSLAPICFG"] = str(config)
    confine()


def until(condition: Callable[[], Any], seconds: float = 60) -> Any:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError("the condition never held")
        time.sleep(0.01)
    return result


class Headset:
    """Plays `microvolts` (n_channels, n_times) in packets, round and round."""

    def __init__(
        self,
        microvolts: np.ndarray,
        sfreq: float,
        names: Sequence[str] | None,
        speed: float = 8,
        name: str = "Cap",
        kind: str = "EEG",
    ) -> None:
        self.sfreq, self.speed, self.sent = sfreq, speed, 0
        self.is_paused, self.to_lose = False, 0
        self.overstates = 0  # samples that its clock gains at each loss, as muse-lsl's does
        self._gained = 0
        self.pushes: list[tuple[int, float]] = []  # samples sent so far, and when
        self.wear(microvolts)
        info = pylsl.StreamInfo(name, kind, len(microvolts), sfreq, source_id=secrets.token_hex())
        if names:
            info.set_channel_labels(list(names))
            info.set_channel_units("microvolts")
        self._closing = threading.Event()
        self._player = threading.Thread(target=self._play, args=[pylsl.StreamOutlet(info)])
        self._player.start()

    def wear(self, microvolts: np.ndarray) -> None:
        self.samples, self._from = np.ascontiguousarray(microvolts.T, np.float32), self.sent

    def close(self) -> None:
        self._closing.set()
        self._player.join()

    def _play(self, outlet: pylsl.StreamOutlet) -> None:
        size, due = round(0.047 * self.sfreq), time.monotonic()
        while not self._closing.wait(max(0, due - time.monotonic())):
            due += size / self.sfreq / self.speed
            if self.is_paused:
                continue
            steps = self.sent + np.arange(size)
            if self.to_lose > 0:
                self.to_lose -= size
                if self.to_lose <= 0:
                    self._gained += self.overstates
            else:
                rows = self.samples.take(steps - self._from, axis=0, mode="wrap")
                outlet.push_chunk(rows, (1000 + (steps + self._gained) / self.sfreq).tolist())
            self.sent += size
            self.pushes.append((self.sent, time.time()))
