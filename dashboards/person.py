"""One person: their scores by run, day and task, and their closest impostors."""

import holoviews as hv
import pandas as pd
import panel as pn

from eegauth_lib import evaluation
from eegauth_lib.evaluation import percent
from eegauth_lib.plots import spread_plot
from eegauth_lib.plots.scores import threshold_lines

from . import markup
from .components import LivePlot, View, control, download, row, styled, text
from .state import State

CLOSEST = 5


class Person(View):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.heading, self.closest = text("", "person-heading"), text("", "closest")
        self.plot = LivePlot(state, "person", 230)
        grouping = control(
            pn.widgets.RadioButtonGroup, state.param.grouping, "quiet", width=210, height=28
        )
        close = pn.widgets.Button(label="Close", **styled("quiet", width=60, height=28))
        close.on_click(lambda _: setattr(state, "person", ""))
        impostors = pn.Column(
            self.closest, download(state, "closest", self.table), **styled("spaced", width=330)
        )
        self.layout = pn.Column(
            row(self.heading, grouping, close),
            row(self.plot, impostors),
            **styled("card", "selected", visible=False),
        )

    def draw(self) -> None:
        self.layout.visible = bool(self.state.person)
        if self.state.person:
            self._write()
            self._draw_plot()

    def settle(self) -> None:
        state = self.state
        if state.person:
            self._write()
            self.plot.move(threshold_lines(state.result.roc, state.point, element=hv.HLines))

    def _write(self) -> None:
        person = self.state.person
        own = self.state.per_person().set_index("person").loc[person]
        animal = self.state.result.menagerie.set_index("person").loc[person]
        self.heading.object = markup.heading(
            markup.fill("{} <small>{}</small>", person, animal["animal"]),
            f"Locked out in {own['false_rejects']:,.0f} of {own['n_genuine']:,.0f} attempts "
            f"({percent(own['frr'])}). Others got in as them in {own['false_accepts']:,.0f} of "
            f"{own['n_impostor']:,.0f} ({percent(own['far'])}). Own EER: {percent(animal['eer'])}.",
        )
        self.closest.object = markup.table(
            ["Closest impostors", "Mean score", "Let in"],
            [
                [name, f"{mean:.3g}", f"{accepted:,.0f} of {attempts:,}"]
                for name, mean, accepted, attempts in self.table().head(CLOSEST).to_numpy()
            ],
        )

    def table(self) -> pd.DataFrame:
        return evaluation.closest_impostors(
            self.state.result.index, self.state.person, self.state.picked
        )

    def _draw_plot(self) -> None:
        state, result, column = self.state, self.state.result, self.state.grouping
        if column in result.source.scores:
            groups = result.scores_by(state.person, column)
            label = {"session": "Day"}.get(column, column.title())
        else:
            position = result.index.people.get_loc(state.person)
            kinds = result.index.genuine, result.index.impostor
            groups = {"all": tuple(kind.by_claimed[position] for kind in kinds)}
            label = f"These scores have no {column} column"
        self.plot.draw(
            spread_plot(groups, result.roc, state.point, xlabel=label, **self.plot.options)
        )
