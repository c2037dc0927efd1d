"""Identification: is a probe's owner the best match among everyone who is enrolled?"""

import numpy as np
import pandas as pd

from ..constants import FLOOR_SCORE
from ..errors import InputError
from .index import select_attempts, split_models, weights_of


def cmc(scores: pd.DataFrame) -> pd.DataFrame:
    """The cumulative match characteristic: how often a probe's owner is among the best matches.

    A tie counts against the owner, and an unusable probe is never matched.

    Parameters
    ----------
    scores
        A score table with `claimed`, `actual`, `trial` and `score`, in which probes are scored both
        as their owner and as other people.

    Returns
    -------
    DataFrame
        A row for each `model` and `rank`, from 1 up. `rate` is the share of enrolled people's
        `n_probes` probes whose owner is among the `rank` best matches.

    Examples
    --------
    >>> evaluation.cmc(scores)["rank"].tolist()  # each fold enrols six people
    [1, 2, 3, 4, 5, 6]
    """
    curves = []
    for model, own in split_models(scores):
        if (curve := cmc_of_model(model, own)) is None:
            raise InputError(
                f"The scores of {model} give no ranks. That takes a `trial` column, and probes "
                "that are scored both as their owner and as other people."
            )
        curves.append(curve)
    return pd.concat(curves, ignore_index=True)


def cmc_of_model(model: str, scores: pd.DataFrame) -> pd.DataFrame | None:
    """One model's rows of `cmc`, if its scores give ranks."""
    if (found := _ranks(scores)) is None:
        return None
    ranks, gallery = found
    weights = weights_of(scores, select_attempts(scores)[0])
    hits = np.bincount(ranks, weights, minlength=gallery + 1)
    rates = hits[1:].cumsum() / hits.sum()
    curve = {"model": model, "rank": np.arange(1, gallery + 1), "rate": rates}
    return pd.DataFrame(curve).assign(n_probes=len(ranks))


def rank_1(scores: pd.DataFrame) -> float:
    """One model's first point of `cmc`, or NaN where there is none."""
    curve = cmc_of_model("", scores)
    return np.nan if curve is None else float(curve["rate"][0])


def _ranks(scores: pd.DataFrame) -> tuple[np.ndarray, int] | None:
    """Each genuine attempt's rank, 0 if it is unusable, and the most claims of any probe."""
    if "trial" not in scores:
        return None
    probe = np.zeros(len(scores), np.int64)
    for column in scores.columns.intersection(["fold", "actual", "trial"]):
        codes, distinct = pd.factorize(scores[column], use_na_sentinel=False)
        probe = probe * len(distinct) + codes
    is_genuine, score = select_attempts(scores)[0], scores["score"].to_numpy(float)
    genuine = pd.Index(probe[is_genuine])
    if not genuine.is_unique:
        return None
    owner, own_score = genuine.get_indexer(probe), score[is_genuine]
    owner, score = owner[owner >= 0], score[owner >= 0]
    if len(owner) == len(genuine):
        return None
    ranks = np.bincount(owner[score >= own_score[owner]], minlength=len(genuine))
    return np.where(own_score == FLOOR_SCORE, 0, ranks), int(np.bincount(owner).max())
