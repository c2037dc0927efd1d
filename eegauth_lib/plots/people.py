"""Who is locked out, who is easy to imitate, and who passes as whom.

Many genuine and impostor distributions side by side.
"""

from collections.abc import Sequence
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd
from bokeh.models import CustomJSHover, DataRange1d, HoverTool
from bokeh.palettes import interp_palette

from ..evaluation import Roc, ScoreIndex, percent
from ..evaluation.people import QUARTER
from .operating_point import At, above_floor, as_point, score_range
from .scores import threshold_lines
from .style import (
    GENUINE,
    GRID,
    IMPOSTOR,
    IMPOSTOR_RAMP,
    INK,
    MARK,
    MUTED,
    PALETTE,
    framed,
    highlight,
    named_axis,
)

#: Where each of Yager and Dunstone's animals lives: its marker and colour.
CORNERS = {
    "dove": ("triangle", PALETTE[0]),
    "worm": ("inverted_triangle", PALETTE[1]),
    "chameleon": ("diamond", PALETTE[2]),
    "phantom": ("square", PALETTE[3]),
}
#: Doddington's animals are named on the plot while there are no more of them than this.
MOST_LABELS = 12


def person_errors_plot(
    table: pd.DataFrame, *, selected: str | None = None, **options: Any
) -> hv.Overlay:
    """A pair of bars for each person: how often they are locked out, and others pass as them.

    Parameters
    ----------
    table
        From `evaluation.per_person`. People are drawn in its order.
    selected
        A person to highlight.
    **options
        HoloViews' options, such as `title` and `height`.

    Examples
    --------
    >>> plot = plots.person_errors_plot(evaluation.per_person(scores).sort_values("frr"))
    """
    names = [str(name) for name in table["person"]]
    defaults = {
        "xlabel": "Claimed person",
        "ylabel": "Error rate (%)",
        "legend_position": "top",
    }
    axis = named_axis("x", names)
    axis["hooks"].append(_fit_bars)
    layers = [highlight(names, selected), *person_errors_marks(table)]
    return framed(layers, axis | defaults | options)


def person_errors_marks(table: pd.DataFrame) -> list[hv.Element]:
    names, x, marks = table["person"].to_numpy(str), np.arange(len(table)), []
    for left, rate, label, colour in (
        (x - 0.36, table["frr"].to_numpy(), "Locked out (FRR)", GENUINE),
        (x, table["far"].to_numpy(), "Others let in (FAR)", IMPOSTOR),
    ):
        columns = left, 0 * x, left + 0.36, 100 * rate, names, [*map(percent, rate)]
        bars = hv.Rectangles(columns, vdims=["person", "rate"], group=MARK, label=label)
        hover = HoverTool(tooltips=[("Person", "@person"), (label, "@rate")])
        marks.append(bars.opts(color=colour, line_alpha=0, show_legend=True, tools=[hover]))
    return marks


def menagerie_plot(
    table: pd.DataFrame, *, selected: str | None = None, **options: Any
) -> hv.Overlay:
    """Each person's mean impostor score against their mean genuine one, marked by animal.

    Dotted lines are the quartiles.

    Parameters
    ----------
    table
        From `evaluation.menagerie`.
    selected
        A person to highlight.
    **options
        HoloViews' options, such as `title` and `height`.

    Examples
    --------
    >>> plot = plots.menagerie_plot(evaluation.menagerie(scores), selected="sim01")
    """
    axes = ["genuine_mean", "impostor_mean"]
    table = menagerie_places(table).assign(eer=lambda rows: rows["eer"].map(percent))
    quartiles = table[axes].quantile([QUARTER, 1 - QUARTER])
    layers = [
        lines(quartiles[axis].to_numpy()).opts(color=MUTED, line_width=1, line_dash="dotted")
        for lines, axis in zip((hv.VLines, hv.HLines), axes, strict=True)
    ]
    tooltips = [("Person", "@person"), ("Animal", "@animal"), ("Own EER", "@eer")]
    size = 9 if len(table) <= 150 else 6
    kinds = [("", ~table[list(CORNERS)].any(axis=1), "circle", "#9AA5B1")]
    kinds += [(f"{name.title()}s", table[name], *look) for name, look in CORNERS.items()]
    for label, belongs, marker, colour in kinds:
        if belongs.any():
            points = hv.Points(table[belongs], axes, ["person", "animal", "eer"], label=label)
            layers.append(
                points.opts(color=colour, marker=marker, size=size, hover_tooltips=tooltips)
            )
    rare = table[["goat", "lamb", "wolf"]]
    named = table[rare.any(axis=1)].assign(
        text=[", ".join(rare.columns[row]) for row in rare.to_numpy() if row.any()]
    )
    if 0 < len(named) <= MOST_LABELS:
        labels = hv.Labels(named, axes, "text")
        layers.append(labels.opts(text_font_size="11px", text_color=INK, hooks=[_raise_text]))
    layers += menagerie_marks(table, selected)
    defaults = {
        "xlabel": "Mean genuine score",
        "ylabel": "Mean score of their impostors",
        "padding": 0.12,
        "show_grid": False,
        "legend_position": "top",
    }
    return framed(layers, defaults | options)


