"""What the practical's cards share. They follow the practical by looking at it again and again."""

from collections.abc import Callable
from typing import Any

import panel as pn
import param

from ...parts.components import styled
from ...parts.markup import TEMPLATES
from ...parts.panel_subclasses import Text

#: Each macro of that file, as a function.
HTML: Any = TEMPLATES.get_template("live/page/cards.html.j2").module


class Menu(pn.widgets.Select):
    """`on_pick` hears of the user's choices only, and not of those that `offer` makes."""

    _offered: tuple = ()
    _is_offering = False

    def on_pick(self, action: Callable[[str], Any]) -> None:
        self.param.watch(lambda event: self._is_offering or action(event.new), "value")

    def offer(self, names: list[str], chosen: str | None = None, blank: str = "(choose)") -> None:
        if (names, chosen) != self._offered:
            self._offered = names, chosen
            self._is_offering = True
            value = self.value if chosen is None else chosen
            self.param.update(
                options={name or blank: name for name in names},
                value=value if value in names else next(iter(names), None),
            )
            self._is_offering = False


def menu(label: str, name: str) -> Menu:
    return Menu(label=label, **styled(name, "menu"))


class Printing(param.Parameterized):
    """What a `LivePlot` must know in order to be saved."""

    file_type = param.String("pdf")
    problem = param.String()
    practical: Any = param.Parameter()

    @param.depends("problem", watch=True)
    def _tell(self) -> None:
        self.practical.problems.append(self.problem)

    def remark(self) -> str:
        return "simulated data" if self.practical.classroom.folder.simulated else ""


def show(pane: Text, content: str | None) -> None:
    pane.param.update(object=content or "", visible=bool(content))
