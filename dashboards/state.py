"""What one browser tab is looking at. Every view follows this, and changes only this."""

import asyncio
import math
import textwrap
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

from .results import BOTH_HANDS, PICKED, Choice, Result, looks_inverted, result_of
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
EVERYONE = {"(everyone)": ""}
CLOSEST = 5
UPLOADS_KEPT = 3
#: How long the threshold must rest before slower plots follow it.
SETTLE_SECONDS = 0.3
FAILED = "That update failed, so the scores were closed. The log has the details."


class State(param.Parameterized):
    view: param.Selector = param.Selector(objects=list(VIEWS))
    source: param.Selector = param.Selector(label="Scores", check_on_set=True)
    model: param.Selector = param.Selector(check_on_set=True)
    flipped = param.Boolean(label="Lower scores are more alike")
    rule: param.Selector = param.Selector(objects=RULES)
    trials = param.Integer(1, bounds=(1, 30), label="Trials per decision")
    person: param.Selector = param.Selector(objects=EVERYONE)
    preset: param.Selector = param.Selector(objects=PRESETS)
    threshold = param.Number(0.0)
    target_far = param.Number(1.0, bounds=(0, 100), step=0.1, label="Target FAR (%)")
    impostor_share = param.Number(10.0, bounds=(0.001, 99.999), step=1, label="Impostors (%)")
    lockout_cost = param.Number(1.0, bounds=(0.001, 1e6), step=1, label="Lock-out cost")
    breakin_cost = param.Number(10.0, bounds=(0.001, 1e6), step=1, label="Break-in cost")
    magnified = param.Boolean(label="Magnify the tails")
    order: param.Selector = param.Selector(objects=ORDERS, label="Sort by")
    page = param.Integer(1, bounds=(0, None))  # of people; 0 shows them all
    grouping: param.Selector = param.Selector(objects=GROUPINGS, label="Split by")
    everyone = param.Boolean(label="Show everyone")  # in the matrix
    by = param.String(label="Group by")
    measure: param.Selector = param.Selector(objects=MEASURES)
    file_type: param.Selector = param.Selector(objects=FILE_TYPES, label="Save plots as")
    others = param.ListSelector([], objects=[], label="Also compare with")

    # What follows from the above. Until some scores open there is no result, and no view.
    result: "param.Parameter[Result]" = param.Parameter()
    point: "param.Parameter[OperatingPoint]" = param.Parameter()
    settled = param.Event()
    problem = param.String()
    busy = param.Boolean()

    def __init__(self, catalogue: Catalogue, source: str | None = None) -> None:
        super().__init__()
        self.catalogue, self._following, self._opened = catalogue, False, ""
        self._uploads: list[str] = []
        self._flips: dict[tuple[str, str], bool] = {}  # by source and model
        self.view = self.first_view
        self._list_sources()
        self.source = source if source in catalogue.names else catalogue.names[0]
        self.select()
        self.param.watch(self.select, ["source", "model", "flipped", "rule", "trials"])
        self.param.watch(
            self._place, ["preset", "target_far", "impostor_share", "lockout_cost", "breakin_cost"]
        )
        self.param.watch(lambda _: setattr(self, "problem", ""), "view")
        self.param.watch(self._move, "threshold")
        self.param.watch(self._settle, "point")

    @property
    def first_view(self) -> str:
        return VIEWS[-1 if self.catalogue.is_of_a_sweep(self.catalogue.names[0]) else 0]

    @property
    def picked(self) -> float | None:
        """The threshold picked on the test scores, or None where the stored decisions count."""
        return None if self.preset == FIXED else self.threshold

    @property
    def costs(self) -> evaluation.Costs:
        return evaluation.Costs(self.impostor_share / 100, self.breakin_cost, self.lockout_cost)

    def per_person(self) -> pd.DataFrame:
        genuine = self.result.index.genuine
        unusable = genuine.sum_by(genuine.claimed, genuine.per_pair - genuine.usable_totals[0])
        table = evaluation.per_person(self.result.index, self.picked)
        return table.assign(n_unusable=unusable.astype(int))

    def closest(self, reverse: bool = False) -> pd.DataFrame:
        """All who got in as the person, or whom they got in as, and at least the closest few."""
        table = evaluation.closest_impostors(self.result.index, self.person, self.picked, reverse)
        return table[(table["accepted"] > 0) | (table.index < CLOSEST)]

    def labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table to save, with what it is of in columns that it lacks."""
        result = self.result
        facts = {
            "scores": self.source,
            "model": result.choice.model,
            "selected_person": self.person,
            "rule": result.choice.describe_rule(),
            "negated": result.choice.flipped,
            **result.threshold_facts(self.picked),
            "simulated": result.source.simulated,
        }
        return table.assign(**{name: fact for name, fact in facts.items() if name not in table})

    def remark(self) -> str:
        """The same in a line, for a saved plot."""
        choice = self.result.choice
        parts = {
            choice.model: True,
            "simulated data": self.result.source.simulated,
            choice.describe_rule(): choice.is_fused,
            f"threshold {PICKED}": self.picked is not None,
        }
        return textwrap.fill("; ".join(part for part, applies in parts.items() if applies), 48)

    def is_flipped(self, name: str, source: Source, model: str) -> bool:
        """As it was last set for that model, or else as its scores look."""
        chosen = self._flips.get((name, model))
        return looks_inverted(source, model) if chosen is None else chosen

    def open_upload(self, name: str, source: Source) -> str | None:
        """Show scores that only this tab can see. Returns the upload that had to make way."""
        self._uploads.append(self.catalogue.add(name, source))
        self._list_sources()
        self.source = self._uploads[-1]
        if len(self._uploads) <= UPLOADS_KEPT:
            return None
        oldest = self._uploads.pop(0)
        self.catalogue.remove(oldest)
        self._flips = {key: flip for key, flip in self._flips.items() if key[0] != oldest}
        self._list_sources()
        return oldest

    def _list_sources(self) -> None:
        names = self.catalogue.names
        others = self.catalogue.comparable(self.source)
        self.others = [name for name in self.others if name in others]
        for parameter, offered in ((self.param.source, names), (self.param.others, others)):
            if list(parameter.objects) != offered:
                parameter.objects = offered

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

    def select(self, *_: Any) -> None:
        """Open the scores that the settings name."""
        if self._following:
            return
        with self.param.update(busy=True), self._together():
            self.problem = ""
            try:
                self._show(self._choose(self.catalogue.open(self.source)))
                self._opened = self.source
            except InputError as error:
                self.problem = str(error)
                self.source = self._opened or self.source
            self._list_sources()

    def _choose(self, source: Source) -> Result:
        before = self.result
        if before is None or before.source is not source:
            self.param.model.objects = source.models
            self.model = self.model if self.model in source.models else source.models[0]
            self.rule, self.trials = source.own_rule, 1
        if before is None or (before.source, before.choice.model) != (source, self.model):
            self.flipped = self.is_flipped(self.source, source, self.model)
        self._flips[self.source, self.model] = self.flipped
        try:
            return result_of(source, Choice(self.model, self.flipped, self.rule, self.trials))
        except InputError as error:
            self.problem, self.rule, self.trials = str(error), source.own_rule, 1
            return result_of(source, Choice(self.model, self.flipped))

    def _show(self, result: Result) -> None:
        before, self.result = self.result, result
        people = [str(person) for person in result.index.people if result.index.has_names]
        self.param.person.objects = EVERYONE | dict(zip(people, people, strict=True))
        self.person = self.person if self.person in people else ""
        is_new = before is None or before.source is not result.source
        # A threshold set by hand means nothing on another scale.
        if is_new or (self.preset == BY_HAND and before.choice.scale != result.choice.scale):
            self.preset = FIXED
        self._apply_preset()

    def _place(self, *_: Any) -> None:
        if not self._following and self.result:
            with self._together():
                self._apply_preset()

    def _move(self, *_: Any) -> None:
        if not self._following and self.result:
            with self._together():
                self.preset = BY_HAND
                self._apply_preset()

    def _apply_preset(self) -> None:
        roc, fixed = self.result.roc, self.result.fixed
        if self.preset == FIXED:
            if fixed:
                self.threshold, self.point = float(np.median(fixed.thresholds)), fixed
                return
            self.preset = EQUAL_ERROR
        if self.preset == TARGET_FAR:
            self.threshold = roc.threshold_at_far(self.target_far / 100)
        elif self.preset == LEAST_COST:
            self.threshold = self.costs.best_threshold(roc)
        elif self.preset == EQUAL_ERROR:
            self.threshold = roc.eer_threshold
        else:  # even far to the left, an unusable attempt is never let in
            self.threshold = max(self.threshold, math.nextafter(FLOOR_SCORE, 0))
        self.point = OperatingPoint.at(roc, self.threshold)

    async def _settle(self, event: Any) -> None:
        await asyncio.sleep(SETTLE_SECONDS)
        if self.point is event.new:
            with_document(lambda: self.param.trigger("settled"))


def with_document(action: Callable[[], None]) -> None:
    """Do it on the server's next turn, under the lock that clicks on plots and timers lack."""
    pn.state.execute(action, schedule=True)
