"""Who is locked out, who is easy to imitate, and who passes as whom."""

from collections.abc import Sequence
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd
from bokeh.models import CustomJSHover, DataRange1d, HoverTool
from bokeh.palettes import interp_palette

from ..evaluation import Roc, ScoreIndex, percent
from ..evaluation.people import QUARTER
from .charts import cells, finish
from .scores import At, above_floor, crosses, score_range, threshold_lines
from .style import (
    DOTTED,
    GENUINE,
    GREY,
    GRID,
    IMPOSTOR,
    INK,
    MARK,
    PALETTE,
    colour_bar,
    highlight,
    named_axis,
)

#: A person's two bars stand left and right of their name, each this wide.
BAR = 0.36
#: The menagerie's axes.
MEANS = ["genuine_mean", "impostor_mean"]
#: Yager and Dunstone's animals live in its corners, each with a marker and a colour.
CORNERS = {
    "dove": ("triangle", PALETTE[0]),
    "worm": ("inverted_triangle", PALETTE[1]),
    "chameleon": ("diamond", PALETTE[2]),
    "phantom": ("square", PALETTE[3]),
}
#: From few to many break-ins.
RAMP = list(interp_palette(("#F9CDA6", "#E98B47", IMPOSTOR, "#9E4200", "#612800"), 64))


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
    groups = {}
    for person in index.people if people is None else people:
        place = index.place_of(person)
        groups[person] = index.genuine.by_claimed[place], index.impostor.by_claimed[place]
    options.setdefault("xlabel", "Claimed person")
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
    names = list(map(str, groups))
    genuine, impostor = zip(*groups.values(), strict=True)
    x = np.arange(len(groups))
    limits = score_range(roc)
    layers = [highlight(names, selected)]
    for label, colour, left, scores in (
        ("Genuine", GENUINE, x - BAR, genuine),
        ("Impostors", IMPOSTOR, x, impostor),
    ):
        least, lower, _, upper, most = np.clip([*map(_quartiles, scores)], *limits).T
        whole = hv.Rectangles((left, least, left + BAR, most), label=label)
        middle = hv.Rectangles((left, lower, left + BAR, upper), label=label)
        layers += [
            whole.opts(color=colour, alpha=0.3, line_alpha=0),
            # The outline keeps a bar visible when it holds a single score.
            middle.opts(color=colour, line_color=colour, line_width=0.5, show_legend=True),
        ]
    if any(floored := [len(above_floor(own)) < len(own) for own in genuine]):
        layers.append(
            crosses(pd.DataFrame({"x": x[floored] - BAR / 2}), roc, "Has unusable attempts")
        )
    low, high = limits
    unseen_columns = hv.Rectangles(
        (
            x - 0.5,
            low,
            x + 0.5,
            high,
            names,
            [*map(_describe, genuine)],
            [*map(_describe, impostor)],
        ),
        vdims=["name", "genuine", "impostor"],
    )
    tooltips = [("", "@name"), ("Genuine", "@genuine"), ("Impostors", "@impostor")]
    layers.append(unseen_columns.opts(alpha=0, hover_tooltips=tooltips))
    if at is not None:
        layers.append(threshold_lines(roc, at, hv.HLines))
    return finish(layers, "", "Score", options, ylim=limits, **named_axis("x", names))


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
    names = list(map(str, table["person"]))
    return finish(
        [highlight(names, selected), *person_errors_marks(table)],
        "Claimed person",
        "Error rate (%)",
        options,
        hooks=[_fit_bars],
        **named_axis("x", names),
    )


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
    table = menagerie_places(table)
    table["eer"] = table["eer"].map(percent)
    across, up = table[MEANS].quantile([QUARTER, 1 - QUARTER]).to_numpy().T
    layers = [hv.VLines(across).opts(**DOTTED), hv.HLines(up).opts(**DOTTED)]
    kinds = [("", ~table[list(CORNERS)].any(axis=1), "circle", GREY)]
    kinds += [(f"{animal.title()}s", table[animal], *look) for animal, look in CORNERS.items()]
    for label, belongs, marker, colour in kinds:
        if belongs.any():
            dots = hv.Points(table[belongs], MEANS, ["person", "animal", "eer"], label=label).opts(
                color=colour,
                marker=marker,
                size=9 if len(table) <= 150 else 6,
                hover_tooltips=[("Person", "@person"), ("Animal", "@animal"), ("Own EER", "@eer")],
            )
            layers.append(dots)
    # Doddington's animals are named on the plot while they are few.
    rare = table[["goat", "lamb", "wolf"]]
    table["text"] = [", ".join(rare.columns[row]) for row in rare.to_numpy()]
    if 0 < len(named := table[rare.any(axis=1)]) <= 12:
        labels = hv.Labels(named, MEANS, "text")
        layers.append(labels.opts(text_font_size="11px", text_color=INK, hooks=[_raise_text]))
    return finish(
        layers + menagerie_marks(table, selected),
        "Mean genuine score",
        "Mean score of their impostors",
        options,
        padding=0.12,
        show_grid=False,
        show_legend=True,
    )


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
    claimed, actual = (list(map(str, names)) for names in matrix.axes)
    tooltips = [("Impostor", "$x{name}"), ("Claims to be", "$y{name}"), ("Let in", "@image{share}")]
    image = matrix_marks(matrix)[0].opts(
        # The scale starts above 0, so that the rarest break-in does not get the colour of none.
        **colour_bar("Let in (%)", RAMP, (1e-9, 100)),
        clipping_colors={"NaN": "white", "min": GRID},
        tools=[HoverTool(tooltips=tooltips)],
    )
    return finish(
        [image, highlight(actual, selected), highlight(claimed, selected, hv.HSpans)],
        "Impostor",
        "Claims to be",
        options,
        hooks=[_name_cells],
        invert_yaxis=True,
        **named_axis("x", actual),
        **named_axis("y", claimed),
    )


