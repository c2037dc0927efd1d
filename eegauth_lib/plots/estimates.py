"""Error rates with their intervals: by condition, by model, and against a swept setting."""

from collections.abc import Mapping, Sequence, Sized
from itertools import chain
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd

from ..evaluation import percent
from ..evaluation.fusion import RULE_NAMES
from ..evaluation.intervals import mostly_unusable
from .charts import finish, line, mark, uncrowded
from .signals import scalp_map
from .style import GREY, IMPOSTOR, INK, PALETTE, Look, looks, named_axis

#: By row, a rate and the two ends of its interval.
Estimates = Mapping[str, Sequence[float]]

#: The settings whose values lie along an axis, with its label.
AXES = {
    "trial_seconds": "Trial length (s)",
    "tmin": "Start of the trial (s)",
    "seed": "Random seed",
    "enrol_trials": "Enrolment trials per person",
    "enrol_days": "Days of enrolment",
    "people": "People",
    "background_size": "People in the background",
    "target_far": "Target FAR",
}
#: Along an axis, more rates than this would be written over each other.
MOST_WRITTEN = 8
WRITTEN = {"text_font_size": "11px", "text_color": INK}


def estimates_plot(
    series: Mapping[str, Estimates],
    rows: Sequence[str] = (),
    ylabel: str = "",
    extras: Sequence[hv.Element] = (),
    xlabel: str = "EER (%), with its 95% interval",
    colours: Sequence[str] = (INK, *PALETTE[:4]),
    models: Sequence[str] = (),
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
        A colour for each series, repeated if there are too few. A model's hands share one.
    models
        All the series of a set of figures, in order, so that each looks the same in every one.
    **options
        HoloViews' options, such as `title` and `height`.

    Examples
    --------
    >>> plot = plots.estimates_plot({"vubm": {"All probes": evaluation.Bootstrap(scores).eer}})
    """
    rows = list(dict.fromkeys(chain(rows, *series.values())))[::-1]
    styles = looks([*models, *series], colours)
    layers = []
    for (name, estimates), offset in zip(series.items(), _offsets(series), strict=True):
        value, low, high = 100 * np.reshape(list(estimates.values()), (-1, 3)).T
        y = [rows.index(row) + offset for row in estimates]
        layers += [
            _bars((low, y, high, y), styles[name]),
            hv.Points((value, y), label=name).opts(**styles[name].dot),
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

    Each row says how many people it holds.

    Parameters
    ----------
    table
        From `evaluation.error_by_delay`.
    **options
        `models`, as in `trend_plot`, and HoloViews' options, such as `title` and `height`.

    Examples
    --------
    >>> delays = np.where(scores["run"] == "2", 120, 1800)  # in seconds
    >>> plot = plots.delay_plot(evaluation.error_by_delay(scores.assign(delay=delays)))
    """
    people = table["delay"].map(_people_by(table, "delay"))
    table = table.assign(delay=table["delay"] + " (n=" + people + ")")
    rows = table.sort_values("seconds")["delay"]
    options.setdefault("show_legend", True)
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
        `models`, as in `trend_plot`, and HoloViews' options, such as `title` and `height`.

    Examples
    --------
    >>> plot = plots.duration_plot(evaluation.error_by_duration(scores, trial_seconds=4))
    """
    names = table["model"].astype(str)
    if table["rule"].nunique() > 1:
        rules = table["rule"].map(RULE_NAMES)
        names = names + ": " + rules.str.lower() if names.nunique() > 1 else rules
    defaults: dict[str, Any] = {"xlabel": "EEG per decision (s)", "logx": True, "show_legend": True}
    table = table.assign(model=names).rename(columns={"trials": "Trials"})
    return trend_plot(table, "seconds", measure, **defaults | options)


def trend_plot(
    table: pd.DataFrame,
    along: str,
    measure: str = "eer",
    *,
    models: Sequence[str] = (),
    extras: Sequence[hv.Element] = (),
    **options: Any,
) -> hv.Overlay:
    """Each model's error rate against a number, such as the day.

    Parameters
    ----------
    table
        A row for each `model` and number. Intervals, as in `eer_low` and `eer_high`, become bars
        that stand side by side. If `n_people` varies, it is written under the axis as n.
    along
        The column of numbers.
    measure
        "eer", "far" or "frr".
    models
        All the models of a set of figures, in order, so that each looks the same in every one.
    extras
        Further HoloViews elements to draw with them.
    **options
        HoloViews' options, such as `title`, `xlabel` and `height`.

    Examples
    --------
    >>> plot = plots.trend_plot(evaluation.summarise(scores, by="day"), "day")
    """
    name = measure.upper()
    has_bars = f"{measure}_low" in table
    styles = looks([*models, *table["model"]])
    numbers = table[along].astype(float)
    table = table.assign(x=_side_by_side(table, along) if has_bars else numbers)
    table[name] = table[measure].map(percent)
    hover = list(table.filter(["Trials", name]))
    layers = []
    for model, rows in table.groupby("model", sort=False):
        rows = rows.assign(y=100 * rows[measure]).sort_values("x")
        if has_bars:
            low, high = (100 * rows[f"{measure}_{end}"] for end in ("low", "high"))
            layers.append(_bars((rows["x"], low, rows["x"], high), styles[model]))
        curve, dots = line(rows[["x", "y", *hover]], model, styles[model], markers=True)
        layers += [curve, dots.opts(hover_tooltips=hover)]

    ticks = np.unique(numbers)
    labels = [f"{number:g}" for number in ticks]
    if "n_people" in table and table["n_people"].nunique() > 1:
        labels = list(labels + ("\nn=" + _people_by(table, along)))
    is_log = options.get("logx", _is_wide(numbers))
    kept = uncrowded(labels, np.log(ticks) if is_log else ticks)
    top = _top(table, measure)
    return finish(
        [*layers, *extras],
        along.capitalize(),
        f"{name} (%), with its 95% interval" if has_bars else f"{name} (%)",
        options,
        xticks=[(ticks[at], labels[at]) for at in kept],
        ylim=(-0.03 * top, 1.06 * top),  # a dot at 0 stays whole
        logx=is_log,
        padding=(0.06, 0),
    )


def sweep_plot(table: pd.DataFrame, measure: str = "eer", **options: Any) -> hv.Overlay:
    """Each model's error rate at each value of a setting, with its 95% interval.

    Numbers go along the x axis, and any other value gets a row. The rates are written out where
    there is room. A cross marks one for which most genuine attempts were unusable.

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
    options.setdefault("title", "Simulated data" if table["simulated"].any() else "")
    dots = _dots(table, measure)
    top = _top(table, measure)
    rates = table[measure].map(percent)
    extras = []
    if len(places := dots[mostly_unusable(table)]):
        crosses = hv.Points(places, label="Most attempts unusable")
        extras.append(crosses.opts(color=IMPOSTOR, marker="x", size=14, line_width=2))
    if is_numeric(table):
        options.setdefault("xlabel", AXES.get(setting, setting.replace("_", " ")))
        if len(table) == table["value"].nunique() <= MOST_WRITTEN:
            above = 100 * table[f"{measure}_high"] + 0.06 * top
            extras.append(hv.Labels((dots[:, 0], above, rates)).opts(**WRITTEN))
            options = {"ylim": (-0.03 * top, 1.14 * top), "padding": (0.12, 0)} | options
        table = table.drop(columns="n_people", errors="ignore")
        return trend_plot(table, "value", measure, extras=extras, **options)
    if setting == "control" and measure == "eer":
        extras.append(mark(50))  # chance
    extras.append(hv.Labels((1.12 * top, dots[:, 1], rates)).opts(**WRITTEN))
    options.setdefault("xlim", (0, 1.24 * top))
    options.setdefault("xlabel", f"{measure.upper()} (%), with its 95% interval")
    series = _by_model(table.assign(value=table["value"].map(str)), "value", measure)
    return estimates_plot(series, extras=extras, colours=PALETTE, **options)


def channel_map(
    table: pd.DataFrame,
    places: dict[str, list[float]] | None = None,
    measure: str = "eer",
    **options: Any,
) -> hv.Overlay:
    """The first model's error rate with each channel alone, or with each left out, on the scalp.

    The best channel is dark and ringed: the one that errs least alone, or is missed most.

    Parameters
    ----------
    table
        From a `sweep` of "channels". If it has rows of both sorts, those left out are drawn. A row
        whose attempts were mostly unusable is not drawn.
    places
        Each channel's `signals.scalp_places` by name, if they are known already.
    measure
        "eer", "far" or "frr".
    **options
        HoloViews' options, such as `title` and `height`.

    Examples
    --------
    >>> table = sweep(trials, "channels", ["C3", "Oz"], jobs=1, progress=False)
    >>> plot = plots.channel_map(table)
    """
    rows = per_channel(table)
    channels = list(rows["channel"])
    how = "with it alone" if rows["is_alone"].all() else "without it"
    model = rows["model"].iloc[0]
    options.setdefault("title", f"{model} (simulated data)" if table["simulated"].any() else model)
    where = np.array([places[name] for name in channels], float) if places else None
    best = 100 * best_channels(rows, measure)[measure].max()
    label = f"{measure.upper()} {how} (%)"
    return scalp_map(100 * rows[measure], channels, label, places=where, best=best, **options)


def per_channel(table: pd.DataFrame) -> pd.DataFrame:
    """The first model's rows that are about one `channel`: those without it, or else alone."""
    rows = table[(table["setting"] == "channels") & (table["model"] == table["model"].iloc[0])]
    rows = rows[~mostly_unusable(rows)]
    values = rows["value"].astype(str)
    chosen = values.str.startswith("without ")
    if is_alone := not chosen.any():
        chosen = ~values.str.contains("^all$|[,+]")
    return rows.assign(channel=values.str.removeprefix("without "), is_alone=is_alone)[chosen]


def best_channels(rows: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Those rows of `per_channel` that err least alone, or most when the channel is left out."""
    return rows[rows[measure].rank(method="min", ascending=rows["is_alone"].all()) == 1]


def is_numeric(table: pd.DataFrame) -> bool:
    """Whether a sweep's values are numbers. A channel's name never counts as one."""
    numbers = pd.to_numeric(table["value"].astype(str), errors="coerce")
    return table["setting"].iloc[0] != "channels" and numbers.notna().all()


def rows_at(table: pd.DataFrame, measure: str, x: float, y: float) -> np.ndarray:
    """The positions of the rows whose dot in `sweep_plot` is under a click, the nearest first."""
    dots = _dots(table, measure)
    across, up = (dots - (x, y)).T
    top = _top(table, measure)
    if not is_numeric(table):
        distances = np.hypot(across / (0.05 * top), up / 0.35)
    else:
        along = np.append(dots[:, 0], x)
        along = np.log(along) if _is_wide(table["value"].astype(float)) else along
        across = (along[:-1] - along[-1]) / (np.ptp(along[:-1]) or 1)
        distances = np.hypot(across / 0.04, up / (0.08 * top))
    return np.argsort(distances)[: (distances < 1).sum()]


def _dots(table: pd.DataFrame, measure: str) -> np.ndarray:
    """The x and y of each row's dot in `sweep_plot`."""
    rates = 100 * table[measure]
    if is_numeric(table):
        return np.c_[_side_by_side(table, "value"), rates]
    value, values = pd.factorize(table["value"].astype(str))
    model, models = pd.factorize(table["model"])
    return np.c_[rates, len(values) - 1 - value + _offsets(models)[model]]


def _top(table: pd.DataFrame, measure: str) -> float:
    """How far the rates and their bars reach, in percent."""
    return 100 * max(0.01, table.get(f"{measure}_high", table[measure]).max())


def _side_by_side(table: pd.DataFrame, along: str) -> np.ndarray:
    """Each row's x: its number, moved a little so that no model's bar hides another's."""
    numbers = table[along].to_numpy(float)
    x = np.log(numbers) if _is_wide(numbers) else numbers
    model, models = pd.factorize(table["model"])
    # Bars stand 3% of the axis apart, or closer if they would reach the next number's.
    room = np.diff(np.unique(x)) / (1.6 * len(models))
    step = room.min(initial=0.03 * np.ptp(x) or 1)
    shift = step * (model - (len(models) - 1) / 2)
    return numbers * np.exp(shift) if _is_wide(numbers) else numbers + shift


def _is_wide(numbers: Any) -> bool:
    """Whether they call for a logarithmic axis."""
    return bool(0 < 20 * numbers.min() < numbers.max())


def _bars(ends: tuple, style: Look) -> hv.Segments:
    return hv.Segments(ends).opts(color=style.line["color"], line_width=1.6, alpha=0.8)


def _people_by(table: pd.DataFrame, by: str) -> pd.Series:
    """How many people each group holds, as "12", or as "10–12" if models differ."""
    counts = table.groupby(by)["n_people"]
    return counts.agg(lambda n: "–".join(f"{end:.0f}" for end in sorted({n.min(), n.max()})))


def _offsets(series: Sized) -> np.ndarray:
    """How far above the middle of its row each series is drawn."""
    return np.linspace(0.45, -0.45, len(series) + 2)[1:-1]


def _by_model(table: pd.DataFrame, row: str, measure: str) -> dict[str, Estimates]:
    interval = [measure, f"{measure}_low", f"{measure}_high"]
    models = table.set_index(row).groupby("model", sort=False)
    return {model: rows[interval].T.to_dict("list") for model, rows in models}
