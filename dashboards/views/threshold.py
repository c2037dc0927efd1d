"""What moving the threshold costs, and other ways to decide."""

from dataclasses import asdict
from typing import Any

import pandas as pd
from panel.widgets import Toggle

from eegauth_lib import evaluation
from eegauth_lib.evaluation.fusion import RULE_NAMES
from eegauth_lib.plots import det_plot, duration_plot, rates_plot, roc_plot
from eegauth_lib.plots.curves import det_marks, roc_marks
from eegauth_lib.plots.scores import threshold_lines
from eegauth_lib.study.report.tables import as_rates, whole

from ..parts import markup
from ..parts.components import Table, card, column, menu, number_box, row, scroller, styled
from ..parts.plot_pane import LivePlot
from ..results import BOTH_HANDS, PICKED
from ..state import PRICES, State
from .view import View

POOLED_NOTE = "Pooled trials have their own threshold. One trial keeps its fixed one."


class Threshold(View):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.rates = LivePlot(state, "rates", on_tap=self.tap_threshold)
        self.det = LivePlot(state, "det")
        self.roc = LivePlot(state, "roc")
        self.duration = LivePlot(state, "duration")
        self.costs = Table(state, "costs")
        self.fusion = Table(state, "fusion")
        self.personal = Table(state, "personal")
        self.durations = Table(state, "durations")
        self._trials = number_box(state, "trials")
        self._plot_all = Toggle(label="Plot all rules and lengths", **styled("quiet", height=28))
        self._plot_all.param.watch(self._open_durations, "value")

        curves = row(
            self.question("rates", self.rates, tools=(self.download("thresholds", self.table),)),
            self.question("det", self.det),
            self.question("roc", self.roc),
            kind="spaced wrapping slim",
        )
        prices = row(*(number_box(state, price, "price") for price in PRICES))
        costs = self.question("costs", prices, self.costs)
        rule = row(menu(state, "rule"), self._trials)
        self._need_names = (
            self.question("fusion", rule, self.fusion, self._plot_all),
            self.question("personal", self.personal),
        )
        self._longer = row()
        self._scrolls = scroller(self._longer)
        self.layout = column(curves, row(costs, *self._need_names), self._longer, self._scrolls)

    def draw(self) -> None:
        state, roc = self.state, self.result.roc
        own = self.result.roc_of(state.person)
        self._curves: Any = {"(everyone)": roc, state.person: own} if own else roc
        self.rates.draw(rates_plot(roc, state.point, height=250))
        self.det.draw(det_plot(self._curves, state.point, height=250))
        self.roc.draw(roc_plot(self._curves, state.point, height=250))
        self.answer("roc", roc.auc)
        self._trials.disabled = state.rule == BOTH_HANDS
        for part in self._need_names:
            part.visible = self.result.index.has_names
        self._draw_durations()
        self._write_tables()

    def move(self) -> None:
        point = self.state.point
        self.rates.move(threshold_lines(self.result.roc, point))
        self.det.move(*det_marks(self._curves, point))
        self.roc.move(*roc_marks(self._curves, point))
        self._write_tables()

    def table(self) -> pd.DataFrame:
        """FAR and FRR along the curve."""
        at, far, frr = self.result.roc.thinned(2000)
        return pd.DataFrame({"threshold": at, "far": far, "frr": frr, "threshold_origin": PICKED})

    def _write_tables(self) -> None:
        roc, point = self.result.roc, self.state.point
        self.answer("rates", roc, point)
        self.answer("det", point, roc.frr(roc.threshold_at_far(point.far / 2)))
        self._write_costs()
        if self.result.people:
            self._write_fusion()
            self._write_personal()

    def _write_costs(self) -> None:
        costs, result = self.state.costs, self.result
        thresholds = {"Now": self.state.picked, "Least cost*": costs.best_threshold(result.roc)}
        rows = []
        for name, picked in thresholds.items():
            point = result.point_at(picked)
            lockouts, breakins = costs.per_thousand(point.far, point.frr)
            figures = {
                "at": name,
                "near": markup.thresholds(point.thresholds),
                "lockouts_per_1000": lockouts,
                "breakins_per_1000": breakins,
                "cost": lockouts * costs.false_reject + breakins * costs.false_accept,
            }
            rows.append(figures | result.threshold_facts(picked) | asdict(costs))
        self.answer("costs", *rows)
        amount = "{:,.1f}".format
        self.costs.fill(
            pd.DataFrame(rows),
            "* Picked on test scores, so new attempts may cost more.",
            at=("Per 1,000", str),
            near=("Threshold", str),
            lockouts_per_1000=("Lock-outs", amount),
            breakins_per_1000=("Break-ins", amount),
            cost=("Cost", amount),
        )

    def _write_fusion(self) -> None:
        chosen, choice = self.result, self.result.choice
        compared = {"One trial": chosen.one_trial}
        if choice.rule == BOTH_HANDS:
            compared = {"One hand, same trials": chosen.one_hand}
        if choice.is_fused:
            compared["This rule"] = chosen
        rows = []
        for name, result in compared.items():
            picked = self.state.picked if result.choice.scale == choice.scale else None
            point = result.point_at(picked)
            rates = {"frr": point.frr, "far": point.far, "eer": result.roc.eer}
            rule = {"decision": name, "rule": result.choice.describe_rule()}
            rows.append(rule | rates | result.threshold_facts(picked))
        self.answer("fusion", *rows)
        note = POOLED_NOTE if choice.is_pooled else ""
        self.fusion.fill(
            pd.DataFrame(rows), note, decision=("Decision", str), frr="FRR", far="FAR", eer="EER"
        )

    def _write_personal(self) -> None:
        point = self.state.point
        far, frr = evaluation.personal_rates(self.result.index, point.far)
        self.answer("personal", point, frr)
        rows = [("One for all", point.frr, point.far), ("One per person", frr, far)]
        self.personal.fill(
            pd.DataFrame(rows, columns=["thresholds", "frr", "far"]),
            "Each is picked on one person's test scores, so new attempts may do worse.",
            thresholds=("Thresholds", str),
            frr="FRR",
            far="FAR",
        )

    def _open_durations(self, *_: Any) -> None:
        self._draw_durations()
        self._scrolls.value += self._plot_all.value

    def _draw_durations(self) -> None:
        """They stay open, since they are the same whatever the rule."""
        self._longer.visible = self._plot_all.value and self.result.index.has_names
        if self._longer.visible:
            with self.state.closing_on_failure(), self.state.param.update(busy=True):
                self._fill_durations()

    def _fill_durations(self) -> None:
        single = self.result.one_trial
        table = single.durations
        if single.source.trial_seconds:
            self.duration.draw(duration_plot(table, height=280))
        else:
            ticks = [(n, str(n)) for n in sorted(set(table["trials"]))]
            self.duration.draw(
                duration_plot(table, height=280, xlabel="Trials per decision", xticks=ticks)
            )
            table = table.drop(columns="seconds")
        eers = table.pivot(index="trials", columns="rule", values="eer")[table["rule"].unique()]
        shown = as_rates(eers).rename(columns=RULE_NAMES)
        shown["People"] = table.groupby("trials")["n_people"].min().map(whole)
        saved = table.assign(**single.threshold_facts(None))
        self.durations.fill_with_text(saved, shown.reset_index(names="Trials"))
        self._longer.objects = self._longer.objects or [
            card("Do longer decisions help?", "They do where a line falls.", self.duration),
            card(
                "What is each rule's EER?",
                "Someone counts only if they have that many trials in a row.",
                self.durations,
            ),
        ]
