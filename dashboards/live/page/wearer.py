"""Who is wearing the headset: their consent, their code name, and their right to be erased."""

import panel as pn

from ...parts import markup
from ...parts.components import button, card, column, row, styled, text
from ..practical import Practical
from .parts import menu

CONSENT = (
    "Your EEG will be saved on this computer under your code name, and your class will see it and "
    "analyse it. EEG can identify you, and can show signs of illness. Taking part is voluntary. "
    "You can have all of it erased at any time, without giving a reason."
)


class Wearer:
    _asked_of = ""  # who is to be erased, if they confirm it

    def __init__(self, practical: Practical) -> None:
        self._practical = practical
        self._who = menu("Wearer", "wearer")
        self._who.on_pick(self._pick)
        self._name = pn.widgets.TextInput(
            label="Code name", placeholder="Not your real name", **styled()
        )
        self._agrees = pn.widgets.Checkbox(label="I agree to be recorded", **styled())
        self._joining = column(
            text(markup.notice(CONSENT)),
            self._name,
            row(self._agrees, button("Join", self._join, "primary")),
        )
        self._erase = button("Erase…", self._ask, align="end")
        self._question = text()
        self._confirm = row(
            self._question,
            button("Erase for good", self._erase_now, "danger", width=110),
            button("Keep", self._stop_asking),
        )
        self.layout = card(
            "1. Who is wearing it?",
            "Answer truthfully: this is how an attempt is known to be genuine or an impostor's.",
            row(self._who, self._erase),
            self._confirm,
            self._joining,
        )

    def refresh(self, practical: Practical) -> None:
        wearer, replay = practical.wearer, practical.replay
        people = practical.classroom.folder.people
        names = ["", *(replay.people if replay else ()), *people]
        self._who.offer(names, wearer, "(choose)" if replay else "(someone new)")
        self._who.disabled = bool(practical.under_way)
        has_joined = wearer in people
        self._joining.visible = not has_joined and bool(wearer or not replay)
        self._name.visible = not replay
        self._erase.visible = has_joined
        self._confirm.visible = has_joined and self._asked_of == wearer
        if has_joined:  # the next person must agree for themselves
            self._agrees.value = False
            self._name.param.update(value="", value_input="")  # Enter submits `value_input`

    def _pick(self, person: str) -> None:
        self._agrees.value = False
        self._stop_asking()
        self._practical.do(self._practical.wear, person)

    def _join(self) -> None:
        practical = self._practical
        name = self._who.value if practical.replay else self._name.value
        practical.do(practical.join, name, self._agrees.value)

    def _ask(self) -> None:
        self._asked_of = self._practical.wearer
        question = f"Erase all recordings and attempts of {self._asked_of}? It cannot be undone."
        self._question.object = markup.notice(question, "error")

    def _stop_asking(self) -> None:
        self._asked_of = self._question.object = ""

    def _erase_now(self) -> None:
        if self._asked_of:
            self._practical.do(self._practical.erase, self._asked_of)
        self._stop_asking()
