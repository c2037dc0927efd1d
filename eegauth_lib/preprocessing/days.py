"""On which of a person's days each trial was recorded."""

import numpy as np
import pandas as pd

#: A later day comes this long after, and has another date: a sitting across midnight is one day.
NIGHT = np.timedelta64(12, "h")
#: After this long the date does not matter. It may be that of another time zone.
WAKING_DAY = np.timedelta64(18, "h")


def new_days(own: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Whether a day begins after each trial but the last: by the clock, and by a label alone."""
    by_label = np.diff(pd.factorize(own["session"], use_na_sentinel=False)[0]) != 0
    if "session_is_day" in own:
        by_label &= own["session_is_day"].to_numpy(bool)[1:]
    if "start" not in own:
        return np.zeros_like(by_label), by_label
    onsets = own["onset"].to_numpy(float).astype("timedelta64[s]")
    times = own["start"].to_numpy("datetime64[s]") + onsets
    apart = np.diff(times)
    is_new_date = np.diff(times.astype("datetime64[D]")) > NIGHT
    return apart >= np.where(is_new_date, NIGHT, WAKING_DAY), by_label & np.isnat(apart)


def day_numbers(table: pd.DataFrame) -> np.ndarray:
    """For each row of a trial table: 0 on its person's first day, 1 on the next, and so on."""
    days = np.zeros(len(table), int)
    for rows in table.groupby("subject", observed=True).indices.values():
        days[rows[1:]] = np.logical_or(*new_days(table.iloc[rows])).cumsum()
    return days
