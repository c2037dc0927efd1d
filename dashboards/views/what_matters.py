"""Sweeps: error against each setting, the scalp map and the controls."""

import math
from collections.abc import Iterator

import pandas as pd
import panel as pn

from eegauth_lib import InputError
from eegauth_lib.plots import estimates as plots
from eegauth_lib.study.sweeps.report import findings, sweep_sentence

from ..parts import markup
from ..parts.components import card, column, csv_button, menu, row, text
from ..parts.plot_pane import LivePlot
from ..sources import study_name
from ..state import State
from .view import View

TITLES = plots.AXES | {
    "control": "What carries the identity?",
    "channels": "Channels",
    "band": "Band (Hz)",
}
HELP = "Bars are 95% intervals. Click a dot to open its study, or choose it under Scores."
NO_SWEEP = (
    "No sweep is open. Make one, as in: eegauth sweep SOURCE --vary control --out FOLDER. Then "
    "name that folder to eegauth dashboard."
)
#: A click picks an electrode within this share of the head's radius.
REACH = 0.15


class WhatMatters(View):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.gradual = row()
        measure = menu(state, "measure", width=190)
        top = row(text(markup.hint(HELP), "heading"), measure, visible=bool(state.catalogue.sweeps))
        self.layout = column(top, self.gradual)
        self._measure = ""

    def draw(self) -> None:
        """The sweeps are the same whatever scores are open."""
        if self._measure == self.state.measure:
            return
        cards: list = []
        for number, name in enumerate(self.state.catalogue.sweeps):
            try:
                cards += self._cards_of(number, name)
            except InputError as error:
                cards.append(text(markup.notice(f"{name}: {error}", "error")))
        self.gradual.objects = cards or [text(markup.notice(NO_SWEEP))]
        self._measure = self.state.measure

    def _cards_of(self, number: int, name: str) -> Iterator[pn.Column]:
        state, measure = self.state, self.state.measure
        sweep = state.catalogue.open_sweep(name)
        table = sweep.table

        def remark() -> str:
            return "Simulated data" if table["simulated"].any() else ""

        def tap_dot(x: float, y: float) -> None:
            self._open(name, plots.nearest_row(table, measure, x, y))

        def tap_electrode(*at: float) -> None:
            distances = channels["channel"].map(lambda channel: math.dist(places[channel], at))
            if distances.min() < REACH:
                self._open(name, channels.loc[distances.idxmin()])

        plot = LivePlot(state, f"sweep-{number}", on_tap=tap_dot, remark=remark)
        size = {"height": 240} if plots.is_numeric(table) else {}
        plot.draw(plots.sweep_plot(table, measure, **size))
        yield card(
            TITLES.get(sweep.setting, sweep.setting),
            f"{name}, with {', '.join(table['model'].unique())}. {sweep_sentence(sweep)}",
            plot,
            tools=(csv_button(f"sweep-{number}", table.copy),),
        )
        if lines := findings(table):
            found = text(markup.sentences.bullets(lines), "findings")
            yield card("What the controls suggest", "Judged by the EER.", found)
        places = sweep.info.get("places", {})
        channels = plots.per_channel(table)
        if places and len(channels) > 1:
            scalp = LivePlot(state, f"scalp-{number}", on_tap=tap_electrode, remark=remark)
            head = plots.channel_map(table, places, frame_width=230, frame_height=230)
            scalp.draw(head, sizing_mode="fixed", width=325, height=250)  # it must stay round
            about = f"The EER of {channels['model'].iloc[0]}, seen from above with the nose up."
            yield card("On the scalp", about, scalp)

    def _open(self, name: str, point: pd.Series) -> None:
        state = self.state
        study = study_name(name, point["value"])
        if study in state.catalogue.names:
            state.source = study
            if state.source == study:  # it could be opened
                state.param.update(model=point["model"], view="Overview")
