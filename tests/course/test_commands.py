"""The guards around running and copying the course, and papermill's traps."""

import json

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from eegauth_lib import InputError
from eegauth_lib.cli import main
from eegauth_lib.course.catalogue import copy_course, course_notebooks, read_notebook
from eegauth_lib.course.execute import execute_notebook
from eegauth_lib.datasets import SimulatedCohort


def small_notebook(path, code, tags=("parameters",)):
    cells = [
        new_markdown_cell("# 0 · Small\n\nA lead."),
        new_code_cell(
            "data = ''\npeople = 1\nseed = 0\neffort = ''", metadata={"tags": list(tags)}
        ),
        new_code_cell(code),
    ]
    kernel = {"name": "python3", "language": "python", "display_name": "Python 3"}
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)
    return path


@pytest.fixture
def small_course(tmp_path, monkeypatch):
    """Stands in for the course, with one notebook that fails unless its seed is 0."""
    (folder := tmp_path / "originals").mkdir()
    small_notebook(folder / "00-small.ipynb", "assert seed == 0, 'not so'\nprint(data)")
    monkeypatch.setattr("eegauth_notebooks.__file__", str(folder / "__init__.py"))
    monkeypatch.chdir(tmp_path)
    return folder


@pytest.fixture
def recordings(tmp_path):
    return SimulatedCohort(n_people=1, n_runs=1, n_trials=2).save(tmp_path / "recordings").parent


def test_copying_keeps_a_readers_work_and_restores_what_is_missing(tmp_path):
    edited, deleted, *_ = copy_course(tmp_path / "mine")
    edited.write_text("my work")
    deleted.unlink()
    assert copy_course(tmp_path / "mine") == [deleted]
    assert edited.read_text() == "my work"
    assert deleted.read_bytes() == course_notebooks()[1].read_bytes()


def test_an_unknown_parameter_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"no parameter peple.*data, people, seed, effort"):
        execute_notebook(course_notebooks()[0], tmp_path / "copy.ipynb", peple=3)


def test_a_missing_parameters_tag_is_refused(tmp_path):
    notebook = small_notebook(tmp_path / "untagged.ipynb", "", tags=())
    with pytest.raises(InputError, match="sets: nothing"):
        execute_notebook(notebook, tmp_path / "copy.ipynb", seed=1)


def test_the_users_own_python3_kernel_is_not_used(tmp_path, monkeypatch):
    (kernel := tmp_path / "kernels" / "python3").mkdir(parents=True)
    spec = {
        "argv": [str(tmp_path / "no-such-python")],
        "display_name": "Other",
        "language": "python",
    }
    (kernel / "kernel.json").write_text(json.dumps(spec))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    notebook = small_notebook(tmp_path / "small.ipynb", "import eegauth_lib")
    assert execute_notebook(notebook, tmp_path / "copy.ipynb") is None


def test_a_kernel_that_dies_is_a_failure_and_no_crash(tmp_path):
    notebook = small_notebook(tmp_path / "small.ipynb", "import os\nos._exit(1)")
    assert "fewer people" in execute_notebook(notebook, tmp_path / "copy.ipynb")


def test_copies_find_their_data_from_any_folder(small_course, recordings, tmp_path):
    out = tmp_path / "week {1}"
    assert main(["notebooks", "--data", "recordings", "--out", out.name]) == 0
    [printed] = read_notebook(out / "00-small.ipynb").cells[-1].outputs
    assert printed.text.strip() == str(recordings.resolve())


def test_a_failed_notebook_is_reported_and_kept(small_course, tmp_path, capsys):
    assert main(["notebooks", "--out", "out", "--seed", "1"]) == 1
    assert "00-small.ipynb: cell 3 raised AssertionError: not so" in capsys.readouterr().err
    assert "AssertionError: not so" in (tmp_path / "out" / "00-small.html").read_text("utf-8")


def test_a_readers_copy_is_replaced_only_when_asked(small_course, tmp_path, capsys):
    [mine] = copy_course(tmp_path / "mine")
    mine.write_text("my work")
    assert main(["notebooks", "--out", "mine"]) == 2
    assert "--overwrite" in capsys.readouterr().err
    assert mine.read_text() == "my work"
    assert main(["notebooks", "--out", "mine", "--overwrite"]) == 0
    assert read_notebook(mine).cells[-1].outputs


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", "originals", "--overwrite"], "the course's originals"),
        (["--out", "recordings/out", "--data", "recordings"], "data folder"),
        (["--out", "recordings/out", "--data", "recordings/recordings.csv"], "data folder"),
        (["--out", "out", "--data", "nowhere"], "does not exist"),
        (["--out", "out", "--only", "9"], "no notebook 9"),
        (["--out", "out", "--people", "0"], "--people"),
    ],
)
def test_faults_are_found_before_anything_is_written(
    arguments, message, small_course, recordings, tmp_path, capsys
):
    before = set(tmp_path.rglob("*"))
    assert main(["notebooks", *arguments]) == 2
    assert message in capsys.readouterr().err
    assert set(tmp_path.rglob("*")) == before
