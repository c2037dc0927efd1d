"""`eegauth homework`, and the checks in the students' copy."""

import nbformat
import papermill
import pytest

from eegauth_lib import InputError
from eegauth_lib.cli import main
from eegauth_lib.course.catalogue import course_notebooks, exercises_of, read_notebook
from eegauth_lib.course.execute import execute_notebook
from eegauth_lib.course.homework import STUB, read_students
from eegauth_lib.datasets import SimulatedCohort


def parameter(path, name):
    return papermill.inspect_notebook(str(path))[name]["default"]


def test_the_copy_has_no_solution_and_a_check_for_each_exercise(tmp_path):
    assert main(["homework", "--out", str(tmp_path)]) == 0
    for original in course_notebooks():
        copy = read_notebook(tmp_path / original.name)
        exercises = exercises_of(read_notebook(original))
        nbformat.validate(copy)
        text = "\n".join(cell.source for cell in copy.cells)
        assert not any(part in text for part in ("# Solution", "answer(", "<summary>Answer"))
        marks = [cell.metadata.nbgrader for cell in copy.cells if "nbgrader" in cell.metadata]
        assert [(m.solution, m.grade) for m in marks] == [(1, 0), (0, 1)] * len(exercises)
        assert len({mark.grade_id for mark in marks}) == len(marks)


def test_a_check_passes_the_right_answer_and_no_other(tmp_path):
    """The checks run the solutions, so this is also the tour on few people and another seed."""
    options = "--only", "0", "--effort", "low", "--people", "8", "--seed", "3"
    main(["homework", "--out", str(tmp_path), *options])
    notebook = read_notebook(file := tmp_path / "00-tour.ipynb")
    own = "accuracy = impostor.size / (impostor.size + genuine.size)"
    answers = [own, "chance, even = 0.634, 69", "nearest_far = 0.5"]
    for cell in notebook.cells:
        if STUB in cell.source:
            cell.source = cell.source.replace(STUB, answers.pop(0))
    nbformat.write(notebook, file)
    assert "nearest_far is not right yet" in execute_notebook(file, tmp_path / "run.ipynb")
    shown = (tmp_path / "run.ipynb").read_text(encoding="utf-8")
    assert shown.count("is <strong>right") == 2 and "<summary>" not in shown
    assert '"name": "stderr"' not in shown


def test_each_student_keeps_a_seed_of_their_own_and_their_work(tmp_path, capsys):
    def seeds(names, out):
        (tmp_path / "list.txt").write_text("\n".join(names))
        options = "--only", "3", "--students", str(tmp_path / "list.txt")
        assert main(["homework", "--out", str(tmp_path / out), *options]) == 0
        return [parameter(tmp_path / out / name / "03-kl-bound.ipynb", "seed") for name in names]

    ann, bob = seeds(["ann", "007"], "first")
    assert ann != bob and seeds(["007", "cy"], "second")[0] == bob
    (work := tmp_path / "first" / "ann" / "03-kl-bound.ipynb").write_text("my work")
    assert main(["homework", "--out", str(work.parent)]) == 2
    assert work.read_text() == "my work" and "exists already" in capsys.readouterr().err


def test_the_copy_does_not_show_the_lecturer_s_folders(tmp_path):
    SimulatedCohort(n_people=2, n_runs=1, n_trials=2).save(data := tmp_path / "private" / "pilot")
    main(["homework", "--out", str(tmp_path / "out"), "--data", str(data), "--only", "0"])
    assert parameter(file := tmp_path / "out" / "00-tour.ipynb", "data") == '"pilot"'
    assert "private" not in file.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "text",
    [
        "ann\n007\n",
        "\ufeffName\r\n\r\n ann \r\n007\r\n",
        "Spring term\n\nName;Student ID;Mark\nAnn A;ann;1,5\nB B;007;2,0\n;;\n",
    ],
)
def test_a_class_list_as_people_save_it(tmp_path, text):
    (tmp_path / "list.csv").write_text(text, encoding="utf-8", newline="")
    assert read_students(str(tmp_path / "list.csv")) == ["ann", "007"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ann\nANN", "twice"),
        ("ann\n../up", "cannot name a folder"),
        ("a,b\nc,d", "several columns"),
    ],
)
def test_a_faulty_class_list_is_explained(tmp_path, text, cause):
    (tmp_path / "list.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_students(str(tmp_path / "list.csv"))
