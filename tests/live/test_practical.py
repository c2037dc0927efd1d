"""The whole practical in Chromium, over real Lab Streaming Layer on loopback."""

from dataclasses import replace

import mne
import numpy as np
import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect

from eegauth_lib import load_background, make_authenticator
from eegauth_lib.preprocessing import raw_trials
from tests.support.dashboard_driver import DRAWN, serving
from tests.support.headset import LIVE, Headset
from tests.support.pages import assert_tidy, cells, saved, tab

TRACE = """() => [...Bokeh.documents[0].all_models]
    .find(m => m.css_classes?.includes("plot-traces")).renderers[0].data_source.data.ys[0].at(-1)"""


def choose(page, menu, name):
    page.locator(f".{menu} select").select_option(label=name)


def drop(page, files):
    """As from a file manager."""
    zone = page.locator(".recording-dropper")
    zone.scroll_into_view_if_needed()
    box = zone.bounding_box()
    dragged = {"items": [], "files": list(map(str, files)), "dragOperationsMask": 1}
    session = page.context.new_cdp_session(page)
    for stage in ("dragEnter", "dragOver", "drop"):
        event = {"type": stage, "x": box["x"] + 30, "y": box["y"] + 10, "data": dragged}
        session.send("Input.dispatchDragEvent", event)


def join(page, name):
    page.get_by_label("Code name").click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type(f"{name}\n")
    expect(page.get_by_role("checkbox", name="I agree")).not_to_be_checked()
    page.get_by_text("I agree to be recorded").click()
    page.get_by_role("button", name="Join").click()
    expect(page.get_by_role("button", name="Erase…")).to_be_visible()


def record(page, claim, outcome):
    if claim:
        choose(page, "claim", claim)
    page.get_by_role("button", name="Try" if claim else "Enrol", exact=True).click()
    expect_outcome(page, outcome)


def expect_outcome(page, words):
    """It may take a fit, on a busy machine."""
    expect(page.locator(".outcome")).to_contain_text(words, timeout=120_000)


@pytest.fixture
def headset(eeg, loops):
    headset = Headset(loops["fox enrols"], 160, eeg(0, 0).ch_names)
    with headset.playing(speed=8):
        yield headset


def test_the_loops_outcomes_hold_wherever_a_recording_starts(eeg, loops, background):
    """If a model's change narrows these margins, this fails always, and no live test by chance."""
    rng, background = np.random.default_rng(0), load_background(background)
    settings = replace(background.setup.preprocessing, events=None)

    def taped(name):
        microvolts = np.roll(loops[name], rng.integers(loops[name].shape[1]), axis=1)
        return raw_trials(
            mne.io.RawArray(1e-6 * microvolts, eeg(0, 0).info, verbose="error"), settings
        )

    def margins(enrolment, name):
        auth = make_authenticator("vubm", background=background)
        auth.fit(enrolment, ["claim"] * len(enrolment))
        return [auth.decide(taped(name), "claim").score - auth.threshold_ for _ in range(6)]

    for fox in (raw_trials(eeg(0, 0), settings), *(taped("fox enrols") for _ in range(6))):
        assert min(margins(fox, "fox tries")) > 0.15
        assert max(margins(fox, "owl tries")) < -0.15
    assert min(margins(raw_trials(eeg(1, 0), settings), "owl tries")) > 0.15


