"""Uncertainty for scores that name nobody. Each attempt must then be taken as independent.

Uncertainty from a bootstrap over people.

A resample draws people with replacement. Someone drawn w times counts w times both as claimed and
as presenting, so a genuine attempt has weight w and an impostor's w_claimed * w_actual. Scores are
never copied: every resampled rate is a weighted sum of counts per pair of people.

Differences between models, judged on the same resamples of people.
"""

import zlib
from collections.abc import Mapping
from functools import cache, cached_property
from itertools import combinations, pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtri, stdtr, stdtrit

from ..errors import InputError
from .index import Attempts, ScoreIndex, Threshold, as_index, has_names, index_models
from .intervals import CONFIDENCE, ErrorRates, Estimate, interval, small_sample_factor, upper_bound
from .metrics import among_the_enrolled, equal_error

CAUTION = (
    "These scores name nobody, so the intervals take all attempts as independent. They are too "
    "narrow if each person made several."
)


class IndependentAttempts:
    """What `Bootstrap` offers, from binomial counts. FAR and FRR get Clopper-Pearson limits."""

    def __init__(self, index: ScoreIndex, resamples: int, seed: int) -> None:
        self.index, self.resamples = index, resamples
        self.genuine_people, self.independent_impostors = len(index.genuine), len(index.impostor)
        # With no names to pair by, two systems must not share their luck.
        self._seed = [seed, zlib.crc32(index.genuine.score.tobytes())]

    def rates(self, threshold: Threshold = None) -> ErrorRates:
        genuine, impostor = self.index.genuine, self.index.impostor
        accepts = impostor.accepted(threshold).sum().item()
        rejects = len(genuine) - genuine.accepted(threshold).sum().item()
        far, frr = (accepts / len(impostor), len(impostor)), (rejects / len(genuine), len(genuine))
        bounds = upper_bound(*far), upper_bound(*frr)
        return ErrorRates(interval(*far), interval(*frr), *bounds, accepts, rejects)

    def resampled_rates(self, threshold: Threshold = None) -> tuple[np.ndarray, np.ndarray]:
        rates, rng = self.rates(threshold), np.random.default_rng(self._seed)
        fars, frrs = (
            rng.binomial(len(attempts), rate.value, self.resamples) / len(attempts)
            for attempts, rate in (
                (self.index.impostor, rates.far),
                (self.index.genuine, rates.frr),
            )
        )
        return fars, frrs

    @cached_property
    def eer(self) -> Estimate:
        fewest = min(len(self.index.genuine), len(self.index.impostor))
        return interval(self.index.roc.eer, fewest, self.resampled_eers.var())

    @cached_property
    def resampled_eers(self) -> np.ndarray:
        """The attempts between neighbouring corners of the ROC are drawn anew."""
        roc, rng = self.index.roc, np.random.default_rng(self._seed)
        thresholds = np.r_[-np.inf, roc.thinned()[0]]
        genuine, impostor = (
            rng.multinomial(
                len(scores),
                np.diff(np.searchsorted(scores, thresholds)) / len(scores),
                self.resamples,
            )
            for scores in (roc.genuine, roc.impostor)
        )
        frrs, refused = (
            np.c_[np.zeros(self.resamples), drawn.cumsum(axis=1)].T / drawn[0].sum()
            for drawn in (genuine, impostor)
        )
        return equal_error(1 - refused, frrs)


#: The most ROC corners at which resampled curves are evaluated in one pass.
GRID_SIZE = 48
#: Above this share of filled cells, a dense product beats a sparse one.
DENSE_SHARE = 0.05


