"""Error rates with their intervals: by condition, by model, and against a swept setting."""

from collections.abc import Mapping, Sequence, Sized
from itertools import chain, cycle
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd

from ..evaluation import percent
from ..evaluation.fusion import RULE_NAMES
from ..evaluation.intervals import mostly_unusable
from .charts import finish, lines, mark
from .signals import scalp_map
from .style import GREY, IMPOSTOR, INK, PALETTE, named_axis

#: By row, a rate and the two ends of its interval.
Estimates = Mapping[str, Sequence[float]]

#: The settings whose values lie along an axis, with its label.
AXES = {
    "trial_seconds": "Trial length (s)",
    "enrol_trials": "Enrolment trials per person",
    "enrol_days": "Days of enrolment",
    "people": "People",
    "background_size": "People in the background",
    "target_far": "Target FAR",
}


def estimates_plot(
    series: Mapping[str, Estimates],
    rows: Sequence[str] = (),
    ylabel: str = "",
    extras: Sequence[hv.Element] = (),
    xlabel: str = "EER (%), with its 95% interval",
    colours: Sequence[str] = (INK, *PALETTE[:4]),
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
    rows = list(dict.fromkeys(chain(rows, *series.values())))[::-1]
    layers = []
    for (name, estimates), offset, colour in zip(series.items(), _offsets(series), cycle(colours)):
        value, low, high = 100 * np.reshape(list(estimates.values()), (-1, 3)).T
        y = [rows.index(row) + offset for row in estimates]
        layers += [
            hv.Segments((low, y, high, y)).opts(color=colour, line_width=2, alpha=0.55),
            hv.Points((value, y), label=name).opts(color=colour, size=8),
        ]
    return finish(
        [*layers, *extras],
        xlabel,
        ylabel,
        options,
        height=120 + (16 + 14 * len(series)) * len(rows),
        xlim=(0, None),
        **named_axis("y", rows, 56),
    )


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
    rows = table.sort_values("seconds")["delay"]
    return estimates_plot(_by_model(table, "delay", "eer"), rows, colours=PALETTE, **options)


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
    names = rows["first"] + " − " + rows["second"]
    label = f"Difference in {measure.upper()}"
    if rows["second"].nunique() == 1:
        names = rows["first"]
        label += f" from {rows['second'].iloc[0]}"
    defaults: dict[str, Any] = {
        "xlabel": f"{label} (percentage points)",
        "xlim": (None, None),
        "padding": (0.08, 0),
        **named_axis("y", list(names)[::-1], 34),
    }
    estimates = rows[["difference", "low", "high"]].to_numpy(float)
    plot = estimates_plot(
        {"": {str(at): each for at, each in enumerate(estimates)}},  # two rows may share a name
        extras=[hv.VLines([0]).opts(color=INK, line_width=1)],
        **defaults | options,
    )
    colours = np.where(rows["distinguishable"], INK, GREY)
    return plot.map(
        lambda layer: layer.add_dimension("colour", 0, colours, vdim=True).opts(color="colour"),
        [hv.Segments, hv.Points],
    )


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
    name = measure.upper()
    series = {}
    for (model, rule), rows in table.groupby(["model", "rule"], sort=False):
        label = RULE_NAMES[rule]
        if table["model"].nunique() > 1:
            label = f"{model}: {label.lower()}"
        hover = {"Trials": rows["trials"], name: rows[measure].map(percent)}
        series[label] = pd.DataFrame({"x": rows["seconds"], "y": 100 * rows[measure], **hover})
    layers = lines(series, markers=True)
    for dots in layers[1::2]:
        dots.opts(hover_tooltips=list(hover))
    lengths = table.groupby("seconds")["trials"].first()
    return finish(
        layers,
        "EEG per decision: seconds (trials)",
        f"{name} (%)",
        options,
        xticks=[(seconds, f"{seconds:g} ({trials})") for seconds, trials in lengths.items()],
        ylim=(0, max(150 * table[measure].max(), 0.1)),
        padding=0.04,
        show_legend=True,
    )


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
    label = f"{measure.upper()} (%), with its 95% interval"
    options.setdefault("title", "Simulated data" if table["simulated"].any() else "")
    extras = []
    if len(places := _dots(table, measure)[mostly_unusable(table)]):
        crosses = hv.Points(places, label="Most attempts unusable")
        extras.append(crosses.opts(color=IMPOSTOR, marker="x", size=14, line_width=2))
    if not is_numeric(table):
        if setting == "control" and measure == "eer":
            extras.append(mark(50))  # chance
        series = _by_model(table.assign(value=table["value"].map(str)), "value", measure)
        return estimates_plot(series, extras=extras, xlabel=label, colours=PALETTE, **options)

    table = table.astype({"value": float})
    layers = []
    for (model, estimates), colour in zip(
        _by_model(table, "value", measure).items(), cycle(PALETTE)
    ):
        x = sorted(estimates)
        rate, low, high = 100 * np.transpose([estimates[value] for value in x])
        layers.append(hv.Segments((x, low, x, high)).opts(color=colour, line_width=2, alpha=0.45))
        layers += lines({model: (x, rate)}, [colour], markers=True)
    values = sorted(set(table["value"]))
    if len(values) <= 10:
        options.setdefault("xticks", [(value, f"{value:g}") for value in values])
    return finish(
        layers + extras,
        AXES.get(setting, setting),
        label,
        options,
        ylim=(0, 106 * max(table[f"{measure}_high"].max(), 0.01)),
        logx=0 < 20 * values[0] < values[-1],
        padding=(0.06, 0),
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
    rows = per_channel(table)
    channels = list(rows["channel"])
    how = "with it alone" if channels == list(rows["value"].astype(str)) else "without it"
    model = rows["model"].iloc[0]
    options.setdefault("title", f"{model} (simulated data)" if table["simulated"].any() else model)
    where = np.array([places[name] for name in channels], float) if places else None
    return scalp_map(100 * rows["eer"], channels, f"EER {how} (%)", places=where, **options)


def per_channel(table: pd.DataFrame) -> pd.DataFrame:
    """The first model's rows that are about one `channel`: those without it, or else alone."""
    rows = table[(table["setting"] == "channels") & (table["model"] == table["model"].iloc[0])]
    rows = rows[~mostly_unusable(rows)]
    values = rows["value"].astype(str)
    chosen = values.str.startswith("without ")
    if not chosen.any():
        chosen = ~values.str.contains("^all$|[,+]")
    return rows.assign(channel=values.str.removeprefix("without "))[chosen]


def is_numeric(table: pd.DataFrame) -> bool:
    """Whether a sweep's values are numbers. A channel's name never counts as one."""
    numbers = pd.to_numeric(table["value"].astype(str), errors="coerce")
    return table["setting"].iloc[0] != "channels" and numbers.notna().all()


def nearest_row(table: pd.DataFrame, measure: str, x: float, y: float) -> pd.Series:
    """The row whose dot in `sweep_plot` lies nearest to a point."""
    across, up = np.abs(_dots(table, measure) - (x, y)).T
    # The last key counts most: it is the distance along the values' axis.
    return table.iloc[np.lexsort((up, across) if is_numeric(table) else (across, up))[0]]


def _dots(table: pd.DataFrame, measure: str) -> np.ndarray:
    """The x and y of each row's dot in `sweep_plot`."""
    rates = 100 * table[measure]
    if is_numeric(table):
        return np.c_[table["value"].astype(float), rates]
    value, values = pd.factorize(table["value"].astype(str))
    model, models = pd.factorize(table["model"])
    return np.c_[rates, len(values) - 1 - value + _offsets(models)[model]]


def _offsets(series: Sized) -> np.ndarray:
    """How far above the middle of its row each series is drawn."""
    return np.linspace(0.45, -0.45, len(series) + 2)[1:-1]


def _by_model(table: pd.DataFrame, row: str, measure: str) -> dict[str, Estimates]:
    interval = [measure, f"{measure}_low", f"{measure}_high"]
    models = table.set_index(row).groupby("model", sort=False)
    return {model: rows[interval].T.to_dict("list") for model, rows in models}
