"""Fits a background on an authenticator's first people, its founders."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone

from ..._utils.threads import one_thread
from ...errors import InputError
from .admission import usual_headset
from .background import Background
from .cross_validation import UNREHEARSED, rehearse
from .gallery import Gallery
from .gate import fit_gate
from .inputs import Samples, Setup, checked_seed, concatenate
from .scorers import fit_scorer


def train_background(
    auth: BaseEstimator,
    samples: Samples,
    people: np.ndarray,
    setup: Setup,
    joinable: bool = True,
    rooms: np.ndarray | None = None,
) -> Background:
    """Fit copies of an authenticator's feature step and scorer, and cross-validate the threshold.

    Without a target FAR there is no threshold, and unless `joinable` there is none for newcomers.
    """
    classes, codes = np.unique(people, return_inverse=True)
    # A user's estimator is given the names themselves, where scikit-learn takes such labels.
    labels = classes if classes.dtype.kind in "Uiu" else np.arange(len(classes))
    features = clone(auth.features)
    scorer = clone(auth.scorer, safe=False)
    for name in ("epochs", "device"):
        if getattr(auth, name) is not None and hasattr(scorer, name):
            setattr(scorer, name, getattr(auth, name))
    seed = checked_seed(auth.random_state)

    def train(vectors: np.ndarray, codes: np.ndarray) -> Any:
        return fit_scorer(scorer, vectors, labels[codes], seed)

    rehearsal = UNREHEARSED
    with one_thread():
        vectors = features.fit_transform(samples.values)
        fitted = train(vectors, codes)
        if auth.target_far is not None:
            joinable &= auth.can_enrol
            rehearsal = rehearse(
                train, vectors, codes, samples, seed, auth.can_enrol, joinable, rooms
            )
    gate = fit_gate(samples.vitals)
    check = usual_headset(samples, people, setup)
    return Background(
        auth.name,
        features,
        fitted,
        gate,
        check,
        rehearsal,
        auth.target_far,
        len(classes),
        len(codes),
    )


def found_again(auth: BaseEstimator, gallery: Gallery, founders: list[Any]) -> Gallery:
    """The same people with a new background: of these founders, or of all if they are too few."""
    kept = {person: member.samples for person, member in gallery.members.items()}
    founders = founders if len(founders) >= 2 else list(kept)
    if len(founders) < 2:
        raise InputError(
            "Without a background, an authenticator needs at least 2 people. To erase these, "
            "delete the authenticator itself."
        )
    parts = [kept.pop(person) for person in founders]
    samples = concatenate(parts)
    people = np.repeat(np.array(founders), [len(part) for part in parts])
    background = train_background(auth, samples, people, auth.setup_)
    anew = Gallery.of_founders(background, samples, people)
    members = {
        person: member._replace(offset=gallery.members[person].offset)
        for person, member in anew.joined_by(kept).members.items()
    }
    return replace(anew, members=members)
