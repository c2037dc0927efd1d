"""Opens a saved authenticator."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from . import labels
from .archive import Arrays, Header, read_archive, section
from .authenticator import Authenticator
from .background_file import restore_background, restore_fingerprints, restore_setup
from .catalogue import make_authenticator
from .migration import from_format_1, migrate
from .mixtures import Mixture
from .roster import Member, Roster
from .samples import Samples
from .templates import Template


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
    if header["format"] == 1:
        from_format_1(header, arrays)
    auth = make_authenticator(header["model"], **header["parameters"])
    people = [labels.from_json(name) for name in header["people"]]
    auth.classes_, auth.notes_ = np.array(people), header["notes"]
    auth.setup_, auth.simulated_ = restore_setup(header), header["simulated"]
    auth.fingerprints_ = restore_fingerprints(arrays)
    if header["format"] < 3:
        return migrate(auth, header, arrays)
    auth.background_ = restore_background(header["background"], arrays)
    auth.background = auth.background_ if auth.background_.setup else None
    auth.threshold_, auth.recording_threshold_ = header["threshold"], header["recording_threshold"]
    auth.sources_ = dict(zip(people, header["sources"], strict=True))
    if auth.can_enrol:
        members = dict(zip(people, _restore_members(header["members"], arrays), strict=True))
        auth.roster_ = Roster(auth.background_, auth.threshold_, header["shift"], members)
    return auth


def _restore_members(rows: list[list[Any]], arrays: Arrays) -> list[Member]:
    members, start = [], 0
    enrolment, templates = section(arrays, "enrolment"), section(arrays, "templates")
    for at, (n_trials, in_pool, offset, is_founder, passing) in enumerate(rows):
        samples = Samples(**enrolment)[start : start + n_trials]
        mixture = Mixture(**{field: stacked[at] for field, stacked in templates.items()})
        members.append(Member(samples, Template(mixture, in_pool, offset), is_founder, passing))
        start += n_trials
    return members
