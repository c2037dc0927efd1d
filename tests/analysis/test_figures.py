"""Which figures a report or an export shows, and what their captions claim."""

import pandas as pd
import pytest

from eegauth_lib import evaluation
from eegauth_lib.plots.printing import as_figure
from eegauth_lib.study.report import tables
from eegauth_lib.study.report.page import study_contents
from tests.support.simulated_scores import Population

BARE = {"simulated": True, "seed": 0, "source": "scores.csv"}


def simulated(n_people, models=("one", "two")):
    return pd.concat(
        [
            Population(eer=0.1).sample(n_people, 4, noise_seed=seed).assign(model=model)
            for seed, model in enumerate(models)
        ],
        ignore_index=True,
    )


@pytest.fixture(autouse=True)
def without_the_main_tables(monkeypatch):
    monkeypatch.setattr(tables, "study_tables", lambda *_: {})


def figures_of(scores):
    return study_contents(scores, pd.DataFrame(), BARE).figures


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
    figures = figures_of(evaluation.read_scores(file, "scores.csv"))
    assert {name.split(":")[0] for name in figures} == {"det", "roc", "scores", *expected.split()}
    assert ("threshold" in figures["scores:one"].caption) == ("threshold" in columns)
    as_figure(figures["scores:one"].plot)
