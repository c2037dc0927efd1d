"""What a notebook puts on its page."""

import warnings

import pandas as pd
import panel as pn
import pytest
from bokeh.models import ImportedStyleSheet

from eegauth_lib import InputError
from eegauth_lib.course import Lesson, answer, lesson, say, table
from eegauth_lib.course.offline import load_plotting
from eegauth_lib.models import EnrolmentWarning
from eegauth_lib.plots import charts


@pytest.fixture
def shown(monkeypatch):
    shown = []
    monkeypatch.setattr(lesson, "display", lambda html: shown.append(html.data))
    return shown


@pytest.mark.parametrize(
    "wrong", [{"people": "[1,2]"}, {"people": 0}, {"seed": -1}, {"seed": 0.5}, {"effort": "max"}]
)
def test_a_bad_parameter_is_named(wrong):
    with pytest.raises(InputError, match=f"^{next(iter(wrong))} is"):
        Lesson(**{"data": "simulated", "people": 4, "seed": 0, "effort": "low"} | wrong)


def test_names_from_files_stay_text(shown):
    say("**<b>x</b>**")
    answer("<b>x</b>")
    table(pd.DataFrame({"<b>x</b>": ["<b>x</b>"]}, index=["<b>x</b>"]))
    assert [html.count("&lt;b&gt;x&lt;/b&gt;") for html in shown] == [1, 1, 3]


def test_our_warnings_become_one_sentence_and_others_stay_warnings(shown):
    others = []
    with warnings.catch_warnings(action="always"):
        warnings.showwarning = lambda message, *_: others.append(str(message))
        lesson.say_our_warnings.__wrapped__()
        for category in (EnrolmentWarning, EnrolmentWarning, RuntimeWarning):
            warnings.warn("Too few", category, stacklevel=1)
    assert len(shown) == 1 and "Too few" in shown[0]
    assert others == ["Too few"]


def test_panels_private_hook_still_keeps_stylesheets_off_the_network():
    """If this fails, Panel has changed what `course/offline.py` relies on."""
    load_plotting()
    root = pn.pane.HoloViews(charts.bars({"a": 1}, "y")).get_root()
    sheets = [sheet for model in root.references() for sheet in getattr(model, "stylesheets", ())]
    linked = [sheet.url for sheet in sheets if isinstance(sheet, ImportedStyleSheet)]
    assert sheets and not [url for url in linked if url.startswith("http")]
