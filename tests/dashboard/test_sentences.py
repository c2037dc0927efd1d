"""Each sentence that depends on the scores, where it is true and where it must not appear."""

from dataclasses import replace
from functools import cache

import pandas as pd
import pytest
from eegauth_dashboard import Dashboard
from eegauth_dashboard.sources import EXAMPLE, EXAMPLE_SWEEPS, Catalogue, Source
from eegauth_dashboard.state import State
from eegauth_dashboard.views import compare

from eegauth_lib import evaluation
from eegauth_lib.constants import WEIGHT
from tests.support.dashboard_driver import as_study, simulated_scores
from tests.support.texts import words_of

HEADER = "claimed,actual,score,threshold\n"
FILES = {
    "flawless": HEADER + "a,a,2,1\nb,b,2,1\na,b,0,1\nb,a,0,1\n",
    "strict": HEADER + "a,a,2,3\nb,b,2,4\na,b,0,3\nb,a,0,4\n",
    "lax": HEADER + "a,a,2,0\nb,b,2,0\nc,c,2,0\na,b,1,0\nb,c,1,0\nc,a,1,0\n",
    "unusable": HEADER + "a,a,,1\nb,b,2,1\na,b,0,1\nb,a,0,1\n",
    "inverted": "a,a,0\nb,b,0\na,b,2\nb,a,2\n",
    "nameless": "1 2\n1 3\n-1 0\n-1 1\n",
    "failing": HEADER + "a,a,0,1\n" * 201 + "a,b,-1,1\n",
}
PEOPLE = {"view": "People"}
A = {"view": "People", "person": "a"}
TARGET = {"preset": "far", "target_far": 5}


@pytest.fixture(scope="module")
def sources(study, good, folder):
    one = Source.from_study(as_study(good.assign(threshold=9.0, accepted=False)))
    backwards = as_study(good.assign(score=-good["score"]).eval("accepted = score >= threshold"))
    backwards.save(saved := folder.parent / "backwards")
    return {name: Source.from_file(text.encode(), name) for name, text in FILES.items()} | {
        "study": study,
        "one threshold": replace(one, notes=["A note."]),
        "weighted": as_study(good.assign(**{WEIGHT: 1 + good["actual"].cat.codes})),
        "backwards": backwards,
        "backwards upload": Source.from_file(saved / "scores.parquet", "scores.parquet"),
        "example": EXAMPLE,
        "sweep": EXAMPLE_SWEEPS / "control",
        "sweep of lengths": EXAMPLE_SWEEPS / "trial-seconds",
    }


def page_of(source, settings):
    state = State(Catalogue([source]))
    for name, value in settings.items():
        setattr(state, name, value)
    return words_of(Dashboard(state).__panel__())


