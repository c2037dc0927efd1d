"""Whether something makes a difference to an error rate, in a line."""

import numpy as np
import pandas as pd

from ..parts.markup import sentences


def answer(setting: str, rates: pd.Series, differences: pd.DataFrame, people: list[int]) -> str:
    """`rates` are by value, and named for their measure. `differences`, as from
    `evaluation.compare`, are all from one of them. `people` are counted only if the rows' differ.
    """
    tested = differences[differences["measure"] == rates.name].set_index("first")
    tested = tested[tested["second"].isin(rates.index)]
    signs = np.sign(tested["difference"]).where(tested["distinguishable"], 0)
    by_sign = dict(list(rates.groupby(signs.reindex(rates.index))))
    return sentences.difference(setting, rates, tested["second"].min(), by_sign, people)
