import pandas as pd
import pytest

from eegauth_lib.constants import FLOOR_SCORE
from eegauth_lib.evaluation import summarise
from eegauth_lib.study.report.page import render_report
from eegauth_lib.study.report.terminal import summary_text
from eegauth_lib.study.results import Study
from tests.support.simulated_scores import Population

MARKUP = "</script><b id=leak>x</b>"


def make_study(scores, **changes):
    info = {
        "source": "my recordings",
        "simulated": False,
        "protocol": "strangers",
        "gap": "minutes",
        "n_people": 6,
        "n_channels": 4,
        "trial_seconds": 4.0,
        "seed": 0,
        "notes": [],
        "settings": {"target_far": 0.01},
        "versions": {},
    } | changes
    return Study(scores, summarise(scores, gap=info["gap"], simulated=info["simulated"]), info)


@pytest.fixture
def scores():
    scores = Population().sample(6, 12)
    return scores.assign(task=scores["trial"].mod(2).map({0: "left fist", 1: "right fist"}))


def test_the_terminal_shows_both_rates_and_warns_of_lock_outs(scores):
    locked = scores.assign(model="locked", threshold=99, accepted=False)
    study = make_study(pd.concat([scores.assign(model="fair"), locked]))
    text = summary_text(study.scores, study.summary, study.info)
    line = next(line for line in text.splitlines() if line.startswith("fair"))
    assert all(f"{study.summary.loc[0, rate]:.2%}" in line for rate in ("eer", "far", "frr"))
    assert "locked: Most genuine attempts are locked out" in text
    assert "Simulated" not in text
    assert max(map(len, text.splitlines())) <= 100


def test_a_simulated_study_says_so_wherever_it_shows_figures(scores):
    study = make_study(scores, simulated=True, protocol="paper", gap="nothing")
    page = render_report(study.scores, study.summary, study.info)
    assert (
        "no evidence of accuracy" in summary_text(study.scores, study.summary, study.info)
        and "no evidence of accuracy" in page
    )
    assert page.count("(simulated data)") == page.count("<figure>") == 4
    assert "seen in training" in page


def test_the_report_draws_offline_and_keeps_users_text_as_text(scores, browser, tmp_path):
    names = {"P0000": MARKUP, "P0001": "$$x$$ <!--<script"}
    for role in ("claimed", "actual"):
        scores[role] = scores[role].cat.rename_categories(names)
    useless = scores.assign(model="useless", score=FLOOR_SCORE, accepted=False)
    texts = {
        "source": MARKUP,
        "notes": [MARKUP],
        "settings": {"source": MARKUP, "target_far": 0.01},
    }
    study = make_study(pd.concat([scores.assign(model=MARKUP), useless]), **texts)
    path = tmp_path / "report.html"
    path.write_text(render_report(study.scores, study.summary, study.info), encoding="utf-8")

    page, requests, errors = browser.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(path.as_uri())
    page.wait_for_function("window.Bokeh?.documents[0]?.is_idle")

    assert page.locator("figure .bk-Figure").count() == page.locator("figure").count() == 8
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
    assert not errors and page.locator("#leak").count() == 0
    headline = page.locator("tbody tr").first.inner_text()
    assert MARKUP in headline and f"{study.summary.loc[0, 'frr']:.2%}" in headline
    text = page.inner_text("body")
    assert "unsupported" in text and "Both hands" in text and "locked out, so a low FAR" in text
