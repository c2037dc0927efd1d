"""Chromium drives each view, and the numbers on the page must be the library's."""

import re
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from statistics import NormalDist

import eegauth_dashboard
import nbformat
import psutil
import pytest
from eegauth_dashboard.parts.markup import rate
from nbformat.v4 import new_code_cell, new_notebook
from playwright.sync_api import expect

from eegauth_lib import evaluation
from tests.support.dashboard_driver import serving
from tests.support.pages import MARKED, assert_tidy, cells, point_at, saved, set_number, tab


@pytest.fixture(scope="module")
def server(folder):
    with serving(folder) as server:
        yield server


def test_overview(browser, server, study, good):
    summary, index = study.summary.iloc[0], evaluation.ScoreIndex(good)
    with tab(browser, server.url) as page:
        expect(page.locator(".lead .origin")).to_have_text(study.describe())
        expect(page.locator(".tag.simulated")).to_be_visible()
        for name in ("far", "frr", "eer"):
            expect(page.locator(f".figure.{name} strong")).to_have_text(rate(summary[name]))
            interval = f"{rate(summary[f'{name}_low'])} to {rate(summary[f'{name}_high'])}"
            expect(page.locator(f".figure.{name} .interval")).to_contain_text(interval)
        count = f"{summary['false_accepts']:.0f} of {summary['n_impostor']:,}"
        expect(page.locator(".figure.far .count")).to_contain_text(count)
        assert_tidy(page)

        page.locator(".threshold-slider .noUi-handle").press("PageDown")
        expect(page.locator(".tag.picked")).to_be_visible()
        expect(page).to_have_url(re.compile("threshold="))
        threshold = float(page.url.split("threshold=")[1].split("&")[0])
        far = rate(index.roc.far(threshold))
        assert far != rate(summary["far"])
        expect(page.locator(".figure.far strong")).to_have_text(far)
        expect(cells(page, "readout", "FAR")).to_have_text([rate(summary["far"]), far])
        page.wait_for_function(MARKED, arg=["plot-distributions", threshold])
        assert saved(page, "figures")["value"].iloc[-1] == pytest.approx(index.roc.far(threshold))

        page.locator(".lead").click()  # which closes the menu
        expect(page.locator(".saves")).to_have_count(1)
        entry = page.get_by_role("button", name="Save plot: distributions")
        expect(entry).not_to_be_in_viewport()
        page.get_by_label("Magnify the tails").press("Tab")
        expect(entry).to_be_in_viewport(ratio=0.9)
        with page.expect_download() as image:
            page.keyboard.press("Enter")
        assert Path(image.value.path()).read_bytes().startswith(b"%PDF")

        page.reload()
        expect(page.locator(".figure.far strong")).to_have_text(far)


def test_threshold(browser, server, good):
    index = evaluation.ScoreIndex(good)
    with tab(browser, server.url + "?view=Threshold") as page:
        page.get_by_label("Target FAR", exact=True).check()
        set_number(page, "target_far", 5)
        threshold = index.roc.threshold_at_far(0.05)
        far, frr = index.roc.far(threshold), index.roc.frr(threshold)
        page.wait_for_function(MARKED, arg=["plot-rates", threshold])
        page.wait_for_function(MARKED, arg=["plot-det", NormalDist().inv_cdf(far)])

        set_number(page, "impostor_share", 20)
        per_thousand = 800 * frr, 200 * far, 800 * frr + 2000 * far
        expect(cells(page, "costs", "Now")).to_contain_text([f"{n:.1f}" for n in per_thousand])
        personal = evaluation.personal_rates(index, far)[::-1]
        expect(cells(page, "personal", "per person")).to_have_text(
            [*map("{:.2%}".format, personal)]
        )

        page.locator(".rule select").select_option(label="Both hands")
        eer = evaluation.ScoreIndex(evaluation.both_hands(good)).roc.eer
        expect(cells(page, "fusion", "This rule").last).to_have_text(f"{eer:.2%}")
        eer = evaluation.ScoreIndex(evaluation.paired_hands(good)).roc.eer
        expect(cells(page, "fusion", "One hand").last).to_have_text(f"{eer:.2%}")
        page.get_by_role("button", name="Plot all rules").click()
        expect(page.locator(".plot-duration")).to_be_in_viewport(ratio=0.9)
        assert_tidy(page)


