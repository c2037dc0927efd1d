"""Opens authenticators of the formats before 3."""

import numpy as np

from .archive import Arrays, Header, section
from .authenticator import Authenticator
from .background import Background
from .calibration import Calibration
from .founding import found
from .gate import LEAST_INDEPENDENCE, Gate
from .rehearsal import Rehearsal
from .samples import Samples
from .templates import Distance


def migrate(auth: Authenticator, header: Header, arrays: Arrays) -> Authenticator:
    """Complete `auth`, which has its names and set-up. A cnn keeps its weights and thresholds, and
    a background model is fitted anew on its stored features, with everyone as a founder."""
    if auth.can_enrol:
        stored = section(arrays, "enrolment")
        runs, people = stored["runs"], stored["people"]
        samples = Samples(stored["vitals"], stored[auth.features.kind], runs, np.zeros_like(runs))
        auth.set_params(epochs=None)  # they counted steps of another kind
        return auth.adopt(found(auth, samples, auth.classes_[people]))
    old = header["calibration"]
    calibration = Calibration(llr_slope=old["llr_slope"], llr_intercept=old["llr_intercept"])
    auth.background_ = Background(
        auth.name,
        auth.features,
        type(auth.scorer)().from_arrays(section(arrays, "scorer")),
        Gate(**section(arrays, "gate")),
        Rehearsal(calibration, calibration, Distance(1.0, 1.0)),
        auth.target_far,
        len(auth.classes_),
        n_trials=0,  # not recorded
    )
    auth.threshold_, auth.recording_threshold_ = old["threshold"], old["recording_threshold"]
    return auth


def from_format_1(header: Header, arrays: Arrays) -> None:
    """It used the gentle filter, and had no fingerprints and no vital sign of independence."""
    if header["preprocessing"]:
        header["preprocessing"]["gentle_filter"] = True
    arrays["gate/lowest"] = np.r_[arrays["gate/lowest"], LEAST_INDEPENDENCE]
    arrays["gate/highest"] = np.r_[arrays["gate/highest"], np.inf]
    if "enrolment/vitals" in arrays:  # taken to be as alike as neighbouring electrodes are
        vitals = arrays["enrolment/vitals"]
        arrays["enrolment/vitals"] = np.c_[vitals, np.full(len(vitals), -2.0)]
