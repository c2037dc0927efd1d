"""The whole dashboard for one browser tab or notebook cell."""

from typing import Any

import panel as pn

from eegauth_lib.course.offline import load_plotting

from . import markup
from .compare import Compare
from .components import View, control, styled, text
from .overview import Overview
from .people import People
from .sidebar import Sidebar
from .sources import Catalogue, Openable
from .state import VIEWS, State
from .threshold import Threshold

VIEW_CLASSES = dict(zip(VIEWS, (Overview, Threshold, People, Compare), strict=True))
BRAND = markup.fill("<h1>eegauth</h1><p>Who gets locked out, and who gets in?</p>")
NOTHING_OPEN = "No scores are open. Choose others on the left, or upload a file."
#: The settings that one view has to itself.
OWN_SETTINGS = ("magnified", "order", "page", "others")


class Dashboard(pn.viewable.Viewer):
    """The sidebar and one view at a time. A view is made when it is first shown."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self.state = state
        self._views: dict[str, View] = {}
        self._lead, self._stage = text("", "lead"), pn.Column(**styled("stage"))
        self._main = pn.Column(self._lead, self._stage, **styled("main"))
        tabs = control(pn.widgets.RadioButtonGroup, state.param.view, "tabs", width=440, height=48)
        self._layout = pn.Column(
            pn.Row(text(BRAND, "brand", width=290), tabs, **styled("header")),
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
        self._lead.object = self._describe()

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
        self._lead.object = self._describe()
        if self.state.result is None:
            return
        if changed & {"view", "result", *OWN_SETTINGS}:
            self._draw()
        elif changed & {"person", "grouping"}:
            self.view.select()
        elif "point" in changed:
            self.view.move()
        elif "settled" in changed:
            self.view.settle()

    def _show_busy(self, event: Any) -> None:
        self._main.css_classes = ["main", "busy"] if event.new else ["main"]

    def _draw(self) -> None:
        if self.state.result is None:
            self._stage.objects = [text(markup.notice(NOTHING_OPEN))]
            return
        with self.state.param.update(busy=True):
            self.view.draw()
            if self._stage.objects != [self.view.layout]:
                self._stage.objects = [self.view.layout]

    def _describe(self) -> str:
        """What is on show, and whatever the reader must know before trusting it."""
        state, result = self.state, self.state.result
        parts = [markup.notice(state.problem, "error")] if state.problem else []
        if result is None:
            return markup.join(parts)
        source, choice = result.source, result.choice
        tags = {
            ("simulated", "simulated: no evidence of accuracy"): source.simulated,
            ("rule", choice.describe_rule()): choice.is_fused,
            ("picked", "threshold picked on test scores"): state.picked is not None,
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
            "Lower scores mean more alike here, so they are shown negated.": choice.flipped,
            "These scores look inverted: impostors mostly outscore genuine attempts.": (
                result.inverted
            ),
            "At the threshold fixed before testing, most genuine attempts are locked out, so its "
            "low FAR means little.": result.fixed and result.fixed.frr > 0.5,
        } | dict.fromkeys(source.notes, source.summary is None)
        parts += [markup.notice(line, "caution") for line, applies in cautions.items() if applies]
        return markup.join(parts)


def show(*sources: Openable, **settings: Any) -> Dashboard:
    """The dashboard inside a notebook, on studies, score files or a `Study` in memory.

    `settings` are those of `State`, such as `view="People"`. Its `state` can be changed later.
    """
    pn.extension("filedropper", inline=True)
    load_plotting()
    state = State(Catalogue(sources))
    for name, value in settings.items():
        state.param.update({name: value})
    return Dashboard(state)
