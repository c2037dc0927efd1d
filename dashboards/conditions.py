"""The field's other measures: identification, whole recordings, the password test, subgroups."""

from collections.abc import Callable

import pandas as pd
import panel as pn
import param

from eegauth_lib import evaluation, plots
from eegauth_lib.evaluation.identification import cmc_of_model
from eegauth_lib.evaluation.summary import label_columns
from eegauth_lib.study import report_tables

from . import markup
from .components import card, column, row, styled, text
from .plot_pane import LivePlot
from .state import State, with_document
from .view import Sheet, View

MOST_GROUPS = 40
NOTHING = (
    "These scores hold none of what this view shows: ranks, recordings, tasks or labels of probes."
)


class Conditions(View):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.cmc = LivePlot(state, "cmc", 220)
        self.sheets = {
            name: Sheet(self, name)
            for name in ("ranks", "recordings", "password", "subgroups", "delays")
        }
        self.by = pn.widgets.Select(label="Group by", **styled("by", width=130))
        self.by.link(state, value="by")
        self._nothing = text(markup.notice(NOTHING), visible=False)

        def sheet_card(
            name: str, title: str, help_text: str, *parts: object, tools: tuple = ()
        ) -> pn.Column:
            sheet = self.sheets[name]
            return card(
                title, help_text, *parts, sheet.pane, tools=(*tools, sheet.save), visible=False
            )

        self.cards = {
            "ranks": sheet_card(
                "ranks",
                "Who is it?",
                "With no claim made, how often a single trial's owner is among the best matches "
                "of those enrolled (the CMC curve).",
                self.cmc,
            ),
            "recordings": sheet_card(
                "recordings",
                "One decision from a whole recording",
                "More than half of its trials must pass, as in eegauth verify. An unusable trial "
                "fails.",
            ),
            "password": sheet_card(
                "password",
                "Is the task a password?",
                "Each person enrolled with one task. A password would let in only the right "
                "person with the right task.",
            ),
            "subgroups": sheet_card(
                "subgroups",
                "Subgroups",
                "A row has the attempts whose probe has that value, be they genuine or an "
                "impostor's.",
                tools=(self.by,),
            ),
            "delays": sheet_card(
                "delays",
                "Time since enrolment",
                "By the recordings' clocks. Each row's genuine attempts meet all the impostors.",
            ),
        }
        ranks, recordings, *others = self.cards.values()
        self.layout = column(self._nothing, row(ranks, recordings), *others)

    def draw(self) -> None:
        state, rows = self.state, self.state.result.single_trials()
        labels = [name for name in label_columns(rows) if 1 < rows[name].nunique() <= MOST_GROUPS]
        usual = next((name for name in ("task", "day") if name in labels), next(iter(labels), ""))
        with param.parameterized.discard_events(state):
            self.by.param.update(
                options=labels or [""], value=state.by if state.by in labels else usual
            )
        curve = cmc_of_model(state.model, rows) if state.result.index.has_names else None
        if curve is not None:
            self.cmc.draw(plots.cmc_plot(curve, **self.cmc.options))
        self._show("ranks", curve, report_tables.ranks)
        with_document(self.settle)  # a moment later, so that the curve need not wait for it

    def select(self) -> None:
        """Nothing here is about one person."""

    def settle(self) -> None:
        state, source = self.state, self.state.result.source
        single = decided = state.at_threshold(state.result.single_trials())
        if state.result.choice.is_fused:
            decided = state.at_threshold(state.result.decisions())
        seed, by = source.seed, self.by.value
        has_recordings = {"recording", "trial"} <= set(single) and source.protocol != "paper"
        self._show(
            "recordings",
            evaluation.summarise_recordings(single, seed=seed) if has_recordings else None,
            report_tables.recordings,
        )
        tried = evaluation.password_table(single, source.passwords) if source.passwords else None
        self._show(
            "password",
            tried if tried is not None and tried["task"].nunique() == 2 else None,
            report_tables.passwords,
        )
        groups = evaluation.summarise(decided, by=by, seed=seed) if by else None
        rates = [f"{rate}{end}" for rate in ("eer", "far", "frr") for end in ("", "_low", "_high")]
        self._show(
            "subgroups",
            None
            if groups is None
            else groups.reindex(columns=["model", by, *rates, "n_genuine", "n_impostor"]),
            report_tables.subgroups,
        )
        self._show("delays", evaluation.error_by_delay(decided, seed=seed), report_tables.delays)
        self._nothing.visible = not any(each.visible for each in self.cards.values())

    def _show(
        self, name: str, data: pd.DataFrame | None, as_text: Callable[[pd.DataFrame], pd.DataFrame]
    ) -> None:
        self.cards[name].visible = data is not None and not data.empty
        if data is not None and not data.empty:
            shown = as_text(data).drop(columns="Model")
            if len(shown) == 1:  # one row reads better down than across
                self.sheets[name].show_text(data, ["Measure", "Value"], shown.iloc[0].items())
            else:
                self.sheets[name].show_text(data, shown.columns, shown.to_numpy())
