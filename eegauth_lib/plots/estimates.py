"""Equal error rates with their intervals, a row for each condition.

Models against each other, and against the length of a decision.

Error against a setting, from the table that `sweep` gives.
"""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd

from ..evaluation import percent
from ..evaluation.fusion import RULE_NAMES
from ..evaluation.intervals import mostly_unusable
from . import charts, style
from .style import INK, PALETTE, framed, named_axis

LABEL = "EER (%), with its 95% interval"

#: A rate, and the two ends of its interval.
Estimates = Mapping[str, Sequence[float]]


def estimates_plot(
    series: Mapping[str, Estimates],
    rows: Sequence[str] = (),
    ylabel: str = "",
    extras: Sequence[hv.Element] = (),
    xlabel: str = LABEL,
    colours: Sequence[str] = (style.INK, *style.PALETTE[:4]),
    **options: Any,
) -> hv.Overlay:
    """Rates with their intervals: a row for each condition, with a dot and a bar per series.

    Parameters
    ----------
    series
        For each legend label, the (value, low, high) of each row that it names, such as an
        `evaluation.Estimate`. They are fractions, and are drawn in percent.
    rows
        The rows' order from the top. By default they come as they are first named.
    ylabel, xlabel
        The axes' labels.
    extras
        Further HoloViews elements to draw with them.
    colours
        A colour for each series, repeated if there are too few.
    **options
        HoloViews' options, such as `title` and `height`.

    Examples
    --------
    >>> plot = plots.estimates_plot({"vubm": {"All probes": evaluation.Bootstrap(scores).eer}})
    """
    named = (name for estimates in series.values() for name in estimates)
    rows = list(dict.fromkeys([*rows, *named]))[::-1]
    offsets = row_offsets(len(series))
    layers = []
    for (name, estimates), offset, colour in zip(
        series.items(), offsets, cycle(colours), strict=False
    ):
        value, low, high = 100 * np.reshape(list(estimates.values()), (-1, 3)).T
        y = offset + np.array([rows.index(row) for row in estimates])
        layers += [
            hv.Segments((low, y, high, y)).opts(color=colour, line_width=2, alpha=0.55),
            hv.Points((value, y), ["x0", "y0"], label=name).opts(color=colour, size=8),
        ]
    defaults = {
        "height": 120 + (16 + 14 * len(series)) * len(rows),
        "xlim": (0, None),
        **style.named_axis("y", rows, 56),
    }
    return charts.finish([*layers, *extras], xlabel, ylabel, **defaults | options)


def row_offsets(n_series: int) -> np.ndarray:
    """How far above the middle of its row each series is drawn."""
    return np.linspace(0.45, -0.45, n_series + 2)[1:-1]


def delay_plot(table: pd.DataFrame, **options: Any) -> hv.Overlay:
    """Each model's EER with its interval, in a row for each stretch of time since enrolment.

    Parameters
    ----------
    table
        From `evaluation.error_by_delay`.
    **options
        HoloViews' options, such as `title` and `height`.

    Examples
    --------
    >>> delays = np.where(scores["run"] == "2", 120, 1800)  # in seconds
    >>> plot = plots.delay_plot(evaluation.error_by_delay(scores.assign(delay=delays)))
    """
    series = {
        model: dict(
            zip(rows["delay"], rows[["eer", "eer_low", "eer_high"]].to_numpy(), strict=True)
        )
        for model, rows in table.groupby("model", sort=False)
    }
    return estimates_plot(
        series, list(table.sort_values("seconds")["delay"]), colours=style.PALETTE, **options
    )


