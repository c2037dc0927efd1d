import pandas as pd
import pytest
from eegauth_dashboard import state

from eegauth_lib.constants import FLOOR_SCORE
from tests.support.dashboard_driver import as_study, simulated_scores

NAMES = {"P0000": "<b>x</b>", "P0001": "=1+1", "P0002": "007"}


@pytest.fixture(autouse=True)
def settle_at_once(monkeypatch):
    monkeypatch.setattr(state, "SETTLE_SECONDS", 0)


@pytest.fixture(scope="session")
def scores():
    """Two models on twelve people, three of them oddly named, with a few unusable attempts."""
    models = {"good": 0.05, "poor": 0.3}
    table = pd.concat(
        [simulated_scores(12, 12, eer).assign(model=model) for model, eer in models.items()],
        ignore_index=True,
    ).astype({"model": "category"})
    unusable = (table["kind"] == "genuine") & (table["trial"] % 50 == 0)
    table.loc[unusable, ["score", "accepted"]] = FLOOR_SCORE, False
    return table.assign(
        **{role: table[role].cat.rename_categories(NAMES) for role in ("claimed", "actual")}
    )


@pytest.fixture(scope="session")
def good(scores):
    return scores[scores["model"] == "good"]


@pytest.fixture(scope="session")
def study(scores):
    return as_study(scores)


@pytest.fixture(scope="session")
def folder(tmp_path_factory, study, good):
    """A study, a file of distances and a bad file, with a secret outside their folder."""
    root = tmp_path_factory.mktemp("served")
    folder = root / "class"
    study.save(folder / "study")
    distances = good.query("score > -100").assign(distance=lambda rows: 10 - rows["score"])
    distances[["claimed", "actual", "distance"]].to_csv(folder / "distances.csv", index=False)
    (folder / "bad.csv").write_text("claimed,actual,score\na,a,1\na,b,high\n")
    (root / "secret.csv").write_text("claimed,actual,score\nsecret,secret,1\nsecret,b,0\n")
    return folder
