"""When recordings were made, as far as real clocks say. All times are compared as UTC."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import pairwise

Moments = list[datetime | None]

#: Unset clocks start in 1970, 1985 or 2000, and anonymised dates are moved before then.
EARLIEST = datetime(2000, 1, 2, tzinfo=UTC)
#: BIDS hides a person's dates by moving them all, by equally many days, to this year or before.
LAST_SHIFTED_YEAR = 1925

YEAR_FIRST = re.compile(
    r"(?<!\d)(?P<year>(?:19|20|18(?=\d\d-\d\d-\d\d[T ]))\d\d)"
    r"(?P<mark>[-_./]?)(?P<month>0[1-9]|1[0-2])(?P=mark)"
    r"(?P<day>0[1-9]|[12]\d|3[01])"
)
#: Only where the day cannot be the month: with dots, or past the 12th.
_DAY_FIRST = (
    r"(?<!\d)(?P<day>\d\d(?=\.)|1[3-9]|[23]\d)(?P<mark>[-_.])(?P<month>\d\d)(?P=mark)"
    r"(?P<year>20\d\d)"
)
_TIME = (
    r"(?:(?:[-_.T ]{0,3}|[ _]at[ _])(?P<hour>[01]\d|2[0-3]|\d(?=[.:]\d\d))"
    r"[-_.:h]?(?P<minute>[0-5]\d)(?:[-_.:m]?(?P<second>[0-5]\d))?(?:\.\d+)?"
    r"(?:\W?(?P<half>[AaPp])[Mm]|(?P<sign>\+|-(?=\d\d:\d\d))(?P<zone>\d\d[.:]?\d\d))?)?(?!\d)"
)
_MOMENTS = [re.compile(date + _TIME) for date in (YEAR_FIRST.pattern, _DAY_FIRST)]


def moment_in(text: str, needs_time: bool = False) -> datetime | None:
    """The last date in a text, and the time of day if that follows."""
    matches = (match for form in _MOMENTS for match in reversed(list(form.finditer(text))))
    if not (match := next((m for m in matches if m["hour"] or not needs_time), None)):
        return None
    fields = ("year", "month", "day", "hour", "minute", "second")
    year, month, day, hour, minute, second = (int(match[name] or 0) for name in fields)
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"] in "Pp")
    local = _moment(year, month, day, hour, minute, second)
    zone = match["zone"] or "0000"
    ahead = timedelta(hours=int(zone[:2]), minutes=int(zone[-2:]))
    return local and (local + ahead if match["sign"] == "-" else local - ahead)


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


def believable(
    moments: Moments,
    sessions: Sequence[str],
    durations: Sequence[float] = (),
    shifted: bool = False,
) -> Moments:
    """One person's starts from one source, without placeholders.

    Nobody makes two recordings at once. Starts that overlap were made up, or tell when files were
    converted, and then none counts. The runs of one session may share the session's start.
    With `shifted`, dates that were moved as BIDS prescribes count too.
    """
    latest = datetime.now(UTC) + timedelta(days=1)  # some clocks tell local time

    def is_real(start: datetime) -> bool:
        return EARLIEST <= start <= latest or (shifted and start.year <= LAST_SHIFTED_YEAR)

    moments = [start if start and is_real(start) else None for start in moments]
    rows = zip(moments, sessions, durations or [0.0] * len(moments), strict=True)
    known = sorted((start, session, seconds) for start, session, seconds in rows if start)
    for (start, session, seconds), (following, next_session, _) in pairwise(known):
        apart = (following - start).total_seconds()
        if (session != next_session) if apart == 0 else (apart < seconds / 2):
            return [None] * len(moments)
    return moments
