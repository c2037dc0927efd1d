"""The whole practical in Chromium, over real Lab Streaming Layer on loopback."""

import pandas as pd
import psutil
from playwright.sync_api import expect

from tests.support.dashboard_driver import serving
from tests.support.headset import LIVE
from tests.support.pages import assert_tidy, cells, saved, tab

TRACE = """() => [...Bokeh.documents[0].all_models]
    .find(m => m.css_classes?.includes("plot-traces")).renderers[0].data_source.data.ys[0].at(-1)"""


def choose(page, menu, name):
    page.locator(f".{menu} select").select_option(label=name)


def join(page, name=None):
    if name:
        choose(page, "wearer", "(someone new)")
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
    expect(page.locator(".outcome")).to_contain_text("s left")
    expect(page.locator(".outcome")).to_contain_text(outcome, timeout=60_000)


def test_a_class_enrols_tries_and_is_erased(browser, started, eeg, loops, background, tmp_path):
    folder, names = tmp_path / "class", eeg(0, 0).ch_names
    headset = started.headset(loops["fox enrols"], 160, names, speed=6)
    options = "--out", folder, "--background", background
    with serving(*options, command=LIVE) as server, tab(browser, server.url) as page:
        listening = [
            c for c in psutil.Process(server.pid).net_connections() if c.status == "LISTEN"
        ]
        assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}
        page.wait_for_function(f"before => ({TRACE})() != before", arg=page.evaluate(TRACE))
        expect(page.locator(".chips .fixed")).to_have_count(8)
        page.get_by_label("Code name").fill("fox")
        page.get_by_role("button", name="Join").click()
        expect(page.locator(".problem")).to_contain_text("without consent")
        join(page, "fox")
        record(page, None, "fox: 15 of 15 trials usable")
        headset.wear(loops["fox tries"])
        record(page, "fox", "The right person got in")
        expect(page.locator(".plot-attempt canvas").first).to_be_visible()

        choose(page, "wearer", "(someone new)")
        page.get_by_label("Code name").click()
        page.keyboard.press("Enter")  # which must not bring back the last wearer's name
        page.get_by_role("button", name="Join").click()
        expect(page.locator(".problem")).to_contain_text("without consent")
        expect(page.get_by_label("Code name")).to_have_value("")

        join(page, "owl")
        eeg(1, 0).save(file := tmp_path / "monday_raw.fif", verbose="error")
        (notes := tmp_path / "notes.docx").write_text("no recording")
        page.locator(".recording-dropper input[type=file]").set_input_files([notes, file])
        expect(page.locator(".outcome")).to_contain_text("owl: 16 of 16 trials usable")
        expect(page.locator(".problem")).to_contain_text("notes.docx is no recording")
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
            page.wait_for_timeout(500)
            assert_tidy(page)

        headset.wear(1e6 * eeg(1, 2).get_data() * [[0], *[[1]] * 7])
        expect(page.locator(".contact")).to_contain_text("C3: It stands still")
        record(page, "owl", "5 unusable (flat on C3)")
        psutil.Process(server.pid).kill()
        expect(page.locator("#lost")).to_be_visible()

    with serving("--out", folder, command=LIVE) as server, tab(browser, server.url) as page:
        expect(page.locator(".figure.frr .count")).to_have_text("1 of 3 genuine attempts")
        with tab(browser, server.url + page.locator(".rates a").get_attribute("href")) as views:
            expect(views.locator(".figure.frr strong")).to_have_text("33.3%")
            views.get_by_role("button", name="People", exact=True).click()
            expect(views.locator(".plot-matrix canvas").first).to_be_visible()
            choose(page, "wearer", "owl")
            page.get_by_role("button", name="Erase…").click()
            page.get_by_role("button", name="Erase for good").click()
            expect(views.get_by_text("Someone has been erased")).to_be_visible()
        expect(page.locator(".figure.frr .count")).to_have_text("0 of 1 genuine attempts")
        expect(page.get_by_text("owl")).to_have_count(0)
    assert set(pd.read_csv(folder / "recordings.csv")["subject"]) == {"fox"}


def test_a_replay_is_labelled_and_the_page_chooses_its_wearer(browser, tmp_path):
    options = "--replay", "simulated", "--speed", 8, "--enrol-seconds", 24, "--out", tmp_path
    with serving(*options, command=LIVE) as server, tab(browser, server.url) as page:
        expect(page.locator(".lead")).to_contain_text("replay of simulated people")
        for person, claim, outcome in (("sim01", None, "Enrolled"), ("sim02", "sim01", "kept out")):
            choose(page, "wearer", person)
            join(page)
            record(page, claim, outcome)
    assert set(pd.read_csv(tmp_path / "recordings.csv")["simulated"]) == {"yes"}
