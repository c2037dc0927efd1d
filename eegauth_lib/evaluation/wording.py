"""Figures as text, so that the terminal, the report and the dashboard agree."""

import math
import textwrap
from collections.abc import Iterable

import pandas as pd

TERMINAL_WIDTH = 100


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
        return percent(value)
    return f"{percent(value)} ({percent(low)} to {percent(high)})"


def mostly_unusable(summary: pd.DataFrame) -> pd.Series:
    """The rows whose EER tells more of failures to acquire than of the model."""
    return pd.Series(summary.get("failure_to_acquire", 0), summary.index) > 0.5


def count(number: int, one: str, many: str = "") -> str:
    """As in "1 trial" and "1,200 trials"."""
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def aligned(table: pd.DataFrame) -> str:
    """A table of text, for the terminal."""
    rows = [list(table.columns), *table.to_numpy()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def wrapped(paragraphs: Iterable[str]) -> str:
    return "\n".join(
        textwrap.fill(text, TERMINAL_WIDTH, subsequent_indent="  ", break_on_hyphens=False)
        for text in paragraphs
    )
