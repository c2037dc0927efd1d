"""Streams a cohort through feature extraction and the cache, one recording at a time."""

import hashlib
import inspect
import json
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache as memoise
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .. import cache
from ..datasets import FileRecording, Recording
from ..features.landmarks import landmarks
from ..parallel import Workers, run_on_one_thread, with_progress
from ..preprocessing import Cohort, Preprocessing, Trials, recording_trials
from ..preprocessing.trials import start_column
from .spool import Spool

Extractors = Mapping[str, Callable[[np.ndarray, float], np.ndarray]]
Arrays = dict[str, np.ndarray]

#: The trials themselves. They are large and quickly cut again, so they are never cached.
SIGNAL = "signal"
#: A recording's trials, dropped trials and notes, cached as JSON beside its features.
LISTING = "listing"
MAX_BATCH_TRIALS = 64
#: Workers would start too late to help with less work than this.
SMALL_SECONDS = 6

LIBRARY = Path(__file__).parents[1]
STAGES = ("datasets", "preprocessing", "features", "text_tables.py", "study/extraction.py")


@dataclass(frozen=True, eq=False)
class Extracted:
    """What `Trials` holds, with a spool of features for each extractor in place of the signal."""

    features: dict[str, Spool]
    table: pd.DataFrame
    dropped: pd.DataFrame
    preprocessing: Preprocessing
    notes: list[str]
    simulated: bool
    checksums: dict[str, str]


class _Batch(NamedTuple):
    key: str  # of the content and the settings
    compute: Callable[[Extractors], Arrays]
    size: int  # in bytes

    @property
    def seconds(self) -> float:
        """Roughly what computing it takes, which only decides whether workers are started."""
        return 0.04 + 1.2e-7 * self.size


def extract(
    source: Cohort | Trials,
    extractors: Extractors,
    folder: Path,
    workers: Workers,
    progress: bool | None = None,
) -> Extracted:
    """Run every extractor on every usable trial, and spool the results into `folder`."""
    spools = {name: Spool(folder / f"{at}.bin") for at, name in enumerate(extractors)}
    if isinstance(source, Trials):
        batches, names = _signal_batches(source), [*extractors]
    else:
        batches, names = _recording_batches(source), [*extractors, LISTING]
    listings = []
    results = _cached_or_computed(batches, names, extractors, workers)
    with closing(results):
        for arrays in with_progress(results, len(batches), "Features", "recording", progress):
            for name, spool in spools.items():
                if len(arrays[name]):
                    spool.append(arrays[name])
            if LISTING in arrays:
                listings.append(json.loads(arrays[LISTING].item()))

    if isinstance(source, Trials):
        # A user may have relabelled people with numbers, but the protocols name them by text.
        table, dropped = (part.astype({"subject": str}) for part in (source.table, source.dropped))
        checksums = source.checksums
    else:
        table, dropped = (_table(source, listings, part) for part in ("table", "dropped"))
        checksums = {recording.name: recording.checksum for recording in source.recordings}
    notes = source.notes + [note for listing in listings for note in listing["notes"]]
    return Extracted(
        spools, table, dropped, source.preprocessing, notes, source.simulated, checksums
    )


def _cached_or_computed(
    batches: Sequence[_Batch], names: Sequence[str], extractors: Extractors, workers: Workers
) -> Generator[Arrays, None, None]:
    """Only this process uses the cache, so workers need no shared disk and keep no features."""
    codes = {name: code for name in names if (code := _code(name, extractors.get(name)))}

    def key(batch: _Batch, name: str) -> str:
        return cache.digest(batch.key, codes[name])

    def task(batch: _Batch, wanted: list[str]) -> Callable[[], Arrays]:
        return partial(batch.compute, {n: extractors[n] for n in wanted if n != LISTING})

    plan = [
        (
            batch,
            [name for name in names if name not in codes or not cache.contains(key(batch, name))],
        )
        for batch in batches
    ]
    small = sum(batch.seconds for batch, missing in plan if missing) < SMALL_SECONDS
    computed = workers.run([task(batch, missing) for batch, missing in plan if missing], small)
    with closing(computed), cache.writer() as store:
        for batch, missing in plan:
            fresh = next(computed) if missing else {}
            found = {name: cache.load(key(batch, name)) for name in names if name not in fresh}
            if damaged := [name for name, array in found.items() if array is None]:
                fresh |= run_on_one_thread(task(batch, damaged))
            for name in fresh.keys() & codes:
                store(key(batch, name), fresh[name])
            yield {name: array for name, array in found.items() if array is not None} | fresh