def menagerie_places(table: pd.DataFrame) -> pd.DataFrame:
    """The rows that can be drawn. A mean that one wild score has made is drawn at the edge."""
    axes = ["genuine_mean", "impostor_mean"]
    means = table.dropna(subset=axes)[axes]
    low, high = means.quantile(0.2), means.quantile(0.8)
    reach = (4 * (high - low)).replace(0, np.inf)
    return table.loc[means.index].assign(**means.clip(low - reach, high + reach, axis=1))


def menagerie_marks(table: pd.DataFrame, selected: str | None) -> list[hv.Element]:
    own = menagerie_places(table)
    own = own[own["person"] == selected]
    ring = hv.Points(own, ["genuine_mean", "impostor_mean"], [], group=MARK)
    return [ring.opts(size=18, fill_alpha=0, line_color=INK, line_width=2)]


def matrix_plot(matrix: pd.DataFrame, *, selected: str | None = None, **options: Any) -> hv.Overlay:
    """How often each person passes as each other one: grey if never, white if not compared.

    Parameters
    ----------
    matrix
        From `evaluation.impostor_matrix`.
    selected
        A person to highlight.
    **options
        HoloViews' options, such as `title` and `height`.

    Examples
    --------
    >>> plot = plots.matrix_plot(evaluation.impostor_matrix(scores))
    """
    claimed, actual = ([str(name) for name in names] for names in matrix.axes)
    hover = HoverTool(
        tooltips=[
            ("Impostor", "$x{name}"),
            ("Claims to be", "$y{name}"),
            ("Let in", "@image{share}"),
        ]
    )
    image = matrix_marks(matrix)[0].opts(
        cmap=list(interp_palette(IMPOSTOR_RAMP, 64)),
        clim=(1e-9, 100),  # so that the rarest break-in is not drawn in the colour of none
        clipping_colors={"NaN": "white", "min": GRID},
        clabel="Let in (%)",
        colorbar=True,
        colorbar_opts={
            "width": 10,
            "bar_line_color": None,
            "title_text_font_style": "normal",
        },
        tools=[hover],
    )
    layers = [image, highlight(actual, selected), highlight(claimed, selected, hv.HSpans)]
    across, down = named_axis("x", actual), named_axis("y", claimed)
    defaults = {
        "xlabel": "Impostor",
        "ylabel": "Claims to be",
        "hooks": [*across["hooks"], *down["hooks"], _name_cells],
        "invert_yaxis": True,
        "show_grid": False,
    }
    return framed(layers, across | down | defaults | options)


def matrix_marks(matrix: pd.DataFrame) -> list[hv.Element]:
    bounds = -0.5, -0.5, matrix.shape[1] - 0.5, matrix.shape[0] - 0.5
    return [hv.Image(100 * matrix.to_numpy(np.float32)[::-1], bounds=bounds, group=MARK)]


def _name_cells(plot: Any, _element: Any) -> None:
    """The matrix's hover takes its names from the axes, and so follows them if they change."""
    code = "return ticks.args.names[Math.round(value)] ?? ''"
    claimed_at, actual_at = (
        CustomJSHover(args={"ticks": plot.handles[axis].formatter}, code=code)
        for axis in ("yaxis", "xaxis")
    )
    share = CustomJSHover(code="return isNaN(value) ? 'not compared' : `${+value.toFixed(1)}%`")
    plot.state.hover.formatters = {"$x": actual_at, "$y": claimed_at, "@image": share}


def _fit_bars(plot: Any, _element: Any) -> None:
    """The axis starts at 0, and follows the bars when they change."""
    plot.state.y_range = DataRange1d(start=0, min_interval=1, default_span=1)


def _raise_text(plot: Any, _element: Any) -> None:
    plot.handles["glyph"].y_offset = -12


