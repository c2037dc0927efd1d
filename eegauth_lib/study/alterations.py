"""How a sweep alters a study's source: by reading it otherwise, or by changing its trials.

A change is put off until the trials are read, a few at a time, from the disk.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..constants import RHYTHMS
from ..errors import InputError
from ..features import controls
from ..preprocessing import Cohort, Preprocessing, Trials, filter_signal
from ..preprocessing.filters import Band
from ..preprocessing.settings import MAINS_HZ
from .controls import UNCHANGED

Derive = Callable[[Any], Cohort | Trials]
Change = Callable[[Trials], Trials]
Alteration = tuple[Derive | None, Change | None]

NARROWEST_FOR_A_SLOPE_HZ = 12
#: A band is worth a study if the recordings hold half of it, or this much.
ENOUGH_HZ = 5
#: Recordings that end below this hold no hum.
NEAR_MAINS_HZ = 40


def of_people(people: Collection[str], source: Cohort | Trials) -> Cohort | Trials:
    return source.of_people(people)


def picked(trials: Trials, channels: Sequence[str]) -> Trials:
    places = tuple(trials.ch_names.index(name) for name in channels)
    settings = replace(trials.preprocessing, ch_names=tuple(channels))
    return _mapped(partial(_take, places=places), settings, trials)


def recut(source: Cohort | Trials, **changes: Any) -> Alteration:
    """Another `band` or `trial_seconds`. Recordings are cut anew, and trials can only lose."""
    old = source.preprocessing
    new = replace(old, **changes)
    if isinstance(source, Cohort):
        return partial(replace, preprocessing=new), None
    if new.n_times > old.n_times or new.band[0] < old.band[0] or new.band[1] > old.band[1]:
        raise InputError(
            f"These trials hold {old.trial_seconds:g} s of {old.band[0]:g}-{old.band[1]:g} Hz. "
            "Choose values within that, or give the sweep the source itself."
        )
    if "band" in changes:
        return None, partial(_mapped, partial(filter_signal, sfreq=new.sfreq, band=new.band), new)
    return None, partial(_mapped, partial(_crop, n_times=new.n_times), new)


def controlled(name: str, source: Cohort | Trials, seed: int) -> Alteration:
    """Raises if the source cannot give that control."""
    settings = source.preprocessing
    low, high = settings.band
    if name in (UNCHANGED, "shuffled"):
        return None, partial(_shuffled, seed) if name == "shuffled" else None
    if name in RHYTHMS:
        band = _within(RHYTHMS[name], settings.band)
        if band[1] - band[0] < 1:
            raise InputError(f"The {name} band lies outside this study's {low:g}-{high:g} Hz.")
        return recut(source, band=band)
    if name in ("slope", "oscillations") and min(high, 40) - low < NARROWEST_FOR_A_SLOPE_HZ:
        raise InputError(f"{low:g}-{high:g} Hz is too narrow a band to fit a slope to.")
    function: Any = getattr(controls, name.replace("-", "_"))
    options = {} if name == "no-level" else {"sfreq": settings.sfreq, "band": settings.band}
    change = partial(_mapped, partial(function, **options), settings)
    return _with_hum(source) if name == "hum" else None, change


def needed_for_band(band: Band) -> Band:
    """The frequencies that recordings must reach down and up to."""
    low, high = band
    enough = min((high - low) / 2, ENOUGH_HZ)
    return high - enough, low + enough


def needed_for_control(name: str, band: Band) -> Band | None:
    if name in RHYTHMS:
        return needed_for_band(_within(RHYTHMS[name], band))
    if name == "hum":
        return np.inf, NEAR_MAINS_HZ
    return controls.fitted_band(band) if name in ("slope", "oscillations") else None


def _within(band: Band, outer: Band) -> Band:
    return max(band[0], outer[0]), min(band[1], outer[1])


def _with_hum(source: Cohort | Trials) -> Derive | None:
    settings = source.preprocessing
    if settings.sfreq < 2 * MAINS_HZ[0] + 8:
        raise InputError(f"At {settings.sfreq:g} Hz these trials cannot hold mains hum.")
    if isinstance(source, Cohort):
        band = settings.band[0], min(MAINS_HZ[1] + 4, (settings.sfreq - 1) / 2)
        return partial(replace, preprocessing=replace(settings, band=band, remove_mains=False))
    if settings.remove_mains or settings.band[1] < MAINS_HZ[0]:
        raise InputError(
            "The hum has been filtered out of these trials. Give the sweep the source itself, or "
            "load them with remove_mains=False and band=(1, 63)."
        )
    return None


def _mapped(function: Callable[..., Any], settings: Preprocessing, trials: Trials) -> Trials:
    on_disk: Any = trials.X
    return replace(trials, X=replace(on_disk, then=function), preprocessing=settings)


def _shuffled(seed: int, trials: Trials) -> Trials:
    return replace(trials, X=trials.X[np.random.default_rng(seed).permutation(len(trials))])


def _take(X: np.ndarray, places: tuple[int, ...]) -> np.ndarray:
    return X[:, places]


def _crop(X: np.ndarray, n_times: int) -> np.ndarray:
    return X[..., :n_times]
