"""The class's attempts so far: FAR, FRR, and who got in as whom."""

from functools import partial

import pandas as pd
from markupsafe import Markup

from eegauth_lib.evaluation import percent

from ...parts import markup
from ...parts.components import card, csv_button, text
from ..practical import Practical
from .parts import HTML, show


class Results:
    _shown: pd.DataFrame | None = None

    def __init__(self, practical: Practical) -> None:
        self._figures = text("", "rates")
        self._table = text("", "break-ins", "sheet")
        self.layout = card(
            "3. Who got in?",
            "Each cell counts the attempts that were let in. The diagonal holds people's own. "
            "A few attempts give only a rough rate: the dashboard shows how rough.",
            self._figures,
            self._table,
            tools=(csv_button("attempts", partial(_attempts, practical)),),
        )

    def refresh(self, practical: Practical) -> None:
        if (kept := practical.classroom.folder.attempts) is self._shown:
            return
        attempts = _attempts(practical)
        is_genuine = attempts["claimed"] == attempts["actual"]
        is_error = attempts["accepted"] != is_genuine
        frr = _rate(is_error[is_genuine])
        far = _rate(is_error[~is_genuine])
        show(self._figures, HTML.rates(frr, far, has_link=is_genuine.nunique() == 2))
        show(self._table, _break_ins(attempts) if len(attempts) else "")
        self._shown = kept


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


def _break_ins(attempts: pd.DataFrame) -> Markup:
    counts = attempts.groupby(["claimed", "actual"])["accepted"].agg(["sum", "size"])
    cells = {}
    for (claimed, actual), accepted, total in counts.itertuples():
        if claimed == actual:
            error = "lock-out" if accepted < total else ""
        else:
            error = "break-in" if accepted else ""
        cell = markup.fill('<span class="cell {}">{} of {}</span>', error, accepted, total)
        cells[claimed, actual] = cell
    people = sorted({*attempts["claimed"], *attempts["actual"]}, key=str.casefold)
    return HTML.break_ins(people, cells)
