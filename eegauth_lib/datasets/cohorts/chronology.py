"""Put each person's recordings in the order in which they were really made."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import PurePosixPath

from ...errors import some
from ..io.dates import Moments, believable, moment_in
from .recording import Header, Recording


def in_clock_order(
    recordings: Sequence[Recording], headers: Mapping[str, Header], notes: list[str]
) -> list[Recording]:
    """Set each recording's `start`, and sort by it. One without a start keeps its place."""
    places: dict[str, list[int]] = {}
    for place, recording in enumerate(recordings):
        places.setdefault(recording.person, []).append(place)
    ordered = list(recordings)
    moved = []
    for person, own in places.items():
        starts = _starts([recordings[place] for place in own], headers)
        dated = {place: start for place, start in zip(own, starts, strict=True) if start}
        by_clock = sorted(dated, key=dated.__getitem__)
        for place in own:
            ordered[place] = replace(recordings[place], start=None)
        for place, source in zip(dated, by_clock, strict=True):
            ordered[place] = replace(recordings[source], start=dated[source], position=place)
        if by_clock != list(dated):
            moved.append(person)
    if moved:
        notes.append(f"Ordered by the clock, which differs from the labels: {some(moved)}.")
    return ordered


def _starts(own: list[Recording], headers: Mapping[str, Header]) -> Moments:
    """All from one source, since sources differ in their time zone: the fullest, then the best."""
    sessions, apart = [r.session for r in own], [headers[r.name].seconds for r in own]
    sources = [
        believable([r.start for r in own], sessions, shifted=True),
        believable([_header_start(headers[r.name]) for r in own], sessions, apart),
        believable([moment_in(r.name, needs_time=True) for r in own], sessions),
        # A date alone cannot clash: sessions that share it are of one day.
        believable([_date_in_name(r) for r in own], [""] * len(own)),
    ]
    *timed, dates = (_by_session(starts, sessions) for starts in sources)
    # One start for all of several recordings is a placeholder too.
    telling = [starts for starts in timed if len(set(filter(None, starts))) >= min(2, len(own))]
    return min([*telling, dates], key=lambda starts: starts.count(None))


def _header_start(header: Header) -> datetime | None:
    """The first second of a year stands for an unknown time."""
    return header.start if header.start and f"{header.start:%j%H%M%S}" != "001000000" else None


def _date_in_name(recording: Recording) -> datetime | None:
    start = moment_in(PurePosixPath(recording.name).name)
    return start and start.replace(hour=0, minute=0, second=0)


def _by_session(starts: Moments, sessions: list[str]) -> Moments:
    """A recording without a start takes that of the one before it in its session, or the next."""
    rows = list(zip(sessions, starts, strict=True))
    nearest = {session: start for session, start in reversed(rows) if start}
    filled: Moments = []
    for session, start in rows:
        nearest |= {session: start} if start else {}
        filled.append(nearest.get(session))
    return filled
