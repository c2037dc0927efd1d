"""Everyone side by side, the menagerie, and the way to one person."""

import holoviews as hv
import pandas as pd
from panel.widgets import Select

from eegauth_lib.plots import menagerie_plot, people_plot, person_errors_plot
from eegauth_lib.plots.people import menagerie_marks, menagerie_places, person_errors_marks
from eegauth_lib.plots.scores import threshold_lines
from eegauth_lib.plots.style import highlight

from ..parts.components import column, menu, row, styled
from ..parts.plot_pane import LivePlot
from ..state import State
from .matrix import Matrix
from .overview import worst_of
from .person import Person
from .view import View

#: People on one page of the side-by-side plots.
PAGE = 40
#: A click picks a person on the menagerie within this share of the plot's extent.
REACH = 0.06


class People(View):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.spread = LivePlot(state, "people", on_tap=self._tap_column)
        self.errors = LivePlot(state, "errors", on_tap=self._tap_column)
        self.zoo = LivePlot(state, "menagerie", on_tap=self._tap_animal)
        self.matrix = Matrix(state)
        self.person = Person(state)
        self._card = column()  # which gets the person's when there first is one
        order = menu(state, "order", width=110)
        self._page = Select(label="Show", **styled("page", width=110))
        self._page.link(state, value="page")
        self.layout = self.gradual = column(
            self.question("spread", self.spread, tools=(order, self._page)),
            self._card,
            row(
                self.question("menagerie", self.zoo),
                self.question("errors", self.errors, tools=(self.download("people", self.table),)),
            ),
            self.matrix,
        )

    def draw(self) -> None:
        state = self.state
        n_people = len(self.result.people)
        pages = {
            f"{start + 1} to {min(start + PAGE, n_people)}": number
            for number, start in enumerate(range(0, n_people, PAGE), 1)
        }
        pages[f"All {n_people}"] = 0
        page = state.page if state.page in pages.values() else 1
        self._page.param.update(options=pages, value=page, visible=n_people > PAGE)
        self.shown: list[str] = []
        self._follow_page()
        zoo = self.result.menagerie
        self.zoo.draw(menagerie_plot(zoo, selected=state.person))
        self.answer("menagerie", *(list(zoo["person"][zoo[kind]]) for kind in ("goat", "lamb")))
        self.matrix.draw()
        self._draw_person()

    def move(self) -> None:
        self.spread.move(threshold_lines(self.result.roc, self.state.point, element=hv.HLines))

    def settle(self) -> None:
        self._follow_page()
        self.matrix.settle()
        if self.state.person:
            self.person.settle()

    def select(self) -> None:
        person = self.state.person
        for plot in (self.spread, self.errors):
            plot.move(highlight(self.shown, person))
        self.zoo.move(*menagerie_marks(self.result.menagerie, person))
        self.matrix.settle()
        self._draw_person()
        if person:
            self.person.scroll_into_view()

    def table(self) -> pd.DataFrame:
        """A row per person, worst first unless sorted by name."""
        table = self.state.people().select_dtypes(exclude=bool)
        if self.state.order == "person":
            return table
        return table.sort_values([self.state.order, "genuine_mean"], ascending=[False, True])

    def _follow_page(self) -> None:
        """Draw anew only if the page now holds other people, or holds them in another order."""
        state = self.state
        table = self.table()
        self.answer("spread", table)
        self.answer("errors", worst_of(table.set_index("person").sort_index()))
        if page := self._page.value:
            table = table[(page - 1) * PAGE : page * PAGE]
        people = list(table["person"])
        if people == self.shown:
            self.errors.move(*person_errors_marks(table))
            return
        self.shown = people
        self.spread.draw(
            people_plot(self.result.index, state.point, people=people, selected=state.person)
        )
        self.errors.draw(person_errors_plot(table, selected=state.person))

    def _draw_person(self) -> None:
        self._card.visible = bool(self.state.person)
        if self._card.visible:
            self.person.draw()
            self._card.objects = self._card.objects or [self.person]

    def _tap_column(self, x: float, _y: float) -> None:
        self.tap_person(self.shown, x)

    def _tap_animal(self, x: float, y: float) -> None:
        places = menagerie_places(self.result.menagerie).set_index("person")
        means = places[["genuine_mean", "impostor_mean"]]
        extent = (means.max() - means.min()).replace(0, 1)
        distances = (((means - (x, y)) / extent) ** 2).sum(axis=1) ** 0.5
        if distances.min() < REACH:
            self.state.person = distances.idxmin()
