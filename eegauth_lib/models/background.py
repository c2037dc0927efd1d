"""All that is fitted once, on a group of people: features, scorer, gate and calibration."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from .copies import Fingerprints
from .gate import Gate
from .inputs import Setup
from .rehearsal import Rehearsal
from .saving import write_background
from .templates import Template, guarded, level_basis, place_in_pool


@dataclass(frozen=True)
class Origin:
    """Where a background that is kept on its own came from. It names nobody."""

    name: str = ""
    credit: str = ""
    simulated: bool = False
    checksums: tuple[str, ...] = ()  # of its recordings


@dataclass(frozen=True, eq=False, repr=False)
class Background:
    """Anyone can enrol against a background model's. A classifier's holds its people already."""

    model: str
    features: Any
    scorer: Any
    gate: Gate
    rehearsal: Rehearsal
    target_far: float | None
    n_people: int
    n_trials: int
    setup: Setup | None = None
    origin: Origin = field(default_factory=Origin)
    fingerprints: Fingerprints | None = None

    def __repr__(self) -> str:
        name = f" {self.origin.name!r}" if self.origin.name else ""
        return f"<Background{name}: {self.model}, {self.describe()}>"

    def describe(self) -> str:
        people = f"{self.n_people:,} {'simulated ' * self.origin.simulated}people"
        return f"from {self.n_trials:,} trials of {people}"

    def __sklearn_clone__(self) -> Self:
        return self  # it never changes, so every copy of an authenticator can share it

    def save(self, path: str | PathLike[str]) -> None:
        """Write one file, atomically, that only its owner can read."""
        write_background(self, Path(path))

    def for_sharing(self, credit: str = "") -> Self:
        """Without the hashes of single trials, and with a credit for the recordings."""
        return replace(self, fingerprints=None, origin=replace(self.origin, credit=credit))

    def encode(self, values: np.ndarray) -> np.ndarray:
        return self.scorer.encode(self.features.transform(values))

    def template(self, z: np.ndarray) -> Template:
        """A person's, from their encoded trials. Its offset is their handicap."""
        mixture, handicap = guarded(self.scorer, z, self._level_basis, self.rehearsal.usual)
        return Template(mixture, place_in_pool(z.mean(axis=0), self.scorer.pool_), -handicap)

    @cached_property
    def _level_basis(self) -> np.ndarray:
        return level_basis(self.scorer, self.features.level_axes())
