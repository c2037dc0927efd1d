"""The one way from a source to `Trials`, with or without features, in memory or on disk.

`open_cohort` finds the recordings, and `cut_recording` makes each one's trials. `gather` goes
through them a batch at a time, with the cache and the workers, and joins what they give.
"""

import json
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from inspect import getfullargspec
from itertools import pairwise
from pathlib import Path
from typing import Any

import mne
import numpy as np
import pandas as pd

from .._utils import cache
from .._utils.memmap import Collector, OnDisk, Placeholder, content_key
from .._utils.parallel import Workers, run_task
from ..constants import SIGNAL
from ..datasets.cohorts.folders import single_recording
from ..datasets.cohorts.recording import RawRecording, Recording
from ..datasets.cohorts.sources import Source
from ..datasets.preparation import Prepare
from ..errors import InputError, refuse_unknown
from .arrays import array_trials
from .cohort import COHORT_OPTIONS, Cohort, open_cohort
from .epoching import cut_recording
from .settings import Preprocessing
from .trials import Trials, extra_column, split_by_fault, start_column

#: By name, functions of ``(X, sfreq)`` that give a row for each trial and learn nothing.
Extractors = Mapping[str, Callable[[np.ndarray, float], np.ndarray]]
#: A recording, or some trials that are cut already.
Batch = Recording | np.ndarray | OnDisk
Arrays = dict[str, np.ndarray]

#: A recording's rows of the trial table and its notes, as JSON, which is cached with its features.
LISTING = "listing"
MAX_BATCH_TRIALS = 64


def load_trials(source: Source | Cohort | mne.BaseEpochs | np.ndarray, **options: Any) -> Trials:
    """Read EEG from any source, filter it, and cut it into trials.

    Parameters
    ----------
    source
        "simulated", "physionet", a `SimulatedCohort`, a MOABB dataset or "moabb:NAME", a folder, a
        recordings table, one recording, or what `open_cohort` gave. Or trials that are already cut:
        MNE `Epochs`, or an array (n_trials, n_channels, n_times), in time order within each run.
    **options
        For recordings, those of `open_cohort`, such as `pattern`, `subjects`, `runs`, `channels`,
        `trial_seconds`, `prepare`, `band`, `events` and `tmin`. Epochs and arrays take its
        `channels`, `resample`, `band` and `remove_mains`, and those below. Epochs that are
        band-passed already are taken as they are, unless you give a `band`.

    Other Parameters
    ----------------
    subject, session, run, task : str or array
        One label, or one for each trial. `subject` is needed. Epochs may carry them as metadata
        instead, and their task defaults to the event's name.
    sfreq : float
        An array's sampling rate in Hz. It is needed.
    ch_names : list of str
        An array's channels. By default Ch1, Ch2 and so on.
    unit : str
        An array's unit: "V" (the default), "mV" or "uV".

    Examples
    --------
    >>> load_trials("simulated", subjects="1-2", runs=1, channels="C3,C4", trial_seconds=2)
    <Trials: 30 of 2 s from 2 simulated people, 2 channels at 160 Hz; 0 dropped>
    >>> load_trials(trials.X[:5], sfreq=160, subject="ada").X.shape
    (5, 4, 640)
    """
    if isinstance(source, mne.BaseEpochs | np.ndarray):
        if "prepare" in options:
            raise InputError("prepare is for whole recordings. Prepare these trials yourself.")
        refuse_unknown(options, getfullargspec(array_trials).kwonlyargs)
        return require_trials(array_trials(source, **options))
    refuse_unknown(options, COHORT_OPTIONS)
    if isinstance(source, Source):
        source = open_cohort(source, **options)
    elif not isinstance(source, Cohort):
        raise InputError(
            f"A {type(source).__name__} is not a source of trials. Give a path, 'simulated', "
            "'physionet', MNE Epochs or a NumPy array."
        )
    elif options:
        raise InputError(f"This cohort is already open. Give {min(options)} to open_cohort.")
    return require_trials(gather(source))


