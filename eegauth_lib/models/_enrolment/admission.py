"""The one door: whoever a recording is for, and however it comes, it is used or it is refused."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...constants import MIN_ENROLMENT_TRIALS
from ...errors import InputError, some
from .gate import Gate, fit_gate
from .headset_check import HeadsetCheck, Signature, fit_headset_check, signature
from .inputs import Samples, Setup

MOST_TOLD = 20
#: In a band so narrow, a fault cannot be told from a person's own strong or weak rhythm.
NARROW_HZ = 10


class Applicants(NamedTuple):
    """Trials that are offered for enrolment. The arrays have a row for each."""

    samples: Samples
    people: np.ndarray
    files: np.ndarray  # empty names for a plain array
    setup: Setup
    is_checked: bool

    @property
    def can_be_checked(self) -> bool:
        settings = self.setup.preprocessing
        return self.is_checked and (not settings or np.ptp(settings.passband) >= NARROW_HZ)


#: A mask of the trials to enrol on, and notes on the rest.
Admission = tuple[np.ndarray, list[str]]


def admit_founders(founders: Applicants, strict: bool) -> Admission:
    """With no background yet, the founders are checked against one another."""
    if len(np.unique(founders.people)) < 2:
        raise InputError(
            "Fitting needs at least 2 people, since it compares each with the others. Add people. "
            "To enrol one alone, give a background that was fitted on others, such as "
            "--background muse."
        )
    gate = fit_gate(founders.samples.vitals)
    rows = gate(founders.samples.vitals) & founders.can_be_checked
    check = usual_headset(founders.samples[rows], founders.people[rows], founders.setup)
    return admit(founders, gate, check, strict, fewest_people=2)


def usual_headset(samples: Samples, people: np.ndarray, setup: Setup) -> HeadsetCheck:
    is_known = np.isfinite(samples.covariances).all(axis=(1, 2))
    signatures = [
        signature(samples.covariances[rows], setup.trial_seconds)
        for recordings in _recordings(samples, people, is_known)
        for rows in recordings
    ]
    return fit_headset_check(signatures, len(np.unique(people[is_known])), setup.trial_shape[0])


def admit(
    applicants: Applicants, gate: Gate, check: HeadsetCheck, strict: bool, fewest_people: int
) -> Admission:
    """Trials unlike EEG and recordings from a faulty headset are left out, with a note.

    It raises if fewer than `fewest_people` remain or, if `strict`, when someone brings too little.
    """
    classes, codes = np.unique(applicants.people, return_inverse=True)
    kept = gate(applicants.samples.vitals)
    notes = []
    need = f"{MIN_ENROLMENT_TRIALS} trials"
    if not kept.all():
        notes.append(f"Enrolment trials left out as unlike EEG: {(~kept).sum()}.")
        need += " that look like EEG (not in another unit, noise, or one wire)"

    enough = np.bincount(codes, kept) >= MIN_ENROLMENT_TRIALS
    if short := ", ".join(map(str, classes[~enough].tolist())):
        if strict or enough.sum() < fewest_people:
            raise InputError(
                f"Each person needs {need}. Record more of {short}, or leave them out."
            )
        notes.append(f"Failed to enrol, for want of {need}: {short}.")

    refusals = []
    for rows, refusal in _refusals(applicants, kept & enough[codes], check):
        kept[rows] = False
        refusals.append(refusal)
    if len(refusals) > MOST_TOLD:
        refusals[MOST_TOLD:] = [f"So were {len(refusals) - MOST_TOLD} more recordings."]
    admitted = np.bincount(codes, kept) >= MIN_ENROLMENT_TRIALS
    if admitted.sum() < fewest_people:
        raise InputError("\n  ".join([f"Cannot enrol {some(classes[~admitted])}.", *refusals]))
    if len(failed := classes[enough & ~admitted]):
        refusals.append(f"Failed to enrol, with their recordings refused: {some(failed, 50)}.")
    return kept & admitted[codes], notes + refusals


def _refusals(
    applicants: Applicants, kept: np.ndarray, check: HeadsetCheck
) -> Iterator[tuple[np.ndarray, str]]:
    samples, people, files, setup, _ = applicants

    def signature_of(rows: np.ndarray) -> Signature:
        return signature(samples.covariances[rows], setup.trial_seconds, check.quantile)

    for recordings in _recordings(samples, people, kept & applicants.can_be_checked):
        together = signature_of(np.concatenate(recordings))
        for rows in recordings:
            own = signature_of(rows) if len(recordings) > 1 else together
            if fault := check.fault(own, together, _channel_names(setup)):
                yield (
                    rows,
                    f"{files[rows[0]] or 'A recording'} ({people[rows[0]]}) was refused: {fault}.",
                )


def _recordings(samples: Samples, people: np.ndarray, kept: np.ndarray) -> Iterator[list]:
    """For each person, the `kept` rows of each of their runs."""
    codes = np.unique_inverse(people).inverse_indices
    for person in np.unique(codes[kept]):
        own = np.flatnonzero(kept & (codes == person))
        yield [own[samples.runs[own] == run] for run in np.unique(samples.runs[own])]


def _channel_names(setup: Setup) -> Sequence[str]:
    numbered = [f"channel {at + 1}" for at in range(setup.trial_shape[0])]
    return setup.preprocessing.ch_names if setup.preprocessing else numbered
