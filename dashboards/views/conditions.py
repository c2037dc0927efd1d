"""The field's other measures: identification, whole recordings, the password test, subgroups."""

from collections.abc import Callable, Mapping
from functools import partial

import pandas as pd
import panel as pn
import param

from eegauth_lib import evaluation, plots
from eegauth_lib.evaluation.index import INDEXED, cmc_of_model
from eegauth_lib.evaluation.summary import label_columns
from eegauth_lib.study.report import tables as report_tables

from ..parts import markup
from ..parts.components import card, column, row, styled, text
from ..parts.plot_pane import LivePlot
from ..parts.slow_work import SlowWork
from ..results import Result
from ..state import State
from .view import Sheet, View

MOST_GROUPS = 40
#: The tables that follow the threshold, and how each reads.
AS_TEXT = {
    "recordings": report_tables.recordings,
    "password": report_tables.passwords,
    "subgroups": report_tables.subgroups,
    "delays": report_tables.delays,
}
FOR_RATES = [*INDEXED, "model", "kind", "delay"]
#: What a saved table says if it does not follow the threshold in the sidebar.
AS_STORED = {"threshold": "as stored", "threshold_origin": "fixed before testing"}
NOTHING = (
    "These scores give none of this view's tables: ranks, whole recordings, the password test, "
    f"time since enrolment, or subgroups by a label of 2 to {MOST_GROUPS} values."
)


class Conditions(View):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.cmc = LivePlot(state, "cmc", 220)
        self.sheets = {name: Sheet(self, name) for name in ("ranks", *AS_TEXT)}
        self._tables = SlowWork(state, self._show_tables)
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
                "A study pools its trials, at a threshold fixed for that many, which the slider "
                "does not move. Scores with no such decisions take a vote: over half must pass.",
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
                "impostor's. An attempt of several trials goes by its first.",
                tools=(self.by,),
            ),
            "delays": sheet_card(
                "delays",
                "Time since enrolment",
                "By the recordings' clocks. Each row's genuine attempts meet the impostors who "
                "claim its people.",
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
        self.settle()

    def select(self) -> None:
        """Nothing here is about one person."""

    def move(self) -> None:
        self._tables.cancel()
        self._mark_stale(True)

    def settle(self) -> None:
        self._mark_stale(True)
        self._tables.start(partial(_tables, self.state.result, self.state.picked, self.by.value))

    def _show_tables(self, tables: Mapping[str, pd.DataFrame | None]) -> None:
        for name, as_text in AS_TEXT.items():
            self._show(name, tables[name], as_text)
        self._nothing.visible = not any(each.visible for each in self.cards.values())
        self._mark_stale(False)

    def _mark_stale(self, is_stale: bool) -> None:
        """Rows of the last threshold must not be read, or saved, as those of the present one."""
        for sheet in map(self.sheets.__getitem__, AS_TEXT):
            sheet.save.disabled = is_stale
            classes = [name for name in sheet.pane.css_classes if name != "stale"]
            sheet.pane.css_classes = [*classes, "stale"] if is_stale else classes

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


def _tables(result: Result, picked: float | None, by: str) -> dict[str, pd.DataFrame | None]:
    source, seed = result.source, result.source.seed
    for_one_trial = None if result.choice.is_pooled else picked
    single = decided = _at_threshold(result.single_trials(), for_one_trial)
    if result.choice.is_fused:
        decided = _at_threshold(result.decisions(), picked)
    tables: dict[str, pd.DataFrame | None] = dict.fromkeys(AS_TEXT)
    if len(stored := result.stored_decisions()):
        whole = evaluation.summarise_recordings(stored, seed=seed)
        tables["recordings"] = whole.assign(rule="whole recording pooled", **AS_STORED)
    elif {"recording", "trial"} <= set(single) and source.protocol != "paper":
        tables["recordings"] = evaluation.summarise_recordings(single, seed=seed)
    if source.passwords:
        tried = evaluation.password_table(single, source.passwords)
        if result.choice.is_pooled:
            tried = tried.assign(rule="one trial", **AS_STORED)
        tables["password"] = tried if tried["task"].nunique() == 2 else None
    decided = decided[decided.columns.intersection([*FOR_RATES, by])]  # each group is a copy
    if by:
        rates = [f"{rate}{end}" for rate in ("eer", "far", "frr") for end in ("", "_low", "_high")]
        tables["subgroups"] = evaluation.summarise(decided, by=by, seed=seed).reindex(
            columns=["model", by, *rates, "n_genuine", "n_impostor"]
        )
    return tables | {"delays": evaluation.error_by_delay(decided, seed=seed)}


def _at_threshold(rows: pd.DataFrame, picked: float | None) -> pd.DataFrame:
    if picked is None:
        return rows
    return rows.assign(threshold=picked, accepted=rows["score"] >= picked)
