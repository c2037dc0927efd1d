"""What the file of an authenticator or a background holds. docs/models.md describes it."""

from dataclasses import asdict, replace
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ..constants import SAVED_MODELS, SHIPPED_BACKGROUNDS
from ..errors import InputError
from ..preprocessing import Preprocessing
from . import labels
from .archive import Arrays, Header, nest, read_archive, section, write_archive
from .authenticator import Authenticator
from .background import Background, Origin
from .calibration import Calibration
from .catalogue import make_authenticator
from .copies import Fingerprints
from .gate import Gate
from .inputs import Setup
from .migration import from_format_1, migrate
from .mixtures import Mixture, stack
from .rehearsal import Rehearsal
from .roster import Member, Roster
from .samples import Samples, concatenate
from .templates import Distance, Template


def write_authenticator(auth: Authenticator, path: Path) -> None:
    background, background_arrays = _dump_background(auth.background_)
    people = auth.classes_.tolist()
    header = {
        "model": auth.name,
        "parameters": _plain_parameters(auth),
        "people": [labels.to_json(name) for name in people],
        "sources": [auth.sources_.get(name, {}) for name in people],
        **_dump_setup(auth.setup_),
        "simulated": auth.simulated_,
        "threshold": auth.threshold_,
        "recording_threshold": auth.recording_threshold_,
        "notes": auth.notes_,
        "background": background,
    }
    roster, roster_arrays = _dump_roster(auth.roster_) if auth.roster_ else ({}, {})
    fingerprints = vars(auth.fingerprints_) if auth.fingerprints_ else {}
    arrays = background_arrays | roster_arrays | nest(fingerprints=fingerprints)
    path = path.expanduser().resolve()
    checksum = write_archive(path, "authenticator", header | roster, arrays, auth.files_.get(path))
    auth.files_ = auth.files_ | {path: checksum}


def write_background(background: Background, path: Path) -> None:
    header, arrays = _dump_background(background)
    fingerprints = vars(background.fingerprints) if background.fingerprints else {}
    arrays |= nest(fingerprints=fingerprints)
    write_archive(path.expanduser().resolve(), "background", {"background": header}, arrays)


def read_saved(source: str | PathLike[str], *kinds: str) -> Any:
    """An "authenticator" or a "background", whichever of `kinds` the file holds."""
    path, name = Path(source).expanduser(), Path(source).name
    if "background" in kinds and source in SHIPPED_BACKGROUNDS:
        path = Path(str(files("eegauth_data") / f"{source}.background"))
    elif kinds == ("authenticator",) and not path.exists():
        raise FileNotFoundError(f"There is no authenticator {path}. Check the name.")
    elif kinds == ("background",) and not path.is_file():
        raise InputError(
            f"There is no background {source}. Give a file that `eegauth background` wrote, or "
            f"one that comes with eegauth: {', '.join(SHIPPED_BACKGROUNDS)}."
        )

    def background(header: Header, arrays: Arrays) -> Background:
        found = _restore_background(header["background"], arrays)
        origin = replace(found.origin, name=name)
        return replace(found, origin=origin, fingerprints=_fingerprints(arrays))

    restorers: dict[str, Any] = {"authenticator": _restore_authenticator, "background": background}
    saved, checksum = read_archive(path, {kind: restorers[kind] for kind in kinds})
    if isinstance(saved, Authenticator):
        saved.files_ = {path.resolve(): checksum}
    return saved


def _restore_authenticator(header: Header, arrays: Arrays) -> Authenticator:
    if header["format"] == 1:
        from_format_1(header, arrays)
    auth = make_authenticator(header["model"], **header["parameters"])
    people = [labels.from_json(name) for name in header["people"]]
    auth.classes_, auth.notes_ = np.array(people), header["notes"]
    auth.setup_, auth.simulated_ = _restore_setup(header), header["simulated"]
    auth.fingerprints_ = _fingerprints(arrays)
    if header["format"] < 3:
        return migrate(auth, header, arrays)
    auth.background_ = _restore_background(header["background"], arrays)
    auth.background = auth.background_ if auth.background_.setup else None
    auth.threshold_, auth.recording_threshold_ = header["threshold"], header["recording_threshold"]
    auth.sources_ = dict(zip(people, header["sources"], strict=True))
    if auth.can_enrol:
        members = dict(zip(people, _restore_members(header["members"], arrays), strict=True))
        auth.roster_ = Roster(auth.background_, auth.threshold_, header["shift"], members)
    return auth


