"""What each value of a sweep's setting does to a study. Bad values are refused here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from sklearn.base import clone

from ...constants import RHYTHMS
from ...datasets.io.channels import locate_channels
from ...datasets.ordering import choice_items, natural_key
from ...datasets.preparation import name_of
from ...errors import InputError, some
from ...evaluation.protocols import PEOPLE_FOLDS
from ...features import controls
from ...models import make_authenticator
from ...preprocessing import Cohort, Preprocessing, Trials, filter_signal
from ...preprocessing.filters import Band
from ...preprocessing.settings import MAINS_HZ
from ..settings import Settings
from .controls import CONTROLS, UNCHANGED

#: These settings leave the trials' signal and the models' parts alone, so a background still suits.
WITH_A_BACKGROUND = "enrol_trials", "enrol_days", "people", "target_far", "seed"
NUMERIC = "trial_seconds", "tmin", *WITH_A_BACKGROUND, "background_size"
SETTINGS = *NUMERIC, "channels", "band", "prepare", "control"
#: Parameters that a study sets, and that are therefore no model's own.
SET_BY_STUDY = {
    *("sfreq", "target_far", "random_state", "device", "background", "for_newcomers"),
    *("name", "features", "scorer", "features__kind"),
}


@dataclass(eq=False)
class Point:
    """One value's study. It starts as the sweep's own, and the value then alters it."""

    value: Any
    settings: Settings
    source: Cohort | Trials
    people: Sequence[str] = ()  # those of the source who are studied, unless all are
    crowd: Sequence[str] = ()  # those on whom a background is fitted
    change: Any = None  # a function that alters the trials, once they lie on the disk
    needs: Band | None = None  # the frequencies that the recordings must reach down and up to
    left_out: str = ""  # why the source cannot give this value

    @property
    def label(self) -> str:
        return str(self.value)

    def vary(self, **options: Any) -> None:
        self.settings = replace(self.settings, **options)

    def alter(self, function: Callable[..., np.ndarray], result: Preprocessing, **how: Any) -> None:
        """Put the signal through `function`, whenever a few trials are read from the disk."""
        then = partial(function, **how)
        self.change = lambda trials: replace(
            trials, X=replace(trials.X, then=then), preprocessing=result
        )

    def recut(self, **changes: Any) -> None:
        """Other preprocessing. Recordings are cut anew, and trials can only lose band or length."""
        old = self.source.preprocessing
        new = replace(old, **changes)
        low, high = old.passband
        if isinstance(self.source, Cohort):
            self.source = replace(self.source, preprocessing=new)
        elif new.n_times > old.n_times or new.passband[0] < low or new.passband[1] > high:
            raise InputError(
                f"These trials hold {old.trial_seconds:g} s of {low:g}-{high:g} Hz. "
                "Choose values within that, or give the sweep the source itself."
            )
        elif "band" in changes:
            self.alter(filter_signal, new, sfreq=new.sfreq, band=new.passband)
        else:
            self.alter(_crop, new, n_times=new.n_times)

    def narrow(self, low: float, high: float) -> None:
        """A band is worth a study if the recordings hold half of it, or 5 Hz."""
        own = self.source.preprocessing
        self.recut(band=(low, high), remove_mains=own.remove_mains or not own.band, given_band=None)
        enough = min((high - low) / 2, 5)
        self.needs = high - enough, low + enough


def plan_points(
    setting: str, values: Any, source: Cohort | Trials, settings: Settings
) -> list[Point]:
    if isinstance(values, str | Real) or callable(values):
        values = [values]
    elif setting == "prepare" and isinstance(values, Mapping):
        values = values.items()
    values = [] if values is None else list(values)
    values = [value.item() if isinstance(value, np.generic) else value for value in values]
    _check(setting, values, settings)
    needs_recordings = setting in ("tmin", "prepare") or (setting == "band" and None in values)
    if needs_recordings and isinstance(source, Trials):
        raise InputError(
            f"These values of {setting} need whole recordings. Give the sweep the source itself."
        )
    if setting == "channels":
        points = [p for value in values or ["each"] for p in _channels(value, source, settings)]
    else:
        points = [Point(value, settings, source) for value in values or CONTROLS]
        for point in points:
            try:
                _apply(setting, point, values)
            except InputError as error:
                if values:
                    raise
                point.left_out = str(error)  # a control that nobody asked for by name
    labels = [point.label for point in points]
    if twice := {label for label in labels if labels.count(label) > 1}:
        advice = " Label the functions, as in {'first': f}." if setting == "prepare" else ""
        raise InputError(
            f"Each value is tried once, and {some(sorted(twice))} is given twice.{advice}"
        )
    return points


def _check(setting: str, values: list[Any], settings: Settings) -> None:
    if setting not in SETTINGS:
        _owners(setting, settings)
    if not values and setting not in ("control", "channels"):
        raise InputError(f"Give the values of {setting} to try, as in {setting}=1,2,4.")
    backgrounds = (getattr(each, "background", None) for each in settings.models.values())
    if (settings.background or any(backgrounds)) and setting not in WITH_A_BACKGROUND:
        raise InputError(
            f"A background comes fitted, so {setting} cannot vary against it. Vary enrol_trials, "
            "enrol_days, people or target_far, or leave the background out."
        )
    if settings.folds and setting in (
        "trial_seconds",
        "tmin",
        "prepare",
        "people",
        "background_size",
    ):
        raise InputError(f"{setting} changes the trials that folds point to. Leave folds out.")
    for value in values:
        if setting in NUMERIC and not isinstance(value, Real):
            raise InputError(f"{setting} takes numbers, and not {value!r}.")


def _apply(setting: str, point: Point, values: list[Any]) -> None:
    value = point.value
    source: Any = point.source
    match setting:
        case "enrol_trials" | "target_far" | "seed":
            point.vary(**{setting: value})
        case "enrol_days":
            point.vary(enrol_days=value, probes_after_days=max(values))
        case "trial_seconds":
            point.recut(trial_seconds=value)
        case "tmin":
            point.source = source.shifted(value)
        case "prepare":
            label, function = value if isinstance(value, tuple) else (name_of(value), value)
            point.value = label or "none"
            point.source = source.prepared(function)
        case "band" if value is None:
            point.value = "none"
            point.recut(band=None)
        case "band":
            low, high = _edges(value)
            point.value = f"{low:g}-{high:g}"
            point.narrow(low, high)
        case "people":  # the first so many by name, so that each group holds the smaller ones
            least = 2 if point.settings.protocol == "paper" else PEOPLE_FOLDS
            point.people = _everyone(point.source, setting, values, least)[:value]
        case "background_size":  # the last people are set aside, and the same others enrol
            if not any(model.can_enrol for model in point.settings.estimators.values()):
                raise InputError("Only the vubm models and embeddings have a background to vary.")
            everyone = _everyone(point.source, setting, values, PEOPLE_FOLDS, spare=PEOPLE_FOLDS)
            point.people = everyone[: -max(values)]
            point.crowd = everyone[-value:]
        case "control":
            _control(point, value)
        case _:
            name = setting.rpartition(".")[2]
            models = dict(point.settings.models)
            for label, model in _owners(setting, point.settings).items():
                usual = _parameters(model)[name]
                if isinstance(usual, Real) and not isinstance(value, Real | None):
                    raise InputError(f"{name} takes numbers such as {usual}, and not {value!r}.")
                models[label] = clone(model).set_params(**{name: value})
            point.vary(models=models)


def _edges(band: Any) -> Band:
    try:
        low, high = map(
            float, RHYTHMS.get(band, band.split("-")) if isinstance(band, str) else band
        )
    except (TypeError, ValueError):
        raise InputError(
            f"A band is two edges in Hz, as in 8-13, or one of {some(RHYTHMS)}; not {band!r}."
        ) from None
    return low, high


def _everyone(
    source: Cohort | Trials, setting: str, counts: list[Any], least: int, spare: int = 0
) -> list[str]:
    """The people by name, provided that each count can be taken of them with some to `spare`."""
    everyone = sorted(source.people, key=natural_key)
    most = len(everyone) - spare
    if most < least:
        raise InputError(f"{setting} needs at least {least + spare} people.")
    for count in counts:
        if not (isinstance(count, int) and least <= count <= most):
            raise InputError(
                f"{setting} takes whole numbers from {least} to {most} here, and not {count!r}."
            )
    return everyone


def _channels(value: Any, source: Cohort | Trials, settings: Settings) -> list[Point]:
    """Every set has the trials that are usable on all channels."""
    present = source.preprocessing.ch_names
    match value if isinstance(value, str) else "+".join(choice_items(value)):
        case "all":
            sets = {"all": present}
        case "each":
            sets = {name: (name,) for name in present}
        case "each-left-out" if len(present) > 1:
            sets = {"all": present}
            for at, name in enumerate(present):
                sets[f"without {name}"] = present[:at] + present[at + 1 :]
        case listed:
            found: list[Any] = locate_channels(choice_items(listed.replace("+", ",")), present)
            if not found or None in found:
                raise InputError(
                    f"{value!r} is no set of channels. Choose each, each-left-out or all, or "
                    f"join some of these with +: {some(present, 64)}."
                )
            names = tuple(present[at] for at in dict.fromkeys(found))
            sets = {",".join(names): names}
    points = []
    for label, names in sets.items():
        point = Point(label, settings, source)
        result = replace(source.preprocessing, ch_names=names)
        point.alter(_take, result, places=tuple(map(present.index, names)))
        points.append(point)
    return points


def _control(point: Point, name: str) -> None:
    if name not in CONTROLS:
        raise InputError(f"There is no control {name!r}. Choose from {', '.join(CONTROLS)}.")
    if name == UNCHANGED:
        return
    point.vary(control=CONTROLS[name])
    own = point.source.preprocessing
    low, high = own.passband
    if name == "shuffled":
        point.change = partial(_shuffled, point.settings.seed)
    elif name == "no-level":
        point.alter(controls.no_level, own)
    elif name in RHYTHMS:
        start, end = np.clip(RHYTHMS[name], low, high).tolist()
        if end - start < 1:
            raise InputError(f"The {name} band lies outside this study's {low:g}-{high:g} Hz.")
        point.narrow(start, end)
    else:
        point.alter(getattr(controls, name), own, sfreq=own.sfreq, band=own.passband)
    if name in ("slope", "oscillations"):
        if min(high, 40) - low < 12:
            raise InputError(f"{low:g}-{high:g} Hz is too narrow a band to fit a slope to.")
        point.needs = controls.fitted_band(own.passband)
    elif name == "hum":
        point.source = _with_hum(point.source)
        point.needs = np.inf, 40  # recordings that end below this hold no hum


def _with_hum(source: Cohort | Trials) -> Cohort | Trials:
    own = source.preprocessing
    lower, upper = MAINS_HZ
    if own.sfreq < 2 * lower + 8:
        raise InputError(f"At {own.sfreq:g} Hz these trials cannot hold mains hum.")
    if isinstance(source, Cohort):
        band = own.passband[0], min(upper + 4, (own.sfreq - 1) / 2)
        return replace(source, preprocessing=replace(own, band=band, remove_mains=False))
    if own.remove_mains or own.passband[1] < lower:
        raise InputError(
            "The hum has been filtered out of these trials. Give the sweep the source itself, or "
            "load them with remove_mains=False and band=(1, 63)."
        )
    return source


def _owners(setting: str, settings: Settings) -> dict[str, Any]:
    """The models that are varied: by PARAMETER all that have it, and by LABEL.PARAMETER one."""
    wanted, _, name = setting.rpartition(".")
    owners = {}
    choices = dict.fromkeys(SETTINGS)
    for label, given in settings.models.items():
        model = make_authenticator(given) if isinstance(given, str) else given
        choices |= (parameters := _parameters(model))
        if name in parameters and wanted in ("", label):
            owners[label] = model
    if not owners:
        raise InputError(f"There is no setting {setting!r}. Choose from {some(choices, 40)}.")
    return owners


def _parameters(model: Any) -> dict[str, Any]:
    given = model.get_params() if hasattr(model, "get_params") else {}
    short = {name.removeprefix("scorer__"): value for name, value in given.items()}
    return {name: value for name, value in short.items() if name not in SET_BY_STUDY}


def _shuffled(seed: int, trials: Trials) -> Trials:
    return replace(trials, X=trials.X[np.random.default_rng(seed).permutation(len(trials))])


def _take(X: np.ndarray, places: tuple[int, ...]) -> np.ndarray:
    return X[:, places]


def _crop(X: np.ndarray, n_times: int) -> np.ndarray:
    return X[..., :n_times]
