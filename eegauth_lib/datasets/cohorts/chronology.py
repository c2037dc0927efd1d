"""Put each person's recordings in the order in which they were really made."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import groupby
from operator import attrgetter

from ...errors import some
from ..io.dates import Moments, believable, moment_in
from .recording import Header, Recording


def in_clock_order(
    recordings: Sequence[Recording], headers: Mapping[str, Header], notes: list[str]
) -> list[Recording]:
    """Set each recording's `start`, and sort by it. One without a start keeps its place."""
    ordered: list[Recording] = []
    moved = []
    for person, group in groupby(recordings, attrgetter("person")):
        own = _with_starts(list(group), headers)
        dated = [each for each in own if each.start]
        by_clock = sorted(dated, key=attrgetter("start"))
        if by_clock != dated:
            moved.append(person)
        ordered += [by_clock.pop(0) if each.start else each for each in own]
    if moved:
        notes.append(f"Ordered by the clock, which differs from the labels: {some(moved)}.")
    return [replace(each, position=at) for at, each in enumerate(ordered)]


def _with_starts(own: list[Recording], headers: Mapping[str, Header]) -> list[Recording]:
    """All from one source, since sources differ in their time zone: the fullest, then the best."""
    sessions = [each.session for each in own]
    stated = [headers[each.name] for each in own]
    sources = [
        believable([each.start for each in own], sessions, shifted=True),
        believable(list(map(_header_start, stated)), sessions, [each.seconds for each in stated]),
        believable([moment_in(each.name, needs_time=True) for each in own], sessions),
    ]
    # One start for all of several recordings is a placeholder too.
    sources = [starts for starts in sources if len(set(starts) - {None}) >= min(2, len(own))]
    # A date alone cannot clash: sessions that share it are of one day.
    sources.append(believable(list(map(_date_in_name, own)), [""] * len(own)))
    filled = (_by_session(starts, sessions) for starts in sources)
    starts = min(filled, key=lambda starts: starts.count(None))
    return [replace(each, start=start) for each, start in zip(own, starts, strict=True)]


def _header_start(header: Header) -> datetime | None:
    """The first second of a year stands for an unknown time."""
    return None if "-01-01 00:00:00" in str(header.start) else header.start


def _date_in_name(recording: Recording) -> datetime | None:
    start = moment_in(recording.name.split("/")[-1])
    return start and start.replace(hour=0, minute=0, second=0)


def _by_session(starts: Moments, sessions: list[str]) -> Moments:
    """A recording without a start takes that of the one before it in its session, or the next."""
    rows = list(zip(sessions, starts, strict=True))
    nearest = {session: start for session, start in reversed(rows) if start}
    filled = []
    for session, start in rows:
        if start:
            nearest[session] = start
        filled.append(nearest.get(session))
    return filled
