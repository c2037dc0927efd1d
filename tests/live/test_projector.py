"""A full class on a projector, in Chromium, with real keys and a real drop."""

from contextlib import closing

import pytest
from eegauth_dashboard.live.folder import ClassFolder
from playwright.sync_api import expect

from eegauth_lib.models import Decision
from tests.support.dashboard_driver import DRAWN, serving
from tests.support.headset import LIVE, Headset
from tests.support.pages import assert_tidy, tab

NAMES = ["Maximiliana von Hohenzollern 1", "W" * 30, "李小龙", "Александра", "محمد", "Ωμέγα"]
NAMES += [f"fox {number}" for number in range(7)]
#: What the room must see, and what the lecturer needs for the next student.
PARTS = (
    ".plot-traces, .plot-attempt, .outcome, .figure, .standing, .signs, .break-ins :is(th, td), "
    ".controls :is(button, select, .filepond--root):visible"
)
#: Those of the parts that the window, or any box around them, cuts.
CUT = """parts => Promise.all(parts.map(part => new Promise(done =>
    new IntersectionObserver(([seen]) => done(seen.intersectionRatio < 0.98 && part.outerHTML))
        .observe(part)))).then(cut => cut.filter(Boolean))"""


@pytest.fixture
def folder(tmp_path, eeg):
    """Thirteen have enrolled, and each has been locked out and has broken in on all the others."""
    with closing(ClassFolder(tmp_path / "class", replayed=False, simulated=True)) as folder:
        for number, name in enumerate(NAMES):
            folder.join(name)
            with folder.draft(eeg(*divmod(number, 4)).crop(0, 16), name, True) as draft:
                recording = folder.keep(draft)
            decisions = {each: Decision(each != name, 2 * (each != name), 1, 5) for each in NAMES}
            folder.add_attempts(recording, decisions)
    return folder.path


def drop(page, *files):
    """As from a file manager, through the browser's own input."""
    box = page.locator(".recording-dropper").bounding_box()
    place = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
    data = {"items": [], "files": list(map(str, files)), "dragOperationsMask": 1}
    session = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": step, "data": data, **place})


def assert_all_in_view(page):
    page.wait_for_function(DRAWN)
    assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")
    assert page.locator(PARTS).evaluate_all(CUT) == []
    assert_tidy(page)


def type_size(part):
    return part.evaluate("part => Math.round(parseFloat(getComputedStyle(part).fontSize))")


def test_a_class_of_14_is_seen_at_once(browser, folder, eeg, background, tmp_path):
    files = [tmp_path / f"day{run}_raw.fif" for run in range(3)]
    for run, file in enumerate(files):
        eeg(5, run).crop(0, 20).save(file, verbose="error")
    headset = Headset(1e6 * eeg(5, 3).get_data(), 160, eeg(5, 3).ch_names)
    options = "--out", folder, "--background", background
    with (
        headset.playing(),
        serving(*options, command=LIVE) as server,
        tab(browser, server.url) as page,
    ):
        assert page.locator(".controls button:visible").evaluate_all(CUT) == []
        page.get_by_label("Code name").click()
        page.keyboard.type("kestrel")
        for key in ("Tab", "Space", "Tab", "Enter"):
            page.keyboard.press(key)
        expect(page.locator(".standing")).to_contain_text("13 of 14 enrolled")
        expect(page.locator(".break-ins .absent")).to_contain_text("kestrel")

        expect(page.locator(".outcome")).to_contain_text("The wearer is kestrel")

        drop(page, *files[:2])
        expect(page.locator(".problem")).to_contain_text("Drop one file at a time", timeout=120_000)
        expect(page.locator(".standing")).to_contain_text("14 of 14 enrolled")
        assert len(list(folder.glob("eeg/kestrel*"))) == 1
        expect(page.get_by_label("To try")).to_be_checked()
        drop(page, files[2])
        page.get_by_role("button", name="as everyone else").press("Enter")
        expect(page.locator(".break-ins .cell")).to_have_count(13 * 13 + 14)
        assert_all_in_view(page)
        name = page.locator(".break-ins tbody th").first
        assert type_size(name) >= 16 and type_size(page.locator(".outcome strong")) >= 32
        sign = "cell => getComputedStyle(cell, '::before').content"
        for outcome, shown in (("locked-out", "✕"), ("broke-in", "!")):
            for where in (".break-ins", ".signs"):
                assert shown in page.locator(f"{where} .{outcome}").first.evaluate(sign)

        page.set_viewport_size({"width": 1920, "height": 1080})
        assert_all_in_view(page)
        assert type_size(name) >= 24
        page.set_viewport_size({"width": 700, "height": 720})
        assert_tidy(page)

        page.get_by_role("button", name="Next student").press("Enter")
        expect(page.get_by_label("Code name")).to_be_visible()
        expect(page.locator(".outcome")).to_contain_text("Who is next?")
