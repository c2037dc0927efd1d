"""Pairs of names that look like one person."""

import numpy as np
import pandas as pd

from ..constants import FLOOR_SCORE
from .index import ScoreIndex

#: Each must get this share of the way from the other's typical impostor to the other themselves,
LEAST_SHARE = 0.75
#: which is this much further than most people's nearest look-alike gets,
LEAST_LEAD = 0.35
#: and stand this many robust standard deviations above that impostor.
LEAST_DEVIATIONS = 2
#: A model with a higher EER confuses so many people that a pair means nothing.
MOST_EER = 0.25


def likely_aliases(scores: pd.DataFrame) -> list[tuple[str, str]]:
    """Pairs of names that may be one person.

    Each of a pair passes for the other about as well as they do for themselves, and far better
    than anyone else does. A model with an EER over 25% names nobody.

    Parameters
    ----------
    scores
        One model's score table, with `fold`, `claimed`, `actual` and `score`.

    Returns
    -------
    list of (str, str)
        The pairs, the most alike first.

    Examples
    --------
    >>> evaluation.likely_aliases(scores)
    []
    """
    usable = scores.loc[scores["score"] > FLOOR_SCORE, ["fold", "claimed", "actual", "score"]]
    typical = usable.groupby(["fold", "claimed", "actual"], observed=True)["score"].median()
    pairs = typical.reset_index().astype({"claimed": str, "actual": str})
    is_own, claim = pairs["claimed"] == pairs["actual"], [pairs["fold"], pairs["claimed"]]
    own = pairs["score"].where(is_own).groupby(claim).transform("max")
    others = pairs["score"].mask(is_own)
    usual = others.groupby(claim).transform("median")
    spread = 1.48 * (others - usual).abs().groupby(pairs["fold"]).transform("median")
    pairs["share"] = (others - usual) / (own - usual).where(own > usual)
    pairs["deviations"] = (others - usual) / spread

    means = pairs.groupby(["claimed", "actual"])[["share", "deviations"]].mean()
    both = np.minimum(means, means.reindex(means.index.swaplevel()).to_numpy())
    share = both["share"].clip(upper=1)
    nearest = share.groupby("claimed").max().quantile(0.5, "lower")
    is_alike = (share >= LEAST_SHARE) & (share >= nearest + LEAST_LEAD)
    found = both[is_alike & (both["deviations"] >= LEAST_DEVIATIONS)]
    if found.empty or ScoreIndex(scores).roc.eer > MOST_EER:
        return []
    ranked = found.sort_values("deviations", ascending=False).index
    return [(first, second) for first, second in ranked if first < second]
