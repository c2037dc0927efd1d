"""Refits a model without some of its trials, to see how strangers and later probes will score."""

from collections import defaultdict
from collections.abc import Callable
from enum import Enum, auto
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from .calibration import Calibration, Calibrations, calibrate, with_llr
from .decisions import means_of
from .inputs import Samples

GROUPS = 5
#: The numbers of trials in an attempt that get a threshold, if half the people have so many.
LENGTHS = (1, 2, 3, 5, 8, 12, 20, 30)
#: A vubm is quick to refit, so a small cohort is dealt into groups several times.
MOST_DEALS, DEALS_TIMES_PEOPLE = 6, 300
#: In a small cohort, a fifth fewer people would change its scores, so one leaves at a time.
MOST_ONE_BY_ONE = 25
#: Its scores hardly change with the number of people, so this many stand for a larger cohort.
MOST_PEOPLE = 150
#: The strangers of each of two rounds. More leave too few to train on, and fewer too few pairs.
SHARE_IN_TWO = 0.4

Group = tuple[int, ...]
#: From vectors, their people's numbers and their days to a fitted scorer.
Trainer = Callable[[np.ndarray, np.ndarray, np.ndarray], Any]


class Rounds(Enum):
    """How often a model is refitted with some people kept back."""

    TWO = auto()  # a user's model
    FIVE = auto()  # a built-in network or baseline
    MANY = auto()  # a vubm


class Rehearsal(NamedTuple):
    founders: Calibrations  # for claims to be someone on whom the model was fitted
    newcomers: Calibrations  # for claims to be someone who joined with a template


UNREHEARSED = Rehearsal({1: Calibration()}, {1: Calibration()})


