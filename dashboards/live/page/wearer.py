"""Who is wearing the headset: their consent, their code name, and their right to be erased."""

import panel as pn

from ...parts import markup
from ...parts.components import button, card, column, row, styled, text
from ..practical import Practical
from .parts import Menu, show

CONSENT = (
    "Your EEG will be saved on this computer under your code name, and your class will see it and "
    "analyse it. EEG can identify you, and can show signs of illness. Taking part is voluntary. "
    "You can have all of it erased at any time, without giving a reason."
)


class Wearer:
    def __init__(self, practical: Practical) -> None:
        self.practical = practical
        self._who = Menu("Wearer", "wearer", self._pick)
        self._name = pn.widgets.TextInput(
            label="Code name", placeholder="Not your real name", **styled("code-name")
        )
        self._agrees = pn.widgets.Checkbox(label="I agree to be recorded", **styled("agrees"))
        self._joining = column(
            text(markup.notice(CONSENT)),
            self._name,
            row(self._agrees, button("Join", self._join, "join", "primary")),
        )
        self._erase = button("Erase…", lambda: self._ask(True), "erase", align="end")
        self._question = text("", "question")
        self._confirm = row(
            self._question,
            button("Erase for good", self._erase_now, "erase-now", "danger", width=110),
            button("Keep", lambda: self._ask(False), "keep"),
            visible=False,
        )
        self._asked_of = ""
        self.layout = card(
            "1. Who is wearing it?",
            "Answer truthfully: this is how an attempt is known to be genuine or an impostor's.",
            row(self._who.widget, self._erase),
            self._confirm,
            self._joining,
        )

    def refresh(self) -> None:
        practical, replay = self.practical, self.practical.replay
        people = practical.classroom.folder.people
        names = list(dict.fromkeys(["", *(replay.people if replay else ()), *people]))
        self._who.offer(names, practical.wearer, "(choose)" if replay else "(someone new)")
        self._who.widget.disabled = practical.is_recording
        has_joined = practical.wearer in people
        self._joining.visible = not has_joined and bool(practical.wearer or not replay)
        self._name.visible, self._erase.visible = not replay, has_joined
        self._confirm.visible = has_joined and self._asked_of == practical.wearer
        if has_joined:  # the next person must agree for themselves
            self._agrees.value = False
            self._name.param.update(value="", value_input="")  # Enter submits `value_input`

    def _pick(self, person: str) -> None:
        self._agrees.value = False
        self._ask(False)
        self.practical.do(self.practical.wear, person)

    def _join(self) -> None:
        practical = self.practical
        name = self._who.value if practical.replay else self._name.value
        practical.do(practical.join, name, self._agrees.value)

    def _ask(self, is_asked: bool) -> None:
        self._asked_of = self.practical.wearer if is_asked else ""
        question = f"Erase all recordings and attempts of {self._asked_of}? It cannot be undone."
        show(self._question, markup.notice(question, "error") if is_asked else "")

    def _erase_now(self) -> None:
        if person := self._asked_of:
            self._ask(False)
            self.practical.do(self.practical.erase, person)
