"""The order of people, sessions and runs, and choosing among them."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime

from dateutil import parser as date_parser

from ..errors import InputError, some

Choice = str | int | Iterable[str | int] | None

_WORD_RANKS = {"baseline": -1, "before": -1, "pre": -1, "retest": 1}
_RANGE = re.compile(r"(\d{1,6})\s*-\s*(\d{1,6})")
_DAY_AND_MONTH = re.compile(r"(\d{1,2})[-/. ]+(\d{1,2})[-/. ]+(\d{4}|\d{2})(?!\d)")
_YEAR_FIRST = re.compile(r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}")
_NAMED_MONTH = re.compile(r"jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.IGNORECASE)


def natural_key(label: str) -> tuple[list[str | int], str]:
    """Sorts `run2` before `run10`."""
    parts = re.split(r"(\d+)", label.casefold())
    return [int(part) if odd % 2 else part for odd, part in enumerate(parts)], label


def time_key(label: str) -> tuple[int, object]:
    """Natural order, but with `pre` before `post` and `test` before `retest`."""
    return _WORD_RANKS.get(label.casefold(), 0), natural_key(label)


def in_time_order(labels: Iterable[str]) -> list[str]:
    """The distinct labels. Words that imply no order, such as `rest`, stay as they came."""
    distinct = list(dict.fromkeys(labels))
    if all(re.search(r"\d", label) for label in distinct):
        return sorted(distinct, key=natural_key)
    return sorted(distinct, key=lambda label: time_key(label)[0])


def sortable_dates(labels: Iterable[str]) -> dict[str, str]:
    """Respell the dates among `labels` as 2024-03-01, which sorts in time order.

    One date such as 25/03/2024 settles whether the day comes first in all. Where none does, the
    labels are left alone if they sort correctly either way, and refused if not.
    """
    distinct = list(dict.fromkeys(labels))
    unclear = {label: match for label in distinct if (match := _DAY_AND_MONTH.match(label))}
    day_first = any(int(match[1]) > 12 or "." in match[0] for match in unclear.values())
    month_first = any(int(match[2]) > 12 for match in unclear.values())
    if day_first and month_first:
        raise InputError(
            f"dates such as {next(iter(unclear))!r} put the day first in some places and the month "
            "in others. Write them as 2024-03-01."
        )
    readings = [
        {label: _iso_date(label, first and label in unclear) for label in distinct}
        for first in (True, False)
    ]
    if day_first or month_first or readings[0] == readings[1]:
        return readings[month_first]
    natural = sorted(distinct, key=natural_key)
    if all(natural == sorted(distinct, key=lambda label: natural_key(r[label])) for r in readings):
        return {label: label for label in distinct}
    raise InputError(
        f"the date {next(iter(unclear))!r} could have the day or the month first, and the order "
        "of the sessions depends on it. Write dates as 2024-03-01."
    )


def _iso_date(label: str, day_first: bool) -> str:
    named = _NAMED_MONTH.search(label) and re.search(r"\d", label)
    if not (named or _YEAR_FIRST.match(label) or _DAY_AND_MONTH.match(label)):
        return label
    try:
        moment = date_parser.parse(
            label, default=datetime(2000, 1, 1), dayfirst=day_first, ignoretz=True
        )
    except (ValueError, OverflowError):
        return label
    return moment.isoformat(" ").removesuffix(" 00:00:00")


def choice_items(choice: Choice) -> list[str]:
    """`"1-3,7"`, `[1, 2]` or `"ann,bo"` as a list of names, numbers and ranges."""
    items = str(choice).split(",") if isinstance(choice, str | int) else choice or ()
    return [text for item in items if (text := str(item).strip())]


def chosen_numbers(choice: Choice, what: str) -> list[int]:
    """The numbers in a choice, for sources that make or fetch whatever is asked for."""
    numbers: set[int] = set()
    for item in choice_items(choice):
        numbers.update(_numbers(item) or [_label_number(item) or 0])
    if 0 in numbers:
        raise InputError(f"Choose {what} by number, from 1, as in 1-20 or 3,7,11; not {choice!r}.")
    return sorted(numbers)


def choose(labels: Sequence[str], choice: Choice, what: str) -> set[str]:
    """The labels that `choice` names, in full or by their number: 7 and 1-20 both take `S007`."""
    items = choice_items(choice)
    distinct = set(labels)
    if not items:
        return distinct
    number_of = {label: _label_number(label) for label in distinct}
    chosen = set()
    unknown = []
    for item in items:
        numbers = _numbers(item)
        found = (
            distinct & {item}
            or {label for label in distinct if label.casefold() == item.casefold()}
            or {label for label, n in number_of.items() if n is not None and n in numbers}
        )
        chosen |= found
        if not found:
            unknown.append(item)
    if unknown:
        known = some(sorted(distinct, key=natural_key), 12)
        raise InputError(f"No {what} {some(unknown)} was found. Choose from {known}.")
    return chosen


def _numbers(item: str) -> range:
    if span := _RANGE.fullmatch(item):
        return range(int(span[1]), int(span[2]) + 1)
    return range(int(item), int(item) + 1) if item.isdecimal() else range(0)


def _label_number(label: str) -> int | None:
    """The last number in a label, unless that is only part of a date or time."""
    numbers = re.findall(r"\d+", label)
    dated = _YEAR_FIRST.search(label) or _DAY_AND_MONTH.match(label)
    return int(numbers[-1]) if numbers and not dated else None
