"""Settle, from the recordings' headers, a cohort's order, channels and rate."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from inspect import getfullargspec
from statistics import mode
from typing import Any

from ..datasets.cohorts.chronology import in_clock_order
from ..datasets.cohorts.moabb_source import MoabbDataset
from ..datasets.cohorts.recording import Header, Recording
from ..datasets.cohorts.simulated import SimulatedCohort
from ..datasets.cohorts.sources import Source, find_recordings, resolved, source_name
from ..datasets.cohorts.table import raise_faults
from ..datasets.io.channels import channel_indices, locate_channels
from ..datasets.ordering import Choice, choice_items
from ..datasets.preparation import Prepare, name_of
from ..errors import InputError, some
from .epoching import cue_names
from .settings import BAND, TRIAL_SECONDS, Preprocessing, check_rate
from .trials import extra_column

Headers = dict[str, Header]  # by recording name


@dataclass(frozen=True)
class Cohort:
    """Recordings that have been found and checked, but not yet read into `Trials`."""

    recordings: list[Recording]  # in time order within each person
    preprocessing: Preprocessing
    notes: list[str] = field(default_factory=list)
    origin: dict[str, Any] = field(default_factory=dict)  # the source's name, and the choices

    @property
    def simulated(self) -> bool:
        return any(recording.simulated for recording in self.recordings)

    @property
    def people(self) -> set[str]:
        return {recording.person for recording in self.recordings}

    @property
    def checksums(self) -> dict[str, str]:
        return {recording.name: recording.checksum for recording in self.recordings}

    @property
    def extra_columns(self) -> list[str]:
        names = (name for recording in self.recordings for name, _ in recording.extras)
        return [*map(extra_column, dict.fromkeys(names))]

    @property
    def identity(self) -> Any:
        """Equal if the signals, the labels and the preprocessing are."""
        labels = [
            (r.person, r.session, r.run, r.task, r.start, r.session_is_day, r.extras)
            for r in self.recordings
        ]
        return labels, self.checksums, self.preprocessing

    def of_people(self, people: Collection[str]) -> "Cohort":
        return replace(self, recordings=[each for each in self.recordings if each.person in people])

    def tasks(self) -> Iterator[set[str]]:
        """Those of each recording in turn. Most take a reading of the file."""
        yield {recording.task for recording in self.recordings}
        for recording in self.recordings:
            yield cue_names(recording.annotation_names(), self.preprocessing.events)

    def pick(self, channels: Sequence[str]) -> "Cohort":
        return replace(self, preprocessing=replace(self.preprocessing, ch_names=tuple(channels)))

    def prepared(self, prepare: Prepare | None) -> "Cohort":
        """With this function, in place of any other, for each recording to go through."""
        recordings = [replace(each, prepare=prepare) for each in self.recordings]
        settings = replace(self.preprocessing, prepare=name_of(prepare))
        return replace(self, recordings=recordings, preprocessing=settings)

    def shifted(self, tmin: float) -> "Cohort":
        """With trials that start `tmin` seconds after their cues."""
        settings = replace(self.preprocessing, tmin=tmin)
        cues = (cue_names(each.annotation_names(), settings.events) for each in self.recordings)
        if tmin and not any(cues):
            raise InputError("tmin counts from a cue, and these trials have none. Name the events.")
        return replace(self, preprocessing=settings)


def open_cohort(
    source: Source,
    *,
    pattern: str | None = None,
    subjects: Choice = None,
    sessions: Choice = None,
    runs: Choice = None,
    channels: Choice = None,
    max_people: int | None = None,
    one_person: bool = False,
    seed: int = 0,
    sfreq: float | None = None,
    unit: str | None = None,
    stream: str | None = None,
    resample: float | None = None,
    trial_seconds: float = TRIAL_SECONDS,
    prepare: Prepare | None = None,
    band: tuple[float, float] | None = BAND,
    remove_mains: bool = True,
    events: Choice = None,
    tmin: float = 0.0,
    baseline_seconds: float = 2.0,
    sessions_are_days: bool | None = None,
) -> Cohort:
    """Find and check a source's recordings without loading them.

    Parameters
    ----------
    source
        "simulated", "physionet", a `SimulatedCohort`, a MOABB dataset or "moabb:NAME", a folder, a
        recordings table or one recording.
    pattern
        Reads the labels from the paths of a folder's files, as "{subject}_{task}_{run}.csv" does.
        It needs `{subject}`, and may have `{session}`, `{task}`, `{run}`, and `{}` for any text.
    subjects, sessions, runs
        Which to take: names, numbers and ranges, such as "1-20". By default all, but of "physionet"
        only runs 3, 7 and 11.
    channels
        Their names, in the order wanted. By default those that every recording has.
    max_people
        Keep only the first so many people.
    one_person
        Take a folder of loose recordings to be one person's.
    seed
        That of the source "simulated".
    sfreq, unit
        The rate in Hz, and "uV", "mV" or "V", for files that do not state their own.
    stream
        The name of the stream to read, in XDF files that have several of EEG.
    resample
        The rate of the trials in Hz. By default the commonest among the recordings.
    trial_seconds
        The length of a trial.
    prepare
        Your own step before the filter, such as a reference or ICA. It is given each recording's
        EEG as an MNE `Raw`, and changes it in place or returns another.
    band
        The lower and upper edge of the filter, in Hz. None filters nothing, not even the hum.
    remove_mains
        Also remove the hum at 50 and 60 Hz.
    events
        The annotations that start a trial. By default the cues of eegmmidb or MOABB, and otherwise
        consecutive windows. An empty list always takes windows.
    tmin
        Where a trial starts, in seconds after its cue: -0.2 is 0.2 s before it.
    baseline_seconds
        The mean of up to this much rest before a cue is subtracted from its trial.
    sessions_are_days
        Whether, with no clock, another session is another day. By default it is, except in MOABB.

    Returns
    -------
    Cohort
        Its `recordings`, `people`, `preprocessing` and `notes`. `load_trials`, `run_study` and
        `sweep` take it as a source.

    Examples
    --------
    >>> opened = preprocessing.open_cohort("simulated", subjects="1-4", runs=[1, 2])
    >>> len(opened.recordings), opened.preprocessing.sfreq
    (8, 160.0)
    """
    source = resolved(source)
    chosen: dict[str, Any] = {
        "pattern": pattern,
        "subjects": subjects,
        "sessions": sessions,
        "runs": runs,
        "max_people": max_people,
        "sfreq": sfreq,
        "unit": unit,
        "stream": stream,
    }
    recordings, notes = find_recordings(
        source, channels=channels, one_person=one_person, seed=seed, **chosen
    )
    if sessions_are_days is not None:
        recordings = [replace(each, session_is_day=sessions_are_days) for each in recordings]
    wanted = choice_items(channels)
    headers = _read_headers(recordings, wanted, band)
    recordings = in_clock_order(recordings, headers, notes)
    if ignored := dict.fromkeys(name for header in headers.values() for name in header.ignored):
        notes.append(f"Left out, as they were not taken for EEG: {some(ignored, 12)}.")
    settings = Preprocessing(
        sfreq=_shared_rate(headers, resample, notes),
        ch_names=_chosen_channels(headers, wanted) if wanted else _shared_channels(headers, notes),
        trial_seconds=trial_seconds,
        band=band,
        remove_mains=remove_mains,
        events=None if events is None else tuple(choice_items(events)),
        baseline_seconds=baseline_seconds,
    )
    _check_events(recordings, settings.events or ())
    if isinstance(source, MoabbDataset) and events is None:
        settings = replace(settings, events=tuple(source.event_id))
    origin = {name: _plain(value) for name, value in chosen.items() if value is not None}
    if isinstance(source, SimulatedCohort) or source == "simulated":
        origin["simulation"] = f"seed={seed}" if source == "simulated" else repr(source)
    cohort = Cohort(recordings, settings, notes, {"source": source_name(source), **origin})
    return cohort.shifted(tmin).prepared(prepare)


COHORT_OPTIONS = getfullargspec(open_cohort).kwonlyargs


def _plain(choice: Any) -> Any:
    """For JSON, and still a valid choice."""
    return choice if isinstance(choice, int | float | str) else ",".join(choice_items(choice))


def _read_headers(
    recordings: Sequence[Recording], channels: list[str], band: tuple[float, float] | None
) -> Headers:
    """Every file is tried, so that all the faults come in one message."""
    headers, faults = {}, []
    for recording in recordings:
        try:
            header = headers[recording.name] = recording.header()
            check_rate(header.sfreq, band, recording.name)
            channel_indices(channels, header.ch_names, recording.name)
        except InputError as error:
            faults.append(str(error))
    if len(faults) == 1:
        raise InputError(faults[0])
    if len(faults) == len(recordings):
        raise_faults(f"None of the {len(faults):,} recordings can be used. The first", faults[:3])
    raise_faults(f"{len(faults):,} of {len(recordings):,} recordings cannot be used", faults)
    return headers


def _shared_rate(headers: Headers, chosen: float | None, notes: list[str]) -> float:
    rates = sorted(header.sfreq for header in headers.values())
    rate = chosen or mode(rates)
    for other in sorted({*rates} - {rate}):
        names = [name for name, header in headers.items() if header.sfreq == other]
        notes.append(f"Resampled from {other:g} Hz to {rate:g} Hz: {some(names)}.")
    return rate


def _chosen_channels(headers: Headers, wanted: list[str]) -> tuple[str, ...]:
    """The user's choice, in the user's order and the recordings' spelling."""
    name, header = next(iter(headers.items()))
    indices = channel_indices(wanted, header.ch_names, name)
    return tuple(dict.fromkeys(header.ch_names[index] for index in indices))


