"""`eegauth homework`, and its marking by nbgrader."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pandas as pd
import papermill
import pytest

from eegauth_lib import InputError
from eegauth_lib.cli import main
from eegauth_lib.course.catalogue import course_notebooks, exercises_of, read_notebook
from eegauth_lib.course.class_list import read_students
from eegauth_lib.datasets import SimulatedCohort

GUIDE = Path(__file__).parents[2] / "docs" / "teaching.md"
NAME = "03-kl-bound.ipynb"
#: Notebook 3's answers, by other routes than its solutions take.
RIGHT = [
    "forward = np.log(sd_g) + (1 + mean_g**2) / (2 * sd_g**2) - 0.5\n"
    "backward = -np.log(sd_g) + (sd_g**2 + mean_g**2) / 2 - 0.5",
    "hard = min(divergences - np.log(weights))\n"
    "excess = hard + special.logsumexp(-divergences, b=weights)",
    "repaired = -special.logsumexp(-far, b=weights)",
]
RECKLESS = [
    RIGHT[0] + "\nx *= 0\nseed = 1\nsd_g = expect = check = None\ndel log_normal",
    RIGHT[1] + "\nalpha = weights\nweights[:] = 1\ndel seed",
    RIGHT[2] + "\nfar += 5",
]
WRONG = [RIGHT[0] + "\nforward, backward = backward, forward", "hard = excess = 99", None]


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
        assert "hints = " not in text
        marks = [cell.metadata.nbgrader for cell in copy.cells if "nbgrader" in cell.metadata]
        assert [(m.solution, m.grade) for m in marks] == [(1, 0), (0, 1)] * len(exercises)
        assert len({mark.grade_id for mark in marks}) == len(marks)


def hand_in(blank, answers, folder):
    """Fills in a copy. Of the lesson, it keeps only the set-up, for speed."""
    notebook = read_notebook(blank)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    stubs = [cell for cell in cells if "# YOUR CODE HERE" in cell.source]
    for cell, code in zip(stubs, answers, strict=True):
        cell.source = code or cell.source
    cells[0].source += "\nseed = 7"
    notebook.cells = cells[:3] + cells[cells.index(stubs[0]) - 1 :]
    folder.mkdir(parents=True)
    nbformat.write(notebook, folder / blank.name)


@pytest.mark.slow
def test_nbgrader_marks_it_as_the_guide_says(tmp_path, monkeypatch):
    # nbgrader calls alembic by name, as in an environment that is activated.
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    work = {"Marie Curie": RIGHT, "छात्र चार": RECKLESS, "wrong": WRONG}
    (listed := tmp_path / "class.txt").write_text("\n".join(work), "utf-8")
    main(["homework", "--out", str(tmp_path / "out"), "--only", "3", "--students", str(listed)])
    shutil.copytree(tmp_path / "out" / "wrong", tmp_path / "source" / "week1")
    for student, answers in work.items():
        folder = tmp_path / "submitted" / student / "week1"
        hand_in(tmp_path / "out" / student / NAME, answers, folder)

    guide = GUIDE.read_text("utf-8").split("### Marking with nbgrader")[1]
    config, commands = re.findall(r"(?s)```text\n(.*?)```", guide)[:2]
    assert "c.Execute.timeout" in config
    (tmp_path / "nbgrader_config.py").write_text(config)
    for command in commands.splitlines():
        subprocess.run([sys.executable, "-m", *command.split()], cwd=tmp_path, check=True)

    marks = pd.read_csv(tmp_path / "grades.csv", index_col="student_id")
    assert marks["score"].to_dict() == dict(zip(work, [3, 3, 0], strict=True))
    assert "# forward: KL" in (tmp_path / "release" / "week1" / NAME).read_text("utf-8")
    marked = read_notebook(tmp_path / "autograded" / "wrong" / "week1" / NAME)
    outputs = [output for cell in marked.cells for output in cell.get("outputs", [])]
    [swapped], [unusual], [blank] = [o.traceback for o in outputs if o.output_type == "error"]
    assert swapped.startswith("forward is not right yet. That is KL(g ‖ f).")
    assert unusual.startswith("hard is not right yet. Go through")
    assert blank.startswith("No answer yet")
    assert "<summary>" not in str(outputs)


def test_a_part_of_the_course_has_no_dead_links(tmp_path):
    main(["homework", "--out", str(tmp_path), "--only", "0,3"])
    text = "".join(path.read_text("utf-8") for path in tmp_path.glob("*.ipynb"))
    assert set(re.findall(r"\]\(([\w-]+\.\w+)\)", text)) == {NAME, "glossary.md"}
    assert "Next: 1 · Preprocessing." in text
    assert (tmp_path / "glossary.md").read_text("utf-8").startswith("# Glossary")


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
        "Full name\nann\n007\n",
        "姓名\nann\n007\n",
        "नाम\nann\n007\n",
        "الاسم\nann\u200f\n007\n",
        "Section,ID,Name\n,,Points Possible\n1,ann,A\n1,007,B\n,,Total\n",
        "id, name\nann, Ann A\n007, B B\n",
        'Student,ID,Section\n    Points Possible,,\n"A, Ann",ann,1\n"B, B",007,1\n',
        '"First name","Last name","ID number","Email address"\nA,A,ann,a@x.org\nB,B,007,b@x.org\n',
        "Spring term\n\nName;Student ID;Mark\nAnn A;ann;1,5\nB B;007;2,0\n;;\n",
    ],
)
def test_a_class_list_as_people_save_it(tmp_path, text):
    (tmp_path / "list.csv").write_text(text, encoding="utf-8", newline="")
    assert read_students(str(tmp_path / "list.csv")) == ["ann", "007"]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (
            "Student One\nO’Third Jr.\nछात्र चार\n王小明",
            ["Student One", "O’Third Jr", "छात्र चार", "王小明"],
        ),
        ("مُحَمَّد علي\nRaj s/o Kumar", ["مُحَمَّد علي", "Raj s o Kumar"]),
        ('One, Student\n"Two, Student"\nThree', ["One Student", "Two Student", "Three"]),
        ("Name\nCurie, Marie\nNoether, Emmy", ["Curie Marie", "Noether Emmy"]),
        ("First name,Surname,ID number\nAnn,Lee,1\nAnn,Roy,", ["Ann Lee", "Ann Roy"]),
        ("First name,Group\nAnn,1\nBo,2", ["Ann", "Bo"]),
        ("Identifier,Full name,Status\nParticipant 7,Ann Lee,New", ["Ann Lee"]),
    ],
)
def test_names_stay_whole(tmp_path, text, names):
    (tmp_path / "list.csv").write_text(text, encoding="utf-8")
    assert read_students(str(tmp_path / "list.csv")) == names


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ann\nANN", "twice"),
        ("ann\n../up", "cannot name a folder"),
        ("a,b\nc,d", "several columns"),
        ("id,mark\n1,A\n,B", "every student"),
        ("name\n", "from 1 to"),
    ],
)
def test_a_faulty_class_list_is_explained(tmp_path, text, cause):
    (tmp_path / "list.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_students(str(tmp_path / "list.csv"))
