"""Opens a saved authenticator."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from . import labels
from ._enrolment.founding import train_background
from ._enrolment.gallery import Gallery, Member, by_person
from ._enrolment.inputs import Samples
from .archive import Arrays, Header, read_archive, section
from .authenticator import Authenticator
from .background_file import restore_background, restore_fingerprints, restore_setup
from .catalogue import make_authenticator
from .migration import upgrade
from .mixtures import Mixture
from .vubm import Template


def load_authenticator(path: str | PathLike[str]) -> Authenticator:
    """Open a saved authenticator. It runs no code from the file, and refuses a damaged one.

    Parameters
    ----------
    path
        A file that `Authenticator.save` or `eegauth enrol` wrote.

    Examples
    --------
    >>> make_authenticator(target_far=0.05).fit(trials).save("lab.auth")
    >>> load_authenticator("lab.auth").classes_[:2].tolist()
    ['sim01', 'sim02']
    """
    path = Path(path).expanduser()
    if not path.exists():
        raise FileNotFoundError(f"There is no authenticator {path}. Check the name.")
    auth, checksum = read_archive(path, "authenticator", _restore_authenticator)
    auth.files_ = {path.resolve(): checksum}
    return auth


def _restore_authenticator(header: Header, arrays: Arrays) -> Authenticator:
    upgrade(header, arrays)
    auth = make_authenticator(header["model"], **header["parameters"])
    people = [labels.from_json(name) for name in header["people"]]
    auth.classes_ = np.array(people)
    auth.notes_ = header["notes"]
    auth.setup_ = restore_setup(header)
    auth.simulated_ = header["simulated"]
    auth.fingerprints_ = restore_fingerprints(arrays)
    auth.sources_ = dict(zip(people, header["sources"], strict=True))
    if "background" not in header:  # a background model before format 3 is fitted anew
        samples = _restore_samples(arrays)
        owners = auth.classes_[arrays["owners"]]
        background = train_background(auth, samples, owners, auth.setup_)
        founders = by_person(samples, owners)
        return auth.adopt(Gallery.of_founders(background, auth.target_far, founders))
    auth.background_ = restore_background(header["background"], arrays)
    auth.background = auth.background_ if auth.background_.setup else None
    thresholds = {int(n_trials): each for n_trials, each in header["thresholds"].items()}
    auth.threshold_ = thresholds.pop(1)
    auth.pooled_thresholds_ = thresholds
    if auth.can_enrol:
        members = dict(zip(people, _restore_members(header["members"], arrays), strict=True))
        auth.gallery_ = Gallery(auth.background_, auth.target_far, members)
        auth.notes_ = list(dict.fromkeys([*auth.notes_, *auth.gallery_.notes()]))
    return auth


def _restore_samples(arrays: Arrays) -> Samples:
    stored = section(arrays, "enrolment")
    return Samples(**{"covariances": stored["values"]} | stored)


def _restore_members(rows: list[list[Any]], arrays: Arrays) -> list[Member]:
    members, start = [], 0
    templates = section(arrays, "templates")
    for at, (n_trials, in_pool, *facts) in enumerate(rows):
        samples = _restore_samples(arrays)[start : start + n_trials]
        mixture = Mixture(**{field: stacked[at] for field, stacked in templates.items()})
        members.append(Member(samples, Template(mixture, in_pool), *facts))
        start += n_trials
    return members