def _shared_channels(headers: Headers, notes: list[str]) -> tuple[str, ...]:
    """The channels that every recording has: one that only some had would give those away."""
    layouts: dict[tuple[str, ...], list[str]] = {}
    for name, header in headers.items():
        layouts.setdefault(header.ch_names, []).append(name)
    shared = usual = max(layouts, key=lambda layout: len(layouts[layout]))
    for layout, names in layouts.items():
        if lacking := _absent(usual, layout):
            shared = tuple(channel for channel in shared if channel not in lacking)
            notes.append(f"Left out {some(lacking, 8)} for everyone: not in {some(names)}.")
        if not shared:
            raise InputError(
                f"The recordings have no channel in common: {layouts[usual][0]} has {some(usual)}, "
                f"but {names[0]} has {some(layout)}. Study each headset on its own."
            )
        if extra := _absent(layout, usual):
            notes.append(f"Left out {some(extra, 8)} of {some(names)}: not in every recording.")
    return _without_dead_channels(shared, headers, notes)


def _absent(channels: Sequence[str], layout: Sequence[str]) -> list[str]:
    return [channel for channel in channels if locate_channels([channel], layout) == [None]]


def _without_dead_channels(
    channels: tuple[str, ...], headers: Headers, notes: list[str]
) -> tuple[str, ...]:
    """Give up a dead channel or the recordings that have it, whichever is less of the signal."""
    dead_in: dict[str, list[str]] = {}
    for name, header in headers.items():
        for at in locate_channels(sorted(header.dead), channels):
            if at is not None:
                dead_in.setdefault(channels[at], []).append(name)
    kept = list(channels)
    for channel, names in dead_in.items():
        if len(kept) > 1 and len(names) / len(headers) >= 1 / len(channels):
            kept.remove(channel)
            notes.append(f"Left out {channel} for everyone: flat or marked bad in {some(names)}.")
        else:
            notes.append(f"Kept {channel}, though it is flat or marked bad in {some(names)}.")
    return tuple(kept)


def _check_events(recordings: Sequence[Recording], events: tuple[str, ...]) -> None:
    """Opens recordings only until each event has been seen."""
    present: set[str] = set()
    unknown = list(events)
    for recording in recordings:
        if unknown:
            present |= recording.annotation_names()
            unknown = [event for event in unknown if not cue_names(present, (event,))]
    if unknown:
        known = f"Choose from {some(map(repr, sorted(present)), 20)}, or" if present else "Instead,"
        raise InputError(
            f"No recording has the event {some(map(repr, unknown))}. "
            f"{known} name none and get consecutive windows."
        )
