"""Who passes as whom: everyone, or in a large cohort those with most break-ins."""

import pandas as pd
from panel.widgets import Checkbox

from eegauth_lib import evaluation
from eegauth_lib.plots import matrix_plot

from ..parts.components import control
from ..parts.plot_pane import LivePlot
from ..state import State
from .view import View

#: This many rows and columns are shown, and whoever the selected person's card names.
SIDE = 40
#: More people than this could not be told apart on a screen.
MOST = 1000
#: A cell takes this many pixels, as long as a side has no more than `MOST_CELLS`.
CELL_PIXELS, MOST_CELLS = 14, 64


class Matrix(View):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.plot = LivePlot(state, "matrix", on_tap=lambda _, y: self.tap_person(self.claimed, y))
        self._everyone = control(Checkbox, state, "everyone", width=120)
        tools = self._everyone, self.download("impostors", self.table)
        self.layout = self.question("matrix", self.plot, tools=tools)

    def draw(self) -> None:
        self._everyone.visible = SIDE < len(self.result.people) <= MOST
        self._shape: object = None
        self.settle()

    def settle(self) -> None:
        rates = self.state.errors()
        self.claimed = self._highest(rates["far"], reverse=True)
        self.actual = self._highest(rates["attack_rate"], reverse=False)
        self._pairs = pairs = evaluation.impostor_pairs(self.result.index, self.state.picked)
        top = pairs.loc[pairs["far"].idxmax()]
        self.answer("matrix", pairs["accepted"].gt(0).sum(), len(pairs), top, SIDE)
        matrix = self.table().pivot(index="claimed", columns="actual", values="far")
        matrix = matrix.reindex(index=self.claimed, columns=self.actual)
        n_rows, n_columns = matrix.shape
        height = 130 + CELL_PIXELS * min(max(n_rows, 14), MOST_CELLS)
        plot = matrix_plot(matrix, selected=self.state.person, height=height)
        if matrix.shape == self._shape:
            self.plot.refill(plot)  # drawing anew would hold up the threshold's next move
        else:
            width = 190 + CELL_PIXELS * n_columns if n_columns <= MOST_CELLS else 0
            self.plot.draw(plot, min_width=width)
        self._shape = matrix.shape

    def table(self) -> pd.DataFrame:
        pairs = self._pairs
        return pairs[pairs["claimed"].isin(self.claimed) & pairs["actual"].isin(self.actual)]

    def _highest(self, rates: pd.Series, reverse: bool) -> list[str]:
        """The people along one side. `reverse` is as in `State.closest`."""
        state = self.state
        count = MOST if state.everyone and self._everyone.visible else SIDE
        chosen = set(rates.nlargest(count).index)
        if state.person:
            chosen |= {state.person, *state.closest(reverse).iloc[:MOST, 0]}
        return [person for person in self.result.people if person in chosen]
