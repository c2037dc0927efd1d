"""The class's attempts so far: FAR, FRR, and who got in as whom."""

from functools import partial

import pandas as pd

from eegauth_lib.evaluation import percent

from ...parts.components import column, csv_button, row, text
from ..practical import Practical
from .parts import HTML, show


class Results:
    _shown: pd.DataFrame | None = None
    _names: tuple = ()

    def __init__(self, practical: Practical) -> None:
        self._figures = text("", "rates")
        self._title = text("", "enrolment")
        self._table = text("", "break-ins")
        heading = row(self._title, csv_button("attempts", partial(_attempts, practical)), kind="")
        table = column(heading, self._table, text(HTML.signs()), kind="card")
        self.layout = column(self._figures, table, kind="tally")

    def refresh(self, practical: Practical) -> None:
        folder, enrolled = practical.classroom.folder, practical.classroom.claims
        kept = folder.attempts
        names = folder.people, enrolled, practical.wearer
        if kept is self._shown and names == self._names:
            return
        attempts = _attempts(practical)
        is_genuine = attempts["claimed"] == attempts["actual"]
        is_error = attempts["accepted"] != is_genuine
        has_link = is_genuine.nunique() == 2
        show(self._figures, HTML.rates(_rate(is_error[is_genuine]), _rate(is_error[~is_genuine])))
        show(self._title, HTML.enrolment(len(enrolled), len(folder.people), has_link))
        show(self._table, HTML.break_ins(*names, _cells(attempts)))
        self._shown = kept
        self._names = names


def _attempts(practical: Practical) -> pd.DataFrame:
    folder = practical.classroom.folder
    attempts = folder.attempts
    accepted = attempts["score"] >= attempts["threshold"]
    return attempts.assign(accepted=accepted, simulated=folder.simulated)


def _rate(is_error: pd.Series) -> dict[str, str]:
    return {
        "percent": percent(is_error.mean(), "–"),
        "count": f"{is_error.sum()} of {len(is_error)}",
    }


def _cells(attempts: pd.DataFrame) -> dict[tuple[str, str], str]:
    """By who was claimed and who tried. One error among their attempts marks the cell."""
    counts = attempts.groupby(["claimed", "actual"])["accepted"].agg(["sum", "size"])
    cells = {}
    for (claimed, actual), accepted, total in counts.itertuples():
        if claimed == actual:
            kind = "lock-out" if accepted < total else "got-in"
        else:
            kind = "break-in" if accepted else "kept-out"
        cells[claimed, actual] = HTML.cell(kind, claimed, actual, accepted, total)
    return cells
