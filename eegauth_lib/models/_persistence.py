"""Saved authenticators and backgrounds: each part's way into a file, beside its way back.

docs/models.md describes the file.
"""

from collections.abc import Iterator
from dataclasses import replace
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ..constants import SHIPPED_BACKGROUNDS
from ..errors import InputError
from ..preprocessing.duplicates import Fingerprints
from ._enrolment.archive import (
    Arrays,
    Header,
    name_from_json,
    name_to_json,
    nest,
    plain_parameters,
    read_archive,
    section,
)
from ._enrolment.background import Background
from ._enrolment.gallery import Gallery, Member, train_background
from ._enrolment.inputs import Samples, Setup, concatenate
from ._migration import background_from_format_3
from .recipes import recipe


def load_background(source: Background | str | PathLike[str]) -> Background:
    """Open a saved background, or one that comes with eegauth.

    Parameters
    ----------
    source
        A file that `Background.save` wrote, or "muse". A `Background` is returned as it is.

    Examples
    --------
    >>> load_background("muse").setup.preprocessing.ch_names
    ('TP9', 'AF7', 'AF8', 'TP10')
    """
    if isinstance(source, Background):
        return source
    path = Path(source).expanduser()
    if source in SHIPPED_BACKGROUNDS:
        path = Path(str(files("eegauth_data") / f"{source}.background"))
    elif not path.is_file():
        raise InputError(
            f"There is no background {source}. Give a file that `eegauth background` wrote, or "
            f"one that comes with eegauth: {', '.join(SHIPPED_BACKGROUNDS)}."
        )

    def restore(header: Header, arrays: Arrays) -> Background:
        if header["format"] == 3:
            background_from_format_3(header["background"], arrays, header["background"]["setup"])
        saved = _restore_background(header["background"], arrays)
        origin = replace(saved.origin, name=Path(source).name)
        return replace(saved, origin=origin, fingerprints=_restore_fingerprints(arrays))

    return read_archive(path, "background", restore)


def dump_authenticator(auth: Any) -> tuple[Header, Arrays]:
    """All that a fitted `Authenticator` has learned."""
    background, arrays = replace(auth.background_, fingerprints=auth.fingerprints_).to_archive()
    people = auth.classes_.tolist()
    header = {
        "model": auth.name,
        "parameters": plain_parameters(auth),
        "people": [name_to_json(name) for name in people],
        "sources": [auth.sources_.get(name, {}) for name in people],
        **auth.setup_.to_json(),
        "simulated": auth.simulated_,
        "thresholds": auth.thresholds_,
        "notes": auth.notes_,
        "background": background,
        "members": [],
    }
    if auth.gallery_ and people:
        header["members"], enrolled = _dump_members(auth.gallery_)
        arrays |= enrolled
    return header, arrays


def restore_authenticator(auth: Any, header: Header, arrays: Arrays) -> None:
    """Give an unfitted `Authenticator` what was dumped."""
    people = [name_from_json(name) for name in header["people"]]
    auth.setup_ = Setup.from_json(header)
    auth.simulated_ = header["simulated"]
    auth.fingerprints_ = _restore_fingerprints(arrays)
    auth.sources_ = dict(zip(people, header["sources"], strict=True))
    if "background" not in header:  # a background model before format 3 is fitted anew
        owners = np.array(people)[arrays["owners"]]
        samples = _restore_samples(arrays)
        background = train_background(auth, samples, owners, auth.setup_)
        auth.adopt(Gallery.of_founders(background, samples, owners))
        return
    background = _restore_background(header["background"], arrays)
    thresholds = {int(n_trials): each for n_trials, each in header["thresholds"].items()}
    auth.background = background if background.setup else None
    auth.background_ = background
    auth.classes_ = np.array(people)
    auth.notes_ = header["notes"]
    auth.threshold_ = thresholds.pop(1)
    auth.pooled_thresholds_ = thresholds
    if auth.can_enrol:
        restored = _restore_members(header["members"], arrays, background.scorer)
        members = dict(zip(people, restored, strict=True))
        auth.gallery_ = Gallery(background, auth.target_far, members)
        auth.notes_ = list(dict.fromkeys(auth.notes_ + auth.gallery_.notes()))


def _dump_members(gallery: Gallery) -> tuple[list[list[Any]], Arrays]:
    members = gallery.members.values()
    rows = [[len(m.samples), m.template.in_pool, m.n_trained, m.offset] for m in members]
    enrolment = dict(vars(concatenate([member.samples for member in members])))
    if gallery.background.features.kind == "covariance":
        del enrolment["covariances"]  # which are the values
    parts = [gallery.background.scorer.template_to_arrays(m.template) for m in members]
    templates = {field: np.stack([own[field] for own in parts]) for field in parts[0]}
    return rows, nest(enrolment=enrolment, templates=templates)


def _restore_members(rows: list[list[Any]], arrays: Arrays, scorer: Any) -> Iterator[Member]:
    if not rows:
        return
    templates = section(arrays, "templates")
    everyone = _restore_samples(arrays)
    start = 0
    for at, (n_trials, in_pool, n_trained, offset) in enumerate(rows):
        samples = everyone[start : start + n_trials]
        own = {field: stacked[at] for field, stacked in templates.items()}
        yield Member(samples, scorer.template_from_arrays(own, in_pool), n_trained, offset)
        start += n_trials


def _restore_samples(arrays: Arrays) -> Samples:
    stored = section(arrays, "enrolment")
    return Samples(**{"covariances": stored["values"]} | stored)


def _restore_background(header: Header, arrays: Arrays) -> Background:
    return Background.from_archive(header, arrays, *recipe(header["model"]))


def _restore_fingerprints(arrays: Arrays) -> Fingerprints | None:
    stored = section(arrays, "fingerprints")
    return Fingerprints(**stored) if stored else None
