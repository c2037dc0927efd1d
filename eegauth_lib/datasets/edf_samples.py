"""EDF and BDF through MNE, which overlooks their gaps, most units, and one recorder's scale."""

from pathlib import Path

import mne
import numpy as np

from .edf import EdfHeader, read_edf_header
from .headsets import role
from .integrity import reading
from .mending import mend, remarks
from .units import known_volts_per, volts_per

#: The units that MNE knows. It takes any other for volts.
_MNE_VOLTS = {"uV": 1e-6, "µV": 1e-6, "\x83\xcaV": 1e-6, "mV": 1e-3}
#: The physical limit in the header of OpenBCI's GUI, in µV, and so the worth of a count.
_OPENBCI_LIMIT = 187_500
_OPENBCI_COUNT = _OPENBCI_LIMIT / 2**23


def read_edf(path: Path, unit: str | None, header_only: bool) -> mne.io.BaseRaw:
    """Other channels are read apart, or MNE would resample the EEG to the fastest of them."""
    header = read_edf_header(path)
    others = header.others if header.eeg else []
    with reading(path):
        raw = _read(header, exclude=others, preload=not header_only)
    remarks(raw).ignored += others
    raw.set_meas_date(header.start)
    if header_only:
        return raw

    with reading(path):
        own = mne.read_annotations(path, encoding="latin1") if header.is_broken else raw.annotations
        beside = {name: _beside(header, name, raw.n_times) for name in others if role(name)}
        seconds = header.sample_times(raw.info["sfreq"]) if header.is_broken else None
    _rescale(raw, header, unit)

    names = [text.encode("latin1").decode(errors="replace") for text in own.description]
    if seconds is not None:  # events are in true time, and `mend` expects them among the samples
        stored = np.interp([own.onset, own.onset + own.duration], seconds, raw.times)
        raw.set_annotations(mne.Annotations(stored[0], stored[1] - stored[0], names))
        records = np.arange(raw.n_times) * header.n_records // raw.n_times
        return mend(raw, beside, seconds, records)
    if names != list(own.description):
        own.rename(dict(zip(own.description, names, strict=True)))
    return mend(raw, beside)


def _read(header: EdfHeader, preload: bool = True, **options: object) -> mne.io.BaseRaw:
    """Latin-1 takes any bytes, so no note's spelling can fail."""
    return mne.io.read_raw(header.path, preload=preload, encoding="latin1", **options)


def _beside(header: EdfHeader, label: str, n_times: int) -> np.ndarray:
    """One channel that is not EEG, as plain numbers at the rate of the EEG."""
    is_biosemi = header.sample_bytes == 3 and label.lower() == "status"
    (values,) = _read(header, include=[label], stim_channel=is_biosemi and label).get_data()
    if is_biosemi:
        values = values.astype(int) & 0xFFFF  # the higher bits are the amplifier's own
    else:
        values = values / _MNE_VOLTS.get(header.units[header.labels.index(label)], 1)
    if role(label) == "marker":  # 16 bits seldom hold a code, or a zero, exactly
        values = np.rint(values)
        if len(values) > n_times:
            return np.maximum.reduceat(values, np.arange(n_times) * len(values) // n_times)
    elif role(label) == "counter" and len(values) != n_times:
        return np.zeros(n_times)  # it counts something else
    return values[np.arange(n_times) * len(values) // n_times]


def _rescale(raw: mne.io.BaseRaw, header: EdfHeader, unit: str | None) -> None:
    """`unit` serves the channels whose own is missing or not understood."""
    others = set(header.labels) - set(header.eeg or header.signals)
    stated = [
        u for label, u in zip(header.labels, header.units, strict=True) if label not in others
    ]
    given = volts_per(unit) if unit else 1.0
    factors = np.array([(known_volts_per(u) or given) / _MNE_VOLTS.get(u, 1) for u in stated])
    if not unit and (unknown := [u for u in stated if u and not known_volts_per(u)]):
        remarks(raw).notes.append(f"its unit {unknown[0]!r} is taken for volts; give --unit if not")
    if _has_microvolts_for_counts(raw, header):
        factors /= _OPENBCI_COUNT
        remarks(raw).notes.append("OpenBCI's GUI saved microvolts as counts, which was corrected")
    if (factors != 1).any():
        raw[:, :] = raw.get_data() * factors[:, None]


def _has_microvolts_for_counts(raw: mne.io.BaseRaw, header: EdfHeader) -> bool:
    """Since version 5, the GUI writes whole microvolts under a header that describes counts.

    Read by the header, such a file is 45 times too small. A copy that lost the GUI's header is
    known by being quieter than the amplifier's own noise.
    """
    is_numbered = raw.ch_names == [f"EEG {n + 1}" for n in range(len(raw.ch_names))]
    if not (is_numbered and header.sample_bytes == 3 and header.limits[0] == str(_OPENBCI_LIMIT)):
        return False
    microvolts = raw.get_data() * 1e6
    is_within_range = np.median(np.abs(microvolts)) <= _OPENBCI_LIMIT * _OPENBCI_COUNT
    is_quiet = np.median(np.abs(np.diff(microvolts))) < 0.7
    return bool(is_within_range and (header.is_openbci or is_quiet))
