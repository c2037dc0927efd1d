"""Who is locked out and who gets in, at a glance."""

import numpy as np
import pandas as pd
import panel as pn
from markupsafe import Markup

from eegauth_lib.evaluation import Estimate, percent
from eegauth_lib.plots.scores import distribution_marks, distribution_plot

from ..parts import markup
from ..parts.components import card, column, control, text
from ..parts.plot_pane import LivePlot
from ..results import PICKED
from ..state import State
from .view import View

TERMS = {"FRR": "false reject rate", "FAR": "false accept rate", "EER": "equal error rate"}
FIGURE = """
<section class="figure {key}">
  <h2>{title} <small>{name}, {term}</small></h2>
  <p class="value"><strong>{value}</strong>
    <span class="interval">95% interval<br>{interval}</span></p>
  <p class="count">{count}</p>
  <p class="hint">{help}</p>
  <p class="who">{who}</p>
</section>"""


class Overview(View):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.figures, self.notes = text("", "figures"), text("", "notes")
        self.plot = LivePlot(state, "distributions", 300, self.tap_threshold)
        self.layout = column(
            self.figures,
            card(
                "Every attempt gets a score",
                "Left of the threshold is refused and right is let in, so the solid parts are the "
                "errors. Move the slider, or click the plot: one error shrinks as the other grows.",
                self.plot,
                tools=(
                    control(pn.widgets.Checkbox, state.param.magnified, "log", width=130),
                    self.download("figures", self.table),
                ),
            ),
            self.notes,
        )

    def draw(self) -> None:
        state, result = self.state, self.state.result
        own = result.index.person_roc(state.person) if state.person else None
        self.plot.draw(
            distribution_plot(
                result.roc, state.point, log=state.magnified, person=own, **self.plot.options
            )
        )
        self.figures.object, self.notes.object = self._figures(), self._notes()

    def move(self) -> None:
        self.plot.move(
            *distribution_marks(self.state.result.roc, self.state.point, self.state.magnified)
        )
        self.figures.object = self._figures()

    def table(self) -> pd.DataFrame:
        """The figures on show, beside those at the threshold fixed beforehand."""
        state, result = self.state, self.state.result
        index, bootstrap = result.index, result.bootstrap
        thresholds: dict[str, float | None] = {"fixed before testing": None} if result.fixed else {}
        if state.picked is not None:
            thresholds[PICKED] = state.picked
        rows: list[tuple] = [("eer", "", None, *bootstrap.eer, None, None)]
        for origin, picked in thresholds.items():
            rates, threshold = bootstrap.rates(picked), result.threshold_facts(picked)["threshold"]
            rows.append(
                ("frr", origin, threshold, *rates.frr, rates.false_rejects, len(index.genuine))
            )
            rows.append(
                ("far", origin, threshold, *rates.far, rates.false_accepts, len(index.impostor))
            )
        columns = ["measure", "origin", "threshold", "value", "low", "high", "errors", "attempts"]
        table = pd.DataFrame(rows, columns=columns).astype({"errors": "Int64", "attempts": "Int64"})
        return table.rename(columns={"origin": "threshold_origin"})

    def _figures(self) -> Markup:
        state, index = self.state, self.state.result.index
        rates, people = state.result.bootstrap.rates(state.picked), state.per_person()
        unusable = len(index.genuine) - len(index.genuine.usable_scores)
        cards = markup.join(
            [
                _figure(
                    "FRR",
                    "Locked out",
                    rates.frr,
                    f"{rates.false_rejects:,.0f} of {len(index.genuine):,} genuine attempts"
                    + (f"; {unusable:,} unusable" if unusable else ""),
                    "The right person tried, and was refused.",
                    self._who(people, {"frr": ("Most often", "{}")}, "Nobody is locked out."),
                ),
                _figure(
                    "FAR",
                    "Let in",
                    rates.far,
                    f"{rates.false_accepts:,.0f} of {len(index.impostor):,} impostor attempts",
                    "An impostor tried, and was accepted.",
                    self._who(
                        people,
                        {
                            "attack_rate": ("Gets in most", "{} as others"),
                            "far": ("Most imitated", "Others as {}"),
                        },
                        "None seen, which does not prove 0%.",
                    ),
                ),
                _figure(
                    "EER",
                    "Balance",
                    state.result.bootstrap.eer,
                    f"{len(index.people):,} people; {index.n_pairs:,} impostor pairs"
                    if index.has_names
                    else "These scores name nobody",
                    "Where the two errors would be equal.",
                    self._own_eer(),
                ),
            ]
        )
        return markup.fill('<div class="trio">{}</div>', cards)

    def _who(self, people: pd.DataFrame, lines: dict[str, tuple[str, str]], nobody: str) -> str:
        """A line for each rate: the people whose rates are highest, or the selected person's."""
        person = self.state.person
        shown = []
        for rate, (of_everyone, of_one) in (
            lines.items() if self.state.result.index.has_names else ()
        ):
            names = people["person"].to_numpy()
            rates = people[rate].to_numpy()
            worst = [i for i in np.argsort(-rates, kind="stable")[:2] if rates[i] > 0]
            listed = ", ".join(f"{names[i]} ({percent(rates[i])})" for i in worst)
            if worst and (tied := np.isclose(np.delete(rates, worst), rates[worst[-1]]).sum()):
                listed += f", and {tied:,} more as often"
            if person:
                shown.append(f"{of_one.format(person)}: {percent(rates[names == person][0])}")
            else:
                shown.append(f"{of_everyone}: {listed}" if worst else nobody)
        return markup.join(dict.fromkeys(shown), "<br>")

    def _own_eer(self) -> str:
        if not self.state.person:
            return "Lower is better; 50% is guessing."
        own = self.state.result.index.person_roc(self.state.person)
        return f"{self.state.person}: {percent(own.eer) if own else 'n/a'}"

    def _notes(self) -> Markup:
        result = self.state.result
        notes = ["Intervals come from resampling people, as one person's attempts are alike."]
        if not result.index.has_names:
            return Markup()
        if (probes := result.index.genuine.n_probes) < len(result.index.genuine):
            unit = "groups of trials" if result.choice.is_fused else "trials"
            notes[0] += f" The genuine attempts rest on {probes:,} distinct {unit}."
        if result.index.genuine.weights is not None or result.index.impostor.weights is not None:
            notes.append("Every person counts the same, so a rate can differ from its counts.")
        if result.source.summary is not None and not result.choice.is_fused:
            row = result.source.summary.set_index("model").loc[result.choice.model]
            notes.append(
                f"NIST SP 800-63B-4 asks for a FAR of 1 in 10,000 with an FRR under 5%. "
                f"Verdict at the threshold fixed before testing: {row['verdict']}. "
                f"{row['verdict_reason']}"
            )
        if result.source.summary is not None:  # a file's notes are in the lead
            notes += result.source.notes
        return markup.join(map(markup.hint, notes))


def _figure(name: str, title: str, rate: Estimate, count: str, help_text: str, who: str) -> Markup:
    return markup.fill(
        FIGURE,
        key=name.lower(),
        name=name,
        term=TERMS[name],
        title=title,
        value=percent(rate.value),
        interval=markup.between(rate.low, rate.high),
        count=count,
        help=help_text,
        who=who,
    )
