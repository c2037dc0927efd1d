"""What one browser tab is looking at. Every view follows this, and changes only this."""

import asyncio
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
import panel as pn
import param

from eegauth_lib import InputError, evaluation
from eegauth_lib.constants import FLOOR_SCORE
from eegauth_lib.evaluation.fusion import RULE_NAMES
from eegauth_lib.plots import OperatingPoint

from .parts.markup import sentences
from .results import BOTH_HANDS, Choice, Result, looks_inverted, result_of
from .sources import Catalogue, Source

VIEWS = ("Overview", "Threshold", "People", "Conditions", "Compare", "What matters")
FIXED, EQUAL_ERROR, TARGET_FAR, LEAST_COST, BY_HAND = "fixed", "eer", "far", "cost", "hand"
PRESETS = {
    "Fixed before testing": FIXED,
    "Equal error": EQUAL_ERROR,
    "Target FAR": TARGET_FAR,
    "Least cost": LEAST_COST,
    "By hand": BY_HAND,
}
RULES = {label: rule for rule, label in RULE_NAMES.items()} | {"Both hands": BOTH_HANDS}
ORDERS = {"Own EER": "eer", "Lock-outs": "frr", "Break-ins": "far", "Name": "person"}
GROUPINGS = {"Run": "run", "Day": "session", "Task": "task"}
MEASURES = {"Equal error (EER)": "eer", "Locked out (FRR)": "frr", "Let in (FAR)": "far"}
FILE_TYPES = {"PDF": "pdf", "SVG": "svg", "PNG, 600 dpi": "png"}
PRICES = ("impostor_share", "lockout_cost", "breakin_cost")
EVERYONE = {"(everyone)": ""}
CLOSEST = 5
UPLOADS_KEPT = 3
#: How long the threshold must rest before slower plots follow it.
SETTLE_SECONDS = 0.3
FAILED = "That update failed, so the scores were closed. The log has the details."


class Settings(param.Parameterized):
    """What a link holds, in the order in which to set it: each may reset those that follow."""

    source: param.Selector = param.Selector(label="Scores", check_on_set=True)
    model: param.Selector = param.Selector(check_on_set=True)
    flipped = param.Boolean(label="Lower scores are more alike")
    rule: param.Selector = param.Selector(objects=RULES)
    trials = param.Integer(1, bounds=(1, 30), label="Trials")
    person: param.Selector = param.Selector(objects=EVERYONE)
    view: param.Selector = param.Selector(objects=list(VIEWS))
    magnified = param.Boolean(label="Magnify the tails")
    order: param.Selector = param.Selector(objects=ORDERS, label="Sort by")
    page = param.Integer(1, bounds=(0, 10_000))  # of people; 0 shows them all
    everyone = param.Boolean(label="Show everyone")  # in the matrix
    grouping: param.Selector = param.Selector(objects=GROUPINGS, label="Split by")
    by = param.String()  # the column that makes the subgroups
    measure: param.Selector = param.Selector(objects=MEASURES)
    others = param.ListSelector([], check_on_set=True, label="Also compare with")
    target_far = param.Number(1.0, bounds=(0, 100), label="Target FAR (%)")
    impostor_share = param.Number(10.0, bounds=(0.001, 99.999), label="Impostors (%)")
    lockout_cost = param.Number(1.0, bounds=(0.001, 1e6), label="Lock-out cost")
    breakin_cost = param.Number(10.0, bounds=(0.001, 1e6), label="Break-in cost")
    preset: param.Selector = param.Selector(objects=PRESETS)
    threshold = param.Number()


