"""Who passes as whom: everyone, or in a large cohort those who matter at this threshold."""

import holoviews as hv
import pandas as pd
import panel as pn

from eegauth_lib import evaluation
from eegauth_lib.plots import matrix_plot
from eegauth_lib.plots.people import matrix_marks
from eegauth_lib.plots.style import highlight

from ..parts.components import card, control
from ..parts.plot_pane import LivePlot
from ..state import State
from .view import View

#: Up to this many people, everyone is shown. Of more, this many and whoever a card names.
SIDE = 40
#: More people than this could not be told apart on a screen.
MOST = 1000
CELL_PIXELS = 13


class Matrix(View):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.plot = LivePlot(state, "matrix", 340, self._tap_row)
        self._everyone = control(pn.widgets.Checkbox, state.param.everyone, "everyone", width=120)
        self.shown: tuple[list[str], ...] = ([], [])
        self.layout = card(
            "Who passes as whom",
            "How often each impostor is let in as each person. Grey is never; white was not "
            f"tried. Of over {SIDE} people, it starts with the pairs with most break-ins, and "
            "all of the selected person's.",
            self.plot,
            tools=(self._everyone, self.download("impostors", self.table)),
        )

    def draw(self) -> None:
        self._everyone.visible = SIDE < len(self.state.result.index.people) <= MOST
        self.shown = ([], [])
        self.settle()

    def settle(self) -> None:
        state = self.state
        pairs = evaluation.impostor_pairs(state.result.index, state.picked)
        before, self.shown = self.shown, self._involved(pairs)
        claimed, actual = self.shown
        self._pairs = pairs[pairs["claimed"].isin(claimed) & pairs["actual"].isin(actual)]
        matrix = self._pairs.pivot(index="claimed", columns="actual", values="far")
        matrix = matrix.reindex(index=claimed, columns=actual)
        if before == self.shown:
            bands = highlight(actual, state.person), highlight(claimed, state.person, hv.HSpans)
            self.plot.move(*matrix_marks(matrix), *bands)
            return
        height = 130 + CELL_PIXELS * min(max(len(claimed), 14), 64)
        least_width = 190 + CELL_PIXELS * len(actual) if len(actual) <= 64 else 0
        plot = matrix_plot(matrix, selected=state.person, height=height)
        if self.plot.is_drawn and tuple(map(len, before)) == matrix.shape:
            self.plot.refill(plot)  # drawing anew would hold up the threshold's next move
        else:
            self.plot.draw(plot, min_width=least_width)

    def table(self) -> pd.DataFrame:
        return self._pairs

    def _involved(self, pairs: pd.DataFrame) -> tuple[list[str], ...]:
        """The rows and the columns."""
        state, index = self.state, self.state.result.index
        people = [str(person) for person in index.people]
        if len(people) <= SIDE or (state.everyone and len(people) <= MOST):
            return people, people
        rates = state.per_person().set_index("person")
        claimed, actual = (set(rates[rate].nlargest(2).index) for rate in ("far", "attack_rate"))
        ranked = pairs.sort_values(["far", "accepted"], ascending=False)
        for role, named in (("claimed", set(claimed)), ("actual", set(actual))):  # by the Overview
            worst = ranked[ranked[role].isin(named)].drop_duplicates(role)
            claimed, actual = claimed | set(worst["claimed"]), actual | set(worst["actual"])
        for victim, impostor in ranked[["claimed", "actual"]].head(SIDE**2).to_numpy():
            if len(claimed | {victim}) <= SIDE and len(actual | {impostor}) <= SIDE:
                claimed, actual = claimed | {victim}, actual | {impostor}
        for side, reverse in ((actual, False), (claimed, True)) if state.person else ():
            side.update([state.person, *state.closest(reverse).iloc[:MOST, 0]])
        return tuple([person for person in people if person in side] for side in (claimed, actual))

    def _tap_row(self, _x: float, y: float) -> None:
        if 0 <= round(y) < len(self.shown[0]):
            self.state.person = self.shown[0][round(y)]
