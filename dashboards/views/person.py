"""One person: their scores and worst attempts, who gets in as them, and whom they get in as."""

from functools import partial

import holoviews as hv
import numpy as np

from eegauth_lib import evaluation
from eegauth_lib.constants import FLOOR_SCORE
from eegauth_lib.plots import spread_plot, timeline_plot
from eegauth_lib.plots.scores import threshold_lines
from eegauth_lib.study.report.tables import Column, out_of, written_as

from ..parts.components import Table, button, column, menu, row, scroller, text
from ..parts.markup import sentences
from ..parts.plot_pane import LivePlot
from ..state import State
from .view import View

FEWEST_ATTEMPTS, MOST_ROWS = 5, 200
SIDES = "spaced wrapping sides"  # the CSS classes of a row of cards within this one


class Person(View):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.heading = text("", "person-heading", "heading")
        remark = partial(state.remark, "only")
        self.timeline = LivePlot(state, "timeline", remark=remark)
        self.spread = LivePlot(state, "person", remark=remark)
        self.attempts = Table(state, "attempts", "scrolling")
        self.closest = Table(state, "closest", "scrolling")
        self.victims = Table(state, "victims", "scrolling")
        grouping = menu(state, "grouping", width=100)
        self.layout = column(
            row(self.heading, button("Close", lambda: setattr(state, "person", ""))),
            row(
                self.question("timeline", self.timeline),
                self.question("apart", self.spread, tools=(grouping,)),
                kind=SIDES,
            ),
            row(self.question("attempts", self.attempts), kind=SIDES),
            row(
                self.question("closest", self.closest),
                self.question("victims", self.victims),
                kind=SIDES,
            ),
            kind="card selected",
        )
        self._scrolls = scroller(self.layout)
        self.layout.append(self._scrolls)

    def scroll_into_view(self) -> None:
        self._scrolls.value += 1

    def draw(self) -> None:
        state = self.state
        rows = self.result.decisions()
        genuine, impostor = evaluation.select_attempts(rows)
        self._claims = rows[(rows["claimed"] == state.person) & (genuine | impostor)]
        self._own = self._claims[self._claims["actual"] == state.person]
        self.timeline.draw(timeline_plot(self._own, self.result.roc, state.point, height=210))
        self.answer("timeline", self._own["score"][self._own["score"] > FLOOR_SCORE])
        self.answer("apart", self.result.eer_of(state.person), self.result.roc.eer)
        self._draw_spread()
        self._write()

    def settle(self) -> None:
        self._write()
        for plot in (self.spread, self.timeline):
            plot.move(threshold_lines(self.result.roc, self.state.point, element=hv.HLines))

    def _draw_spread(self) -> None:
        state, rows = self.state, self._claims
        by = "day" if state.grouping == "session" and "day" in rows else state.grouping
        label = "Session or day" if by == "session" else by.title()
        if by not in rows:
            rows = rows.assign(**{by: "all"})
            label = f"These scores have no {by} column"
        groups = {}
        for name, part in rows.groupby(by, observed=True, sort=False):  # in time order
            is_own = part["actual"] == state.person
            groups[name] = np.sort(part["score"][is_own]), np.sort(part["score"][~is_own])
        groups = groups or {"none": (np.empty(0), np.empty(0))}
        self.spread.draw(
            spread_plot(groups, self.result.roc, state.point, xlabel=label, height=210)
        )

    def _write(self) -> None:
        state = self.state
        self.heading.object = sentences.person(state.people().set_index("person").loc[state.person])
        figures = {
            "mean_score": ("Mean score", _number),
            "accepted": ("Let in", out_of, "attempts"),
        }
        for name, table, role, header in (
            ("closest", self.closest, "impostor", "Impostor"),
            ("victims", self.victims, "claimed", "Claimed to be"),
        ):
            rows = state.closest(reverse=role == "claimed")
            table.fill(rows[:MOST_ROWS], **{role: (header, str)}, **figures)
            self.answer(name, list(rows[role][rows["accepted"] > 0]))
        self._write_attempts()

    def _write_attempts(self) -> None:
        rows = evaluation.worst_attempts(self._own, self.state.person, self.state.picked)
        n_failed = (~rows["accepted"]).sum()
        self.answer("attempts", n_failed)
        rows = rows.head(np.clip(n_failed, FEWEST_ATTEMPTS, MOST_ROWS))
        is_unusable = rows["score"] == FLOOR_SCORE
        causes = rows.get("reason", [""] * len(rows))
        unusable = [f"unusable: {cause}".removesuffix(": ") for cause in causes]
        usable = np.where(rows["accepted"], "let in", "scored too low")
        rows = rows.assign(
            score=rows["score"].mask(is_unusable), reason=np.where(is_unusable, unusable, usable)
        )
        place = ["file", "onset"] if "file" in rows else ["session", "run", "trial"]
        if any(rows.get("task", "")):
            place.append("task")
        rows = rows.filter([*place, "score", "threshold", "reason"])
        columns = {name: FIGURES.get(name, (name.title(), str)) for name in rows}
        more = f"The worst {MOST_ROWS} of {n_failed:,} probes that failed."
        self.attempts.fill(rows, more if n_failed > MOST_ROWS else "", **columns)


def _number(value: float) -> str:
    return written_as("z.3g", value, "–")


def _clock(seconds: float) -> str:
    """A time within a recording, as 1:05.2."""
    return "{:.0f}:{:04.1f}".format(*divmod(round(seconds, 1), 60))


#: The columns of an attempt that are not plain text.
FIGURES: dict[str, Column] = {
    "onset": ("Time", _clock),
    "score": ("Score", _number),
    "threshold": ("Threshold", _number),
}