def test_people(browser, server, good):
    people = evaluation.per_person(good).set_index("person")
    marked_up = people.index.get_loc("<b>x</b>")
    with tab(browser, server.url + "?view=People&order=person") as page:
        position = point_at(page, "people", marked_up, 1)
        expect(page.locator(".bk-tooltip-content")).to_contain_text("<b>x</b>")
        page.mouse.click(*position)
        heading, own = page.locator(".person-heading"), people.loc["<b>x</b>"]
        expect(heading.locator("h2")).to_contain_text("<b>x</b>")
        expect(heading.locator("p")).to_contain_text(f"in {own['false_rejects']:.0f} of 12 ")
        closest = good.query("claimed == '<b>x</b>' != actual").groupby("actual")["score"].mean()
        expect(page.locator(".closest tbody th").first).to_have_text(closest.idxmax())
        expect(page.locator(".plot-person canvas").first).to_be_visible()
        expect(page.locator(".plot-people")).not_to_be_in_viewport()  # the card has scrolled up
        assert_tidy(page)

        point_at(page, "matrix", marked_up, 0)
        share = evaluation.impostor_matrix(good).loc["007", "<b>x</b>"]
        tooltip = page.locator(".bk-tooltip-content", has_text="Claims to be")
        expect(tooltip).to_contain_text(re.compile(f"<b>x</b>.*007.*{round(100 * share, 1):g}%"))

        zoo = evaluation.menagerie(good).set_index("person").loc["=1+1"]
        page.mouse.click(*point_at(page, "menagerie", zoo["genuine_mean"], zoo["impostor_mean"]))
        expect(heading.locator("h2")).to_contain_text("=1+1")
        assert not page.locator("b").count()

        set_number(page, "threshold", 0.5)
        moved = evaluation.per_person(good, 0.5).set_index("person").loc["=1+1"]
        expect(heading.locator("p")).to_contain_text(f"as them in {moved['false_accepts']:.0f} of")
        pairs = saved(page, "impostors").set_index(["claimed", "actual"])["far"]
        matrix = evaluation.impostor_matrix(good, 0.5)
        assert pairs["007", "<b>x</b>"] == pytest.approx(matrix.loc["007", "<b>x</b>"])

        table = saved(page, "people")
        assert table["simulated"].all()
        assert {"'=1+1", "<b>x</b>", "007"} < set(table["person"])
        assert list(table["frr"]) == pytest.approx(list(evaluation.per_person(good, 0.5)["frr"]))


def test_compare(browser, server, study, scores):
    difference = evaluation.compare(scores).query("measure == 'eer'").iloc[0]
    with tab(browser, server.url + "?view=Compare&model=poor") as page:
        for row in study.summary.itertuples():
            expected = [f"{each:.2%}" for each in (row.eer, row.frr, row.far)]
            expect(cells(page, "models", row.model)).to_contain_text(expected)
        points, low, high = (
            f"{100 * difference[end]:+.2f}".replace("-", "−")
            for end in ("difference", "low", "high")
        )
        expect(cells(page, "differences", "good")).to_have_text(
            [f"{points} ({low} to {high})", "< 0.001", "better"]
        )
        page.get_by_label("distances.csv").check()
        expect(page.locator(".models tbody th")).to_have_text(
            ["study (simulated): good", "study (simulated): poor", "distances.csv: distances"]
        )
        assert_tidy(page)


