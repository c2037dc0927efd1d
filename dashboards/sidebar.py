"""The controls that all views share: which scores, whom, and where the threshold lies."""

import math
from typing import Any

import panel as pn

from eegauth_lib.evaluation import percent
from eegauth_lib.evaluation.intervals import CONFIDENCE
from eegauth_lib.plots.operating_point import score_range

from .parts import markup
from .parts.components import column, control, number_box, styled, text
from .parts.panel_subclasses import Slider
from .state import TARGET_FAR, State
from .upload import Upload

WIDTH, SLIDER_STEPS = 270, 200
BY_FOLD = "The study ran in rounds (folds), each with its own threshold and line."
ENDS = markup.fill(
    '<p class="hint ends"><span>← more let in</span><span>more locked out →</span></p>'
)


class Sidebar(pn.viewable.Viewer):
    def __init__(self, state: State) -> None:
        super().__init__()
        self.state, settings, widgets = state, state.param, pn.widgets
        self._flip = control(widgets.Checkbox, settings.flipped, "flip", visible=False)
        self._presets = control(widgets.RadioBoxGroup, settings.preset, "preset")
        self._target = number_box(state, "target_far", "target-far", width=96)
        self._shown, self._dragged, self._digits = math.nan, math.nan, 6
        self._slider, self._track = Slider(), column()
        self._exact = number_box(
            state, "threshold", "threshold-value", shown=self._rounded, label="Threshold", width=96
        )
        self._readout = text("", "readout")
        self._layout = pn.Column(
            control(widgets.Select, settings.source, "source"),
            pn.Row(
                control(widgets.Select, settings.model, "model"),
                control(widgets.Select, settings.person, "person"),
                **styled("spaced"),
            ),
            self._flip,
            text(markup.heading("Threshold", "Scores at or above it are let in."), "section"),
            pn.Row(
                self._presets,
                pn.Column(self._exact, self._target, **styled(width=96)),
                **styled("spaced"),
            ),
            self._track,
            text(ENDS),
            self._readout,
            Upload(state),
            control(widgets.Select, settings.file_type, "file-type"),
            **styled("sidebar", width=WIDTH),
        )
        state.param.watch(self._follow, ["result", "point", "preset"])
        self._follow()

    def __panel__(self) -> pn.Column:
        return self._layout

    def _rounded(self) -> float:
        return round(self.state.threshold, self._digits)

    def _set_threshold(self, event: Any) -> None:
        if event.new is not None and event.new != self._shown:
            self._dragged = event.new
            with pn.io.unlocked():  # sends all changes as one message, for a single repaint
                self.state.threshold = event.new
            self._dragged = math.nan

    def _follow(self, *_: Any) -> None:
        state = self.state
        self._slider.disabled = self._exact.disabled = state.result is None
        self._target.visible = state.preset == TARGET_FAR
        if state.result is None:
            self._readout.object = ""
            return
        self._flip.visible = state.result.source.summary is None
        self._presets.css_classes = ["preset", *([] if state.result.fixed else ["none-fixed"])]
        low, high = score_range(state.result.roc)
        digits = -math.floor(math.log10((high - low) / SLIDER_STEPS))
        step = round((high - low) / SLIDER_STEPS, digits)
        self._digits = digits + 2
        self._shown = self._rounded()
        span = {
            "start": math.floor(low / step) * step,
            "end": math.ceil(high / step) * step,
            "step": step,
        }
        if (
            any(getattr(self._slider, name) != value for name, value in span.items())
            or not self._track
        ):
            # A new slider, since Home and End keep the range that one was made with.
            look = styled("threshold-slider", label="Threshold", show_value=False, tooltips=False)
            self._slider = Slider(value=self._shown, **span, **look)
            self._slider.param.watch(self._set_threshold, "value")
            self._track.objects = [self._slider]
        elif self._dragged != state.threshold:  # an echo would fight the drag
            self._slider.value = self._shown
        self._exact.value = f"{self._shown:.10g}"
        self._readout.object = self._figures()

    def _figures(self) -> str:
        state, fixed = self.state, self.state.result.fixed
        points = {"Fixed": fixed} if fixed else {}
        if state.picked is not None:
            points["Picked"] = state.point
        figures = markup.table(
            ["At", *points],
            [
                ["Threshold", *(markup.thresholds(point.thresholds) for point in points.values())],
                ["Locked out (FRR)", *(percent(point.frr) for point in points.values())],
                ["Let in (FAR)", *(percent(point.far) for point in points.values())],
            ],
        )
        if state.picked is None:
            return figures + markup.hint(self._origin())
        caution = "Picked on test scores, so new attempts may do worse."
        probes = state.result.index.impostor.n_probes
        target = state.target_far / 100
        # A FAR at the target could well have let none of so few probes in.
        if state.preset == TARGET_FAR and (1 - target) ** probes > 1 - CONFIDENCE:
            caution += f" This target is unsupported: {probes:,} impostor probes cannot show it."
        return figures + markup.notice(caution, "caution")

    def _origin(self) -> str:
        if self.state.result.source.protocol is None:
            return "As the file gives it, and taken to be set before these attempts were seen."
        origin = "Set before these attempts were seen."
        return f"{origin} {BY_FOLD}" if len(self.state.point.thresholds) > 1 else origin
