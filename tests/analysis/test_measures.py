import shutil

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import top_k_accuracy_score

from eegauth_lib import InputError, evaluation, load_trials, run_study
from eegauth_lib.constants import FLOOR_SCORE
from eegauth_lib.evaluation.bootstrap import with_adjusted_p
from tests.support.simulated_scores import Population


def test_the_cmc_is_scikit_learns_top_k_accuracy():
    scores = Population(eer=0.3).sample(9, 20)
    curve, matrix = evaluation.cmc(scores), scores["score"].to_numpy().reshape(-1, 9)
    expected = [top_k_accuracy_score(np.arange(180) // 20, matrix, k=k) for k in range(1, 9)]
    assert curve["rate"].tolist() == pytest.approx([*expected, 1])
    assert evaluation.summarise(scores, resamples=10)["rank_1"].item() == expected[0]


def test_ties_and_unusable_probes_identify_nobody():
    scores = Population().sample(3, 1).assign(score=[FLOOR_SCORE, -1, -1, 5, 5, 0, 0, 0, 9])
    assert evaluation.cmc(scores)["rate"].tolist() == pytest.approx([1 / 3, 2 / 3, 2 / 3])
    with pytest.raises(InputError, match="`trial` column"):
        evaluation.cmc(scores.drop(columns="trial"))


def test_a_pairs_figures_do_not_depend_on_what_else_is_compared():
    indexes = {
        name: evaluation.ScoreIndex(Population(eer).sample(n_people, 10, 0, noise))
        for noise, (name, eer, n_people) in enumerate(
            [("a", 0.1, 12), ("b", 0.15, 12), ("c", 0.1, 20)]
        )
    }
    alone, among = evaluation.compare({k: indexes[k] for k in "ab"}), evaluation.compare(indexes)
    same = alone.columns.drop(["p_adjusted", "distinguishable"])
    pd.testing.assert_frame_equal(alone[same], among[same][:3])
    assert (among["distinguishable"] == (among["p_adjusted"] < 0.05)).all()
    assert (among["p_adjusted"][:3] >= alone["p_adjusted"]).all()


def test_holms_correction_by_hand():
    table = pd.DataFrame(
        {"measure": ["eer"] * 4 + ["far"], "p_value": [0.04, 0.01, 0.03, 0.6, 0.2]}
    )
    assert with_adjusted_p(table)["p_adjusted"].tolist() == pytest.approx(
        [0.09, 0.04, 0.09, 0.6, 0.2]
    )


def test_p_values_of_equal_models_are_not_too_small():
    def p_value(seed):
        pair = {
            str(n): evaluation.ScoreIndex(Population(0.1).sample(12, 10, seed, n)) for n in (0, 1)
        }
        return evaluation.compare(pair, resamples=200)["p_value"][0]

    assert (
        stats.binomtest(sum(p_value(seed) < 0.1 for seed in range(60)), 60, 0.1, "greater").pvalue
        > 0.05
    )


@pytest.fixture(scope="module")
def labelled(saved_cohort, tmp_path_factory):
    """With a room for each recording, and each person's sex and name."""
    folder = shutil.copytree(saved_cohort, tmp_path_factory.mktemp("labelled") / "cohort")
    table = pd.read_csv(folder / "recordings.csv")
    table.assign(Room=["lab", "LAB", "hall", "lab"] * 4, score="x").to_csv(
        folder / "recordings.csv", index=False
    )
    rows = [f"sub-sim0{n}\t{'FM'[n % 2]}\tName {n}" for n in range(1, 9)]
    (folder / "participants.tsv").write_text("\n".join(["participant_id\tsex\tname", *rows]))
    return folder


def study_of(source, **options):
    return run_study(source, "psd-svm", resamples=10, jobs=1, **options)


@pytest.fixture(scope="module")
def study(labelled):
    return study_of(labelled)


@pytest.mark.parametrize("column", ["task", "room", "Sex", "day"])
def test_a_subgroups_figures_are_those_of_its_rows(study, column):
    scores = study.scores
    table, column = evaluation.summarise(scores, by=column, resamples=10), column.lower()
    assert list(table.columns[:2]) == ["model", column] and set(table[column]) == set(
        scores[column]
    )
    for row in table.to_dict("records"):
        rows = scores[scores[column] == row[column]]
        genuine, strangers = (
            rows["score"][rows["kind"] == kind] for kind in ("genuine", "stranger")
        )
        assert row["eer"] == evaluation.eer(genuine, strangers)


def test_a_subgroup_without_strangers_has_counts_and_no_rates(study):
    table = evaluation.summarise(study.scores, by="kind", resamples=10).set_index("kind")
    counts = study.scores["kind"].value_counts()
    assert table.loc["genuine"].dropna().tolist() == ["psd-svm", counts["genuine"], 0]
    assert table.loc["enrolled", "n_impostor"] == 0


def test_a_column_that_singles_people_out_stays_out_of_the_study_unless_asked_for(
    labelled, study, tmp_path
):
    assert set(load_trials(labelled).table["room"]) == {"lab", "hall"}
    study.save(tmp_path)
    assert not any(b"Name 1" in path.read_bytes() for path in tmp_path.iterdir())
    assert study.scores.groupby("actual")["sex"].first()["sim01"] == "M"
    assert set(study.scores["own score"]) == {"x"}
    assert len(evaluation.read_scores(tmp_path / "scores.parquet")) == len(study.scores)
    with pytest.raises(InputError, match="Choose from session, run, task, day"):
        evaluation.summarise(study.scores, by="name")
    assert "Name 1" in set(study_of(labelled, by="name").scores["name"])


def test_a_faulty_participants_table_costs_only_its_labels(labelled, tmp_path):
    folder = shutil.copytree(labelled, tmp_path / "copy")
    (folder / "participants.tsv").write_text("participant_id\tsex\nsim01\tF\nSIM01\tM\n")
    trials = load_trials(folder)
    assert "sex" not in trials.table and "lists SIM01 twice" in " ".join(trials.notes)


def test_the_delay_is_by_the_clock_and_groups_the_errors(three_days):
    table = three_days.table
    days = table["session"].map({"1": 0, "2": 1, "3": 40})
    start = pd.Timestamp("2024-03-01 10:00") + pd.to_timedelta(days, "D")
    dated = type(three_days)(**vars(three_days) | {"table": table.assign(start=start)})
    scores = study_of(dated).scores
    genuine, last = scores.query("kind == 'genuine'"), table["onset"].max()
    expected = (
        genuine["session"].astype(str).map({"2": 1, "3": 40}) * 86_400 + genuine["onset"] - last
    )
    np.testing.assert_allclose(genuine["delay"], expected)
    by_delay = evaluation.error_by_delay(scores, resamples=10)
    assert by_delay["delay"].tolist() == ["12 hours to 2 days", "over 30 days"]
    assert by_delay["frr"].tolist() == pytest.approx(
        (1 - genuine.groupby("session")["accepted"].mean()).tolist()
    )
    assert evaluation.error_by_delay(study_of(three_days).scores).empty
