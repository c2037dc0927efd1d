"""Error against a setting, from the table that `sweep` gives."""

from itertools import cycle
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd

from ..evaluation.wording import mostly_unusable
from . import charts, style
from .estimates import estimates_plot, row_offsets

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