def person_errors_marks(table: pd.DataFrame) -> list[hv.Element]:
    x = np.arange(len(table))
    marks = []
    for label, colour, left, rates in (
        ("Locked out (FRR)", GENUINE, x - BAR, table["frr"]),
        ("Others let in (FAR)", IMPOSTOR, x, table["far"]),
    ):
        columns = left, 0 * x, left + BAR, 100 * rates, table["person"], rates.map(percent)
        bars = hv.Rectangles(columns, vdims=["person", "rate"], group=MARK, label=label)
        hover = HoverTool(tooltips=[("Person", "@person"), (label, "@rate")])
        marks.append(bars.opts(color=colour, line_alpha=0, show_legend=True, tools=[hover]))
    return marks


def menagerie_places(table: pd.DataFrame) -> pd.DataFrame:
    """The rows that can be drawn. A mean that one wild score has made is drawn at the edge."""
    table = table.dropna(subset=MEANS)
    low, high = table[MEANS].quantile([0.2, 0.8]).to_numpy()
    reach = np.where(high > low, 4 * (high - low), np.inf)
    return table.assign(**table[MEANS].clip(low - reach, high + reach, axis=1))


def menagerie_marks(table: pd.DataFrame, selected: str | None) -> list[hv.Element]:
    places = menagerie_places(table)
    ring = hv.Points(places[places["person"] == selected], MEANS, [], group=MARK)
    return [ring.opts(color=INK, size=18, fill_alpha=0, line_width=2)]


def matrix_marks(matrix: pd.DataFrame) -> list[hv.Element]:
    return [cells(100 * matrix.to_numpy(np.float32))]


def _quartiles(scores: np.ndarray) -> np.ndarray:
    """The least, the quartiles and the greatest of the usable among ascending scores."""
    usable = above_floor(scores)
    if not len(usable):
        return np.full(5, np.nan)
    return usable[np.linspace(0, len(usable) - 1, 5).round().astype(int)]


def _describe(scores: np.ndarray) -> str:
    usable = above_floor(scores)
    text = f"{len(scores):,} attempts"
    if unusable := len(scores) - len(usable):
        text += f", {unusable:,} unusable"
    if len(usable):
        text += f", median {_quartiles(usable)[2]:.3g}"
    return text


def _name_cells(plot: Any, _element: Any) -> None:
    """The matrix's hover takes its names from the axes, and so follows them if they change."""
    code = "return ticks.args.names[Math.round(value)] ?? ''"
    share = "return isNaN(value) ? 'not compared' : `${+value.toFixed(1)}%`"
    formatters = {
        f"${axis}": CustomJSHover(args={"ticks": plot.handles[f"{axis}axis"].formatter}, code=code)
        for axis in "xy"
    }
    plot.state.hover.formatters = formatters | {"@image": CustomJSHover(code=share)}


def _fit_bars(plot: Any, _element: Any) -> None:
    """The axis starts at 0, and follows the bars when they change."""
    plot.state.y_range = DataRange1d(start=0, min_interval=1, default_span=1)


def _raise_text(plot: Any, _element: Any) -> None:
    plot.handles["glyph"].y_offset = -12
