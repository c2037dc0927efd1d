"""Differences between models, judged on the same resamples of people."""

from collections.abc import Mapping
from functools import cache
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtr, stdtrit

from ..errors import InputError
from .bootstrap import Bootstrap, standard_error
from .index import ScoreIndex, index_models
from .intervals import CONFIDENCE

COLUMNS = ["first", "second", "measure", "difference", "low", "high", "distinguishable", "p_value"]
#: A difference counts as real if its adjusted p is under this.
SIGNIFICANT = 0.05


def compare(
    scores: pd.DataFrame | Mapping[str, ScoreIndex | Bootstrap],
    *,
    against: str | None = None,
    resamples: int = 1000,
    seed: int = 0,
) -> pd.DataFrame:
    """The difference between each pair of models, with a 95% interval and a p-value.

    People of the same name are drawn together, so what makes a person hard for both models cancels.

    Parameters
    ----------
    scores
        A score table with several values of `model`, or each model's `ScoreIndex` or `Bootstrap` by
        name.
    against
        A model's name. The only pairs are then those of each other model with that one.
    resamples, seed
        How many times `Bootstrap` draws the people, and the seed of those draws.

    Returns
    -------
    DataFrame
        A row for each pair (`first`, `second`) and `measure`: "eer" and, where both models store
        decisions, "far" and "frr". `difference` is first minus second, from `low` to `high`. That
        interval and `p_value` are the pair's alone. `p_adjusted` is corrected for the number of
        pairs, and `distinguishable` says whether it is under 0.05.

    Examples
    --------
    >>> index = evaluation.ScoreIndex(scores)
    >>> table = evaluation.compare({"one": index, "its twin": index})
    >>> table["measure"].tolist(), table["difference"].tolist()
    (['eer', 'far', 'frr'], [0.0, 0.0, 0.0])
    """
    given: Mapping[str, Any] = index_models(scores) if isinstance(scores, pd.DataFrame) else scores
    indexes = {model: getattr(each, "index", each) for model, each in given.items()}
    if against is not None and against not in indexes:
        raise InputError(f"There is no model {against!r}. Choose from {list(indexes)}.")

    @cache
    def resample(model: str, people: tuple[object, ...]) -> Bootstrap:
        if getattr(given[model], "drawn_from", None) == (people, resamples, seed):
            return given[model]
        return Bootstrap(indexes[model], resamples=resamples, seed=seed, people=pd.Index(people))

    rows = []
    pairs = [(model, against) for model in indexes if model != against] if against else None
    for first, second in combinations(indexes, 2) if pairs is None else pairs:
        people = tuple(sorted({*indexes[first].people, *indexes[second].people}, key=str))
        one, other = resample(first, people), resample(second, people)
        n_people, theirs = min(one.genuine_people, other.genuine_people), _measures(other)
        for measure, (value, resampled) in _measures(one).items():
            if measure in theirs:
                error = standard_error(resampled - theirs[measure][1], n_people)
                test = _test(value - theirs[measure][0], error, n_people)
                rows.append({"first": first, "second": second, "measure": measure, **test})
    return with_adjusted_p(pd.DataFrame(rows, columns=COLUMNS))


def with_adjusted_p(table: pd.DataFrame) -> pd.DataFrame:
    """Holm's correction within each measure: of m values, the k-th least counts m - k + 1 times."""
    ordered = table.sort_values("p_value", kind="stable")
    times = ordered.groupby("measure").cumcount(ascending=False) + 1
    adjusted = (times * ordered["p_value"].astype(float)).groupby(ordered["measure"]).cummax()
    return table.assign(p_adjusted=adjusted.clip(upper=1), distinguishable=adjusted < SIGNIFICANT)


def _test(difference: float, error: float, n_people: int) -> dict[str, float]:
    """Student's t. The `error` is already widened for few people, so that 1.96 of it is 95%."""
    quantile = (1 + CONFIDENCE) / 2
    margin = ndtri(quantile) * error
    p_value = 1.0
    if difference and np.isfinite(margin):
        t = abs(difference) / margin * stdtrit(n_people - 1, quantile) if margin else np.inf
        p_value = float(2 * stdtr(n_people - 1, -t))
    return {
        "difference": difference,
        "low": max(difference - margin, -1),
        "high": min(difference + margin, 1),
        "p_value": p_value,
    }


def _measures(bootstrap: Bootstrap) -> dict[str, tuple[float, np.ndarray]]:
    """Each measure's value, and its value in every resample."""
    measures = {"eer": (bootstrap.index.roc.eer, bootstrap.resampled_eers)}
    if bootstrap.index.has_decisions:
        rates, (fars, frrs) = bootstrap.rates(), bootstrap.resampled_rates()
        measures |= {"far": (rates.far.value, fars), "frr": (rates.frr.value, frrs)}
    return measures
