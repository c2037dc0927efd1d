"""The score table: its models and kinds of attempt, its index, and the ranks of its probes.

The index sorts one model's attempts once, so that any threshold is quick for every person.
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
        self.has_decisions = "accepted" in scores
        if not self.has_names:
            scores = labelled(scores, claimed="", actual="")
        names = {*scores["claimed"].unique(), *scores["actual"].unique()}
        self.people = pd.Index(sorted(names, key=str), name="person")
        columns = scores.columns.intersection(INDEXED)
        self.genuine, self.impostor = (
            Attempts(scores.loc[rows, columns], self.people)
            for rows in select_attempts(scores, impostors)
        )
        self.roc = Roc(*self.weighted_scores, self.genuine.rate(self.genuine.not_enrolled))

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
        impostor = self.impostor
        weights = impostor.split_by_claimed(impostor.weight[impostor.pair])
        parts = zip(self.genuine.by_claimed, impostor.by_claimed, weights, strict=True)
        return [
            Roc(own, others, None, weight) if len(own) and len(others) else None
            for own, others, weight in parts
        ]

    def person_roc(self, person: object) -> Roc | None:
        """The curve of the attempts that claim `person`; None unless there are both kinds."""
        return self.person_rocs[self.place_of(person)]

    def place_of(self, person: object) -> int:
        if person not in self.people:
            raise InputError(f"These scores have nobody called {person!r}. Check the spelling.")
        return self.people.get_loc(person)

    def errors(self, threshold: Threshold = None) -> tuple[np.ndarray, np.ndarray]:
        # The false accepts and the false rejects of each pair of people.
        rejects = self.genuine.per_pair - self.genuine.accepted(threshold)
        return self.impostor.accepted(threshold), rejects

    def far_and_frr(self, threshold: Threshold = None) -> tuple[float, float]:
        accepts, rejects = self.errors(threshold)
        return self.impostor.rate(accepts), self.genuine.rate(rejects)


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
        self.claimed, self.actual = divmod(keys, self.n_people)
        self.per_pair = np.bincount(pair)
        self.weight = np.bincount(pair, weights_of(rows)) / self.per_pair
        self.n_probes = len(rows)
        if "trial" in rows:
            trial, _ = rows["trial"].factorize(use_na_sentinel=False)
            self.n_probes = len(pd.unique(trial * self.n_people + actual))
        self.not_enrolled = self.count_pairs(pair[rows_with(rows, "reason", NOT_ENROLLED)])
        self._stored = self.per_pair * np.nan
        if "accepted" in rows:
            self._stored = self.count_pairs(pair[rows["accepted"].to_numpy(bool)])
        self._is_contradicted = _contradicts_itself(rows)
        score = rows["score"].to_numpy(float)
        order = score.argsort()
        self.score = score[order]
        self.pair = pair.astype(np.int32)[order]

    def __len__(self) -> int:
        return len(self.score)

    def accepted(self, threshold: Threshold) -> np.ndarray:
        """How many of each pair's attempts pass. NaN if stored decisions are wanted and absent."""
        if threshold is None:
            if self._is_contradicted:
                raise InputError(CONTRADICTION)
            return self._stored
        if np.ndim(threshold):
            passed = self.score >= np.take(threshold, self.claimed)[self.pair]
            return self.count_pairs(self.pair[passed])
        cut = self.score.searchsorted(threshold)
        if cut < len(self) / 2:  # count whichever side is shorter
            return self.per_pair - self.count_pairs(self.pair[:cut])
        return self.count_pairs(self.pair[cut:])

    def rate(self, per_pair: np.ndarray) -> float:
        """A count for each pair, as a weighted share of all the attempts."""
        return float(per_pair @ self.weight / (self.per_pair @ self.weight or np.nan))

    def count_pairs(self, pair: np.ndarray, weights: Weights = None) -> np.ndarray:
        return np.bincount(pair, weights, len(self.per_pair))

    def sum_by(self, person: np.ndarray, per_pair: np.ndarray) -> np.ndarray:
        """Add up a value of each pair by `self.claimed` or by `self.actual`: (n_people,)."""
        return np.bincount(person, per_pair, self.n_people)

    def split_by_claimed(self, values: np.ndarray) -> list[np.ndarray]:
        claimed = self.claimed.astype(np.min_scalar_type(self.n_people))[self.pair]  # sorts faster
        ends = self.sum_by(self.claimed, self.per_pair).cumsum().astype(int)
        return np.split(values[claimed.argsort(kind="stable")], ends[:-1])

    @property
    def weights(self) -> Weights:
        """How much each of `score` counts."""
        return self.weight[self.pair] if (self.weight != 1).any() else None

    @cached_property
    def by_claimed(self) -> list[np.ndarray]:
        """The ascending scores of the attempts that claim each person."""
        return self.split_by_claimed(self.score)

    @cached_property
    def usable_scores(self) -> np.ndarray:
        """`score` without the floor of unusable attempts: what a histogram should show."""
        return usable(self.score)

    @cached_property
    def usable_totals(self) -> tuple[np.ndarray, np.ndarray]:
        """The number and the sum of each pair's usable scores."""
        pair = self.pair[self.score != FLOOR_SCORE]
        return self.count_pairs(pair), self.count_pairs(pair, usable(self.score))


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


