"""Refits a model without some of its trials, to see how strangers and later probes will score."""

from collections.abc import Callable
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from .calibration import Calibration, calibrate
from .mixtures import stack
from .samples import Samples
from .templates import Distance, distance, handicap, level_basis
from .vubm import VariationalUBM

GROUPS = 5
#: A background model is quick to refit, so a small cohort is dealt into groups several times.
MOST_DEALS, DEALS_TIMES_PEOPLE = 6, 300
#: In a small cohort, a fifth fewer people would change its scores, so one leaves at a time.
MOST_ONE_BY_ONE = 25
#: Its scores hardly change with the number of people, so this many stand for a larger cohort.
MOST_PEOPLE = 150
USUAL_SHARE = 0.9  # of newcomers, whose distance from the background counts as usual

Group = tuple[int, ...]
#: From vectors and their people's numbers to a fitted scorer.
Trainer = Callable[[np.ndarray, np.ndarray], Any]


class Rehearsal(NamedTuple):
    founders: Calibration  # for claims to be someone on whom the model was fitted
    newcomers: Calibration  # for claims to be someone who joined with a template
    usual: Distance


class _Attempts(NamedTuple):
    score: np.ndarray
    trial: np.ndarray
    claim: np.ndarray


def rehearse(
    train: Trainer,
    vectors: np.ndarray,
    codes: np.ndarray,
    samples: Samples,
    seed: int,
    level_axes: np.ndarray | None,
    height: float | None = None,
) -> Rehearsal:
    """One round keeps back everyone's later trials, as genuine probes. Each of the others keeps
    back some people, as strangers.

    A background model gives its `level_axes`. If it also gives its `pool_height`, the strangers
    enrol as newcomers and attack one another.
    """
    rng, runs, days = np.random.default_rng(seed), samples.runs, samples.days
    if level_axes is not None:
        rows = np.flatnonzero(rng.permutation(codes.max() + 1)[codes] < MOST_PEOPLE)
        vectors, level_axes = np.split(_own_span(np.r_[vectors[rows], level_axes]), [len(rows)])
        runs, days = runs[rows], days[rows]
        codes = np.unique_inverse(codes[rows]).inverse_indices
    n_people, (later, is_later_day) = codes.max() + 1, later_trials(codes, runs, days)

    def keep_back(out: np.ndarray) -> tuple[Any, np.ndarray, np.ndarray]:
        return train(vectors[~out], codes[~out]), np.flatnonzero(out), np.unique(codes[~out])

    scorer, test, claims = keep_back(later)
    own = codes[test, None] == claims
    founders = [_kept(scorer.decision_function(vectors[test]), test, claims, own)]
    if n_people == 2:  # nobody can be a stranger, so see how high and low any score can go
        scorer, everyone = train(vectors, codes), np.arange(len(codes))
        founders.append(_kept(scorer.decision_function(vectors), everyone, claims, True))
    newcomers, distances = [], []
    for_founders, for_newcomers = _groups(n_people, level_axes is not None, rng)
    for strangers in dict.fromkeys(for_founders + for_newcomers * (height is not None)):
        scorer, test, claims = keep_back(np.isin(codes, strangers))
        if strangers in for_founders:
            founders.append(_kept(scorer.decision_function(vectors[test]), test, claims, True))
        if level_axes is not None and height is not None:
            own = codes[test, None] == strangers
            scores, far = _join(scorer, vectors[test], own & ~later[test, None], level_axes)
            scores += pool_height(scorer) - height
            wanted = ~own | later[test, None]
            newcomers.append(_kept(scores, test, np.array(strangers), wanted))
            distances.append(far[np.nonzero(wanted)[1]])

    calibration = _calibrate(_joined(founders), len(for_founders), codes, is_later_day)
    if not newcomers:
        return Rehearsal(calibration, calibration, Distance(0.0, 0.0))
    attempts, each = _joined(newcomers), np.concatenate(distances)
    usual = Distance(*np.quantile(each, USUAL_SHARE, axis=0).tolist())
    attempts = attempts._replace(score=attempts.score - handicap(scorer, each[:, 0], usual))
    for_joining = _calibrate(attempts, len(for_newcomers), codes, is_later_day)
    return Rehearsal(calibration, for_joining, usual)


