"""Writes the file of an authenticator or a background. docs/models.md describes it."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..constants import SAVED_MODELS
from ..errors import InputError
from . import labels
from .archive import Arrays, Header, nest, write_archive
from .inputs import Setup
from .mixtures import stack
from .samples import concatenate

if TYPE_CHECKING:
    from .authenticator import Authenticator
    from .background import Background
    from .roster import Roster


def write_authenticator(auth: Authenticator, path: Path) -> None:
    background, background_arrays = _dump_background(auth.background_)
    people = auth.classes_.tolist()
    header = {
        "model": auth.name,
        "parameters": _plain_parameters(auth),
        "people": [labels.to_json(name) for name in people],
        "sources": [auth.sources_.get(name, {}) for name in people],
        **_dump_setup(auth.setup_),
        "simulated": auth.simulated_,
        "threshold": auth.threshold_,
        "recording_threshold": auth.recording_threshold_,
        "notes": auth.notes_,
        "background": background,
    }
    roster, roster_arrays = _dump_roster(auth.roster_) if auth.roster_ else ({}, {})
    fingerprints = vars(auth.fingerprints_) if auth.fingerprints_ else {}
    arrays = background_arrays | roster_arrays | nest(fingerprints=fingerprints)
    path = path.expanduser().resolve()
    checksum = write_archive(path, "authenticator", header | roster, arrays, auth.files_.get(path))
    auth.files_ = auth.files_ | {path: checksum}


def write_background(background: Background, path: Path) -> None:
    header, arrays = _dump_background(background)
    fingerprints = vars(background.fingerprints) if background.fingerprints else {}
    arrays |= nest(fingerprints=fingerprints)
    write_archive(path.expanduser().resolve(), "background", {"background": header}, arrays)


def _dump_background(background: Background) -> tuple[Header, Arrays]:
    if background.model not in SAVED_MODELS or not hasattr(background.scorer, "to_arrays"):
        raise InputError(
            f"Only {', '.join(SAVED_MODELS)} can be saved, and not {background.model}."
        )
    founders, newcomers, usual = background.rehearsal
    header = {
        "model": background.model,
        "features": _plain_parameters(background.features),
        "scorer": _plain_parameters(background.scorer),
        "calibrations": [asdict(founders), asdict(newcomers)],
        "usual": usual,
        "target_far": background.target_far,
        "n_people": background.n_people,
        "n_trials": background.n_trials,
        "setup": background.setup and _dump_setup(background.setup),
        "origin": asdict(background.origin),
    }
    fitted = {k: np.asarray(v) for k, v in vars(background.features).items() if k.endswith("_")}
    return header, nest(
        features=fitted, scorer=background.scorer.to_arrays(), gate=vars(background.gate)
    )


def _dump_roster(roster: Roster) -> tuple[Header, Arrays]:
    members, mixtures = [], []
    for samples, (mixture, in_pool, offset), is_founder, passing in roster.members.values():
        mixtures.append(mixture)
        members.append([len(samples), in_pool, offset, is_founder, passing])
    header = {"shift": roster.shift, "members": members}
    if not members:
        return header, {}
    samples = concatenate([member.samples for member in roster.members.values()])
    return header, nest(enrolment=vars(samples), templates=stack(mixtures)._asdict())


def _dump_setup(setup: Setup) -> Header:
    return setup._asdict() | {"preprocessing": setup.preprocessing and asdict(setup.preprocessing)}


def _plain_parameters(estimator: Any) -> Header:
    """Not the device, since a file opens anywhere, nor a generator that was given as the seed."""
    return {
        name: value
        for name, value in estimator.get_params().items()
        if isinstance(value, str | int | float | np.number | None)
        and not name.endswith(("device", "background", "name"))
    }
