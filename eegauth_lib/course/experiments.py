"""Quick comparisons for the notebooks: a score table from any method on any folds.

Unlike a study, these set no threshold and leave out unusable trials, so only their EER counts.
"""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd

from ..evaluation.protocols import Fold, split
from ..models import make_authenticator
from ..study.scoring import FoldScores, score_table

#: From the rows that enrol and the rows that probe to, for each named method, the scores
#: (n_probes, n_enrolled), with the people in sorted order.
Methods = Callable[[np.ndarray, np.ndarray], Mapping[str, np.ndarray]]


def score_folds(
    table: pd.DataFrame, methods: Methods, folds: Sequence[Fold] | None = None
) -> pd.DataFrame:
    """Call `methods(fold.train, fold.probes)` on every fold, by default those of `strangers`."""
    results = []
    for fold in folds or split(table):
        enrolled = np.unique(table["subject"].to_numpy(str)[fold.train])
        for name, scores in methods(fold.train, fold.probes).items():
            results.append(FoldScores(name, fold, enrolled, scores, scores, np.nan, []))
    scores = score_table(results, table.assign(usable=True))
    return scores.drop(columns=["threshold", "accepted", "llr"])


def score_vubm(
    table: pd.DataFrame,
    X: np.ndarray,
    sfreq: float,
    folds: Sequence[Fold] | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """The default authenticator on trials `X`, which have a row of `table` each.

    Its gate is held open, since an experiment's signal, one band say, may be unlike EEG on purpose.
    """
    model = make_authenticator("vubm", sfreq=sfreq, target_far=None, random_state=seed)
    features = {
        "vitals": model.extractors["vitals"](X[:1], sfreq).repeat(len(X), axis=0),
        model.features.kind: model.features.extractor(X, sfreq),
    }

    def select(rows: np.ndarray) -> dict[str, np.ndarray]:
        return {name: values[rows] for name, values in features.items()}

    def fit_and_score(train: np.ndarray, probes: np.ndarray) -> dict[str, np.ndarray]:
        model.fit_features(select(train), table["subject"].to_numpy(str)[train])
        return {model.name: model.score_features(select(probes))}

    return score_folds(table, fit_and_score, folds)
