"""Confidence limits for an error rate whose attempts are not independent."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, ndtri, stdtrit

from ..errors import InputError

CONFIDENCE = 0.95


class Estimate(NamedTuple):
    """A figure and its 95% interval.

    Parameters
    ----------
    value : float
        The figure as measured.
    low, high : float
        The ends of the interval.

    Examples
    --------
    >>> evaluation.with_interval(*evaluation.Estimate(0.05, low=0.02, high=0.11))
    '5.00% (2.00% to 11.0%)'
    """

    value: float
    low: float
    high: float


class ErrorRates(NamedTuple):
    """Both error rates at one threshold, as `Bootstrap.rates` gives them.

    Parameters
    ----------
    far, frr : Estimate
        The false accept and false reject rates, each with its 95% interval.
    far_upper, frr_upper : float
        One-sided 95% bounds on them.
    false_accepts, false_rejects : float
        The numbers of errors.

    Examples
    --------
    >>> rates = evaluation.Bootstrap(scores).rates(threshold=np.inf)  # refuse everyone
    >>> rates.far.value, rates.frr.value
    (0.0, 1.0)
    """

    far: Estimate
    frr: Estimate
    far_upper: float
    frr_upper: float
    false_accepts: float
    false_rejects: float


def upper_bound(
    rate: float, units: float, variance: float | None = None, confidence: float = CONFIDENCE
) -> float:
    """How high a true rate could be, given the rate that was seen: a one-sided bound, never 0.

    Without `variance` this is the Clopper-Pearson bound: about 3 / units after no errors. That
    bound is the rate's own spread, mixed with one further unit, not seen, that always fails. The
    same is done here with any `variance`, and the quantile is read from the beta distribution with
    the mixture's two moments.

    Parameters
    ----------
    rate
        The fraction that was seen.
    units
        How many independent units it was seen in, such as attempts or people.
    variance
        The rate's variance. Without it, each unit is one attempt.
    confidence
        How often such a bound should hold.

    Examples
    --------
    >>> round(evaluation.upper_bound(0, 300), 3)  # no error in 300 attempts
    0.01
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
    """How many independent attempts, all without error, show that a rate is below `rate`.

    Parameters
    ----------
    rate
        The limit to be shown with 95% confidence, strictly between 0 and 1.

    Examples
    --------
    >>> evaluation.attempts_needed(0.01)
    299
    """
    if not 0 < rate < 1:
        raise InputError(f"A rate of {rate} cannot be shown. Give a fraction between 0 and 1.")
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