def _dump_background(background: Background) -> tuple[Header, Arrays]:
    if background.model not in SAVED_MODELS or not hasattr(background.scorer, "to_arrays"):
        raise InputError(
            f"Only {', '.join(SAVED_MODELS)} can be saved, and not {background.model}."
        )
    founders, newcomers, usual = background.rehearsal
    header = {
        "model": background.model,
        "features": _plain_parameters(background.features),
        "scorer": _plain_parameters(background.scorer),
        "calibrations": [asdict(founders), asdict(newcomers)],
        "usual": usual,
        "target_far": background.target_far,
        "n_people": background.n_people,
        "n_trials": background.n_trials,
        "setup": background.setup and _dump_setup(background.setup),
        "origin": asdict(background.origin),
    }
    fitted = {k: np.asarray(v) for k, v in vars(background.features).items() if k.endswith("_")}
    return header, nest(
        features=fitted, scorer=background.scorer.to_arrays(), gate=vars(background.gate)
    )


def _restore_background(header: Header, arrays: Arrays) -> Background:
    model = make_authenticator(header["model"])
    features = model.features.set_params(**header["features"])
    vars(features).update({k: a[()] for k, a in section(arrays, "features").items()})
    founders, newcomers = (
        Calibration(**each | {"tail": tuple(each["tail"])}) for each in header["calibrations"]
    )
    origin = header["origin"]
    return Background(
        header["model"],
        features,
        model.scorer.set_params(**header["scorer"]).from_arrays(section(arrays, "scorer")),
        Gate(**section(arrays, "gate")),
        Rehearsal(founders, newcomers, Distance(*header["usual"])),
        header["target_far"],
        header["n_people"],
        header["n_trials"],
        header["setup"] and _restore_setup(header["setup"]),
        Origin(**origin | {"checksums": tuple(origin["checksums"])}),
    )


def _dump_roster(roster: Roster) -> tuple[Header, Arrays]:
    members, mixtures = [], []
    for samples, (mixture, in_pool, offset), is_founder, passing in roster.members.values():
        mixtures.append(mixture)
        members.append([len(samples), in_pool, offset, is_founder, passing])
    header = {"shift": roster.shift, "members": members}
    if not members:
        return header, {}
    samples = concatenate([member.samples for member in roster.members.values()])
    return header, nest(enrolment=vars(samples), templates=stack(mixtures)._asdict())


def _restore_members(rows: list[list[Any]], arrays: Arrays) -> list[Member]:
    members, start = [], 0
    enrolment, templates = section(arrays, "enrolment"), section(arrays, "templates")
    for at, (n_trials, in_pool, offset, is_founder, passing) in enumerate(rows):
        samples = Samples(**enrolment)[start : start + n_trials]
        mixture = Mixture(**{field: stacked[at] for field, stacked in templates.items()})
        members.append(Member(samples, Template(mixture, in_pool, offset), is_founder, passing))
        start += n_trials
    return members


def _dump_setup(setup: Setup) -> Header:
    return setup._asdict() | {"preprocessing": setup.preprocessing and asdict(setup.preprocessing)}


def _restore_setup(header: Header) -> Setup:
    preprocessing = header["preprocessing"] and Preprocessing(**header["preprocessing"])
    return Setup(header["sfreq"], tuple(header["trial_shape"]), preprocessing)


def _fingerprints(arrays: Arrays) -> Fingerprints | None:
    return Fingerprints(**found) if (found := section(arrays, "fingerprints")) else None


def _plain_parameters(estimator: Any) -> Header:
    """Not the device, since a file opens anywhere, nor a generator that was given as the seed."""
    return {
        name: value
        for name, value in estimator.get_params().items()
        if isinstance(value, str | int | float | np.number | None)
        and not name.endswith(("device", "background", "name"))
    }
