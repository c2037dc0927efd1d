"""The whole dashboard for one browser tab or notebook cell."""

from pathlib import Path
from typing import Any

import panel as pn

from eegauth_lib.course.offline import load_plotting

from .parts import markup
from .parts.components import button, control, styled, text
from .results import PICKED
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
SCRIPTS = markup.join(
    markup.script(Path(__file__).with_name(name).read_text(encoding="utf-8"))
    for name in ("names.js", "drops.js")
)
NO_NAMES = (
    "These scores name nobody, so there are no people to show. Add the columns claimed and actual."
)
BRAND = markup.fill("<h1>eegauth</h1><p>Who gets locked out, and who gets in?</p>")
NOTHING_OPEN = "No scores are open. Open these again, choose others, or upload a file."
#: The settings that one view has to itself.
OWN_SETTINGS = ("magnified", "order", "page", "everyone", "by", "measure", "others")


class Dashboard(pn.viewable.Viewer):
    """The sidebar and one view at a time. A view is made when it is first shown."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self.state = state
        self._views: dict[str, View] = {}
        self._lead, self._stage = text("", "lead"), pn.Column(**styled("stage"))
        self._problem = text("", "problem")
        dismiss = button("Dismiss", lambda: setattr(state, "problem", ""), "dismiss")
        self._alert = pn.Row(self._problem, dismiss, **styled("alert", "spaced"))
        self._again = button("Open again", state.select, width=90)
        self._main = pn.Column(self._alert, self._lead, self._stage, self._again, **styled("main"))
        tabs = control(pn.widgets.RadioButtonGroup, state.param.view, "tabs", width=600, height=48)
        self._layout = pn.Column(
            pn.Row(
                text(BRAND + SCRIPTS, "brand", width=WIDTH),
                tabs,
                **styled("header", "wrapping"),
            ),
            pn.Row(Sidebar(state), self._main, **styled("body")),
            **styled("dashboard"),
        )
        watched = [
            "view",
            "result",
            "point",
            "person",
            "grouping",
            "settled",
            "problem",
            *OWN_SETTINGS,
        ]
        state.param.watch(self._follow, watched)
        state.param.watch(self._show_busy, "busy")
        self._draw()
        self._write_lead()

    def __panel__(self) -> pn.Column:
        return self._layout

    @property
    def view(self) -> View:
        name = self.state.view
        if name not in self._views:
            self._views[name] = VIEW_CLASSES[name](self.state)
        return self._views[name]

    def _follow(self, *events: Any) -> None:
        changed = {event.name for event in events}
        with self.state.closing_on_failure():
            self._write_lead()
            if self._obstacle() or changed & {"view", "result", *OWN_SETTINGS}:
                self._draw()
            elif changed & {"person", "grouping"}:
                self.view.select()
            elif "point" in changed:
                self.view.move()
            elif "settled" in changed:
                self.view.settle()

    def _show_busy(self, event: Any) -> None:
        self._main.css_classes = ["main", "busy"] if event.new else ["main"]

    def _obstacle(self) -> str:
        if self.state.result is None:
            return NOTHING_OPEN
        if VIEW_CLASSES[self.state.view].needs_names and not self.state.result.index.has_names:
            return NO_NAMES
        return ""

    def _write_lead(self) -> None:
        problem = self.state.problem
        self._problem.object = markup.notice(problem, "error") if problem else ""
        self._alert.visible = bool(problem)
        self._again.visible = self.state.result is None
        self._lead.visible = self.state.view != VIEWS[-1]
        self._lead.object = self._describe()

    def _draw(self) -> None:
        if obstacle := self._obstacle():
            self._stage.objects = [text(markup.notice(obstacle))]
            return
        with self.state.param.update(busy=True):
            self.view.draw()
            if self._stage.objects != [self.view.layout]:
                self.view.open_in(self._stage)

    def _describe(self) -> str:
        """What is on show, and whatever the reader must know before trusting it."""
        state, result = self.state, self.state.result
        if result is None:
            return ""
        source = result.source
        choice = result.choice
        parts = []
        tags = {
            ("simulated", "simulated: no evidence of accuracy"): source.simulated,
            ("rule", choice.describe_rule()): choice.is_fused,
            ("picked", f"threshold {PICKED}"): state.picked is not None,
            ("fixed", "threshold fixed before testing"): state.picked is None,
        }
        shown = (markup.fill('<span class="tag {}">{}</span>', *tag) for tag in tags if tags[tag])
        parts.append(
            markup.fill(
                '<p class="title"><strong>{}</strong>{}</p><p class="origin">{}</p>',
                choice.model,
                markup.join(shown),
                source.description,
            )
        )
        cautions = {
            "Lower scores are taken as more alike here, so they are shown negated.": choice.flipped,
            "These scores look inverted: impostors mostly outscore genuine attempts.": (
                result.inverted
            ),
            "At the threshold fixed before testing, most genuine attempts are locked out.": (
                result.fixed and result.fixed.frr > 0.5
            ),
        } | dict.fromkeys(source.notes, source.summary is None)
        parts += [markup.notice(line, "caution") for line, applies in cautions.items() if applies]
        return markup.join(parts)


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
        state.param.update({name: value})
    return Dashboard(state)
