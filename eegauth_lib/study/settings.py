"""What a study is asked to do, checked before any work."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..constants import MODEL_NAMES
from ..datasets.ordering import Choice, choice_items
from ..errors import InputError
from ..evaluation import Costs, protocols
from ..evaluation.protocols import EnrolmentChoice
from ..models import Background, load_background
from ..models._enrolment.scorers import check_estimator
from .provenance import describe, packages_in

#: Names of built-in models, or a name of one's own for each built-in name or estimator.
Models = str | Iterable[str] | Mapping[str, Any]
#: The built-in models are made of these packages' parts.
BUILT_FROM = {"eegauth_lib", "pyriemann", "sklearn"}


@dataclass(frozen=True, eq=False)
class Settings:
    """`run_study` describes the fields."""

    models: Mapping[str, Any]
    protocol: str
    folds: Sequence[Any] | None
    allow_overlap: bool
    choice: EnrolmentChoice
    by: tuple[str, ...]
    background: Background | None
    target_far: float
    seed: int
    costs: Costs
    resamples: int
    device: str | None
    source_options: Mapping[str, Any]
    control: str = ""  # what a sweep's control has left of the signal

    @classmethod
    def of(
        cls,
        models: Models,
        *,
        protocol: str = "strangers",
        folds: Iterable[Any] | None = None,
        allow_overlap: bool = False,
        enrol_tasks: Choice = None,
        probe_tasks: Choice = None,
        enrol_trials: int | None = None,
        enrol_days: int | None = None,
        by: Choice = None,
        background: Background | str | os.PathLike[str] | None = None,
        target_far: float | None = None,
        seed: int = 0,
        costs: Costs | None = None,
        resamples: int = 1000,
        device: str | None = None,
        **source_options: Any,
    ) -> "Settings":
        given = None if background is None else load_background(background)
        enrolling, probing = (tuple(choice_items(tasks)) for tasks in (enrol_tasks, probe_tasks))
        return cls(
            _named(models),
            protocol,
            None if folds is None else list(folds),
            allow_overlap,
            EnrolmentChoice(enrolling, probing, enrol_trials, enrol_days),
            tuple(name.lower() for name in choice_items(by)),
            given,
            ((given and given.target_far) or 0.01) if target_far is None else target_far,
            seed,
            costs or Costs(),
            resamples,
            device,
            source_options,
        )

    @property
    def identity(self) -> Any:
        """Equal if a study of the same trials would be, provided that it `is_built_in`."""
        fields = {
            k: value for k, value in vars(self).items() if k not in ("models", "source_options")
        }
        return [describe(fields), {label: describe(model) for label, model in self.models.items()}]

    @property
    def is_built_in(self) -> bool:
        """Whether `identity` tells all. A user's code can read anything, and a file can change."""
        for model in self.models.values():
            if getattr(model, "name", model) not in MODEL_NAMES:
                return False
            if isinstance(getattr(model, "background", None), str | os.PathLike):
                return False
        return set(packages_in(self.identity)) <= BUILT_FROM

    def __post_init__(self) -> None:
        protocols.check_name(self.protocol)
        if self.folds is not None and self.choice:
            raise InputError("Give either folds, or tasks, trials and days to enrol with.")
        if self.protocol == "paper" and self.choice.enrol_days:
            raise InputError("The paper protocol shuffles all days together. Leave enrol_days out.")
        if not 0 < self.target_far < 1:
            raise InputError(
                f"The target FAR is a fraction, such as 0.01 for 1%, not {self.target_far:g}."
            )
        if not 0 <= self.seed < 2**32:
            raise InputError(
                f"The seed must be a whole number from 0 to {2**32 - 1}, not {self.seed}."
            )
        if self.resamples < 2:
            raise InputError(f"The intervals need at least 2 resamples, not {self.resamples}.")
        kinds = [getattr(model, "name", model) for model in self.models.values()]
        if self.background and self.background.model not in kinds:
            raise InputError(
                f"That background is for {self.background.model}, which is not among the "
                "study's models."
            )


def _named(models: Models) -> dict[str, Any]:
    """Each model under its name. What can be checked without the recordings is checked."""
    if not isinstance(models, Mapping):
        listed: list[Any] = (
            [models] if isinstance(models, str) or hasattr(models, "fit") else list(models)
        )
        if not all(isinstance(name, str) for name in listed):
            raise InputError('Give each estimator a name, as in models={"mine": estimator}.')
        models = {name: name for name in listed}
    if not models:
        raise InputError(f"A study needs a model. Choose from {', '.join(MODEL_NAMES)}.")
    for model in models.values():
        if isinstance(model, str) and model not in MODEL_NAMES:
            raise InputError(f"Unknown model {model!r}. Choose from {', '.join(MODEL_NAMES)}.")
        if not isinstance(model, str):
            check_estimator(model)
    return {str(name): model for name, model in models.items()}
