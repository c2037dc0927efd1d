"""Intervals and comparisons of models, from a bootstrap over people.

A resample draws people with replacement. Someone drawn w times counts w times both as claimed and
as presenting, so a genuine attempt has weight w and an impostor's w_claimed * w_actual. Scores are
never copied: every resampled rate is a weighted sum of counts per pair of people.
"""

import zlib
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from itertools import combinations, pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtri, stdtr, stdtrit

from ..errors import InputError
from .index import Attempts, ScoreIndex, Threshold, as_index, index_models
from .intervals import TWO_SIDED, ErrorRates, Estimate, interval, upper_bound
from .metrics import Roc, among_the_enrolled, equal_error

#: The most ROC corners at which resampled curves are evaluated in one pass.
GRID_SIZE = 48
#: Above this share of filled cells, a dense product beats a sparse one.
DENSE_SHARE = 0.05
#: A difference counts as real if its adjusted p is under this.
SIGNIFICANT = 0.05
COLUMNS = ["first", "second", "measure", "difference", "low", "high", "distinguishable", "p_value"]
CAUTION = (
    "These scores name nobody, so the intervals take all attempts as independent. They are too "
    "narrow if each person made several."
)


class Bootstrap:
    """Intervals for one model's error rates, from drawing its people again with replacement.

    The resamples are drawn once and reused for every threshold. Models given the same `people` and
    `seed` get the same resamples. If the scores name nobody, every attempt is taken as independent,
    and FAR and FRR get Clopper-Pearson limits.

    Parameters
    ----------
    scores
        One model's score table, or its `ScoreIndex`.
    resamples
        How many times the people are drawn: at least 2.
    seed
        Fixes the draws.
    people
        The names to draw from, by default those in `scores`. It must include all of those.

    Examples
    --------
    >>> bootstrap = evaluation.Bootstrap(scores, resamples=200)
    >>> value, low, high = bootstrap.eer
    >>> bootstrap.resampled_eers.shape
    (200,)
    """

    def __init__(
        self,
        scores: pd.DataFrame | ScoreIndex,
        *,
        resamples: int = 1000,
        seed: int = 0,
        people: pd.Index | None = None,
    ) -> None:
        if resamples < 2:
            raise InputError(f"{resamples} resamples give no interval. Use about 1,000.")
        self.index = index = as_index(scores)
        genuine, impostor = index.genuine, index.impostor
        people = index.people if people is None else people
        if not index.people.isin(people).all():
            raise InputError("`people` must hold everyone who is in the scores.")
        self.drawn_from = tuple(people), resamples, seed
        shares = np.full(len(people), 1 / len(people))
        draws = np.random.default_rng(seed).multinomial(len(people), shares, resamples)
        #: (n_people, n_resamples): how often each person was drawn.
        self.weights = draws.T[people.get_indexer(index.people)].astype(np.float32, order="C")
        self._totals = {kind: self._weigh(kind, kind.per_pair) for kind in (genuine, impostor)}
        for totals in self._totals.values():
            totals[totals == 0] = np.nan  # a resample that drew no such attempt has no rate
        if index.has_names:
            self.genuine_people = len(genuine.per_pair)
            #: Impostor attempts that may pass for independent: no pair of people or probe twice.
            self.independent_impostors = min(index.n_pairs, impostor.n_probes)
            # Rare rejections cluster in a few people, whom a small cohort can miss. Allowing for an
            # unseen probe then covers too seldom, and for an unseen person hides every difference.
            self._genuine_units = np.sqrt(self.genuine_people * genuine.n_probes)
            self._impostor_people = min(
                pd.unique(impostor.claimed).size, pd.unique(impostor.actual).size
            )
        else:
            self.genuine_people = self._genuine_units = len(genuine)
            self.independent_impostors = len(impostor)
            self._resamples = resamples
            # With no names to pair by, two systems must not share their luck.
            self._seed = [seed, zlib.crc32(genuine.score.tobytes())]

    def rates(self, threshold: Threshold = None) -> ErrorRates:
        """FAR and FRR with their intervals, at a threshold or from the stored decisions.

        `threshold` is one number, or one for each of `ScoreIndex.people` as claimed.
        """
        genuine, impostor = self.index.genuine, self.index.impostor
        accepts, rejects = self.index.errors(threshold)
        far = impostor.rate(accepts)
        frr = genuine.rate(rejects)
        far_units: float = self.independent_impostors
        far_variance = frr_variance = None
        if self.index.has_names:
            fars = self._resample(impostor, accepts)
            frrs = self._resample(genuine, rejects)
            far_variance = _variance(far, fars, self._impostor_people, len(impostor))
            frr_variance = _variance(frr, frrs, self.genuine_people, genuine.n_probes)
            # Allow for an unseen pair that always passes or, if more, for a second worst person.
            roles = impostor.claimed, impostor.actual
            worst = max(1, *(impostor.sum_by(role, accepts).max() for role in roles))
            far_units = min(far_units, len(impostor) / worst)
        return ErrorRates(
            interval(far, far_units, far_variance),
            interval(frr, self._genuine_units, frr_variance),
            upper_bound(far, far_units, far_variance),
            upper_bound(frr, self.genuine_people, frr_variance),
            accepts.sum().item(),
            rejects.sum().item(),
        )

    @cached_property
    def eer(self) -> Estimate:
        """The equal error rate with its interval."""
        index, eers = self.index, self.resampled_eers
        eer = index.roc.eer
        if not index.has_names:
            return interval(eer, min(len(index.genuine), len(index.impostor)), eers.var())
        n_attempts = index.genuine.n_probes + len(index.impostor)
        variance = _variance(eer, eers, self.genuine_people, n_attempts)
        return interval(eer, self._genuine_units, variance)

    def resampled_rates(self, threshold: Threshold = None) -> tuple[np.ndarray, ...]:
        """FAR and FRR in each resample; NaN where it drew no such attempt."""
        kinds = self.index.impostor, self.index.genuine
        if self.index.has_names:
            return tuple(map(self._resample, kinds, self.index.errors(threshold)))
        rng = np.random.default_rng(self._seed)
        rates = zip(map(len, kinds), self.index.far_and_frr(threshold), strict=True)
        return tuple(rng.binomial(n, rate, self._resamples) / n for n, rate in rates)

    @cached_property
    def resampled_eers(self) -> np.ndarray:
        """The EER of each resample; NaN where it lacks a kind of attempt.

        The grid of corners closes in on the stretch of the ROC where the resamples cross. Once
        that stretch has at most `GRID_SIZE` corners the result is exact; else it is interpolated.
        """
        genuine, impostor, roc = self.index.genuine, self.index.impostor, self.index.roc
        if not self.index.has_names:
            return _independent_eers(roc, self._resamples, self._seed)
        not_enrolled = self._resample(genuine, genuine.not_enrolled)
        first = 0
        last = len(roc.thresholds) - 1
        while True:
            corners = np.unique(np.linspace(first, last, GRID_SIZE).round().astype(int))
            fars = self._share_above(impostor, roc.impostor_below[corners])
            frrs = 1 - self._share_above(genuine, roc.genuine_below[corners])
            frrs = among_the_enrolled(frrs, not_enrolled)
            crossing = np.argmax(frrs >= fars, axis=0)[~np.isnan(fars[0] + frrs[0])]
            span = last - first
            if span < GRID_SIZE or not len(crossing):
                break
            first, last = corners[[crossing.min() - 1, crossing.max()]]
            if last - first >= max(span / 2, GRID_SIZE):  # it closes in no further
                break
        return equal_error(fars, frrs)

    def _resample(self, attempts: Attempts, per_pair: np.ndarray) -> np.ndarray:
        """A count per pair, as a share of the attempts in each resample: (n_resamples,)."""
        return self._weigh(attempts, per_pair) / self._totals[attempts]

    def _share_above(self, attempts: Attempts, cuts: np.ndarray) -> np.ndarray:
        """The share of attempts from each cut up, visiting each once: (n_cuts, n_resamples)."""
        slices = [
            self._weigh(attempts, attempts.count_pairs(attempts.pair[start:stop]))
            for start, stop in pairwise([*cuts, None])
        ]
        return np.cumsum(slices[::-1], axis=0)[::-1] / self._totals[attempts]

    def _weigh(self, attempts: Attempts, per_pair: np.ndarray) -> np.ndarray:
        """The weighted sum of a count per pair in each resample: (n_resamples,)."""
        per_pair = per_pair * attempts.weight
        if attempts is self.index.genuine:
            return attempts.sum_by(attempts.claimed, per_pair) @ self.weights
        filled = np.flatnonzero(per_pair)
        cells = attempts.claimed[filled], attempts.actual[filled]
        n_people = attempts.n_people
        counts = sparse.coo_array((per_pair[filled], cells), (n_people, n_people), np.float32)
        counts = counts.toarray() if len(filled) > DENSE_SHARE * n_people**2 else counts.tocsr()
        return (counts @ self.weights * self.weights).sum(axis=0, dtype=float)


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
    pairs = list(combinations(indexes, 2))
    if against is not None:
        if against not in indexes:
            raise InputError(f"There is no model {against!r}. Choose from {list(indexes)}.")
        pairs = [(model, against) for model in indexes if model != against]

    @cache
    def resample(model: str, people: tuple[object, ...]) -> Bootstrap:
        if getattr(given[model], "drawn_from", None) == (people, resamples, seed):
            return given[model]
        return Bootstrap(indexes[model], resamples=resamples, seed=seed, people=pd.Index(people))

    rows = []
    for first, second in pairs:
        people = tuple(sorted({*indexes[first].people, *indexes[second].people}, key=str))
        one = resample(first, people)
        other = resample(second, people)
        n_people = min(one.genuine_people, other.genuine_people)
        measures = zip(("eer", "far", "frr"), _measures(one), _measures(other), strict=False)
        for measure, ours, theirs in measures:
            low, high, p_value = _t_test(ours - theirs, n_people)
            rows.append((first, second, measure, ours[0] - theirs[0], low, high, False, p_value))
    return with_adjusted_p(pd.DataFrame(rows, columns=COLUMNS))


