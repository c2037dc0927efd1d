"""One look for the dashboard, the report and the notebooks."""

from collections.abc import Callable, Sequence
from typing import Any

import holoviews as hv
import holoviews.plotting.bokeh
from bokeh.models import AdaptiveTicker, CustomJSTickFormatter, FixedTicker

hv.Store.set_current_backend("bokeh")

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
# Blue is always the rightful user and their lock-outs; vermilion, impostors and their break-ins.
GENUINE = "#0072B2"
IMPOSTOR = "#D55E00"
ACCENT = "#009E73"
INK = "#1B2733"
MUTED = "#5B6875"
GRID = "#E6EAEE"
#: For series that are neither genuine nor impostor, such as models.
PALETTE = (ACCENT, "#CC79A7", "#E69F00", "#56B4E9", INK, GENUINE, IMPOSTOR, "#999999")
#: From none to many break-ins.
IMPOSTOR_RAMP = ("#F6F7F9", "#FBDDC3", "#F4B585", "#E98B47", IMPOSTOR, "#9E4200", "#612800")
FONT = "system-ui, 'Segoe UI', Helvetica, Arial, sans-serif"

Hook = Callable[[Any, Any], None]


def frame(height: int | None = 300, hooks: Sequence[Hook] = (), **options: Any) -> dict[str, Any]:
    """Options for a finished plot, as in `overlay.opts(**frame(title="Spectra"))`.

    The plot is as wide as its container unless `width` is given, and with `height=None` as tall.
    """
    return {
        "height": height,
        "responsive": "width" not in options,
        "show_grid": True,
        "toolbar": "above",
        "active_tools": [],  # the wheel scrolls the page until zooming is chosen
        "shared_axes": False,
        "title": "",
        "hooks": [_polish, *hooks],
    } | options


def named_ticks(axis: str, names: Sequence[str], longest: int = 14) -> Hook:
    """Label positions 0, 1, ... on axis "x" or "y". With many names, zooming in shows more."""
    labels = [name if len(name) <= longest else name[: longest - 1] + "…" for name in names]

    def hook(plot: Any, _element: Any) -> None:
        handle = plot.handles[f"{axis}axis"]
        handle.ticker = (
            FixedTicker(ticks=list(range(len(names))))
            if len(names) <= 24
            else AdaptiveTicker(min_interval=1, desired_num_ticks=20)
        )
        handle.formatter = CustomJSTickFormatter(
            args={"labels": labels}, code="return labels[tick] ?? ''"
        )

    return hook


def _polish(plot: Any, _element: Any) -> None:
    figure = plot.state
    figure.toolbar.logo = None
    figure.outline_line_color = None
    if figure.title:
        figure.title.update(text_font=FONT, text_font_size="13px", text_color=INK)
    for grid in figure.grid:
        grid.grid_line_color = GRID
    for axis in figure.axis:
        axis.update(
            axis_line_color="#B8C1CA",
            major_tick_line_color="#B8C1CA",
            major_tick_in=0,
            minor_tick_line_color=None,
            axis_label_text_font=FONT,
            axis_label_text_font_size="12px",
            axis_label_text_font_style="normal",
            axis_label_text_color=INK,
            major_label_text_font=FONT,
            major_label_text_font_size="11px",
            major_label_text_color=MUTED,
        )
    for legend in figure.legend:
        legend.update(
            border_line_color=None,
            background_fill_alpha=0.8,
            label_text_font=FONT,
            label_text_font_size="11px",
            label_text_color=INK,
            glyph_height=14,
            label_height=14,
            padding=4,
            margin=4,
        )
