"""Writes the file of an authenticator or a background. docs/models.md describes it."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..constants import SAVED_MODELS
from ..errors import InputError
from . import labels
from ._enrolment.inputs import Setup, concatenate
from .archive import Arrays, Header, nest, write_archive
from .mixtures import stack

if TYPE_CHECKING:
    from ._enrolment.background import Background
    from ._enrolment.gallery import Gallery
    from .authenticator import Authenticator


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
        "thresholds": auth.thresholds_,
        "notes": auth.notes_,
        "background": background,
    }
    gallery, gallery_arrays = _dump_gallery(auth.gallery_) if auth.gallery_ else ({}, {})
    fingerprints = vars(auth.fingerprints_) if auth.fingerprints_ else {}
    arrays = background_arrays | gallery_arrays | nest(fingerprints=fingerprints)
    path = path.expanduser().resolve()
    checksum = write_archive(path, "authenticator", header | gallery, arrays, auth.files_.get(path))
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
    header = {
        "model": background.model,
        "features": _plain_parameters(background.features),
        "scorer": _plain_parameters(background.scorer),
        "calibrations": [
            {n_trials: asdict(each) for n_trials, each in calibrations.items()}
            for calibrations in background.rehearsal
        ],
        "target_far": background.target_far,
        "n_people": background.n_people,
        "n_trials": background.n_trials,
        "setup": background.setup and _dump_setup(background.setup),
        "origin": asdict(background.origin),
    }
    fitted = {k: np.asarray(v) for k, v in vars(background.features).items() if k.endswith("_")}
    return header, nest(
        features=fitted,
        scorer=background.scorer.to_arrays(),
        gate=vars(background.gate),
        headset=asdict(background.headset_check),
    )


def _dump_gallery(gallery: Gallery) -> tuple[Header, Arrays]:
    members = gallery.members.values()
    rows = [
        [len(each.samples), each.template.in_pool, each.n_trained, each.offset] for each in members
    ]
    if not members:
        return {"members": []}, {}
    enrolment = dict(vars(concatenate([member.samples for member in members])))
    if gallery.background.features.kind == "covariance":
        del enrolment["covariances"]  # which are the values
    mixtures = stack([member.template.mixture for member in members])
    return {"members": rows}, nest(enrolment=enrolment, templates=mixtures._asdict())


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
