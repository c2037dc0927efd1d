"""Errors under particular conditions: the wrong "password", and the time since enrolment."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ..errors import InputError
from .bootstrap import Bootstrap
from .index import select_attempts, split_models
from .intervals import Estimate

HOUR, DAY = 3600, 86_400
#: Each stretch of time since enrolment, with the seconds at which it ends.
DELAYS = {
    "under 10 minutes": 600,
    "10 to 60 minutes": HOUR,
    "1 to 12 hours": 12 * HOUR,
    "12 hours to 2 days": 2.5 * DAY,
    "3 to 7 days": 7.5 * DAY,
    "8 to 30 days": 30.5 * DAY,
    "over 30 days": np.inf,
}


def password_table(scores: pd.DataFrame, passwords: str | Mapping[str, str]) -> pd.DataFrame:
    """How often the right and the wrong person get in, with the right and the wrong task.

    Parameters
    ----------
    scores
        A score table with `claimed`, `actual`, `task`, `score` and `accepted`.
    passwords
        The one task that everyone enrolled with, or each person's by name.

    Returns
    -------
    DataFrame
        A row for each `model`, `person` and `task`, the last two being "right" or "wrong". It has
        the `attempts`, the `rate` accepted, and its 95% interval from `low` to `high`.

    Examples
    --------
    >>> table = evaluation.password_table(scores, "left fist")
    >>> table[["person", "task"]].to_numpy().tolist()
    [['right', 'right'], ['wrong', 'right'], ['right', 'wrong'], ['wrong', 'wrong']]
    """
    if isinstance(passwords, str) and len(scores):
        known = {str(task).casefold(): task for task in scores["task"].unique()}
        if passwords.casefold() not in known:
            raise InputError(f"No probe has the task {passwords!r}. They have {sorted(known)}.")
        passwords = known[passwords.casefold()]
    rows = []
    for model, own in split_models(scores):
        tasks = own["task"].astype("category")
        claims = own["claimed"].astype("category")
        wanted = [
            passwords if isinstance(passwords, str) else passwords.get(person)
            for person in claims.cat.categories
        ]
        is_right = tasks.cat.codes == tasks.cat.categories.get_indexer(wanted)[claims.cat.codes]
        for task, part in (("right", own[is_right]), ("wrong", own[~is_right])):
            genuine, impostor = select_attempts(part)
            if genuine.any() and impostor.any():
                far, frr, *_ = Bootstrap(part).rates()
                passed = Estimate(1 - frr.value, 1 - frr.high, 1 - frr.low)
                rows.append((model, "right", task, genuine.sum(), *passed))
                rows.append((model, "wrong", task, impostor.sum(), *far))
    columns = ["model", "person", "task", "attempts", "rate", "low", "high"]
    return pd.DataFrame(rows, columns=columns)


def error_by_delay(scores: pd.DataFrame, *, resamples: int = 1000, seed: int = 0) -> pd.DataFrame:
    """Each model's EER and FRR against the time since enrolment.

    The genuine probes are grouped into stretches of time, and each is set against all the impostors
    who claim its people. Probes with no clock time are left out, so the table may be empty.

    Parameters
    ----------
    scores
        A score table with `delay`, the seconds between enrolment and probe. FRR needs `accepted`.
    resamples, seed
        How many times `Bootstrap` draws the people, and the seed of those draws.

    Returns
    -------
    DataFrame
        A row for each `model` and stretch: its name in `delay`, its median delay in `seconds`,
        `n_people`, `n_genuine`, and `eer` and `frr`, each with `_low` and `_high` for its interval.

    Examples
    --------
    >>> delays = np.where(scores["run"] == "2", 120, 1800)
    >>> evaluation.error_by_delay(scores.assign(delay=delays))["delay"].tolist()
    ['under 10 minutes', '10 to 60 minutes']
    """
    rows = []
    for model, own in split_models(scores) if "delay" in scores else ():
        genuine, impostor = select_attempts(own)
        delay = own["delay"].abs().to_numpy()
        stretch = np.searchsorted(list(DELAYS.values()), delay, "right")  # NaN comes last
        for at, name in enumerate(DELAYS):
            if (chosen := genuine & (stretch == at)).any():
                attacks = impostor & own["claimed"].isin(own["claimed"][chosen].unique())
                bootstrap = Bootstrap(own[chosen | attacks], resamples=resamples, seed=seed)
                counts = np.median(delay[chosen]), bootstrap.genuine_people, chosen.sum()
                rows.append((model, name, *counts, *bootstrap.eer, *bootstrap.rates().frr))
    columns = "model delay seconds n_people n_genuine eer eer_low eer_high frr frr_low frr_high"
    return pd.DataFrame(rows, columns=columns.split())
