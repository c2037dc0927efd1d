"""Each card's answer against a count of the scores, and what a saved plot says of itself."""

import re

import pandas as pd
import pytest
from eegauth_dashboard import show
from eegauth_dashboard.parts.markup import rate
from eegauth_dashboard.sources import Source
from matplotlib import font_manager
from sklearn.metrics import roc_auc_score

from tests.support.dashboard_driver import as_study, simulated_scores
from tests.support.texts import file_of, words_of


def said(dashboard):
    return words_of(dashboard.__panel__())


def lettering(dashboard, plot):
    """The text of a saved plot."""
    drawing = file_of(dashboard, f"{plot}.svg").read().decode()
    return " ".join(re.findall(r">([^<]+)</text>", drawing))


def test_a_rate_has_two_decimals_unless_it_needs_more():
    rates = 0, 0.00004, 0.0123, 0.25, 0.99996, 1
    assert [*map(rate, rates)] == ["0%", "0.0040%", "1.23%", "25.00%", "99.9960%", "100%"]


def test_the_answers_about_people_are_counts_of_the_scores(study, good):
    dashboard = show(study, view="People", person="007", threshold=2.0)
    is_own, passes = good["kind"] == "genuine", good["score"] >= 2
    refused, broken = good[is_own & ~passes], good[~is_own & passes]
    pairs = broken.groupby(["actual", "claimed"], observed=True).size()
    words = said(dashboard)
    assert f"happen to {refused['actual'].nunique()} of 12 people" in words
    assert f"others get in as {broken['claimed'].nunique()}." in words
    assert f"In {len(pairs)} of 132 pairs" in words and f"({pairs.max() / 12:.2%})" in words
    own = good[is_own & (good["actual"] == "007") & (good["score"] > -100)]["score"]
    assert f"between {own.min():.3g} and {own.max():.3g}." in words
    for title, role, other in ("as them", "actual", "claimed"), ("in as", "claimed", "actual"):
        names = re.search(rf'{title}\?</h2> <p class="answer">(.*?)\. </p>', words)[1].strip()
        expected = set(broken[role][broken[other] == "007"]) or {"Nobody"}
        listed, _, more = names.removesuffix(" more").partition(" and ")
        assert set(listed.split(", ")) <= expected
        assert len(listed.split(", ")) + int(more or 0) == len(expected)

    dashboard.state.threshold = 100
    words = said(dashboard)
    assert "Nobody, in the 132 pairs" in words and "No break-in is seen" in words
    assert "12 did." in words and words.count("Nobody. </p>") == 2


def test_the_answers_about_the_threshold_are_counts_of_the_scores(study, good):
    dashboard = show(study, view="Threshold", threshold=1.0)
    is_own = good["kind"] == "genuine"
    own, others = good["score"][is_own], good["score"][~is_own]
    words = said(dashboard)
    assert f"locks out {(own < 1).mean():.2%} and lets in {(others >= 1).mean():.2%}" in words
    assert f"{roc_auc_score(is_own, good['score']):.2%} of the time" in words
    first_refused = others.nlargest((others >= 1).sum() // 2 + 1).iloc[-1]
    assert f"halves them would lock out {(own <= first_refused).mean():.2%}" in words
    dashboard.state.threshold = 100
    assert "halves" not in said(dashboard)


def test_compare_calls_a_model_better_only_if_it_is(scores, good):
    twin = good.assign(model="twin")
    study = as_study(pd.concat([scores, twin], ignore_index=True).astype({"model": "category"}))
    dashboard = show(study, view="Compare")
    words = said(dashboard)
    assert "Worse than good: poor." in words and "Better than" not in words
    assert "No difference from good that these people can show: twin." in words
    dashboard.state.model = "poor"
    words = said(dashboard)
    assert "Better than poor: good, twin." in words and "Worse than" not in words
    assert "none has a lower EER than good" in words


def test_a_saved_plot_names_its_data_model_and_everyone_in_it():
    study = as_study(simulated_scores(60, 2).assign(model="vubm"))
    dashboard = show(study, view="People", person="P0003", page=0, file_type="svg")
    title = "Data: study; model: vubm; simulated data; P0003"
    assert f"{title} only" in lettering(dashboard, "timeline")
    everyone = lettering(dashboard, "people")
    assert f"{title} selected" in everyone
    assert len(set(re.findall(r"P\d{4}", everyone))) == 60


@pytest.mark.parametrize(("name", "is_told"), [("김민준", True), ("Zoë", False)])
def test_the_page_says_if_no_font_has_a_name(monkeypatch, name, is_told):
    monkeypatch.setattr(font_manager, "findSystemFonts", list)
    rows = f"claimed,actual,score\n{name},{name},2\n{name},bo,0\nbo,bo,1\nbo,{name},0\n"
    dashboard = show(Source.from_file(rows.encode(), "names.csv"), view="People")
    assert file_of(dashboard, "people.pdf").read().startswith(b"%PDF")
    assert ("No installed font has" in said(dashboard)) == is_told
