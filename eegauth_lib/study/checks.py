"""Check: no signal may enter twice, and a background must suit the cohort but not know it."""

from collections.abc import Mapping
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from ..datasets.ordering import some
from ..errors import InputError
from ..models import Authenticator, Background
from ..models.copies import Fingerprints, refuse_filtered_copies, refuse_repeats
from ..preprocessing import Cohort, Trials
from .lineup import backgrounds


def suited(source: Cohort | Trials, lineup: Mapping[Any, Authenticator]) -> Cohort | Trials:
    """The source with the backgrounds' channels in their order. Any other difference is refused,
    as is a file that a background was fitted on."""
    for place, background in enumerate(backgrounds(lineup).values()):
        settings = source.preprocessing
        if not background.setup:
            raise InputError("Give a background that fit_background or load_background returned.")
        channels = [settings.ch_names[at] for at in background.setup.channel_order(settings)]
        background.setup.check_shape((len(channels), settings.n_times))
        known = set(background.origin.checksums)
        if shared := [name for name, checksum in source.checksums.items() if checksum in known]:
            _refuse(f"these recordings: {some(shared)}")
        if tuple(channels) != settings.ch_names:
            if place:
                raise InputError("The models' backgrounds differ in channels. Study each apart.")
            source = source.pick(channels)
    return source


def refuse_copies(trials: Trials, lineup: Mapping[Any, Authenticator]) -> pd.DataFrame:
    """Raise if signal repeats, even cropped or filtered, within the trials or in a background.

    Returns the pairs of trials that overlap as a recording's sliding windows do.
    """
    marks = np.asarray(trials.features["landmarks"])
    overlaps = refuse_repeats(marks, trials.table)
    refuse_filtered_copies(trials.features["excerpts"], trials, trials.table["subject"].to_numpy())
    for background in backgrounds(lineup).values():
        if seen := _known_people(background, trials, marks):
            _refuse(f"recordings of {some(seen)}")
    return overlaps


def _known_people(background: Background, trials: Trials, marks: np.ndarray) -> list[str]:
    people = trials.table["subject"].to_numpy(str)
    if background.fingerprints:
        return sorted(Fingerprints.of(marks, people, trials.table).owners(background.fingerprints))
    # One that was made for sharing can only know a person by their template.
    values, known = trials.features[background.features.kind], []
    like_eeg = background.gate(np.asarray(trials.features["vitals"]))
    for person in np.unique(people[like_eeg]):
        own = np.asarray(values[like_eeg & (people == person)])
        if background.template(background.encode(own)).in_pool >= 0:
            known.append(person)
    return known


def _refuse(what: str) -> NoReturn:
    raise InputError(
        f"The background shares recordings with this cohort: it was fitted on {what}. It would "
        "know the strangers. Fit the background on other people (--subjects), or use none."
    )
