"""What a study is asked to do, checked before any work."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..errors import InputError
from ..evaluation import Costs, protocols
from ..models import Background


@dataclass(frozen=True, eq=False)
class Settings:
    """`run_study` describes the fields."""

    models: Mapping[str, Any]
    protocol: str = "strangers"
    folds: Sequence[Any] | None = None
    allow_overlap: bool = False
    background: Background | None = None
    target_far: float = 0.01
    seed: int = 0
    costs: Costs = field(default_factory=Costs)
    resamples: int = 1000
    device: str | None = None
    source_options: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        protocols.check_name(self.protocol)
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