def with_adjusted_p(table: pd.DataFrame) -> pd.DataFrame:
    """Holm's correction within each measure: of m values, the k-th least counts m - k + 1 times."""
    ordered = table.sort_values("p_value", kind="stable")
    times = ordered.groupby("measure").cumcount(ascending=False) + 1
    adjusted = (times * ordered["p_value"].astype(float)).groupby(ordered["measure"]).cummax()
    return table.assign(p_adjusted=adjusted.clip(upper=1), distinguishable=adjusted < SIGNIFICANT)


def _measures(bootstrap: Bootstrap) -> Iterator[np.ndarray]:
    """The EER and, with decisions, FAR and FRR. Each is its value, and then its resamples."""
    index = bootstrap.index
    yield np.append(index.roc.eer, bootstrap.resampled_eers)
    if index.has_decisions:
        yield from map(np.append, index.far_and_frr(), bootstrap.resampled_rates())


def _t_test(differences: np.ndarray, n_people: int) -> tuple[float, float, float]:
    """The interval and the p-value of a difference, from its value and then its resamples."""
    difference = differences[0]
    margin = ndtri(TWO_SIDED) * _standard_error(differences[1:], n_people)
    p_value = 1.0
    if difference and margin < np.inf:
        t = abs(difference) / margin * stdtrit(n_people - 1, TWO_SIDED) if margin else np.inf
        p_value = 2 * stdtr(n_people - 1, -t)
    return max(difference - margin, -1), min(difference + margin, 1), p_value


