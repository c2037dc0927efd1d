"""Sweeps: whether each setting matters, where on the scalp, and what the controls suggest."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator

import pandas as pd
import panel as pn

from eegauth_lib import InputError
from eegauth_lib.evaluation.intervals import mostly_unusable
from eegauth_lib.plots import estimates as plots
from eegauth_lib.study.report.sentence import paragraph
from eegauth_lib.study.sweeps.folder import Sweep
from eegauth_lib.study.sweeps.report import findings, first_info

from ..parts import markup
from ..parts.components import card, column, csv_button, menu, row, text
from ..parts.markup import sentences
from ..parts.plot_pane import LivePlot
from ..sources import study_name
from ..state import State
from .answers import answer
from .view import View

#: A click picks an electrode within this share of the head's radius.
REACH = 0.15


class WhatMatters(View):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.gradual = row()
        self._top = text("", "heading", "protocol", min_width=300)
        measure = menu(state, "measure", width=190, visible=bool(state.catalogue.sweeps))
        self.layout = column(row(self._top, measure), self.gradual)
        self._measure = ""

    def draw(self) -> None:
        """The sweeps are the same whatever scores are open."""
        catalogue = self.state.catalogue
        if self._measure == self.state.measure:
            return
        self._measure = self.state.measure
        cards: list = []
        protocols = defaultdict(list)
        for number, name in enumerate(catalogue.sweeps):
            try:
                sweep = catalogue.open_sweep(name)
                info = first_info(sweep)
                cards += self._cards_of(number, name, sweep, info)
                protocols[paragraph("protocol.txt.j2", info, varied=sweep.setting)].append(name)
            except InputError as error:
                cards.append(text(markup.notice(f"{name}: {error}", "error")))
        self._top.object = sentences.protocols(protocols, self._measure, catalogue.sweeps)
        self.gradual.objects = cards

    def _cards_of(self, number: int, name: str, sweep: Sweep, info: dict) -> Iterator[pn.Column]:
        measure, setting, table = self._measure, sweep.setting, sweep.table
        named = table
        size = {"height": 240}
        if not plots.is_numeric(table):
            names = [sentences.value_name(setting, str(value)) for value in table["value"]]
            named = table.assign(value=[each.unescape() for each in names])
            size = {}

        def plot_of(kind: str, models: pd.Series, on_tap: Callable) -> LivePlot:
            title = sentences.sweep_title(models.unique(), info).unescape()
            return LivePlot(self.state, f"{kind}-{number}", on_tap=on_tap, remark=lambda: title)

        def tap_dot(x: float, y: float) -> None:
            self._open(name, table.iloc[plots.rows_at(table, measure, x, y)])

        def tap_electrode(*at: float) -> None:
            distances = channels["channel"].map(lambda channel: math.dist(places[channel], at))
            self._open(name, channels.loc[distances[distances < REACH].sort_values().index])

        plot = plot_of("sweep", table["model"], tap_dot)
        plot.draw(plots.sweep_plot(named, measure, **size))
        answers = {model: _answer(sweep, model, measure) for model in table["model"].unique()}
        unusable = table["value"][mostly_unusable(table)].unique()
        about = text(sentences.sweep(name, sweep, info, answers, unusable))
        save = csv_button(f"sweep-{number}", table.copy)
        yield card(sentences.question(setting), "", about, plot, tools=(save,))

        if lines := findings(table):
            yield card("What carries the identity?", "", text(sentences.controls(lines)))
        places = sweep.info.get("places", {})
        channels = plots.per_channel(table)
        if places and len(channels) > 1:
            scalp = plot_of("scalp", channels["model"], tap_electrode)
            head = plots.channel_map(table, places, measure, frame_width=230, frame_height=230)
            scalp.draw(head, sizing_mode="fixed", width=325, height=250)  # it must stay round
            about = text(sentences.scalp(plots.best_channels(channels, measure), measure))
            yield card("Where on the head is the identity clearest?", "", about, scalp)

    def _open(self, name: str, points: pd.DataFrame) -> None:
        """The study of the first of these rows, if there is one."""
        state = self.state
        for point in points[:1].itertuples():
            study = study_name(name, point.value)
            if study in state.catalogue.names:
                state.source = study
                if state.source == study:  # it could be opened
                    state.param.update(model=point.model, view="Overview")


def _answer(sweep: Sweep, model: str, measure: str) -> str:
    table, pairs = sweep.table, sweep.differences
    rows = table[(table["model"] == model) & ~mostly_unusable(table)]
    if sweep.setting == "control":  # shuffled labels test the study, and are no part of the signal
        rows = rows[rows["value"] != "shuffled"]
    return answer(
        sweep.setting,
        rows[measure].set_axis(rows["value"].map(str)).dropna(),
        pairs[pairs["model"] == model].rename(columns={"value": "first", "against": "second"}),
        list(rows["n_people"]) if rows["n_people"].nunique() > 1 else [],
    )
