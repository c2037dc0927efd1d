"""One model's decisions under one rule, indexed once and shared by all browser tabs."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from eegauth_lib import InputError, evaluation
from eegauth_lib.evaluation.fusion import POOLED, lengths_in, of_length
from eegauth_lib.evaluation.index import has_both_kinds
from eegauth_lib.evaluation.score_files import flip
from eegauth_lib.plots import OperatingPoint

from .sources import Source

BOTH_HANDS, ONE_HAND = "both-hands", "one-hand"
TRIAL_COUNTS = (1, 2, 3, 5, 8)
FIXED = "fixed before testing"
PICKED = "picked on test scores"


class Choice(NamedTuple):
    """Which scores of a source to look at."""

    model: str
    flipped: bool = False
    rule: str = "mean"
    trials: int = 1

    @property
    def is_fused(self) -> bool:
        return self.trials > 1 or self.rule in (BOTH_HANDS, ONE_HAND)

    @property
    def is_pooled(self) -> bool:
        return self.rule == POOLED and self.is_fused

    @property
    def scale(self) -> tuple[str, bool, int]:
        """Choices that agree in this can share a threshold. Pooled trials have their own."""
        return self.model, self.flipped, self.trials if self.is_pooled else 1

    def describe_rule(self) -> str:
        if not self.is_fused:
            return "one trial"
        return {
            BOTH_HANDS: "both hands must pass",
            ONE_HAND: "one trial of a pair",
            POOLED: f"{self.trials} trials pooled",
            "mean": f"mean of {self.trials} trials",
            "all": f"all of {self.trials} trials must pass",
            "k-of-n": f"{self.trials // 2 + 1} of {self.trials} trials must pass",
        }[self.rule]


class Result:
    """The decisions that a `Choice` makes of a source's scores."""

    def __init__(self, source: Source, choice: Choice) -> None:
        self.source = source
        self.choice = choice
        self._fused = self._fuse() if choice.is_fused else None
        rows = self.decisions()
        self.index = evaluation.ScoreIndex(rows)
        self.roc = self.index.roc
        self.inverted = self.roc.looks_inverted
        self.people = [str(name) for name in self.index.people if self.index.has_names]
        self.bootstrap = evaluation.Bootstrap(self.index, seed=source.seed)
        #: The decisions at the thresholds fixed before testing, if the scores came with any.
        self.fixed = OperatingPoint.stored(rows) if self.index.has_decisions else None

    def decisions(self) -> pd.DataFrame:
        return self.single_trials() if self._fused is None else self._fused

    def single_trials(self) -> pd.DataFrame:
        """The model's rows. They are not kept, since that would double the memory needed."""
        rows = self._own(self.source.scores)
        return flip(rows) if self.choice.flipped else rows

    def stored_decisions(self) -> pd.DataFrame:
        """The model's rows of the study's `decisions`; empty if there are none."""
        return self._own(self.source.decisions)

    def point_at(self, picked: float | None) -> OperatingPoint:
        """The errors at a threshold, or for None at those fixed before testing."""
        if picked is None:
            return self.fixed  # type: ignore[return-value]
        return OperatingPoint.at(self.roc, picked)

    def roc_of(self, person: str) -> evaluation.Roc | None:
        return self.index.person_roc(person) if person in self.people else None

    def eer_of(self, person: str) -> float:
        roc = self.roc_of(person)
        return roc.eer if roc else np.nan

    def facts(self, picked: float | None) -> dict[str, object]:
        """What a saved table says of the scores."""
        at = self.threshold_facts(picked)
        return {"negated": self.choice.flipped, **at, "simulated": self.source.simulated}

    def threshold_facts(self, picked: float | None) -> dict[str, object]:
        """For a saved table: the threshold that it is at, or a study's several."""
        if picked is not None:
            return {"threshold": picked, "threshold_origin": PICKED}
        if not self.fixed:
            return {"threshold": "", "threshold_origin": ""}
        values = self.fixed.thresholds
        several = "by fold: " if self.source.protocol else "several: "
        shown = values[0] if len(values) == 1 else several + " ".join(map("{:.6g}".format, values))
        return {"threshold": shown, "threshold_origin": FIXED}

    @property
    def one_trial(self) -> "Result":
        return result_of(self.source, self.choice._replace(rule="mean", trials=1))

    @cached_property
    def one_hand(self) -> "Result":
        """The single trials that the rule of both hands decides on."""
        return Result(self.source, self.choice._replace(rule=ONE_HAND))

    @cached_property
    def durations(self) -> pd.DataFrame:
        return evaluation.error_by_duration(
            self.single_trials(),
            self.source.trial_seconds or 1,
            TRIAL_COUNTS,
            decisions=self.stored_decisions(),
        )

    @cached_property
    def menagerie(self) -> pd.DataFrame:
        return evaluation.menagerie(self.index)

    def _own(self, rows: pd.DataFrame) -> pd.DataFrame:
        if rows.empty or len(self.source.models) == 1:
            return rows
        return rows[rows["model"] == self.choice.model]

    def _fuse(self) -> pd.DataFrame:
        model, _, rule, trials = self.choice
        if rule == POOLED:
            return _pooled(self.stored_decisions(), trials)
        rows = self.single_trials()
        if rule == ONE_HAND:
            return evaluation.paired_hands(rows)
        if rule == BOTH_HANDS:
            fused = evaluation.both_hands(rows)
            needs: object = "left-fist and right-fist"
        else:
            fused = evaluation.fuse(rows, trials, rule)
            needs = trials
        if not has_both_kinds(fused):
            raise InputError(
                f"The rule “{self.choice.describe_rule()}” needs {needs} trials in one recording, "
                f"and the scores of {model} have too few. Decisions are on single trials."
            )
        return fused


def result_of(source: Source, choice: Choice) -> Result:
    """The source keeps its results on single trials, and those under the latest other rule."""
    kept = source.results
    if not choice.is_fused:
        choice = Choice(choice.model, choice.flipped)
    if choice not in kept:
        for earlier in list(kept):
            is_other_rule = (earlier.rule, earlier.trials) != (choice.rule, choice.trials)
            if choice.is_fused and earlier.is_fused and is_other_rule:
                del kept[earlier]
        kept[choice] = Result(source, choice)
    return kept[choice]


def looks_inverted(source: Source, model: str) -> bool:
    """Whether a score file seems to hold distances. A study's scores never do."""
    if source.holds_distances is None:
        return result_of(source, Choice(model)).inverted
    return source.holds_distances


def _pooled(stored: pd.DataFrame, n_trials: int) -> pd.DataFrame:
    if stored.empty:
        raise InputError(
            "Pooling the evidence takes the model itself, and these scores came without such "
            "decisions. Choose another rule, or run the study again."
        )
    lengths = [n for n in lengths_in(stored) if has_both_kinds(of_length(stored, n))]
    if n_trials not in lengths:
        raise InputError(
            f"This study has no pooled decisions from {n_trials} trials. Choose from "
            f"{', '.join(map(str, [1, *lengths]))}. Decisions are on single trials."
        )
    return of_length(stored, n_trials)
