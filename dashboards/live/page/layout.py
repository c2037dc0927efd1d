"""The live practical in one browser tab, and the server around it."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import panel as pn

from eegauth_lib import InputError

from ...page import SCRIPTS
from ...parts import markup
from ...parts.components import button, column, row, text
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
PROJECTOR_CSS = Path(__file__).with_name("projector.css").read_text(encoding="utf-8")
BRAND = markup.fill("<h1>eegauth live</h1><p>Enrol, and let the class try to break in.</p>")
ERASED = "Someone has been erased since this page was opened. Reload it."
FAILED = "This page could not be updated, so its cards are hidden. The terminal has the details."


def serve(options: Options, port: int | None = None, browser: bool = True) -> None:
    """Serve on loopback until interrupted."""
    with closing(Practical(options)) as practical:
        practical.worker.start()
        for name, cause in practical.unused.items():
            print(f"Seen, and not used: {name}. {cause}")
        print(
            _replay_label(practical) or practical.stream_fault or f"Found: {practical.connected}."
        )
        print(f"Recordings are kept in {practical.classroom.folder.path}")
        pages = {
            "/": lambda: practical_tab(practical),
            "/dashboard": lambda: dashboard_tab(practical),
        }
        listen(pages, "practical", port, None, browser)


def practical_tab(practical: Practical) -> pn.Template:
    pn.extension("filedropper")
    page = LivePage(practical)
    _repeat(page.refresh)
    return page_of(page.layout)


def dashboard_tab(practical: Practical) -> pn.Template:
    """The attempts so far, in the dashboard. It goes blank when a person is erased."""
    pn.extension("filedropper")
    n_erased = practical.n_erased
    folder = practical.classroom.folder
    try:
        source = Source.from_file(folder.path / ATTEMPTS, "class.csv")
    except InputError as error:
        needs = "The dashboard needs a genuine attempt with a score, and an impostor's."
        return page_of(text(markup.notice(needs) + markup.hint(error)))
    about = "The class's attempts, each a decision on a whole recording. Reload to see later ones."
    source = replace(
        source,
        description=f"{_replay_label(practical)} {about} {practical.classroom.describe_undone()}",
        simulated=folder.simulated,
        holds_distances=False,
    )
    holder = column(*dashboard_of(Catalogue([source])))

    def forget() -> None:
        if practical.n_erased != n_erased:
            holder.objects = [text(markup.notice(ERASED))]
            watching.stop()

    watching = _repeat(forget)
    return page_of(holder)


class LivePage:
    def __init__(self, practical: Practical) -> None:
        self._practical = practical
        self._lead = text("", "lead")
        self._message = text("", "problem")
        self._folder = text("", "folder")
        self._alert = row(self._message, button("Dismiss", practical.dismiss, "dismiss"))
        self._cards: list = [kind(practical) for kind in (Headset, Wearer, Recording, Results)]
        headset, wearer, recording, results = self._cards
        controls = headset.controls, wearer.layout, recording.controls, results.link, self._folder
        self._body = row(
            column(*controls, kind="controls"),
            column(headset.layout, recording.layout, kind="now"),
            results.layout,
            kind="stage",
        )
        header = row(text(BRAND + SCRIPTS, "brand"), self._lead, self._alert, kind="header")
        self.layout = column(header, self._body, kind="screen")
        for part in self.layout.select():
            part.stylesheets = [*part.stylesheets, PROJECTOR_CSS]
        self.refresh()

    def refresh(self) -> None:
        """After a failure, the old cards stay hidden until an update succeeds."""
        try:
            self._update(self._practical)
        except Exception:
            self._body.visible = False
            show(self._lead, markup.notice(FAILED, "error"))
            raise
        self._body.visible = True

    def _update(self, practical: Practical) -> None:
        problems = "\n".join(practical.problems)
        kind = "error" if problems else "news"
        message = problems or practical.news
        show(self._message, markup.notice(message, kind))
        self._alert.param.update(visible=bool(message), css_classes=["alert", "spaced", kind])
        for card in self._cards:
            card.refresh(practical)
        folder = practical.classroom.folder.path.name
        show(self._folder, markup.hint(f"Recordings are kept in the folder {folder}."))
        label = _replay_label(practical)
        show(self._lead, label and markup.notice(label, "caution"))


def _repeat(action: Callable[[], None]) -> pn.io.PeriodicCallback:
    """Once the page has loaded: a change that is made while it is connecting can be lost."""
    timer = pn.state.add_periodic_callback(action, REFRESH_MILLISECONDS, start=False)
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
