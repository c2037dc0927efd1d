"""When recordings were made, as far as real clocks say. All times are compared as UTC."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import pairwise

Moments = list[datetime | None]

#: Unset clocks start in 1970, 1985 or 2000, and anonymised dates are moved before then.
EARLIEST = datetime(2000, 1, 2, tzinfo=UTC)

_MOMENT = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-_./]?(0[1-9]|1[0-2])[-_./]?([0-2]\d|3[01])"
    r"(?:[-_.T ]{0,3}([01]\d|2[0-3])(?:[-_](?=\d\d[-_]\d\d)|[.:h]?)([0-5]\d)(?:[-_.:m]?([0-5]\d))?"
    r"(?:\.\d+)?(?:(?:\+|(?<=:\d\d)-|(?<=\.\d{3})-|(?<=\.\d{6})-)(\d\d)[.:]?(\d\d))?)?(?!\d)"
)


def moment_in(text: str, needs_time: bool = False) -> datetime | None:
    """The last date in a text, with the year first, and the time of day if that follows."""
    for match in reversed(list(_MOMENT.finditer(text))):
        if match[4] or not needs_time:
            year, month, day, hour, minute, second, *zone = map(int, match.groups("0"))
            sign = -1 if match[7] and text[match.start(7) - 1] == "-" else 1
            local = _moment(year, month, day, hour, minute, second)
            return local and local - sign * timedelta(hours=zone[0], minutes=zone[1])
    return None


def _moment(
    year: int, month: int, day: int, hour: int, minute: int, second: int
) -> datetime | None:
    """None for a date that does not exist, such as the zeros of an anonymised header."""
    try:
        return datetime(year, month, day, hour, minute, second, tzinfo=UTC)
    except ValueError:
        return None


def dotted_moment(text: str) -> datetime | None:
    """`01.03.18 10.15.00`, as in EDF headers and older Emotiv titles, is 1 March 2018."""
    if len(numbers := [int(digits) for digits in re.findall(r"\d\d?", text)]) != 6:
        return None
    day, month, year, hour, minute, second = numbers
    return _moment(year + (1900 if year >= 85 else 2000), month, day, hour, minute, second)


def since_1970(seconds: float) -> datetime | None:
    """None for a clock that counts from the start of the recording, or of the computer."""
    return datetime.fromtimestamp(seconds, UTC) if 1e9 < seconds < 4e9 else None


def believable(moments: Moments, sessions: Sequence[str], durations: Sequence[float]) -> Moments:
    """One person's starts from one source, without placeholders.

    Nobody makes two recordings at once. Starts that overlap were made up, or tell when files were
    converted, and then none counts. The runs of one session may share the session's start.
    """
    latest = datetime.now(UTC) + timedelta(days=366)
    moments = [start if start and EARLIEST <= start <= latest else None for start in moments]
    rows = zip(moments, sessions, durations, strict=True)
    known = sorted((start, session, seconds) for start, session, seconds in rows if start)
    for (start, session, seconds), (following, next_session, _) in pairwise(known):
        apart = (following - start).total_seconds()
        if (session != next_session) if apart == 0 else (apart < seconds / 2):
            return [None] * len(moments)
    return moments
