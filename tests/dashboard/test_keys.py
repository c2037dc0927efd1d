"""Every number box under real keys, and what becomes of an update that fails."""

import re
from statistics import NormalDist

import pytest
from eegauth_dashboard.parts.markup import rate
from playwright.sync_api import expect

from eegauth_lib import evaluation
from tests.support.dashboard_driver import serving
from tests.support.pages import MARKED, cells, set_number, tab, type_number

#: The dashboard, with cards that cannot follow a threshold of 2.
FAULTY = """
import sys
from eegauth_dashboard.views.overview import Overview
from eegauth_lib.cli import main

move = Overview.move

def faulty(view):
    if view.state.threshold == 2:
        raise ZeroDivisionError
    move(view)

Overview.move = faulty
main(["dashboard", "--no-browser", *sys.argv[1:]])
"""


@pytest.fixture(scope="module")
def server(folder):
    with serving(folder) as server:
        yield server


@pytest.fixture(scope="module")
def roc(good):
    return evaluation.ScoreIndex(good).roc


@pytest.mark.parametrize("key", ["Enter", "Tab"])
def test_a_typed_threshold_moves_the_cards_and_the_plot(browser, server, roc, key):
    with tab(browser, server.url) as page:
        for threshold in (1.5, 2.5):
            set_number(page, "threshold", threshold, key)
            frr = rate(roc.frr(threshold))
            expect(cells(page, "readout", "FRR").last).to_have_text(frr)
            expect(page.locator(".figure.frr strong")).to_have_text(frr)
            page.wait_for_function(MARKED, arg=["plot-distributions", threshold])


@pytest.mark.parametrize("key", ["Enter", "Tab"])
def test_every_other_box_takes_its_number(browser, server, good, roc, key):
    with tab(browser, server.url + "?view=Threshold&preset=far") as page:
        expect(page.locator("input[type=text]:visible")).to_have_count(6)
        set_number(page, "target_far", 5, key)
        threshold = roc.threshold_at_far(0.05)
        page.wait_for_function(MARKED, arg=["plot-rates", threshold])
        page.wait_for_function(MARKED, arg=["plot-det", NormalDist().inv_cdf(roc.far(threshold))])

        page.get_by_label("Least cost").check()
        for box, typed, costs in (
            ("impostor_share", 50, evaluation.Costs(0.5, 10, 1)),
            ("lockout_cost", 40, evaluation.Costs(0.5, 10, 40)),
            ("breakin_cost", 900, evaluation.Costs(0.5, 900, 40)),
        ):
            set_number(page, box, typed, key)
            threshold = costs.best_threshold(roc)
            cost = 500 * roc.frr(threshold) * costs.false_reject
            cost += 500 * roc.far(threshold) * costs.false_accept
            expect(cells(page, "costs", "Now").last).to_have_text(f"{cost:,.1f}")
            page.wait_for_function(MARKED, arg=["plot-rates", threshold])

        set_number(page, "trials", 2, key)
        eer = evaluation.ScoreIndex(evaluation.fuse(good, 2)).roc.eer
        expect(cells(page, "fusion", "This rule").last).to_have_text(f"{eer:.2%}")


def test_a_click_straight_after_typing_takes_the_number(browser, server, roc):
    with tab(browser, server.url) as page:
        set_number(page, "threshold", "x")
        expect(page.locator(".notice.error")).to_contain_text("not a number")
        type_number(page, "threshold", 1.5)
        page.get_by_role("button", name="Dismiss").click()
        expect(page.locator(".figure.frr strong")).to_have_text(rate(roc.frr(1.5)))
        page.wait_for_function(MARKED, arg=["plot-distributions", 1.5])


def test_enter_alone_brings_back_nothing_that_was_typed_before(browser, server, roc):
    with tab(browser, server.url + "?view=Threshold") as page:
        set_number(page, "threshold", 2.5)
        page.wait_for_function(MARKED, arg=["plot-rates", 2.5])
        page.get_by_label("Equal error").check()
        page.wait_for_function(MARKED, arg=["plot-rates", roc.eer_threshold])
        page.locator(".threshold input").press("Enter")
        page.locator(".lockout_cost input").press("Enter")
        page.get_by_role("button", name="Plot all rules").click()  # answered after those keys
        expect(page.locator(".durations table")).to_be_visible()
        expect(page.get_by_label("Equal error")).to_be_checked()
        expect(page.locator(".notice.error")).to_have_count(0)


def test_a_failed_update_leaves_no_figures_and_fails_its_test(
    browser, folder, roc, tmp_path, monkeypatch
):
    (tmp_path / "faulty.py").write_text(FAULTY)
    monkeypatch.chdir(tmp_path)
    with serving(folder, command=("faulty",)) as server:
        seen = []
        with (
            pytest.raises(AssertionError, match="ZeroDivisionError") as logged,
            tab(browser, server.url) as page,
        ):
            set_number(page, "threshold", 2)
            expect(page.locator(".notice.error")).to_contain_text("failed")
            expect(page.get_by_text(re.compile(r"\d%")).filter(visible=True)).to_have_count(0)
            expect(page.locator("canvas")).to_have_count(0)
            page.get_by_role("button", name="Open again").click()
            expect(page.locator(".tag.fixed")).to_be_visible()
            set_number(page, "threshold", 1.5)
            page.wait_for_function(MARKED, arg=["plot-distributions", 1.5])
            seen.append(page.locator(".figure.frr strong").inner_text())
        assert seen == [rate(roc.frr(1.5))], logged.value.__context__
