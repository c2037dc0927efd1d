"""Every notebook has the course's shape, and runs through papermill."""

import ast
import os
import re
from pathlib import Path

import nbformat
import papermill
import pytest

from eegauth_lib.course.catalogue import course_notebooks
from eegauth_lib.course.execute import execute_notebook, read_notebook
from eegauth_lib.course.exercises import exercises_of

NOTEBOOKS = course_notebooks()
REFERENCE = Path(__file__).parents[2] / "docs" / "reference"
every_lesson = pytest.mark.parametrize("path", NOTEBOOKS[:-1], ids=lambda path: path.stem)
every_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)

COHORTS = ("eegmmidb", "imagined-words", "muse", "multi-day")
#: One cohort for each notebook that reads data. EEGAUTH_TEST_ALL_COHORTS=1 tries them all.
USUAL_COHORT = {
    "00": "muse",
    "01": "eegmmidb",
    "02": "multi-day",
    "04": "imagined-words",
    "05": "muse",
    "06": "multi-day",
    "07": "multi-day",
    "08": "muse",
}
REAL_RUNS = [
    pytest.param(path, cohort, id=f"{path.stem}-{cohort}")
    for path in NOTEBOOKS
    for cohort in COHORTS
    if os.environ.get("EEGAUTH_TEST_ALL_COHORTS") or USUAL_COHORT.get(path.name[:2]) == cohort
]


def sources(path, cell_type):
    return [cell.source for cell in read_notebook(path).cells if cell.cell_type == cell_type]


def tagged(path, tag):
    return [cell for cell in read_notebook(path).cells if tag in cell.metadata.get("tags", [])]


def assert_ran_clean(path):
    cells = [cell for cell in read_notebook(path).cells if cell.cell_type == "code"]
    outputs = [output for cell in cells for output in cell.outputs]
    assert [f"{o.ename}: {o.evalue}" for o in outputs if o.output_type == "error"] == []
    assert [o.text for o in outputs if o.get("name") == "stderr"] == []
    assert {cell.metadata.papermill.status for cell in cells} == {"completed"}


def test_the_course_has_nine_notebooks():
    assert [int(path.name[:2]) for path in NOTEBOOKS] == list(range(9))


@every_notebook
def test_is_committed_without_outputs(path):
    notebook = read_notebook(path)
    nbformat.validate(notebook)
    assert notebook.metadata.kernelspec.name == "python3"
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)


@every_notebook
def test_has_one_cell_of_the_same_parameters(path):
    defaults = {name: p["default"] for name, p in papermill.inspect_notebook(str(path)).items()}
    assert len(tagged(path, "parameters")) == 1
    assert defaults == {"data": '"simulated"', "people": "12", "seed": "0", "effort": '"normal"'}


@every_lesson
def test_has_the_parts_of_a_lesson(path):
    opening, *rest = sources(path, "markdown")
    assert opening.startswith(f"# {int(path.name[:2])} · ")
    assert re.search(r"\*\*Time:\*\* about \d+ minutes", opening)
    assert "**You will learn to**" in opening
    for part in ("$$", "**Try it.**", "## Exercises", "## Summary"):
        assert any(part in text for text in rest), part
    assert any("charts.control(" in code for code in sources(path, "code"))


@every_lesson
def test_solutions_are_folded_and_check_themselves(path):
    solutions = tagged(path, "solution")
    assert len(solutions) in (2, 3)
    for cell in solutions:
        assert cell.metadata.jupyter.source_hidden
        assert cell.source.startswith("# Solution")  # the line that shows while it is folded
        assert "assert " in cell.source


@every_lesson
def test_each_solution_gives_the_answers_that_its_exercise_names(path):
    for exercise in exercises_of(read_notebook(path)):
        nodes = ast.walk(ast.parse(exercise.solution.source))
        assigned = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
        assert exercise.wanted and set(exercise.wanted) <= assigned


def test_the_template_uses_only_names_in_the_reference():
    listed = "".join(page.read_text(encoding="utf-8") for page in REFERENCE.glob("*.md"))
    code = "\n".join(sources(NOTEBOOKS[-1], "code"))
    used = set(re.findall(r"\b(?:evaluation|plots)\.([\w.]+)\(", code))
    for names in re.findall(r"from eegauth_lib\S* import (.+)", code):
        used |= set(names.split(", ")) - {"evaluation", "plots"}
    assert len(used) > 10 and not [name for name in used if f".{name}\n" not in listed]


@every_notebook
def test_a_handout_s_parameters_stand_once_and_can_be_edited(path, course_run):
    copy = course_run[0] / path.name
    assert not tagged(copy, "injected-parameters")
    assert papermill.inspect_notebook(str(copy))["effort"]["default"] == '"low"'
    assert str(copy.parent) not in copy.read_text(encoding="utf-8")


@every_notebook
def test_links_lead_to_notebooks(path):
    links = re.findall(r"\]\(([^)]+\.ipynb)\)", "\n".join(sources(path, "markdown")))
    assert set(links) <= {notebook.name for notebook in NOTEBOOKS}


def test_the_tour_runs_on_few_people_and_another_seed(tmp_path):
    execute_notebook(NOTEBOOKS[0], tmp_path / "tour.ipynb", people=8, seed=3, effort="low")
    assert_ran_clean(tmp_path / "tour.ipynb")


@every_notebook
def test_runs_on_simulated_data(path, course_run):
    handout, _ = course_run
    assert_ran_clean(handout / path.name)


def test_the_command_succeeds_quietly_and_writes_nothing_else(course_run):
    handout, process = course_run
    assert (process.returncode, process.stderr) == (0, "")
    assert list(handout.parent.iterdir()) == [handout]
    pages = {path.stem + suffix for path in NOTEBOOKS for suffix in (".ipynb", ".html")}
    assert {path.name for path in handout.iterdir()} == pages | {"index.html"}


@pytest.mark.parametrize(("path", "cohort"), REAL_RUNS)
def test_runs_on_real_recordings(path, cohort, real_data, tmp_path):
    copy = tmp_path / path.name
    execute_notebook(path, copy, data=str(real_data / cohort), people=8, effort="low")
    assert_ran_clean(copy)
