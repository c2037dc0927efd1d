"""A user's column goes into a study only as far as it sorts people into groups."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from eegauth_lib import run_study
from eegauth_lib.study.splitting import labelled_timeline


def labelled(trials, values):
    people = pd.factorize(trials.table["subject"])[0]
    return replace(trials, table=trials.table.assign(mine=np.array(values, object)[people]))


def kept(trials, values, by=()):
    """Each person's value as a study would store it, or None if the column stays out."""
    timeline = labelled_timeline(labelled(trials, values), by)
    return timeline.groupby("subject")["mine"].first().tolist() if "mine" in timeline else None


@pytest.mark.parametrize(
    "missing",
    ["n/a", " N/A ", "n.a.", "", "-", "?", "NULL", None, np.nan, pd.NA, "not given", "keine", -999],
)
def test_addresses_stay_out_whatever_stands_for_a_missing_one(small_trials, missing):
    assert kept(small_trials, ["a@x.org", "b@x.org", *[missing] * 4]) is None


def test_an_address_that_two_people_share_is_no_group(small_trials):
    assert kept(small_trials, ["we@x.org", "we@x.org", "n/a", "n/a", "-", "-"]) is None


@pytest.mark.parametrize(
    ("values", "stored"),
    [
        (["F", "M", "F", "M", "F", "M"], ["F", "M", "F", "M", "F", "M"]),
        (["F", "M", "F", "M", "F", "n/a"], ["F", "M", "F", "M", "F", "n/a"]),
        (["a@x.org", *["keine"] * 5], ["(withheld)", *["keine"] * 5]),
        (["A", "A", "B", "B", "Ada's tutor", "B"], ["A", "A", "B", "B", "(withheld)", "B"]),
    ],
)
def test_groups_stay_without_any_value_that_is_one_persons(small_trials, values, stored):
    assert kept(small_trials, values) == stored
    assert kept(small_trials, values, by=["mine"]) == values


def test_no_file_of_a_study_holds_an_address(small_trials, tmp_path):
    trials = labelled(small_trials, ["a@x.org", *["declined"] * 5])
    run_study(trials, "psd-svm", resamples=10, jobs=1, out=tmp_path)
    assert set(pd.read_parquet(tmp_path / "scores.parquet")["mine"].cat.categories) == {
        "(withheld)",
        "declined",
    }
    assert not any(b"a@x.org" in path.read_bytes() for path in tmp_path.iterdir())


def test_a_column_may_have_any_name(small_trials):
    names = ["fit", "length", "enrolled_at", "is_enrolled", "is_recorded", "index"]
    table = labelled(small_trials, ["good", "poor"] * 3).table
    trials = replace(small_trials, table=table.assign(**dict.fromkeys(names, table["mine"])))
    enrols = table["run"] == table["run"][0]
    study = run_study(trials, "psd-svm", folds=[(enrols, ~enrols)], resamples=10, jobs=1)
    theirs = dict(zip(table["subject"], table["mine"], strict=True))
    for rows in (study.scores, study.decisions):
        for name in names:
            assert rows[name].tolist() == [theirs[person] for person in rows["actual"]]
