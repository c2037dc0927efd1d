"""The class's attempts so far: FAR, FRR, and who got in as whom."""

import pandas as pd
from markupsafe import Markup

from eegauth_lib.evaluation import percent

from ...parts import markup
from ...parts.components import card, csv_button, text
from ..practical import Practical
from .parts import show

FIGURE = """<section class="figure {}"><h2>{} <small>{}</small></h2>
<strong>{}</strong><p class="count">{} of {} {} attempts</p></section>"""
LINK = '<a href="dashboard" target="_blank">Open these attempts in the dashboard</a>'


class Results:
    def __init__(self, practical: Practical) -> None:
        self.practical, self._shown = practical, None
        self._figures, self._table = text("", "rates"), text("", "break-ins", "sheet")
        self.layout = card(
            "3. Who got in?",
            "Each cell counts the attempts that were let in. The diagonal holds people's own. "
            "A few attempts give only a rough rate: the dashboard shows how rough.",
            self._figures,
            self._table,
            tools=(csv_button("attempts", self._attempts),),
        )

    def refresh(self) -> None:
        if (kept := self.practical.classroom.folder.attempts) is self._shown:
            return
        attempts = self._attempts()
        is_genuine = attempts["claimed"] == attempts["actual"]
        figures = (
            _figure("FRR", "Locked out", ~attempts["accepted"][is_genuine], "genuine"),
            _figure("FAR", "Let in", attempts["accepted"][~is_genuine], "impostor"),
        )
        link = markup.fill(LINK) if 0 < is_genuine.sum() < len(attempts) else ""
        show(self._figures, markup.fill('<div class="trio">{}</div>{}', markup.join(figures), link))
        show(self._table, _break_ins(attempts) if len(attempts) else "")
        self._shown = kept

    def _attempts(self) -> pd.DataFrame:
        attempts = self.practical.classroom.folder.attempts
        accepted = (attempts["score"] >= attempts["threshold"]).astype(bool)
        return attempts.assign(accepted=accepted, simulated=self.practical.simulated)


def _figure(name: str, title: str, errors: pd.Series, kind: str) -> Markup:
    rate = percent(errors.mean() if len(errors) else float("nan"), "–")
    return markup.fill(FIGURE, name.lower(), title, name, rate, errors.sum(), len(errors), kind)


def _break_ins(attempts: pd.DataFrame) -> Markup:
    counts = attempts.groupby(["claimed", "actual"])["accepted"].agg(["sum", "size"])
    tried = dict(zip(counts.index, counts.to_numpy().tolist(), strict=True))
    people = sorted({*attempts["claimed"], *attempts["actual"]}, key=str.casefold)

    def cell(claimed: str, actual: str) -> Markup:
        if (claimed, actual) not in tried:
            return markup.fill("")
        accepted, total = tried[claimed, actual]
        if claimed == actual:
            error = "lock-out" if accepted < total else ""
        else:
            error = "break-in" if accepted else ""
        return markup.fill('<span class="cell {}">{} of {}</span>', error, accepted, total)

    rows = ([claimed, *(cell(claimed, actual) for actual in people)] for claimed in people)
    return markup.table(["Claims to be ↓ Wearer →", *people], rows)
