"""Everyone side by side, the menagerie, and who passes as whom."""

import holoviews as hv
import numpy as np
import pandas as pd
import panel as pn

from eegauth_lib import evaluation
from eegauth_lib.plots import matrix_plot, menagerie_plot, people_plot, person_errors_plot
from eegauth_lib.plots.people import matrix_marks, menagerie_marks, person_errors_marks
from eegauth_lib.plots.scores import threshold_lines
from eegauth_lib.plots.style import highlight

from .components import LivePlot, View, card, column, control, download, row, styled
from .person import Person
from .state import State

#: People on one page of the side-by-side plots, and along each side of the matrix.
PAGE, MATRIX_SIDE = 40, 24
#: A click picks a person on the menagerie within this share of the plot's extent.
REACH = 0.06


class People(View):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.spread = LivePlot(state, "people", 240, self._tap_column)
        self.errors = LivePlot(state, "errors", 220, self._tap_column)
        self.zoo = LivePlot(state, "menagerie", 340, self._tap_animal)
        self.matrix = LivePlot(state, "matrix", 340, self._tap_row)
        self.person = Person(state)
        self.page = pn.widgets.Select(
            label="Show", options=[state.page], **styled("page", width=110)
        )
        self.page.link(state, value="page")
        self.shown: list[str] = []
        self.layout = column(
            card(
                "Everyone's scores",
                "Blue below the line is a lock-out; orange above it is a break-in. Pale bars span "
                "all scores, dark ones the middle half. Click a person to open them.",
                self.spread,
                tools=(
                    control(pn.widgets.Select, state.param.order, "order", width=110),
                    self.page,
                ),
            ),
            self.person,
            row(
                card(
                    "The menagerie",
                    "Doves are easy to recognise and hard to imitate; worms are the opposite. "
                    "Chameleons match everyone, phantoms nobody. A goat is locked out, a lamb is "
                    "imitated, a wolf imitates.",
                    self.zoo,
                ),
                card(
                    "Who passes as whom",
                    "How often each impostor is let in as each person. Grey is never; white was "
                    f"not tried. Of many people, the {MATRIX_SIDE} most involved at equal error "
                    "are shown.",
                    self.matrix,
                    tools=(download(state, "impostors", self.pairs),),
                ),
            ),
            card(
                "Everyone's errors",
                "How often each person is locked out, and how often others get in as them.",
                self.errors,
                tools=(download(state, "people", self.table),),
            ),
        )

    def draw(self) -> None:
        state = self.state
        n_people = len(state.result.index.people)
        pages = {
            f"{start + 1} to {min(start + PAGE, n_people)}": number
            for number, start in enumerate(range(0, n_people, PAGE), 1)
        } | {f"All {n_people}": 0}
        page = state.page if state.page in pages.values() else 1
        self.page.param.update(options=pages, value=page, visible=n_people > PAGE)
        self.shown = []
        self._follow_page()
        zoo = state.result.menagerie
        self.zoo.draw(menagerie_plot(zoo, selected=state.person, **self.zoo.options))
        self._draw_matrix()
        self.person.draw()

    def move(self) -> None:
        state = self.state
        self.spread.move(threshold_lines(state.result.roc, state.point, element=hv.HLines))

    def settle(self) -> None:
        self._follow_page()
        self.matrix.move(*matrix_marks(self._matrix()))
        self.person.settle()

    def select(self) -> None:
        person = self.state.person
        for plot in (self.spread, self.errors):
            plot.move(highlight(self.shown, person))
        self.zoo.move(*menagerie_marks(self.state.result.menagerie, person))
        if self._involved() == (self._claimed, self._actual):
            self.matrix.move(
                highlight(self._actual, person), highlight(self._claimed, person, hv.HSpans)
            )
        else:
            self._draw_matrix()
        self.person.draw()

    def table(self) -> pd.DataFrame:
        """A row per person, worst first unless sorted by name."""
        zoo = self.state.result.menagerie.select_dtypes(exclude=bool)
        table, order = self.state.per_person().merge(zoo, on="person"), self.state.order
        if order == "person":
            return table
        return table.sort_values([order, "genuine_mean"], ascending=[False, True])

    def pairs(self) -> pd.DataFrame:
        return evaluation.impostor_pairs(self.state.result.index, self.state.picked)

    def _follow_page(self) -> None:
        """Draw anew only if the page now holds other people, or holds them in another order."""
        state, table, page = self.state, self.table(), self.page.value
        table = table.iloc[(page - 1) * PAGE : page * PAGE] if page else table
        people = list(table["person"])
        if people == self.shown:
            self.errors.move(*person_errors_marks(table))
            return
        self.shown = people
        options = {"people": people} | self.spread.options
        self.spread.draw(
            people_plot(state.result.index, state.point, selected=state.person, **options)
        )
        self.errors.draw(person_errors_plot(table, selected=state.person, **self.errors.options))

    def _involved(self) -> tuple[list[str], ...]:
        """The matrix's rows and columns. They stay put as the threshold moves."""
        result, person = self.state.result, self.state.person
        table = evaluation.per_person(result.index, result.roc.eer_threshold).set_index("person")
        rates = table[["far", "attack_rate"]].fillna(-1)
        rates.loc[rates.index == person] = np.inf
        return tuple(sorted(rates[role].nlargest(MATRIX_SIDE).index) for role in rates)

    def _draw_matrix(self) -> None:
        self._claimed, self._actual = self._involved()
        self.matrix.draw(
            matrix_plot(self._matrix(), selected=self.state.person, **self.matrix.options)
        )

    def _matrix(self) -> pd.DataFrame:
        pairs = self.pairs()
        pairs = pairs[pairs["claimed"].isin(self._claimed) & pairs["actual"].isin(self._actual)]
        matrix = pairs.pivot(index="claimed", columns="actual", values="far")
        return matrix.reindex(index=self._claimed, columns=self._actual)

    def _open(self, people: list[str], position: float) -> None:
        if 0 <= round(position) < len(people):
            self.state.person = people[round(position)]

    def _tap_column(self, x: float, _y: float) -> None:
        self._open(self.shown, x)

    def _tap_row(self, _x: float, y: float) -> None:
        self._open(self._claimed, y)

    def _tap_animal(self, x: float, y: float) -> None:
        means = self.state.result.menagerie.set_index("person")[["genuine_mean", "impostor_mean"]]
        extent = (means.max() - means.min()).replace(0, 1)
        distance = (((means - (x, y)) / extent) ** 2).sum(axis=1, skipna=False) ** 0.5
        if distance.min() < REACH:
            self.state.person = distance.idxmin()
