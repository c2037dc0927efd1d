"""Confidence limits for an error rate whose attempts are not independent."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, ndtri, stdtrit

CONFIDENCE = 0.95


class Estimate(NamedTuple):
    """A figure and its 95% interval."""

    value: float
    low: float
    high: float


class ErrorRates(NamedTuple):
    """Both error rates at one threshold. The `upper` figures are one-sided 95% bounds."""

    far: Estimate
    frr: Estimate
    far_upper: float
    frr_upper: float
    false_accepts: float
    false_rejects: float


def upper_bound(
    rate: float, units: float, variance: float | None = None, confidence: float = CONFIDENCE
) -> float:
    """A one-sided bound on a rate that was seen in `units` independent units. It is never 0.

    Without `variance` each unit is one attempt, and this is the Clopper-Pearson bound: about
    3 / units after no errors. That bound is the rate's own spread, mixed with one further unit,
    not seen, that always fails. The same is done here with any `variance` of the rate, and the
    quantile is read from the beta distribution with the mixture's two moments.
    """
    if rate >= 1:
        return 1.0
    if variance is None:
        variance = rate * (1 - rate) / (units + 1)
    variance = min(variance, rate * (1 - rate) / 2)  # no less evidence than one attempt
    # The moments of the success rate, once the unseen unit has its Beta(1, units) share.
    mean = (1 - rate) * units / (units + 1)
    spread = (variance + (1 - rate) ** 2 / (units + 1) ** 2) * units / (units + 2)
    effective_attempts = mean * (1 - mean) / spread - 1
    bound = betaincinv((1 - mean) * effective_attempts, mean * effective_attempts, confidence)
    # Markov's inequality holds under any dependence, so no bound need be looser than it.
    return float(min(bound, 1 - (1 - rate) * (1 - confidence)))


def interval(rate: float, units: float, variance: float | None = None) -> Estimate:
    """The two-sided counterpart of `upper_bound`."""
    confidence = (1 + CONFIDENCE) / 2
    low = 1 - upper_bound(1 - rate, units, variance, confidence)
    return Estimate(rate, low, upper_bound(rate, units, variance, confidence))


def attempts_needed(rate: float) -> int:
    """How many independent attempts, all without error, show that a rate is below `rate`."""
    return math.ceil(math.log(1 - CONFIDENCE) / math.log1p(-rate))


def small_sample_factor(n_people: int) -> float:
    """How much a bootstrap's standard error must grow because it rests on few people.

    It is Student's t in place of the normal quantile, and n - 1 in place of n.
    """
    if n_people < 2:
        return np.inf
    quantile = (1 + CONFIDENCE) / 2
    widening = stdtrit(n_people - 1, quantile) / ndtri(quantile)
    return float(widening * np.sqrt(n_people / (n_people - 1)))
