"""Models and studies on one DET plot, with intervals for their differences."""

from typing import Any

import numpy as np
import pandas as pd
from panel.widgets import CheckBoxGroup

from eegauth_lib import InputError, evaluation
from eegauth_lib.plots import det_plot, difference_plot
from eegauth_lib.plots.curves import det_marks
from eegauth_lib.study.report.tables import RATE

from ..parts import markup
from ..parts.components import Table, card, column, control, row, text
from ..parts.plot_pane import LivePlot
from ..results import Result, result_of
from ..sources import Source
from ..state import State
from .view import View


class Compare(View):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.det = LivePlot(state, "compare", remark=self._remark)
        self.forest = LivePlot(state, "differences", remark=self._remark)
        self.differences = Table(state, "differences")
        self.models = Table(state, "models")
        self.origins = text("", "origins")
        self._others = card(
            "Compare with other scores?",
            "Studies of other people or protocols differ for more reasons than their models.",
            control(CheckBoxGroup, state, "others"),
            self.origins,
        )
        self.layout = column(
            row(
                self.question("curves", self.det),
                self.question("differences", self.forest, self.differences),
            ),
            row(self.question("models", self.models), self._others),
        )

    def draw(self) -> None:
        state = self.state
        self._results: dict[str, Result] = {}  # by label
        self._names: dict[str, str] = {}  # of each one's source
        self._whose: list[str] = []  # the sources, as in those labels
        origins = self._add_models(state.source, self.result.source)
        for name in state.others:
            try:
                origins += self._add_models(name, state.catalogue.open(name))
            except InputError as error:
                origins.append(str(error))
        self.origins.object = markup.join(map(markup.hint, origins))
        is_left_out = len(self._results) < len(self.result.source.models)
        self._others.visible = is_left_out or bool(state.param.others.objects)
        self._curves = {label: result.roc for label, result in self._results.items()}
        self.det.draw(det_plot(self._curves, state.point, height=400))
        eers = pd.Series({label: roc.eer for label, roc in self._curves.items()})
        self.answer("curves", eers, eers.idxmin())
        self._draw_differences()
        self.select()

    def move(self) -> None:
        self.det.move(*det_marks(self._curves, self.state.point))

    def select(self) -> None:
        person = self.state.person
        rows = []
        for label, result in self._results.items():
            figures: dict[str, object] = {"model": label}
            figures["eer"], figures["eer_low"], figures["eer_high"] = result.bootstrap.eer
            for rate in ("frr", "far"):
                figures[rate] = getattr(result.fixed, rate, np.nan)
            if person:
                figures["person_eer"] = result.eer_of(person)
            rows.append(figures | self._facts(label, None))
        own: dict[str, Any] = {"person_eer": (f"EER of {person}", RATE)} if person else {}
        table = pd.DataFrame(rows)
        self.answer("models", table)
        self.models.fill(
            table,
            model="Model",
            eer="EER (95% interval)",
            frr="FRR",
            far="FAR",
            **own,
        )

    def _add_models(self, name: str, source: Source) -> list[str]:
        """Take in a source's models under the current rule, and say where they come from."""
        state = self.state
        origins = [f"{name}: {source.description}"]
        whose = f"{name} (simulated)" if source.simulated else name
        self._whose.append(whose)
        for model in source.models:
            label = f"{whose}: {model}" if state.others else model
            self._names[label] = name
            if (name, model) == (state.source, state.model):
                self._selected = label
                self._results[label] = self.result
                continue
            flipped = state.is_flipped(name, source, model)
            choice = self.result.choice._replace(model=model, flipped=flipped)
            try:
                self._results[label] = result_of(source, choice)
            except InputError:
                origins.append(f"{label} is left out: it cannot follow this rule.")
            if flipped:
                origins.append(f"In {label}, lower scores are taken as more alike.")
        return origins

    def _draw_differences(self) -> None:
        state, source = self.state, self.result.source
        bootstraps = {label: result.bootstrap for label, result in self._results.items()}
        rows = evaluation.compare(bootstraps, against=self._selected, seed=source.seed)
        rows = rows[rows["measure"] == "eer"]
        verdicts = map(_verdict, rows["distinguishable"], rows["difference"])
        named = rows["first"].groupby(np.array(list(verdicts))).agg(list)
        self.answer("differences", self._selected, dict(named))
        for part in self.forest.layout, self.differences.layout, self.differences.save:
            part.visible = not rows.empty
        if rows.empty:
            return
        height = 70 + 20 * max(2, len(rows))
        self.forest.draw(difference_plot(rows, xlabel="EER difference (points)", height=height))
        facts = [self._facts(label, state.picked) for label in rows["first"]]
        rows = rows.join(pd.DataFrame(facts, rows.index))
        rows["simulated"] |= source.simulated
        self.differences.fill(
            rows.assign(second_scores=state.source, second_negated=state.flipped),
            first=("Model", str),
            difference="Points (95% interval)",
            p_adjusted="",
            distinguishable=("Verdict", _verdict, "difference"),
        )

    def _remark(self) -> str:
        return f"{self.state.remark()}; beside the models of {', '.join(self._whose)}"

    def _facts(self, label: str, picked: float | None) -> dict[str, object]:
        """What a saved row is of, which need not be the selected scores."""
        return {"model": label, "scores": self._names[label], **self._results[label].facts(picked)}


def _verdict(is_real: bool, difference: float) -> str:
    if not is_real:
        return "cannot tell"
    return "worse" if difference > 0 else "better"
