"""Who is locked out and who gets in, at a glance."""

import numpy as np
import pandas as pd
from panel.widgets import Checkbox

from eegauth_lib.plots.scores import distribution_marks, distribution_plot

from ..parts.components import card, column, control, text
from ..parts.markup import sentences
from ..parts.plot_pane import LivePlot
from ..state import State
from .view import View


class Overview(View):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.figures = text("", "figures")
        self.plot = LivePlot(state, "distributions", on_tap=self.tap_threshold)
        self.notes = text("", "notes")
        magnify = control(Checkbox, state, "magnified", width=130)
        self.layout = column(
            self.figures,
            card(
                "Where do the errors come from?",
                "Every attempt gets a score. Left of the threshold is refused and right is let in, "
                "so the solid parts are the errors. Move the slider, or click the plot: one error "
                "shrinks as the other grows.",
                self.plot,
                tools=(magnify, self.download("figures", self.table)),
            ),
            self.notes,
        )

    def draw(self) -> None:
        state, result = self.state, self.result
        own = result.roc_of(state.person)
        self.plot.draw(distribution_plot(result.roc, state.point, log=state.magnified, person=own))
        self._write_figures()
        summary, verdict = result.source.summary, None
        if summary is not None and not result.choice.is_fused:
            verdict = summary.set_index("model").loc[state.model]
        self.notes.object = sentences.notes(result, verdict)

    def move(self) -> None:
        state = self.state
        self.plot.move(*distribution_marks(self.result.roc, state.point, state.magnified))
        self._write_figures()

    def table(self) -> pd.DataFrame:
        """The figures on show, beside those at the threshold fixed beforehand."""
        index, bootstrap = self.result.index, self.result.bootstrap
        rows: list[tuple] = [("eer", "", None, *bootstrap.eer, None, None)]
        for picked in self.state.points:
            rates = bootstrap.rates(picked)
            at, origin = self.result.threshold_facts(picked).values()
            rows.append(("frr", origin, at, *rates.frr, rates.false_rejects, len(index.genuine)))
            rows.append(("far", origin, at, *rates.far, rates.false_accepts, len(index.impostor)))
        counts = {"errors": "Int64", "attempts": "Int64"}
        columns = ["measure", "threshold_origin", "threshold", "value", "low", "high", *counts]
        return pd.DataFrame(rows, columns=columns).astype(counts)

    def _write_figures(self) -> None:
        state, result = self.state, self.result
        rates = result.bootstrap.rates(state.picked)
        people = state.errors()
        self.figures.object = sentences.figures(
            result, rates, people, worst_of(people), state.person
        )


def worst_of(people: pd.DataFrame) -> dict[str, tuple[dict[str, float], int]]:
    """For each rate, the two highest by name, unless 0, and how many more tie with the second."""
    found = {}
    for name in ("frr", "far", "attack_rate"):
        rates = people[name]
        worst = rates[rates > 0].nlargest(2)
        found[name] = dict(worst), np.isclose(rates.drop(worst.index), worst.min()).sum()
    return found
