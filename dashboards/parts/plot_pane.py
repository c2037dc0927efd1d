"""A plot on a page: with a legend that wraps, marks that move, and a button that saves it."""

import io
from collections.abc import Callable
from typing import Any, Protocol

import holoviews as hv
import panel as pn
from bokeh.models import BoxZoomTool, ResetTool

from eegauth_lib.plots import style
from eegauth_lib.plots.style import detach_legend

from ..state import with_document
from .components import styled, text


class Saving(Protocol):
    """What a plot must know in order to be saved."""

    file_type: Any
    param: Any

    def remark(self) -> str: ...


class LivePlot(pn.viewable.Viewer):
    """Its marks move without the rest being drawn again, which also keeps the zoom.

    A `DynamicMap` would revisit every layer, and take most of the time allowed for a move.
    """

    def __init__(
        self, state: Saving, name: str, height: int, on_tap: Callable[..., None] | None = None
    ) -> None:
        super().__init__()
        self._state, self._name, self._on_tap = state, name, on_tap
        self._pane = pn.pane.HoloViews(linked_axes=False, **styled(f"plot-{name}", height=height))
        self._legend = text("", f"legend-{name}")
        self._save = pn.widgets.FileDownload(
            callback=self._printed,
            label="Save plot",
            **styled("quiet", "small", f"save-plot-{name}", width=62, height=20),
        )
        self._name_file()
        state.param.watch(self._name_file, "file_type")
        self._layout = pn.Column(
            pn.Row(self._legend, self._save, **styled("key")), self._pane, **styled("plot")
        )
        self._drawn: Any = None
        #: To pass to the function that makes the plot.
        self.options: dict[str, Any] = {"height": height}

    def __panel__(self) -> pn.Column:
        return self._layout

    @property
    def is_drawn(self) -> bool:
        return self._drawn is not None

    def draw(self, plot: hv.Overlay, remark: str | None = None, min_width: int = 0) -> None:
        """`remark` goes on a saved file, in place of what the state says of its scores."""
        self._drawn, self._moved, self._remark = None, dict[Any, hv.Element](), remark
        given = style.given_options(plot)
        self._plot, self._has_legend = plot, given.get("show_legend", True)
        self._legend.object = detach_legend(plot)
        plot.opts(hooks=[*given["hooks"], self._adopt], title="")
        if on_tap := self._on_tap:
            self._taps = hv.streams.Tap(source=plot)
            self._taps.add_subscriber(lambda x, y: with_document(lambda: on_tap(x, y)))
        size = {"height": given["height"], "min_width": min_width}
        if "frame_width" in given:  # a round head must stay round
            width, height = given["frame_width"] + 95, given["frame_height"] + 20
            size = {"sizing_mode": "fixed", "width": width, "height": height}
        self._pane.param.update(object=plot, **size)

    def refill(self, plot: hv.Overlay) -> None:
        """Take over a plot that differs only in its marks and in the names on its axes."""
        self._plot = plot
        with pn.io.unlocked():  # as in `move`
            for hook in style.given_options(plot)["hooks"]:
                if isinstance(hook, style.NamedTicks):
                    hook.rename(self._drawn)
        self.move(*(layer for layer in plot if layer.group == style.MARK))

    def move(self, *marks: hv.Element) -> None:
        """Give new data to the marks of the same type and label."""
        moved = {(type(mark), mark.label): mark for mark in marks}
        self._moved |= moved
        if self._drawn is None:
            return
        # Panel runs a typed value's watchers without Bokeh's lock if a key or a click follows it.
        with pn.io.unlocked():
            for layer in self._drawn.subplots.values():
                old = layer.hmap.last
                new = moved.get((type(old), old.label))
                if old.group == style.MARK and new is not None:
                    data, _, _ = layer.get_data(new, {}, dict(layer.style[layer.cyclic_index]))
                    layer.handles["source"].data = dict(data)
        if self._drawn.comm:  # in a notebook
            self._drawn.push()

    def as_shown(self) -> hv.Overlay:
        """With its marks where they now are, its legend, and what its reader must know."""
        layers = []
        for layer in self._plot:
            new = self._moved.get((type(layer), layer.label)) if layer.group == style.MARK else None
            layers.append(
                layer if new is None else new.opts(**style.given_options(layer), clone=True)
            )
        title = self._state.remark() if self._remark is None else self._remark
        options = style.given_options(self._plot) | {
            "show_legend": self._has_legend,
            "title": title,
        }
        return hv.Overlay(layers).opts(**options)

    def _printed(self) -> io.BytesIO:
        from eegauth_lib.plots.printing import printed

        return io.BytesIO(printed(self.as_shown(), self._state.file_type))

    def _name_file(self, *_: Any) -> None:
        self._save.filename = f"{self._name}.{self._state.file_type}"

    def _adopt(self, drawn: Any, _element: Any) -> None:
        self._drawn, toolbar = drawn, drawn.state.toolbar
        hidden = [tool for tool in toolbar.tools if not tool.visible]
        zoom = BoxZoomTool(visible=False)  # always on, so it needs no button
        toolbar.tools = [zoom, ResetTool(), *hidden]
        toolbar.active_drag = zoom
        for layer in drawn.subplots.values():
            mark = layer.hmap.last
            if mark.group == style.MARK and isinstance(mark, hv.Scatter | hv.VLines):
                layer.handles["glyph_renderer"].level = "overlay"  # repainted on its own canvas
