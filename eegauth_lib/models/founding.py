"""Fits a background on an authenticator's first people, its founders."""

from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import clone

from .._compute.threads import without_spinning
from ..errors import InputError
from .background import Background
from .calibration import Calibration
from .gate import fit_gate
from .inputs import checked_seed
from .rehearsal import Rehearsal, pool_height, rehearse
from .roster import Roster
from .samples import Samples, concatenate
from .scorers import fit_scorer
from .templates import Distance

if TYPE_CHECKING:
    from .authenticator import Authenticator


def train_background(
    auth: "Authenticator", samples: Samples, people: np.ndarray, joinable: bool = True
) -> Background:
    """Fit copies of the feature step and the scorer. Without a target FAR nothing is rehearsed,
    and unless the background is to be `joinable`, nothing for newcomers."""
    classes, codes = np.unique(people, return_inverse=True)
    # A user's estimator is given the names themselves, where scikit-learn takes such labels.
    labels = classes if classes.dtype.kind in "Uiu" else np.arange(len(classes))
    features, scorer = clone(auth.features), clone(auth.scorer, safe=False)
    for name in ("epochs", "device"):
        if getattr(auth, name) is not None and hasattr(scorer, name):
            setattr(scorer, name, getattr(auth, name))
    seed = checked_seed(auth.random_state)

    def train(vectors: np.ndarray, codes: np.ndarray) -> Any:
        return fit_scorer(scorer, vectors, labels[codes], seed)

    rehearsal = Rehearsal(Calibration(), Calibration(), Distance(1.0, 1.0))
    with without_spinning():
        vectors = features.fit_transform(samples.values)
        fitted = train(vectors, codes)
        if auth.target_far is not None:
            axes = features.level_axes() if auth.can_enrol else None
            height = pool_height(fitted) if auth.can_enrol and joinable else None
            rehearsal = rehearse(train, vectors, codes, samples, seed, axes, height)
    gate, sizes = fit_gate(samples.vitals), (len(classes), len(codes))
    return Background(auth.name, features, fitted, gate, rehearsal, auth.target_far, *sizes)


def found(
    auth: "Authenticator", samples: Samples, people: np.ndarray, joinable: bool = True
) -> Roster:
    """A background model's first people, enrolled against a background of themselves."""
    background = train_background(auth, samples, people, joinable)
    founders, newcomers = (each.threshold(auth.target_far) for each in background.rehearsal[:2])
    return Roster(background, founders, founders - newcomers, {}).founded_by(samples, people)


def found_again(auth: "Authenticator", roster: Roster, founders: list[Any]) -> Roster:
    """The same people with a new background: of these founders, or of all if they are too few."""
    kept = {person: member.samples for person, member in roster.members.items()}
    founders = founders if len(founders) >= 2 else list(kept)
    if len(founders) < 2:
        raise InputError(
            "Without a background, an authenticator needs at least 2 people. To erase these, "
            "delete the authenticator itself."
        )
    parts = [kept.pop(person) for person in founders]
    people = np.repeat(np.array(founders), [len(part) for part in parts])
    return found(auth, concatenate(parts), people).joined_by(kept)
