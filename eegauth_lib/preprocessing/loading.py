"""Cuts one recording into trials and lists them, and joins a cohort's listings into tables.

The one way from a source to `Trials`, with or without features, in memory or on disk.
"""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import mne
import numpy as np
import pandas as pd

from .._utils.batches import Arrays, Batch, cached_or_computed, code_key
from .._utils.cache import digest
from .._utils.memmap import Spool, content_key
from .._utils.parallel import Workers
from ..constants import SIGNAL
from ..datasets.cohorts.folders import single_recording
from ..datasets.cohorts.recording import RawRecording, Recording
from ..datasets.cohorts.sources import Source
from ..datasets.io.channels import channel_indices
from ..datasets.io.dropouts import Remarks
from ..errors import InputError
from . import quality
from .cohort import Cohort, open_cohort
from .epoching import bridge_gaps, cut_trials, loss_notes, marked_stretches, plan_windows
from .quality import Stretch
from .settings import Preprocessing, check_rate
from .trials import Trials, extra_column, fault_columns, split_by_fault, start_column

#: A recording's notes, and a value of each of COLUMNS for each trial. Plain enough for JSON.
Listing = dict[str, list[Any]]
COLUMNS = {"task": str, "onset": float, "reason": str, "channel": str}
FIRST_COLUMNS = ["subject", "session", "run", "task", "onset"]


def cut_recording(recording: Recording, settings: Preprocessing) -> tuple[np.ndarray, Listing]:
    """Match the channels, filter, resample, cut and judge. The array has the usable trials."""
    raw = recording.read()
    sfreq = raw.info["sfreq"]
    check_rate(sfreq, settings.band, recording.name)
    signal = raw.get_data(channel_indices(settings.ch_names, raw.ch_names, recording.name))
    marked = list(marked_stretches(raw))
    dropouts = quality.dropouts(signal, sfreq)
    windows, notes = plan_windows(raw, dropouts, settings)
    told = raw.info.get("temp")
    notes = [
        *(told.notes if isinstance(told, Remarks) else ()),
        *loss_notes(marked, raw.n_times),
        *notes,
    ]
    marked, guessed = bridge_gaps(signal, sfreq, marked, windows)
    X, faults = cut_trials(signal, sfreq, windows, marked + dropouts, settings, guessed)
    if windows and not len(X):
        notes.append(_why_none_is_usable([f for f in faults if f], settings.ch_names))
    return X, {
        "task": [window.cue or recording.task for window in windows],
        "onset": [window.start / sfreq for window in windows],
        **fault_columns(faults, settings.ch_names),
        "notes": [f"{recording.name}: {note}." for note in notes],
    }


def tabulate(cohort: Cohort, listings: Sequence[Listing]) -> Trials:
    """The trials of a listing for each recording, as yet without their signal."""
    recordings = cohort.recordings
    labels = pd.DataFrame(
        [(r.person, r.session, r.run, r.name, r.position) for r in recordings],
        columns=["subject", "session", "run", "recording", "position"],
    ).assign(start=start_column([recording.start for recording in recordings]))
    if not all(recording.session_is_day for recording in recordings):
        labels["session_is_day"] = False
    extras = pd.DataFrame([dict(recording.extras) for recording in recordings], dtype=str)
    labels = labels.join(extras.fillna("").rename(columns=extra_column))
    rows = labels.loc[labels.index.repeat([len(listing["onset"]) for listing in listings])]
    listed = {name: [value for each in listings for value in each[name]] for name in COLUMNS}
    rows = rows.assign(**listed).astype(COLUMNS)
    table, dropped = split_by_fault(rows[[*FIRST_COLUMNS, *rows.columns.drop(FIRST_COLUMNS)]])
    return Trials(
        np.empty((len(table), 0, 0)),
        table,
        dropped,
        cohort.preprocessing,
        cohort.notes + [note for listing in listings for note in listing["notes"]],
        cohort.simulated,
        cohort.checksums,
        origin=cohort.origin,
        without_trials=tuple(sorted(cohort.people - set(rows["subject"].unique()))),
    )


def _why_none_is_usable(faults: list[Stretch], ch_names: Sequence[str]) -> str:
    (reason, channel), count = Counter((f.reason, f.channel) for f in faults).most_common(1)[0]
    if reason == quality.IMPLAUSIBLE:
        low, high = (1e6 * volts for volts in quality.PLAUSIBLE_VOLTS)
        reason += f", outside {low:g} to {high:,g} µV; check the unit"
    elif channel is not None:
        reason += f", first in channel {ch_names[channel]}"
    if count < len(faults):
        reason = f"{count} of {len(faults)}: {reason}"
    return f"no usable trial ({reason})"


