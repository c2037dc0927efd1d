"""Enrolling and trying: the buttons, the countdown, the scores as they come, and the decision."""

import math
from functools import partial

import pandas as pd
import panel as pn
from markupsafe import Markup

from eegauth_lib.constants import FLOOR_SCORE

from ...parts import markup
from ...parts.components import button, card, column, row, styled, text
from ...parts.drop_zone import DropZone
from ...parts.plot_pane import LivePlot
from ..capture import Capture
from ..classroom import outcome_of
from ..practical import Practical
from .parts import HTML, Printing, menu, show
from .plots import attempt_plot

MAX_MEGABYTES = 100


class Recording:
    _wearer = ("", False)  # and whether they are enrolled
    _drawn: Capture | None = None
    _plotted: pd.DataFrame | None = None

    def __init__(self, practical: Practical) -> None:
        self._practical = practical
        do = practical.do
        self._claims = menu("Try to be", "claim")
        self._enrol = button("Enrol", partial(do, practical.start, None), "primary")
        self._try = button("Try", lambda: do(practical.start, self._claim), "primary", align="end")
        self._cancel = button("Cancel", partial(do, practical.cancel))
        self._everyone = button("Try it as everyone else", partial(do, practical.try_as_everyone))
        self._purpose = pn.widgets.RadioBoxGroup(
            options={"To enrol": False, "To try": True}, inline=True, **styled()
        )
        offer = markup.hint("Or a file from the same headset:")
        dropper = DropZone(
            "recording-dropper", MAX_MEGABYTES, practical.dismiss, self._use_file, self._refuse
        )
        self._files = column(text(offer, "small-print"), self._purpose, dropper)
        self._background = text()
        self._status = text("", "status")
        self._plot = LivePlot(Printing(practical=practical), "attempt")
        self._warning = text("", "warning")
        longer = text(HTML.longer(practical.options.enrol_seconds), "small-print")
        trying = row(self._claims, self._try)
        steps = self._enrol, longer, trying, self._cancel, self._everyone, self._files
        self.controls = card("2. Enrol, then try", "", self._warning, *steps)
        self.layout = card("", "", self._status, self._plot, self._background)

    def refresh(self, practical: Practical) -> None:
        classroom, capture, preview = practical.classroom, practical.capture, practical.preview
        self._claims.offer(classroom.claims)
        self._follow(practical.wearer, practical.wearer in classroom.claims)
        has_joined = practical.wearer in classroom.folder.people
        is_free = has_joined and not practical.under_way
        self._enrol.disabled = not (is_free and preview and not practical.stream_fault)
        self._try.disabled = self._enrol.disabled or classroom.auth is None
        self.controls.visible = has_joined
        warning = practical.warning
        show(self._warning, warning and markup.notice(warning, "bad"))
        self._files.visible = is_free
        self._cancel.visible = bool(practical.under_way)
        self._everyone.visible = bool(capture and capture.decision) and len(classroom.claims) > 1
        headset = preview.headset if preview else classroom.headset
        about = classroom.describe_background(headset) if headset else ""
        is_attempt = bool(capture and capture.claim)
        show(self._background, "" if is_attempt else HTML.background(about, classroom.refusals))
        show(self._status, _status(capture) if capture else HTML.idle(practical.wearer))
        self._plot.layout.visible = is_attempt
        self.layout.css_classes = ["card", "verdict", "plotted" if is_attempt else "unplotted"]
        if capture and capture.claim and capture.trials is not self._plotted:
            self._draw(capture)

    @property
    def _claim(self) -> str:
        """Never None, which would enrol."""
        return self._claims.value or ""

    def _follow(self, wearer: str, is_enrolled: bool) -> None:
        """One wearer's choices must not pass to the next, whose attempt might then be enrolled."""
        if (wearer, is_enrolled) != self._wearer:
            self._wearer = wearer, is_enrolled
            self._enrol.label = "Add to my enrolment" if is_enrolled else "Enrol"
            self._purpose.value = is_enrolled
            if is_enrolled:
                self._claims.value = wearer

    def _draw(self, capture: Capture) -> None:
        self._plotted = capture.trials
        plot = attempt_plot(self._plotted, capture.thresholds, capture.n_trials)
        if capture is self._drawn:
            self._plot.move(*plot)
        else:
            self._plot.draw(plot)
            self._drawn = capture

    def _use_file(self, name: str, content: bytes) -> None:
        """Not through `do`, which would dismiss the problems of the same drop's other files."""
        claim = self._claim if self._purpose.value else None
        self._practical.drop(name, content, claim)
        if self._wearer[1]:  # a second file is added to a template only if that is chosen again
            self._purpose.value = True

    def _refuse(self, name: str) -> None:
        refusal = f"{name} is over {MAX_MEGABYTES} MB. A few minutes are enough."
        self._practical.problems.append(refusal)


def _status(capture: Capture) -> Markup:
    if decision := capture.decision:
        outcome = outcome_of(capture.person == capture.claim, decision.score, decision.threshold)
        return HTML.decided(capture, decision, outcome, decision.score != FLOOR_SCORE)
    is_usable = capture.trials["reason"] == ""
    usable = f"{is_usable.sum()} of {len(is_usable)} trials usable"
    if capture.is_over:
        return HTML.enrolled(capture, usable)
    if capture.elapsed < 0:
        return HTML.countdown(capture, math.ceil(-capture.elapsed))
    return HTML.progress(capture, math.ceil(capture.seconds - capture.elapsed), usable)
