"""The controls that all views share: which scores, whom, and where the threshold lies."""

import math
from typing import Any

import panel as pn
from panel.widgets import Checkbox, RadioBoxGroup

from eegauth_lib.evaluation.intervals import CONFIDENCE
from eegauth_lib.plots.scores import score_range

from .parts import markup
from .parts.components import Part, column, control, menu, number_box, row, styled, text
from .parts.panel_subclasses import Slider
from .state import TARGET_FAR, State
from .upload import Upload

WIDTH, SLIDER_STEPS = 270, 200
ENDS = markup.fill(
    '<p class="hint ends"><span>← more let in</span><span>more locked out →</span></p>'
)


class Sidebar(Part):
    state: State

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._digits = 6
        self._flip = control(Checkbox, state, "flipped", visible=False)
        self._presets = control(RadioBoxGroup, state, "preset")
        self._exact = number_box(state, "threshold", shown=self._rounded)
        self._target = number_box(state, "target_far")
        self._track = column()
        self._readout = text("", "readout")
        boxes = column(self._exact, self._target, kind="", width=96)
        self.layout = column(
            menu(state, "source"),
            row(menu(state, "model"), menu(state, "person"), kind="spaced"),
            self._flip,
            text(markup.heading("Threshold", "Scores at or above it are let in."), "section"),
            row(self._presets, boxes, kind="spaced"),
            self._track,
            text(ENDS),
            self._readout,
            Upload(state),
            menu(state, "file_type"),
            kind="sidebar",
            width=WIDTH,
        )
        self._result: object = None  # the one that the slider was made for
        state.param.watch(self._follow, ["result", "point", "preset"])
        self._follow()

    def _follow(self, *_: Any) -> None:
        state, result = self.state, self.state.result
        self._track.visible = bool(result)
        self._exact.disabled = not result
        self._target.visible = state.preset == TARGET_FAR
        if not result:
            self._readout.object = ""
            return
        if result is not self._result:
            self._result = result
            self._flip.visible = not result.source.is_study
            self._presets.css_classes = ["preset"] if result.fixed else ["preset", "none-fixed"]
            self._make_slider(*score_range(result.roc))
        if self._slider.value != state.threshold:  # an echo would fight the drag
            self._slider.value = self._rounded()
        # A FAR at the target could well have let none of so few probes in.
        chance = (1 - state.target_far / 100) ** result.index.impostor.n_probes
        is_unsupported = state.preset == TARGET_FAR and chance > 1 - CONFIDENCE
        self._readout.object = markup.sentences.readout(
            result, state.points, state.picked, is_unsupported
        )

    def _make_slider(self, low: float, high: float) -> None:
        """A new one, since Home and End keep the range that a slider was made with."""
        step = (high - low) / SLIDER_STEPS
        digits = -math.floor(math.log10(step))
        step = round(step, digits)
        self._digits = digits + 2
        self._slider = Slider(
            start=math.floor(low / step) * step,
            end=math.ceil(high / step) * step,
            step=step,
            value=self._rounded(),
            **styled("threshold-slider", label="Threshold", show_value=False, tooltips=False),
        )
        self._slider.param.watch(self._drag, "value")
        self._track.objects = [self._slider]
        self._exact.value = f"{self._rounded():.10g}"

    def _drag(self, event: Any) -> None:
        if event.new not in (None, self._rounded()):
            with pn.io.unlocked():  # sends all changes as one message, for a single repaint
                self.state.threshold = event.new

    def _rounded(self) -> float:
        return round(self.state.threshold, self._digits)
