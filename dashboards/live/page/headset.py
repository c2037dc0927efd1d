"""The stream: which one, its traces, and each electrode's contact."""

from markupsafe import Markup

from eegauth_lib.errors import some

from ...parts import markup
from ...parts.components import button, card, column, row, text
from ...parts.plot_pane import LivePlot
from ..contact import ADVICE, GOOD, NOISY, SHOWN_SFREQ, Glance
from ..practical import FILES_ONLY, REHEARSAL, Practical
from .parts import Menu, Printing, show
from .plots import rolling_marks, rolling_traces

ROWS = 8
#: A wireless headset always loses a little.
WORRYING_LOSS = 0.03


class Headset:
    def __init__(self, practical: Practical) -> None:
        self.practical = practical
        self._streams = Menu(
            "Stream", "streams", lambda name: practical.do(practical.connect, name)
        )
        self._rows = Menu("Traces of", "rows")
        look = button(
            "Look again", lambda: practical.do(practical.look), "look", width=90, align="end"
        )
        look.visible = not practical.options.replay
        self._fault, self._contact = text("", "stream-fault"), text("", "contact")
        self._plot = LivePlot(Printing(practical), "traces", 250)
        self._traces = column(self._plot)
        self._shown: Glance | None = None
        self._drawn: tuple[str, ...] = ()
        self.layout = card(
            "The headset",
            "The last 4 s, filtered. Blink, and watch the front channels.",
            row(self._streams.widget, self._rows.widget, look),
            self._fault,
            self._traces,
            self._contact,
        )

    def refresh(self) -> None:
        practical, glance = self.practical, self.practical.glance
        offered = [] if practical.options.replay else [*practical.headsets, FILES_ONLY, REHEARSAL]
        self._streams.offer(
            list(dict.fromkeys([practical.connected, *offered])), practical.connected
        )
        fault = practical.stream_fault or ("" if glance else "Waiting for the signal…")
        show(self._fault, markup.notice(fault, "error") if fault else "")
        show(self._contact, _contact(glance) if glance and not fault else "")
        self._traces.visible = not fault  # the last traces of a lost stream are not the last 4 s
        if glance is None or glance is self._shown:
            return
        names = glance.ch_names
        pages = {
            f"{names[at]} to {names[at : at + ROWS][-1]}": at for at in range(0, len(names), ROWS)
        }
        self._rows.offer(list(pages))
        self._rows.widget.visible = len(pages) > 1
        rows = slice(first := pages[self._rows.value], first + ROWS)
        if names[rows] != self._drawn:
            self._plot.draw(rolling_traces(glance.microvolts[rows], SHOWN_SFREQ, names[rows]))
        else:
            self._plot.move(rolling_marks(glance.microvolts[rows], SHOWN_SFREQ))
        self._drawn = names[rows]
        self._shown = glance


def _contact(glance: Glance) -> Markup:
    chips = (
        markup.fill(
            '<li class="tag {}">{}{}</li>',
            {GOOD: "fixed", NOISY: "picked"}.get(state, "bad"),
            name,
            " ✓" if state == GOOD else f": {state}",
        )
        for name, state in glance.contact.items()
    )
    notices = [
        markup.notice(f"{some(names)}: {advice}", "caution")
        for state, advice in ADVICE.items()
        if (names := [name for name, found in glance.contact.items() if found == state])
    ]
    if glance.lost_share > WORRYING_LOSS:
        loss = "The stream is dropping samples. Move the headset nearer to the computer."
        notices.append(markup.notice(loss, "caution"))
    return markup.fill('<ul class="chips">{}</ul>{}', markup.join(chips), markup.join(notices))
