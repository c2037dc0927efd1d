"""One model's score table, arranged so that any threshold is answered quickly for every person.

Identification: is a probe's owner the best match among everyone who is enrolled?
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd

from ..constants import FLOOR_SCORE, NOT_ENROLLED, WEIGHT
from ..errors import InputError
from .metrics import Roc, Weights, usable

#: One value for everyone, one per claimed person, or None for the decisions stored in the table.
Threshold = float | np.ndarray | None

INDEXED = ["claimed", "actual", "score", "trial", "threshold", "accepted", "reason", WEIGHT]
CONTRADICTION = (
    "The column `accepted` contradicts `score` and `threshold`. Set it to `score >= threshold` "
    "again or, to keep decisions of your own, drop `threshold`."
)


class Attempts:
    """The attempts of one kind, in order of score, each linked to its pair of people.

    Attributes:
        score: (n_attempts,), ascending.
        pair: (n_attempts,), each attempt's position in the arrays that follow.
        claimed, actual: (n_pairs,), positions in `ScoreIndex.people`.
        per_pair: (n_pairs,), how many attempts each pair made.
        weight: (n_pairs,), how much one of those counts.
        not_enrolled: (n_pairs,), how many of them claim someone whose enrolment was refused.
        n_probes: how many distinct trials were presented.
    """

    def __init__(self, rows: pd.DataFrame, people: pd.Index) -> None:
        self.n_people = len(people)
        actual = _positions(rows["actual"], people)
        pair, keys = pd.factorize(_positions(rows["claimed"], people) * self.n_people + actual)
        self.claimed, self.actual = np.divmod(keys, self.n_people)
        self.per_pair = np.bincount(pair)
        self.weight = np.bincount(pair, weights_of(rows)) / self.per_pair
        self.n_probes = len(rows)
        if "trial" in rows:
            trial = pd.factorize(rows["trial"], use_na_sentinel=False)[0]
            self.n_probes = len(pd.unique(trial * self.n_people + actual))
        self._stored = np.full(len(self.per_pair), np.nan)
        if "accepted" in rows:
            self._stored = self.count_pairs(pair[rows["accepted"].to_numpy(bool)])
        self.not_enrolled = np.zeros_like(self.per_pair)
        if "reason" in rows:
            self.not_enrolled = self.count_pairs(pair[(rows["reason"] == NOT_ENROLLED).to_numpy()])
        self._is_contradicted = _contradicts_itself(rows)
        score = rows["score"].to_numpy(float)
        order = np.argsort(score)
        self.score, self.pair = score[order], pair.astype(np.int32)[order]

    def __len__(self) -> int:
        return len(self.score)

    def count_pairs(self, pair: np.ndarray) -> np.ndarray:
        return np.bincount(pair, minlength=len(self.per_pair))

    @property
    def weights(self) -> Weights:
        """How much each of `score` counts."""
        return self.weight[self.pair] if (self.weight != 1).any() else None

    def rate(self, per_pair: np.ndarray) -> float:
        """A count for each pair, as a weighted share of all the attempts."""
        return float(per_pair @ self.weight / (self.per_pair @ self.weight or np.nan))

    def rejected(self, threshold: Threshold = None) -> np.ndarray:
        return self.per_pair - self.accepted(threshold)

    def accepted(self, threshold: Threshold = None) -> np.ndarray:
        """How many of each pair's attempts pass. NaN if stored decisions are wanted and absent."""
        if threshold is None and self._is_contradicted:
            raise InputError(CONTRADICTION)
        if threshold is None:
            return self._stored
        if np.ndim(threshold):
            passed = self.score >= np.asarray(threshold)[self.claimed][self.pair]
            return self.count_pairs(self.pair[passed])
        cut = np.searchsorted(self.score, threshold)
        if cut < len(self) / 2:  # count whichever side is shorter
            return self.per_pair - self.count_pairs(self.pair[:cut])
        return self.count_pairs(self.pair[cut:])

    def sum_by(self, person: np.ndarray, per_pair: np.ndarray) -> np.ndarray:
        """Add up a value of each pair by `self.claimed` or by `self.actual`: (n_people,)."""
        return np.bincount(person, per_pair, self.n_people)

    @cached_property
    def by_claimed(self) -> list[np.ndarray]:
        """The ascending scores of the attempts that claim each person."""
        return self.split_by_claimed(self.score)

    def split_by_claimed(self, values: np.ndarray) -> list[np.ndarray]:
        claimed = self.claimed.astype(np.min_scalar_type(self.n_people))[self.pair]
        ends = np.cumsum(self.sum_by(self.claimed, self.per_pair)).astype(int)
        return np.split(values[np.argsort(claimed, kind="stable")], ends[:-1])

    @cached_property
    def usable_scores(self) -> np.ndarray:
        """`score` without the floor of unusable attempts: what a histogram should show."""
        return usable(self.score)

    @cached_property
    def usable_totals(self) -> tuple[np.ndarray, np.ndarray]:
        """The number and the sum of each pair's usable scores."""
        measured = self.score != FLOOR_SCORE
        pair = self.pair[measured]
        return self.count_pairs(pair), np.bincount(pair, self.score[measured], len(self.per_pair))


