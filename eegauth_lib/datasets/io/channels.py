"""Channels: their standard names, which of them are EEG, their positions and their units."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TypeVar

import mne
import numpy as np

from ...errors import InputError, some

Placed = TypeVar("Placed", bound="mne.io.BaseRaw | mne.BaseEpochs")

MUSE_CHANNELS = ["TP9", "AF7", "AF8", "TP10"]
OPENBCI_CHANNEL_COUNTS = (4, 8, 16)  # Ganglion, Cyton, Cyton with Daisy
#: As UnicornLSL sends them and BrainFlow saves them, without their names.
UNICORN_COLUMNS = """Fz C3 Cz C4 Pz PO7 Oz PO8 AccX AccY AccZ GyroX GyroY GyroZ
    Battery Counter Valid""".split()  # noqa: SIM905

_ELECTRODE = re.compile(
    r"(?i)(Fp|AFp|AFF|AF|FFC|FFT|FCC|FTT|FC|FT|F|CCP|CPP|CP|C|TTP|TPP|TP|T|PPO|POO|PO|P|OI|O|I|N|A|M)"
    r"(z|\d{1,2}h?)"
)
_NUMBERED = re.compile(r"(?i)[a-z]{1,3}\d{1,3}|(eeg|exg|ch|chan|channel)[\W_]*\d+")
_EXTERNAL = re.compile(r"(?i)EXG[1-8]")  # BioSemi's eye, heart and mastoid leads
_PREFIX_OR_REFERENCE = re.compile(r"(?i)^(EEG|RAW)[ ._:-]+(?=[a-z])|[ _-]+(REF|LE|AR|AVG?|CAR)$")
_UNIT = re.compile(r"(?i)\s*[(\[]\s*([uµμmn]?V)\s*[)\]]$|[ _]([uµμmn]V)$")
_OLD_NAMES = {"t3": "t7", "t4": "t8", "t5": "p7", "t6": "p8"}
_NOT_EEG = re.compile(
    r"""
    # At the start of a word
    (?<![a-z])(ppg|gsr|resp|pleth|spo2|sao2|pulse|heart|temperature|eye|chin|snore|airflow
      |acc|gyr|magn|motion|quat|status|stim|trig|mark|event|annot|photic|sync|aux|misc|analog
      |digital|sample|index|packet|package|seq|epoch|interp|batter|qual|contact|imped|rawcq
      |headband|element|label|class|target|subject|participant|session|trial|condition|other
      |unnamed|delta|theta|alpha|beta|gamma|attention|meditation|validation)
    # As a whole word
    |(?<![a-z])(cq|eq|hsi|pow|pm|fe|mc|sti|ttl|dc|eda|erg|hr|bpm|plet|ibi|bvp|rssi|bursts|suppr
      |loc|roc|leg|abd|thor|flow|mag|magx|magy|magz|x|y|z|ax|ay|az|gx|gy|gz|id|idx|no|nr|run|task
      |date|sec|secs|seconds|ms|used|mk|ts|row|frame|cms|drl|gnd|heo|veo|io|lo|so|temp|mot|cnt
      |valid|dt|trg)(?![a-z])
    # As the whole name, at its start, and anywhere
    |^(t|n|\#|q[0-3]|)$ |^cq |time|count|eog|ecg|ekg|emg
    """,
    re.VERBOSE,
)
#: The channels that say something about the samples, by their names without punctuation.
_ROLES = re.compile(
    r"(?P<counter>sampleindex|(eeg)?counter|cnt|counterindicator)"
    r"|(?P<interpolated>(eeg)?interpolated?)"
    r"|(?P<valid>valid|validationindicator)"
    r"|(?P<marker>markers?(\d*|channel|valueint)|status|events?|elements|trg|trig(gers?)?"
    r"|stim?(\d*|channel))"
)
#: EDF headers are read as Latin-1, so a µ in UTF-8 or Shift JIS comes as two characters.
_VOLTS = {"": 1.0, "m|milli": 1e-3, "u|μ|micro|âμ|î¼|\x83ê": 1e-6, "n|nano": 1e-9}


@cache
def standard_name(name: str) -> str:
    """`Fc5.`, `EEG FC5-REF`, `EEG.FC5` and `fc5 (uV)` are all `FC5`. Other names are kept."""
    name = _UNIT.sub("", name.replace("\xa0", " ").strip()).rstrip(". ")
    electrodes = []
    for part in _PREFIX_OR_REFERENCE.sub("", name).split("-"):
        if not (match := _ELECTRODE.fullmatch(part.strip())):
            return name
        electrodes.append(match[1].upper().replace("FP", "Fp") + match[2].lower())
    return "-".join(electrodes)


def standard_names(names: Sequence[str]) -> dict[str, str]:
    """What each name becomes. Two that would become one are left as they are."""
    uses = Counter(map(standard_name, names))
    return {name: standard_name(name) if uses[standard_name(name)] == 1 else name for name in names}


def openbci_names(count: int) -> list[str]:
    """Its pins go to any electrodes that the user likes."""
    return [f"EXG Channel {number}" for number in range(count)]


@cache
def is_electrode(name: str) -> bool:
    """Whether this names a position of the 10-5 system, or a pair of them."""
    return all(map(_ELECTRODE.fullmatch, standard_name(name).split("-")))


def is_channel(name: str) -> bool:
    """Whether this names an electrode, or numbers one, as `B12`, `ch 3` and `EEG 001` do."""
    return is_electrode(name) or bool(_NUMBERED.fullmatch(standard_name(name)))


def eeg_names(names: Sequence[str]) -> list[str]:
    """Leaves out counters, clocks, and motion, eye, heart, stimulus and quality channels.

    A name that says nothing either way counts as EEG, unless half the rest name electrodes.
    """
    possible = [name for name in names if is_electrode(name) or not _names_something_else(name)]
    possible = [name for name in possible if not _EXTERNAL.fullmatch(name)] or possible
    if 2 * sum(map(is_electrode, possible)) < len(possible):
        return possible
    return list(filter(is_channel, possible))


def _names_something_else(name: str) -> bool:
    words = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", standard_name(name))  # `AccX` is two
    return bool(_NOT_EEG.search(words.lower()) or _NOT_EEG.match(name.lower()))


def role(name: str) -> str | None:
    """Of a channel beside the EEG: "counter", "interpolated", "valid", "marker" or None."""
    match = _ROLES.fullmatch(re.sub(r"[\W_]", "", name.lower()))
    return match and match.lastgroup


@cache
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
    exact = {name: at for at, name in enumerate(present)}
    by_key = {channel_key(name): exact[name] for name in exact}
    return [exact.get(name, by_key.get(channel_key(name))) for name in wanted]


def channel_indices(wanted: Sequence[str], present: Sequence[str], name: str) -> list[int]:
    found = locate_channels(wanted, present)
    if missing := [channel for channel, at in zip(wanted, found, strict=True) if at is None]:
        raise InputError(
            f"{name} has no channel {some(missing)}; it has {some(present, 16)}. "
            "Use channels that every recording has, or with a saved model, its own headset."
        )
    return found  # type: ignore[return-value]


def standard_montage() -> "mne.channels.DigMontage":  # quoted, as mne.channels is slow to import
    """The 10-5 positions, which MNE renamed in 1.13."""
    renamed = "colin27_1005" in mne.channels.get_builtin_montages()
    return mne.channels.make_standard_montage("colin27_1005" if renamed else "standard_1005")


def with_montage(data: Placed) -> Placed:
    """With standard positions for the names that have one, unless it has positions of its own."""
    montage = standard_montage()
    if data.get_montage() is None and set(data.ch_names) & set(montage.ch_names):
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
    return np.array([[np.nan] * 3 if at is None else places[at] for at in found])


def stated_unit(name: str) -> str | None:
    """The unit in a column name such as `C3 (uV)`."""
    match = _UNIT.search(name)
    return match and (match[1] or match[2])


@cache
def known_volts_per(unit: str) -> float | None:
    text = re.sub(r"[ \0()\[\]-]", "", unit).casefold()
    return next((_VOLTS[name] for name in _VOLTS if re.fullmatch(f"({name})v(olts?)?", text)), None)


def volts_per(unit: str) -> float:
    if not (volts := known_volts_per(unit)):
        raise InputError(f"Unknown unit {unit!r}. Give uV, mV or V.")
    return volts


def columns_to_raw(
    columns: dict[str, np.ndarray], units: Sequence[str | None], sfreq: float | None, path: Path
) -> mne.io.BaseRaw:
    """EEG by name, each column in its unit. One message asks for a missing rate and unit."""
    needs = {} if sfreq else {"sampling rate": "--sfreq HZ"}
    if not all(units):
        needs["unit"] = "--unit uV, mV or V"
    if needs:
        raise InputError(
            f"{path} does not state its {' or '.join(needs)}. Give {' and '.join(needs.values())} "
            "(in Python, sfreq= and unit=)."
        )
    signal = np.array(list(columns.values()))
    signal *= [[volts_per(unit)] for unit in units if unit]
    return mne.io.RawArray(signal, mne.create_info(list(columns), sfreq, "eeg"), verbose="error")
