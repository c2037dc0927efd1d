"""The page as a whole, in Chromium: its layout, history, uploads and connection."""

import re

import pandas as pd
import psutil
import pytest
from eegauth_dashboard.parts.markup import rate
from eegauth_dashboard.sources import EXAMPLE_SWEEPS
from eegauth_dashboard.state import VIEWS
from playwright.sync_api import expect

from eegauth_lib import evaluation, load_sweep
from eegauth_lib.plots.scores import score_range
from tests.support.dashboard_driver import DRAWN, as_study, serving, simulated_scores
from tests.support.pages import assert_tidy, cells, point_at, saved, set_number, tab

#: Text that its own box cuts off, outside the boxes that are meant to scroll.
CUT = """parts => parts.filter(part => part.scrollWidth > part.clientWidth + 1)
    .map(part => part.className)"""
#: What arrives last in each view.
LAST_PARTS = {
    "Threshold": ".personal table",
    "People": ".plot-matrix canvas",
    "Conditions": ".recordings table",
    "Compare": ".models table",
    "What matters": ".plot-sweep-3 canvas",
}
ROWS = """() => [...Bokeh.documents[0].all_models]
    .find(m => m.css_classes?.includes("plot-matrix")).left[0].formatter.args.labels"""
DROP = """(zone, files) => {
    const dataTransfer = new DataTransfer()
    for (const [name, content] of Object.entries(files))  // a text, or a number of bytes
        dataTransfer.items.add(new File([content.length ? content : new Uint8Array(content)], name))
    Object.defineProperty(dataTransfer, "items", {value: [...dataTransfer.files].map(file =>
        ({kind: "file", type: "", getAsFile: () => file}))})
    const {x, y} = zone.getBoundingClientRect(), at = {clientX: x + 30, clientY: y + 15}
    for (const type of ["dragenter", "dragover", "drop"])
        zone.dispatchEvent(new DragEvent(type, {dataTransfer, bubbles: true,
                                                composed: true, ...at}))
}"""


@pytest.fixture(scope="module")
def big(tmp_path_factory):
    """Ten models with long names and scales of their own, on 45 people."""
    models = [
        simulated_scores(45, 4, 0.05 + 0.02 * n)
        .eval(f"score = score * {n + 1}")
        .eval(f"threshold = threshold * {n + 1}")
        .assign(model=f"a long model name {n}")
        for n in range(10)
    ]
    study = as_study(pd.concat(models, ignore_index=True).astype({"model": "category"}))
    study.save(folder := tmp_path_factory.mktemp("big") / "study")
    return study, folder


@pytest.fixture(scope="module")
def server(big):
    with serving(big[1], EXAMPLE_SWEEPS) as server:
        yield server


def open_view(page, view):
    page.get_by_role("button", name=view, exact=True).click()
    expect(page).to_have_url(re.compile(f"view={view.replace(' ', '.')}"))
    page.locator(f"{LAST_PARTS[view]} >> visible=true").first.wait_for(timeout=60_000)
    page.wait_for_function(DRAWN)


@pytest.mark.parametrize("width", [420, 700, 1024, 1280])
def test_every_view_fits_the_window(browser, server, width):
    with tab(browser, server.url + "?person=P0007", width=width) as page:
        for view in VIEWS:
            if view != VIEWS[0]:
                open_view(page, view)
            assert_tidy(page)
            boxes = page.locator(".card:visible, .figure, .legend:visible, .view")
            assert not boxes.evaluate_all(CUT), view
            if view == "Compare":
                legend = page.locator(".legend-compare").bounding_box()
                plot = page.locator(".plot-compare").bounding_box()
                assert page.locator(".legend-compare li").count() == 10
                assert legend["y"] + legend["height"] <= plot["y"] + 1


def test_the_report_fits_a_phone(browser, big):
    with browser.new_page(viewport={"width": 375, "height": 700}) as page:
        page.goto((big[1] / "report.html").as_uri())
        page.locator("canvas").first.wait_for()
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        assert not page.locator(".drawing").evaluate_all(CUT)


def test_controls_have_names_for_a_screen_reader(browser, server):
    with tab(browser, server.url + "?view=Threshold") as page:
        expect(page.get_by_role("slider", name="Threshold")).to_have_count(1)
        expect(page.get_by_role("button", name="Save CSV: costs")).to_have_count(1)
        for view in VIEWS[2:]:
            open_view(page, view)
            assert page.get_by_role("button").count() > len(VIEWS)
            for role in ("button", "textbox", "combobox", "checkbox", "radio", "slider"):
                expect(page.get_by_role(role, name=re.compile("^$"))).to_have_count(0)


