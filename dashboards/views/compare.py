"""Models and studies on one DET plot, with intervals for their differences."""

import numpy as np
import pandas as pd
import panel as pn

from eegauth_lib import InputError, evaluation
from eegauth_lib.evaluation import percent
from eegauth_lib.evaluation.intervals import p_value
from eegauth_lib.plots import det_plot, difference_plot
from eegauth_lib.plots.curves import det_marks

from ..parts import markup
from ..parts.components import card, column, control, row, text
from ..parts.plot_pane import LivePlot
from ..results import Result, result_of
from ..state import State
from .view import Sheet, View


class Compare(View):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.det, self.forest = LivePlot(state, "compare", 400), LivePlot(state, "differences", 170)
        self.models, self.differences = Sheet(self, "models"), Sheet(self, "differences")
        self.origins = text("", "origins")
        self._others = card(
            "Add other scores",
            "Studies of other people or protocols differ for more reasons than their models.",
            control(pn.widgets.CheckBoxGroup, state.param.others, "others"),
            self.origins,
        )
        self._forest = column(self.forest)
        self.layout = column(
            row(
                card(
                    "DET curves",
                    "Lower left is better. The dot is the selected model's threshold.",
                    self.det,
                ),
                card(
                    "Is the difference real?",
                    "Each model's EER minus the selected one's. It counts only if p, which is "
                    "corrected for the number of rows, is under 0.05. The intervals are not "
                    "corrected.",
                    self._forest,
                    self.differences.pane,
                    tools=(self.differences.save,),
                ),
            ),
            row(
                card(
                    "Each model",
                    "FRR and FAR are as fixed before testing.",
                    self.models.pane,
                    tools=(self.models.save,),
                ),
                self._others,
            ),
        )

    def draw(self) -> None:
        state = self.state
        origins = self._gather()
        self._curves = {label: result.roc for label, result in self._results.items()}
        self.det.draw(det_plot(self._curves, state.point, **self.det.options))
        is_left_out = len(self._results) < len(state.result.source.models)
        self._others.visible = is_left_out or bool(state.param.others.objects)
        self.origins.object = markup.join(map(markup.hint, origins))
        selected = next(label for label, result in self._results.items() if result is state.result)
        bootstraps = {label: result.bootstrap for label, result in self._results.items()}
        compared = evaluation.compare(bootstraps, against=selected, seed=state.result.source.seed)
        self._draw_differences(compared[compared["measure"] == "eer"])
        self.select()

    def move(self) -> None:
        self.det.move(*det_marks(self._curves, self.state.point))

    def select(self) -> None:
        table, person = self.table(), self.state.person
        rows = [
            [
                each.model,
                percent(each.eer),
                markup.between(each.eer_low, each.eer_high),
                percent(each.frr),
                percent(each.far),
                *([percent(each.person_eer)] if person else []),
            ]
            for each in table.itertuples()
        ]
        headings = [
            "Model",
            "EER",
            "95% interval",
            "FRR",
            "FAR",
            *([f"EER of {person}"] if person else []),
        ]
        self.models.show_text(table, headings, rows)

    def table(self) -> pd.DataFrame:
        person = self.state.person
        rows = []
        for label, result in self._results.items():
            eer, low, high = result.bootstrap.eer
            frr, far = (result.fixed.frr, result.fixed.far) if result.fixed else (np.nan, np.nan)
            rows.append(
                {
                    "model": label,
                    "eer": eer,
                    "eer_low": low,
                    "eer_high": high,
                    "frr": frr,
                    "far": far,
                }
            )
            if person:
                own = result.index.person_roc(person) if person in result.index.people else None
                rows[-1]["person_eer"] = own.eer if own else np.nan
            rows[-1] |= self._facts(label, None)
        return pd.DataFrame(rows)

    def _facts(self, label: str, picked: float | None) -> dict[str, object]:
        """What a saved row is of, which need not be the selected scores."""
        result = self._results[label]
        return {
            "model": label,
            "scores": self._names[label],
            "negated": result.choice.flipped,
            **result.threshold_facts(picked),
            "simulated": result.source.simulated,
        }

    def _gather(self) -> list[str]:
        """Find every model under the current rule, and say where they come from."""
        state = self.state
        self._results: dict[str, Result] = {}
        self._names: dict[str, str] = {}  # of each one's source
        origins = []
        names = [state.source, *state.others]
        for name in names:
            try:
                source = state.result.source if name == state.source else state.catalogue.open(name)
            except InputError as error:
                origins.append(str(error))
                continue
            origins.append(f"{name}: {source.description}")
            whose = f"{name} (simulated)" if source.simulated else name
            for model in source.models:
                label = f"{whose}: {model}" if len(names) > 1 else model
                self._names[label] = name
                if (name, model) == (state.source, state.model):
                    self._results[label] = state.result
                    continue
                flipped = state.is_flipped(name, source, model)
                try:
                    self._results[label] = result_of(
                        source, state.result.choice._replace(model=model, flipped=flipped)
                    )
                except InputError:
                    origins.append(f"{label} is left out: it cannot follow this rule.")
                if flipped:
                    origins.append(f"In {label}, lower scores are taken as more alike.")
        return origins

    def _draw_differences(self, rows: pd.DataFrame) -> None:
        self._forest.visible = self.differences.save.visible = not rows.empty
        if rows.empty:
            self.differences.pane.object = markup.notice(
                "There is no other model on show. Add other scores, upload another system's, or "
                "start the dashboard on several studies."
            )
            return
        self.forest.draw(
            difference_plot(
                rows, xlabel="EER difference (points)", height=70 + 20 * max(2, len(rows))
            )
        )
        selected = self.state.result
        facts = [self._facts(label, self.state.picked) for label in rows["first"]]
        saved = rows.join(pd.DataFrame(facts, index=rows.index))
        saved["simulated"] |= selected.source.simulated
        self.differences.show_text(
            saved.assign(second_scores=self.state.source, second_negated=selected.choice.flipped),
            ["Model", "Points", "95% interval", "p", "Verdict"],
            [
                [
                    pair.first,
                    f"{100 * pair.difference:+.2f}",
                    f"{100 * pair.low:+.2f} to {100 * pair.high:+.2f}",
                    p_value(pair.p_adjusted),
                    ("worse" if pair.difference > 0 else "better")
                    if pair.distinguishable
                    else "cannot tell",
                ]
                for pair in rows.itertuples()
            ],
        )
