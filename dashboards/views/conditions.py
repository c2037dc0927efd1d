"""The field's other measures: identification, whole recordings, the password test, subgroups."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd
import panel as pn
from param.parameterized import discard_events

from eegauth_lib import evaluation, plots
from eegauth_lib.evaluation.index import INDEXED, cmc_of_model
from eegauth_lib.evaluation.summary import label_columns
from eegauth_lib.study.report import tables as report_tables

from ..parts import markup
from ..parts.components import Table, card, column, row, styled, text
from ..parts.plot_pane import LivePlot
from ..parts.slow_work import SlowWork
from ..results import FIXED, Result
from ..state import State
from .view import View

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
AS_STORED = {"threshold": "as stored", "threshold_origin": FIXED}
NOTHING = (
    "These scores give none of this view's tables: ranks, whole recordings, the password test, "
    f"time since enrolment, or subgroups by a label of 2 to {MOST_GROUPS} values."
)


class Conditions(View):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.cmc = LivePlot(state, "cmc")
        self.tables: dict[str, Table] = {}
        self.cards: dict[str, pn.Column] = {}
        self._work = SlowWork(state, self._show_tables)
        self._by = pn.widgets.Select(label="Group by", **styled("by", width=130))
        self._by.link(state, value="by")
        self._nothing = text(markup.notice(NOTHING), visible=False)
        self.layout = column(
            self._nothing,
            row(
                self._card(
                    "ranks",
                    "Who is it?",
                    "With no claim made, how often a single trial's owner is among the best "
                    "matches of those enrolled (the CMC curve).",
                    self.cmc,
                ),
                self._card(
                    "recordings",
                    "One decision from a whole recording",
                    "A study pools its trials, at a threshold fixed for that many, which the "
                    "slider does not move. Scores with no such decisions take a vote: over half "
                    "must pass.",
                ),
            ),
            self._card(
                "password",
                "Is the task a password?",
                "Each person enrolled with one task. A password would let in only the right "
                "person with the right task.",
            ),
            self._card(
                "subgroups",
                "Subgroups",
                "A row has the attempts whose probe has that value, be they genuine or an "
                "impostor's. An attempt of several trials goes by its first.",
                tools=(self._by,),
            ),
            self._card(
                "delays",
                "Time since enrolment",
                "By the recordings' clocks. Each row's genuine attempts meet the impostors who "
                "claim its people.",
            ),
        )

    def draw(self) -> None:
        state = self.state
        rows = self.result.single_trials()
        labels = [name for name in label_columns(rows) if 1 < rows[name].nunique() <= MOST_GROUPS]
        labels = labels or [""]
        by = next(name for name in (state.by, "task", "day", *labels) if name in labels)
        with discard_events(state):
            self._by.param.update(options=labels, value=by)
        curve = cmc_of_model(state.model, rows) if self.result.people else None
        self.cards["ranks"].visible = curve is not None
        if curve is not None:
            self.cmc.draw(plots.cmc_plot(curve, height=220))
            self._show("ranks", curve, report_tables.ranks(curve))
        self.settle()

    def select(self) -> None:
        """Nothing here is about one person."""

    def move(self) -> None:
        self._work.cancel()
        self._mark_stale(True)

    def settle(self) -> None:
        self._mark_stale(True)
        self._work.start(partial(tables_of, self.result, self.state.picked, self._by.value))

    def _card(self, name: str, *parts: Any, **options: Any) -> pn.Column:
        """A card that ends in a table, and is hidden until that has rows."""
        self.tables[name] = table = Table(self.state, name)
        self.cards[name] = card(*parts, table, visible=False, **options)
        return self.cards[name]

    def _show_tables(self, tables: Mapping[str, pd.DataFrame]) -> None:
        for name, as_text in AS_TEXT.items():
            self.cards[name].visible = name in tables
            if name in tables:
                self._show(name, tables[name], as_text(tables[name]))
        self._nothing.visible = not (tables or self.cards["ranks"].visible)
        self._mark_stale(False)

    def _show(self, name: str, data: pd.DataFrame, shown: pd.DataFrame) -> None:
        shown = shown.drop(columns="Model")
        if len(shown) == 1:  # one row reads better down than across
            shown = pd.DataFrame(shown.iloc[0].items(), columns=["Measure", "Value"])
        self.tables[name].fill_with_text(data, shown)

    def _mark_stale(self, is_stale: bool) -> None:
        """Rows of the last threshold must not be read, or saved, as those of the present one."""
        for name in AS_TEXT:
            self.tables[name].save.disabled = is_stale
            self.tables[name].layout.css_classes = [name, "sheet", "stale" if is_stale else "fresh"]


def tables_of(result: Result, picked: float | None, by: str) -> dict[str, pd.DataFrame]:
    """Those of `AS_TEXT` that the scores give."""
    source, seed = result.source, result.source.seed
    is_pooled = result.choice.is_pooled
    single = decided = _at_threshold(result.single_trials(), None if is_pooled else picked)
    if result.choice.is_fused:
        decided = _at_threshold(result.decisions(), picked)
    tables = {}
    if len(stored := result.stored_decisions()):
        whole = evaluation.summarise_recordings(stored, seed=seed)
        tables["recordings"] = whole.assign(rule="whole recording pooled", **AS_STORED)
    elif {"recording", "trial"} <= set(single) and source.protocol != "paper":
        tables["recordings"] = evaluation.summarise_recordings(single, seed=seed)
    if source.passwords:
        tried = evaluation.password_table(single, source.passwords)
        if tried["task"].nunique() == 2:
            tables["password"] = tried.assign(rule="one trial", **AS_STORED) if is_pooled else tried
    decided = decided.filter([*FOR_RATES, by])  # each group is a copy
    if by:
        rates = [rate + end for rate in report_tables.RATES for end in ("", "_low", "_high")]
        tables["subgroups"] = evaluation.summarise(decided, by=by, seed=seed).reindex(
            columns=["model", by, *rates, "n_genuine", "n_impostor"]
        )
    tables["delays"] = evaluation.error_by_delay(decided, seed=seed)
    return {name: table for name, table in tables.items() if len(table)}


def _at_threshold(rows: pd.DataFrame, picked: float | None) -> pd.DataFrame:
    if picked is None:
        return rows
    return rows.assign(threshold=picked, accepted=rows["score"] >= picked)
