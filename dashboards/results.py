"""One model's decisions under one rule, indexed once and shared by all browser tabs."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from eegauth_lib import InputError, evaluation
from eegauth_lib.evaluation.fusion import POOLED, lengths_in, of_length
from eegauth_lib.evaluation.score_files import flip
from eegauth_lib.plots import OperatingPoint

from .sources import Source

BOTH_HANDS, ONE_HAND = "both-hands", "one-hand"
TRIAL_COUNTS = (1, 2, 3, 5, 8)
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
    def __init__(self, source: Source, choice: Choice) -> None:
        self.source, self.choice = source, choice
        rows = self.single_trials()
        if choice.is_fused:
            rows = self._pooled() if choice.rule == POOLED else _fuse(rows, choice)
        self._fused = rows if choice.is_fused else None
        self.index = evaluation.ScoreIndex(rows)
        self.roc = self.index.roc
        self.bootstrap = evaluation.Bootstrap(self.index, seed=source.seed)
        #: The decisions at the thresholds fixed before testing, if the scores came with any.
        self.fixed = OperatingPoint.stored(rows) if self.index.has_decisions else None

    def single_trials(self) -> pd.DataFrame:
        """The model's rows. They are not kept, since that would double the memory needed."""
        rows = self.source.scores
        if len(self.source.models) > 1:
            rows = rows[rows["model"] == self.choice.model]
        return flip(rows) if self.choice.flipped else rows

    def stored_decisions(self) -> pd.DataFrame:
        """The model's rows of the study's `decisions`; empty if there are none."""
        rows = self.source.decisions
        return rows[rows["model"] == self.choice.model] if len(rows) else rows

    def _pooled(self) -> pd.DataFrame:
        if (stored := self.stored_decisions()).empty:
            raise InputError(
                "Pooling the evidence takes the model itself, and these scores came without such "
                "decisions. Choose another rule, or run the study again."
            )
        lengths = [n for n in lengths_in(stored) if _has_both_kinds(of_length(stored, n))]
        if self.choice.trials not in lengths:
            raise InputError(
                f"This study has no pooled decisions from {self.choice.trials} trials. Choose from "
                f"{', '.join(map(str, [1, *lengths]))}. Decisions are on single trials."
            )
        return of_length(stored, self.choice.trials)

    def decisions(self) -> pd.DataFrame:
        return self.single_trials() if self._fused is None else self._fused

    def claims(self, person: str) -> pd.DataFrame:
        """The genuine and the impostors' rows that claim a person."""
        rows = self.decisions()
        return rows[
            (rows["claimed"] == person).to_numpy()
            & np.logical_or(*evaluation.select_attempts(rows))
        ]

    def threshold_facts(self, picked: float | None) -> dict[str, object]:
        """For a saved table: the threshold that it is at, or a study's several."""
        if picked is not None:
            return {"threshold": picked, "threshold_origin": PICKED}
        if not self.fixed:
            return {"threshold": "", "threshold_origin": ""}
        values = self.fixed.thresholds.tolist()
        several = "by fold" if self.source.protocol else "several"
        listed = " ".join(f"{value:.6g}" for value in values)
        shown = values[0] if len(values) == 1 else f"{several}: {listed}"
        return {"threshold": shown, "threshold_origin": "fixed before testing"}

    @cached_property
    def durations(self) -> pd.DataFrame:
        return evaluation.error_by_duration(
            self.single_trials(),
            self.source.trial_seconds or 1,
            TRIAL_COUNTS,
            decisions=self.stored_decisions(),
        )

    @cached_property
    def one_hand(self) -> "Result":
        """The single trials that the rule of both hands decides on."""
        return Result(self.source, self.choice._replace(rule=ONE_HAND))

    @cached_property
    def menagerie(self) -> pd.DataFrame:
        return evaluation.menagerie(self.index)

    @cached_property
    def inverted(self) -> bool:
        return self.roc.looks_inverted


def result_of(source: Source, choice: Choice) -> Result:
    """The source keeps its results on single trials, and those under the latest other rule."""
    kept = source.results
    if not choice.is_fused:
        choice = Choice(choice.model, choice.flipped)
    if choice not in kept:
        for earlier in list(kept) if choice.is_fused else ():
            if earlier.is_fused and (earlier.rule, earlier.trials) != (choice.rule, choice.trials):
                del kept[earlier]
        kept[choice] = Result(source, choice)
    return kept[choice]


def looks_inverted(source: Source, model: str) -> bool:
    """Whether a score file seems to hold distances. A study's scores never do."""
    if source.holds_distances is None:
        return result_of(source, Choice(model)).inverted
    return source.holds_distances


def _has_both_kinds(rows: pd.DataFrame) -> bool:
    return all(attempts.any() for attempts in evaluation.select_attempts(rows))


def _fuse(rows: pd.DataFrame, choice: Choice) -> pd.DataFrame:
    if choice.rule == ONE_HAND:
        return evaluation.paired_hands(rows)
    if choice.rule == BOTH_HANDS:
        fused, needs = evaluation.both_hands(rows), "left-fist and right-fist trials"
    else:
        fused = evaluation.fuse(rows, choice.trials, choice.rule)
        needs = f"{choice.trials} trials"
    if not _has_both_kinds(fused):
        raise InputError(
            f"The rule “{choice.describe_rule()}” needs {needs} in one recording, and the scores "
            f"of {choice.model} have too few. Decisions are on single trials."
        )
    return fused
