"""A whole cohort's trials, in memory."""

from collections import deque
from dataclasses import replace
from typing import Any

import mne
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from ..datasets.sources import Source
from ..errors import InputError
from .cohort import Cohort, open_cohort
from .pipeline import recording_trials
from .trials import Trials


def load_trials(source: Source | Cohort | mne.BaseEpochs | np.ndarray, **options: Any) -> Trials:
    """Preprocessed trials from any source, with the options of `open_cohort`.

    MNE `Epochs` and arrays of (n_trials, n_channels, n_times) take those of `array_trials`.
    """
    if isinstance(source, mne.BaseEpochs | np.ndarray):
        from .arrays import array_trials

        trials = array_trials(source, **options)
    elif not isinstance(source, Source | Cohort):
        raise InputError(
            f"A {type(source).__name__} is not a source of trials. Give a path, 'simulated', "
            "'physionet', MNE Epochs or a NumPy array."
        )
    else:
        cohort = source if isinstance(source, Cohort) else open_cohort(source, **options)
        trials = load_cohort(cohort)
    require_trials(trials)
    return trials


def require_trials(trials: Trials) -> None:
    """Say why, if nothing is usable."""
    if not len(trials):
        counts = trials.dropped["reason"].value_counts()
        causes = [f"{count:,} dropped: {reason}." for reason, count in counts.items()]
        advice = "Check the recordings, their unit, and the length of a trial."
        lines = [f"There is no usable trial. {advice}", *causes, *trials.notes[-5:]]
        raise InputError("\n  ".join(lines))


def load_cohort(cohort: Cohort, keep_signal: bool = True) -> Trials:
    """Without `keep_signal`, `X` has no samples, and one recording at a time is in memory."""
    parts: deque[Trials] = deque()
    reading = tqdm(
        cohort.recordings, "Reading", unit="recording", delay=2, leave=False, disable=None
    )
    with threadpool_limits(1):  # as in a study, so that both give the same last digits
        for recording in reading:
            part = recording_trials(recording, cohort.preprocessing)
            parts.append(part if keep_signal else replace(part, X=part.X[..., :0].copy()))
    trials = Trials(
        X=np.empty((sum(map(len, parts)), *parts[0].X.shape[1:])),
        table=pd.concat([part.table for part in parts], ignore_index=True),
        dropped=pd.concat([part.dropped for part in parts], ignore_index=True),
        preprocessing=cohort.preprocessing,
        notes=cohort.notes + [note for part in parts for note in part.notes],
        simulated=cohort.simulated,
        checksums={name: value for part in parts for name, value in part.checksums.items()},
    )
    start = 0
    while parts:  # each part is freed once copied, so the signal is never in memory twice
        X = parts.popleft().X
        trials.X[start : start + len(X)] = X
        start += len(X)
    return trials
