"""What moving the threshold costs, and other ways to decide."""

from typing import Any

import pandas as pd
import panel as pn

from eegauth_lib import evaluation
from eegauth_lib.evaluation import Roc, percent
from eegauth_lib.plots import OperatingPoint, det_plot, duration_plot, rates_plot, roc_plot
from eegauth_lib.plots.curves import det_marks, roc_marks
from eegauth_lib.plots.scores import rates_marks

from . import markup
from .components import LivePlot, View, card, column, control, download, row, styled, text
from .results import BOTH_HANDS, Choice, result_of
from .state import State

TRIAL_COUNTS = (1, 2, 3, 5, 8)


class Threshold(View):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        settings, widgets = state.param, pn.widgets
        self.rates = LivePlot(state, "rates", 250, self.tap_threshold)
        self.det, self.roc = LivePlot(state, "det", 250), LivePlot(state, "roc", 250)
        self.costs, self.personal, self.fusion = (
            text("", name) for name in ("costs", "personal", "fusion")
        )
        self._trials = control(widgets.IntInput, settings.trials, "trials", label="Trials")
        self.duration = LivePlot(state, "duration", 250)
        # These two share a place.
        self._roc_card = card("ROC curve", "The same by successes. Upper left is better.", self.roc)
        self._duration_card = card(
            "Longer decisions",
            "More trials take longer. Do they help?",
            self.duration,
            visible=False,
        )
        self._plot_all = widgets.Toggle(
            label="Plot all rules and lengths", **styled("quiet", height=28)
        )
        self._plot_all.param.watch(self._draw_duration, "value")
        prices = (settings.impostor_share, settings.lockout_cost, settings.breakin_cost)
        self.layout = column(
            row(
                card(
                    "The trade-off",
                    "One falls as the other rises.",
                    self.rates,
                    tools=(download(state, "thresholds", self.table),),
                ),
                card("DET curve", "A point per threshold. Lower left is better.", self.det),
                self._roc_card,
                self._duration_card,
            ),
            row(
                card(
                    "What it costs",
                    "Say how common impostors are, and what each error costs you.",
                    row(*(control(widgets.FloatInput, price, price.name) for price in prices)),
                    self.costs,
                ),
                card(
                    "One threshold each?",
                    "Give each person the threshold that holds their own FAR to the present one.",
                    self.personal,
                ),
                card(
                    "Trials per decision",
                    "Decide on several trials in a row. Every view follows this rule.",
                    row(control(widgets.Select, settings.rule, "rule"), self._trials),
                    self.fusion,
                    self._plot_all,
                ),
            ),
        )

    def draw(self) -> None:
        state, roc = self.state, self.state.result.roc
        own = state.result.index.person_roc(state.person) if state.person else None
        self._curves: Roc | dict[str, Roc] = {"(everyone)": roc, state.person: own} if own else roc
        self.rates.draw(rates_plot(roc, state.point, **self.rates.options))
        self.det.draw(det_plot(self._curves, state.point, **self.det.options))
        self.roc.draw(roc_plot(self._curves, state.point, **self.roc.options))
        self._trials.disabled = state.rule == BOTH_HANDS
        self._plot_all.value = False
        self._write()

    def move(self) -> None:
        point = self.state.point
        self.rates.move(*rates_marks(self.state.result.roc, point))
        self.det.move(*det_marks(self._curves, point))
        self.roc.move(*roc_marks(self._curves, point))
        self._write()

    def table(self) -> pd.DataFrame:
        """FAR and FRR along the curve."""
        thresholds, fars, frrs = self.state.result.roc.thinned(2000)
        return pd.DataFrame({"threshold": thresholds, "far": fars, "frr": frrs})

    def _write(self) -> None:
        self.costs.object = self._costs()
        self.personal.object = self._personal()
        self.fusion.object = self._fusion()

    def _costs(self) -> str:
        state, costs, roc = self.state, self.state.costs, self.state.result.roc
        best = OperatingPoint.at(roc, costs.best_threshold(roc))
        rows = []
        for name, point in (("Now", state.point), ("Least cost", best)):
            lockouts, breakins = costs.per_thousand(point.far, point.frr)
            total = lockouts * costs.false_reject + breakins * costs.false_accept
            rows.append([name, *(f"{amount:,.1f}" for amount in (lockouts, breakins, total))])
        return markup.table(["Per 1,000 attempts", "Lock-outs", "Break-ins", "Cost"], rows)

    def _personal(self) -> str:
        state = self.state
        far, frr = evaluation.personal_rates(state.result.index, state.point.far)
        rows = [
            ["One for all", percent(state.point.frr), percent(state.point.far)],
            ["One per person", percent(frr), percent(far)],
        ]
        return markup.table(["", "FRR", "FAR"], rows) + markup.hint(
            "Each is picked on one person's test scores, so it flatters more than one for all."
        )

    def _fusion(self) -> str:
        state, choice = self.state, self.state.result.choice
        single = result_of(state.result.source, Choice(choice.model, choice.flipped))
        rows = []
        for name, result in {"One trial": single, "This rule": state.result}.items():
            at_picked = OperatingPoint.at(result.roc, state.threshold)
            point = result.fixed if result.fixed and state.picked is None else at_picked
            rows.append([name, *map(percent, (point.frr, point.far, result.roc.eer))])
        return markup.table(["", "FRR", "FAR", "EER"], rows[: 1 + choice.is_fused])

    def _draw_duration(self, event: Any) -> None:
        result = self.state.result
        if event.new:
            seconds = result.source.trial_seconds
            options = self.duration.options | {"legend_position": "top_right"}
            options |= {} if seconds else {"xlabel": "Trials per decision"}
            with self.state.param.update(busy=True):
                table = evaluation.error_by_duration(
                    result.single_trials(), seconds or 1, TRIAL_COUNTS
                )
            self.duration.draw(duration_plot(table, **options))
        self._roc_card.visible, self._duration_card.visible = not event.new, event.new