def _code(name: str, extractor: Callable[..., Any] | None) -> str | None:
    """A key for the code that turns a file into these features, or None if they are not to be kept.

    A closure, or a function typed into a notebook, can change while every file stays the same.
    """
    function, keywords = extractor or _from_recording, {}
    if isinstance(function, partial) and function.func is landmarks:
        keywords, function = function.keywords, function.func
    if name == SIGNAL or not inspect.isfunction(function) or "<" in function.__qualname__:
        return None
    file = Path(inspect.getfile(function))
    if function.__module__ == "__main__" or not file.is_file():
        return None
    sources = cache.code_digest(*(LIBRARY / stage for stage in STAGES), file)
    return cache.digest(function.__qualname__, keywords, sources, _versions())


@memoise
def _versions() -> list[str]:
    return [version(name) for name in ("mne", "numba", "numpy", "pyriemann", "scipy")]


def _recording_batches(cohort: Cohort) -> list[_Batch]:
    # The name and the task decide how trials are labelled. Whose they are is filled in afterwards.
    settings = cohort.preprocessing
    return [
        _Batch(
            cache.digest(recording.checksum, recording.name, recording.task, settings),
            partial(_from_recording, recording, settings),
            _size(recording, settings),
        )
        for recording in cohort.recordings
    ]


def _size(recording: Recording, settings: Preprocessing) -> int:
    if isinstance(recording, FileRecording):
        return sum(file.stat().st_size for file in recording.files())
    return 40_000 * len(settings.ch_names)  # a simulated run, as EDF


def _signal_batches(trials: Trials) -> list[_Batch]:
    """Batches end with their recordings, so that a selection of recordings finds them cached."""
    place = trials.table.groupby("recording", sort=False).cumcount().to_numpy()
    batches = np.split(trials.X, np.flatnonzero(place % MAX_BATCH_TRIALS == 0)[1:])
    return [
        _Batch(
            cache.digest(_checksum(X), X.shape, X.dtype, trials.sfreq),
            partial(_from_signal, X, trials.sfreq),
            X.nbytes // 2,
        )
        for X in batches
    ]


def _checksum(X: np.ndarray) -> str:
    return hashlib.sha256(np.ascontiguousarray(X).data).hexdigest()


def _from_signal(X: np.ndarray, sfreq: float, extractors: Extractors) -> Arrays:
    return {name: run(X, sfreq) if len(X) else np.empty(0) for name, run in extractors.items()}


def _from_recording(
    recording: Recording, settings: Preprocessing, extractors: Extractors
) -> Arrays:
    trials = recording_trials(recording, settings)
    listing = {
        "table": trials.table[["task", "onset"]].to_dict("list"),
        "dropped": trials.dropped[["task", "onset", "reason", "channel"]].to_dict("list"),
        "notes": trials.notes,
    }
    arrays = _from_signal(trials.X, settings.sfreq, extractors)
    return arrays | {LISTING: np.array(json.dumps(listing).encode())}


def _table(cohort: Cohort, listings: list[dict[str, Any]], part: str) -> pd.DataFrame:
    """The trials, or the dropped trials, of every listing, under their recordings' labels."""
    labels = pd.DataFrame(
        [(r.subject, r.session, r.run, r.name, r.position) for r in cohort.recordings],
        columns=["subject", "session", "run", "recording", "position"],
    ).assign(start=start_column([recording.start for recording in cohort.recordings]))
    parts = [listing[part] for listing in listings]
    rows = labels.loc[labels.index.repeat([len(part["onset"]) for part in parts])]
    columns = {name: [value for part in parts for value in part[name]] for name in parts[0]}
    return rows.assign(**columns).astype({"task": str}).reset_index(drop=True)