def file_trials(
    path: str | Path,
    preprocessing: Preprocessing,
    sfreq: float | None = None,
    unit: str | None = None,
    stream: str | None = None,
    prepare: Prepare | None = None,
) -> Trials:
    """Cut one file into trials, with settings that are already fixed.

    Parameters
    ----------
    path
        The recording, in any format that `read_recording` reads.
    preprocessing
        The settings. For a probe, give the authenticator's `preprocessing_`.
    sfreq, unit
        The rate in Hz, and "uV", "mV" or "V", for a file that does not state its own.
    stream
        The name of the stream to read, in an XDF file that has several of EEG.
    prepare
        The function that `preprocessing` names, if it names one.

    Returns
    -------
    Trials
        Empty if no trial is usable. Its `dropped` and `notes` then say why.

    Examples
    --------
    >>> table = datasets.SimulatedCohort(n_people=1, n_runs=1).save("eeg")
    >>> preprocessing.file_trials("eeg/sim01_day1_run1.edf", trials.preprocessing).X.shape
    (15, 4, 640)
    """
    recording = single_recording(Path(path).expanduser())
    recording = replace(recording, sfreq=sfreq, unit=unit, stream=stream, prepare=prepare)
    return gather(Cohort([recording], preprocessing))


def raw_trials(raw: mne.io.BaseRaw, preprocessing: Preprocessing, **labels: Any) -> Trials:
    """Cut a recording in memory into trials, with settings that are already fixed.

    Parameters
    ----------
    raw
        Unfiltered EEG, in volts.
    preprocessing
        The settings. For a probe, give the authenticator's `preprocessing_`.
    **labels
        The fields of `Recording`, for the table: `person`, `session`, `run`, `task`, `name`,
        `start` and `simulated` among them. Also `prepare`, as in `file_trials`.

    Returns
    -------
    Trials
        Empty if no trial is usable. Its `dropped` and `notes` then say why.

    Examples
    --------
    >>> raw = cohort.recordings()[0].read()
    >>> preprocessing.raw_trials(raw, trials.preprocessing, person="ada", simulated=True).people
    {'ada'}
    """
    labels = {"person": "", "name": "The recording"} | labels
    return gather(Cohort([RawRecording(raw=raw, **labels)], preprocessing))


def require_trials(trials: Trials) -> Trials:
    """Say why, if nothing is usable."""
    if not len(trials):
        counts = trials.dropped["reason"].value_counts()
        causes = [f"{count:,} dropped: {reason}." for reason, count in counts.items()]
        advice = "Check the recordings, their unit, and the length of a trial."
        lines = [f"There is no usable trial. {advice}", *causes, *trials.notes[-5:]]
        raise InputError("\n  ".join(lines))
    return trials


def gather(
    source: Cohort | Trials,
    extractors: Extractors | None = None,
    keep_signal: bool = True,
    folder: Path | None = None,
    workers: Workers | None = None,
) -> Trials:
    """The source's trials, with the `features` of each extractor, one recording at a time.

    Features come from the cache where they can. With a `folder`, they and the signal lie there
    and not in memory. Without `keep_signal`, `X` is a `Placeholder`, which refuses to be read.
    """
    extractors = extractors or {}
    workers = workers or Workers(jobs=1)
    codes = {name: cache.code_key(extractor) for name, extractor in extractors.items()}
    if keep_signal:
        codes[SIGNAL] = None  # large, and quickly cut again
    collectors = {name: Collector(folder and folder / f"{at}.bin") for at, name in enumerate(codes)}
    batches: Sequence[Batch]
    if isinstance(source, Cohort):
        batches = source.recordings
        if source.preprocessing.prepare:  # it can read anything, so no key could tell of a change
            codes = dict.fromkeys(codes)
        codes[LISTING] = cache.code_key(cut_recording) if any(codes.values()) else None
    else:
        batches = _batches_of(source)

    listings = []
    stage = "Features" if extractors else "Reading"
    results = _cached_or_computed(batches, source.preprocessing, extractors, codes, workers)
    with closing(results):
        for arrays in workers.with_progress(results, len(batches), stage, "recording"):
            for name, collector in collectors.items():
                collector.append(arrays[name])
            if LISTING in arrays:
                listings.append(json.loads(arrays[LISTING].item()))

    trials = _tabulate(source, listings) if isinstance(source, Cohort) else source
    features = {name: collector.finish() for name, collector in collectors.items()}
    X = features.pop(SIGNAL, Placeholder(np.arange(len(trials))))
    return replace(trials, X=X, features=features)


def _batches_of(trials: Trials) -> list[np.ndarray]:
    """Batches end with their recordings, so that a selection of recordings finds them cached."""
    place = trials.table.groupby("recording", sort=False).cumcount()
    edges = [*np.flatnonzero(place % MAX_BATCH_TRIALS == 0), len(trials)]
    return [trials.X[start:stop] for start, stop in pairwise(edges)]


