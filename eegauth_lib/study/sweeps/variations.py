"""How a sweep alters a study's source: by reading it otherwise, or by changing its trials.

A change is put off until the trials are read, a few at a time, from the disk.

What each value of a sweep's setting does to a study. Bad values are refused here.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import clone

from ...constants import BACKGROUND_MODELS, RHYTHMS
from ...datasets.io.channels import channel_indices
from ...datasets.ordering import choice_items, natural_key
from ...errors import InputError, some
from ...evaluation.protocols import PEOPLE_FOLDS
from ...features import controls
from ...models import make_authenticator
from ...preprocessing import Cohort, Preprocessing, Trials, filter_signal
from ...preprocessing.filters import Band
from ...preprocessing.settings import MAINS_HZ
from ..settings import Settings
from .controls import CONTROLS, UNCHANGED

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


Opened = Cohort | Trials
EACH, EACH_LEFT_OUT = "each", "each-left-out"
WITH_A_BACKGROUND = {"enrol_trials", "enrol_days", "people", "target_far", "seed"}
#: Parameters that a study sets, and that are therefore no model's own.
SET_BY_STUDY = {
    "sfreq",
    "target_far",
    "random_state",
    "device",
    "background",
    "name",
    "features",
    "scorer",
    "features__kind",
}


@dataclass(frozen=True, eq=False)
class Point:
    """One value's study. `derive` chooses or recuts the source, `change` then alters its trials'
    signal, and the people of `crowd` are fitted as a background."""

    value: Any
    settings: Settings
    derive: Derive | None = None
    change: Change | None = None
    crowd: tuple[str, ...] = ()
    shared: Any = None  # what else decides this study, having been set by all the values
    needs: Band | None = None  # the frequencies that the recordings must reach down and up to
    left_out: str = ""  # why the source cannot give this value


def standard_setting(setting: str) -> str:
    name = str(setting).replace("-", "_").lower()
    return name if name in _VARIATIONS else setting


def plan_points(setting: str, values: Any, source: Opened, settings: Settings) -> list[Point]:
    values = [] if values is None else [values] if isinstance(values, str | Real) else list(values)
    vary = _VARIATIONS.get(setting) or _parameter_variation(setting, settings)
    if not values and setting not in ("control", "channels"):
        raise InputError(f"Give the values of {setting} to try, as in {setting}=1,2,4.")
    has_background = settings.background or any(
        getattr(m, "background", None) for m in settings.models.values()
    )
    if has_background and setting not in WITH_A_BACKGROUND:
        raise InputError(
            f"A background comes fitted, so {setting} cannot vary against it. Vary enrol_trials, "
            "enrol_days, people or target_far, or leave the background out."
        )
    if settings.folds is not None and setting in ("trial_seconds", "people", "background_size"):
        raise InputError(f"{setting} changes the trials that folds point to. Leave folds out.")
    points = list(vary(values, source, settings))
    labels = [str(point.value) for point in points]
    if twice := {label for label in labels if labels.count(label) > 1}:
        raise InputError(f"Each value is tried once, and {some(sorted(twice))} is given twice.")
    return points


def _numbers(
    name: str, values: Sequence[Any], least: int | None = None, most: float = np.inf
) -> list[Any]:
    """Whole ones from `least` to `most`, or without those, any that are positive."""
    for value in values:
        if least is None and not (isinstance(value, Real) and float(value) > 0):
            raise InputError(f"{name} takes numbers above 0, and not {value!r}.")
        if least is not None and not (isinstance(value, Integral) and least <= int(value) <= most):
            span = f"from {least} " + ("up" if most == np.inf else f"to {most}")
            raise InputError(f"{name} takes whole numbers {span} here, and not {value!r}.")
    return [np.asarray(value).item() for value in values]


def _trial_seconds(values: list[Any], source: Opened, settings: Settings) -> Iterator[Point]:
    for seconds in _numbers("trial_seconds", values):
        yield Point(seconds, settings, *recut(source, trial_seconds=seconds))


def _band(values: list[Any], source: Opened, settings: Settings) -> Iterator[Point]:
    for value in values:
        edges = RHYTHMS.get(value) or re.split("[-,]", value) if isinstance(value, str) else value
        try:
            low, high = map(float, edges)
        except (TypeError, ValueError):
            raise InputError(
                f"A band is two edges in Hz, as in 8-13, or one of {', '.join(RHYTHMS)}; not "
                f"{value!r}."
            ) from None
        how = recut(source, band=(low, high))
        yield Point(f"{low:g}-{high:g}", settings, *how, needs=needed_for_band((low, high)))


def _channels(values: list[Any], source: Opened, settings: Settings) -> Iterator[Point]:
    """Every set has the trials that are usable on all channels."""
    present = list(source.preprocessing.ch_names)
    for value in values or [EACH]:
        word = value.lower().replace("_", "-") if isinstance(value, str) else None
        if word == EACH:
            sets = {name: [name] for name in present}
        elif word == EACH_LEFT_OUT and len(present) > 1:
            sets = {"all": present} | {
                f"without {c}": [k for k in present if k != c] for c in present
            }
        elif word == "all":
            sets = {"all": present}
        else:
            wanted = choice_items(value.replace("+", ",") if isinstance(value, str) else value)
            try:
                names = [present[at] for at in dict.fromkeys(channel_indices(wanted, present, ""))]
            except InputError:
                names = []
            if not names:
                raise InputError(
                    f"{value!r} is no set of channels. Choose {EACH}, {EACH_LEFT_OUT} or all, or "
                    f"join some of these with +: {some(present, 64)}."
                )
            sets = {",".join(names): names}
        for label, names in sets.items():
            yield Point(label, settings, change=partial(picked, channels=names))


def _control(values: list[Any], source: Opened, settings: Settings) -> Iterator[Point]:
    """Without values: all that this source allows."""
    for value in values or CONTROLS:
        name = str(value).lower().replace("_", "-")
        if name not in CONTROLS:
            raise InputError(f"There is no control {value!r}. Choose from {', '.join(CONTROLS)}.")
        try:
            how = controlled(name, source, settings.seed)
        except InputError as error:
            if values:
                raise
            yield Point(name, settings, left_out=str(error))
            continue
        control = "" if name == UNCHANGED else CONTROLS[name]
        needs = needed_for_control(name, source.preprocessing.band)
        yield Point(name, replace(settings, control=control), *how, needs=needs)


def _enrol_trials(values: list[Any], _: Opened, settings: Settings) -> Iterator[Point]:
    for count in _numbers("enrol_trials", values, 2):
        yield Point(count, replace(settings, choice=replace(settings.choice, enrol_trials=count)))


def _enrol_days(values: list[Any], _: Opened, settings: Settings) -> Iterator[Point]:
    days = _numbers("enrol_days", values, 1)
    for count in days:
        choice = replace(settings.choice, enrol_days=count, probes_after_days=max(days))
        yield Point(count, replace(settings, choice=choice), shared=max(days))


def _people(values: list[Any], source: Opened, settings: Settings) -> Iterator[Point]:
    """The first so many by name, so that each group holds the smaller ones."""
    everyone = sorted(source.people, key=natural_key)
    least = 2 if settings.protocol == "paper" else PEOPLE_FOLDS
    for count in _numbers("people", values, least, len(everyone)):
        yield Point(count, settings, partial(of_people, everyone[:count]))


def _background_size(values: list[Any], source: Opened, settings: Settings) -> Iterator[Point]:
    """The last people by name are set aside for the backgrounds, and the same others enrol."""
    if not any(getattr(m, "name", m) in BACKGROUND_MODELS for m in settings.models.values()):
        raise InputError(f"Only {' and '.join(BACKGROUND_MODELS)} have a background to vary.")
    everyone = sorted(source.people, key=natural_key)
    if len(everyone) < 2 * PEOPLE_FOLDS:
        raise InputError(
            f"background_size needs {2 * PEOPLE_FOLDS} people: 4 in a background, and 4 to test."
        )
    sizes = _numbers("background_size", values, PEOPLE_FOLDS, len(everyone) - PEOPLE_FOLDS)
    tested = partial(of_people, everyone[: -max(sizes)])
    for size in sizes:
        yield Point(size, settings, tested, crowd=tuple(everyone[-size:]), shared=max(sizes))


def _target_far(values: list[Any], _: Opened, settings: Settings) -> Iterator[Point]:
    return (Point(far, replace(settings, target_far=far)) for far in _numbers("target_far", values))


def _seed(values: list[Any], _: Opened, settings: Settings) -> Iterator[Point]:
    return (Point(seed, replace(settings, seed=seed)) for seed in _numbers("seed", values, 0))


Variation = Callable[[list[Any], Opened, Settings], Iterator[Point]]
_VARIATIONS: dict[str, Variation] = {
    vary.__name__[1:]: vary
    for vary in (
        *(_trial_seconds, _enrol_trials, _enrol_days, _channels, _band, _people),
        *(_background_size, _control, _target_far, _seed),
    )
}


def _parameter_variation(setting: str, settings: Settings) -> Variation:
    """PARAMETER of every model that has it, or LABEL.PARAMETER of one. Other models stay."""
    label, _, name = setting.rpartition(".")
    name = name.replace("-", "_")
    models = {
        k: make_authenticator(m) if isinstance(m, str) else m for k, m in settings.models.items()
    }
    known = {k: _parameters(model) for k, model in models.items()}
    owners = [k for k in models if name in known[k] and label in ("", k)]
    if not owners:
        parameters = some(dict.fromkeys(each for own in known.values() for each in own), 30)
        choices = ", ".join(_VARIATIONS)
        if parameters:
            choices += f", or a model's parameter: {parameters}"
        raise InputError(f"There is no setting {setting!r}. Choose from {choices}.")

    def vary(values: list[Any], _: Opened, settings: Settings) -> Iterator[Point]:
        for value in values:
            for default in (known[k][name] for k in owners):
                if isinstance(default, Real) and not isinstance(value, Real | None):
                    raise InputError(f"{name} takes numbers such as {default}, and not {value!r}.")
            changed = {k: clone(models[k]).set_params(**{name: value}) for k in owners}
            yield Point(value, replace(settings, models={**settings.models, **changed}))

    return vary


def _parameters(model: Any) -> dict[str, Any]:
    given = model.get_params() if hasattr(model, "get_params") else {}
    short = {name.removeprefix("scorer__"): value for name, value in given.items()}
    return {name: value for name, value in short.items() if name not in SET_BY_STUDY}