#: By name, functions of ``(X, sfreq)`` that give a row for each trial and learn nothing.
Extractors = Mapping[str, Callable[[np.ndarray, float], np.ndarray]]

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
        `trial_seconds`, `band` and `events`. Epochs and arrays take its `channels`, `resample`,
        `band` and `remove_mains`, and those below.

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
        from .arrays import array_trials

        return require_trials(array_trials(source, **options))
    if not isinstance(source, Source | Cohort):
        raise InputError(
            f"A {type(source).__name__} is not a source of trials. Give a path, 'simulated', "
            "'physionet', MNE Epochs or a NumPy array."
        )
    if isinstance(source, Cohort) and options:
        raise InputError(f"This cohort is already open. Give {min(options)} to open_cohort.")
    cohort = source if isinstance(source, Cohort) else open_cohort(source, **options)
    return require_trials(gather(cohort))


def file_trials(
    path: str | Path,
    preprocessing: Preprocessing,
    sfreq: float | None = None,
    unit: str | None = None,
    stream: str | None = None,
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
    recording = replace(recording, sfreq=sfreq, unit=unit, stream=stream)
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
        `start` and `simulated` among them.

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
    and not in memory. Without `keep_signal`, `X` has no samples.
    """
    extractors = extractors or {}
    workers = workers or Workers(jobs=1)
    codes = {name: code_key(extractor) for name, extractor in extractors.items()}
    codes |= {SIGNAL: None} if keep_signal else {}  # large, and quickly cut again
    spools = {name: Spool(folder and folder / f"{at}.bin") for at, name in enumerate(codes)}
    if isinstance(source, Trials):
        batches = _trial_batches(source, extractors, bool(workers.cluster))
    else:
        batches = _recording_batches(source, extractors)
        codes[LISTING] = code_key(cut_recording) if any(codes.values()) else None

    listings, stage = [], "Features" if extractors else "Reading"
    with closing(cached_or_computed(batches, codes, workers)) as results:
        for arrays in workers.with_progress(results, len(batches), stage, "recording"):
            for name, spool in spools.items():
                spool.append(arrays[name])
            if LISTING in arrays:
                listings.append(json.loads(arrays[LISTING].item()))

    trials = source if isinstance(source, Trials) else tabulate(source, listings)
    features = {name: spool.finish() for name, spool in spools.items()}
    X = features.pop(SIGNAL, np.empty((len(trials), len(trials.ch_names), 0)))
    return replace(trials, X=X, features=features)


def _recording_batches(cohort: Cohort, extractors: Extractors) -> list[Batch]:
    settings = cohort.preprocessing

    def key(recording: Recording) -> str:
        """The name and the task are in the listing. Whose trials they are is filled in later."""
        return digest(recording.checksum, recording.name, recording.task, settings)

    def task(recording: Recording, wanted: Sequence[str]) -> Callable[[], Arrays]:
        return partial(_from_recording, recording, settings, extractors, wanted)

    return [Batch(partial(key, each), partial(task, each), each.size) for each in cohort.recordings]


def _trial_batches(trials: Trials, extractors: Extractors, for_cluster: bool) -> list[Batch]:
    """Batches end with their recordings, so that a selection of recordings finds them cached."""

    def key(X: np.ndarray) -> str:
        return digest(content_key(X), trials.sfreq)

    def task(X: np.ndarray, wanted: Sequence[str]) -> Callable[[], Arrays]:
        X = np.asarray(X) if for_cluster else X  # whose workers cannot read this machine's disk
        return partial(_from_signal, X, trials.sfreq, extractors, wanted)

    place = trials.table.groupby("recording", sort=False).cumcount().to_numpy()
    edges = pairwise([*np.flatnonzero(place % MAX_BATCH_TRIALS == 0), len(place)])
    size = 4 * len(trials.ch_names) * trials.preprocessing.n_times
    parts = (trials.X[start:stop] for start, stop in edges)
    return [Batch(partial(key, X), partial(task, X), size * len(X)) for X in parts]


def _from_recording(
    recording: Recording, settings: Preprocessing, extractors: Extractors, wanted: Sequence[str]
) -> Arrays:
    X, listing = cut_recording(recording, settings)
    arrays = _from_signal(X, settings.sfreq, extractors, wanted)
    return arrays | {LISTING: np.array(json.dumps(listing).encode())}


def _from_signal(
    X: np.ndarray, sfreq: float, extractors: Extractors, wanted: Sequence[str]
) -> Arrays:
    X = np.asarray(X)
    arrays = {SIGNAL: X} if SIGNAL in wanted else {}
    for name in filter(extractors.__contains__, wanted):
        arrays[name] = extractors[name](X, sfreq) if len(X) else np.empty(0)
    return arrays
