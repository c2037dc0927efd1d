import numpy as np
import pytest
from scipy.signal import lfilter
from sklearn.metrics import roc_auc_score

from eegauth_lib import InputError, evaluation, load_trials, plots, run_study


@pytest.fixture(scope="module")
def study():
    """Twelve people who are one noise process, with 9 to 90 trials each."""
    rng = np.random.default_rng(0)
    counts = rng.permutation(np.geomspace(9, 90, 12).round().astype(int))
    X = 5e-6 * lfilter([1], [1, -0.9], rng.standard_normal((counts.sum(), 4, 640)))
    trials = load_trials(X, subject=np.repeat(list("abcdefghijkl"), counts), sfreq=160)
    return run_study(trials, ["vubm", "psd-svm"], jobs=1)


def test_people_who_differ_only_in_their_amount_of_data_give_chance(study):
    assert study.summary["eer"].between(0.46, 0.54).all()
    assert (study.summary["eer_low"] < 0.5).all() and (study.summary["eer_high"] > 0.5).all()
    assert study.summary["rank_1"].between(0.07, 0.15).all()  # of nine
    assert (study.summary["d_prime"].abs() < 0.15).all()
    pooled = evaluation.summarise(study.scores.drop(columns="probe_weight"))
    assert (pooled["eer"] < 0.46).all()


def test_every_person_counts_the_same_in_every_rate(study):
    rows = study.scores.query("model == 'vubm' and kind != 'enrolled'")
    rows = rows.assign(threshold=-0.2, accepted=rows["score"] >= -0.2)
    passing = rows.groupby(["kind", "claimed", "actual"], observed=True)["accepted"].mean()
    far, frr = passing["stranger"].mean(), 1 - passing["genuine"].mean()
    summary, roc = evaluation.summarise(rows).iloc[0], evaluation.ScoreIndex(rows).roc
    point = plots.OperatingPoint.stored(rows)
    assert 0.05 < far < 0.95
    assert [summary["far"], roc.far(-0.2), point.far] == pytest.approx([far] * 3)
    assert [summary["frr"], roc.frr(-0.2), point.frr] == pytest.approx([frr] * 3)
    is_genuine = rows["kind"] == "genuine"
    auc = roc_auc_score(is_genuine, rows["score"], sample_weight=rows["probe_weight"])
    assert summary["auc"] == pytest.approx(auc)


def test_scores_that_leave_their_study_keep_their_weights(study, tmp_path):
    study.scores.to_csv(tmp_path / "scores.csv", index=False)
    again = evaluation.summarise(evaluation.read_scores(tmp_path / "scores.csv"))
    assert again["eer"].tolist() == pytest.approx(study.summary["eer"].tolist())


def test_decisions_from_several_trials_give_chance_too(study):
    table = evaluation.error_by_duration(study.scores, 4, rules=(), decisions=study.decisions)
    assert table.query("1 < trials <= 5")["eer"].mean() == pytest.approx(0.5, abs=0.04)


def test_a_balanced_cohort_counts_every_attempt_once(small_study):
    assert (small_study.scores["probe_weight"] == 1).all()


def test_a_whole_weight_counts_as_so_many_attempts():
    rng = np.random.default_rng(0)
    genuine, impostor = rng.normal(1, 1, 50).round(1), rng.normal(0, 1, 80).round(1)
    times = rng.integers(1, 5, 50), rng.integers(1, 5, 80)
    repeated = np.repeat(genuine, times[0]), np.repeat(impostor, times[1])
    for measure in (evaluation.d_prime, evaluation.cllr, evaluation.min_cllr):
        assert measure(genuine, impostor, *times) == pytest.approx(measure(*repeated))
    weighted, plain = evaluation.Roc(genuine, impostor, *times), evaluation.Roc(*repeated)
    assert weighted.eer == pytest.approx(plain.eer)
    for far in (0, 0.03, 0.5, 1):
        assert weighted.threshold_at_far(far) == plain.threshold_at_far(far)


@pytest.mark.parametrize("use", [evaluation.summarise, evaluation.by_recording])
@pytest.mark.parametrize("column", ["score", "threshold"])
def test_decisions_that_contradict_their_scores_are_refused(small_study, use, column):
    scores = small_study.scores
    with pytest.raises(InputError, match="`accepted` contradicts"):
        use(scores.assign(**{column: scores[column] + 1}))
