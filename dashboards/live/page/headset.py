"""The stream: which one, its traces, and each electrode's contact."""

from functools import partial

from markupsafe import Markup

from eegauth_lib.errors import some

from ...parts import markup
from ...parts.components import button, card, column, row, text
from ...parts.plot_pane import LivePlot
from ..contact import ADVICE, Preview
from ..practical import FILES_ONLY, REHEARSAL, Practical
from .parts import HTML, Printing, menu, show
from .plots import rolling_marks, rolling_traces

ROWS = 8
#: A wireless headset always loses a little.
WORRYING_LOSS = 0.03


class Headset:
    _shown: Preview | None = None
    _drawn: tuple[str, ...] = ()

    def __init__(self, practical: Practical) -> None:
        self._streams = menu("Stream", "streams")
        self._streams.on_pick(partial(practical.do, practical.connect))
        self._rows = menu("Traces of", "rows")
        look = button("Look again", partial(practical.do, practical.look), width=90, align="end")
        look.visible = not practical.options.replay
        self._plot = LivePlot(Printing(practical=practical), "traces")
        self._traces = column(self._plot)
        self._contact = text("", "contact")
        self.layout = card(
            "The headset",
            "The last 4 s, filtered. Blink, and watch the front channels.",
            row(self._streams, self._rows, look),
            self._traces,
            self._contact,
        )

    def refresh(self, practical: Practical) -> None:
        offered = [] if practical.options.replay else [*practical.headsets, FILES_ONLY, REHEARSAL]
        self._streams.offer([practical.connected, *offered], practical.connected)
        preview = None if practical.stream_fault else practical.preview
        self._traces.visible = bool(preview)  # a lost stream's last traces are not the last 4 s
        if not preview:
            fault = practical.stream_fault or "Waiting for the signal…"
            show(self._contact, markup.notice(fault, "error"))
        elif preview is not self._shown:
            show(self._contact, _contact(preview))
            self._draw(preview)
        self._shown = preview

    def _draw(self, preview: Preview) -> None:
        """Many channels are shown a few rows at a time."""
        names = preview.headset.ch_names
        slices = [slice(at, at + ROWS) for at in range(0, len(names), ROWS)]
        pages = {f"{names[rows][0]} to {names[rows][-1]}": rows for rows in slices}
        self._rows.offer(list(pages))
        self._rows.visible = len(pages) > 1
        rows = pages[self._rows.value]
        marks = rolling_marks(preview.microvolts[rows])
        if names[rows] == self._drawn:
            self._plot.move(marks)
        else:
            self._plot.draw(rolling_traces(marks, names[rows]))
            self._drawn = names[rows]


def _contact(preview: Preview) -> Markup:
    advice = [
        (some(names), words)
        for state, words in ADVICE.items()
        if (names := [name for name, found in preview.contact.items() if found == state])
    ]
    return HTML.contact(preview.contact, advice, preview.lost_share > WORRYING_LOSS)