def _standard_error(resampled: np.ndarray, n_people: int) -> float:
    """The spread of a resampled figure; infinite if there is none.

    It is widened for few people: Student's t in place of the normal quantile, and n - 1 for n.
    """
    drawn = resampled[~np.isnan(resampled)]
    if len(drawn) < 2 or n_people < 2:
        return np.inf
    widening = stdtrit(n_people - 1, TWO_SIDED) / ndtri(TWO_SIDED)
    return drawn.std(ddof=1) * (widening * np.sqrt(n_people / (n_people - 1)))


def _variance(rate: float, resampled: np.ndarray, n_people: int, n_attempts: int) -> float:
    """A rate's variance: the bootstrap's, but no less than independent attempts would have."""
    return max(_standard_error(resampled, n_people) ** 2, rate * (1 - rate) / (n_attempts + 1))


def _independent_eers(roc: Roc, resamples: int, seed: list[int]) -> np.ndarray:
    """Resampled EERs without names: the attempts between neighbouring corners are drawn anew."""
    rng = np.random.default_rng(seed)
    thresholds = roc.thinned()[0]

    def refused(scores: np.ndarray) -> np.ndarray:
        shares = np.diff(scores.searchsorted(thresholds), prepend=0) / len(scores)
        drawn = rng.multinomial(len(scores), shares, resamples).T
        return np.insert(drawn.cumsum(axis=0), 0, 0, axis=0) / len(scores)

    frrs = refused(roc.genuine)
    return equal_error(1 - refused(roc.impostor), frrs)