def as_index(scores: pd.DataFrame | ScoreIndex) -> ScoreIndex:
    return scores if isinstance(scores, ScoreIndex) else ScoreIndex(scores)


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
    if "trial" not in scores:
        return None
    genuine, _ = select_attempts(scores)
    probe = group_keys(scores, ["fold", "actual", "trial"])
    owned = pd.Index(probe[genuine])
    if not owned.is_unique:
        return None
    owner = owned.get_indexer(probe)  # each row's place among the genuine ones; -1 for a stranger
    score = scores["score"].to_numpy(float)
    own_score = score[genuine]
    owner, score = owner[owner >= 0], score[owner >= 0]
    if len(owner) == len(owned):
        return None
    ranks = np.bincount(owner[score >= own_score[owner]])
    ranks[own_score == FLOOR_SCORE] = 0
    hits = np.bincount(ranks, weights_of(scores, genuine), np.bincount(owner).max() + 1)
    rates = hits[1:].cumsum() / hits.sum()
    curve = {"model": model, "rank": range(1, len(hits)), "rate": rates, "n_probes": len(ranks)}
    return pd.DataFrame(curve)


def split_models(scores: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each model's rows, in order of appearance. Scores without a model are named "scores"."""
    models = scores["model"].unique() if "model" in scores else ["scores"]
    for model in models:  # a single model's rows need no copy
        yield str(model), scores if len(models) == 1 else scores[scores["model"] == model]


def select_attempts(
    scores: pd.DataFrame, impostors: str | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Masks of one model's genuine rows and its impostors: strangers, where there are any."""
    if "kind" not in scores:
        genuine = scores["claimed"].to_numpy() == scores["actual"].to_numpy()
        return genuine, ~genuine
    genuine = rows_with(scores, "kind", "genuine")
    chosen = rows_with(scores, "kind", impostors or "stranger")
    return genuine, chosen if impostors or chosen.any() else ~genuine


def has_both_kinds(scores: pd.DataFrame) -> bool:
    return all(rows.any() for rows in select_attempts(scores))


def has_names(scores: pd.DataFrame) -> bool:
    """Without `claimed` and `actual`, a table needs a `kind` to tell genuine from impostor."""
    return "claimed" in scores or "kind" not in scores


def rows_with(scores: pd.DataFrame, column: str, value: object) -> np.ndarray:
    """A mask of the rows with this value. Without the column, none has it."""
    return (scores[column] == value).to_numpy() if column in scores else np.zeros(len(scores), bool)


def labelled(scores: pd.DataFrame, **labels: str) -> pd.DataFrame:
    """With the same label in every row of these columns, at a byte a row."""
    columns = {name: pd.Series(label, scores.index, "category") for name, label in labels.items()}
    return scores.assign(**columns)


def group_keys(scores: pd.DataFrame, columns: list[str]) -> np.ndarray:
    """A number that rows share if they agree in `columns`. `groupby` takes far more memory."""
    keys = np.zeros(len(scores), np.int64)
    for column in [name for name in columns if name in scores]:
        codes, distinct = pd.factorize(scores[column], use_na_sentinel=False)
        if keys.max(initial=0) >= 2**31:  # or the product could overflow
            keys, _ = pd.factorize(keys)
        keys *= len(distinct)
        keys += codes
    return keys


def weights_of(scores: pd.DataFrame, rows: np.ndarray | slice = slice(None)) -> Weights:
    return scores[WEIGHT].to_numpy()[rows].astype(float) if WEIGHT in scores else None


def share_of(scores: pd.DataFrame, rows: np.ndarray, is_true: np.ndarray) -> float:
    """The weighted share of the masked `rows` for which `is_true`; NaN if there are none."""
    if not rows.any():
        return np.nan
    return float(np.average(is_true[rows], weights=weights_of(scores, rows)))


def decide(scores: pd.DataFrame) -> pd.DataFrame:
    """With `accepted`, if the table has a `threshold`."""
    if "threshold" not in scores:
        return scores
    return scores.assign(accepted=scores["score"] >= scores["threshold"])


def stored_decisions(scores: pd.DataFrame) -> np.ndarray:
    """The column `accepted`. It is refused if `score` and `threshold` say otherwise."""
    if _contradicts_itself(scores):
        raise InputError(CONTRADICTION)
    return scores["accepted"].to_numpy(bool)


def _positions(names: pd.Series, people: pd.Index) -> np.ndarray:
    codes, distinct = names.factorize(use_na_sentinel=False)
    return people.get_indexer(distinct)[codes]


def _contradicts_itself(scores: pd.DataFrame) -> bool:
    if not {"accepted", "threshold"} <= set(scores):
        return False
    score = scores["score"].to_numpy(float)
    threshold = scores["threshold"].to_numpy(float)
    return bool(np.where(scores["accepted"], score < threshold, score > threshold).any())
