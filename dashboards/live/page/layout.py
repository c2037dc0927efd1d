"""The live practical in one browser tab, and the server around it."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace

import panel as pn

from eegauth_lib import InputError

from ...page import SCRIPTS
from ...parts import markup
from ...parts.components import button, column, row, styled, text
from ...server import dashboard_of, listen, page_of
from ...sources import Catalogue, Source
from ..folder import ATTEMPTS
from ..practical import Options, Practical
from .headset import Headset
from .parts import show
from .recording import Recording
from .results import Results
from .wearer import Wearer

REFRESH_MILLISECONDS = 100
BRAND = markup.fill("<h1>eegauth live</h1><p>Enrol, and let the class try to break in.</p>")
ERASED = "Someone has been erased since this page was opened. Reload it."
FAILED = "This page could not be updated, so its cards are hidden. The terminal has the details."


class LivePage(pn.viewable.Viewer):
    def __init__(self, practical: Practical) -> None:
        super().__init__()
        self.practical = practical
        self._lead, self._problem = text("", "lead"), text("", "problem")
        dismiss = button("Dismiss", self._dismiss, "dismiss")
        self._alert = pn.Row(self._problem, dismiss, **styled("alert", "spaced"))
        self._cards = headset, wearer, recording, results = (
            Headset(practical),
            Wearer(practical),
            Recording(practical),
            Results(practical),
        )
        steps = column(wearer.layout, recording.layout)
        steps.css_classes = [*steps.css_classes, "steps"]
        self._body = column(row(headset.layout, steps), results.layout)
        self._layout = pn.Column(
            pn.Row(text(BRAND + SCRIPTS, "brand"), **styled("header")),
            pn.Column(self._alert, self._lead, self._body, **styled("main")),
            **styled("dashboard"),
        )
        self.refresh()

    def __panel__(self) -> pn.Column:
        return self._layout

    def refresh(self) -> None:
        """After a failure, the old cards stay hidden until an update succeeds."""
        try:
            self._update()
        except Exception:
            self._body.visible = False
            show(self._lead, markup.notice(FAILED, "error"))
            raise
        self._body.visible = True

    def _update(self) -> None:
        practical = self.practical
        message = practical.problem or practical.news
        show(self._problem, markup.notice(message, "error" if practical.problem else "note"))
        classes = ["alert", "spaced"] if practical.problem else ["alert", "spaced", "news"]
        self._alert.param.update(visible=bool(message), css_classes=classes)
        where = markup.hint(
            f"Recordings are kept in the folder {practical.classroom.folder.path.name}."
        )
        label = _replay_label(practical)
        for card in self._cards:
            card.refresh()
        show(self._lead, (markup.notice(label, "caution") if label else "") + where)

    def _dismiss(self) -> None:
        self.practical.problem = self.practical.news = ""


def practical_tab(practical: Practical) -> pn.Template:
    pn.extension("filedropper")
    page = LivePage(practical)
    _repeat(page.refresh, REFRESH_MILLISECONDS)
    return page_of(page)


def dashboard_tab(practical: Practical) -> pn.Template:
    """The attempts so far, in the dashboard. It goes blank when a person is erased."""
    pn.extension("filedropper")
    n_erased = practical.n_erased
    try:
        source = Source.from_file(practical.classroom.folder.path / ATTEMPTS, "class.csv")
    except InputError as error:
        needs = "The dashboard needs a genuine attempt with a score, and an impostor's."
        return page_of(text(markup.notice(needs) + markup.hint(error)))
    about = "The class's attempts, each a decision on a whole recording. Reload to see later ones."
    source = replace(
        source,
        description=f"{_replay_label(practical)} {about}",
        simulated=practical.simulated,
        holds_distances=False,
    )
    holder = column(*dashboard_of(Catalogue([source])))

    def forget() -> None:
        if practical.n_erased != n_erased:
            holder.objects = [text(markup.notice(ERASED))]
            watching.stop()

    watching = _repeat(forget, 500)
    return page_of(holder)


def serve(options: Options, port: int | None = None, browser: bool = True) -> None:
    """Serve on loopback until interrupted."""
    with closing(Practical(options)) as practical:
        pages = {
            "/": lambda: practical_tab(practical),
            "/dashboard": lambda: dashboard_tab(practical),
        }
        print(_replay_label(practical) or f"Found: {'; '.join(practical.headsets)}.")
        print(f"Recordings are kept in {practical.classroom.folder.path}")
        listen(pages, "practical", port, None, browser)


def _repeat(action: Callable[[], None], milliseconds: int) -> pn.io.PeriodicCallback:
    """Once the page has loaded: a change that is made while it is connecting can be lost."""
    timer = pn.state.add_periodic_callback(action, milliseconds, start=False)
    pn.state.onload(timer.start)
    return timer


def _replay_label(practical: Practical) -> str:
    if not (replay := practical.replay):
        return ""
    what = "simulated people" if replay.simulated else f"the recordings of {replay.source_name}"
    label = f"This is a replay of {what}: a rehearsal, and no evidence of accuracy."
    if practical.options.replay:
        return label
    way = "To reach your class's own folder, choose it under Stream."
    return f"No headset is connected. {label} {way}"