def difference_plot(table: pd.DataFrame, measure: str = "eer", **options: Any) -> hv.Overlay:
    """Each difference between two models, in grey unless its adjusted p is under 0.05.

    The intervals are not adjusted, so a grey one may leave out 0.

    Parameters
    ----------
    table
        From `evaluation.compare`.
    measure
        "eer", "far" or "frr".
    **options
        HoloViews' options, such as `title` and `height`.

    Examples
    --------
    >>> three = evaluation.ScoreIndex(evaluation.fuse(scores, 3))
    >>> table = evaluation.compare({"3 trials": three, "1 trial": evaluation.ScoreIndex(scores)})
    >>> plot = plots.difference_plot(table)
    """
    rows = table[table["measure"] == measure]
    several = rows["second"].nunique() > 1
    names = rows["first"] + " − " + rows["second"] if several else rows["first"]
    y = np.arange(len(rows))
    difference, low, high = 100 * rows[["difference", "low", "high"]].to_numpy(float).T
    colours = np.where(rows["distinguishable"], INK, "#9AA5B1")
    layers = [
        hv.Segments((low, y, high, y, colours), vdims="colour").opts(color="colour", line_width=3),
        hv.Points((difference, y, colours), vdims="colour").opts(color="colour", size=10),
        hv.VLines([0]).opts(color=INK, line_width=1),
    ]
    against = "" if several or rows.empty else f" from {rows['second'].iloc[0]}"
    defaults = {
        "xlabel": f"Difference in {measure.upper()}{against} (percentage points)",
        "ylabel": "",
        "invert_yaxis": True,
        "show_legend": False,
        "padding": (0.08, 0),
    }
    return framed(layers, named_axis("y", list(names), 34) | defaults | options)


def duration_plot(table: pd.DataFrame, measure: str = "eer", **options: Any) -> hv.Overlay:
    """An error rate against the seconds of EEG in a decision, for each model and rule.

    Parameters
    ----------
    table
        From `evaluation.error_by_duration`.
    measure
        "eer", "far" or "frr".
    **options
        HoloViews' options, such as `title` and `height`.

    Examples
    --------
    >>> plot = plots.duration_plot(evaluation.error_by_duration(scores, trial_seconds=4))
    """
    layers, several = [], table["model"].nunique() > 1
    groups = table.groupby(["model", "rule"], sort=False)
    for ((model, rule), rows), colour in zip(groups, cycle(PALETTE), strict=False):
        label = f"{model}: {RULE_NAMES[rule].lower()}" if several else RULE_NAMES[rule]
        points = rows["seconds"], 100 * rows[measure], rows["trials"], rows[measure].map(percent)
        layers.append(hv.Curve(points[:2], label=label).opts(color=colour, line_width=2))
        dots = hv.Scatter(points, "x", ["y", "trials", "rate"], label=label)
        tooltips = [("Trials", "@trials"), (measure.upper(), "@rate")]
        layers.append(dots.opts(color=colour, size=7, hover_tooltips=tooltips))
    lengths = table.drop_duplicates("seconds")[["seconds", "trials"]].to_numpy()
    defaults = {
        "xlabel": "EEG per decision: seconds (trials)",
        "xticks": [(seconds, f"{seconds:g} ({trials:g})") for seconds, trials in lengths],
        "ylabel": f"{measure.upper()} (%)",
        "ylim": (0, max(150 * table[measure].max(), 0.1)),
        "padding": 0.04,
        "legend_position": "top",
    }
    return framed(layers, defaults | options)


#: The settings whose values lie along an axis, with its label.
AXES = {
    "trial_seconds": "Trial length (s)",
    "enrol_trials": "Enrolment trials per person",
    "enrol_days": "Days of enrolment",
    "people": "People",
    "background_size": "People in the background",
    "target_far": "Target FAR",
}


def sweep_plot(table: pd.DataFrame, measure: str = "eer", **options: Any) -> hv.Overlay:
    """Each model's error rate at each value of a setting, with its 95% interval.

    Numbers go along the x axis, and any other value gets a row. A cross marks a rate for which
    most genuine attempts were unusable.

    Parameters
    ----------
    table
        From `sweep`.
    measure
        "eer", "far" or "frr".
    **options
        HoloViews' options, such as `title` and `height`.

    Examples
    --------
    >>> plot = plots.sweep_plot(sweep(trials, "people", [6, 8], jobs=1, progress=False))
    """
    setting = table["setting"].iloc[0]
    interval = [measure, f"{measure}_low", f"{measure}_high"]
    label = f"{measure.upper()} (%), with its 95% interval"
    models = table.groupby("model", sort=False)
    options = {"title": "Simulated data" if table["simulated"].any() else ""} | options
    if not is_numeric(table):
        series = {
            model: dict(zip(rows["value"].astype(str), rows[interval].to_numpy(), strict=True))
            for model, rows in models
        }
        extras = _crosses(table, 100 * table[measure], _heights(table))
        if setting == "control" and measure == "eer":
            extras.append(charts.mark(50))
        return estimates_plot(series, extras=extras, xlabel=label, colours=style.PALETTE, **options)
    layers = []
    values = np.unique(table["value"].astype(float))
    for (model, rows), colour in zip(models, cycle(style.PALETTE), strict=False):
        rows = rows.astype({"value": float}).sort_values("value")
        x, (value, low, high) = rows["value"], 100 * rows[interval].to_numpy(float).T
        layers += [
            hv.Segments((x, low, x, high)).opts(color=colour, line_width=2, alpha=0.45),
            hv.Curve((x, value), "x0", "y0", label=model).opts(color=colour, line_width=1.6),
            hv.Scatter((x, value), "x0", "y0", label=model).opts(color=colour, size=8),
        ]
    layers += _crosses(table, table["value"].astype(float), 100 * table[measure])
    defaults = {
        "ylim": (0, 106 * max(table[interval[2]].max(), 0.01)),
        "logx": bool(values[0] > 0 and values[-1] > 20 * values[0]),
        "padding": (0.06, 0),
    }
    if len(values) <= 10:
        defaults["xticks"] = [(float(value), f"{value:g}") for value in values]
    return charts.finish(layers, AXES.get(setting, setting), label, **defaults | options)


