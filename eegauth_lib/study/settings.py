"""What a study is asked to do, checked before any work."""

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, fields
from functools import cached_property
from numbers import Integral
from pickle import PicklingError
from typing import Any

import joblib

from ..constants import MODEL_NAMES
from ..datasets.ordering import Choice, choice_items
from ..errors import InputError, some
from ..evaluation import Costs, protocols
from ..models import (
    Authenticator,
    VariationalUBM,
    as_authenticator,
    load_background,
    make_authenticator,
)
from ..models._enrolment.scorers import check_estimator

#: Names of built-in models, or a name of one's own for each built-in name or estimator.
Models = str | Iterable[str] | Mapping[str, Any]


@dataclass(eq=False)
class Settings:
    """The options that `run_study` describes. A sweep varies one with `dataclasses.replace`."""

    protocol: str = "strangers"
    folds: list[Any] | None = None
    allow_overlap: bool = False
    enrol_tasks: Choice = None
    probe_tasks: Choice = None
    enrol_trials: int | None = None
    enrol_days: int | None = None
    by: Any = None
    background: Any = None
    target_far: Any = None
    seed: int = 0
    costs: Costs | None = None
    resamples: int = 1000
    device: str | None = None

    _: KW_ONLY  # what follows is no option
    models: dict[str, Any]
    source_options: dict[str, Any]
    control: str = ""  # what a sweep's control has left of the signal
    probes_after_days: int | None = None  # so that the studies of a sweep share their probes

    @classmethod
    def of(cls, models: Models | None, **options: Any) -> "Settings":
        """The options that are not a study's are taken for its source's."""
        own = {name: options.pop(name) for name in OPTIONS if name in options}
        if models is None and own.get("background") is not None:
            own["background"] = background = load_background(own["background"])
            models = background.model
            if background.estimator is not None:
                models = {models: background.estimator}
        return cls(
            **own, models=_named("vubm" if models is None else models), source_options=options
        )

    def __post_init__(self) -> None:
        self.by = [name.lower() for name in choice_items(self.by)]
        self.choice = protocols.EnrolmentChoice(
            tuple(choice_items(self.enrol_tasks)),
            tuple(choice_items(self.probe_tasks)),
            self.enrol_trials,
            self.enrol_days,
            self.probes_after_days,
        )
        if self.background is not None:
            self.background = load_background(self.background)
            if not any(map(self._has_the_background, self.models.values())):
                raise InputError(
                    f"That background is for {self.background.model}, which is not among the "
                    "study's models. Give the very model that it was fitted with, or no models."
                )
        if self.target_far is None:
            self.target_far = getattr(self.background, "target_far", None) or 0.01
        if self.folds is not None:
            self.folds = list(self.folds)
            if self.choice:
                raise InputError("Give either folds, or tasks, trials and days to enrol with.")
        protocols.check_name(self.protocol)
        if self.protocol == "paper" and self.enrol_days:
            raise InputError("The paper protocol shuffles all days together. Leave enrol_days out.")
        if not 0 < self.target_far < 1:
            raise InputError(
                f"The target FAR is a fraction, such as 0.01 for 1%, not {self.target_far:g}."
            )
        if not (isinstance(self.seed, Integral) and 0 <= self.seed < 2**32):
            raise InputError(
                f"The seed must be a whole number from 0 to 4294967295, not {self.seed}."
            )
        if self.resamples < 2:
            raise InputError(f"The intervals need at least 2 resamples, not {self.resamples}.")

    @cached_property
    def estimators(self) -> dict[str, Authenticator]:
        """Every model as an unfitted authenticator, with the study's target and background."""
        return {label: self._estimator(given) for label, given in self.models.items()}

    def _estimator(self, given: Any) -> Authenticator:
        background = self.background if self._has_the_background(given) else None
        if background and not isinstance(given, Authenticator):
            given = make_authenticator(background=background)
        model = as_authenticator(given, target_far=self.target_far, random_state=self.seed)
        if background := background or model.background:
            # Read once, and kept out of study.json if it is a path.
            model.background = load_background(background)
        elif self.protocol == "paper" and not model.can_enrol:
            model.target_far = None  # it decides at its own boundary
        elif self.protocol == "newcomers" and not isinstance(model.scorer, VariationalUBM):
            # Two rounds leave an embedding's shift so uncertain that it would blur the EER.
            model.for_newcomers = model.can_enrol and self.folds is None
        if self.control:  # whose signal is no headset's
            model.check_headset = False
        if self.device and model.name in MODEL_NAMES:
            model.device = self.device
        return model

    def _has_the_background(self, given: Any) -> bool:
        """Whether this is the model with which the study's background was fitted."""
        if self.background is None:
            return False
        if (own := self.background.estimator) is None:
            return getattr(given, "name", given) == self.background.model
        if isinstance(given, Authenticator):
            is_fed_alike = given.features.kind == self.background.features.kind
            return is_fed_alike and self._has_the_background(given.scorer)
        try:
            return given is own or joblib.hash(given) == joblib.hash(own)
        except (PicklingError, TypeError):  # as with a lambda
            return False


OPTIONS = [option.name for option in fields(Settings) if not option.kw_only]


def _named(models: Any) -> dict[str, Any]:
    if isinstance(models, str) or hasattr(models, "fit") or not isinstance(models, Iterable):
        models = [models]
    if not isinstance(models, Mapping):
        models = {str(name): name for name in models}
        if not all(isinstance(name, str) for name in models.values()):
            raise InputError('Give each estimator a name, as in models={"mine": estimator}.')
    choices = some(MODEL_NAMES, 10)
    if not models:
        raise InputError(f"A study needs a model. Choose from {choices}.")
    for model in models.values():
        if not isinstance(model, str):
            check_estimator(model)
        elif model not in MODEL_NAMES:
            raise InputError(f"Unknown model {model!r}. Choose from {choices}.")
    return {str(name): model for name, model in models.items()}
