"""What moving the threshold costs, and other ways to decide."""

from dataclasses import asdict
from typing import Any

import pandas as pd
import panel as pn

from eegauth_lib import evaluation
from eegauth_lib.evaluation import Roc, percent
from eegauth_lib.evaluation.fusion import RULE_NAMES
from eegauth_lib.plots import OperatingPoint, det_plot, duration_plot, rates_plot, roc_plot
from eegauth_lib.plots.curves import det_marks, roc_marks
from eegauth_lib.plots.scores import rates_marks

from ..parts import markup
from ..parts.components import card, column, control, number_box, row, styled
from ..parts.plot_pane import LivePlot
from ..results import BOTH_HANDS, PICKED, Choice, Result, result_of
from ..state import State
from .view import Columns, Sheet, View

RATES = {name: (name.upper(), percent) for name in ("frr", "far", "eer")}


class Threshold(View):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        settings, widgets = state.param, pn.widgets
        self.rates = LivePlot(state, "rates", 250, self.tap_threshold)
        self.det, self.roc = LivePlot(state, "det", 250), LivePlot(state, "roc", 250)
        self.costs, self.personal, self.fusion, self.durations = (
            Sheet(self, name) for name in ("costs", "personal", "fusion", "durations")
        )
        self._trials = number_box(state, "trials", "trials", label="Trials")
        self.duration = LivePlot(state, "duration", 280)
        self._plot_all = widgets.Toggle(
            label="Plot all rules and lengths", **styled("quiet", height=28)
        )
        self._plot_all.param.watch(self._toggle_duration, "value")
        self._longer = row(visible=False)
        prices = "impostor_share", "lockout_cost", "breakin_cost"
        self.layout = column(
            row(
                card(
                    "The trade-off",
                    "One falls as the other rises.",
                    self.rates,
                    tools=(self.download("thresholds", self.table),),
                    kind="slim",
                ),
                card(
                    "DET curve",
                    "A point per threshold. Lower left is better.",
                    self.det,
                    kind="slim",
                ),
                card(
                    "ROC curve",
                    "The same by successes. Upper left is better.",
                    self.roc,
                    kind="slim",
                ),
            ),
            deciding := row(
                card(
                    "What it costs",
                    "Say how common impostors are, and what each error costs you.",
                    row(*(number_box(state, price, price, "price") for price in prices)),
                    self.costs.pane,
                    tools=(self.costs.save,),
                ),
                card(
                    "Trials per decision",
                    "Decide on several trials in a row. Every view follows this rule.",
                    row(control(widgets.Select, settings.rule, "rule"), self._trials),
                    self.fusion.pane,
                    self._plot_all,
                    tools=(self.fusion.save,),
                ),
                card(
                    "One threshold each?",
                    "Give each person the threshold that holds their own FAR to the present one.",
                    self.personal.pane,
                    tools=(self.personal.save,),
                ),
            ),
            self._longer,
        )
        self._need_names = list(deciding)[1:]

    def draw(self) -> None:
        state, roc = self.state, self.state.result.roc
        own = state.result.index.person_roc(state.person) if state.person else None
        self._curves: Roc | dict[str, Roc] = {"(everyone)": roc, state.person: own} if own else roc
        self.rates.draw(rates_plot(roc, state.point, **self.rates.options))
        self.det.draw(det_plot(self._curves, state.point, **self.det.options))
        self.roc.draw(roc_plot(self._curves, state.point, **self.roc.options))
        self._trials.disabled = state.rule == BOTH_HANDS
        for part in self._need_names:
            part.visible = state.result.index.has_names
        self._draw_duration()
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
        table = pd.DataFrame({"threshold": thresholds, "far": fars, "frr": frrs})
        return table.assign(threshold_origin=PICKED)

    def _write(self) -> None:
        self._write_costs()
        if self.state.result.index.has_names:
            self._write_personal()
            self._write_fusion()

    def _write_costs(self) -> None:
        state, costs, result = self.state, self.state.costs, self.state.result
        best, rows = costs.best_threshold(result.roc), []
        for name, point, picked in (
            ("Now", state.point, state.picked),
            ("Least cost*", OperatingPoint.at(result.roc, best), best),
        ):
            lockouts, breakins = costs.per_thousand(point.far, point.frr)
            total = lockouts * costs.false_reject + breakins * costs.false_accept
            shown = {"at": name, "near": markup.thresholds(point.thresholds)}
            amounts = {"lockouts_per_1000": lockouts, "breakins_per_1000": breakins, "cost": total}
            rows.append(shown | amounts | result.threshold_facts(picked) | asdict(costs))
        columns: Columns = {
            "at": ("Per 1,000", str),
            "near": ("Threshold", str),
            "lockouts_per_1000": ("Lock-outs", markup.amount),
            "breakins_per_1000": ("Break-ins", markup.amount),
            "cost": ("Cost", markup.amount),
        }
        self.costs.show(
            pd.DataFrame(rows), columns, "* Picked on test scores, so new attempts may cost more."
        )

    def _write_personal(self) -> None:
        point = self.state.point
        far, frr = evaluation.personal_rates(self.state.result.index, point.far)
        table = pd.DataFrame(
            {
                "thresholds": ["One for all", "One per person"],
                "frr": [point.frr, frr],
                "far": [point.far, far],
            }
        )
        self.personal.show(
            table,
            {"thresholds": ("Thresholds", str), "frr": RATES["frr"], "far": RATES["far"]},
            "Each is picked on one person's test scores, so new attempts may do worse.",
        )

    def _single(self) -> Result:
        result = self.state.result
        return result_of(result.source, Choice(result.choice.model, result.choice.flipped))

    def _write_fusion(self) -> None:
        state = self.state
        rows = []
        facts = []
        chosen = state.result.choice
        single = {"One trial": self._single()}
        if state.rule == BOTH_HANDS:
            single = {"One hand, same trials": state.result.one_hand}
        for name, result in (single | {"This rule": state.result}).items():
            point = OperatingPoint.at(result.roc, state.threshold)
            is_picked = state.picked is not None and result.choice.scale == chosen.scale
            if result.fixed and not is_picked:
                point = result.fixed
            rows.append([name, result.choice.describe_rule(), point.frr, point.far, result.roc.eer])
            facts.append(result.threshold_facts(state.picked if is_picked else None))
        table = pd.DataFrame(rows, columns=["decision", "rule", *RATES]).join(pd.DataFrame(facts))
        note = ""
        if chosen.is_pooled:
            note = "Pooled trials have their own threshold. One trial keeps its fixed one."
        columns: Columns = {"decision": ("Decision", str), **RATES}
        self.fusion.show(table.head(1 + chosen.is_fused), columns, note)

    def _toggle_duration(self, _event: Any) -> None:
        with self.state.closing_on_failure():
            self._draw_duration()

    def _draw_duration(self) -> None:
        """It stays open, since it is the same whatever the rule."""
        single = self._single()
        self._longer.visible = self._plot_all.value and single.index.has_names
        if not self._longer.visible:
            return
        with self.state.param.update(busy=True):
            table, seconds = single.durations, single.source.trial_seconds
        counts = [(count, f"{count:g}") for count in table["trials"].unique().tolist()]
        options: dict[str, Any] = (
            {} if seconds else {"xlabel": "Trials per decision", "xticks": counts}
        )
        self.duration.draw(duration_plot(table, **self.duration.options, **options))
        rules = table["rule"].unique()
        eers = table.pivot(index="trials", columns="rule", values="eer")[rules]
        people = table.groupby("trials")["n_people"].min()
        rows = [[count, *map(percent, own), f"{people[count]:,}"] for count, own in eers.iterrows()]
        saved = table.drop(columns=[] if seconds else "seconds").assign(
            **single.threshold_facts(None)
        )
        self.durations.show_text(saved, ["Trials", *map(RULE_NAMES.get, rules), "People"], rows)
        if not self._longer.objects:
            self._longer.objects = [
                card("Longer decisions", "More trials take longer. Do they help?", self.duration),
                card(
                    "Their EERs",
                    "Someone counts only if they have that many trials in a row.",
                    self.durations.pane,
                    tools=(self.durations.save,),
                ),
            ]
