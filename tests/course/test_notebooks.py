"""Every notebook has the course's shape."""

import re
from itertools import pairwise
from pathlib import Path

import nbformat
import papermill
import pytest

from eegauth_lib.course.catalogue import course_notebooks, read_notebook

NOTEBOOKS = course_notebooks()
REFERENCE = Path(__file__).parents[2] / "docs" / "reference"
[TEMPLATE] = course_notebooks([8])
LESSONS = [path for path in NOTEBOOKS if path != TEMPLATE]
every_lesson = pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
every_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def sources(path, cell_type):
    return [cell.source for cell in read_notebook(path).cells if cell.cell_type == cell_type]


def tagged(path, tag):
    return [cell for cell in read_notebook(path).cells if tag in cell.metadata.get("tags", [])]


def test_the_course_has_eleven_notebooks():
    assert [int(path.name[:2]) for path in NOTEBOOKS] == [0, 1, 2, 4, 3, 5, 9, 6, 7, 10, 8]
    assert set(NOTEBOOKS) == set(TEMPLATE.parent.glob("*.ipynb"))


def test_the_tour_and_each_last_link_follow_the_teaching_order():
    tour = "\n".join(sources(NOTEBOOKS[0], "markdown"))
    assert re.findall(r"(?m)^\| \[.*?\]\((.*?)\)", tour) == [path.name for path in NOTEBOOKS[1:]]
    for path, following in pairwise(NOTEBOOKS):
        links = re.findall(r"(?m)^Next: \[.*?\]\((.*?)\)", sources(path, "markdown")[-1])
        assert links == [following.name]


@every_notebook
def test_has_at_most_300_lines_of_code(path):
    assert sum(len(code.splitlines()) for code in sources(path, "code")) <= 300


@every_notebook
def test_assertions_are_folded_under_a_comment(path):
    for cell in read_notebook(path).cells:
        if cell.cell_type == "code" and re.search(r"(?m)^\s*(assert |np\.testing\.)", cell.source):
            assert cell.metadata.get("jupyter", {}).get("source_hidden"), cell.source
            assert cell.source.startswith("# ")


@pytest.mark.parametrize("path", NOTEBOOKS[1:], ids=lambda path: path.stem)
def test_the_tour_gives_its_title_and_time(path):
    opening = sources(path, "markdown")[0]
    link = f"[{opening.splitlines()[0].removeprefix('# ')}]({path.name})"
    minutes = re.search(r"about (\d+) minutes", opening)[1]
    tour = "\n".join(sources(NOTEBOOKS[0], "markdown"))
    assert re.search(rf"\| {re.escape(link)} \|.*\| {minutes} \|", tour)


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


def test_the_template_uses_only_names_in_the_reference():
    listed = "".join(page.read_text(encoding="utf-8") for page in REFERENCE.glob("*.md"))
    code = "\n".join(sources(TEMPLATE, "code"))
    used = set(re.findall(r"\b(?:evaluation|plots)\.([\w.]+)\(", code))
    for names in re.findall(r"from eegauth_lib\S* import (.+)", code):
        used |= set(names.split(", ")) - {"evaluation", "plots"}
    assert len(used) > 10 and not [name for name in used if f".{name}\n" not in listed]


@every_notebook
def test_links_lead_to_notebooks(path):
    links = re.findall(r"\]\(([^)]+\.ipynb)\)", "\n".join(sources(path, "markdown")))
    assert set(links) <= {notebook.name for notebook in NOTEBOOKS}
