"""When errors are made: by time, by seconds of EEG, by subgroup, and in the field's other tests."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

import pandas as pd
import panel as pn
from param.parameterized import discard_events

from eegauth_lib import evaluation, plots
from eegauth_lib.datasets.ordering import natural_key
from eegauth_lib.evaluation.fusion import of_length
from eegauth_lib.evaluation.index import INDEXED, cmc_of_model, has_both_kinds, select_attempts
from eegauth_lib.evaluation.summary import label_columns, stretch_table, stretches
from eegauth_lib.study.report import page as report
from eegauth_lib.study.report import tables as report_tables

from ..parts.components import Table, card, column, row, styled, text
from ..parts.markup import hint, sentences
from ..parts.plot_pane import LivePlot
from ..parts.slow_work import SlowWork
from ..results import FIXED, Result
from ..state import State
from .answers import answer
from .view import View

MOST_GROUPS = 40
QUESTIONS = {
    "delays": "Does the time since enrolment matter?",
    "seconds": "Does it matter how much EEG makes a decision?",
    "ranks": "With no name given, who is it?",
    "subgroups": "Do groups of attempts differ?",
    "recordings": "What if a whole recording makes one decision?",
    "password": "Is the task a password?",
}
#: The cards that follow the threshold.
FOLLOWING = "delays", "subgroups", "recordings", "password"
FOR_RATES = [*INDEXED, "model", "kind", "delay", "day"]
#: What a saved table says if it does not follow the threshold in the sidebar.
AS_STORED = {"threshold": "as stored", "threshold_origin": FIXED}


class Finding(NamedTuple):
    """What a card shows."""

    answer: str
    data: pd.DataFrame
    text: pd.DataFrame
    plot: Any = None


class Conditions(View):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._work = SlowWork(state, self._show)
        self._shown: Result | None = None
        self._by = pn.widgets.Select(label="Group by", **styled("by", width=130))
        self._by.link(state, value="by")
        self._absent = text("", "absent")
        self._found: dict[str, Finding | None] = {}
        self.plots = {
            "delays": LivePlot(state, "delays"),
            "seconds": LivePlot(state, "seconds", remark=self._of_single_trials),
            "ranks": LivePlot(state, "cmc", remark=self._of_single_trials),
        }
        self.answers = {name: text("", f"answer-{name}") for name in QUESTIONS}
        self.tables = {name: Table(state, name) for name in QUESTIONS}
        self.cards = {name: self._card(name) for name in QUESTIONS}
        self.layout = column(row(*self.cards.values()), self._absent)

    def draw(self) -> None:
        state = self.state
        rows = self.result.single_trials()
        labels = [name for name in label_columns(rows) if 1 < rows[name].nunique() <= MOST_GROUPS]
        labels = labels or [""]
        by = next(name for name in (state.by, "task", "day", *labels) if name in labels)
        with discard_events(state):
            options = {name.replace("_", " ").capitalize(): name for name in labels}
            self._by.param.update(options=options, value=by)
        if self._shown is not self.result:
            self._shown = self.result
            self._found = {}
            self._mark_stale(QUESTIONS, True)
        self.settle()

    def select(self) -> None:
        """Nothing here is about one person."""

    def move(self) -> None:
        self._work.cancel()
        self._mark_stale(FOLLOWING, True)

    def settle(self) -> None:
        self._mark_stale(FOLLOWING, True)
        tables = partial(tables_of, self.result, self.state.picked, self._by.value)
        single = self.result.one_trial
        self._work.start(tables if self._found else lambda: tables() | curves_of(single))

    def _of_single_trials(self) -> str:
        """A saved title, without the rule and the threshold that its plot does not follow."""
        return sentences.single_title(self.state.source, self.result.one_trial).unescape()

    def _card(self, name: str) -> pn.Column:
        """It is hidden until it has something to show."""
        plot = [self.plots[name]] if name in self.plots else []
        parts = self.answers[name], *plot, self.tables[name]
        tools = (self._by,) if name == "subgroups" else ()
        return card(QUESTIONS[name], "", *parts, tools=tools, visible=False)

    def _show(self, findings: Mapping[str, Finding | None]) -> None:
        for name, found in findings.items():
            self.cards[name].visible = found is not None
            if found:
                self.answers[name].object = found.answer
                shown = found.text.drop(columns="Model", errors="ignore")
                if len(shown) == 1:  # one row reads better down than across
                    shown = pd.DataFrame(shown.iloc[0].items(), columns=["Measure", "Value"])
                self.tables[name].fill_with_text(found.data, shown)
                if name in self.plots and name not in self._found:  # no threshold moves a plot
                    self.plots[name].draw(found.plot.opts(show_legend=False))
        self._found |= findings
        absent = {name: QUESTIONS[name] for name, found in self._found.items() if not found}
        self._absent.object = sentences.absent(absent, self.result, MOST_GROUPS)
        self._mark_stale(findings, False)

    def _mark_stale(self, names: Iterable[str], is_stale: bool) -> None:
        """Figures of the last threshold must not be read, or saved, as those of the present one."""
        for name in names:
            self.tables[name].save.disabled = is_stale
            self.cards[name].css_classes = ["card", "stale" if is_stale else "fresh"]


def curves_of(single: Result) -> dict[str, Finding | None]:
    """The findings that follow neither the threshold nor the rule."""
    rows = single.single_trials()
    return {"seconds": _by_seconds(single, rows), "ranks": _ranks(single, rows)}


def tables_of(result: Result, picked: float | None, by: str) -> dict[str, Finding | None]:
    """The findings that follow the threshold."""
    source, seed = result.source, result.source.seed
    is_pooled = result.choice.is_pooled
    single = decided = _at_threshold(result.single_trials(), None if is_pooled else picked)
    if result.choice.is_fused:
        decided = _at_threshold(result.decisions(), picked)
    found: dict[str, Finding | None] = dict.fromkeys(FOLLOWING)

    whole = pd.DataFrame()
    if len(stored := result.stored_decisions()):
        whole = evaluation.summarise_recordings(stored, seed=seed)
        whole = whole.assign(rule="whole recording pooled", **AS_STORED)
    elif {"recording", "trial"} <= set(single) and source.protocol != "paper":
        whole = evaluation.summarise_recordings(single, seed=seed)
    if len(whole):
        said = sentences.recordings(whole.iloc[0], len(stored))
        found["recordings"] = Finding(said, whole, report_tables.recordings(whole))

    if source.passwords:
        tried = evaluation.password_table(single, source.passwords)
        if tried["task"].nunique() == 2:
            tried = tried.assign(rule="one trial", **AS_STORED) if is_pooled else tried
            said = sentences.password(tried.query("person == 'right'").set_index("task"))
            found["password"] = Finding(said, tried, report_tables.passwords(tried))

    decided = decided.filter(dict.fromkeys([*FOR_RATES, by]))  # each group is a copy
    if by:
        said, table = _by_groups(result, decided, by)
        found["subgroups"] = Finding(
            said + sentences.subgroups(), table, report_tables.subgroups(table)
        )
    return found | {"delays": _by_time(result, decided)}


def _ranks(single: Result, rows: pd.DataFrame) -> Finding | None:
    curve = cmc_of_model(single.choice.model, rows) if single.people else None
    if curve is None:
        return None
    plot = plots.cmc_plot(curve, height=220)
    return Finding(sentences.ranks(curve), curve, report_tables.ranks(curve), plot)


def _by_seconds(single: Result, rows: pd.DataFrame) -> Finding | None:
    """The answer sets one trial against the longest of the decisions that most people have."""
    stored = single.stored_decisions()
    if stored.empty or single.choice.flipped:
        return None
    table = evaluation.error_by_duration(rows, single.source.trial_seconds or 1, (), (), stored)
    figure = report.by_seconds(table, {single.choice.model: single.index}).get("seconds")
    if not figure:
        return None
    longest = table[1:].sort_values(["n_people", "trials"]).iloc[-1]
    groups = {
        f"{table['seconds'][0]:g}": single.bootstrap,
        f"{longest['seconds']:g}": _drawn(single, of_length(stored, longest["trials"])),
    }
    said = _compared(single, "seconds", groups) + hint(figure.caption)
    shown = report_tables.as_text(table, ["seconds", "n_people", "eer"])
    return Finding(said, table.assign(**AS_STORED), shown, figure.plot.opts(height=220))


def _by_time(result: Result, rows: pd.DataFrame) -> Finding | None:
    """By the recordings' clocks or, without them, by the number of the day."""
    indexes = {result.choice.model: result.index}
    found = list(stretches(rows, seed=result.source.seed))
    table = stretch_table(found)
    if figure := report.by_delay(table, indexes).get("delay"):
        groups = {each.name: each.bootstrap for each in found}
        said = _compared(result, "delay", groups)
        return Finding(said + hint(figure.caption), table, report_tables.delays(table), figure.plot)
    if report.spans_days(rows):
        said, table = _by_groups(result, rows, "day")
        if figure := report.by_day(table, rows, indexes).get("day"):
            return Finding(
                said + hint(figure.caption), table, report_tables.subgroups(table), figure.plot
            )
    return None


