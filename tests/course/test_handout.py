"""Every notebook runs, and its page works in a browser that has no network.

A notebook runs once, for all the checks on it.
"""

import re

import nbformat
import papermill
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from eegauth_lib.course.catalogue import GLOSSARY, copy_course, course_notebooks, read_notebook
from eegauth_lib.course.handout import write_handout

NOTEBOOKS = {int(path.name[:2]): path for path in course_notebooks()}
#: Each part is one command, on one worker. They take about equally long.
PARTS = [(0, 1, 2, 3, 4), (5, 7), (6, 8)]
if later := set(NOTEBOOKS).difference(*PARTS):
    PARTS.append(tuple(sorted(later)))
#: This one is a project's template, with no exercises or controls.
TEMPLATE = 8
CONTROLS = ".noUi-handle, select"


def part_of(number):
    return next(part for part in PARTS if number in part)


def of_notebooks(*numbers):
    """Runs a test for each of these, on the worker that executes it."""
    groups = {n: pytest.mark.xdist_group(f"course-{part_of(n)[0]}") for n in numbers}
    return pytest.mark.parametrize("number", [pytest.param(n, marks=groups[n]) for n in numbers])


@pytest.fixture
def executed(number, course_run):
    handout, _ = course_run(part_of(number))
    return handout / NOTEBOOKS[number].name


@pytest.fixture
def page(executed, offline_page):
    """The notebook's page, once every plot has been drawn."""
    cells = read_notebook(executed).cells
    outputs = [output.get("data", {}) for cell in cells for output in cell.get("outputs", [])]
    n_plots = sum('"name":"Figure"' in output.get("text/html", "") for output in outputs)
    offline_page.goto(executed.with_suffix(".html").as_uri())
    assert n_plots > 0
    offline_page.locator(".output:has(canvas)").nth(n_plots - 1).wait_for()
    return offline_page


@of_notebooks(*NOTEBOOKS)
def test_runs_on_simulated_data(executed, assert_ran_clean):
    assert_ran_clean(executed)


@of_notebooks(*NOTEBOOKS)
def test_a_handout_s_parameters_stand_once_and_can_be_edited(executed):
    text = executed.read_text(encoding="utf-8")
    assert "injected-parameters" not in text
    assert papermill.inspect_notebook(str(executed))["effort"]["default"] == '"low"'
    assert str(executed.parent) not in text


@of_notebooks(*(part[0] for part in PARTS))
def test_the_command_succeeds_quietly_and_writes_nothing_else(number, course_run):
    handout, process = course_run(part_of(number))
    assert (process.returncode, process.stderr) == (0, "")
    assert list(handout.parent.iterdir()) == [handout]
    pages = {NOTEBOOKS[n].stem + suffix for n in part_of(number) for suffix in (".ipynb", ".html")}
    pages |= {"index.html", "glossary.html", "glossary.md"}
    assert {path.name for path in handout.iterdir()} == pages


@of_notebooks(*NOTEBOOKS)
def test_a_part_of_the_course_has_no_dead_links(executed):
    prose = [cell.source for cell in read_notebook(executed).cells if cell.cell_type == "markdown"]
    in_notebook = re.findall(r"\]\(([^():#]+\.\w+)(?:#[\w-]*)?\)", "\n".join(prose))
    body = executed.with_suffix(".html").read_text("utf-8").rpartition("</head>")[2]
    in_page = re.findall(r'<a [^<>]*href="([^":#]+)', body)
    assert "glossary.html" in in_page
    assert [link for link in in_notebook + in_page if not (executed.parent / link).exists()] == []


@of_notebooks(*sorted(NOTEBOOKS.keys() - {TEMPLATE}))
def test_plots_formulas_and_controls_work_offline(page, press_and_redraw):
    assert page.locator("mjx-container svg").count() > 0
    assert page.locator("[data-mjx-error], mjx-container [fill=red]").count() == 0
    assert "$" not in "".join(page.locator(".prose").all_inner_texts())
    assert not page.locator(".solution .highlight").first.is_visible()

    control = page.locator(CONTROLS).first
    at_the_start = control.evaluate("c => c.selectedIndex ?? +c.ariaValueNow - c.ariaValueMin") == 0
    press_and_redraw(control, "End" if at_the_start else "Home")
    assert page.problems == []


@of_notebooks(3)
def test_a_control_shows_the_same_plot_by_any_route(page, plotted, press_and_redraw):
    distance, width = page.locator(CONTROLS).all()
    press_and_redraw(width, "Home")
    press_and_redraw(distance, "End")
    one_way = plotted()
    for control, key in ((width, "End"), (distance, "Home"), (distance, "End"), (width, "Home")):
        press_and_redraw(control, key)
    assert plotted() == one_way


@of_notebooks(TEMPLATE)
def test_panels_stack_on_a_narrow_page(page):
    panels = page.locator(".output:has(canvas)").first.locator(".bk-Figure").all()
    for width, n_rows in (1280, 1), (420, 2):
        page.set_viewport_size({"width": width, "height": 900})
        page.wait_for_function("width => innerWidth == width", arg=width)
        boxes = [panel.bounding_box() for panel in panels]
        assert len(boxes) == 2 and len({box["y"] for box in boxes}) == n_rows
        assert all(box["width"] >= 340 and box["x"] + box["width"] <= width for box in boxes)
    assert page.problems == []


def test_pages_are_linked_to_those_that_are_there(offline_page, tmp_path):
    copies = copy_course(tmp_path)
    template = tmp_path / NOTEBOOKS[TEMPLATE].name
    copies.remove(template)
    template.unlink()
    page = offline_page
    page.goto(write_handout(tmp_path).as_uri())
    links = page.locator("h3 a").evaluate_all("links => links.map(a => a.getAttribute('href'))")
    assert links == [f"{path.stem}.html" for path in copies]

    page.get_by_role("link", name="0 · Tour").click()
    page.wait_for_url("**/00-tour.html")
    assert page.locator("main a[href$='.ipynb']").count() == 0
    assert page.locator("main table a[href='03-kl-bound.html']").count() == 1
    assert page.locator("a[rel=next]").first.get_attribute("href") == "01-preprocessing.html"
    assert page.locator("main a[href^='08']").count() == 0


def test_a_page_folds_what_jupyterlab_folds_and_leads_to_the_glossary(offline_page, tmp_path):
    shown = new_output("stream", text="It holds.")
    folded = {"jupyter": {"source_hidden": True}}
    cells = [
        new_markdown_cell("See [the terms](glossary.md)."),
        new_code_cell("in_view = 1"),
        new_code_cell("# Check a <b> c\nassert tucked_away", metadata=folded, outputs=[shown]),
    ]
    nbformat.write(new_notebook(cells=cells), tmp_path / NOTEBOOKS[0].name)
    write_handout(tmp_path)
    page = offline_page
    page.goto((tmp_path / NOTEBOOKS[0].name).with_suffix(".html").as_uri())
    text = page.locator("main").inner_text()
    assert all(part in text for part in ("in_view", "# Check a <b> c", "It holds."))
    assert "tucked_away" not in text
    page.locator("summary").click()
    assert "tucked_away" in page.locator("main").inner_text()

    page.get_by_role("link", name="the terms").click()
    page.wait_for_url("**/glossary.html")
    assert {"Cap", "Cosine", "dB", "EER"} < set(page.locator("td:first-child").all_inner_texts())
    assert (tmp_path / "glossary.md").read_bytes() == GLOSSARY.read_bytes()
    assert page.problems == []
