"""The parts that views are made of."""

import io
import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
import panel as pn
import param

from eegauth_lib._utils.files import to_csv
from eegauth_lib.plots import style
from eegauth_lib.plots import style as legend

from . import markup
from .panel_subclasses import Text

_COLOURS = {name: getattr(style, name) for name in ("GENUINE", "IMPOSTOR", "INK", "MUTED", "GRID")}
CSS = (
    f":host {{ --font: {style.FONT}; "
    + "".join(f"--{name.lower()}: {colour}; " for name, colour in _COLOURS.items())
    + "}\n"
    + Path(__file__).with_name("style.css").read_text(encoding="utf-8")
    + legend.CSS
)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def styled(*classes: str, **options: Any) -> dict[str, Any]:
    """Options for any Panel object. Each lives in a shadow DOM, and so needs the stylesheet."""
    defaults = {"stylesheets": [CSS], "css_classes": list(classes), "margin": 0}
    return defaults | ({} if "width" in options else {"sizing_mode": "stretch_width"}) | options


def text(content: str = "", *classes: str, **options: Any) -> Text:
    return Text(content, disable_math=True, **styled(*classes, **options))


def row(*parts: Any, kind: str = "", **options: Any) -> pn.Row:
    """It wraps where the page is narrow."""
    return pn.Row(*parts, **styled("spaced", "wrapping", *kind.split(), **options))


def column(*parts: Any, **options: Any) -> pn.Column:
    return pn.Column(*parts, **styled("spaced", **options))


def card(
    title: str, help_text: str, *parts: Any, tools: tuple = (), kind: str = "", **options: Any
) -> pn.Column:
    """A titled box with a line of plain help, and `tools` beside the title."""
    heading = text(markup.heading(title, help_text), "heading")
    return pn.Column(
        row(heading, *tools) if tools else heading,
        *parts,
        **styled("card", *kind.split(), **options),
    )


def control(kind: Any, parameter: Any, *classes: str, **options: Any) -> pn.widgets.Widget:
    return kind.from_param(parameter, **styled(*classes, **options))


def button(
    label: str, action: Callable[[], Any], *classes: str, **options: Any
) -> pn.widgets.Button:
    made = pn.widgets.Button(
        label=label, **styled("quiet", *classes, **{"width": 72, "height": 28} | options)
    )
    made.on_click(lambda _: action())
    return made


def csv_button(name: str, table: Callable[[], pd.DataFrame]) -> pn.widgets.Widget:
    """A button that saves the table as it is at the time of the click."""
    return pn.widgets.FileDownload(
        callback=lambda: io.BytesIO(to_csv(table()).encode("utf-8-sig")),  # Excel needs the mark
        filename=f"{name}.csv",
        label="Save CSV",
        **styled("quiet", f"save-{name}", width=76, height=28),
    )


def number_box(
    state: Any, name: str, *classes: str, shown: Callable[[], float] | None = None, **options: Any
) -> pn.widgets.TextInput:
    """A box for a number of `state`. It takes a decimal comma, explains a refusal in
    `state.problem`, and always goes back to the value that is in force."""
    parameter = state.param[name]
    box = pn.widgets.TextInput(**{"label": parameter.label} | styled(*classes, **options))

    def in_force() -> str:
        return f"{shown() if shown else getattr(state, name):.10g}"

    def show(*_: Any) -> None:
        box.param.update(value=in_force(), value_input=in_force())  # Enter submits `value_input`

    def take(event: Any) -> None:
        if event.new != in_force():
            try:
                state.param.update({"problem": "", name: parse_number(event.new, parameter)})
            except ValueError as error:
                state.problem = f"{box.label}: {error} It stays at {in_force()}."
        show()

    show()
    box.param.watch(take, "value")
    box.param.watch(show, "enter_pressed")  # which writes the typed text back
    state.param.watch(show, name)
    return box


def parse_number(typed: str, parameter: param.Number) -> float:
    """Raises ValueError with the cause."""
    cleaned = "".join(typed.split()).replace("−", "-").removesuffix("%")
    if _THOUSANDS.fullmatch(cleaned):
        raise ValueError(
            f"the comma in “{typed}” could mark decimals or thousands. Use a point, or no mark."
        )
    try:
        value = float(cleaned.replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError(f"“{typed[:30]}” is not a number.")
    low, high = parameter.bounds or (None, None)
    is_whole = isinstance(parameter, param.Integer)
    if (
        (is_whole and value % 1)
        or (low is not None and value < low)
        or (high is not None and value > high)
    ):
        span = f"from {low:g} " + ("up" if high is None else f"to {high:,.10g}")
        kind = "whole number" if is_whole else "number"
        raise ValueError(f"give a {kind} {span}, and not {typed}.")
    return int(value) if is_whole else value
