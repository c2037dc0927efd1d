from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eegauth_lib import InputError
from eegauth_lib.evaluation.protocols import gap, gaps, split

quick = settings(max_examples=25, deadline=None, derandomize=True)


def make_table(shapes):
    """`shapes` gives each person's (sessions, runs, trials)."""
    rows = [
        (f"p{person:02}", str(day + 1), str(run + 1), ("left", "right")[trial % 2], 4.0 * trial)
        for person, (days, runs, trials) in enumerate(shapes)
        for day, run, trial in np.ndindex(days, runs, trials)
    ]
    return pd.DataFrame(rows, columns=["subject", "session", "run", "task", "onset"])


@st.composite
def tables(draw):
    shape = st.tuples(st.integers(1, 3), st.integers(1, 4), st.integers(12, 16))
    table = make_table(draw(st.lists(shape, min_size=4, max_size=10)))
    return table.assign(usable=np.arange(len(table)) % draw(st.integers(4, 50)) > 0)


def people(table, rows):
    return set(table["subject"].iloc[rows])


@quick
@given(tables(), st.sampled_from(["strangers", "paper", "newcomers"]))
def test_split_property_nothing_fitted_is_a_probe_a_stranger_or_unusable(table, protocol):
    for fold in split(table, protocol):
        fitted = np.r_[fold.train, fold.join]
        assert not set(fitted) & set(fold.probes)
        assert people(table, fitted) == set(fold.enrolled) >= set(fold.claimed)
        assert not set(fold.enrolled) & set(fold.strangers)
        assert table["usable"].iloc[fitted].all()


@quick
@given(tables(), st.sampled_from(["strangers", "newcomers"]))
def test_split_property_probes_come_after_enrolment(table, protocol):
    position = pd.Series(range(len(table)), table["subject"])
    for fold in split(table, protocol):
        last_fitted = position.iloc[np.r_[fold.train, fold.join]].groupby("subject").max()
        first_probe = position.iloc[fold.probes].groupby("subject").min()
        assert (first_probe[last_fitted.index] > last_fitted).all()


@quick
@given(tables(), st.integers(0, 99))
def test_paper_property_each_trial_is_probed_once_in_balanced_folds(table, seed):
    folds = split(table, "paper", seed)
    assert sorted(np.concatenate([fold.probes for fold in folds])) == list(range(len(table)))
    counts = pd.concat(
        [table.iloc[f.probes].value_counts(["subject", "task", "usable"]) for f in folds], axis=1
    ).fillna(0)
    assert (counts.max(axis=1) - counts.min(axis=1) <= 1).all()


def test_paper_folds_follow_the_seed():
    table = make_table([(1, 3, 10)] * 2)
    first, again, other = (split(table, "paper", seed)[0].probes.tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_every_fourth_person_by_name_is_a_stranger():
    table = make_table([(1, 2, 3)] * 9).sort_values("subject", ascending=False, kind="stable")
    assert [fold.strangers for fold in split(table)] == [
        ("p00", "p04", "p08"),
        ("p01", "p05"),
        ("p02", "p06"),
        ("p03", "p07"),
    ]


def test_newcomers_rotate_through_fitting_joining_and_being_strangers():
    table = make_table([(1, 3, 4)] * 8)
    roles = Counter()
    for fold in split(table, "newcomers"):
        assert people(table, fold.join) == set(fold.claimed)
        roles.update((person, "fit") for person in people(table, fold.train))
        roles.update((person, "join") for person in fold.claimed)
        roles.update((person, "stranger") for person in fold.strangers)
    turns = {"fit": 2, "join": 1, "stranger": 1}
    assert roles == {(p, role): n for p in set(table["subject"]) for role, n in turns.items()}


@pytest.mark.parametrize(
    ("shape", "enrolment", "first_probe", "between"),
    [
        ((3, 2, 5), 10, 10, "days"),  # the first day
        ((1, 2, 5), 5, 5, "minutes"),  # at least one run
        ((1, 11, 5), 15, 15, "minutes"),  # runs 1 to 3, though "10" sorts before "2"
        ((1, 1, 30), 10, 13, "nothing"),  # a third, then a gap
    ],
)
def test_enrolment_is_the_earliest_part(shape, enrolment, first_probe, between):
    table = make_table([shape] * 4)
    own = np.prod(shape)
    fold = split(table)[1]
    assert fold.train[fold.train < own].tolist() == list(range(enrolment))
    assert fold.probes[fold.probes < own].tolist() == list(range(first_probe, own))
    assert gap(table) == between
    assert gap(table, "paper") == "nothing"


def test_the_gap_in_a_single_recording_outlasts_overlapping_trials():
    fold = split(make_table([(1, 1, 30)] * 4), trial_seconds=40)[1]
    assert fold.probes[0] == 19  # the last enrolment trial lasts from 36 s to 76 s


def test_files_that_share_a_run_are_kept_whole():
    table = make_table([(1, 1, 12)] * 4)
    table["recording"] = table.index // 4
    fold = split(table)[1]
    assert not set(table["recording"][fold.train]) & set(table["recording"][fold.probes])
    assert gap(table) == "minutes"


def test_a_mixed_cohort_claims_no_one_gap():
    table = make_table([(2, 1, 4)] * 3 + [(1, 2, 4)])
    assert Counter(gaps(table).values()) == {"days": 3, "minutes": 1}
    assert gap(table) == "mixed"


def test_someone_who_cannot_enrol_is_still_a_stranger():
    table = make_table([(1, 3, 4)] * 5)
    table["usable"] = (table["subject"] != "p04") | (table["run"] != "1")
    folds = split(table)
    assert ["p04" in people(table, fold.probes) for fold in folds] == [True, False, False, False]
    assert not any("p04" in fold.enrolled for fold in folds)


@pytest.mark.parametrize(
    ("shapes", "protocol", "message"),
    [
        ([(1, 3, 5)] * 3, "strangers", "at least 4 people.*has 3"),
        ([(1, 3, 5)] * 3, "newcomers", "at least 4 people"),
        ([(1, 3, 5)], "paper", "at least 2 people"),
        ([(1, 3, 5), (1, 1, 4)], "paper", "5 usable trials each.*p01"),
        ([(1, 3, 5)] * 3 + [(1, 1, 2)], "strangers", "2 usable trials to enrol.*p03"),
        ([(1, 3, 5)] * 4, "loocv", "Choose from strangers, paper, newcomers"),
    ],
)
def test_a_cohort_that_is_too_small_is_told_what_is_needed(shapes, protocol, message):
    with pytest.raises(InputError, match=message):
        split(make_table(shapes), protocol)
