"""Every exercise is fair: its own numbers for each student, and hints that are true."""

import re
from functools import cache
from itertools import combinations

import numpy as np
import pytest

from eegauth_lib.course import check, exercise_rng
from eegauth_lib.course.catalogue import course_notebooks, exercises_of, read_notebook
from eegauth_lib.course.class_list import seed_of
from eegauth_lib.course.exercises import is_near, solve

SEEDS = [0, *(seed_of(f"student-{number}", 0) for number in range(19))]
CELLS = {
    (int(path.name[:2]), number): cells
    for path in course_notebooks()
    for number, cells in enumerate(exercises_of(read_notebook(path)), 1)
}
every_exercise = pytest.mark.parametrize("key", CELLS, ids=lambda key: "nb{:02}-{}".format(*key))


@cache
def solved(key):
    """For each seed, the answers and the hints. Also the tolerances."""
    rows = []
    for seed in SEEDS:
        ours, wanted = solve(*key, seed)
        rows.append(({name: float(ours[name]) for name in wanted}, ours["hints"]))
    return rows, wanted


def mark(key, seed, **answers):
    exercise_rng(*key, seed)
    exec("check(*key)", {"check": check, "key": key, **answers})


@every_exercise
def test_the_numbers_come_from_the_seed(key):
    numbers, task, _ = CELLS[key]
    assert numbers.source.startswith("# Your numbers")
    assert "exercise_rng({}, {}, seed)".format(*key) in numbers.source
    assert all(line.startswith("#") for line in task.source.splitlines())


@every_exercise
def test_the_numbers_use_no_definition_that_a_student_may_have_replaced(key):
    for cell in read_notebook(*course_notebooks([key[0]])).cells:
        if "definitions" in cell.metadata.get("tags", []):
            for name in re.findall(r"(?m)^(?:def )?(\w+)(?:\(| = )", cell.source):
                assert not re.search(rf"\b{name}\b", CELLS[key][0].source)


@every_exercise
def test_a_classmates_answers_are_seldom_right(key):
    rows, wanted = solved(key)
    assert wanted and all(np.isfinite(list(answers.values())).all() for answers, _ in rows)
    alike = [
        all(is_near(mine[name], theirs[name], wanted[name]) for name in wanted)
        for (mine, _), (theirs, _) in combinations(rows, 2)
    ]
    assert np.mean(alike) <= 0.1


@every_exercise
def test_the_usual_mistakes_are_told_from_the_answer(key):
    rows, wanted = solved(key)
    assert {name for name, *_ in rows[0][1]} == set(wanted)
    passed = [
        [is_near(mistaken, answers[name], wanted[name]) for name, mistaken, _ in hints]
        for answers, hints in rows
    ]
    assert (np.mean(passed, axis=0) <= 0.1).all()


@every_exercise
def test_the_check_passes_the_answer_and_explains_each_mistake(key):
    rows, wanted = solved(key)
    answers, hints = rows[0]
    mark(key, SEEDS[0], **answers)
    for name, mistaken, hint in hints:
        if not is_near(mistaken, answers[name], wanted[name]):
            with pytest.raises(AssertionError) as error:
                mark(key, SEEDS[0], **answers | {name: mistaken})
            assert str(error.value) == f"{name} is not right yet. {hint}"


def test_a_copy_of_an_earlier_release_is_told_so(monkeypatch):
    """Its checks are the same calls, but no cell has drawn numbers before them."""
    monkeypatch.setattr("eegauth_lib.course.exercises._seeds", {})
    with pytest.raises(AssertionError, match=r"^Not marked.*take a new copy"):
        exec("check(3, 2)", {"check": check, "widest": np.log(4)})


@pytest.mark.parametrize("value", [None, "many", [1, 2], [[1], [2, 3]], np.mean])
def test_an_answer_that_is_no_number_gets_a_sentence(value):
    with pytest.raises(AssertionError, match="one plain number"):
        mark((0, 1), 0, accuracy=value)
