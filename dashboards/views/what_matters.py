"""Sweeps: error against each setting, the scalp map and the controls."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import panel as pn

from eegauth_lib import InputError
from eegauth_lib.plots import estimates as plots
from eegauth_lib.study import Sweep
from eegauth_lib.study.sweeps.report import findings, sweep_sentence

from ..parts import markup
from ..parts.components import card, column, control, csv_button, row, text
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
        self._cards = row()
        measure = control(pn.widgets.Select, state.param.measure, "measure", width=190)
        self.layout = column(
            row(text(markup.hint(HELP), "heading"), measure, visible=bool(state.catalogue.sweeps)),
            self._cards,
        )
        self._measure, self.gradual = "", (self._cards, 2)

    def draw(self) -> None:
        if self._measure == self.state.measure:
            return
        cards: list[Any] = []
        for number, name in enumerate(self.state.catalogue.sweeps):
            try:
                cards += self._cards_of(number, name, self.state.catalogue.open_sweep(name))
            except InputError as error:
                cards.append(text(markup.notice(f"{name}: {error}", "error")))
        self._cards.objects = cards or [text(markup.notice(NO_SWEEP))]
        self._measure = self.state.measure

    def select(self) -> None:
        """Nothing here is about one person."""

    def _cards_of(self, number: int, name: str, sweep: Sweep) -> list[pn.Column]:
        table, measure = sweep.table, self.state.measure
        remark = "Simulated data" if table["simulated"].any() else ""

        def tap(x: float, y: float) -> None:
            self._open(name, plots.nearest_row(table, measure, x, y))

        plot = LivePlot(self.state, f"sweep-{number}", 240, tap)
        plot.draw(
            plots.sweep_plot(table, measure, **(plot.options if plots.is_numeric(table) else {})),
            remark,
        )
        title, save = (
            TITLES.get(sweep.setting, sweep.setting),
            csv_button(f"sweep-{number}", lambda: table),
        )
        cards = [
            card(
                title,
                f"{name}, with {', '.join(table['model'].unique())}. {sweep_sentence(sweep)}",
                plot,
                tools=(save,),
            )
        ]
        if lines := findings(table):
            cards.append(
                card(
                    "What the controls suggest",
                    "Judged by the EER.",
                    text(markup.bullets(lines), "findings"),
                )
            )
        places, channels = sweep.info.get("places"), plots.per_channel(table)
        if places and len(channels) > 1:
            scalp = LivePlot(
                self.state, f"scalp-{number}", 340, partial(self._tap_scalp, name, channels, places)
            )
            scalp.draw(plots.channel_map(table, places, frame_width=230, frame_height=230), remark)
            cards.append(
                card(
                    "On the scalp",
                    f"The EER of {channels['model'].iloc[0]}, seen from above with the nose up.",
                    scalp,
                )
            )
        return cards

    def _tap_scalp(self, name: str, rows: pd.DataFrame, places: dict, x: float, y: float) -> None:
        distances = np.hypot(
            *(np.array([places[channel] for channel in rows["channel"]]) - (x, y)).T
        )
        if distances.min() < REACH:
            self._open(name, rows.iloc[distances.argmin()])

    def _open(self, name: str, point: pd.Series) -> None:
        state, study = self.state, study_name(name, str(point["value"]))
        if study in state.catalogue.names:
            state.source = study
            if state.source == study:
                state.param.update(model=point["model"], view="Overview")