def test_a_clicked_persons_card_opens_in_view(browser, server):
    with tab(browser, server.url + "?view=People") as page:
        page.mouse.click(*point_at(page, "matrix", 3, 30))
        expect(page.locator(".person-heading h2")).to_be_in_viewport()
        page.get_by_label("Show everyone").check()
        expect(page).to_have_url(re.compile("everyone=True"))


def test_the_matrix_s_names_follow_the_threshold(browser, server):
    with tab(browser, server.url + "?view=People") as page:
        point_at(page, "matrix", 0, 0)
        before = page.evaluate(ROWS)
        set_number(page, "threshold", 1)
        page.wait_for_function(f"before => ({ROWS})().join() != before.join()", arg=before)
        pairs = saved(page, "impostors")
        actual, claimed = (sorted(set(pairs[role])) for role in ("actual", "claimed"))
        assert page.evaluate(ROWS) == claimed and len(claimed) == len(before)
        moved = next(at for at, name in enumerate(claimed) if name != before[at])
        point_at(page, "matrix", 38, moved)
        tooltip = page.locator(".bk-tooltip-content", has_text="Claims to be")
        expect(tooltip).to_contain_text(re.compile(f"{actual[38]}.*{claimed[moved]}"))


def test_conditions_end_on_the_last_of_several_thresholds(browser, server):
    with tab(browser, server.url + "?view=Conditions") as page:
        expect(page.locator(".recordings table")).to_be_visible()
        for threshold, far in ((5, r"^0\.00%"), (-5, r"^100\.00%")):
            set_number(page, "threshold", 0.1)
            set_number(page, "threshold", threshold)
            expect(cells(page, "recordings", "FAR")).to_have_text(re.compile(far))
        expect(page.locator(".stale")).to_have_count(0)
        assert saved(page, "recordings").loc[0, ["threshold", "recording_far"]].tolist() == [-5, 1]
        assert_tidy(page)


def test_a_click_on_a_sweep_opens_that_study_and_back_is_one_step(browser, server):
    with tab(browser, server.url + "?view=What+matters&model=a+long+model+name+2") as page:
        sweep = load_sweep(EXAMPLE_SWEEPS / "trial-seconds").table
        eer = sweep["eer"][sweep["value"].astype(float) == 2].item()
        dot = point_at(page, "sweep-3", 2, 100 * eer)
        scrolled = page.evaluate("scrollY")
        assert scrolled > 0
        page.mouse.click(*dot)
        expect(page.locator(".opened")).to_have_text("trial-seconds: 2")
        expect(page.locator(".lead .origin")).to_contain_text("2 s trials")
        expect(page.locator(".lead")).not_to_contain_text("Example study")
        expect(page).to_have_url(re.compile("source=trial-seconds(?!.*What)"))
        page.go_back()
        expect(page.locator(".plot-sweep-3")).to_be_in_viewport()
        page.wait_for_function("top => Math.abs(scrollY - top) < 2", arg=scrolled)
        expect(page.locator(".source select")).to_have_value("study")
        expect(page.locator(".model select")).to_have_value("a long model name 2")
        page.go_forward()
        expect(page.locator(".opened")).to_have_text("trial-seconds: 2")
        expect(page.locator(".figure.eer strong")).to_have_text(f"{eer:.2%}")


def test_boxes_and_the_slider_follow_what_is_in_force(browser, server, big):
    with tab(browser, server.url + "?view=Threshold") as page:
        set_number(page, "threshold", "0,25")
        expect(page).to_have_url(re.compile(r"threshold=0\.25"))
        for refused in ("50", "50"):
            set_number(page, "trials", refused)
            expect(page.locator(".notice.error")).to_contain_text("from 1 to 30")
            expect(page.locator(".trials input")).to_have_value("1")
            page.get_by_role("button", name="Dismiss").click()
            expect(page.locator(".notice.error")).to_have_count(0)

        page.get_by_role("button", name="Plot all rules").click()
        set_number(page, "trials", 2)
        expect(page.locator(".tag.rule")).to_be_visible()
        expect(page.locator(".durations tbody th")).to_have_text(["1", "2"])

        set_number(page, "trials", 1)
        page.locator(".model select").select_option("a long model name 9")
        expect(page.locator(".title strong")).to_have_text("a long model name 9")
        page.locator(".threshold-slider .noUi-handle").press("End")
        expect(page).to_have_url(re.compile("name.9.*threshold="))
        high = score_range(evaluation.index_models(big[0].scores)["a long model name 9"].roc)[1]
        assert float(page.locator(".threshold input").input_value()) == pytest.approx(
            high, rel=0.03
        )