def _cached_or_computed(
    batches: Sequence[Batch],
    settings: Preprocessing,
    extractors: Extractors,
    codes: Mapping[str, str | None],
    workers: Workers,
) -> Generator[Arrays, None, None]:
    """Each batch's arrays. `codes` has the `code_key` of each, or None if it is not to be kept.

    Only this process uses the cache, so workers need no shared disk and keep no features.
    """

    def task(batch: Batch, names: list[str]) -> Callable[[], Arrays]:
        if workers.cluster and isinstance(batch, OnDisk):  # it cannot read this machine's disk
            batch = np.asarray(batch)
        return partial(_compute, batch, names, settings, extractors)

    plan = []
    for batch in batches:
        content = any(codes.values()) and _content_key(batch, settings)
        keys = {name: cache.digest(content, code) for name, code in codes.items() if code}
        missing = [name for name in codes if not (name in keys and cache.contains(keys[name]))]
        plan.append((batch, keys, missing))
    # Workers would start too late to help with less than 3 s of work.
    is_small = sum(_seconds(batch, settings) for batch, _, missing in plan if missing) < 3
    tasks = (task(batch, missing) for batch, _, missing in plan if missing)

    with closing(workers.run(tasks, is_small)) as computed, cache.writer() as store:
        for batch, keys, missing in plan:
            fresh = next(computed) if missing else {}
            found: Any = {name: cache.load(keys[name]) for name in keys if name not in fresh}
            if damaged := [name for name in found if found[name] is None]:
                fresh |= run_task(task(batch, damaged))
            for name in fresh.keys() & keys:
                store(keys[name], fresh[name])
            yield found | fresh


def _content_key(batch: Batch, settings: Preprocessing) -> str:
    if isinstance(batch, Recording):  # whose it is does not matter: `_tabulate` adds that
        return cache.digest(batch.checksum, batch.name, batch.task, settings)
    return cache.digest(content_key(batch), settings.sfreq)


def _seconds(batch: Batch, settings: Preprocessing) -> float:
    """Roughly what computing it takes, by its size in bytes."""
    if isinstance(batch, Recording):
        return 0.04 + 1.2e-7 * batch.size
    return 0.04 + 4.8e-7 * len(batch) * len(settings.ch_names) * settings.n_times


def _compute(
    batch: Batch, names: list[str], settings: Preprocessing, extractors: Extractors
) -> Arrays:
    """What a worker does: cut the trials if need be, and give the arrays of these names."""
    arrays = {}
    if isinstance(batch, Recording):
        batch, *listing = cut_recording(batch, settings)
        arrays[LISTING] = np.array(json.dumps(listing).encode())
    X = np.asarray(batch)
    for name in names:
        if name == SIGNAL:
            arrays[name] = X
        elif name != LISTING:
            arrays[name] = extractors[name](X, settings.sfreq) if len(X) else np.empty(0)
    return arrays


def _tabulate(cohort: Cohort, listings: list[list[list]]) -> Trials:
    """The trials of each recording's rows and notes, as yet without their signal."""
    recordings = cohort.recordings
    labels = pd.DataFrame(
        [(r.person, r.session, r.run, r.name, r.position) for r in recordings],
        columns=["subject", "session", "run", "recording", "position"],
    )
    labels["start"] = start_column([r.start for r in recordings])
    if not all(r.session_is_day for r in recordings):
        labels["session_is_day"] = False
    extras = pd.DataFrame([dict(r.extras) for r in recordings], dtype=str)
    labels = labels.join(extras.fillna("").rename(columns=extra_column))

    types = {"task": str, "onset": float, "reason": str, "channel": str}
    listed = pd.DataFrame([row for rows, _ in listings for row in rows], columns=list(types))
    labels = labels.loc[labels.index.repeat([len(rows) for rows, _ in listings])]
    table = labels.reset_index(drop=True).join(listed.astype(types))
    return Trials(
        np.empty(0),
        *split_by_fault(table),
        cohort.preprocessing,
        cohort.preprocessing.notes + cohort.notes + [n for _, notes in listings for n in notes],
        cohort.simulated,
        cohort.checksums,
        without_trials=tuple(sorted(cohort.people - set(labels["subject"].unique()))),
        origin=cohort.origin,
    )
