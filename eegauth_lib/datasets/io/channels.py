"""Channel names: their standard spelling, and which of them are EEG.

Units of voltage, as people spell them.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import mne
import numpy as np

from ...errors import InputError, some

Placed = TypeVar("Placed", bound="mne.io.BaseRaw | mne.BaseEpochs")

_ELECTRODE = re.compile(
    r"(Fp|AFp|AFF|AF|FFC|FFT|FCC|FTT|FC|FT|F|CCP|CPP|CP|C|TTP|TPP|TP|T|PPO|POO|PO|P|OI|O|I|N|A|M)"
    r"(z|\d{1,2}h?)",
    re.IGNORECASE,
)
_PREFIX = re.compile(r"^(EEG|RAW)[ ._:-]+(?=[a-z])", re.IGNORECASE)
_REFERENCE = re.compile(r"[ _-]+(REF|LE|AR|AVG?|CAR)$", re.IGNORECASE)
_UNIT = re.compile(r"\s*[(\[]\s*([uµμmn]?V)\s*[)\]]$|[ _]([uµμmn]V)$", re.IGNORECASE)
_OLD_NAMES = {"t3": "t7", "t4": "t8", "t5": "p7", "t6": "p8"}

# Whatever follows one of these at the start of a word, the channel is not EEG.
_OTHER_STEMS = """
    ppg gsr resp pleth spo2 sao2 pulse heart temperature eye chin snore airflow
    acc gyr magn motion quat status stim trig mark event annot photic sync aux misc analog digital
    count sample time index packet package seq epoch interp batter qual contact imped rawcq
    headband element label class target subject participant session trial condition other unnamed
    delta theta alpha beta gamma attention meditation validation
"""
# These count only as whole words.
_OTHER_WORDS = """
    cq eq hsi pow pm fe mc sti ttl dc eda erg hr bpm plet ibi bvp rssi bursts suppr loc roc leg abd
    thor flow mag magx magy magz x y z ax ay az gx gy gz id idx no nr run task date sec secs
    seconds ms used mk ts row frame cms drl gnd heo veo io lo so temp mot cnt valid dt trg
