"""Units of voltage, as people spell them."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..errors import InputError

# EDF headers are read as Latin-1, so a µ in UTF-8 or Shift JIS comes as two characters.
_MICRO = "u|μ|micro|âμ|î¼|\x83ê"
_PREFIXES = {"": 1.0, "m|milli": 1e-3, _MICRO: 1e-6, "n|nano": 1e-9}


def known_volts_per(unit: str) -> float | None:
    text = re.sub(r"[ \0()\[\]-]", "", unit).casefold()
    matches = (v for name, v in _PREFIXES.items() if re.fullmatch(f"({name})v(olts?)?", text))
    return next(matches, None)


def volts_per(unit: str) -> float:
    if not (volts := known_volts_per(unit)):
        raise InputError(f"Unknown unit {unit!r}. Give uV, mV or V.")
    return volts


def in_volts(
    signal: np.ndarray, units: Sequence[str | None], sfreq: float | None, path: Path
) -> np.ndarray:
    """Scale each channel in place. A missing rate is asked for in the same message as a unit."""
    if not sfreq or not all(units):
        needs = {"sampling rate": "--sfreq HZ"} if not sfreq else {}
        needs |= {} if all(units) else {"unit": "--unit uV, mV or V"}
        raise InputError(
            f"{path} does not state its {' or '.join(needs)}. Give {' and '.join(needs.values())} "
            "(in Python, sfreq= and unit=)."
        )
    signal *= np.array([[volts_per(unit)] for unit in units if unit])
    return signal
