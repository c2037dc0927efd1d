"""What the practical's cards share. They follow the practical by looking at it again and again."""

from collections.abc import Callable
from typing import Any

import panel as pn
import param

from ...parts.components import styled
from ...parts.panel_subclasses import Text
from ..practical import Practical


class Menu:
    """`on_pick` hears of the user's choices only, and not of those that `offer` makes."""

    def __init__(self, label: str, name: str, on_pick: Callable[[str], Any] | None = None) -> None:
        self.widget = pn.widgets.Select(label=label, **styled(name, "menu"))
        self._offered: tuple = ()
        self._is_offering = False
        if on_pick:
            self.widget.param.watch(lambda event: self._is_offering or on_pick(event.new), "value")

    @property
    def value(self) -> str:
        return self.widget.value or ""

    def offer(self, names: list[str], chosen: str | None = None, blank: str = "(choose)") -> None:
        if (names, chosen) != self._offered:
            self._offered, self._is_offering = (names, chosen), True
            value = self.value if chosen is None else chosen
            self.widget.param.update(
                options={name or blank: name for name in names},
                value=value if value in names else next(iter(names), None),
            )
            self._is_offering = False


class Printing(param.Parameterized):
    """What a `LivePlot` must know in order to be saved."""

    file_type = param.String("pdf")

    def __init__(self, practical: Practical) -> None:
        super().__init__()
        self._practical = practical

    def remark(self) -> str:
        return "simulated data" if self._practical.simulated else ""


def show(pane: Text, content: str) -> None:
    if pane.object != content or pane.visible != bool(content):
        pane.param.update(object=content, visible=bool(content))
