"""A pretend headset: a Lab Streaming Layer outlet, confined to loopback."""

import os
import secrets
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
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


class MuseLslClock:
    """Stamps in Unix time, on a line that is fitted anew to the packets' arrivals with each one."""

    def __init__(self) -> None:
        self._rng = np.random.default_rng(0)
        self._squares = 1e4  # so the line starts with the nominal rate's slope
        self._products = self._squares / 256

    def __call__(self, counts: np.ndarray, seconds: float) -> np.ndarray:
        """`counts` number a packet's samples, and the last was taken after so many `seconds`."""
        arrival = seconds + self._rng.uniform(-0.015, 0.015)  # Bluetooth's delay varies
        self._squares += counts[-1] ** 2
        self._products += counts[-1] * arrival
        return 1.8e9 + counts * self._products / self._squares


class Headset:
    """Sends `microvolts` (n_channels, n_times) in packets, round and round."""

    def __init__(
        self,
        microvolts: np.ndarray,
        sfreq: float,
        names: Sequence[str] | None,
        name: str = "Cap",
        kind: str = "EEG",
    ) -> None:
        self.sfreq = sfreq
        self.packet_size = round(0.047 * sfreq)
        self.speed = 1.0  # while `playing`
        self.sent = 0
        self.is_paused = False
        self.to_lose = 0
        self.overstates = 0  # samples that its clock gains at each loss, as muse-lsl's does
        self._gained = 0
        self.clock = lambda counts, seconds: 1000 + counts / sfreq
        self.losses: dict[int, int] = {}  # samples to lose, by the packet since `wear`
        self.pushes: list[tuple[int, float]] = []  # samples sent so far, and when
        self.wear(microvolts)
        info = pylsl.StreamInfo(name, kind, len(microvolts), sfreq, source_id=secrets.token_hex())
        if names:
            info.set_channel_labels(list(names))
            info.set_channel_units("microvolts")
        self.outlet = pylsl.StreamOutlet(info)

    def wear(self, microvolts: np.ndarray) -> None:
        self._from = self.sent
        self.samples = np.ascontiguousarray(microvolts.T, np.float32)

    def send_packet(self) -> None:
        if self.is_paused:
            return
        steps = self.sent + np.arange(self.packet_size)
        self.to_lose = self.losses.get((self.sent - self._from) // self.packet_size, self.to_lose)
        if self.to_lose > 0:
            self.to_lose -= self.packet_size
            if self.to_lose <= 0:
                self._gained += self.overstates
        else:
            rows = self.samples.take(steps - self._from, axis=0, mode="wrap")
            stamps = self.clock(steps + self._gained, steps[-1] / self.sfreq)
            self.outlet.push_chunk(rows, stamps.tolist())
        self.sent += self.packet_size
        self.pushes.append((self.sent, time.time()))

    @contextmanager
    def playing(self, speed: float = 1) -> Iterator[None]:
        """Send by the real clock, until the block ends."""
        self.speed = speed
        is_over = threading.Event()

        def play() -> None:
            due = time.monotonic()
            while not is_over.wait(max(0, due - time.monotonic())):
                due += self.packet_size / self.sfreq / self.speed
                self.send_packet()

        player = threading.Thread(target=play)
        player.start()
        try:
            yield
        finally:
            is_over.set()
            player.join()
            del self.outlet
