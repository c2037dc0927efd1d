"""Who is wearing the headset: their consent, their code name, and their right to be erased."""

from collections.abc import Callable
from functools import partial

import panel as pn

from eegauth_lib.errors import some

from ...parts import markup
from ...parts.components import button, card, column, row, styled, text
from ..folder import enrols
from ..practical import Practical
from .parts import menu

CONSENT = (
    "Your EEG will be saved on this computer under your code name, and your class will see it and "
    "analyse it. EEG can identify you, and can show signs of illness. Taking part is voluntary. "
    "You can have all of it erased at any time, without giving a reason."
)


class Wearer:
    _asked: Callable[[], None] | None = None  # what is done if the question is confirmed
    _asked_in: object = None  # the wearer and the last step, for which alone the question holds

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
        self._next = button("Next student", partial(self._pick, ""), align="end")
        self._undo = button("Undo…", self._ask_to_undo, align="end")
        self._erase = button("Erase…", self._ask_to_erase, align="end")
        self._question = text()
        self._yes = button("Erase for good", self._confirmed, "danger")
        self._confirm = row(self._question, self._yes, button("Keep", self._stop_asking))
        self.layout = card(
            "1. Who is wearing it?",
            "Answer truthfully: this is how an attempt is known to be genuine or an impostor's.",
            row(self._who, self._next, self._undo, self._erase),
            self._confirm,
            self._joining,
        )

    def refresh(self, practical: Practical) -> None:
        wearer, replay = practical.wearer, practical.replay
        people = practical.classroom.folder.people
        names = ["", *(replay.people if replay else ()), *people]
        self._who.offer(names, wearer, "(choose)" if replay else "(new)")
        is_recording = bool(practical.under_way)
        self._who.disabled = is_recording
        self._next.disabled = is_recording or not wearer
        self._undo.disabled = is_recording or not practical.classroom.last_step
        has_joined = wearer in people
        self._joining.visible = not has_joined and bool(wearer or not replay)
        self._name.visible = not replay
        self._erase.visible = has_joined
        if self._asked_in != (wearer, practical.classroom.last_step):
            self._stop_asking()
        self._confirm.visible = bool(self._asked)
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

    def _ask_to_erase(self) -> None:
        person = self._practical.wearer
        question = f"Erase all recordings and attempts of {person}? It cannot be undone."
        self._ask(question, "Erase for good", partial(self._practical.erase, person))

    def _ask_to_undo(self) -> None:
        classroom = self._practical.classroom
        if step := classroom.last_step:
            person = step.recording.person
            claims = some(classroom.folder.attempts["claimed"][step.n_attempts :])
            question = (
                f"Delete {person}'s last attempt, as {claims}? The class will see its outcome."
            )
            if enrols(step.recording):
                question = f"Delete {person}'s last enrolment?"
            self._ask(question, "Undo it", partial(self._practical.undo, step))

    def _ask(self, question: str, answer: str, action: Callable[[], None]) -> None:
        self._asked = action
        self._asked_in = self._practical.wearer, self._practical.classroom.last_step
        self._question.object = markup.notice(question, "error")
        self._yes.label = answer

    def _stop_asking(self) -> None:
        self._asked = None
        self._question.object = ""

    def _confirmed(self) -> None:
        if self._asked:
            self._practical.do(self._asked)
        self._stop_asking()
