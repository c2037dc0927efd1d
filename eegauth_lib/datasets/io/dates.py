"""Dates in labels, names and headers, and which of them to believe. Times are compared as UTC."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import pairwise, repeat

from dateutil import parser

Moments = list[datetime | None]

#: Unset clocks start in 1970, 1985 or 2000, and anonymised dates are moved before then.
EARLIEST = datetime(2000, 1, 2, tzinfo=UTC)
#: BIDS hides a person's dates by moving them all, by equally many days, to this year or before.
LAST_SHIFTED_YEAR = 1925

#: A date within other text. The day comes first only where it cannot be the month.
_MOMENT = re.compile(
    r"""(?<!\d)
    (?P<date>
      (19|20|18(?=\d\d-\d\d-\d\d[T ]))\d\d (?P<mark>[-_./]?)              # 2024-03-01, 20240301
        (0[1-9]|1[0-2]) (?P=mark) (0[1-9]|[12]\d|3[01])
      | (?P<day_first>
          \d\d\.\d\d\.20\d\d | (1[3-9]|[23]\d)(-\d\d-|_\d\d_)20\d\d       # 01.03.2024, 25-03-2024
          | \d\d?\.\d\d?\.\d\d (?=\ +\d\d?[.:]\d\d[.:]\d\d)))             # EDF's 01.03.24 10.15.00
    ( ([-_.T ]{0,3}|[ _]at[ _]) (?P<hour>[01]\d|2[0-3]|\d(?=[.:]\d\d))
      [-_.:h]? (?P<minute>[0-5]\d) ([-_.:m]? (?P<second>[0-5]\d))? (\.\d+)?
      ( \W?(?P<half>[AaPp][Mm])(?![a-z])
        | (?P<zone>(\+|-(?=\d\d:\d\d))[01]\d) [.:]? (?P<zone_minutes>\d\d))?
    )? (?!\d)""",
    re.VERBOSE,
)
_SPELLING = "{date} {hour:0>2}:{minute:0>2}:{second:0>2} {half}{zone}{zone_minutes}"


def parse_date(text: str, day_first: bool, with_zone: bool = False) -> datetime | None:
    """The one date parser. None for a date that does not exist, as in an anonymised header."""
    try:
        return parser.parse(
            text, default=datetime(2000, 1, 1), dayfirst=day_first, ignoretz=not with_zone
        )
    except (ValueError, OverflowError):
        return None


def moment_in(text: str, needs_time: bool = False) -> datetime | None:
    """The last date in a text, such as a file's name, and the time of day if that follows."""
    found = [match for match in _MOMENT.finditer(text) if match["hour"] or not needs_time]
    if not found:
        return None
    parts = found[-1].groupdict("")
    moment = parse_date(
        _SPELLING.format_map(parts).replace("_", "-"), bool(parts["day_first"]), True
    )
    return moment and moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)


def date_in(text: str) -> str:
    """The first date in a text that has its year first, as 2024-03-01, or ""."""
    dates = (match["date"] for match in _MOMENT.finditer(text) if not match["day_first"])
    moment = moment_in(next(dates, ""))
    return f"{moment:%Y-%m-%d}" if moment else ""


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
    rows = zip(moments, sessions, durations or repeat(0.0), strict=False)
    known = sorted((start, session, seconds) for start, session, seconds in rows if start)
    for (start, session, seconds), (following, next_session, _) in pairwise(known):
        apart = (following - start).total_seconds()
        if 0 < apart < seconds / 2 or (not apart and session != next_session):
            return [None] * len(moments)
    return moments