def pool_height(scorer: VariationalUBM) -> float:
    """The pool's log likelihood for a trial that is like nobody in it.

    It shifts all of a newcomer's scores, and changes with the number of trials that were pooled.
    """
    fits = -scorer.pool_.bound(np.zeros((1, len(scorer.centre_))), scorer.precision)
    return float(np.logaddexp.reduce(fits[0]) - np.log(fits.size))


def later_trials(
    codes: np.ndarray, runs: np.ndarray, days: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each person's later days, or else the last third of their runs, or else of their trials.

    The second mask marks those of a later day.
    """
    later, is_later_day = np.zeros((2, len(codes)), bool)
    for person in range(codes.max() + 1):
        own = np.flatnonzero(codes == person)
        is_later_day[own] = days[own] > days[own].min()
        units = np.unique_inverse(runs[own]).inverse_indices
        units = units if units.any() else np.arange(len(own))
        last_third = units > units.max() - max(1, (units.max() + 1) // 3)
        later[own] = is_later_day[own] if is_later_day[own].any() else last_third
    return later, is_later_day


def _groups(
    n_people: int, has_templates: bool, rng: np.random.Generator
) -> tuple[list[Group], list[Group]]:
    """The strangers of each round that sets the founders' threshold, and the newcomers'."""

    def dealt(times: int) -> list[Group]:
        deals = (np.array_split(rng.permutation(n_people), GROUPS) for _ in range(times))
        return [tuple(sorted(group.tolist())) for deal in deals for group in deal if len(group)]

    def every(size: int) -> list[Group]:
        return list(combinations(range(n_people), size))

    founders, newcomers = dealt(1), []
    if has_templates:
        deals = int(np.clip(DEALS_TIMES_PEOPLE // n_people, 1, MOST_DEALS))
        newcomers = every(2) if n_people < 2 * GROUPS else dealt(deals)
        founders = every(1) if n_people <= MOST_ONE_BY_ONE else newcomers
    most = n_people - 2  # a ratio needs two people
    return [g for g in founders if len(g) <= most], [g for g in newcomers if len(g) <= most]


def _own_span(vectors: np.ndarray) -> np.ndarray:
    """Fewer numbers with the same dot products, which are all that a background model uses."""
    if vectors.shape[1] <= len(vectors):
        return vectors
    products = (vectors @ vectors.T).astype(np.float64)
    jitter = (1e-4 * products.diagonal().mean() + 1e-12) * np.eye(len(vectors))
    return np.linalg.cholesky(products + jitter).astype(vectors.dtype)


def _join(
    scorer: VariationalUBM, vectors: np.ndarray, enrolling: np.ndarray, level_axes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The scores against a template for each column of `enrolling`, and their distances."""
    z, basis = scorer.encode(vectors), level_basis(scorer, level_axes)
    templates, distances = [], []
    for rows in enrolling.T:
        templates.append(scorer.adapt(z[rows]))
        distances.append(distance(z[rows], templates[-1], scorer.precision, basis))
    scores = scorer.log_ratio(z, stack(templates), np.full(len(templates), -1))
    return scores, np.array(distances)


def _kept(
    scores: np.ndarray, trials: np.ndarray, claims: np.ndarray, wanted: np.ndarray | bool
) -> _Attempts:
    rows, columns = np.nonzero(np.broadcast_to(wanted, scores.shape))
    return _Attempts(scores[rows, columns], trials[rows], claims[columns])


def _joined(parts: list[_Attempts]) -> _Attempts:
    return _Attempts(*map(np.concatenate, zip(*parts, strict=True)))


def _calibrate(
    attempts: _Attempts, n_rounds: int, codes: np.ndarray, is_later_day: np.ndarray
) -> Calibration:
    presenter = codes[attempts.trial]
    is_genuine = presenter == attempts.claim
    genuine, impostors = attempts.score[is_genuine], attempts.score[~is_genuine]
    pairs = np.bincount((presenter * (codes.max() + 1) + attempts.claim)[~is_genuine])
    if codes.max() < 2 or not len(impostors):
        # Too few people leave no stranger, and for all that is known one scores as an owner can.
        impostors, pairs = np.r_[attempts.score, -attempts.score], np.ones(1, int)
    later_day = is_later_day[attempts.trial[is_genuine]]
    n_rounds = int(np.clip(n_rounds, 1, codes.max() + 1))
    return calibrate(genuine, later_day, impostors, n_rounds, int(np.count_nonzero(pairs)))
