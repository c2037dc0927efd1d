"""What every view is: cards of plots and tables, and four ways to bring them up to date."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd
import panel as pn

from ..parts.components import Part, card, csv_button
from ..parts.markup import answers
from ..parts.panel_subclasses import Text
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

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._heads: dict[str, Text] = {}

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

    def question(self, name: str, *parts: Any, **options: Any) -> pn.Column:
        """A card whose head is written by `answer`."""
        box = card("", "", *parts, **options)
        self._heads[name] = box.select(Text)[0]
        return box

    def answer(self, name: str, *facts: Any) -> None:
        """Head that card with the macro of its name in answers.html.j2."""
        self._heads[name].object = getattr(answers, name)(*facts)

    def open_in(self, stage: pn.Column) -> None:
        """Send the first screenful at once, so that the browser draws it while the rest is made."""
        later = self.gradual[2:]
        self.gradual[:] = self.gradual[:2]
        stage.objects = [self.layout]
        for _ in range(len(later)):  # while a page loads, these need not run in order
            with_document(lambda: self.gradual.append(later.pop(0)))

    def tap_threshold(self, x: float, _y: float) -> None:
        self.state.threshold = x

    def tap_person(self, people: Sequence[str], position: float) -> None:
        """On an axis that names `people`."""
        if 0 <= round(position) < len(people):
            self.state.person = people[round(position)]

    def download(self, name: str, table: Callable[[], pd.DataFrame]) -> pn.widgets.Widget:
        """A button that saves the figures behind a plot, with the settings that they are for."""
        return csv_button(name, lambda: self.state.labelled(table()))
