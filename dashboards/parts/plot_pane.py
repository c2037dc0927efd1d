"""A plot on a page: with a legend that wraps, marks that move, and a button that saves it."""

import warnings
from collections.abc import Callable
from typing import Any

import holoviews as hv
import panel as pn
from bokeh.models import BoxZoomTool, ResetTool
from bokeh.models.renderers.glyph_renderer import GlyphRenderer

from eegauth_lib.plots.style import MARK, NamedTicks, detach_legend, given_options

from ..state import with_document
from .components import Part, column, save_button, styled, text


class LivePlot(Part):
    """Its marks move without the rest being drawn again, which also keeps the zoom.

    A `DynamicMap` would revisit every layer, and take most of the time allowed for a move.
    The button `save` goes into its card's menu. The file is of `state.file_type`, and has
    `remark()` as its title: by default the state's.
    """

    def __init__(
        self,
        state: Any,
        name: str,
        height: int = 300,
        on_tap: Callable[..., None] | None = None,
        remark: Callable[[], str] | None = None,
    ) -> None:
        super().__init__(state)
        self._remark = remark or state.remark
        self._on_tap = on_tap
        self._pane = pn.pane.HoloViews(linked_axes=False, **styled(f"plot-{name}", height=height))
        self._legend = text("", "key", f"legend-{name}")
        self._drawn: Any = None
        filename = pn.bind("{}.{}".format, name, state.param.file_type)
        self.save = save_button(f"plot-{name}", "Plot", self._file, filename)
        self.layout = column(self._legend, self._pane, kind="plot")
        self.layout.link(self.save, visible="visible")

    def draw(self, plot: hv.Overlay, **size: Any) -> None:
        """The pane takes the plot's height, unless `size` says otherwise."""
        self._plot = plot
        self._given = given = given_options(plot)
        self._moved: dict[tuple, hv.Element] = {}
        self._drawn = None
        self._legend.object = detach_legend(plot)
        plot.opts(hooks=[*given["hooks"], self._adopt], title="")
        if on_tap := self._on_tap:
            self._taps = hv.streams.Tap(source=plot)
            self._taps.add_subscriber(lambda x, y: with_document(lambda: on_tap(x, y)))
        self._pane.param.update({"object": plot, "height": given["height"]} | size)

    def refill(self, plot: hv.Overlay) -> None:
        """Take over a plot that differs only in its marks and in the names on its axes."""
        self._given = given_options(plot)
        with pn.io.unlocked():  # as in `move`
            for hook in self._given["hooks"]:
                if self._drawn and isinstance(hook, NamedTicks):
                    hook.rename(self._drawn)
        self.move(*plot)

    def move(self, *marks: hv.Element) -> None:
        """Give new data to the marks of the same type and label."""
        moved = {_key(mark): mark for mark in marks}
        self._moved |= moved
        if self._drawn is None:
            return
        # Panel runs a typed value's watchers without Bokeh's lock if a key or a click follows it.
        with pn.io.unlocked():
            for layer in self._drawn.subplots.values():
                if (new := moved.get(_key(layer.hmap.last))) is not None:
                    data, _, _ = layer.get_data(new, {}, dict(layer.style[layer.cyclic_index]))
                    layer.handles["source"].data = dict(data)
        if self._drawn.comm:  # in a notebook
            self._drawn.push()

    def as_shown(self) -> hv.Overlay:
        """With its marks where they now are, its legend, and what its reader must know."""
        layers = [
            self._moved.get(_key(layer), layer).opts(**given_options(layer), clone=True)
            for layer in self._plot
        ]
        return hv.Overlay(layers).opts(**self._given | {"title": self._remark()})

    def _file(self) -> bytes:
        """What Python would print as a warning, such as a missing font, is said on the page."""
        from eegauth_lib.plots.printing import printed, width_for_names

        plot = self.as_shown()
        with warnings.catch_warnings(record=True, action="always", category=UserWarning) as heard:
            file = printed(plot, self.state.file_type, width_for_names(plot))
        for warning in heard:
            if warning.category is UserWarning:
                self.state.problem = str(warning.message)
        return file

    def _adopt(self, drawn: Any, _element: Any) -> None:
        self._drawn = drawn
        toolbar = drawn.state.toolbar
        hidden = [tool for tool in toolbar.tools if not tool.visible]
        zoom = BoxZoomTool(visible=False)  # always on, so it needs no button
        toolbar.update(tools=[zoom, ResetTool(), *hidden], active_drag=zoom)
        for layer in drawn.subplots.values():
            mark = layer.hmap.last
            renderer = layer.handles.get("glyph_renderer")
            if isinstance(renderer, GlyphRenderer):  # these looks are never used, yet would be sent
                renderer.update(selection_glyph=None, nonselection_glyph=None, muted_glyph=None)
                if mark.group == MARK and isinstance(mark, hv.Scatter | hv.VLines):
                    renderer.level = "overlay"  # repainted on its own canvas


def _key(layer: hv.Element) -> tuple:
    return type(layer), layer.group, layer.label
