"""Confidence limits for an error rate, the verdict that they allow, and both as text."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd
from scipy.special import betaincinv

from ..errors import InputError

CONFIDENCE = 0.95
#: The quantile at which a two-sided interval ends.
TWO_SIDED = (1 + CONFIDENCE) / 2
#: The limits of NIST SP 800-63B-4 on false matches and false non-matches.
MAX_FMR, MAX_FNMR = 1e-4, 0.05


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


class Verdict(NamedTuple):
    """What `verdict` found.

    Parameters
    ----------
    outcome : str
        "met", "not met" or "too little data to tell".
    reason : str
        Why, or what is missing, in words.

    Examples
    --------
    >>> outcome, reason = evaluation.verdict(evaluation.Bootstrap(scores).rates(), simulated=True)
    >>> reason
    'Simulated data. ...'
    """

    outcome: str
    reason: str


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
    success = 1 - rate
    if variance is None:
        variance = rate * success / (units + 1)
    variance = min(variance, rate * success / 2)  # no less evidence than one attempt
    # The moments of the success rate, once the unseen unit has its Beta(1, units) share.
    mean = success * units / (units + 1)
    spread = (variance + success**2 / (units + 1) ** 2) * units / (units + 2)
    effective_attempts = mean * (1 - mean) / spread - 1
    bound = betaincinv((1 - mean) * effective_attempts, mean * effective_attempts, confidence)
    # Markov's inequality holds under any dependence, so no bound need be looser than it.
    return float(min(bound, 1 - success * (1 - confidence)))


def interval(rate: float, units: float, variance: float | None = None) -> Estimate:
    """The two-sided counterpart of `upper_bound`."""
    low = 1 - upper_bound(1 - rate, units, variance, TWO_SIDED)
    return Estimate(rate, low, upper_bound(rate, units, variance, TWO_SIDED))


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


def verdict(rates: ErrorRates, *, gap: str = "minutes", simulated: bool = False) -> Verdict:
    """Judge error rates by NIST SP 800-63B-4: FAR at most 1 in 10,000, and FRR under 5%.

    "met" needs both 95% upper bounds within the limits, on real probes from a later day
    (`gap="days"`). "not met" needs an interval that lies wholly beyond a limit.

    Parameters
    ----------
    rates
        From `Bootstrap.rates`, at a threshold that was fixed before testing.
    gap
        What lies between enrolment and probe: "nothing", "minutes", "days" or "mixed".
    simulated
        Whether the data were simulated.

    Examples
    --------
    >>> rates = evaluation.Bootstrap(scores).rates(threshold=np.inf)  # refuse everyone
    >>> evaluation.verdict(rates, simulated=True).outcome
    'not met'
    """
    label = "Simulated data. " if simulated else ""
    faults = {
        "FAR is above 1 in 10,000": rates.far.low > MAX_FMR,
        "FRR is above 5%": rates.frr.low > MAX_FNMR,
    }
    if found := those_that_apply(faults, " and "):
        return Verdict("not met", f"{label}{found} at the threshold fixed beforehand.")
    needs = {
        "real recordings": simulated,
        "probes from a later day": gap not in ("days", "mixed"),
        "probes from a later day for everyone": gap == "mixed",
        "a threshold that was fixed before testing": math.isnan(rates.far_upper + rates.frr_upper),
        f"more impostors (at least {attempts_needed(MAX_FMR):,} independent attempts)": (
            rates.far_upper > MAX_FMR
        ),
        f"more enrolled people (at least {attempts_needed(MAX_FNMR)})": rates.frr_upper >= MAX_FNMR,
    }
    if missing := those_that_apply(needs, "; "):
        return Verdict("too little data to tell", f"{label}It would take {missing}.")
    return Verdict(
        "met", "FAR is at most 1 in 10,000 and FRR under 5%, on probes from a later day."
    )


def percent(rate: float, missing: str = "n/a") -> str:
    """A fraction as "12.3%", "1.23%" or "0.012%". Only 0 and 1 are shown as "0%" and "100%".

    Parameters
    ----------
    rate
        The fraction.
    missing
        The text for NaN.

    Examples
    --------
    >>> evaluation.percent(0.00012)
    '0.012%'
    """
    if math.isnan(rate):
        return missing
    if rate in (0, 1):
        return f"{rate:.0%}"
    to_nearer_end = 100 * min(abs(rate), abs(1 - rate))
    decimals = max(1 if abs(rate) >= 0.1 else 2, 1 - math.floor(math.log10(to_nearer_end)))
    return f"{rate:.{decimals}%}"


def with_interval(value: float, low: float, high: float) -> str:
    """A rate and its interval as text, or "n/a" if the rate is NaN.

    Parameters
    ----------
    value, low, high
        The rate and the ends of its interval, as fractions: the fields of an `Estimate`.

    Examples
    --------
    >>> evaluation.with_interval(0.012, 0.004, 0.029)
    '1.20% (0.40% to 2.90%)'
    """
    if math.isnan(value):
        return "n/a"
    return f"{percent(value)} ({percent(low)} to {percent(high)})"


def those_that_apply(texts: Mapping[str, object], separator: str) -> str:
    return separator.join(filter(texts.get, texts))


def mostly_unusable(summary: pd.DataFrame) -> pd.Series:
    """The rows whose EER tells more of failures to acquire than of the model."""
    return pd.Series(summary.get("failure_to_acquire", 0), summary.index) > 0.5


def count(number: int, one: str, many: str = "") -> str:
    """As in "1 trial" and "1,200 trials"."""
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def aligned(table: pd.DataFrame) -> str:
    """A table of text, for the terminal."""
    rows = [list(table.columns), *table.to_numpy()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