class _Tally:
    """The scores of rehearsed attempts, as the rounds bring them in."""

    def __init__(self, codes: np.ndarray, is_later_day: np.ndarray) -> None:
        self.codes = codes
        self.is_later_day = is_later_day
        self.lengths = [n for n in LENGTHS if n <= np.median(np.bincount(codes))]
        self.n_rounds = 0
        self.genuine: list[np.ndarray] = []
        self.genuine_trials: list[np.ndarray] = []
        self.impostors: dict[int, list[np.ndarray]] = defaultdict(list)
        self.pairs: dict[int, list[np.ndarray]] = defaultdict(list)

    def add_genuine(self, scores: np.ndarray, trials: np.ndarray, claims: np.ndarray) -> None:
        rows, columns = np.nonzero(self.codes[trials, None] == claims)
        self.genuine.append(scores[rows, columns])
        self.genuine_trials.append(trials[rows])

    def add_strangers(
        self, evidence: np.ndarray, score: Callable, trials: np.ndarray, claims: np.ndarray
    ) -> None:
        """Each stranger's trials, in attempts of every length, claim to be everyone else."""
        self.n_rounds += 1
        owners = self.codes[trials]
        people = [np.flatnonzero(owners == person) for person in np.unique(owners)]
        for n in self.lengths:
            rows = np.concatenate([own[: len(own) - len(own) % n] for own in people])
            if len(rows):
                scores = score(means_of(evidence, rows, np.full(len(rows) // n, n)))
                presenters = owners[rows[::n], None]
                is_other = presenters != claims
                self.impostors[n].append(scores[is_other])
                self.pairs[n].append(np.unique((presenters * len(self.codes) + claims)[is_other]))

    def calibrations(self, if_no_stranger: np.ndarray, least_rounds: int) -> dict[int, Calibration]:
        n_rounds = int(np.clip(self.n_rounds, least_rounds, self.codes.max() + 1))
        impostors = {n: np.concatenate(parts) for n, parts in sorted(self.impostors.items())}
        found = {
            n: calibrate(scores, n_rounds, len(np.unique(np.concatenate(self.pairs[n]))))
            for n, scores in impostors.items()
            if len(scores)
        }
        if not found:
            impostors[1] = if_no_stranger
            found[1] = calibrate(if_no_stranger, 1, 1)
        later_day = self.is_later_day[np.concatenate(self.genuine_trials)]
        found[1] = with_llr(found[1], np.concatenate(self.genuine), later_day, impostors[1])
        return found


def rehearse(
    train: Trainer,
    vectors: np.ndarray,
    codes: np.ndarray,
    samples: Samples,
    seed: int,
    rounds: Rounds = Rounds.FIVE,
    joinable: bool = False,
    rooms: np.ndarray | None = None,
) -> Rehearsal:
    """The first round keeps back everyone's later trials, as genuine probes. Each of the others
    keeps back some people, as strangers. Of two rounds, the first does both.

    If the model is to be `joinable`, the strangers also enrol as newcomers and attack one another.
    So do the people of each of the `rooms`, which has a label for each trial.
    """
    rng = np.random.default_rng(seed)
    rows = np.arange(len(codes))
    if rounds is Rounds.MANY:
        rows = np.flatnonzero(rng.permutation(codes.max() + 1)[codes] < MOST_PEOPLE)
        vectors = _own_span(vectors[rows])
        codes = np.unique_inverse(codes[rows]).inverse_indices
    days = samples.days[rows]
    later, is_later_day = later_trials(codes, samples.runs[rows], days)
    for_founders, for_newcomers = _groups(codes, rounds, rng)
    if rooms is not None:
        for_newcomers = for_newcomers + _rooms(codes, rooms[rows])
    if not joinable:
        for_newcomers = []
    groups = list(dict.fromkeys(for_founders + for_newcomers))
    if rounds is not Rounds.TWO or not groups:
        groups.insert(0, ())
    founders = _Tally(codes, is_later_day)
    newcomers = _Tally(codes, is_later_day)

    for number, strangers in enumerate(groups):
        is_stranger = np.isin(codes, strangers)
        is_probe = later & ~is_stranger & (number == 0)
        kept = ~(is_stranger | is_probe)
        scorer = train(vectors[kept], codes[kept], days[kept])
        claims = np.unique(codes[kept])
        if is_probe.any():
            genuine = scorer.decision_function(vectors[is_probe]), np.flatnonzero(is_probe), claims
            founders.add_genuine(*genuine)
            if not for_newcomers:
                newcomers.add_genuine(*genuine)
        if not strangers:
            continue

        test = np.flatnonzero(is_stranger)
        has_templates = hasattr(scorer, "template")
        evidence = (scorer.encode if has_templates else scorer.decision_function)(vectors[test])
        if strangers in for_founders:
            score = _against(scorer, scorer.templates_) if has_templates else np.asarray
            founders.add_strangers(evidence, score, test, claims)
        if strangers in for_newcomers:
            claims = np.array(strangers)
            enrolling = [~later[test] & (codes[test] == person) for person in strangers]
            score = _against(scorer, [scorer.template(evidence[own]) for own in enrolling])
            newcomers.add_genuine(score(evidence[later[test]]), test[later[test]], claims)
            newcomers.add_strangers(evidence, score, test, claims)

    # If too few people leave no stranger, one may score as high or as low as any owner can.
    extremes = np.zeros(0)
    if not for_founders or (joinable and not for_newcomers):
        if rounds is not Rounds.TWO:
            scorer = train(vectors, codes, days)
        extremes = np.outer([1, -1], scorer.decision_function(vectors)).ravel()

    least_rounds = 1 if rounds is Rounds.MANY else GROUPS  # two hold about as many strangers
    for_founding = founders.calibrations(extremes, least_rounds)
    for_joining = newcomers.calibrations(extremes, least_rounds) if joinable else for_founding
    return Rehearsal(for_founding, for_joining)


def _against(scorer: Any, templates: list[Any]) -> Callable[[np.ndarray], np.ndarray]:
    return partial(scorer.compare, templates=scorer.stacked(templates))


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
    codes: np.ndarray, rounds: Rounds, rng: np.random.Generator
) -> tuple[list[Group], list[Group]]:
    """The strangers of each round that sets the founders' threshold, and the newcomers'."""
    n_people = codes.max() + 1

    def dealt(times: int) -> list[Group]:
        deals = (np.array_split(rng.permutation(n_people), GROUPS) for _ in range(times))
        return [tuple(sorted(group.tolist())) for deal in deals for group in deal if len(group)]

    def every(size: int) -> list[Group]:
        return list(combinations(range(n_people), size))

    founders = dealt(1)
    if rounds is Rounds.MANY:
        deals = int(np.clip(DEALS_TIMES_PEOPLE // n_people, 1, MOST_DEALS))
        newcomers = every(2) if n_people < 2 * GROUPS else dealt(deals)
        founders = every(1) if n_people <= MOST_ONE_BY_ONE else newcomers[:GROUPS]
    else:
        size = round(SHARE_IN_TWO * n_people)
        order = rng.permutation(n_people).tolist()
        two = [tuple(order[:size]), tuple(order[size : 2 * size])]
        newcomers = two if size > 1 else []
        if rounds is Rounds.TWO:
            founders = two
    most = n_people - 2  # a ratio needs two people
    return [g for g in founders if len(g) <= most], [g for g in newcomers if len(g) <= most]


def _rooms(codes: np.ndarray, rooms: np.ndarray) -> list[Group]:
    """Each room's people, if at least half as many are left to train on."""
    groups = [tuple(np.unique(codes[rooms == room]).tolist()) for room in np.unique(rooms)]
    return [group for group in groups if 2 <= len(group) <= 2 / 3 * (codes.max() + 1)]


def _own_span(vectors: np.ndarray) -> np.ndarray:
    """Fewer numbers with the same dot products, which are all that a background model uses."""
    if vectors.shape[1] <= len(vectors):
        return vectors
    products = (vectors @ vectors.T).astype(np.float64)
    jitter = (1e-4 * products.diagonal().mean() + 1e-12) * np.eye(len(vectors))
    return np.linalg.cholesky(products + jitter).astype(vectors.dtype)
