"""What every view is: cards of plots and tables, and four ways to bring them up to date."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import pandas as pd
import panel as pn

from ..parts.components import Part, csv_button
from ..results import Result
from ..state import State, with_document


class View(Part):
    """One page of the dashboard. It is only told of changes while it is on show.

    `__init__` makes each `LivePlot` and `Table`, and lays them out with `card`. The methods below
    fill them.
    """

    state: State
    #: A box of which only the first two parts are sent at once. The rest follow one by one.
    gradual: Any = []  # noqa: RUF012

    @property
    def result(self) -> Result:
        return self.state.result

    def draw(self) -> None:
        """Draw everything, for new scores."""

    def move(self) -> None:
        """Follow the threshold, quickly enough to keep up with the slider."""

    def settle(self) -> None:
        """Do the slower work, once the threshold rests."""

    def select(self) -> None:
        """Follow the selected person."""
        self.draw()

    def open_in(self, stage: pn.Column) -> None:
        """Send the first screenful at once, so that the browser draws it while the rest is made."""
        later = self.gradual[2:]
        self.gradual[:] = self.gradual[:2]
        stage.objects = [self.layout]
        for part in later:
            with_document(partial(self.gradual.append, part))

    def tap_threshold(self, x: float, _y: float) -> None:
        self.state.threshold = x

    def tap_person(self, people: Sequence[str], position: float) -> None:
        """On an axis that names `people`."""
        if 0 <= round(position) < len(people):
            self.state.person = people[round(position)]

    def download(self, name: str, table: Callable[[], pd.DataFrame]) -> pn.widgets.Widget:
        """A button that saves the figures behind a plot, with the settings that they are for."""
        return csv_button(name, lambda: self.state.labelled(table()))