class State(Settings):
    """The settings, and what follows from them. Until some scores open, there is no `result`."""

    file_type: param.Selector = param.Selector(objects=FILE_TYPES, label="Save plots as")
    result: "param.Parameter[Result]" = param.Parameter()
    point: "param.Parameter[OperatingPoint]" = param.Parameter()
    settled = param.Event()
    problem = param.String()
    busy = param.Boolean()

    def __init__(self, catalogue: Catalogue, source: str = "") -> None:
        super().__init__()
        self.catalogue = catalogue
        self._following = False
        self._opened = ""
        self._uploads: list[str] = []
        self._flips: dict[str, dict[str, bool]] = defaultdict(dict)  # by source and model
        self.param.source.default = first = catalogue.names[0]
        self.param.view.default = self.view = VIEWS[-1 if first in catalogue.sweep_of else 0]
        self._list_sources()
        self.source = source if source in catalogue.names else first
        self.select()
        watch = self.param.watch
        watch(self.select, ["source", "model", "flipped", "rule", "trials"])
        watch(self._follow, ["preset", "threshold", "target_far", *PRICES])
        watch(self.dismiss, "view")
        watch(self._settle, "point")

    @property
    def picked(self) -> float | None:
        """The threshold picked on the test scores, or None where the stored decisions count."""
        return None if self.preset == FIXED else self.threshold

    @property
    def points(self) -> dict[float | None, OperatingPoint]:
        """The fixed point, if there is one, and the present one, each under its `picked`."""
        fixed = self.result.fixed
        return ({None: fixed} if fixed else {}) | {self.picked: self.point}

    @property
    def costs(self) -> evaluation.Costs:
        return evaluation.Costs(self.impostor_share / 100, self.breakin_cost, self.lockout_cost)

    def errors(self) -> pd.DataFrame:
        """Each person's, by name."""
        return evaluation.per_person(self.result.index, self.picked).set_index("person")

    def people(self) -> pd.DataFrame:
        """The same with their unusable attempts, and their row of the menagerie."""
        genuine = self.result.index.genuine
        unusable = genuine.sum_by(genuine.claimed, genuine.per_pair - genuine.usable_totals[0])
        table = self.errors().assign(n_unusable=unusable.astype(int))
        return table.merge(self.result.menagerie, on="person")

    def closest(self, reverse: bool = False) -> pd.DataFrame:
        """All who got in as the person, or whom they got in as, and at least the closest few."""
        table = evaluation.closest_impostors(self.result.index, self.person, self.picked, reverse)
        return table[(table["accepted"] > 0) | (table.index < CLOSEST)]

    def labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table to save, with what it is of in columns that it lacks."""
        facts = {
            "scores": self.source,
            "model": self.model,
            "selected_person": self.person,
            "rule": self.result.choice.describe_rule(),
            **self.result.facts(self.picked),
        }
        return table.assign(**{name: fact for name, fact in facts.items() if name not in table})

    def remark(self, role: str = "selected") -> str:
        """The same in a line, for a saved plot. `role` says what the person is to the plot."""
        line = f"Data: {self.source}; model: {sentences.remark(self.result, self.picked)}"
        if self.person and self.view in VIEWS[:3]:  # the other views plot no person
            line += f"; {self.person} {role}"
        return line

    def is_flipped(self, name: str, source: Source, model: str) -> bool:
        """As it was last set for that model, or else as its scores look."""
        return self._flips[name].get(model, looks_inverted(source, model))

    def dismiss(self, *_: Any) -> None:
        self.problem = ""

    def select(self, *_: Any) -> None:
        """Open the scores that the settings name."""
        if self._following:
            return
        with self.param.update(busy=True), self._together():
            self.dismiss()
            try:
                self._open(self.catalogue.open(self.source))
                self._opened = self.source
            except InputError as error:
                self.problem = str(error)
                self.source = self._opened or self.source
            self._list_sources()

    def open_upload(self, name: str, source: Source) -> str | None:
        """Show scores that only this tab can see. Returns the upload that had to make way."""
        self._uploads.append(self.catalogue.add(name, source))
        self._list_sources()
        self.source = self._uploads[-1]
        if len(self._uploads) <= UPLOADS_KEPT:
            return None
        oldest = self._uploads.pop(0)
        del self.catalogue.entries[oldest]
        self._flips[oldest].clear()
        self._list_sources()
        return oldest

    @contextmanager
    def closing_on_failure(self) -> Iterator[None]:
        """An update that stops halfway would leave old figures beside new ones."""
        try:
            yield
        except Exception:
            self.param.update(result=None, problem=FAILED)
            raise

    @contextmanager
    def _together(self) -> Iterator[None]:
        """Views see the changes as one, and the state does not react to its own changes."""
        self._following = True
        try:
            with self.closing_on_failure(), param.parameterized.batch_call_watchers(self):
                yield
        finally:
            self._following = False

    def _list_sources(self) -> None:
        offered = self.catalogue.comparable(self.source)
        self.others = [name for name in self.others if name in offered]
        self.param.others.objects = offered
        self.param.source.objects = self.catalogue.names

    def _open(self, source: Source) -> None:
        before = self.result
        is_new = before is None or before.source is not source
        if is_new:
            self.param.model.objects = source.models
            self.param.model.default = first = source.models[0]
            self.model = self.model if self.model in source.models else first
            self.param.rule.default = self.rule = source.own_rule
            self.trials = 1
        if is_new or before.choice.model != self.model:
            self.flipped = self.is_flipped(self.source, source, self.model)
        self._flips[self.source][self.model] = self.flipped
        try:
            result = result_of(source, Choice(self.model, self.flipped, self.rule, self.trials))
        except InputError as error:
            self.param.update(problem=str(error), rule=source.own_rule, trials=1)
            result = result_of(source, Choice(self.model, self.flipped))
        self.result = result
        self.param.person.objects = EVERYONE | {name: name for name in result.people}
        if self.person not in result.people:
            self.person = ""
        # A threshold set by hand means nothing on another scale.
        if is_new or (self.preset == BY_HAND and before.choice.scale != result.choice.scale):
            self.preset = FIXED
        self._place_threshold()

    def _follow(self, *events: Any) -> None:
        if self.result and not self._following:
            with self._together():
                if any(event.name == "threshold" for event in events):
                    self.preset = BY_HAND
                self._place_threshold()

    def _place_threshold(self) -> None:
        result, roc = self.result, self.result.roc
        if self.preset == FIXED and result.fixed:
            self.threshold = float(np.median(result.fixed.thresholds))
        elif self.preset == TARGET_FAR:
            self.threshold = roc.threshold_at_far(self.target_far / 100)
        elif self.preset == LEAST_COST:
            self.threshold = self.costs.best_threshold(roc)
        elif self.preset == BY_HAND:  # even far to the left, an unusable attempt is never let in
            self.threshold = max(self.threshold, math.nextafter(FLOOR_SCORE, 0))
        else:
            self.preset = EQUAL_ERROR
            self.threshold = roc.eer_threshold
        self.point = result.point_at(self.picked)

    async def _settle(self, event: Any) -> None:
        await asyncio.sleep(SETTLE_SECONDS)
        if self.point is event.new:
            with_document(lambda: self.param.trigger("settled"))


def with_document(action: Callable[[], None]) -> None:
    """Do it on the server's next turn, under the lock that clicks on plots and timers lack."""
    pn.state.execute(action, schedule=True)
