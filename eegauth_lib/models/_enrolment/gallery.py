"""The people who are enrolled against a background, each with their own features and template.

It works with any scorer that can `encode` trials, make a `template` of some, and `compare` others
with `stacked` templates.
The first of them are its founders, on whom `train_background` fits the background.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, clone

from ..._utils.threads import one_thread
from ...constants import MODEL_NAMES
from ...errors import InputError, some
from ...features.quality_indices import BREADTH
from ..vubm import VariationalUBM
from .admission import usual_headset
from .background import Background
from .calibration import thresholds_of
from .cross_validation import UNREHEARSED, Rounds, rehearse
from .decisions import pool, threshold_for
from .gate import fit_gate
from .inputs import Samples, Setup, checked_seed, concatenate
from .scorers import fit_scorer

#: With fewer, no two can be kept back to show how a stranger scores against a newcomer.
FEWEST_TO_JOIN = 4
#: An updated founder gets the newcomers' shift in part: the share of new trials, to this power.
#: A few new trials count for more than their share, since a component can settle on them.
UPDATE_POWER = 0.75


class Member(NamedTuple):
    samples: Samples
    template: Any
    n_trained: int = 0  # how many of the samples the background was fitted on
    offset: float = 0.0  # added to every score, by release 0.2 alone

    @property
    def is_founder(self) -> bool:
        return self.n_trained > 0


@dataclass(frozen=True, eq=False)
class Gallery:
    """Never changed in place, so a change that is refused leaves the old one whole."""

    background: Background
    target_far: float | None
    members: Mapping[Any, Member]

    @classmethod
    def of_founders(cls, background: Background, samples: Samples, people: np.ndarray) -> "Gallery":
        """With the people on whom the background was fitted, in the order of their names."""
        pairs = zip(by_person(samples, people).items(), background.scorer.templates_, strict=True)
        members = {person: Member(own, template, len(own)) for (person, own), template in pairs}
        return cls(background, background.target_far, members)

    def joined_by(self, people: Mapping[Any, Samples]) -> "Gallery":
        """With new people, or with further trials of those who are enrolled."""
        members = dict(self.members)
        for person, samples in people.items():
            member = members.get(person, Member(samples[:0], None))
            runs = samples.runs + member.samples.runs.max(initial=-1) + 1
            samples = concatenate([member.samples, replace(samples, runs=runs)])
            z = self.background.encode(samples.values)
            template = self.background.scorer.template(z, member.template)
            members[person] = member._replace(samples=samples, template=template)
        return replace(self, members=dict(sorted(members.items())))

    def without(self, people: Collection[Any]) -> "Gallery":
        return replace(self, members={k: v for k, v in self.members.items() if k not in people})

    @cached_property
    def thresholds(self) -> dict[int, float]:
        return thresholds_of(self.background.calibrations, self.target_far)

    def scores(self, z: np.ndarray, rows: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """(n_attempts, n_members), for attempts that each have the next of `sizes` from `rows`.

        Rounded to single precision, a score is the same to the last digit whoever else is enrolled.
        """
        compare = partial(self.background.scorer.compare, templates=self._templates)
        scores = pool(z, rows, sizes, compare, max(self.thresholds))
        offsets = [member.offset for member in self.members.values()]
        return (scores + self.shifts(sizes) + offsets).astype(np.float32)

    @cached_property
    def _templates(self) -> Any:
        return self.background.scorer.stacked([each.template for each in self.members.values()])

    def shifts(self, sizes: np.ndarray) -> np.ndarray:
        """Strangers score higher against trials that the background was not fitted on.

        So newcomers need another threshold, and their scores move by the difference instead.
        """
        own = thresholds_of(self.background.rehearsal.newcomers, self.target_far)
        shift = threshold_for(self.thresholds, sizes) - threshold_for(own, sizes)
        new = np.array([1 - each.n_trained / len(each.samples) for each in self.members.values()])
        if self.background.n_people < FEWEST_TO_JOIN:  # where the shift is made to reject all
            new = np.floor(new)
        return np.outer(shift, new**UPDATE_POWER)

    def mix_ups(self, added: Mapping[Any, Samples]) -> list[str]:
        """Notes on trials that are about to join the template of someone whom they are unlike."""
        return [
            f"The recordings that were added to {own} pass as {other}, and not as {own}. "
            f"If they were mixed up, remove {own} and enrol them afresh."
            for own, samples in added.items()
            if own in self.members and (other := self.mistaken_for(own, samples.values)) is not None
        ]

    def mistaken_for(self, person: Any, values: np.ndarray) -> Any:
        """Whom these trials pass as, if not as `person`; else None.

        A later day often fails as its owner, but seldom passes as somebody else.
        """
        sizes = np.array([len(values)])
        (scores,) = self.scores(self.background.encode(values), np.arange(len(values)), sizes)
        names = list(self.members)
        threshold = threshold_for(self.thresholds, sizes).item()
        is_mistaken = scores[names.index(person)] < threshold <= scores.max()
        return names[scores.argmax()] if is_mistaken else None

    def notes(self) -> list[str]:
        notes = []
        newcomers = [person for person, member in self.members.items() if not member.is_founder]
        if newcomers and self.background.n_people < FEWEST_TO_JOIN:
            cure = "Fit one on more" if self.background.setup else "Run `eegauth refit`"
            notes.append(
                f"A background of under {FEWEST_TO_JOIN} people cannot vouch for newcomers, so "
                f"{some(newcomers)} will be rejected. {cure}."
            )
        if lowered := [person for person, member in self.members.items() if member.offset < 0]:
            notes.append(
                f"Release 0.2 lowered every score for {some(lowered)}. To lift that, remove them "
                "and enrol them again."
            )
        return notes

    def with_these_vitals(self, vitals: np.ndarray) -> set[str]:
        """Finds the very trials of those who have no fingerprints: from arrays, or in format 1."""
        new = set(vitals[:, BREADTH].round(12).tolist())
        return {
            str(person)
            for person, member in self.members.items()
            if not new.isdisjoint(member.samples.vitals[:, BREADTH].round(12).tolist())
        }


def by_person(samples: Samples, people: np.ndarray) -> dict[Any, Samples]:
    """In the order of the sorted names. Runs count from 0, and so say nothing of anyone else."""
    classes, codes = np.unique(people, return_inverse=True)
    parts = (samples[codes == code] for code in range(len(classes)))
    return {
        person: replace(own, runs=np.unique_inverse(own.runs).inverse_indices)
        for person, own in zip(classes.tolist(), parts, strict=True)
    }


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

    def train(vectors: np.ndarray, codes: np.ndarray, days: np.ndarray) -> Any:
        sittings = np.unique_inverse(codes * (days.max() + 1) + days).inverse_indices
        return fit_scorer(scorer, vectors, labels[codes], sittings, seed)

    rehearsal = UNREHEARSED
    with one_thread():
        vectors = features.fit_transform(samples.values)
        fitted = train(vectors, codes, samples.days)
        if auth.target_far is not None:
            joinable &= auth.can_enrol
            rounds = _rounds(auth.name, fitted)
            rehearsal = rehearse(train, vectors, codes, samples, seed, rounds, joinable, rooms)
    if auth.for_newcomers:
        rehearsal = rehearsal._replace(founders=rehearsal.newcomers)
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


def _rounds(name: str, fitted: Any) -> Rounds:
    """As many as the scorer can afford. A user's may take hours to train."""
    if isinstance(fitted, VariationalUBM):
        return Rounds.MANY
    return Rounds.FIVE if name in MODEL_NAMES else Rounds.TWO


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
