"""Rewrites what earlier releases saved, in memory, as the present format."""

from dataclasses import asdict

import numpy as np

from ..features.covariance import band_covariances, coherences
from ._enrolment.admission import usual_headset
from ._enrolment.archive import Arrays, Header, nest, section
from ._enrolment.calibration import Calibration
from ._enrolment.gate import LEAST_INDEPENDENCE
from ._enrolment.headset_check import (
    LEAST_COHERENCE,
    HeadsetCheck,
    fit_headset_check,
    most_coherence,
)
from ._enrolment.inputs import Samples, Setup

#: Format 3 kept no spread of its people's headsets. This is above that of any cohort that we have.
GENEROUS_SPREAD = 0.3


def upgrade(header: Header, arrays: Arrays) -> None:
    """An authenticator's. A background model before format 3 is left without a `background`."""
    if header["format"] == 1:
        _from_format_1(header, arrays)
    if header["format"] <= 2:
        _from_format_2(header, arrays)
    if header["format"] <= 3:
        _from_format_3(header, arrays)


def _from_format_1(header: Header, arrays: Arrays) -> None:
    """It used the gentle filter, and had no fingerprints and no quality index of independence."""
    if header["preprocessing"]:
        header["preprocessing"]["gentle_filter"] = True
    arrays["gate/lowest"] = np.r_[arrays["gate/lowest"], LEAST_INDEPENDENCE]
    arrays["gate/highest"] = np.r_[arrays["gate/highest"], np.inf]
    if "enrolment/vitals" in arrays:  # taken to be as alike as neighbouring electrodes are
        vitals = arrays["enrolment/vitals"]
        arrays["enrolment/vitals"] = np.c_[vitals, np.full(len(vitals), -2.0)]


def _from_format_2(header: Header, arrays: Arrays) -> None:
    """A cnn keeps its weights and thresholds, and a background model only its features."""
    header["sources"] = [{}] * len(header["people"])
    if header["model"] != "cnn":
        kind = "covariance" if header["model"] == "vubm" else "entropy"
        header["parameters"]["epochs"] = None  # they counted steps of another kind
        arrays["owners"] = arrays.pop("enrolment/people")
        arrays["enrolment/values"] = arrays.pop(f"enrolment/{kind}")
        arrays["enrolment/days"] = np.zeros_like(arrays["owners"])
        return
    old = header["calibration"]
    line = Calibration(llr_slope=old["llr_slope"], llr_intercept=old["llr_intercept"])
    header |= {"threshold": old["threshold"], "recording_threshold": old["recording_threshold"]}
    header["background"] = {
        "model": "cnn",
        "features": {},
        "scorer": {},
        "calibrations": [asdict(line)] * 2,
        "target_far": header["parameters"]["target_far"],
        "n_people": len(header["people"]),
        "n_trials": 0,  # not recorded
        "setup": None,
        "origin": {"checksums": ()},
    }


def _from_format_3(header: Header, arrays: Arrays) -> None:
    """Every score stays. What was added to a member's, beyond the shift, becomes their offset."""
    if header["model"] == "vubm-entropy" and "enrolment/values" in arrays:
        shape = band_covariances(np.zeros((1, *header["trial_shape"])), header["sfreq"]).shape[1:]
        n_trials = len(arrays["enrolment/values"])
        arrays["enrolment/covariances"] = np.full((n_trials, *shape), np.nan, np.float32)
    if "background" not in header:
        return
    header["thresholds"] = {1: header["threshold"]}
    if header["recording_threshold"] is not None:
        header["thresholds"][2] = header["recording_threshold"]
    rows = header.get("members", [])
    header["members"] = [
        [n_trials, in_pool, *((n_trials, offset) if is_founder else (0, offset - header["shift"]))]
        for n_trials, in_pool, offset, is_founder, _ in rows
    ]
    background_from_format_3(header["background"], arrays, header)
    if rows and header["model"] == "vubm" and not header["background"]["setup"]:
        stored = section(arrays, "enrolment")
        people = np.repeat(np.arange(len(rows)), [row[0] for row in rows])
        samples = Samples(**stored, covariances=stored["values"])
        arrays |= _as_arrays(usual_headset(samples, people, Setup.from_json(header)))


def background_from_format_3(header: Header, arrays: Arrays, setup: Header) -> None:
    """It knew only the threshold of one trial, and had no headset check."""
    header["calibrations"] = [{1: each} for each in header["calibrations"]]
    n_channels = setup["trial_shape"][0]
    check = fit_headset_check([], 0, n_channels)
    if header["model"] == "vubm":
        n_bands = band_covariances(np.zeros((1, *setup["trial_shape"])), setup["sfreq"]).shape[1]
        check = _check_from_front_end(section(arrays, "features"), n_bands)
    arrays |= _as_arrays(check)


def _check_from_front_end(fitted: Arrays, n_bands: int) -> HeadsetCheck:
    """The front end's whitener and centre hold the background's mean covariances and levels."""
    whitener = fitted["reference_"]
    means = np.linalg.inv(whitener @ whitener).real[:n_bands]
    log_gains = fitted["centre_"].reshape(len(whitener), -1)[:n_bands, : means.shape[1]]
    levels = np.log(means.diagonal(axis1=1, axis2=2)) + log_gains
    slow = means[: (n_bands + 1) // 2].mean(axis=0)
    is_alive = most_coherence(coherences(means)) > 2 * LEAST_COHERENCE
    return HeadsetCheck(slow, levels, is_alive, GENEROUS_SPREAD, 0.85, 1.5, quantile=0.5)


def _as_arrays(check: HeadsetCheck) -> Arrays:
    return nest(headset={name: np.asarray(value) for name, value in asdict(check).items()})
