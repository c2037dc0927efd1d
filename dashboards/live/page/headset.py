"""The stream: which one, its traces, and each electrode's contact."""

from functools import partial

from markupsafe import Markup

from eegauth_lib.errors import some

from ...parts import markup
from ...parts.components import button, card, row, text
from ...parts.plot_pane import LivePlot
from ..contact import ADVICE, GOOD, Preview
from ..practical import FILES_ONLY, REHEARSAL, Practical
from .parts import HTML, Printing, menu, show
from .plots import ROW_MICROVOLTS, rolling_marks, rolling_traces

ROWS = 8
#: A wireless headset always loses a little.
WORRYING_LOSS = 0.03


class Headset:
    _shown: Preview | None = None
    _drawn: tuple = ()  # the channels, and which of them are bad

    def __init__(self, practical: Practical) -> None:
        self._streams = menu("Stream", "streams")
        self._streams.on_pick(partial(practical.do, practical.connect))
        self._rows = menu("Traces of", "rows")
        self._rows.visible = False
        look = button("Look again", partial(practical.do, practical.look), align="end")
        look.visible = not practical.options.replay
        self._plot = LivePlot(Printing(practical=practical), "traces")
        self._contact = text("", "contact")
        self.controls = row(self._streams, look)
        self._others = text("", "other-streams")
        self.layout = card(
            "The last 4 s of EEG",
            f"Filtered, in rows {ROW_MICROVOLTS:g} µV apart. Blink, and watch the front.",
            self._plot,
            self._contact,
            self._others,
            tools=(self._rows,),
        )

    def refresh(self, practical: Practical) -> None:
        offered = [] if practical.options.replay else [*practical.headsets, FILES_ONLY, REHEARSAL]
        self._streams.offer([practical.connected, *offered], practical.connected)
        show(self._others, HTML.streams(practical.unused, practical.is_reconnecting).strip())
        preview = None if practical.stream_fault else practical.preview
        self._plot.layout.visible = bool(preview)  # a lost stream's traces are not the last 4 s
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
        is_bad = [preview.contact[name] != GOOD for name in names[rows]]
        marks = rolling_marks(preview.microvolts[rows], is_bad)
        if (names[rows], is_bad) == self._drawn:
            self._plot.move(*filter(len, marks))
        elif names[rows] in self._drawn:
            self._plot.refill(rolling_traces(marks, names[rows], is_bad))
        else:
            self._plot.draw(rolling_traces(marks, names[rows], is_bad))
        self._drawn = names[rows], is_bad


def _contact(preview: Preview) -> Markup:
    advice = [
        (some(names), state, words)
        for state, words in ADVICE.items()
        if (names := [name for name, found in preview.contact.items() if found == state])
    ]
    return HTML.contact(len(preview.contact), advice, preview.lost_share > WORRYING_LOSS)
