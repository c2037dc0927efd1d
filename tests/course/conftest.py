import re
import subprocess
import sys
from functools import cache

import pytest

from eegauth_lib.course.catalogue import read_notebook

EEGAUTH = [sys.executable, "-c", "import sys, eegauth_lib.cli as cli; sys.exit(cli.main())"]

# Every number that the page's plots hold, so that a control's effect can be seen.
PLOTTED = """() => JSON.stringify(Bokeh.documents.map(document => [...document._all_models.values()]
    .filter(model => model.type == "ColumnDataSource")
    .map(source => source.columns().sort().map(name => Array.from(source.get_column(name))))))"""


@pytest.fixture(scope="session")
def eegauth():
    """The command, as the start of an argument list."""
    return EEGAUTH


@pytest.fixture(scope="session")
def course_run(tmp_path_factory, private_cache):
    """Runs some notebooks at low effort, once, from an empty folder and into its `handout`."""

    @cache
    def run(numbers):
        folder = tmp_path_factory.mktemp("course")
        options = "--out", "handout", "--effort", "low", "--only", ",".join(map(str, numbers))
        command = [*EEGAUTH, "notebooks", *options]
        process = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        return folder / "handout", process

    return run


@pytest.fixture
def assert_ran_clean():
    def check(path):
        cells = [cell for cell in read_notebook(path).cells if cell.cell_type == "code"]
        outputs = [output for cell in cells for output in cell.outputs]
        assert [f"{o.ename}: {o.evalue}" for o in outputs if o.output_type == "error"] == []
        assert [o.text for o in outputs if o.get("name") == "stderr"] == []
        assert {cell.metadata.papermill.status for cell in cells} == {"completed"}

    return check


@pytest.fixture
def offline_page(browser):
    """A page that reaches only loopback. Its `problems` are outside requests and script errors."""
    page = browser.new_page(viewport={"width": 1280, "height": 900})
    page.set_default_timeout(180_000)
    page.problems = []

    def refuse(route):
        page.problems.append(route.request.url)
        route.abort()

    page.route(re.compile(r"^https?://(?!127\.0\.0\.1[:/])"), refuse)
    page.on("pageerror", lambda error: page.problems.append(str(error)))
    yield page
    page.close()


@pytest.fixture
def plotted(offline_page):
    return lambda: offline_page.evaluate(PLOTTED)


@pytest.fixture
def press_and_redraw(offline_page, plotted):
    """Press a key on a control, and wait until a plot's data has changed."""

    def press(control, key):
        before = plotted()
        control.press(key)
        offline_page.wait_for_function(
            f"before => ({PLOTTED})() != before", arg=before, polling=250
        )

    return press
