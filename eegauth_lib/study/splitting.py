"""Split: which trials enrol and which probe, in each fold."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..datasets.ordering import some
from ..errors import InputError
from ..evaluation import protocols
from ..evaluation.own_folds import gaps_of, on_timeline
from ..evaluation.protocols import Fold
from ..preprocessing import Trials
from .settings import Settings


@dataclass(frozen=True, eq=False)
class Division:
    """Folds over `Trials.timeline`, and what lies between each person's enrolment and probes."""

    timeline: pd.DataFrame
    folds: list[Fold]
    gaps: dict[str, str]
    shares_signal: bool = False


def split(trials: Trials, overlaps: pd.DataFrame, settings: Settings) -> Division:
    """The protocol's folds, or the user's. `overlaps` are the pairs of trials that share signal."""
    timeline, seconds = trials.timeline(), trials.preprocessing.trial_seconds
    if settings.folds is None:
        folds = protocols.split(timeline, settings.protocol, settings.seed, seconds)
        gaps = protocols.gaps(timeline, settings.protocol)
    else:
        folds = on_timeline(settings.folds, timeline)
        gaps = gaps_of(folds, timeline)
    leaking = _overlapping_across(folds, overlaps, timeline)
    if leaking and not settings.allow_overlap:
        raise InputError(
            f"The trials of {some(leaking)} overlap, which would put identical signal into "
            "enrolment and probes. Cut trials that do not overlap, or keep them on one side."
        )
    return Division(timeline, folds, gaps, bool(leaking))


def _overlapping_across(
    folds: list[Fold], overlaps: pd.DataFrame, timeline: pd.DataFrame
) -> list[str]:
    """Sliding windows may overlap one another, but not across a split. Returns their recordings."""
    rows, ends, leaking = timeline["row"].to_numpy(), overlaps[["first", "second"]], []
    for fold in folds:
        learnt, probes = rows[np.r_[fold.train, fold.join]], rows[fold.probes]
        leaking += list(
            ends["first"][ends.isin(learnt).any(axis=1) & ends.isin(probes).any(axis=1)]
        )
    return list(timeline.loc[timeline["row"].isin(leaking), "recording"].unique())
