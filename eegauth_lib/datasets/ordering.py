"""The order of people, sessions and runs, and choosing among them."""

import re
from collections.abc import Collection, Iterable

from ..errors import InputError, some
from .io.dates import parse_date

Choice = str | int | Iterable[str | int] | None

_WORD_RANKS = {"baseline": -1, "before": -1, "pre": -1, "retest": 1}
_DAY_AND_MONTH = re.compile(r"(\d\d?)[-/. ]+(\d\d?)[-/. ]+(\d{4}|\d\d)(?!\d)")
_DATE_IN_NUMBERS = re.compile(rf"\d{{4}}[-/.]\d\d?[-/.]\d|^{_DAY_AND_MONTH.pattern}")
_DATE_IN_WORDS = re.compile(r"(?i)(?=.*\d).*(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)")


def natural_key(label: str) -> tuple[list[str | int], str]:
    """Sorts `run2` before `run10`."""
    parts = re.split(r"(\d+)", label.casefold())
    return [int(part) if part.isdecimal() else part for part in parts], label


def time_key(*labels: str) -> list[tuple[int, object]]:
    """Natural order, label by label, but with `pre` before `post` and `test` before `retest`."""
    return [(_WORD_RANKS.get(label.casefold(), 0), natural_key(label)) for label in labels]


def in_time_order(labels: Iterable[str]) -> list[str]:
    """The distinct labels. Words that imply no order, such as `rest`, stay as they came."""
    distinct = dict.fromkeys(labels)
    if all(re.search(r"\d", label) for label in distinct):
        return sorted(distinct, key=natural_key)
    return sorted(distinct, key=lambda label: _WORD_RANKS.get(label.casefold(), 0))


def sortable_dates(labels: Iterable[str]) -> dict[str, str]:
    """Respell the dates among `labels` as 2024-03-01, which sorts in time order.

    One date such as 25/03/2024 settles whether the day comes first in all. Where none does, the
    labels are left alone if they sort correctly either way, and refused if not.
    """
    distinct = sorted(set(labels), key=natural_key)
    unclear = list(filter(None, map(_DAY_AND_MONTH.match, distinct)))
    day_first = any(int(date[1]) > 12 or "." in date[0] for date in unclear)
    month_first = any(int(date[2]) > 12 for date in unclear)
    if day_first and month_first:
        raise InputError(
            f"dates such as {unclear[0].string!r} put the day first in some places and the month "
            "in others. Write them as 2024-03-01."
        )
    by_day, by_month = ({x: _iso_date(x, first) for x in distinct} for first in (True, False))
    if day_first or month_first or by_day == by_month:
        return by_day if day_first else by_month
    readings = list(by_day.values()), list(by_month.values())
    if all(dates == sorted(dates, key=natural_key) for dates in readings):
        return {label: label for label in distinct}
    raise InputError(
        f"the date {unclear[0].string!r} could have the day or the month first, and the order "
        "of the sessions depends on it. Write dates as 2024-03-01."
    )


def _iso_date(label: str, day_first: bool) -> str:
    is_date = _DATE_IN_NUMBERS.match(label) or _DATE_IN_WORDS.match(label)
    moment = is_date and parse_date(label, day_first and bool(_DAY_AND_MONTH.match(label)))
    return str(moment).removesuffix(" 00:00:00") if moment else label


def choice_items(choice: Choice) -> list[str]:
    """`"1-3,7"`, `[1, 2]` or `"ann,bo"` as a list of names, numbers and ranges."""
    items = str(choice).split(",") if isinstance(choice, str | int) else choice or ()
    return [text for item in items if (text := str(item).strip())]


def chosen_numbers(choice: Choice, what: str) -> list[int]:
    """The numbers in a choice, for sources that make or fetch whatever is asked for."""
    numbers = {n for item in choice_items(choice) for n in _span(item) or [_number_in(item)]}
    if min(numbers, default=1) < 1:
        raise InputError(f"Choose {what} by number, from 1, as in 1-20 or 3,7,11; not {choice!r}.")
    return sorted(numbers)


def choose(labels: Collection[str], choice: Choice, what: str) -> set[str]:
    """The labels that `choice` names, in full or by their number: 7 and 1-20 both take `S007`."""
    number_of = {label: _number_in(label) for label in set(labels)}

    def named(item: str) -> set[str]:
        span = _span(item)
        return (
            number_of.keys() & {item}
            or {label for label in number_of if label.casefold() == item.casefold()}
            or {label for label in number_of if number_of[label] in span}
        )

    found = {item: named(item) for item in choice_items(choice)}
    if unknown := [item for item in found if not found[item]]:
        known = some(sorted(number_of, key=natural_key), 12)
        raise InputError(f"No {what} {some(unknown)} was found. Choose from {known}.")
    return set().union(*found.values()) or set(labels)


def _span(item: str) -> range:
    """The numbers that `7` or `1-20` stands for."""
    ends = re.fullmatch(r"(\d+)(?:\s*-\s*(\d{1,6}))?", item)
    return range(int(ends[1]), int(ends[2] or ends[1]) + 1) if ends else range(0)


def _number_in(label: str) -> int:
    """The last number in a label. -1 if it has none, or if that is only part of a date or time."""
    numbers = re.findall(r"\d+", label)
    return int(numbers[-1]) if numbers and not _DATE_IN_NUMBERS.search(label) else -1