def test_dropped_files_open_and_outlast_the_back_button(browser, server, big):
    with tab(browser, server.url) as page:
        zone = page.locator(".dropper .filepond--root")
        zone.evaluate(DROP, {"genuine.txt": "1\n2\n3\n4\n", "impostor.txt": "0\n0\n0\n1.5\n"})
        expect(page.locator(".figure.eer strong")).to_have_text("25.00%")
        expect(page.locator(".lead")).to_contain_text("PyEER's two files")
        expect(page.locator(".notice.error")).to_have_count(0)
        link = page.url
        page.get_by_role("button", name="Threshold", exact=True).click()
        expect(page).to_have_url(re.compile("view=Threshold"))
        page.go_back()
        expect(page.locator(".figure.eer strong")).to_have_text("25.00%")
        page.go_back()
        expect(page.locator(".figure.eer strong")).to_have_text(rate(big[0].summary["eer"][0]))
        page.go_forward()
        expect(page.locator(".figure.eer strong")).to_have_text("25.00%")
    with tab(browser, link) as other:
        expect(other.locator(".notice.error")).to_contain_text("which is not served here")


def drop(page, files):
    page.locator(".dropper .filepond--root").evaluate(DROP, files)


def choose(page, files):
    page.locator("input[type=file]").set_input_files(
        [{"name": name, "mimeType": "", "buffer": text.encode()} for name, text in files.items()]
    )


@pytest.mark.parametrize("give", [drop, choose])
def test_a_half_from_an_earlier_drop_is_never_paired(browser, server, give):
    with tab(browser, server.url) as page:
        problem = page.locator(".notice.error")
        give(page, {"genuine.txt": "8\n9\n"})
        expect(problem).to_contain_text("genuine.txt holds attempts of one kind")
        give(page, {"impostor.txt": "0\n0\n0\n1.5\n"})
        expect(problem).to_contain_text("impostor.txt holds attempts of one kind")
        give(page, {"genuine.txt": "8\n9\n"})
        expect(problem).to_contain_text("genuine.txt holds attempts of one kind")
        give(page, {"impostor.txt": "0\n0\n0\n1.5\n", "genuine.txt": "1\n2\n3\n4\n"})
        expect(page.locator(".figure.eer strong")).to_have_text("25.00%")
        expect(problem).to_have_count(0)
        expect(page.locator(".source option", has_text=".txt")).to_have_count(1)


def test_every_file_of_a_drop_is_opened_or_named(browser, server):
    good = "a,a,1\na,b,0\n"
    files = {"bad.csv": "a,a,1\na,b,high\n", "huge.csv": 100_000_001, "lone_true.txt": "1\n"}
    files |= {"x_true.txt": "1\n", "y_true.txt": "1\n", "x_false.txt": "0\n", "y_false.txt": "2\n"}
    files |= {"one.csv": good, "two.csv": good}
    with tab(browser, server.url) as page:
        drop(page, files)
        problem = page.locator(".notice.error")
        for words in (
            "was closed",
            "bad.csv, line 2",
            "huge.csv is over 100",
            "lone_true.txt holds",
        ):
            expect(problem).to_contain_text(words)
        expect(problem).not_to_contain_text(re.compile(r"[xy]_\w+\.txt holds"))
        kept = page.locator(".source option", has_text=re.compile(r"\.(csv|txt)"))
        expect(kept).to_have_count(3)
        told = problem.inner_text() + " ".join(kept.all_inner_texts())
        assert all(name in told for name in ("x_", "y_", "one.csv", "two.csv"))
        drop(page, {"three.csv": good})
        expect(page.locator(".lead .origin")).to_contain_text("three.csv")
        expect(problem).not_to_contain_text("bad.csv")


def test_a_lost_connection_is_said_and_stops_the_controls(browser, folder):
    with (
        serving(folder, "--host", "127.0.0.2", host="127.0.0.2") as server,
        browser.new_page() as page,
    ):
        sockets = psutil.Process(server.pid).net_connections()
        assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.2"}
        page.goto(server.url)
        page.locator("canvas").first.wait_for(timeout=60_000)
        handle = page.locator(".threshold-slider .noUi-handle")
        box, before = handle.bounding_box(), handle.get_attribute("aria-valuenow")
        psutil.Process(server.pid).kill()
        expect(page.locator("#lost")).to_be_visible()
        page.mouse.click(box["x"] - 60, box["y"] + box["height"] / 2)
        assert handle.get_attribute("aria-valuenow") == before
