"""The live practical in Chromium, on a stream of simulated EEG that stays on loopback."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import Browser, Page, sync_playwright

from eegauth_lib import fit_background, load_trials
from eegauth_lib.datasets import SimulatedCohort, read_recording
from tests.support.dashboard_driver import serving
from tests.support.headset import LIVE, Headset, private_session

from .table import Row

#: Channels, and their rate in Hz.
HEADSETS = ((4, 256), (64, 500))
N_PULSES, N_ATTEMPTS = 7, 3
HOUR, HOUR_SPEED = 3600, 30
#: Each gives the time of the frame after which the page shows what it waits for.
PULSE = """async () => {
    const data = () => [...Bokeh.documents[0].all_models].find(m =>
        m.css_classes?.includes("plot-traces")).renderers
        .flatMap(r => r.data_source.data.ys ?? []).find(ys => ys.every(y => y < 0.86)) ?? []
    const frame = () => new Promise(requestAnimationFrame)
    while (data().slice(-100).filter(y => Math.abs(y) > 0.84).length < 3) await frame()
    await frame()
    return Date.now() / 1000
}"""
DECISION = """async box => {
    const frame = () => new Promise(requestAnimationFrame)
    while (!/Let in|Locked out/.test(box.shadowRoot.textContent)) await frame()
    await frame()
    return Date.now() / 1000
}"""


def measure() -> Iterator[Row]:
    executable = os.environ.get("EEGAUTH_TEST_BROWSER") or shutil.which("chromium")
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        private_session(folder := Path(name))
        browser = playwright.chromium.launch(executable_path=executable)
        for n_channels, sfreq in HEADSETS:
            yield from _rows(browser, folder / str(n_channels), n_channels, sfreq)


def _rows(browser: Browser, folder: Path, n_channels: int, sfreq: int) -> Iterator[Row]:
    job = f"Live, {n_channels} channels at {sfreq} Hz"
    others = SimulatedCohort(n_people=20, n_runs=2, n_channels=n_channels, n_trials=4, seed=1)
    folder.mkdir()
    fit_background(load_trials(others, events=(), resample=sfreq)).save(folder / "background")
    own = SimulatedCohort(n_people=1, n_runs=2, n_channels=n_channels).recordings()
    first, second = (recording.read().resample(sfreq, verbose="error") for recording in own)
    headset = Headset(1e6 * second.get_data(), sfreq, second.ch_names)
    with headset.playing(), _practical(browser, folder) as (page, server):
        first.set_annotations(None).crop(0, 60).save(folder / "own_raw.fif", verbose="error")
        page.get_by_label("Code name").fill("fox")
        page.get_by_label("I agree to be recorded").check()
        page.get_by_role("button", name="Join").click()
        page.get_by_role("button", name="Erase…").wait_for()
        page.locator(".recording-dropper input[type=file]").set_input_files(folder / "own_raw.fif")
        page.get_by_text("Enrolled", exact=True).wait_for()
        delays = [_decision_delay(page, headset, folder) for _ in range(N_ATTEMPTS)]
        yield Row(f"{job}: last sample to decision", _spread(delays), "0.5 s")
        lags = [_trace_lag(page, headset) for _ in range(N_PULSES)]
        yield Row(f"{job}: lag of the traces", _spread(lags), "0.5 s")

        headset.speed = HOUR_SPEED
        start = headset.sent
        sizes = []
        for share in (0.1, 0.5, 1):
            while headset.sent - start < share * HOUR * sfreq:
                page.wait_for_timeout(200)
            sizes.append(f"{server.memory_info().rss / 1e6:.0f}")
        stream = f"after 6, 30 and 60 minutes of stream, sent {HOUR_SPEED} times as fast"
        yield Row(f"{job}: memory {stream}", f"{', '.join(sizes)} MB", "flat")


@contextmanager
def _practical(browser: Browser, folder: Path) -> Iterator[tuple[Page, psutil.Process]]:
    options = "--out", folder / "class", "--background", folder / "background"
    with serving(*options, command=LIVE) as server, browser.new_page() as page:
        page.set_default_timeout(60_000)
        page.goto(server.url)
        page.locator(".plot-traces canvas").first.wait_for()
        yield page, psutil.Process(server.pid)


def _decision_delay(page: Page, headset: Headset, folder: Path) -> float:
    page.get_by_role("button", name="Try", exact=True).click()
    page.get_by_text("s left").wait_for()
    shown = page.locator(".status").evaluate(DECISION)
    newest = max((folder / "class" / "eeg").iterdir())
    last = 1e6 * read_recording(newest).get_data()[:, -1]
    return shown - _sent_at(headset, int(np.abs(headset.samples - last).sum(axis=1).argmin()))


def _trace_lag(page: Page, headset: Headset) -> float:
    page.wait_for_timeout(2000)
    at = headset.sent + round(headset.sfreq / 2)
    rows = (at + np.arange(round(headset.sfreq / 4))) % len(headset.samples)
    headset.samples[rows] += (
        2000 * np.cos(2 * np.pi * 12 * (rows - rows[0]) / headset.sfreq)[:, None]
    )
    return page.evaluate(PULSE) - _sent_at(headset, at)


def _sent_at(headset: Headset, sample: int) -> float:
    return next(when for sent, when in headset.pushes if sent > sample)


def _spread(seconds: list[float]) -> str:
    return f"{np.median(seconds):.2f} s (slowest {max(seconds):.2f} s)"