class ScoreIndex:
    """One model's genuine and impostor attempts, sorted once so that any threshold is quick.

    Pass it in place of the table to `Bootstrap`, `per_person` and the like.

    Parameters
    ----------
    scores
        One model's score table. It needs `claimed`, `actual` and `score`, and uses `kind`, `trial`,
        `accepted` and `probe_weight` where it has them. If it names nobody, `kind` and `score` are
        enough.
    impostors
        The `kind` of row to take as impostors, such as "enrolled". By default they are the
        protocol's own: the strangers if there are any, and otherwise all who are not genuine.

    Attributes
    ----------
    people : pandas.Index
        Everyone's name, sorted. Arrays with a value per person are in this order.
    roc : Roc
        The curve of all the attempts together.

    Examples
    --------
    >>> index = evaluation.ScoreIndex(scores)
    >>> len(index.people), index.people[0]
    (8, 'sim01')
    """

    def __init__(self, scores: pd.DataFrame, impostors: str | None = None) -> None:
        if "model" in scores and scores["model"].nunique() > 1:
            raise InputError("These scores are of several models. Pick one, or use index_models.")
        self.has_names = has_names(scores)
        if not self.has_names:
            nobody = pd.Categorical.from_codes(np.zeros(len(scores), np.int8), [""])
            scores = scores.assign(claimed=nobody, actual=nobody)
        genuine, impostor = select_attempts(scores, impostors)
        names = {*scores["claimed"].unique(), *scores["actual"].unique()}
        self.people = pd.Index(sorted(names, key=str), name="person")
        columns = scores.columns.intersection(INDEXED)
        self.genuine = Attempts(scores.loc[genuine, columns], self.people)
        self.impostor = Attempts(scores.loc[impostor, columns], self.people)
        self.roc = Roc(*self.weighted_scores, self.genuine.rate(self.genuine.not_enrolled))
        self.has_decisions = "accepted" in scores

    @property
    def weighted_scores(self) -> tuple[np.ndarray, np.ndarray, Weights, Weights]:
        """The genuine and impostor scores, and their weights, as `Roc` takes them."""
        return self.genuine.score, self.impostor.score, self.genuine.weights, self.impostor.weights

    @cached_property
    def n_pairs(self) -> int:
        """Pairs of people compared as impostors. A posing as B and B posing as A are one pair."""
        low, high = np.sort([self.impostor.claimed, self.impostor.actual], axis=0)
        return len(pd.unique(low * len(self.people) + high))

    @cached_property
    def person_rocs(self) -> list[Roc | None]:
        """The curve of the attempts that claim each person; None unless there are both kinds."""
        weights = self.impostor.split_by_claimed(self.impostor.weight[self.impostor.pair])
        parts = zip(self.genuine.by_claimed, self.impostor.by_claimed, weights, strict=True)
        return [
            Roc(genuine, impostor, None, weight) if len(genuine) and len(impostor) else None
            for genuine, impostor, weight in parts
        ]

    def person_roc(self, person: object) -> Roc | None:
        """The curve of the attempts that claim `person`; None unless there are both kinds."""
        return self.person_rocs[self.place_of(person)]

    def place_of(self, person: object) -> int:
        if person not in self.people:
            raise InputError(f"These scores have nobody called {person!r}. Check the spelling.")
        return int(self.people.get_loc(person))


def select_attempts(
    scores: pd.DataFrame, impostors: str | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Masks of one model's genuine rows and its impostors: strangers, where there are any."""
    if "kind" not in scores:
        genuine = scores["claimed"].to_numpy() == scores["actual"].to_numpy()
        return genuine, ~genuine
    kind = scores["kind"]
    impostors = impostors or ("stranger" if (kind == "stranger").any() else None)
    genuine = (kind == "genuine").to_numpy()
    return genuine, (kind == impostors).to_numpy() if impostors else ~genuine


def weights_of(scores: pd.DataFrame, rows: np.ndarray | slice = slice(None)) -> Weights:
    return scores[WEIGHT].to_numpy()[rows].astype(float) if WEIGHT in scores else None


def share_of(scores: pd.DataFrame, rows: np.ndarray, is_true: np.ndarray) -> float:
    """The weighted share of the masked `rows` for which `is_true`; NaN if there are none."""
    if not rows.any():
        return np.nan
    return float(np.average(is_true[rows], weights=weights_of(scores, rows)))


def stored_decisions(scores: pd.DataFrame) -> np.ndarray:
    """The column `accepted`. It is refused if `score` and `threshold` say otherwise."""
    if _contradicts_itself(scores):
        raise InputError(CONTRADICTION)
    return scores["accepted"].to_numpy(bool)


def _contradicts_itself(scores: pd.DataFrame) -> bool:
    if not {"accepted", "threshold"} <= set(scores):
        return False
    score = scores["score"].to_numpy(float)
    threshold = scores["threshold"].to_numpy(float)
    return bool(np.where(scores["accepted"], score < threshold, score > threshold).any())


def split_models(scores: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each model's rows, in order of appearance. Scores without a model are named "scores"."""
    if "model" not in scores:
        yield "scores", scores
        return
    models = scores["model"].unique()
    for model in models:  # a single model's rows need no copy
        yield str(model), scores if len(models) == 1 else scores[scores["model"] == model]


def index_models(scores: pd.DataFrame) -> dict[str, ScoreIndex]:
    """A `ScoreIndex` for each model of a score table, by name.

    Parameters
    ----------
    scores
        A score table. Without a `model` column, its one model is named "scores".

    Examples
    --------
    >>> list(evaluation.index_models(scores))
    ['vubm']
    """
    return {model: ScoreIndex(rows) for model, rows in split_models(scores)}


def has_names(scores: pd.DataFrame | ScoreIndex) -> bool:
    """Without `claimed` and `actual`, a table needs a `kind` to tell genuine from impostor."""
    if isinstance(scores, ScoreIndex):
        return scores.has_names
    return "claimed" in scores or "kind" not in scores


def as_index(scores: pd.DataFrame | ScoreIndex) -> ScoreIndex:
    return scores if isinstance(scores, ScoreIndex) else ScoreIndex(scores)


def _positions(names: pd.Series, people: pd.Index) -> np.ndarray:
    codes, distinct = pd.factorize(names, use_na_sentinel=False)
    return people.get_indexer(distinct)[codes]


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
