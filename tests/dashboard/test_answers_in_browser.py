"""What matters and the longer decisions, with real clicks and keys."""

import pytest
from eegauth_dashboard.sources import EXAMPLE, EXAMPLE_SWEEPS
from playwright.sync_api import expect

from eegauth_lib import load_sweep
from tests.support.dashboard_driver import serving
from tests.support.pages import assert_tidy, point_at, tab


@pytest.fixture(scope="module")
def server():
    with serving(EXAMPLE, EXAMPLE_SWEEPS / "channels", EXAMPLE_SWEEPS / "trial-seconds") as server:
        yield server


def test_only_a_click_on_a_dot_opens_a_study(browser, server):
    eer = 100 * load_sweep(EXAMPLE_SWEEPS / "channels").table.set_index("value")["eer"]
    with tab(browser, server.url + "?view=What+matters") as page:
        page.locator(".plot-sweep-1 canvas").first.wait_for()
        for blank in ("sweep-0", 2, 3), ("scalp-0", 0.6, 0.6), ("sweep-1", 3, 9):
            page.mouse.click(*point_at(page, *blank))
        assert_tidy(page)
        # Had one of those clicks opened a study, this dot would be gone.
        page.mouse.click(*point_at(page, "sweep-0", eer["Oz"], 0))
        expect(page.locator(".source select")).to_have_value("channels: Oz")
        page.get_by_role("button", name="What matters").click()
        page.locator(".measure select").press("ArrowDown")
        expect(page.get_by_text("The FRR is lowest")).to_be_visible()


@pytest.mark.parametrize("width", [1280, 700])
def test_all_rules_and_lengths_open_in_view(browser, server, width):
    with tab(browser, server.url + "?view=Threshold", width=width) as page:
        page.get_by_role("button", name="Plot all rules").press("Enter")
        expect(page.locator(".plot-duration")).to_be_in_viewport(ratio=0.99)
