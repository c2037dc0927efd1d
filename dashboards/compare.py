"""Models and studies on one DET plot, with intervals for their differences."""

import pandas as pd
import panel as pn

from eegauth_lib import InputError, evaluation
from eegauth_lib.evaluation import percent
from eegauth_lib.plots import det_plot, difference_plot
from eegauth_lib.plots.curves import det_marks

from . import markup
from .components import LivePlot, View, card, column, control, download, row, text
from .results import Result, looks_inverted, result_of
from .state import State


class Compare(View):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.det, self.forest = LivePlot(state, "compare", 400), LivePlot(state, "differences", 170)
        self.models, self.differences = text("", "models"), text("", "differences")
        self.origins = text("", "origins")
        self._others = card(
            "Add other scores",
            "Studies of other people or protocols differ for more reasons than their models.",
            control(pn.widgets.CheckBoxGroup, state.param.others, "others"),
            self.origins,
        )
        self._forest = pn.Column(self.forest, margin=0, sizing_mode="stretch_width")
        self.layout = column(
            row(
                column(
                    card(
                        "DET curves",
                        "Lower left is better. The dot is the selected model's threshold.",
                        self.det,
                    ),
                    self._others,
                ),
                column(
                    card(
                        "Each model",
                        "FRR and FAR are as fixed before testing.",
                        self.models,
                        tools=(download(state, "models", self.table),),
                    ),
                    card(
                        "Is the difference real?",
                        "Each model's EER minus the selected one's. An interval that includes 0 "
                        "could be the luck of who took part.",
                        self._forest,
                        self.differences,
                        tools=(download(state, "differences", lambda: self._compared),),
                    ),
                ),
            )
        )

    def draw(self) -> None:
        state = self.state
        self._results, origins = self._gather()
        self._curves = {label: result.roc for label, result in self._results.items()}
        self.det.draw(det_plot(self._curves, state.point, **self.det.options))
        self._others.visible = len(state.catalogue.names) > 1
        self.origins.object = markup.join(map(markup.hint, origins))
        # With the selected model last, it is the one that is subtracted.
        ordered = sorted(self._results.items(), key=lambda item: item[1] is state.result)
        indexes, selected = {label: result.index for label, result in ordered}, ordered[-1][0]
        self._compared = evaluation.compare(indexes, seed=state.result.source.seed)
        self._draw_differences(
            self._compared[self._compared["second"] == selected].query("measure == 'eer'")
        )
        self.select()

    def move(self) -> None:
        self.det.move(*det_marks(self._curves, self.state.point))

    def select(self) -> None:
        person = self.state.person
        rows = []
        for label, result in self._results.items():
            eer, fixed = result.bootstrap.eer, result.fixed
            rates = (percent(fixed.frr), percent(fixed.far)) if fixed else ("n/a", "n/a")
            interval = markup.fill("<small>{}</small>", markup.interval(eer))
            rows.append([label, percent(eer.value), interval, *rates])
            if person:
                own = result.index.person_roc(person) if person in result.index.people else None
                rows[-1].append(percent(own.eer) if own else "n/a")
        header = [
            "Model",
            "EER",
            "95% interval",
            "FRR",
            "FAR",
            *([f"EER of {person}"] if person else []),
        ]
        self.models.object = markup.table(header, rows)

    def table(self) -> pd.DataFrame:
        rows = [
            (
                label,
                *result.bootstrap.eer,
                *((result.fixed.frr, result.fixed.far) if result.fixed else (None, None)),
                result.source.simulated,
            )
            for label, result in self._results.items()
        ]
        columns = ["model", "eer", "eer_low", "eer_high", "frr", "far", "simulated"]
        return pd.DataFrame(rows, columns=columns)

    def _gather(self) -> tuple[dict[str, Result], list[str]]:
        """Every model under the current rule, and where they come from."""
        state, results, origins = self.state, {}, []
        names = [state.source, *state.others]
        for name in names:
            try:
                source = state.result.source if name == state.source else state.catalogue.open(name)
            except InputError as error:
                origins.append(str(error))
                continue
            origins.append(f"{name}: {source.description}")
            prefix = f"{name}{' (simulated)' * source.simulated}: " if len(names) > 1 else ""
            for model in source.models:
                if (name, model) == (state.source, state.model):
                    results[prefix + model] = state.result
                    continue
                flipped = looks_inverted(source, model)
                choice = state.result.choice._replace(model=model, flipped=flipped)
                try:
                    results[prefix + model] = result_of(source, choice)
                except InputError:
                    origins.append(f"{prefix}{model} is left out: it cannot follow this rule.")
        return results, origins

    def _draw_differences(self, rows: pd.DataFrame) -> None:
        self._forest.visible = not rows.empty
        if rows.empty:
            self.differences.object = markup.notice(
                "There is only one model. Upload another system's scores, or start the dashboard "
                "on several studies."
            )
            return
        self.forest.draw(
            difference_plot(rows, xlabel="EER difference (points)", **self.forest.options)
        )
        self.differences.object = markup.table(
            ["Model", "Points", "95% interval", ""],
            [
                [
                    pair.first,
                    f"{100 * pair.difference:+.2f}",
                    f"{100 * pair.low:+.2f} to {100 * pair.high:+.2f}",
                    ("worse" if pair.difference > 0 else "better")
                    if pair.distinguishable
                    else "cannot tell",
                ]
                for pair in rows.itertuples()
            ],
        )