def _by_groups(result: Result, rows: pd.DataFrame, by: str) -> tuple[str, pd.DataFrame]:
    """Whether the values of a column differ, and their rates. One that lacks a kind has none."""
    groups = {}
    table = []
    parts = rows.groupby(by, observed=True, dropna=False)
    for value, own in sorted(parts, key=lambda part: natural_key(str(part[0]))):
        genuine, impostor = select_attempts(own)
        row = {"model": result.choice.model, by: value}
        if has_both_kinds(own):
            groups[str(value)] = drawn = _drawn(result, own)
            rates = drawn.rates()
            for rate, ends in ("eer", drawn.eer), ("far", rates.far), ("frr", rates.frr):
                row |= zip((rate, f"{rate}_low", f"{rate}_high"), ends, strict=True)
        table.append(row | {"n_genuine": genuine.sum(), "n_impostor": impostor.sum()})
    return _compared(result, by, groups), pd.DataFrame(table)


def _drawn(result: Result, rows: pd.DataFrame) -> evaluation.Bootstrap:
    return evaluation.Bootstrap(rows, seed=result.source.seed)


def _compared(result: Result, by: str, groups: Mapping[str, evaluation.Bootstrap]) -> str:
    """How each group's EER differs from the first one's."""
    eers = pd.Series({name: each.index.roc.eer for name, each in groups.items()}, name="eer")
    pairs = evaluation.compare(groups, against=next(iter(groups), None), seed=result.source.seed)
    people = [each.genuine_people for each in groups.values()]
    is_mixed = result.people and set(people) != {result.bootstrap.genuine_people}
    return answer(by, eers, pairs, people if is_mixed else [])


def _at_threshold(rows: pd.DataFrame, picked: float | None) -> pd.DataFrame:
    if picked is None:
        return rows
    return rows.assign(threshold=picked, accepted=rows["score"] >= picked)
