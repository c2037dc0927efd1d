"""Differences between models, judged on the same resamples of people."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import ndtri

from .bootstrap import Bootstrap, standard_error
from .index import ScoreIndex, index_models
from .intervals import CONFIDENCE

COLUMNS = ["first", "second", "measure", "difference", "low", "high", "distinguishable"]


def compare(
    scores: pd.DataFrame | Mapping[str, ScoreIndex], *, resamples: int = 1000, seed: int = 0
) -> pd.DataFrame:
    """First minus second, with a 95% interval, for each pair of models and each measure.

    The measures are "eer" and, where both models store decisions, "far" and "frr". People of the
    same name are drawn together, so what makes a person hard for both models cancels.
    `distinguishable` says whether the interval excludes 0.
    """
    indexes = index_models(scores) if isinstance(scores, pd.DataFrame) else scores
    people = pd.Index(sorted({name for i in indexes.values() for name in i.people}, key=str))
    bootstraps = {
        model: Bootstrap(index, resamples=resamples, seed=seed, people=people)
        for model, index in indexes.items()
    }
    measures = {model: _measures(bootstrap) for model, bootstrap in bootstraps.items()}
    rows = []
    for first, second in combinations(indexes, 2):
        n_people = min(bootstraps[first].genuine_people, bootstraps[second].genuine_people)
        for measure in filter(measures[second].__contains__, measures[first]):
            value, resampled = measures[first][measure]
            other, other_resampled = measures[second][measure]
            error = standard_error(resampled - other_resampled, n_people)
            difference, margin = value - other, ndtri((1 + CONFIDENCE) / 2) * error
            low, high = max(difference - margin, -1), min(difference + margin, 1)
            rows.append((first, second, measure, difference, low, high, low > 0 or high < 0))
    return pd.DataFrame(rows, columns=COLUMNS)


def _measures(bootstrap: Bootstrap) -> dict[str, tuple[float, np.ndarray]]:
    """Each measure's value, and its value in every resample."""
    measures = {"eer": (bootstrap.index.roc.eer, bootstrap.resampled_eers)}
    if bootstrap.index.has_decisions:
        rates, (fars, frrs) = bootstrap.rates(), bootstrap.resampled_rates()
        measures |= {"far": (rates.far.value, fars), "frr": (rates.frr.value, frrs)}
    return measures
