"""One person: their scores and worst attempts, who gets in as them, and whom they get in as."""

import holoviews as hv
import numpy as np
import panel as pn

from eegauth_lib import evaluation
from eegauth_lib.constants import FLOOR_SCORE
from eegauth_lib.evaluation import percent
from eegauth_lib.plots import spread_plot, timeline_plot
from eegauth_lib.plots.scores import threshold_lines

from ..parts import markup
from ..parts.components import button, card, control, row, styled, text
from ..parts.plot_pane import LivePlot
from ..state import State
from .view import Columns, Sheet, View

FEWEST_ATTEMPTS, MOST_ROWS = 5, 200
#: These are ranks, and say nothing of errors. A sheep is only someone with none of them.
ANIMALS = {
    "goat": "own scores among the lowest",
    "lamb": "impostors' scores among the highest",
    "wolf": "scores as others among the highest",
    "dove": "own scores in the top quarter, impostors' in the bottom",
    "worm": "own scores in the bottom quarter, impostors' in the top",
    "chameleon": "own and impostors' scores in the top quarter",
    "phantom": "own and impostors' scores in the bottom quarter",
}
CLOSEST = "The closest few are listed even if none got in."
SCROLL = (
    'setTimeout(() => cb_context.index.find_one(card)?.el.scrollIntoView({block: "start"}), 150)'
)


class Person(View):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.heading = text("", "person-heading", "heading")
        self.plot, self.timeline = LivePlot(state, "person", 210), LivePlot(state, "timeline", 210)
        self.attempts = Sheet(self, "attempts", "scrolling")
        self.closest, self.victims = (
            Sheet(self, "closest", "scrolling"),
            Sheet(self, "victims", "scrolling"),
        )
        grouping = control(pn.widgets.Select, state.param.grouping, "grouping", width=100)
        self._shown = pn.widgets.TextInput(visible=False)  # a change scrolls the card into view
        self.layout = pn.Column(
            row(self.heading, button("Close", lambda: setattr(state, "person", ""))),
            row(
                card(
                    "In time order",
                    "Dotted lines divide the recordings.",
                    self.timeline,
                    kind="inner",
                ),
                card("Theirs and their impostors'", "", self.plot, tools=(grouping,), kind="inner"),
                kind="sides",
            ),
            card(
                "Their worst attempts",
                "A probe appears once, in the fold where it did worst.",
                self.attempts.pane,
                tools=(self.attempts.save,),
                kind="inner",
            ),
            row(
                card(
                    "Who gets in as them",
                    CLOSEST,
                    self.closest.pane,
                    tools=(self.closest.save,),
                    kind="inner",
                ),
                card(
                    "Whom they get in as",
                    CLOSEST,
                    self.victims.pane,
                    tools=(self.victims.save,),
                    kind="inner",
                ),
                kind="sides",
            ),
            self._shown,
            **styled("card", "selected"),
        )
        self._shown.jscallback(args={"card": self.layout}, value=SCROLL)

    def draw(self) -> None:
        state = self.state
        self._claims = state.result.claims(state.person)
        self._write()
        own = self._claims[self._claims["actual"] == state.person]
        self.timeline.draw(
            timeline_plot(own, state.result.roc, state.point, **self.timeline.options)
        )
        self._draw_spread()

    def scroll_to(self) -> None:
        self._shown.value = str(int(self._shown.value or 0) + 1)

    def settle(self) -> None:
        self._write()
        for plot in (self.plot, self.timeline):
            plot.move(threshold_lines(self.state.result.roc, self.state.point, element=hv.HLines))

    def _write(self) -> None:
        state, person = self.state, self.state.person
        own = state.per_person().set_index("person").loc[person]
        animal = state.result.menagerie.set_index("person").loc[person]
        labels = "; ".join(
            f"{name}: {meaning}" for name, meaning in ANIMALS.items() if animal[name]
        )
        unusable = f", {own['n_unusable']:,.0f} of them as unusable" if own["n_unusable"] else ""
        self.heading.object = markup.heading(
            markup.fill("{} <small>{}</small>", person, labels),
            f"Locked out in {own['false_rejects']:,.0f} of {own['n_genuine']:,.0f} attempts "
            f"({percent(own['frr'])}){unusable}. Others got in as them in "
            f"{own['false_accepts']:,.0f} of {own['n_impostor']:,.0f} ({percent(own['far'])}). "
            f"They got in as others in {own['break_ins']:,.0f} of {own['n_attacks']:,.0f} "
            f"({percent(own['attack_rate'])}). Own EER: {percent(animal['eer'])}.",
        )
        for sheet, table, heading in (
            (self.closest, state.closest(), "Impostor"),
            (self.victims, state.closest(reverse=True), "Claimed to be"),
        ):
            table = table.head(MOST_ROWS)
            rows = [
                [name, f"{mean:.3g}", f"{passed:,.0f} of {tried:,}"]
                for name, mean, passed, tried in table.to_numpy()
            ]
            sheet.show_text(table, [heading, "Mean score", "Let in"], rows)
        self._write_attempts()

    def _write_attempts(self) -> None:
        rows = evaluation.worst_attempts(self._claims, self.state.person, self.state.picked)
        failed = int((~rows["accepted"]).sum())
        rows = rows.head(min(max(failed, FEWEST_ATTEMPTS), MOST_ROWS))
        unusable = rows["score"] == FLOOR_SCORE
        why = (
            ("unusable: " + rows["reason"].astype(str)).str.removesuffix(": ")
            if "reason" in rows
            else "unusable"
        )
        outcome = np.where(unusable, why, np.where(rows["accepted"], "let in", "scored too low"))
        rows = rows.assign(score=rows["score"].mask(unusable), reason=outcome)
        place: Columns = {"file": ("File", str), "onset": ("Time", markup.clock)}
        if "file" not in rows:
            place = {k: (k.title(), str) for k in ("session", "run", "trial") if k in rows}
        columns: Columns = {
            **place,
            **({"task": ("Task", str)} if "task" in rows and (rows["task"] != "").any() else {}),
            "score": ("Score", markup.number),
            "threshold": ("Threshold", markup.number),
            "reason": ("Reason", str),
        }
        more = (
            f"The worst {len(rows)} of {failed:,} probes that failed." if failed > len(rows) else ""
        )
        self.attempts.show(rows[list(columns)], columns, more)

    def _draw_spread(self) -> None:
        state, rows = self.state, self._claims
        column = "day" if state.grouping == "session" and "day" in rows else state.grouping
        label = {"session": "Session or day"}.get(column, column.title())
        if column not in rows:
            rows, label = rows.assign(**{column: "all"}), f"These scores have no {column} column"
        groups = {
            str(name): (np.sort(part["score"][mine]), np.sort(part["score"][~mine]))
            for name, part in rows.groupby(column, observed=True, sort=False)  # in time order
            for mine in [part["actual"] == state.person]
        } or {"none": (np.empty(0), np.empty(0))}
        self.plot.draw(
            spread_plot(groups, state.result.roc, state.point, xlabel=label, **self.plot.options)
        )
