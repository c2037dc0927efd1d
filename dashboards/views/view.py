"""What every view is, and a table that saves as it is shown."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import pandas as pd
import panel as pn

from ..parts import markup
from ..parts.components import csv_button, text
from ..state import State, with_document

#: For each column that is shown: its heading, and how a value reads.
Columns = Mapping[str, tuple[str, Callable[[Any], object]]]


class View(pn.viewable.Viewer):
    """One page of the dashboard. It is only told of changes while it is on show."""

    layout: pn.Column
    #: Whether it has anything to show for scores that name nobody.
    needs_names = False
    #: The box whose parts may follow a moment later, and how many of them fill the first screen.
    gradual: tuple[Any, int] | None = None

    def __init__(self, state: State) -> None:
        super().__init__()
        self.state = state

    def __panel__(self) -> pn.Column:
        return self.layout

    def draw(self) -> None:
        """Draw everything, for new scores."""
        raise NotImplementedError

    def open_in(self, stage: pn.Column) -> None:
        """Send the first screenful at once, so that the browser draws it while the rest is made."""
        box, count = self.gradual or (self.layout, len(self.layout))
        parts, box.objects = list(box.objects), box.objects[:count]
        stage.objects = [self.layout]
        for part in parts[count:]:
            with_document(partial(box.append, part))

    def move(self) -> None:
        """Follow the threshold, quickly enough to keep up with the slider."""

    def settle(self) -> None:
        """Do the slower work, once the threshold rests."""

    def select(self) -> None:
        """Follow the selected person."""
        self.draw()

    def tap_threshold(self, x: float, _y: float) -> None:
        self.state.threshold = x

    def download(self, name: str, table: Callable[[], pd.DataFrame]) -> pn.widgets.Widget:
        """A button that saves a table with the settings that it is for."""
        return csv_button(name, lambda: self.state.labelled(table()))


class Sheet:
    """`pane` shows a table, and the button `save` saves the same rows, unrounded."""

    def __init__(self, view: View, name: str, *classes: str) -> None:
        self.data = pd.DataFrame()
        self.pane, self.save = (
            text("", name, "sheet", *classes),
            view.download(name, lambda: self.data),
        )

    def show(self, data: pd.DataFrame, columns: Columns, hint: str = "") -> None:
        headings, formats = zip(*columns.values(), strict=True)
        cells = (
            map(shown, data[name].tolist()) for name, shown in zip(columns, formats, strict=True)
        )
        self.show_text(data, headings, zip(*cells, strict=True), hint)

    def show_text(self, data: pd.DataFrame, headings: Any, rows: Any, hint: str = "") -> None:
        self.data = data
        self.pane.object = markup.table(headings, rows) + (markup.hint(hint) if hint else "")
