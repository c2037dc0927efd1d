"""All that is fitted once, on a group of people: features, scorer, gate and calibration."""

from dataclasses import asdict, dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from ...constants import SAVED_MODELS
from ...errors import InputError
from ...preprocessing.duplicates import Fingerprints
from .archive import Arrays, Header, nest, plain_parameters, section, write_archive
from .calibration import Calibration, Calibrations
from .cross_validation import Rehearsal
from .gate import Gate
from .headset_check import HeadsetCheck
from .inputs import Setup


@dataclass(frozen=True)
class Origin:
    """Where a background that is kept on its own came from. It names nobody."""

    name: str = ""
    credit: str = ""
    simulated: bool = False
    checksums: tuple[str, ...] = ()  # of its recordings


@dataclass(frozen=True, eq=False, repr=False)
class Background:
    """What is fitted once, on a group of people, and then measures how alike two people are.

    Anyone can enrol against a vubm's or an embedding's. A classifier's holds its people already.
    `fit_background` and `load_background` give one.

    Parameters
    ----------
    model
        The model's name, such as "vubm".
    features, scorer
        The fitted feature step and scorer.
    gate
        Refuses trials that do not look like EEG.
    headset_check
        Refuses recordings from a faulty headset, or one that is set up unlike these people's.
    rehearsal
        What held-out trials scored, from which thresholds and likelihood ratios come.
    target_far
        The FAR that it was fitted for, as a fraction, or None if it has no threshold.
    n_people, n_trials
        How much it was fitted on.
    setup
        The `sfreq`, `trial_shape` and `preprocessing` that trials must match. None in a background
        that an authenticator fitted on its own people.
    origin
        Its `name` and `credit`, whether it is `simulated`, and its recordings' `checksums`.
    fingerprints
        Hashes of its trials, by which a study knows them again.
    estimator
        The user's own embedding as it was given, or None for a built-in model.

    Examples
    --------
    >>> background = load_background("muse")
    >>> background.model, background.setup.sfreq, background.setup.trial_shape
    ('vubm', 256.0, (4, 1024))
    """

    model: str
    features: Any
    scorer: Any
    gate: Gate
    headset_check: HeadsetCheck
    rehearsal: Rehearsal
    target_far: float | None
    n_people: int
    n_trials: int
    setup: Setup | None = None
    origin: Origin = Origin()
    fingerprints: Fingerprints | None = None
    estimator: Any = None

    def __repr__(self) -> str:
        name = f" {self.origin.name!r}" if self.origin.name else ""
        return f"<Background{name}: {self.model}, {self.describe()}>"

    def describe(self) -> str:
        """How many trials and people it was fitted on, in words."""
        people = "simulated people" if self.origin.simulated else "people"
        return f"from {self.n_trials:,} trials of {self.n_people:,} {people}"

    @property
    def calibrations(self) -> Calibrations:
        """Those that set the thresholds: the newcomers', unless the founders are enrolled."""
        return self.rehearsal.newcomers if self.setup else self.rehearsal.founders

    def __sklearn_clone__(self) -> Self:
        return self  # it never changes, so every copy of an authenticator can share it

    def save(self, path: str | PathLike[str]) -> None:
        """Write one file, atomically, that only its owner can read.

        Parameters
        ----------
        path
            The file, for `load_background`.
        """
        header, arrays = self.to_archive()
        write_archive(
            Path(path).expanduser().resolve(), "background", {"background": header}, arrays
        )

    def _require_savable(self) -> None:
        if self.model not in SAVED_MODELS or not hasattr(self.scorer, "to_arrays"):
            raise InputError(
                f"Only {', '.join(SAVED_MODELS)} can be saved, and not {self.model}: a saved file "
                "runs no code. Keep the script that fits it instead."
            )

    def to_archive(self) -> tuple[Header, Arrays]:
        self._require_savable()
        header = {
            "model": self.model,
            "features": plain_parameters(self.features),
            "scorer": plain_parameters(self.scorer),
            "calibrations": [{n: asdict(each[n]) for n in each} for each in self.rehearsal],
            "target_far": self.target_far,
            "n_people": self.n_people,
            "n_trials": self.n_trials,
            "setup": self.setup and self.setup.to_json(),
            "origin": asdict(self.origin),
        }
        return header, nest(
            features={k: v for k, v in vars(self.features).items() if k.endswith("_")},
            scorer=self.scorer.to_arrays(),
            gate=vars(self.gate),
            headset=asdict(self.headset_check),
            fingerprints=vars(self.fingerprints) if self.fingerprints else {},
        )

    @classmethod
    def from_archive(cls, header: Header, arrays: Arrays, features: Any, scorer: Any) -> Self:
        """`features` and `scorer` are the model's unfitted steps."""
        vars(features).update(section(arrays, "features"))
        calibrations = (
            {
                int(n): Calibration(**each | {"tail": tuple(each["tail"])})
                for n, each in kind.items()
            }
            for kind in header["calibrations"]
        )
        origin = header["origin"]
        return cls(
            header["model"],
            features.set_params(**header["features"]),
            scorer.set_params(**header["scorer"]).from_arrays(section(arrays, "scorer")),
            Gate(**section(arrays, "gate")),
            HeadsetCheck(**section(arrays, "headset")),
            Rehearsal(*calibrations),
            header["target_far"],
            header["n_people"],
            header["n_trials"],
            header["setup"] and Setup.from_json(header["setup"]),
            Origin(**origin | {"checksums": tuple(origin["checksums"])}),
        )

    def for_sharing(self, credit: str = "") -> Self:
        """A copy without the hashes of single trials.

        Parameters
        ----------
        credit
            Whose recordings it was fitted on, in words.
        """
        self._require_savable()
        return replace(self, fingerprints=None, origin=replace(self.origin, credit=credit))

    def encode(self, values: np.ndarray) -> np.ndarray:
        """Latent vectors (n_trials, n_latent) of unit length.

        Parameters
        ----------
        values
            What ``features.extractor(X, sfreq)`` gives for the trials.
        """
        return self.scorer.encode(self.features.transform(values))

    def template(self, z: np.ndarray) -> Any:
        """A person's template.

        Parameters
        ----------
        z
            (n_trials, n_latent): their trials, from `encode`.
        """
        return self.scorer.template(z)
