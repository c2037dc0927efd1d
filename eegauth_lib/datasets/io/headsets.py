"""What each headset's columns mean, in a text export, an EDF file or a stream."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from .channels import is_electrode

#: The columns that say something about the samples, by their names without case or punctuation.
ROLES = {
    "counter": r"sampleindex|(eeg)?counter|cnt|counterindicator",
    "interpolated": r"(eeg)?interpolated?",
    "valid": r"valid|validationindicator",
    "marker": r"markers?(\d*|channel|valueint)|status|events?|trg|trig(gers?)?|stim?(\d*|channel)",
}


class Headset(NamedTuple):
    """All save microvolts."""

    eeg: str  # a pattern for the names of the EEG columns; "" for any that names an electrode
    needs: str = ""  # another column that is always there
    rates: tuple[float, ...] = ()  # the commonest first, for a file that does not state its own


_MUSE, _MUSE_RATES = "(tp9|af7|af8|tp10)", (256.0, 220.0, 500.0)
HEADSETS = {
    "OpenBCI GUI": Headset(r"exgchannel\d+"),
    "EmotivPRO": Headset(r"eeg(af|fc|fp|ft|cp|po|[fctpo])(\d+|z)"),
    "Emotiv, older software": Headset("", needs="interpolated"),
    "Mind Monitor": Headset(f"raw{_MUSE}", needs="timestamp", rates=_MUSE_RATES),
    "muse-lsl": Headset(_MUSE, needs="timestamps", rates=_MUSE_RATES),
}
MUSE_LSL_CHANNELS = ["TP9", "AF7", "AF8", "TP10"]
OPENBCI_CHANNEL_COUNTS = (4, 8, 16)  # Ganglion, Cyton, Cyton with Daisy
#: As UnicornLSL sends them, without their names.
UNICORN_COLUMNS = [
    *("Fz", "C3", "Cz", "C4", "Pz", "PO7", "Oz", "PO8"),
    *("Accelerometer X", "Accelerometer Y", "Accelerometer Z"),
    *("Gyroscope X", "Gyroscope Y", "Gyroscope Z"),
    *("Battery Level", "Counter", "Validation Indicator"),
]


class Board(NamedTuple):
    """BrainFlow saves a board's columns without names. The last two are a clock and markers."""

    n_columns: int
    sfreq: float
    eeg: str | int  # the electrodes, or the number of pins where the user places them
    first_eeg: int = 1
    counter: int = 0


#: Boards with 8 channels share this shape. A BrainBit has 4, and then 4 steady resistances.
BRAINBIT = Board(12, 250, 8)
#: From the board descriptions of BrainFlow 5.24, whose library does not load on Python 3.11
#: with a current setuptools.
BRAINFLOW_BOARDS = {
    "Cyton": Board(24, 250, 8),
    "Cyton, WiFi": Board(24, 1000, 8),
    "Cyton with Daisy": Board(32, 125, 16),
    "Cyton with Daisy, WiFi": Board(32, 1000, 16),
    "Ganglion": Board(15, 200, 4),
    "Ganglion, WiFi": Board(25, 1600, 4),
    "Muse 2016": Board(7, 256, "TP9 AF7 AF8 TP10"),
    "Muse 2 and S": Board(8, 256, "TP9 AF7 AF8 TP10"),
    "Muse S Athena": Board(11, 256, "TP9 AF7 AF8 TP10"),
    "Unicorn": Board(19, 250, "Fz C3 Cz C4 Pz PO7 Oz PO8", first_eeg=0, counter=15),
    "Crown": Board(12, 256, "CP3 C3 F5 PO3 PO4 F6 C4 CP4"),
    "Enophone": Board(7, 250, "A2 A1 C4 C3"),
    "Explore 4, BrainBit with a dongle": Board(8, 250, 4),
    "Explore 8, Notion, BrainBit": BRAINBIT,
    "PiEEG": Board(11, 250, 8),
    "Knight": Board(13, 125, 8),
    "FreeEEG32": Board(35, 512, 32),
}


def role(name: str) -> str:
    """One of `ROLES`, or ""."""
    return next((role for role, names in ROLES.items() if re.fullmatch(names, _key(name))), "")


def recognise(names: Sequence[str]) -> tuple[Headset, list[str]] | None:
    """The headset that saves these columns, and those of them that are its EEG."""
    electrodes = list(filter(is_electrode, names))
    for headset in HEADSETS.values():
        eeg = [name for name in names if re.fullmatch(headset.eeg, _key(name))]
        eeg = eeg if headset.eeg else electrodes
        is_whole = not headset.rates or len(eeg) == len(electrodes) == 4  # a Muse has just four
        if eeg and is_whole and headset.needs in ("", *map(_key, names)):
            return headset, eeg
    return None


def openbci_names(count: int) -> list[str]:
    """Its pins go to any electrodes that the user likes."""
    return [f"EXG Channel {number}" for number in range(count)]


def _key(name: str) -> str:
    """As `text_tables.column_key`, which would make every reader import pandas."""
    return re.sub(r"[\W_]+", "", name).casefold()
