"""The people who are enrolled in a background model, each with their own features and template."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..datasets.ordering import some
from ..errors import InputError
from ..features.vitals import BREADTH
from .background import Background
from .mixtures import Mixture, stack
from .samples import Samples, concatenate
from .templates import Template, dilution

FOREIGN = (
    "far from everyone in the background. Another headset, reference or unit does that, and so can "
    "a loose electrode. Strangers would be just as unusual, so {}. Check the contact and record "
    "again, or fit a background on people who were recorded in the same way."
)
#: With fewer, no two can be kept back to show how a stranger scores against a newcomer.
FEWEST_TO_JOIN = 4


class Member(NamedTuple):
    samples: Samples
    template: Template
    is_founder: bool = False  # the background was fitted on their trials
    #: The share of their own enrolment trials that their handicap does not stop.
    passing: float = 1.0


@dataclass(frozen=True, eq=False)
class Roster:
    """Never changed in place, so a change that is refused leaves the old one whole.

    `shift` moves newcomers' scores to the founders' `threshold`, where there are both.
    """

    background: Background
    threshold: float
    shift: float
    members: Mapping[Any, Member]

    def founded_by(self, samples: Samples, people: np.ndarray) -> "Roster":
        """With the people on whom the background was fitted. Their mixtures are its pool."""
        pool = zip(*self.background.scorer.pool_, strict=True)
        members = {
            person: Member(own, Template(Mixture(*next(pool)), place), is_founder=True)
            for place, (person, own) in enumerate(by_person(samples, people).items())
        }
        return replace(self, members=members)

    def joined_by(self, people: Mapping[Any, Samples]) -> "Roster":
        """With new people, or with further trials of those who are enrolled."""
        members = dict(self.members)
        for person, samples in people.items():
            if old := members.get(person):
                runs = samples.runs + old.samples.runs.max() + 1
                samples = concatenate([old.samples, replace(samples, runs=runs)])
            members[person] = self._member(samples, old if old and old.is_founder else None)
        return replace(self, members=dict(sorted(members.items())))

    def _member(self, samples: Samples, founder: Member | None) -> Member:
        z = self.background.encode(samples.values)
        mixture, in_pool, offset = self.background.template(z)
        if self.background.features.has_loose_channel(samples.values):
            offset = -np.inf  # whoever else wears that headset has the same noise
        shift = self.shift
        if founder:
            in_pool = founder.template.in_pool
            shift = -dilution(self.background.scorer, mixture, in_pool)
        ratios = self.background.scorer.log_ratio(z, stack([mixture]), np.array([in_pool]))
        lead = ratios + shift - self.threshold
        # A handicap that stops all the enrolment's own trials has nothing more to stop.
        offset = max(offset, min(0.0, -float(lead.max())))
        passing = 1 - float(np.mean((lead >= 0) & (lead + offset < 0)))
        return Member(samples, Template(mixture, in_pool, offset + shift), bool(founder), passing)

    def without(self, people: Iterable[Any]) -> "Roster":
        gone = set(people)
        return replace(self, members={k: v for k, v in self.members.items() if k not in gone})

    def refuse_if_foreign(self, people: Iterable[Any]) -> None:
        """Raise if the handicap would lock out all of these, against a background of others."""
        background, passing = self.background, {k: self.members[k].passing for k in people}
        is_known = background.setup and background.n_people >= FEWEST_TO_JOIN
        if is_known and max(passing.values()) < 0.25:
            why = FOREIGN.format("no threshold could let the owner in and keep them out")
            raise InputError(f"Cannot enrol {some(passing)}: the EEG is {why}")

    def notes(self) -> list[str]:
        newcomers = [person for person, member in self.members.items() if not member.is_founder]
        if newcomers and self.background.n_people < FEWEST_TO_JOIN:
            cure = "Fit one on more" if self.background.setup else "Run `eegauth refit`"
            return [
                f"A background of under {FEWEST_TO_JOIN} people cannot vouch for newcomers, so "
                f"{some(newcomers)} will be rejected. {cure}."
            ]
        unlike = [person for person, member in self.members.items() if member.passing < 0.5]
        why = FOREIGN.format("the scores are lowered, and most genuine attempts will fail")
        return [f"The EEG of {some(unlike)} is {why}"] if unlike else []

    def scores(self, values: np.ndarray) -> np.ndarray:
        """``(n_trials, n_members)``. Computed in double precision and rounded to single, a score
        is the same to the last digit whoever else is enrolled."""
        z, (mixtures, in_pool, offsets) = self.background.encode(values), self._templates
        ratios = self.background.scorer.log_ratio(z, mixtures, in_pool)
        return (ratios + offsets).astype(np.float32)

    @cached_property
    def _templates(self) -> tuple[Mixture, np.ndarray, np.ndarray]:
        mixtures, in_pool, offsets = zip(*(m.template for m in self.members.values()), strict=True)
        return stack(mixtures, np.float64), np.array(in_pool), np.array(offsets)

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
