"""`eegauth lab`, with a real JupyterLab in a real browser."""

import os
import re
import subprocess

import pytest
from playwright.sync_api import expect

from eegauth_lib.course.catalogue import copy_course, course_notebooks, exercises_of, read_notebook
from eegauth_lib.course.handout import tidy_copy
from tests.support.headset import until

NOTEBOOK = "01-preprocessing.ipynb"


@pytest.fixture
def lab_address(eegauth, tmp_path):
    names = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    environment = os.environ | {name: str(tmp_path / name) for name in names}
    copy_course(tmp_path / "my course")
    quick = {"people": 4, "effort": "low"}
    tidy_copy(tmp_path / "my course" / NOTEBOOK, quick, beside=course_notebooks())
    command = [*eegauth, "lab", str(tmp_path / "my course"), "--no-browser", "--port", "0"]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            addresses = (re.search(r"(http://\S+?)/lab\S*(\?token=\w+)", x) for x in server.stderr)
            yield next(filter(None, addresses)).groups()
        finally:
            server.terminate()
            log = server.communicate()[1]
    assert "Traceback" not in log


def test_a_plot_and_its_control_work_in_jupyterlab(
    offline_page, lab_address, press_and_redraw, tmp_path
):
    page, (origin, token) = offline_page, lab_address
    assert origin.startswith("http://127.0.0.1:")
    page.on("console", lambda line: "traceback" in line.text and page.problems.append(line.text))
    page.set_viewport_size({"width": 1280, "height": 20_000})  # JupyterLab draws only what is seen
    page.goto(f"{origin}/lab/tree/{NOTEBOOK}{token}")
    page.get_by_text(re.compile(r"Python 3.*\| Idle")).wait_for()

    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.get_by_text("Run All Cells", exact=True).click()
    saved = tmp_path / "my course" / NOTEBOOK
    notebook = read_notebook(saved)
    page.locator(".jp-OutputArea-output summary").nth(len(exercises_of(notebook)) - 1).wait_for(
        state="attached"
    )
    expect(page.locator(".jp-InputPrompt", has_text="*")).to_have_count(0, timeout=180_000)

    output = page.locator(".jp-OutputArea-output", has_text="High-pass edge")
    output.locator("canvas").first.wait_for()
    press_and_redraw(output.locator(".noUi-handle"), "End")
    folded = [
        cell for cell in notebook.cells if cell.metadata.get("jupyter", {}).get("source_hidden")
    ]
    assert page.locator(".jp-InputPlaceholder").count() == len(folded) > 0

    output.locator(".noUi-handle").press("Control+s")
    until(lambda: page.wait_for_timeout(100) or "holoviews_exec" in saved.read_text("utf-8"), 20)
    prompt = page.locator(".jp-Cell", has=output).locator(".jp-InputPrompt")
    before = prompt.inner_text()
    output.locator(".noUi-handle").press("Shift+Enter")
    expect(prompt).not_to_have_text(before)
    assert page.problems == []