def test_uploads_stay_in_their_tab_and_a_bad_one_harms_nothing(browser, server, folder, study):
    other_name = server.url.replace("127.0.0.1", "localhost")
    with tab(browser, server.url) as page, tab(browser, other_name) as other:
        page.locator("input[type=file]").set_input_files(folder / "bad.csv")
        expect(page.locator(".notice.error")).to_contain_text("bad.csv, line 3: 'high'")
        bob = {"name": "scores-dev", "mimeType": "", "buffer": b"a a 1 0\na b 2 5\nb b 3 1\n"}
        page.locator("input[type=file]").set_input_files(bob)
        expect(page.locator(".lead .notice")).to_contain_text("shown negated")
        expect(page.locator(".figure.eer strong")).to_have_text("0%")
        page.locator(".flipped input").uncheck()
        expect(page.locator(".figure.eer strong")).to_have_text("100%")

        other.locator(".model select").select_option("poor")
        expect(other.locator(".figure.eer strong")).to_have_text(rate(study.summary["eer"][1]))
        expect(other.locator(".source option")).to_have_text(["study", "bad.csv", "distances.csv"])
        expect(page.locator(".figure.eer strong")).to_have_text("100%")


def refuses(server, origin, path="/ws"):
    """Whether the server refuses a socket to a page from `origin`."""
    headers = {"Origin": origin, "Upgrade": "websocket", "Connection": "Upgrade"}
    headers |= {"Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==", "Sec-WebSocket-Version": "13"}
    with closing(HTTPConnection("127.0.0.1", server.port)) as connection:
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status == 403


def test_only_loopback_is_served(server):
    sockets = psutil.Process(server.pid).net_connections()
    assert {socket.laddr.ip for socket in sockets if socket.status == "LISTEN"} == {"127.0.0.1"}
    assert refuses(server, f"http://elsewhere.invalid:{server.port}")


def test_panel_serve_works_under_both_loopback_names(browser, folder, study):
    app = Path(eegauth_dashboard.__file__).with_name("app.py")
    command = ("panel", "serve", str(app), "--address", "127.0.0.1")
    with serving("--args", folder / "study", command=command) as server:
        for name in ("127.0.0.1", "localhost"):
            with tab(browser, f"http://{name}:{server.port}/app") as page:
                eer = rate(study.summary["eer"][0])
                expect(page.locator(".figure.eer strong")).to_have_text(eer)
        assert refuses(server, f"http://elsewhere.invalid:{server.port}", "/app/ws")


def test_the_views_work_inside_jupyterlab(browser, folder, good, tmp_path, monkeypatch):
    for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"):
        monkeypatch.setenv(name, str(tmp_path / name))
    cell = new_code_cell(f"from eegauth_dashboard import show\nshow({str(folder / 'study')!r})")
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(new_notebook(cells=[cell], metadata=kernel), tmp_path / "views.ipynb")
    command = ("jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", str(tmp_path))
    options = ("--IdentityProvider.token=test", "--LabApp.news_url=")
    with (
        serving(*options, command=command) as server,
        tab(browser, f"{server.url}doc/tree/views.ipynb?token=test", drawn=False) as page,
    ):
        page.set_viewport_size({"width": 1600, "height": 1200})
        page.get_by_text(re.compile(r"Python 3.*\| Idle")).wait_for(timeout=60_000)
        page.locator(".jp-Cell .cm-content").press("Control+Enter")
        page.locator(".plot-distributions canvas").first.wait_for(timeout=60_000)
        set_number(page, "threshold", 1.25)
        far = evaluation.ScoreIndex(good).roc.far(1.25)
        expect(page.locator(".figure.far strong")).to_have_text(rate(far))
        page.wait_for_function(MARKED, arg=["plot-distributions", 1.25])
        page.get_by_role("button", name="People", exact=True).click()
        page.locator(".plot-errors canvas").first.wait_for()
        page.mouse.click(*point_at(page, "people", 0, 1))
        expect(page.locator(".plot-person canvas").first).to_be_visible()
