"""A background in a study: it must suit the cohort, and must never have seen it."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from ..datasets.ordering import some
from ..errors import InputError
from ..models import Authenticator, Background, load_background
from ..models.copies import Fingerprints
from ..models.inputs import setup_of
from ..preprocessing import Cohort, Trials
from .extraction import Extracted


def open_background(
    source: Background | str | os.PathLike[str] | None, models: Mapping[str, Any]
) -> Background | None:
    if source is None:
        return None
    background = load_background(source)
    if background.model not in [getattr(model, "name", model) for model in models.values()]:
        raise InputError(
            f"That background is for {background.model}, which is not among the study's models."
        )
    return background


def options(background: Background | None) -> dict[str, Any]:
    """The defaults with which a source is opened."""
    if not (background and background.setup):
        return {}
    sfreq, _, preprocessing = background.setup
    return preprocessing.options if preprocessing else {"resample": sfreq}


def suited(source: Cohort | Trials, authenticators: Mapping[str, Authenticator]) -> Cohort | Trials:
    """The source with the backgrounds' channels in their order. Any other difference is refused,
    as is a file that a background was fitted on."""
    for place, background in enumerate(_in_use(authenticators).values()):
        settings = source.preprocessing
        if isinstance(source, Trials):
            trials, checksums = source, source.checksums
        else:
            nothing = np.empty((0, len(settings.ch_names), settings.n_times))
            trials = Trials(nothing, pd.DataFrame(), pd.DataFrame(), settings)
            checksums = {recording.name: recording.checksum for recording in source.recordings}
        setup = setup_of(trials, None, background.setup)
        X = setup.signal(trials)
        if shared := [name for name in checksums if checksums[name] in background.origin.checksums]:
            _refuse(f"these recordings: {some(shared)}")
        if (own := setup.preprocessing) and own.ch_names != settings.ch_names:
            if place:
                raise InputError("The models' backgrounds differ in channels. Study each apart.")
            source = replace(trials, X=X) if isinstance(source, Trials) else source
            source = replace(source, preprocessing=replace(settings, ch_names=own.ch_names))
    return source


def refuse_shared_signal(cohort: Extracted, authenticators: Mapping[str, Authenticator]) -> None:
    """Finds a background's recordings even if they were cropped or converted since."""
    people = cohort.table["subject"].to_numpy(str)
    for background in _in_use(authenticators).values():
        if background.fingerprints:
            ours = Fingerprints.of(cohort.features["landmarks"].read(), people, cohort.table)
            seen = sorted(ours.owners(background.fingerprints))
        else:  # one that was made for sharing can only know a person by their template
            values, vitals = (cohort.features[k] for k in (background.features.kind, "vitals"))
            like_eeg = background.gate(vitals.read())
            rows = {name: np.flatnonzero((people == name) & like_eeg) for name in np.unique(people)}
            seen = [
                name
                for name, own in rows.items()
                if len(own) and background.template(background.encode(values[own])).in_pool >= 0
            ]
        if seen:
            _refuse(f"recordings of {some(seen)}")


def facts(authenticators: Mapping[str, Authenticator]) -> dict[str, dict[str, Any]]:
    """For study.json, by model."""
    return {
        model: {
            "name": background.origin.name,
            "n_people": background.n_people,
            "simulated": background.origin.simulated,
            "credit": background.origin.credit,
        }
        for model, background in _in_use(authenticators).items()
    }


def _in_use(authenticators: Mapping[str, Authenticator]) -> dict[str, Background]:
    given = {name: model.background for name, model in authenticators.items() if model.background}
    return {name: load_background(background) for name, background in given.items()}


def _refuse(what: str) -> NoReturn:
    raise InputError(
        f"The background shares recordings with this cohort: it was fitted on {what}. It would "
        "know the strangers. Fit the background on other people (--subjects), or use none."
    )
