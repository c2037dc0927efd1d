"""The HTML pages, in a browser that has no network."""

import pytest

from eegauth_lib.course.catalogue import course_notebooks
from eegauth_lib.course.execute import read_notebook

NOTEBOOKS = course_notebooks()
CONTROLS = ".noUi-handle, select"


def open_page(page, handout, name):
    """Returns once every plot of the executed notebook has been drawn."""
    cells = read_notebook(handout / f"{name}.ipynb").cells
    outputs = [output.get("data", {}) for cell in cells for output in cell.get("outputs", [])]
    n_plots = sum('"name":"Figure"' in output.get("text/html", "") for output in outputs)
    page.goto((handout / f"{name}.html").as_uri())
    assert n_plots > 0
    page.locator(".output:has(canvas)").nth(n_plots - 1).wait_for()


@pytest.mark.parametrize("name", [path.stem for path in NOTEBOOKS[:-1]])
def test_plots_formulas_and_controls_work_offline(name, course_run, offline_page, press_and_redraw):
    page = offline_page
    open_page(page, course_run[0], name)

    assert page.locator("mjx-container svg").count() > 0
    assert page.locator("[data-mjx-error], mjx-container [fill=red]").count() == 0
    assert "$" not in "".join(page.locator(".prose").all_inner_texts())
    assert not page.locator(".solution .highlight").first.is_visible()

    control = page.locator(CONTROLS).first
    at_the_start = control.evaluate("c => c.selectedIndex ?? +c.ariaValueNow - c.ariaValueMin") == 0
    press_and_redraw(control, "End" if at_the_start else "Home")
    assert page.problems == []


def test_a_control_shows_the_same_plot_by_any_route(
    course_run, offline_page, plotted, press_and_redraw
):
    open_page(offline_page, course_run[0], "03-kl-bound")
    distance, width = offline_page.locator(CONTROLS).all()
    press_and_redraw(width, "Home")
    press_and_redraw(distance, "End")
    one_way = plotted()
    for control, key in ((width, "End"), (distance, "Home"), (distance, "End"), (width, "Home")):
        press_and_redraw(control, key)
    assert plotted() == one_way


@pytest.mark.parametrize(("width", "n_rows"), [(1280, 1), (420, 2)])
def test_panels_stack_on_a_narrow_page(course_run, offline_page, width, n_rows):
    offline_page.set_viewport_size({"width": width, "height": 900})
    open_page(offline_page, course_run[0], "08-your-own-study")
    panels = offline_page.locator(".output:has(canvas)").first.locator(".bk-Figure").all()
    boxes = [panel.bounding_box() for panel in panels]
    assert len(boxes) == 2 and len({box["y"] for box in boxes}) == n_rows
    assert all(box["width"] >= 340 and box["x"] + box["width"] <= width for box in boxes)
    assert offline_page.problems == []


def test_pages_are_linked(course_run, offline_page):
    page, handout = offline_page, course_run[0]
    page.goto((handout / "index.html").as_uri())
    links = page.locator("h3 a").evaluate_all("links => links.map(a => a.getAttribute('href'))")
    assert links == [f"{path.stem}.html" for path in NOTEBOOKS]

    page.get_by_role("link", name="0 · Tour").click()
    page.wait_for_url("**/00-tour.html")
    assert page.locator("main a[href$='.ipynb']").count() == 0
    assert page.locator("main table a[href='03-kl-bound.html']").count() == 1
    assert page.locator("a[rel=next]").first.get_attribute("href") == "01-preprocessing.html"
