"""`Trials` as MNE's Epochs."""

import mne
import numpy as np
import pandas as pd

from ..datasets.channels import with_montage


def as_epochs(
    X: np.ndarray, table: pd.DataFrame, ch_names: list[str], sfreq: float, simulated: bool
) -> mne.EpochsArray:
    """Tasks are the events, and the table is the metadata."""
    info = mne.create_info(ch_names, sfreq, "eeg")
    info["description"] = "simulated" if simulated else None
    codes, tasks = pd.factorize(table["task"].replace("", "trial"))
    events = np.c_[np.arange(len(X)) * X.shape[-1], 0 * codes, codes + 1]
    event_id = {str(task): code for code, task in enumerate(tasks, 1)}
    epochs = mne.EpochsArray(
        np.array(X), info, events, event_id=event_id, metadata=table.copy(), verbose="error"
    )
    return with_montage(epochs)
