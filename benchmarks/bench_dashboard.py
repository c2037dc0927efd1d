"""What a visitor waits for, measured in Chromium, on simulated scores of 109 people."""

import os
import shutil
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil
from eegauth_dashboard.sources import EXAMPLE_SWEEPS
from eegauth_dashboard.state import SETTLE_SECONDS
from playwright.sync_api import Browser, Page, sync_playwright

from eegauth_lib import InputError
from eegauth_lib.evaluation.score_files import MAX_ROWS, read_scores
from tests.support.dashboard_driver import as_study, serving, simulated_scores

from .table import Row

MOVES = 15
#: Each view, with its first plot and its last.
VIEWS = {
    "Threshold": ("rates", "roc"),
    "People": ("people", "matrix"),
    "Conditions": ("cmc", "cmc"),
    "Compare": ("compare", "compare"),
    "What matters": ("sweep-0", "sweep-3"),
}
PAINTED = """name => [...window.Bokeh?.documents[0]?.all_models ?? []].some(model =>
    model.css_classes?.includes(name) && Bokeh.index.find_one(model)?.has_finished())"""
TABULATED = """() => [...Bokeh.documents[0].all_models]
    .some(model => model.css_classes?.includes("subgroups") && model.text)"""
#: Milliseconds from a key press on the slider to the frame after the last change that it causes.
MOVE = """async (handle, key) => {
    const doc = Bokeh.documents[0], frame = () => new Promise(requestAnimationFrame)
    let shown = null
    const changed = event => {
        if (["data", "text"].includes(event.attr))
            frame().then(() => setTimeout(() => shown = performance.now()))
    }
    const watch = event => (event.events ?? [event]).forEach(changed)
    doc.on_change(watch)
    const start = performance.now()
    handle.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}))
    do await new Promise(done => setTimeout(done, 20))
    while (shown === null || performance.now() - shown < 120)
    doc.remove_on_change(watch)
    return shown - start
}"""
#: Milliseconds until the figures beside the slider follow a move that is made at the worst moment:
#: just as a view starts on what it does once the threshold rests.
MOVE_AFTER_A_REST = """async (handle, rest) => {
    const pause = time => new Promise(done => setTimeout(done, time))
    const press = key => handle.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}))
    const readout = [...Bokeh.documents[0].all_models].find(m => m.css_classes?.includes("readout"))
    await pause(1000)
    press("ArrowRight")
    await pause(rest + 20)
    const before = readout.text, start = performance.now()
    press("ArrowRight")
    while (readout.text == before) await pause(2)
    await new Promise(requestAnimationFrame)
    return performance.now() - start
}"""


def measure() -> Iterator[Row]:
    executable = os.environ.get("EEGAUTH_TEST_BROWSER") or shutil.which("chromium")
    if not executable:
        yield Row("Dashboard", "needs Chromium: put it on PATH or name it in EEGAUTH_TEST_BROWSER")
        return
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=executable)
        for millions, n_probes, targets in (
            (1, 85, ("3 s", "100 ms", "")),
            (10, 842, ("", "", "2 GB")),
        ):
            study = Path(folder, f"{millions}-million")
            as_study(simulated_scores(109, n_probes)).save(study)
            yield from _rows(browser, study, f"Dashboard, {millions} million scores", targets)
        yield _refusal(Path(folder, "long.csv"))


def _refusal(path: Path) -> Row:
    path.write_bytes(b"ann,bob,0.25\n" * (MAX_ROWS + 10_000))
    start = time.perf_counter()
    with suppress(InputError):
        read_scores(path)
    return Row(
        "Refusing a file of over 30 million scores", f"{time.perf_counter() - start:.1f} s", "2 s"
    )


def _rows(browser: Browser, study: Path, job: str, targets: tuple[str, str, str]) -> Iterator[Row]:
    start = time.perf_counter()
    with (
        serving(study, EXAMPLE_SWEEPS) as server,
        browser.new_page(viewport={"width": 1280, "height": 720}) as page,
    ):
        yield Row(f"{job}: server ready", f"{time.perf_counter() - start:.1f} s")
        start = time.perf_counter()
        page.goto(server.url)
        _wait_for(page, "distributions")
        yield Row(f"{job}: first view", f"{time.perf_counter() - start:.1f} s", targets[0])
        yield Row(f"{job}: threshold move in Overview", _moves(page), targets[1])
        for view, (first, last) in VIEWS.items():
            start = time.perf_counter()
            page.get_by_role("button", name=view, exact=True).click()
            _wait_for(page, first)
            opened = time.perf_counter() - start
            _wait_for(page, last)
            if view == "Conditions":
                page.wait_for_function(TABULATED, polling=25, timeout=120_000)
            times = f"{opened:.1f} s; to its end, {time.perf_counter() - start:.1f} s"
            yield Row(f"{job}: opening {view}", times, "1 s" if targets[0] else "")
            page.wait_for_timeout(1000)
            yield Row(f"{job}: threshold move in {view}", _moves(page), targets[1])
        page.goto(f"{server.url}?view=People&trials=3&person=P0001")
        _wait_for(page, "person")
        peak = _peak_bytes(server.pid) / 1e9
        yield Row(f"{job}: peak memory, after fusing trials", f"{peak:.2f} GB", targets[2])


def _wait_for(page: Page, plot: str) -> None:
    page.wait_for_function(PAINTED, arg=f"plot-{plot}", polling=25, timeout=120_000)


def _moves(page: Page) -> str:
    handle = page.locator(".threshold-slider .noUi-handle")
    timings = [handle.evaluate(MOVE, "ArrowLeft") for _ in range(MOVES)]
    rested = [handle.evaluate(MOVE_AFTER_A_REST, 1000 * SETTLE_SECONDS) for _ in range(5)]
    return (
        f"{statistics.median(timings):.0f} ms (slowest {max(timings):.0f} ms); after a rest, "
        f"{statistics.median(rested):.0f} ms"
    )


def _peak_bytes(pid: int) -> int:
    """Linux records the peak. Elsewhere, the present use stands in for it."""
    status = Path(f"/proc/{pid}/status")
    if status.exists():
        return 1024 * int(status.read_text().split("VmHWM:")[1].split()[0])
    return psutil.Process(pid).memory_info().rss
