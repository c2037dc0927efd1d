"""The whole dashboard for one browser tab or notebook cell."""

from functools import cache
from typing import Any

import panel as pn
from panel.widgets import RadioButtonGroup

from eegauth_lib.course.offline import load_plotting

from .parts import markup
from .parts.components import Part, button, column, control, row, text
from .sidebar import WIDTH, Sidebar
from .sources import Catalogue, Openable
from .state import VIEWS, State
from .views.compare import Compare
from .views.conditions import Conditions
from .views.overview import Overview
from .views.people import People
from .views.threshold import Threshold
from .views.view import View
from .views.what_matters import WhatMatters

VIEW_CLASSES = dict(
    zip(VIEWS, (Overview, Threshold, People, Conditions, Compare, WhatMatters), strict=True)
)
SCRIPTS = markup.sentences.scripts()
NO_NAMES = (
    "These scores name nobody, so there are no people to show. Add the columns claimed and actual."
)
BRAND = markup.fill("<h1>eegauth</h1><p>Who gets locked out, and who gets in?</p>")
NOTHING_OPEN = "No scores are open. Open these again, choose others, or upload a file."
#: A change of these draws the view again.
REDRAWING = {"view", "result", "magnified", "order", "page", "everyone", "by", "measure", "others"}


class Dashboard(Part):
    """The sidebar and one view at a time. A view is made when it is first shown."""

    state: State

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._view_called = cache(lambda name: VIEW_CLASSES[name](state))
        self._problem = text("", "problem")
        dismiss = button("Dismiss", state.dismiss, "dismiss")
        self._alert = row(self._problem, dismiss, kind="alert spaced")
        self._lead = text("", "lead")
        self._stage = column(kind="stage")
        self._again = button("Open again", state.select, width=90)
        look = state.param.busy.rx.where(["main", "busy"], ["main"])
        main = column(self._alert, self._lead, self._stage, self._again, css_classes=look)
        tabs = control(RadioButtonGroup, state, "view", width=600, height=48)
        brand = text(BRAND + SCRIPTS, "brand", width=WIDTH)
        self.layout = column(
            row(brand, tabs, kind="header wrapping"),
            row(Sidebar(state), main, kind="body"),
            kind="dashboard",
        )
        watched = [*REDRAWING, "person", "grouping", "point", "settled", "problem"]
        state.param.watch(self._follow, watched)
        self._write_lead()
        self._draw()

    @property
    def view(self) -> View:
        return self._view_called(self.state.view)

    def _follow(self, *events: Any) -> None:
        changed = {event.name for event in events}
        with self.state.closing_on_failure():
            self._write_lead()
            if self._obstacle() or changed & REDRAWING:
                self._draw()
            elif changed & {"person", "grouping"}:
                self.view.select()
            elif "point" in changed:
                self.view.move()
            elif "settled" in changed:
                self.view.settle()

    def _obstacle(self) -> str:
        if self.state.result is None:
            return NOTHING_OPEN
        return NO_NAMES if self.state.view == "People" and not self.state.result.people else ""

    def _write_lead(self) -> None:
        state = self.state
        self._problem.object = markup.notice(state.problem, "error") if state.problem else ""
        self._alert.visible = bool(state.problem)
        self._again.visible = not state.result
        self._lead.visible = state.view != "What matters"
        name = markup.fill('<p class="opened">{}</p>', state.source)
        self._lead.object = (
            name + markup.sentences.lead(state.result, state.picked) if state.result else ""
        )

    def _draw(self) -> None:
        if obstacle := self._obstacle():
            self._stage.objects = [text(markup.notice(obstacle))]
            return
        with self.state.param.update(busy=True):
            self.view.draw()
            if self.view.layout not in self._stage:
                self.view.open_in(self._stage)


def show(*sources: Openable, **settings: Any) -> Dashboard:
    """Show the dashboard inside a notebook.

    Parameters
    ----------
    *sources
        Folders of studies or sweeps, score files, or a `Study` in memory. With none, it shows the
        examples that come with eegauth.
    **settings
        Those of `State`, such as ``view="People"``, `model`, `person` and `threshold`.

    Returns
    -------
    Dashboard
        It draws itself as a cell's last value. Its `state` can be changed later.

    Examples
    --------
    >>> from eegauth_dashboard import show
    >>> dashboard = show(study, view="People")
    >>> dashboard.state.person = "sim03"
    """
    pn.extension("filedropper", inline=True)
    load_plotting()
    state = State(Catalogue(sources))
    for name, value in settings.items():
        state.param.update({name: value})  # which refuses an unknown name
    return Dashboard(state)