SENTENCES = [
    # The lead
    ("no evidence of accuracy", ("study", {}), ("flawless", {})),
    ("developed on these people", ("example", {}), ("study", {})),
    ("threshold fixed before testing</", ("flawless", {}), ("nameless", {})),
    ("threshold picked on test scores", ("study", TARGET), ("study", {})),
    ("mean of 2 trials</", ("study", {"trials": 2}), ("flawless", {"trials": 2})),
    ("shown negated", ("inverted", {}), ("flawless", {})),
    ("shown negated", ("flawless", {"flipped": True}), ("backwards", {})),
    ("shown negated", ("inverted", {}), ("backwards upload", {})),
    ("look inverted", ("backwards", {}), ("inverted", {})),
    ("most genuine attempts are locked out", ("strict", {}), ("unusable", {})),
    ("have no score", ("unusable", {}), ("flawless", {})),
    ("as independent", ("nameless", {}), ("flawless", {})),
    ("have too few", ("flawless", {"trials": 2}), ("study", {"trials": 2})),
    # The sidebar
    ("Set before these attempts were seen", ("study", {}), ("flawless", {})),
    ("Set before these attempts were seen", ("one threshold", {}), ("study", TARGET)),
    ("As the file gives it", ("flawless", {}), ("study", {})),
    ("ran in rounds", ("study", {}), ("strict", {})),
    ("ran in rounds", ("study", {}), ("one threshold", {})),
    ("Picked on test scores", ("study", TARGET), ("study", {})),
    ("target is unsupported", ("flawless", TARGET), ("study", TARGET)),
    (
        "target is unsupported",
        ("study", {"preset": "far"}),
        ("study", TARGET | {"target_far": 100}),
    ),
    # Overview
    ("Nobody is locked out", ("flawless", {}), ("unusable", {})),
    ("Most often", ("unusable", {}), ("flawless", {})),
    ("1 unusable", ("unusable", {}), ("strict", {})),
    ("None seen", ("flawless", {}), ("lax", {})),
    ("Gets in most", ("lax", {}), ("flawless", {})),
    ("Most imitated", ("lax", {}), ("flawless", {})),
    ("1 more as often", ("lax", {}), ("strict", {})),
    ("These scores name nobody", ("nameless", {}), ("flawless", {})),
    ("resampling people", ("flawless", {}), ("nameless", {})),
    ("distinct trials", ("example", {}), ("flawless", {})),
    ("Verdict at the threshold fixed", ("study", TARGET), ("study", {"trials": 2})),
    ("Every person counts the same", ("weighted", {}), ("flawless", {})),
    ("NIST", ("study", {}), ("flawless", {})),
    ("A note.", ("one threshold", {"trials": 2}), ("study", {})),
    # The other views
    (
        "Would a threshold each help?",
        ("lax", {"view": "Threshold"}),
        ("nameless", {"view": "Threshold"}),
    ),
    ("no people to show", ("nameless", PEOPLE), ("flawless", PEOPLE)),
    ("of them as unusable", ("unusable", A), ("strict", A)),
    ("scored too low", ("strict", A), ("unusable", A)),
    ("probes that failed", ("failing", A), ("strict", A)),
    ("goat: ", ("unusable", A), ("flawless", A)),
    (
        "It needs numbered trials",
        ("nameless", {"view": "Conditions"}),
        ("study", {"view": "Conditions"}),
    ),
    ("no other model", ("flawless", {"view": "Compare"}), ("study", {"view": "Compare"})),
    ("No sweep is open", ("study", {"view": "What matters"}), ("sweep", {})),
    ("What carries the identity?", ("sweep", {}), ("sweep of lengths", {})),
]


@pytest.fixture(scope="module")
def page(sources):
    """Many sentences share a page, which is made once."""
    made = cache(lambda name, **settings: page_of(sources[name], settings))
    return lambda name, settings: made(name, **settings)


@pytest.mark.parametrize(("words", "true", "false"), SENTENCES, ids=[row[0] for row in SENTENCES])
def test_a_sentence_appears_only_where_it_is_true(page, words, true, false):
    assert words in page(*true)
    assert words not in page(*false)


def test_a_target_is_supported_from_as_many_probes_as_the_library_asks_for():
    needed = evaluation.attempts_needed(0.05)
    for probes in (needed - 1, needed):
        source = Source.from_file(b"a,a,1\n" + b"a,b,0\n" * probes, "few")
        assert ("unsupported" in page_of(source, TARGET)) == (probes < needed)


def test_a_difference_is_real_only_by_its_adjusted_p(study, monkeypatch):
    def among_many(*arguments, **options):
        table = compared(*arguments, **options)
        return table.assign(p_adjusted=0.13, distinguishable=False)

    settings = {"view": "Compare"}
    assert "<td>worse</td>" in page_of(study, settings)
    compared = evaluation.compare
    monkeypatch.setattr(compare.evaluation, "compare", among_many)
    assert "<td>0.130</td><td>cannot tell</td>" in page_of(study, settings)


def test_a_model_that_cannot_follow_the_rule_is_said_to_be_left_out(scores):
    short = simulated_scores(12, 2).assign(model="short")
    study = as_study(pd.concat([scores, short], ignore_index=True))
    assert "short is left out" in page_of(study, {"view": "Compare", "trials": 3})
    assert "left out" not in page_of(study, {"view": "Compare"})
