"""Everyone side by side, the menagerie, and the way to one person."""

import holoviews as hv
import pandas as pd
import panel as pn

from eegauth_lib.plots import menagerie_plot, people_plot, person_errors_plot
from eegauth_lib.plots.people import menagerie_marks, menagerie_places, person_errors_marks
from eegauth_lib.plots.scores import threshold_lines
from eegauth_lib.plots.style import highlight

from ..parts.components import card, column, control, row, styled
from ..parts.plot_pane import LivePlot
from ..state import State
from .matrix import Matrix
from .person import Person
from .view import View

#: People on one page of the side-by-side plots.
PAGE = 40
#: A click picks a person on the menagerie within this share of the plot's extent.
REACH = 0.06


class People(View):
    needs_names = True

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.spread = LivePlot(state, "people", 240, self._tap_column)
        self.errors = LivePlot(state, "errors", 300, self._tap_column)
        self.zoo = LivePlot(state, "menagerie", 300, self._tap_animal)
        self.matrix, self.person = Matrix(state), Person(state)
        self._card = column(visible=False)  # which gets the person's when there first is one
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
            self._card,
            row(
                card(
                    "The menagerie",
                    "Doves' own scores are high and their impostors' low; worms are the opposite. "
                    "Both are high for chameleons, and low for phantoms. Goats score lowest as "
                    "themselves, lambs' impostors highest, and wolves highest as others. The rest "
                    "are sheep. These are ranks of usable scores, and not error rates.",
                    self.zoo,
                ),
                card(
                    "Everyone's errors",
                    "How often each person is locked out, and how often others get in as them.",
                    self.errors,
                    tools=(self.download("people", self.table),),
                ),
            ),
            self.matrix,
        )
        self.gradual = self.layout, 2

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
        self.matrix.draw()
        self._draw_person()

    def move(self) -> None:
        state = self.state
        self.spread.move(threshold_lines(state.result.roc, state.point, element=hv.HLines))

    def settle(self) -> None:
        self._follow_page()
        self.matrix.settle()
        if self.state.person:
            self.person.settle()

    def select(self) -> None:
        person = self.state.person
        for plot in (self.spread, self.errors):
            plot.move(highlight(self.shown, person))
        self.zoo.move(*menagerie_marks(self.state.result.menagerie, person))
        self.matrix.settle()
        self._draw_person()
        if person:
            self.person.scroll_to()

    def _draw_person(self) -> None:
        self._card.visible = bool(self.state.person)
        if self.state.person:
            self.person.draw()
            if not self._card.objects:
                self._card.objects = [self.person.layout]

    def table(self) -> pd.DataFrame:
        """A row per person, worst first unless sorted by name."""
        zoo = self.state.result.menagerie.select_dtypes(exclude=bool)
        table, order = self.state.per_person().merge(zoo, on="person"), self.state.order
        if order == "person":
            return table
        return table.sort_values([order, "genuine_mean"], ascending=[False, True])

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

    def _tap_column(self, x: float, _y: float) -> None:
        if 0 <= round(x) < len(self.shown):
            self.state.person = self.shown[round(x)]

    def _tap_animal(self, x: float, y: float) -> None:
        means = menagerie_places(self.state.result.menagerie).set_index("person")[
            ["genuine_mean", "impostor_mean"]
        ]
        extent = (means.max() - means.min()).replace(0, 1)
        distance = (((means - (x, y)) / extent) ** 2).sum(axis=1, skipna=False) ** 0.5
        if distance.min() < REACH:
            self.state.person = distance.idxmin()
