"""Which figures a report or an export shows, and what their captions claim."""

import holoviews as hv
import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from eegauth_lib import evaluation
from eegauth_lib.plots.printing import as_figure
from eegauth_lib.plots.style import given_options
from eegauth_lib.study.report.page import study_contents
from tests.support.simulated_scores import Population

BARE = {"simulated": True, "seed": 0, "source": "scores.csv"}
STUDY = BARE | {"protocol": "strangers", "gap": "days", "trial_seconds": 4}


def simulated(n_people, models=("one", "two")):
    return pd.concat(
        [
            Population(eer=0.1).sample(n_people, 4, noise_seed=seed).assign(model=model)
            for seed, model in enumerate(models)
        ],
        ignore_index=True,
    )


def figures_of(scores, info=STUDY):
    return study_contents(scores, evaluation.summarise(scores, resamples=20), info).figures


def dots_of(figure, model):
    [dots] = [
        each
        for each in figure.plot
        if isinstance(each, hv.Scatter | hv.Points) and each.label == model
    ]
    return dots


def ticks_of(figure):
    return [label for _, label in given_options(figure.plot)["xticks"]]


def over_days(scores):
    day = 2 + scores["trial"] % 2
    return scores.assign(day=day, delay=86_400.0 * day**2)


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ("label", ""),
        ("label threshold trial", ""),
        ("claimed actual", "menagerie"),
        ("claimed actual trial", "menagerie cmc"),
        ("claimed actual threshold", "menagerie errors matrix"),
    ],
)
def test_a_score_file_gets_the_figures_that_its_columns_support(columns, expected):
    scores = simulated(40)
    scores["label"] = (scores["kind"] == "genuine").astype(int)
    file = scores[["model", "score", *columns.split()]].to_csv(index=False).encode()
    figures = figures_of(evaluation.read_scores(file, "scores.csv"), BARE)
    assert {name.split(":")[0] for name in figures} == {"det", "roc", "scores", *expected.split()}
    assert ("threshold" in figures["scores:one"].caption) == ("threshold" in columns)
    assert ("operating point" in figures["det"].caption) == ("threshold" in columns)
    as_figure(figures["scores:one"].plot)


def test_a_model_keeps_its_look_where_another_is_absent():
    scores = over_days(simulated(9))
    is_first = scores["model"] == "one"
    scores.loc[is_first, "delay"] = np.nan
    scores.loc[is_first & (scores["kind"] != "genuine"), "trial"] += 1000  # so it has no ranks
    figures = figures_of(scores)
    seen = set()
    for name in ("det", "roc", "cmc", "delay", "day", "seconds"):
        assert ("one" in {each.label for each in figures[name].plot}) != (name in ("cmc", "delay"))
        look = given_options(dots_of(figures[name], "two"))
        seen.add((look["color"], look["marker"]))
        curves = [each for each in figures[name].plot if isinstance(each, hv.Curve)]
        assert all(given_options(c)["line_dash"] == "dashed" for c in curves if c.label == "two")
    assert len(seen) == 1


def test_the_det_plot_marks_the_decisions_that_were_made():
    scores = simulated(12, ["one"])
    scores["threshold"] = np.where(scores["trial"] % 2, 1.0, 2.0)
    scores["accepted"] = scores["score"] >= scores["threshold"]
    passed = scores.groupby("kind", observed=True)["accepted"].mean()
    figure = figures_of(scores)["det"]
    expected = norm.ppf([passed["stranger"], 1 - passed["genuine"]])
    np.testing.assert_allclose(dots_of(figure, "one").array(), [expected])
    assert "several thresholds" in figure.caption


def test_each_days_point_is_the_eer_of_that_days_attempts():
    scores = over_days(simulated(9, ["one"]))
    figures = figures_of(scores)
    eers = [100 * evaluation.ScoreIndex(rows).roc.eer for _, rows in scores.groupby("day")]
    np.testing.assert_allclose(dots_of(figures["day"], "one")["y"], eers)
    assert all("same people" in figures[name].caption for name in ("day", "delay", "seconds"))


def test_as_many_people_are_not_called_the_same_people():
    scores = over_days(simulated(10, ["one"]))
    figures = figures_of(scores[scores["actual"].cat.codes % 2 == scores["day"] % 2])
    assert all("Not everyone" in figures[name].caption for name in ("day", "delay"))


def test_a_point_says_how_many_people_it_holds():
    scores = over_days(simulated(9, ["one"]))
    figures = figures_of(scores[(scores["actual"] != "P0000") | (scores["day"] == 2)])
    assert ticks_of(figures["day"]) == ["2\nn=9", "3\nn=8"]
    assert ticks_of(figures["seconds"]) == ["4\nn=9", "8\nn=9", "12\nn=8"]
    assert "Not everyone" in figures["seconds"].caption


def test_figures_with_nothing_to_show_are_left_out():
    flawless = simulated(39, ["one"]).assign(day=2, delay=600.0, threshold=50)
    flawless["accepted"] = flawless["kind"] == "genuine"
    flawless["score"] += 100 * flawless["accepted"]
    assert set(figures_of(flawless[flawless["trial"] % 4 == 0])) == {"det", "roc", "scores:one"}
