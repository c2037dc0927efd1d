"""A user's own step between a file and eegauth's filter: a reference, ICA, ASR or the like."""

from collections.abc import Callable
from functools import partial
from typing import Any

import mne

from ..errors import InputError
from .io.channels import with_montage

#: It changes the recording in place, or returns another.
Prepare = Callable[[mne.io.BaseRaw], mne.io.BaseRaw | None]


def name_of(prepare: Any) -> str | None:
    """Readable, and the same in every run. A lambda goes by the names and constants in it."""
    if prepare is None:
        return None
    if not callable(prepare):
        raise InputError(f"prepare takes a Python function of an MNE Raw, and not {prepare!r}.")
    name = getattr(prepare, "__name__", type(prepare).__name__)
    if isinstance(prepare, partial):
        name = name_of(prepare.func)
        details = [*prepare.args, *prepare.keywords.values()]
    elif name == "<lambda>":
        name = "lambda"
        details = [*prepare.__code__.co_names, *prepare.__code__.co_consts]
    else:
        return name
    plain = [str(detail) for detail in details if isinstance(detail, str | int | float)]
    return f"{name}({', '.join(plain)})"


def prepared(raw: mne.io.BaseRaw, prepare: Prepare, name: str) -> mne.io.BaseRaw:
    """A copy of the recording `name`, once it has been through `prepare`."""
    what = f"The function {name_of(prepare)}, given {name},"
    with mne.use_log_level("warning"):
        own = with_montage(raw.copy().load_data())
        try:
            result = prepare(own)
        except Exception as error:
            raise InputError(
                f"{what} raised {error!r}. Try it on what read_recording gives."
            ) from error
        if result is None:
            result = own
        if not isinstance(result, mne.io.BaseRaw):
            raise InputError(
                f"{what} returned an object of type {type(result).__name__}. Return a Raw, or "
                "change it in place and return nothing."
            )
        if (result.n_times, result.info["sfreq"]) != (raw.n_times, raw.info["sfreq"]):
            raise InputError(
                f"{what} changed its rate or length. For another rate give resample=, and to "
                "leave a stretch out annotate it as BAD."
            )
        return result.apply_proj()  # a reference may have been added as a projector
