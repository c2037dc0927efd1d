"""A saved authenticator: a NumPy zip archive of plain arrays, one of them a JSON header."""

import glob
import hashlib
import json
import os
import zipfile
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..datasets.formats import RECORDING_SUFFIXES
from ..errors import InputError
from ..files import atomic_file, locked, scratch_folder, writing
from ..preprocessing import Preprocessing
from .calibration import Calibration
from .copies import Fingerprints
from .gate import LEAST_INDEPENDENCE, Gate

if TYPE_CHECKING:
    from .neural import NeuralAuthenticator

FORMAT = 2

Arrays = dict[str, np.ndarray]


def nest(**sections: Arrays) -> Arrays:
    return {f"{name}/{key}": a for name, arrays in sections.items() for key, a in arrays.items()}


def section(arrays: Arrays, name: str) -> Arrays:
    prefix = f"{name}/"
    return {key.removeprefix(prefix): a for key, a in arrays.items() if key.startswith(prefix)}


def write_authenticator(auth: "NeuralAuthenticator", path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file for the authenticator.")
    header = {
        "format": FORMAT,
        "model": auth.name,
        "parameters": auth.get_params() | {"device": "cpu"},
        "people": auth.classes_.tolist(),
        "sfreq": auth.sfreq_,
        "trial_shape": auth.trial_shape_,
        "preprocessing": auth.preprocessing_ and asdict(auth.preprocessing_),
        "simulated": auth.simulated_,
        "calibration": asdict(auth.calibration_),
        "notes": auth.notes_,
    }
    arrays = nest(
        scorer=auth.scorer_to_arrays(),
        gate=vars(auth.gate_),
        enrolment=auth.enrolment_ if auth.can_enrol else {},
        fingerprints=vars(auth.fingerprints_) if auth.fingerprints_ else {},
    )
    text = json.dumps(header, default=lambda number: number.item())
    path = path.resolve()
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with locked(path), scratch_folder(path.parent) as scratch:
            if auth.files_.get(path) and path.exists() and _checksum(path) != auth.files_[path]:
                raise InputError(
                    f"{path} has been changed since this authenticator was loaded or saved, and "
                    "saving would undo that. Load it again and repeat the edit, or save elsewhere."
                )
            with atomic_file(path, scratch) as file:
                np.savez(file, allow_pickle=False, header=np.array(text.encode()), **arrays)
                file.flush()
                os.fsync(file.fileno())
            auth.files_ = auth.files_ | {path: _checksum(path)}
            for left in path.parent.glob(f".{glob.escape(path.name)}.????????.partial"):
                left.unlink()  # by release 0.1, when it was killed


def _checksum(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def read_authenticator(path: Path, make: Callable[..., Any]) -> "NeuralAuthenticator":
    with path.open("rb") as file:
        if path.name.lower().endswith(RECORDING_SUFFIXES) and not zipfile.is_zipfile(path):
            raise InputError(f"{path} is a recording, not a saved authenticator.")
        try:
            auth = _restore(_read_arrays(file), make, path)
            file.seek(0)
            auth.files_ = {path.resolve(): hashlib.file_digest(file, "sha256").digest()}
            return auth
        except InputError:
            raise
        except Exception as error:  # damage can surface as almost any error
            raise InputError(
                f"{path} is damaged, or is not a saved authenticator. "
                "Restore it from a backup, or enrol again."
            ) from error


def _read_arrays(file: Any) -> Arrays:
    with np.load(file, allow_pickle=False) as archive:
        # Nothing that we write is compressed, so no member may be larger than the file.
        packed = any(member.compress_type for member in archive.zip.infolist())
        if packed or archive.zip.testzip():
            raise zipfile.BadZipFile
        return dict(archive)


def _restore(arrays: Arrays, make: Callable[..., Any], path: Path) -> "NeuralAuthenticator":
    header = json.loads(arrays["header"].item())
    if header["format"] > FORMAT:
        raise InputError(
            f"{path} has format {header['format']}, from a newer eegauth. Upgrade to open it."
        )
    if header["format"] == 1:
        _from_format_1(header, arrays)
    auth = make(header["model"], **header["parameters"])
    auth.classes_, auth.notes_ = np.array(header["people"]), header["notes"]
    auth.sfreq_, auth.trial_shape_ = header["sfreq"], tuple(header["trial_shape"])
    auth.preprocessing_ = header["preprocessing"] and Preprocessing(**header["preprocessing"])
    auth.simulated_ = header["simulated"]
    auth.calibration_ = Calibration(**header["calibration"])
    auth.gate_ = Gate(**section(arrays, "gate"))
    auth.scorer_ = auth.scorer_from_arrays(section(arrays, "scorer"))
    if fingerprints := section(arrays, "fingerprints"):
        auth.fingerprints_ = Fingerprints(**fingerprints)
    if auth.can_enrol:
        names = ("vitals", auth.feature, "people", "runs")
        auth.enrolment_ = {name: arrays[f"enrolment/{name}"] for name in names}
    return auth


def _from_format_1(header: dict[str, Any], arrays: Arrays) -> None:
    """It used the gentle filter, and had no fingerprints and no vital sign of independence."""
    if header["preprocessing"]:
        header["preprocessing"]["gentle_filter"] = True
    arrays["gate/lowest"] = np.r_[arrays["gate/lowest"], LEAST_INDEPENDENCE]
    arrays["gate/highest"] = np.r_[arrays["gate/highest"], np.inf]
    if "enrolment/vitals" in arrays:  # taken to be as alike as neighbouring electrodes are
        vitals = arrays["enrolment/vitals"]
        arrays["enrolment/vitals"] = np.c_[vitals, np.full(len(vitals), -2.0)]