def nearest_row(table: pd.DataFrame, measure: str, x: float, y: float) -> pd.Series:
    """The row whose dot in `sweep_plot` lies nearest to a point."""
    if is_numeric(table):
        across = (table["value"].astype(float) - x).abs()
        rows = table[across == across.min()]
        return rows.loc[(100 * rows[measure] - y).abs().idxmin()]
    return table.iloc[np.abs(_heights(table) - y).argmin()]


def _heights(table: pd.DataFrame) -> np.ndarray:
    """Where each row's dot lies, if the values are no numbers."""
    value, values = pd.factorize(table["value"].astype(str))
    model, models = pd.factorize(table["model"].astype(str))
    return len(values) - 1 - value + row_offsets(len(models))[model]


def _crosses(table: pd.DataFrame, x: pd.Series, y: pd.Series | np.ndarray) -> list[hv.Element]:
    places = np.column_stack([x, y])[mostly_unusable(table)]
    crosses = hv.Points(places, ["x0", "y0"], label="Most attempts unusable")
    look = {"color": style.IMPOSTOR, "marker": "x", "size": 14, "line_width": 2}
    return [crosses.opts(**look)] if len(places) else []


def is_numeric(table: pd.DataFrame) -> bool:
    return bool(pd.to_numeric(table["value"].astype(str), errors="coerce").notna().all()) and (
        table["setting"].iloc[0] != "channels"
    )


def channel_map(
    table: pd.DataFrame, places: dict[str, list[float]] | None = None, **options: Any
) -> hv.Overlay:
    """The first model's EER with each channel alone, or with each left out, on the scalp.

    Parameters
    ----------
    table
        From a `sweep` of "channels". If it has rows of both sorts, those left out are drawn. A row
        whose attempts were mostly unusable is not drawn.
    places
        Each channel's `signals.scalp_places` by name, if they are known already.
    **options
        HoloViews' options, such as `title` and `height`.

    Examples
    --------
    >>> table = sweep(trials, "channels", ["C3", "Oz"], jobs=1, progress=False)
    >>> plot = plots.channel_map(table)
    """
    from .signals import scalp_map

    rows = per_channel(table)
    how = "without it" if rows["value"].str.startswith("without ").all() else "with it alone"
    channels, model = list(rows["channel"]), rows["model"].iloc[0]
    where = np.array([places[name] for name in channels], float) if places else None
    title = f"{model} (simulated data)" if table["simulated"].any() else model
    options = {"title": title} | options
    return scalp_map(100 * rows["eer"], channels, f"EER {how} (%)", places=where, **options)


def per_channel(table: pd.DataFrame) -> pd.DataFrame:
    """The first model's rows that are about one `channel`: those without it, or else alone."""
    rows = table[(table["setting"] == "channels") & (table["model"] == table["model"].iloc[0])]
    rows = rows[~mostly_unusable(rows)]
    values = rows["value"].astype(str)
    is_without = values.str.startswith("without ")
    chosen = is_without if is_without.any() else (values != "all") & ~values.str.contains("[,+]")
    return rows.assign(value=values, channel=values.str.removeprefix("without "))[chosen]
