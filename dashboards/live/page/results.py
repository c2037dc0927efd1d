"""The class's attempts so far: FAR, FRR, and who got in as whom."""

from collections import Counter, defaultdict
from functools import partial

import pandas as pd

from eegauth_lib.evaluation import percent

from ...parts.components import card, column, csv_button, text
from ..classroom import BROKE_IN, KEPT_OUT, LET_IN, LOCKED_OUT, NOT_SCORED
from ..practical import Practical
from .parts import HTML, show

#: A cell looks like the first of these that its attempts have had, so no error is hidden.
GRAVEST_FIRST = (BROKE_IN, LOCKED_OUT, KEPT_OUT, LET_IN, NOT_SCORED)


class Results:
    _shown: pd.DataFrame | None = None
    _beside: tuple = ()  # all else that is shown

    def __init__(self, practical: Practical) -> None:
        self._figures = text("", "figures")
        self._standing = text("", "standing")
        self._table = text("", "break-ins")
        self.link = text(HTML.link(), "rates", "small-print")
        parts = self._standing, self._table, text(HTML.signs())
        save = csv_button("attempts", partial(_attempts, practical))
        table = card("Who got in as whom?", "", *parts, tools=(save,))
        self.layout = column(self._figures, table, kind="tally")

    def refresh(self, practical: Practical) -> None:
        classroom = practical.classroom
        kept = classroom.folder.attempts
        people, enrolled = classroom.folder.people, classroom.claims
        names = people, enrolled, practical.wearer
        undone = classroom.describe_undone()
        if kept is self._shown and (names, undone) == self._beside:
            return
        attempts = classroom.outcomes()
        counts = Counter(attempts["outcome"])
        frr = _rate(counts[LOCKED_OUT], counts[LET_IN])
        far = _rate(counts[BROKE_IN], counts[KEPT_OUT])
        show(self._figures, HTML.rates(frr, far))
        show(self._standing, HTML.standing(len(enrolled), len(people), counts[NOT_SCORED], undone))
        show(self._table, HTML.break_ins(*names, _cells(attempts)))
        self.link.visible = bool(frr["total"] and far["total"])
        self._shown = kept
        self._beside = names, undone


def _attempts(practical: Practical) -> pd.DataFrame:
    return practical.classroom.outcomes().assign(simulated=practical.classroom.folder.simulated)


def _rate(n_wrong: int, n_right: int) -> dict[str, object]:
    total = n_wrong + n_right
    return {"percent": percent(n_wrong / total) if total else "–", "wrong": n_wrong, "total": total}


def _cells(attempts: pd.DataFrame) -> dict[tuple[str, str], str]:
    """By who was claimed and who tried."""
    outcomes = defaultdict(list)
    for claimed, actual, outcome in attempts[["claimed", "actual", "outcome"]].to_numpy():
        outcomes[claimed, actual].append(outcome)
    cells = {}
    for pair, own in outcomes.items():
        n_accepted = own.count(LET_IN) + own.count(BROKE_IN)
        total = len(own) - own.count(NOT_SCORED)
        cells[pair] = HTML.cell(min(own, key=GRAVEST_FIRST.index), *pair, n_accepted, total)
    return cells
