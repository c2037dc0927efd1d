"""Channel names: their standard spelling, and which of them are EEG."""

import re
from collections.abc import Sequence

import mne
import numpy as np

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
    [hvlr]?eog ecg ekg emg ppg gsr resp pleth spo2 sao2 pulse heart temp eye chin snore airflow
    acc gyr magn mot quat status stim trig mark event annot photic sync aux misc analog digital
    count sample time index packet package seq epoch interp batter qual contact imped rawcq
    headband element label class target subject participant session trial condition other unnamed
    delta theta alpha beta gamma attention meditation
"""
# These count only as whole words.
_OTHER_WORDS = """
    cq eq hsi pow pm fe mc sti ttl dc eda erg hr bpm plet ibi bvp rssi bursts suppr loc roc leg abd
    thor flow mag magx magy magz x y z ax ay az gx gy gz id idx no nr run task date sec secs
    seconds ms used mk ts row frame cms drl gnd heo veo
"""
_NOT_EEG = re.compile(
    rf"(?<![a-z])(?:{'|'.join(_OTHER_STEMS.split())}|(?:{'|'.join(_OTHER_WORDS.split())})(?![a-z]))"
    r"|^(?:t|n|#|exg[1-8])$"  # BioSemi's EXG1 to EXG8 are its eye, heart and mastoid leads
    r"|^cq|time|count"
)


def standard_name(name: str) -> str:
    """`Fc5.`, `EEG FC5-REF`, `EEG.FC5` and `fc5 (uV)` are all `FC5`. Other names are kept."""
    name = _UNIT.sub("", name.strip()).rstrip(". ")
    electrodes = _REFERENCE.sub("", _PREFIX.sub("", name)).split("-")
    matches = [_ELECTRODE.fullmatch(electrode.strip()) for electrode in electrodes]
    if not all(matches):
        return name
    return "-".join(
        match[1].upper().replace("FP", "Fp") + match[2].lower() for match in matches if match
    )


def stated_unit(name: str) -> str | None:
    """The unit in a column name such as `C3 (uV)`."""
    match = _UNIT.search(name.strip())
    return match and (match[1] or match[2])


def is_electrode(name: str) -> bool:
    """Whether this names a position of the 10-5 system, or a pair of them."""
    return all(_ELECTRODE.fullmatch(part) for part in standard_name(name).split("-"))


def is_eeg_name(name: str) -> bool:
    """False for counters, clocks, motion, eye, heart, stimulus and quality channels."""
    if is_electrode(name):
        return True
    words = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", standard_name(name)).lower()
    return bool(words) and not _NOT_EEG.search(words) and not _NOT_EEG.match(name.lower())


def channel_key(name: str) -> str:
    """Equal for all spellings of one electrode, the old T3 to T6 included."""
    key = standard_name(name).casefold()
    return _OLD_NAMES.get(key, key)


def locate_channels(wanted: Sequence[str], present: Sequence[str]) -> list[int | None]:
    """The position in `present` of each wanted channel, or None."""
    exact = {name: position for position, name in enumerate(present)}
    if all(name in exact for name in wanted):
        return [exact[name] for name in wanted]
    by_key = {channel_key(name): position for name, position in exact.items()}
    return [exact.get(name, by_key.get(channel_key(name))) for name in wanted]


def standard_montage() -> mne.channels.DigMontage:
    """The 10-5 positions, which MNE renamed in 1.13."""
    renamed = "colin27_1005" in mne.channels.get_builtin_montages()
    return mne.channels.make_standard_montage("colin27_1005" if renamed else "standard_1005")


def electrode_positions(ch_names: Sequence[str]) -> np.ndarray:
    """(n_channels, 3) in metres: right, front, up. NaN for a name with no standard position."""
    known = standard_montage().get_positions()["ch_pos"]
    places = list(known.values())
    found = locate_channels(ch_names, list(known))
    return np.array([np.full(3, np.nan) if at is None else places[at] for at in found])
