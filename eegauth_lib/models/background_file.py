"""Opens a saved background, on its own or within an authenticator's file."""

from dataclasses import replace
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Any

from ..constants import SHIPPED_BACKGROUNDS
from ..errors import InputError
from ..preprocessing import Preprocessing
from ..preprocessing.duplicates import Fingerprints
from ._enrolment.background import Background, Origin
from ._enrolment.calibration import Calibration
from ._enrolment.cross_validation import Rehearsal
from ._enrolment.gate import Gate
from ._enrolment.headset_check import HeadsetCheck
from ._enrolment.inputs import Setup
from .archive import Arrays, Header, read_archive, section
from .migration import background_from_format_3
from .recipes import recipe


def load_background(source: Background | str | PathLike[str]) -> Background:
    """Open a saved background, or one that comes with eegauth.

    Parameters
    ----------
    source
        A file that `Background.save` wrote, or "muse". A `Background` is returned as it is.

    Examples
    --------
    >>> load_background("muse").setup.preprocessing.ch_names
    ('TP9', 'AF7', 'AF8', 'TP10')
    """
    if isinstance(source, Background):
        return source
    path = Path(source).expanduser()
    if source in SHIPPED_BACKGROUNDS:
        path = Path(str(files("eegauth_data") / f"{source}.background"))
    elif not path.is_file():
        raise InputError(
            f"There is no background {source}. Give a file that `eegauth background` wrote, or "
            f"one that comes with eegauth: {', '.join(SHIPPED_BACKGROUNDS)}."
        )

    def restore(header: Header, arrays: Arrays) -> Background:
        if header["format"] == 3:
            background_from_format_3(header["background"], arrays, header["background"]["setup"])
        found = restore_background(header["background"], arrays)
        origin = replace(found.origin, name=Path(source).name)
        return replace(found, origin=origin, fingerprints=restore_fingerprints(arrays))

    return read_archive(path, "background", restore)[0]


def restore_background(header: Header, arrays: Arrays) -> Background:
    features, scorer = recipe(header["model"])
    features.set_params(**header["features"])
    for name, array in section(arrays, "features").items():
        features.__dict__[name] = array[()]
    founders, newcomers = (
        {int(n): Calibration(**each | {"tail": tuple(each["tail"])}) for n, each in kind.items()}
        for kind in header["calibrations"]
    )
    headset: dict[str, Any] = {k: array[()] for k, array in section(arrays, "headset").items()}
    origin = header["origin"]
    return Background(
        header["model"],
        features,
        scorer.set_params(**header["scorer"]).from_arrays(section(arrays, "scorer")),
        Gate(**section(arrays, "gate")),
        HeadsetCheck(**headset),
        Rehearsal(founders, newcomers),
        header["target_far"],
        header["n_people"],
        header["n_trials"],
        header["setup"] and restore_setup(header["setup"]),
        Origin(**origin | {"checksums": tuple(origin["checksums"])}),
    )


def restore_setup(header: Header) -> Setup:
    preprocessing = header["preprocessing"] and Preprocessing(**header["preprocessing"])
    return Setup(header["sfreq"], tuple(header["trial_shape"]), preprocessing)


def restore_fingerprints(arrays: Arrays) -> Fingerprints | None:
    return Fingerprints(**found) if (found := section(arrays, "fingerprints")) else None
