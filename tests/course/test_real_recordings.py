"""The notebooks run on real recordings."""

import os

import pytest

from eegauth_lib.course.catalogue import course_notebooks
from eegauth_lib.course.execute import execute_notebook

NOTEBOOKS = {int(path.name[:2]): path for path in course_notebooks()}
#: The notebooks to run on each cohort. EEGAUTH_TEST_ALL_COHORTS=1 tries every pair.
COHORTS = {"eegmmidb": {1}, "imagined-words": {4}, "multi-day": {2, 6, 7}}
#: All the others run on muse, but for notebook 3, which reads no data.
COHORTS["muse"] = set(NOTEBOOKS).difference({3}, *COHORTS.values())


@pytest.mark.parametrize(
    ("number", "cohort"),
    [
        # The runs on one cohort share a worker, and so its features.
        pytest.param(number, cohort, marks=pytest.mark.xdist_group(f"course-{cohort}"))
        for cohort, usual in COHORTS.items()
        for number in NOTEBOOKS
        if number in usual or os.environ.get("EEGAUTH_TEST_ALL_COHORTS")
    ],
)
def test_runs_on_real_recordings(number, cohort, real_data, tmp_path, assert_ran_clean):
    copy = tmp_path / NOTEBOOKS[number].name
    execute_notebook(NOTEBOOKS[number], copy, data=str(real_data / cohort), people=8, effort="low")
    assert_ran_clean(copy)
