"""The parts that views are made of."""

import io
import math
import re
from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
import panel as pn
import param
from panel.widgets import FileDownload

from eegauth_lib._utils.files import to_csv
from eegauth_lib.plots import style
from eegauth_lib.study.report.tables import Column, as_text

from . import markup
from .panel_subclasses import Text

CSS = markup.TEMPLATES.get_template("parts/style.css.j2").render(style=style)
SCROLL = (
    'setTimeout(() => cb_context.index.find_one(box)?.el.scrollIntoView({block: "start"}), 150)'
)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


class Part(pn.viewable.Viewer):
    """A piece of a page, which follows or changes `state`, and shows as its `layout`."""

    layout: Any

    def __init__(self, state: Any) -> None:
        super().__init__()
        self.state = state

    def __panel__(self) -> Any:
        return self.layout


def styled(*classes: str, **options: Any) -> dict[str, Any]:
    """Options for any Panel object. Each lives in a shadow DOM, and so needs the stylesheet."""
    defaults = {"stylesheets": [CSS], "css_classes": list(classes), "margin": 0}
    return defaults | ({} if "width" in options else {"sizing_mode": "stretch_width"}) | options


def text(content: str = "", *classes: str, **options: Any) -> Text:
    return Text(content, disable_math=True, **styled(*classes, **options))


def row(*parts: Any, kind: str = "spaced wrapping", **options: Any) -> pn.Row:
    """`kind` names its CSS classes. By default it wraps where the page is narrow."""
    return pn.Row(*parts, **styled(*kind.split(), **options))


def column(*parts: Any, kind: str = "spaced", **options: Any) -> pn.Column:
    return pn.Column(*parts, **styled(*kind.split(), **options))


def card(title: str, help_text: str, *parts: Any, tools: tuple = (), **options: Any) -> pn.Column:
    """A titled box with a line of plain help. `tools` go by the title.

    Those that save a file go into one Save menu, as does the `save` of each plot and table.
    """
    heading = text(markup.heading(title, help_text), "heading")
    saves = [part.save for part in parts if isinstance(part, Part) and hasattr(part, "save")]
    saves += [tool for tool in tools if isinstance(tool, FileDownload)]
    top: list = [heading]
    if controls := [tool for tool in tools if tool not in saves]:
        top = [row(heading, *controls, kind="spaced wrapping tools")]
    if saves:
        top.append(column(*saves, kind="saves", width=96))
    return column(*top, *parts, kind="card", **options)


def scroller(box: Any) -> Any:
    """A hidden counter. Add one to its `value`, and the page scrolls to `box`."""
    counter = pn.widgets.IntInput(visible=False)
    counter.jscallback(args={"box": box}, value=SCROLL)
    return counter


def control(widget: Any, state: Any, name: str, **options: Any) -> pn.widgets.Widget:
    """A widget for one of the state's parameters, whose name is also its CSS class."""
    return widget.from_param(state.param[name], **styled(name, **options))


menu = partial(control, pn.widgets.Select)


def button(
    label: str, action: Callable[[], Any], *classes: str, **options: Any
) -> pn.widgets.Button:
    options = {"width": 72, "height": 28} | options
    return pn.widgets.Button(
        label=label, on_click=lambda _: action(), **styled("quiet", *classes, **options)
    )


def save_button(name: str, label: str, file: Callable[[], bytes], filename: Any) -> FileDownload:
    """An entry for a card's Save menu."""
    return FileDownload(
        callback=lambda: io.BytesIO(file()),
        filename=filename,
        label=label,
        **styled("save", f"save-{name}"),
    )


def csv_button(name: str, table: Callable[[], pd.DataFrame]) -> FileDownload:
    """It saves the table as it is at the time of the click, with the mark that Excel needs."""
    return save_button(
        name, "Table (CSV)", lambda: to_csv(table()).encode("utf-8-sig"), f"{name}.csv"
    )


class Table(Part):
    """Rows as text. The button `save` saves them unrounded, with the settings that they are for."""

    def __init__(self, state: Any, name: str, *classes: str) -> None:
        super().__init__(state)
        self.data = pd.DataFrame()
        self.layout = text("", name, "sheet", *classes)
        self.save = csv_button(name, lambda: state.labelled(self.data))

    def fill(self, data: pd.DataFrame, hint: str = "", /, **columns: Column | str) -> None:
        """Each keyword names a column, and describes it as in `as_text`."""
        self.fill_with_text(data, as_text(data, columns, **columns), hint)

    def fill_with_text(self, data: pd.DataFrame, shown: pd.DataFrame, hint: str = "") -> None:
        self.data = data
        self.layout.object = markup.table(shown, shown.to_numpy(), hint)


def number_box(
    state: Any, name: str, *classes: str, shown: Callable[[], float] | None = None
) -> pn.widgets.TextInput:
    """A box for a number of `state`. It takes a decimal comma, explains a refusal in
    `state.problem`, and always goes back to the value that is in force."""
    parameter = state.param[name]
    box = pn.widgets.TextInput(label=parameter.label, **styled(name, *classes))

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
    low, high = parameter.bounds or (value, value)
    is_whole = isinstance(parameter, param.Integer)
    if (is_whole and value % 1) or not low <= value <= high:  # type: ignore[operator]
        kind = "whole number" if is_whole else "number"
        raise ValueError(f"give a {kind} from {low:g} to {high:,.10g}, and not {typed}.")
    return int(value) if is_whole else value
