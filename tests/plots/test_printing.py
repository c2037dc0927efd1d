"""A printed figure holds all that is written on it, and its data keep their room."""

import warnings

import holoviews as hv
import numpy as np
import pandas as pd
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager, rc_context
from scipy.stats import norm

from eegauth_lib import plots
from eegauth_lib.errors import InputError
from eegauth_lib.evaluation import Roc
from eegauth_lib.plots import charts
from eegauth_lib.plots.printing import STYLE, as_figure, printed
from eegauth_lib.plots.style import detach_legend, given_options, looks

ROC = Roc(np.arange(100) + 80, np.arange(100))
TITLE = "Simulated data. The threshold was picked on the test scores, so it flatters. " * 3


def measured(plot):
    """The inches of its data's width and height, once everything is seen to be on the page."""
    with rc_context(STYLE):
        figure = as_figure(plot)
        figure.draw_without_rendering()
        for axes in figure.axes:
            assert figure.bbox.padded(1).count_contains(axes.get_tightbbox().corners()) == 4
    return figure.axes[0].bbox.size / figure.dpi


def test_a_title_and_many_models_take_no_room_from_the_data():
    names = [f"model {number}" for number in range(15)] + ["a very long name " * 6]
    crowded = plots.det_plot(dict.fromkeys(names, ROC), title=TITLE)
    np.testing.assert_allclose(measured(crowded), measured(plots.det_plot(ROC)), atol=0.05)


def test_long_names_take_no_room_from_everyones_scores():
    groups = {f"participant-{number}": (ROC.genuine, ROC.impostor) for number in range(40)}
    assert measured(plots.spread_plot(groups, ROC, 90, title=TITLE))[1] > 1.6


def test_long_names_and_labels_of_rows_wrap():
    bars = charts.bars({"W" * 48: 1, "b": 2}, "A label that goes on and on " * 3, title=TITLE)
    assert measured(charts.panels(bars, bars, bars))[0] > 1.2


@pytest.fixture
def one_font(tmp_path, monkeypatch):
    """The only installed font has one letter, and Matplotlib has not listed it."""
    builder = FontBuilder(1000)
    glyphs = [".notdef", "letter"]
    builder.setupGlyphOrder(glyphs)
    builder.setupCharacterMap({ord("李"): "letter"})
    builder.setupGlyf({name: TTGlyphPen(None).glyph() for name in glyphs})
    builder.setupHorizontalMetrics(dict.fromkeys(glyphs, (1000, 0)))
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": "Lonely", "styleName": "Regular", "psName": "Lonely"})
    builder.setupOS2()
    builder.setupPost()
    builder.save(tmp_path / "lonely.ttf")
    (tmp_path / "damaged.ttf").write_text("no font")
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [*map(str, tmp_path.iterdir())])
    monkeypatch.setattr(font_manager.fontManager, "ttflist", [*font_manager.fontManager.ttflist])


def test_a_letter_comes_from_any_font_that_has_it_or_else_gets_a_warning(one_font):
    with warnings.catch_warnings(action="error"):
        assert b"Lonely" in printed(charts.bars({"李": 1}, "x"), "pdf")
        assert "김" in printed(charts.bars({"김": 1}, "x"), "svg").decode()
    with pytest.warns(UserWarning, match="No installed font has 김, .* fonts-noto-cjk"):
        printed(charts.bars({"김": 1}, "x"), "pdf")


@pytest.mark.parametrize("hands", [[""], ["-left", "-right", "-both"]])
def test_24_models_have_24_symbols_in_greyscale(hands):
    names = [f"model {number}{hand}" for number in range(24 // len(hands)) for hand in hands]
    dots = [look.dot for look in looks(names).values()]
    assert len({(dot["marker"], dot.get("fill_color")) for dot in dots}) == 24
    assert len({dot["color"] for dot in dots[: len(hands)]}) == 1


def test_each_curve_is_marked_where_its_own_threshold_errs():
    plot = plots.det_plot({"a": ROC, "b": ROC}, {"b": 95, "a": 90})
    dots = {layer.label: layer for layer in plot if isinstance(layer, hv.Points)}
    np.testing.assert_allclose(dots["a"].array(), [norm.ppf([0.1, 0.1])])
    np.testing.assert_allclose(dots["b"].array(), [norm.ppf([0.05, 0.15])])
    assert given_options(dots["b"])["marker"] == "square"
    assert "■" in detach_legend(plot)
    with pytest.raises(InputError, match="Choose from"):
        plots.det_plot({"a": ROC}, {"b": 95})


def test_an_operating_point_that_locks_most_out_stays_on_the_plot():
    plot = plots.det_plot({"a": ROC}, {"a": 178})
    assert given_options(plot)["ylim"][1] > norm.ppf(0.98)


@pytest.mark.parametrize("values", [[1, 2, 3], [1, 10, 11, 100], [5]])
def test_bars_stand_side_by_side_and_by_their_own_value(values):
    rows = pd.MultiIndex.from_product([list("abcdefgh"), values], names=["model", "value"])
    table = rows.to_frame(index=False).assign(
        setting="people", simulated=False, failure_to_acquire=0, eer=0.2, eer_low=0.1, eer_high=0.3
    )
    bars = plots.sweep_plot(table).traverse(specs=[hv.Segments])
    x = np.array([each["x0"] for each in bars])  # (n_models, n_values)
    assert (np.diff(x.T.ravel()) > 0).all()
    np.testing.assert_allclose(np.median(x, axis=0), values, rtol=1e-3)
