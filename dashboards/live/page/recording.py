"""Enrolling and trying: the buttons, the countdown, the scores as they come, and the decision."""

import math
import time
from typing import Any

import panel as pn
from markupsafe import Markup

from eegauth_lib import InputError
from eegauth_lib.constants import FLOOR_SCORE

from ...parts import markup
from ...parts.components import button, card, column, row, styled, text
from ...parts.drop_zone import DropZone
from ...parts.plot_pane import LivePlot
from ..capture import Take
from ..practical import Practical
from .parts import Menu, Printing, show
from .plots import attempt_marks, attempt_plot

MAX_MEGABYTES = 100
#: By whether the wearer is who they claim to be, and whether they were accepted.
OUTCOMES = {
    (True, True): "The right person got in.",
    (True, False): "The right person was locked out: a false reject.",
    (False, True): "An impostor got in: a false accept.",
    (False, False): "An impostor was kept out.",
}


class Recording:
    def __init__(self, practical: Practical) -> None:
        self.practical = practical
        self._claims = Menu("Try to be", "claim")
        self._enrol = button("Enrol", lambda: self._start(None), "enrol", "primary", width=160)
        self._try = button(
            "Try", lambda: self._start(self._claims.value), "try", "primary", align="end"
        )
        self._cancel = button("Cancel", lambda: practical.do(practical.cancel), "cancel")
        self._everyone = button(
            "Try this recording as everyone else",
            lambda: practical.do(practical.try_as_everyone),
            "as-everyone",
            width=240,
        )
        self._purpose = pn.widgets.RadioBoxGroup(
            options=["To enrol", "To try"], inline=True, **styled("purpose")
        )
        self._refusals: list[str] = []  # of the latest drop
        self._dropper = DropZone(
            "recording-dropper", MAX_MEGABYTES, self._begin_drop, self._use_file, self._refuse
        )
        self._files = column(
            text(
                markup.hint("Or use a file that the wearer recorded with the same headset:"),
                "section",
            ),
            self._purpose,
            self._dropper,
        )
        self._background, self._status = text("", "background"), text("", "status")
        self._plot = LivePlot(Printing(practical), "attempt", 190)
        self._scores = column(self._plot, visible=False)
        self._plotted: tuple[Any, ...] = (None, None)
        self._wearer = "", False
        self.layout = card(
            "2. Enrol, then try to get in",
            "Sit still, with your eyes open and your jaw loose. Try as yourself, then as others.",
            self._background,
            self._enrol,
            row(self._claims.widget, self._try),
            self._status,
            self._scores,
            self._cancel,
            self._everyone,
            self._files,
        )

    def refresh(self) -> None:
        practical, take, glance = self.practical, self.practical.take, self.practical.glance
        classroom, enrolled = practical.classroom, practical.classroom.claims
        is_free = practical.wearer in classroom.folder.people and not practical.is_recording
        self._claims.offer(enrolled)
        self._follow(practical.wearer, practical.wearer in enrolled)
        self._enrol.disabled = not is_free or bool(practical.stream_fault) or not glance
        self._try.disabled = self._enrol.disabled or classroom.auth is None
        self._files.visible, self._cancel.visible = is_free, practical.is_recording
        self._everyone.visible = bool(take and take.kept) and len(enrolled) > 1
        ch_names = glance.ch_names if glance else classroom.ch_names
        about = classroom.describe_background(ch_names) if ch_names else ""
        refusals = [markup.notice(each, "caution") for each in classroom.refusals()]
        show(self._background, Markup().join([markup.hint(about), *refusals]))
        show(self._status, _status(take) if take else "")
        self._scores.visible = bool(take and take.claim)
        if take and take.claim:
            self._draw(take)

    def _follow(self, wearer: str, is_enrolled: bool) -> None:
        """One wearer's choices must not pass to the next, whose attempt might then be enrolled."""
        if (wearer, is_enrolled) != self._wearer:
            self._wearer = wearer, is_enrolled
            self._enrol.label = "Add to my enrolment" if is_enrolled else "Enrol"
            self._purpose.value = self._purpose.options[is_enrolled]
            if is_enrolled:
                self._claims.widget.value = wearer

    def _draw(self, take: Take) -> None:
        trials = take.trials
        if take is not self._plotted[0]:
            plot = attempt_plot(trials, take.thresholds, take.n_trials, **self._plot.options)
            self._plot.draw(plot)
        elif trials is not self._plotted[1]:
            self._plot.move(*attempt_marks(trials, take.thresholds, take.n_trials))
        self._plotted = take, trials

    def _start(self, claim: str | None) -> None:
        self.practical.do(self.practical.start, claim)

    def _begin_drop(self) -> None:
        self.practical.do(self._refusals.clear)

    def _use_file(self, name: str, content: bytes) -> None:
        claim = self._claims.value if self._purpose.value == "To try" else None
        if self._wearer[1]:  # a second file is added to a template only if that is chosen again
            self._purpose.value = "To try"
        self.practical.do(self._read_file, name, content, claim)

    def _read_file(self, name: str, content: bytes, claim: str | None) -> None:
        try:
            self.practical.use_file(name, content, claim)
        except InputError as error:
            self._refusals.append(str(error) if name in str(error) else f"{name}: {error}")
        self._report()

    def _refuse(self, name: str) -> None:
        refusal = f"{name} is over {MAX_MEGABYTES} MB. A few minutes are enough."
        self.practical.do(self._refusals.append, refusal)
        self.practical.do(self._report)

    def _report(self) -> None:
        """Each job clears the last one's problem, which would hide a bad file behind a good one."""
        if self._refusals:
            raise InputError("\n".join(self._refusals))


def _status(take: Take) -> Markup:
    usable = f"{take.n_usable} of {len(take.trials)} trials usable"
    if decision := take.decision:
        score = "no score" if decision.score == FLOOR_SCORE else f"score {decision.score:.4g}"
        reason = decision.reason or "like enough to the claimed person"
        is_genuine = take.person == take.claim
        return _box(
            "right" if is_genuine == decision.accepted else "wrong",
            "Accepted" if decision.accepted else "Rejected",
            f"{take.person} as {take.claim}. {OUTCOMES[is_genuine, decision.accepted]}",
            markup.hint(f"With {score}, threshold {decision.threshold:.4g}: {reason}."),
        )
    if take.is_over:
        return _box("right", "Enrolled", f"{take.person}: {usable}.")
    doing = f"{take.person} as {take.claim}" if take.claim else f"Enrolling {take.person}"
    if (wait := take.begins - time.monotonic()) > 0:
        return _box("", f"Get ready: {math.ceil(wait)}", doing)
    left = math.ceil(take.seconds - take.recorded)
    bar = markup.fill(
        '<progress max="{}" value="{}"></progress>', take.seconds, take.seconds - left
    )
    return _box("", f"{left} s left" if left else "Finishing…", f"{doing}: {usable}.", bar)


def _box(kind: str, headline: str, line: str, more: str = "") -> Markup:
    template = '<section class="outcome {}" role="status"><strong>{}</strong><p>{}</p>{}</section>'
    return markup.fill(template, kind, headline, line, more)