"""
_NOT_EEG = re.compile(
    rf"(?<![a-z])(?:{'|'.join(_OTHER_STEMS.split())}|(?:{'|'.join(_OTHER_WORDS.split())})(?![a-z]))"
    r"|^(?:t|n|#|q[0-3])$|^cq|time|count|eog|ecg|ekg|emg"
)
_NUMBERED = re.compile(r"[a-z]{1,3}\d{1,3}|(?:eeg|exg|ch|chan|channel)[\W_]*\d+", re.IGNORECASE)
_EXTERNAL = re.compile(r"EXG[1-8]", re.IGNORECASE)  # BioSemi's eye, heart and mastoid leads


@lru_cache(maxsize=4096)
def standard_name(name: str) -> str:
    """`Fc5.`, `EEG FC5-REF`, `EEG.FC5` and `fc5 (uV)` are all `FC5`. Other names are kept."""
    name = _UNIT.sub("", name.replace("\xa0", " ").strip()).rstrip(". ")
    electrodes = _REFERENCE.sub("", _PREFIX.sub("", name)).split("-")
    matches = [_ELECTRODE.fullmatch(electrode.strip()) for electrode in electrodes]
    if not all(matches):
        return name
    return "-".join(
        match[1].upper().replace("FP", "Fp") + match[2].lower() for match in matches if match
    )


def standard_names(names: Sequence[str]) -> list[str]:
    """Two names that would become one are left as they are."""
    uses = Counter(map(standard_name, names))
    return [standard_name(name) if uses[standard_name(name)] == 1 else name for name in names]


def stated_unit(name: str) -> str | None:
    """The unit in a column name such as `C3 (uV)`."""
    match = _UNIT.search(name.strip())
    return match and (match[1] or match[2])


@lru_cache(maxsize=4096)
def is_electrode(name: str) -> bool:
    """Whether this names a position of the 10-5 system, or a pair of them."""
    return all(_ELECTRODE.fullmatch(part) for part in standard_name(name).split("-"))


def is_numbered_channel(name: str) -> bool:
    """As in `B12`, `ch 3` and `EEG 001`."""
    return bool(_NUMBERED.fullmatch(standard_name(name)))


def eeg_names(names: Sequence[str]) -> list[str]:
    """Leaves out counters, clocks, and motion, eye, heart, stimulus and quality channels.

    A name that says nothing either way counts as EEG, unless half the rest name electrodes.
    """
    electrodes = set(filter(is_electrode, names))
    possible = [name for name in names if name in electrodes or not _names_something_else(name)]
    possible = [name for name in possible if not _EXTERNAL.fullmatch(name)] or possible
    if 2 * len(electrodes) < len(possible):
        return possible
    return [name for name in possible if name in electrodes or is_numbered_channel(name)]


def _names_something_else(name: str) -> bool:
    words = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", standard_name(name)).lower()
    return not words or bool(_NOT_EEG.search(words) or _NOT_EEG.match(name.lower()))


@lru_cache(maxsize=4096)
def channel_key(name: str) -> str:
    """Equal for all spellings of one electrode, the old T3 to T6 included.

    OpenBCI's `EXG Channel 0` is the `Ch1` of a stream or file that has no names.
    """
    key = standard_name(name).casefold()
    if pin := re.fullmatch(r"exg channel (\d+)", key):
        return f"ch{int(pin[1]) + 1}"
    return _OLD_NAMES.get(key, key)


def locate_channels(wanted: Sequence[str], present: Sequence[str]) -> list[int | None]:
    """The position in `present` of each wanted channel, or None."""
    exact = {name: position for position, name in enumerate(present)}
    if all(name in exact for name in wanted):
        return [exact[name] for name in wanted]
    by_key = {channel_key(name): position for name, position in exact.items()}
    return [exact.get(name, by_key.get(channel_key(name))) for name in wanted]


def channel_indices(wanted: Sequence[str], present: Sequence[str], name: str) -> list[int]:
    found = locate_channels(wanted, present)
    if missing := [channel for channel, at in zip(wanted, found, strict=True) if at is None]:
        raise InputError(
            f"{name} has no channel {some(missing)}; it has {some(present, 16)}. "
            "Use channels that every recording has, or with a saved model, its own headset."
        )
    return [at for at in found if at is not None]


def standard_montage() -> "mne.channels.DigMontage":  # quoted, as mne.channels is slow to import
    """The 10-5 positions, which MNE renamed in 1.13."""
    renamed = "colin27_1005" in mne.channels.get_builtin_montages()
    return mne.channels.make_standard_montage("colin27_1005" if renamed else "standard_1005")


def with_montage(data: Placed) -> Placed:
    """With standard positions for the names that have one, unless it has positions of its own."""
    places = electrode_positions(data.ch_names)
    known = {name: at for name, at in zip(data.ch_names, places, strict=True) if np.isfinite(at[0])}
    if known and data.get_montage() is None:
        standard = standard_montage().get_positions() | {"ch_pos": known}
        montage = mne.channels.make_dig_montage(**standard)
        data.set_montage(montage, on_missing="ignore", verbose="error")
    return data


def electrode_positions(ch_names: Sequence[str]) -> np.ndarray:
    """Where electrodes of the 10-5 system lie on a standard head.

    Parameters
    ----------
    ch_names
        In any usual spelling, such as "FC5", "Fc5." or "EEG FC5-REF".

    Returns
    -------
    ndarray
        (n_channels, 3) in metres: right, front, up. NaN for a name with no standard position.

    Examples
    --------
    >>> datasets.electrode_positions(["C3", "C4", "Ch1"])[:, 0].round(2)
    array([-0.07,  0.07,   nan])
    """
    known = standard_montage().get_positions()["ch_pos"]
    places = list(known.values())
    found = locate_channels(ch_names, list(known))
    return np.array([np.full(3, np.nan) if at is None else places[at] for at in found])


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