class Bootstrap:
    """Intervals for one model's error rates, from drawing its people again with replacement.

    The resamples are drawn once and reused for every threshold. Models given the same `people` and
    `seed` get the same resamples. Scores that name nobody get `IndependentAttempts` in its place,
    which has the same methods and takes every attempt as independent.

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
    **options : Any
        The three keywords above.

    Examples
    --------
    >>> bootstrap = evaluation.Bootstrap(scores, resamples=200)
    >>> value, low, high = bootstrap.eer
    >>> bootstrap.resampled_eers.shape
    (200,)
    """

    def __new__(cls, scores: pd.DataFrame | ScoreIndex | None = None, **options: Any) -> Any:
        if scores is None or has_names(scores):
            return super().__new__(cls)
        resampling = options.get("resamples", 1000), options.get("seed", 0)
        return IndependentAttempts(as_index(scores), *resampling)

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
        people = index.people if people is None else people
        self.drawn_from = tuple(people), resamples, seed
        shares = np.full(len(people), 1 / len(people))
        draws = np.random.default_rng(seed).multinomial(len(people), shares, resamples)
        #: (n_people, n_resamples): how often each person was drawn.
        if ((places := people.get_indexer(index.people)) < 0).any():
            raise InputError("`people` must hold everyone who is in the scores.")
        self.weights = draws.T[places].astype(np.float32, order="C")
        self._genuine_totals = self._weigh(index.genuine, index.genuine.per_pair)
        self._impostor_totals = self._weigh(index.impostor, index.impostor.per_pair)
        #: People behind the genuine attempts, and in the scarcer role of the impostors' attempts.
        self.genuine_people = len(index.genuine.per_pair)
        self.impostor_people = min(
            len(np.unique(role)) for role in (index.impostor.claimed, index.impostor.actual)
        )
        #: Impostor attempts that may pass for independent: no pair of people or probe twice.
        self.independent_impostors = min(index.n_pairs, index.impostor.n_probes)
        # Rare rejections cluster in a few people, whom a small cohort can miss. Allowing for one
        # unseen probe then covers too seldom, and for one unseen person hides every difference.
        self._genuine_units = np.sqrt(self.genuine_people * index.genuine.n_probes)

    def rates(self, threshold: Threshold = None) -> ErrorRates:
        """FAR and FRR with their intervals, at a threshold or from the stored decisions.

        `threshold` is one number, or one for each of `ScoreIndex.people` as claimed.
        """
        genuine, impostor = self.index.genuine, self.index.impostor
        accepts, rejects = self._errors(threshold)
        far = impostor.rate(accepts)
        frr = genuine.rate(rejects)
        fars, frrs = self._resample(accepts, rejects)
        far_variance = _variance(far, fars, self.impostor_people, len(impostor))
        frr_variance = _variance(frr, frrs, self.genuine_people, genuine.n_probes)
        # Allow for an unseen pair that always passes or, if that is more, a second worst person.
        roles = impostor.claimed, impostor.actual
        worst = max(1, *(impostor.sum_by(role, accepts).max() for role in roles))
        far_units = min(self.independent_impostors, len(impostor) / worst)
        return ErrorRates(
            far=interval(far, far_units, far_variance),
            frr=interval(frr, self._genuine_units, frr_variance),
            far_upper=upper_bound(far, far_units, far_variance),
            frr_upper=upper_bound(frr, self.genuine_people, frr_variance),
            false_accepts=accepts.sum().item(),
            false_rejects=rejects.sum().item(),
        )

    @cached_property
    def eer(self) -> Estimate:
        """The equal error rate with its interval."""
        value, probes = self.index.roc.eer, self.index.genuine.n_probes
        variance = _variance(
            value, self.resampled_eers, self.genuine_people, probes + len(self.index.impostor)
        )
        return interval(value, self._genuine_units, variance)

    def resampled_rates(self, threshold: Threshold = None) -> tuple[np.ndarray, np.ndarray]:
        """FAR and FRR in each resample; NaN where it drew no such attempt."""
        return self._resample(*self._errors(threshold))

    @cached_property
    def resampled_eers(self) -> np.ndarray:
        """The EER of each resample; NaN where it lacks a kind of attempt.

        The grid of corners closes in on the stretch of the ROC where the resamples cross. Once
        that stretch has at most `GRID_SIZE` corners the result is exact; else it is interpolated.
        """
        drawn = (self._genuine_totals > 0) & (self._impostor_totals > 0)
        genuine = self.index.genuine
        refused = self._weigh(genuine, genuine.not_enrolled)[drawn] / self._genuine_totals[drawn]
        eers = np.full(len(drawn), np.nan)
        first, last = 0, len(self.index.roc.thresholds) - 1
        while drawn.any():
            corners = np.unique(np.linspace(first, last, GRID_SIZE).round().astype(int))
            fars, frrs = (rates[:, drawn] for rates in self._curves(corners))
            frrs = among_the_enrolled(frrs, refused)
            crossing = np.argmax(frrs >= fars, axis=0)
            span = last - first
            first, last = corners[crossing.min() - 1], corners[crossing.max()]
            if span < GRID_SIZE or last - first >= max(span / 2, GRID_SIZE):
                eers[drawn] = equal_error(fars, frrs)
                break
        return eers

    def _errors(self, threshold: Threshold) -> tuple[np.ndarray, np.ndarray]:
        """False accepts and false rejects of each pair."""
        genuine, impostor = self.index.genuine, self.index.impostor
        return impostor.accepted(threshold), genuine.rejected(threshold)

    def _resample(self, accepts: np.ndarray, rejects: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        with np.errstate(invalid="ignore"):
            return (
                self._weigh(self.index.impostor, accepts) / self._impostor_totals,
                self._weigh(self.index.genuine, rejects) / self._genuine_totals,
            )

    def _curves(self, corners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Resampled FAR and FRR at some corners of the ROC: (n_corners, n_resamples) each."""
        index = self.index
        accepts = self._weigh_above(index.impostor, index.roc.impostor_below[corners])
        passes = self._weigh_above(index.genuine, index.roc.genuine_below[corners])
        with np.errstate(invalid="ignore"):
            return accepts / self._impostor_totals, 1 - passes / self._genuine_totals

    def _weigh_above(self, attempts: Attempts, cuts: np.ndarray) -> np.ndarray:
        """The weight of the attempts from each cut upwards, visiting each attempt once."""
        slices = [
            self._weigh(attempts, attempts.count_pairs(attempts.pair[start:stop]))
            for start, stop in pairwise([*cuts, len(attempts)])
        ]
        return np.cumsum(slices[::-1], axis=0)[::-1]

    def _weigh(self, attempts: Attempts, per_pair: np.ndarray) -> np.ndarray:
        """The weighted sum of a count per pair in each resample: (n_resamples,)."""
        per_pair = per_pair * attempts.weight
        if attempts is self.index.genuine:
            return attempts.sum_by(attempts.claimed, per_pair) @ self.weights
        filled = np.flatnonzero(per_pair)
        counts = sparse.coo_array(
            (per_pair[filled], (attempts.claimed[filled], attempts.actual[filled])),
            shape=(attempts.n_people, attempts.n_people),
            dtype=np.float32,
        )
        dense = len(filled) > DENSE_SHARE * attempts.n_people**2
        by_claimed = (counts.toarray() if dense else counts.tocsr()) @ self.weights
        return (by_claimed * self.weights).sum(axis=0, dtype=float)


def standard_error(resampled: np.ndarray, n_people: int) -> float:
    """The spread of a resampled figure, widened for few people; infinite if there is none."""
    drawn = resampled[~np.isnan(resampled)]
    if len(drawn) < 2 or n_people < 2:
        return np.inf
    return float(drawn.std(ddof=1)) * small_sample_factor(n_people)


def _variance(rate: float, resampled: np.ndarray, n_people: int, n_attempts: int) -> float:
    """A rate's variance: the bootstrap's, but no less than independent attempts would have."""
    return max(standard_error(resampled, n_people) ** 2, rate * (1 - rate) / (n_attempts + 1))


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