def test_a_class_enrols_tries_and_is_erased(browser, headset, eeg, loops, background, tmp_path):
    folder = tmp_path / "class"
    options = "--out", folder, "--background", background, "--enrol-seconds", 60
    with serving(*options, command=LIVE) as server, tab(browser, server.url) as page:
        listening = [
            c for c in psutil.Process(server.pid).net_connections() if c.status == "LISTEN"
        ]
        assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}
        page.wait_for_function(f"before => ({TRACE})() != before", arg=page.evaluate(TRACE))
        expect(page.locator(".contact")).to_contain_text("Good contact on 8 of 8")
        page.get_by_label("Code name").fill("fox")
        page.get_by_role("button", name="Join").click()
        expect(page.locator(".problem")).to_contain_text("without consent")
        join(page, "fox")
        record(page, None, "Enrolled")
        expect(page.locator(".outcome")).to_contain_text("fox: 15 of 15 trials usable")
        headset.wear(loops["fox tries"])
        record(page, "fox", "The right person got in")
        expect(page.locator(".plot-attempt canvas").first).to_be_visible()

        page.get_by_role("button", name="Next student").click()
        page.get_by_label("Code name").click()
        page.keyboard.press("Enter")  # which must not bring back the last wearer's name
        page.get_by_role("button", name="Join").click()
        expect(page.locator(".problem")).to_contain_text("without consent")
        expect(page.get_by_label("Code name")).to_have_value("")

        join(page, "owl")
        eeg(1, 0).save(file := tmp_path / "monday_raw.fif", verbose="error")
        eeg(1, 0).save(copy := tmp_path / "copy_raw.fif", verbose="error")
        (notes := tmp_path / "notes.docx").write_text("no recording")
        drop(page, [notes, file, copy])
        expect_outcome(page, "owl: 16 of 16 trials usable")
        expect(page.locator(".problem")).to_contain_text("notes.docx is no recording")
        expect(page.locator(".problem")).to_contain_text("Drop one file at a time")
        page.get_by_role("button", name="Undo…").click()
        page.get_by_role("button", name="Undo it").click()
        expect(page.locator(".claim select option")).to_have_text(["fox"])
        drop(page, [file])
        expect_outcome(page, "owl: 16 of 16 trials usable")
        expect(page.locator(".claim select option:checked")).to_have_text("owl")
        page.get_by_label("To enrol").check()
        for wearer in ("fox", "owl"):  # each starts by trying, as themselves
            choose(page, "wearer", wearer)
            expect(page.locator(".claim select option:checked")).to_have_text(wearer)
            expect(page.get_by_label("To try")).to_be_checked()
        headset.wear(loops["owl tries"])
        record(page, "fox", "An impostor was kept out")
        expect(page.locator(".outcome")).to_contain_text("too unlike the claimed person")
        page.get_by_role("button", name="as everyone else").click()
        expect(cells(page, "break-ins", "fox").filter(has_text="of")).to_have_text(
            ["1 of 1", "0 of 1"]
        )
        expect(page.locator(".figure.frr .count")).to_have_text("0 of 2 genuine attempts")
        assert saved(page, "attempts")["accepted"].tolist() == [True, False, True]
        for width in (1280, 700):
            page.set_viewport_size({"width": width, "height": 720})
            page.wait_for_function("document.documentElement.scrollWidth <= innerWidth")
            page.wait_for_function(DRAWN)
            assert_tidy(page)

        headset.wear(1e6 * eeg(1, 2).get_data() * [[0], *[[1]] * 7])
        expect(page.locator(".contact")).to_contain_text("C3: It stands still")
        expect(page.locator(".warning")).to_contain_text("Fix C3 first")
        record(page, "owl", "5 unusable (flat on C3)")
        psutil.Process(server.pid).kill()
        expect(page.locator("#lost")).to_be_visible()

    with serving("--out", folder, command=LIVE) as server, tab(browser, server.url) as page:
        expect(page.locator(".figure.frr .count")).to_have_text("1 of 3 genuine attempts")
        with tab(browser, server.url + page.locator(".rates a").get_attribute("href")) as views:
            expect(views.locator(".figure.frr strong")).to_have_text("33.33%")
            views.get_by_role("button", name="People", exact=True).click()
            expect(views.locator(".plot-matrix canvas").first).to_be_visible()
            choose(page, "wearer", "owl")
            page.get_by_role("button", name="Erase…").click()
            page.get_by_role("button", name="Erase for good").click()
            expect(views.get_by_text("Someone has been erased")).to_be_visible()
        expect(page.locator(".figure.frr .count")).to_have_text("0 of 1 genuine attempts")
        expect(page.get_by_text("owl")).to_have_count(0)
    assert set(pd.read_csv(folder / "recordings.csv")["subject"]) == {"fox"}