def people_plot(
    index: ScoreIndex,
    at: At = None,
    *,
    people: Sequence[str] | None = None,
    selected: str | None = None,
    **options: Any,
) -> hv.Overlay:
    """For each person, the genuine and impostor scores that claim them, as in `spread_plot`.

    Parameters
    ----------
    index
        One model's attempts.
    at
        A threshold, or an `OperatingPoint`'s thresholds, to draw as lines.
    people
        The names to draw, in order; by default everyone.
    selected
        A person to highlight.
    **options
        HoloViews' options, such as `title` and `height`.

    Examples
    --------
    >>> plot = plots.people_plot(evaluation.ScoreIndex(scores), at=roc.eer_threshold)
    """
    people = list(index.people if people is None else people)
    groups = {
        person: (index.genuine.by_claimed[position], index.impostor.by_claimed[position])
        for person, position in zip(people, map(index.place_of, people), strict=True)
    }
    options = {"xlabel": "Claimed person"} | options
    return spread_plot(groups, index.roc, at, selected=selected, **options)


def spread_plot(
    groups: dict[str, tuple[np.ndarray, np.ndarray]],
    roc: Roc,
    at: At = None,
    *,
    selected: str | None = None,
    **options: Any,
) -> hv.Overlay:
    """A pair of bars for each group: the spread of its genuine and of its impostor scores.

    The pale bar spans all usable scores and the dark one their middle half.

    Parameters
    ----------
    groups
        For each name, its genuine and its impostor scores, both ascending.
    roc
        All the model's scores, which set the score axis.
    at
        A threshold, or an `OperatingPoint`'s thresholds, to draw as lines.
    selected
        A group to highlight.
    **options
        HoloViews' options, such as `title` and `height`.

    Examples
    --------
    >>> rocs = {task: evaluation.ScoreIndex(rows).roc for task, rows in scores.groupby("task")}
    >>> plot = plots.spread_plot({task: (r.genuine, r.impostor) for task, r in rocs.items()}, roc)
    """
    names, x = [str(name) for name in groups], np.arange(len(groups))
    low, high = score_range(roc)
    layers, details = [highlight(names, selected)], []
    for side, (label, colour) in enumerate([("Genuine", GENUINE), ("Impostors", IMPOSTOR)]):
        scores = [pair[side] for pair in groups.values()]
        quartiles = np.array([_quartiles(above_floor(own)) for own in scores])
        details.append([_describe(*both) for both in zip(scores, quartiles[:, 2], strict=True)])
        least, lower, _, upper, most = quartiles.clip(low, high).T
        left, right = x - 0.36 * (1 - side), x + 0.36 * side
        whole = hv.Rectangles((left, least, right, most), label=label)
        layers.append(whole.opts(color=colour, alpha=0.3, line_alpha=0))
        # The outline keeps a bar visible when it holds a single score.
        middle = hv.Rectangles((left, lower, right, upper), label=label)
        layers.append(
            middle.opts(color=colour, line_color=colour, line_width=0.5, show_legend=True)
        )
    floored = [len(above_floor(genuine)) < len(genuine) for genuine, _ in groups.values()]
    if any(floored):
        at_foot = x[floored] - 0.18, np.full(sum(floored), low + 0.03 * (high - low))
        crosses = hv.Points(at_foot, ["x0", "y0"], label="Has unusable attempts")
        layers.append(crosses.opts(marker="x", color=GENUINE, size=7, line_width=1.5))
    columns = hv.Rectangles(
        (x - 0.5, np.full(len(x), low), x + 0.5, np.full(len(x), high), names, *details),
        vdims=["title", "genuine", "impostor"],
    )
    tooltips = [("", "@title"), ("Genuine", "@genuine"), ("Impostors", "@impostor")]
    layers.append(columns.opts(alpha=0, tools=[HoverTool(tooltips=tooltips)]))
    if at is not None:
        layers.append(threshold_lines(roc, as_point(roc, at), element=hv.HLines))
    defaults = {"ylabel": "Score", "ylim": (low, high), "legend_position": "top"}
    return framed(layers, named_axis("x", names) | defaults | options)


def _quartiles(scores: np.ndarray) -> np.ndarray:
    """The least, the quartiles and the greatest of ascending scores."""
    if not len(scores):
        return np.full(5, np.nan)
    return scores[np.linspace(0, len(scores) - 1, 5).round().astype(int)]


def _describe(scores: np.ndarray, median: float) -> str:
    unusable = len(scores) - len(above_floor(scores))
    parts = {
        f"{len(scores):,} attempts": True,
        f"{unusable:,} unusable": unusable,
        f"median {median:.3g}": not np.isnan(median),
    }
    return ", ".join(text for text, applies in parts.items() if applies)
