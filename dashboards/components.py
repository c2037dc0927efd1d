"""The parts that views are made of."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import holoviews as hv
import pandas as pd
import panel as pn
from bokeh.models import BoxZoomTool, ResetTool, SaveTool
from bokeh.models.annotations.labels import Title
from markupsafe import escape

from eegauth_lib._io.spreadsheet import to_csv
from eegauth_lib.plots import style

from . import markup
from .state import State, with_document

_COLOURS = {name: getattr(style, name) for name in ("GENUINE", "IMPOSTOR", "INK", "MUTED", "GRID")}
CSS = (
    f":host {{ --font: {style.FONT}; "
    + "".join(f"--{name.lower()}: {colour}; " for name, colour in _COLOURS.items())
    + "}\n"
    + Path(__file__).with_name("style.css").read_text(encoding="utf-8")
)


def styled(*classes: str, **options: Any) -> dict[str, Any]:
    """Options for any Panel object. Each lives in a shadow DOM, and so needs the stylesheet."""
    defaults = {"stylesheets": [CSS], "css_classes": list(classes), "margin": 0}
    return defaults | ({} if "width" in options else {"sizing_mode": "stretch_width"}) | options


class Text(pn.pane.HTML):
    """Shows `Markup` as HTML, and any other string as the text that it is."""

    priority = 0  # Panel must not choose this pane for other people's strings

    def _transform_object(self, obj: Any) -> dict[str, Any]:
        return super()._transform_object(str(escape(obj)))

    def _update(self, ref: str, model: Any) -> None:
        """Panel would also set the stylesheets again, which in a notebook points them at a CDN."""
        model.text = self._transform_object(self.object)["object"]


def text(content: str = "", *classes: str, **options: Any) -> Text:
    return Text(content, disable_math=True, **styled(*classes, **options))


def row(*parts: Any, **options: Any) -> pn.Row:
    return pn.Row(*parts, **styled("spaced", **options))


def column(*parts: Any, **options: Any) -> pn.Column:
    return pn.Column(*parts, **styled("spaced", **options))


def card(title: str, help_text: str, *parts: Any, tools: tuple = (), **options: Any) -> pn.Column:
    """A titled box with a line of plain help, and `tools` beside the title."""
    heading = text(markup.heading(title, help_text))
    return pn.Column(
        row(heading, *tools) if tools else heading, *parts, **styled("card", **options)
    )


def control(kind: Any, parameter: Any, *classes: str, **options: Any) -> pn.widgets.Widget:
    return kind.from_param(parameter, **styled(*classes, **options))


def download(state: State, name: str, table: Callable[[], pd.DataFrame]) -> pn.widgets.Widget:
    """A button that saves the table as it is at the time of the click."""

    def content() -> io.BytesIO:
        rows = table()
        if state.result.source.simulated and "simulated" not in rows:
            rows = rows.assign(simulated=True)
        return io.BytesIO(to_csv(rows).encode("utf-8-sig"))  # Excel needs the byte order mark

    return pn.widgets.FileDownload(
        callback=content,
        filename=f"{name}.csv",
        label="Save CSV",
        **styled("quiet", f"save-{name}", width=84, height=28),
    )


class LivePlot(pn.viewable.Viewer):
    """A plot whose marks move without the rest being drawn again, which also keeps the zoom.

    A `DynamicMap` would revisit every layer, and take most of the time allowed for a move.
    """

    def __init__(
        self, state: State, name: str, height: int, on_tap: Callable[..., None] | None = None
    ) -> None:
        super().__init__()
        self._pane = pn.pane.HoloViews(linked_axes=False, **styled(f"plot-{name}", height=height))
        self._state, self._name, self._on_tap = state, name, on_tap
        self._drawn: Any = None
        #: To pass to the function that makes the plot.
        self.options: dict[str, Any] = {"height": height}

    def __panel__(self) -> pn.pane.HoloViews:
        return self._pane

    def draw(self, plot: hv.Overlay) -> None:
        self._drawn = None
        plot.opts(hooks=[*plot.opts.get().kwargs["hooks"], self._adopt])
        if on_tap := self._on_tap:
            self._taps = hv.streams.Tap(source=plot)
            self._taps.add_subscriber(lambda x, y: with_document(lambda: on_tap(x, y)))
        self._pane.object = plot

    def move(self, *marks: hv.Element) -> None:
        """Give new data to the marks of the same type and label."""
        moved = {(type(mark), mark.label): mark for mark in marks}
        if self._drawn is None:
            return
        for layer in self._drawn.subplots.values():
            old = layer.hmap.last
            if old.group == style.MARK and (new := moved.get((type(old), old.label))) is not None:
                data, _, _ = layer.get_data(new, {}, dict(layer.style[layer.cyclic_index]))
                layer.handles["source"].data = dict(data)
        if self._drawn.comm:  # in a notebook
            self._drawn.push()

    def _adopt(self, drawn: Any, _element: Any) -> None:
        self._drawn, toolbar = drawn, drawn.state.toolbar
        hidden = [tool for tool in toolbar.tools if not tool.visible]
        zoom = BoxZoomTool(visible=False)  # always on, so it needs no button
        toolbar.tools = [SaveTool(filename=self._name), zoom, ResetTool(), *hidden]
        toolbar.active_drag = zoom
        for layer in drawn.subplots.values():
            mark = layer.hmap.last
            if mark.group == style.MARK and isinstance(mark, hv.Scatter | hv.VLines):
                layer.handles["glyph_renderer"].level = "overlay"  # repainted on its own canvas
        if self._state.result.source.simulated:  # so that a saved image says so too
            label = Title(text="simulated data", text_font_size="10px", text_color=style.MUTED)
            label.update(align="right", standoff=0, text_font_style="normal")
            drawn.state.add_layout(label, "below")


class View(pn.viewable.Viewer):
    """One page of the dashboard. It is only told of changes while it is on show."""

    layout: pn.Column

    def __init__(self, state: State) -> None:
        super().__init__()
        self.state = state

    def __panel__(self) -> pn.Column:
        return self.layout

    def draw(self) -> None:
        """Draw everything, for new scores."""
        raise NotImplementedError

    def move(self) -> None:
        """Follow the threshold, quickly enough to keep up with the slider."""

    def settle(self) -> None:
        """Do the slower work, once the threshold rests."""

    def select(self) -> None:
        """Follow the selected person."""
        self.draw()

    def tap_threshold(self, x: float, _y: float) -> None:
        self.state.threshold = x
