"""EDF and BDF headers. MNE reads the samples, but does not notice a file of the wrong length.

EDF and BDF through MNE, which overlooks their gaps, most units, and one recorder's scale.
"""

import re
from dataclasses import dataclass
from datetime import datetime
from math import ceil
from pathlib import Path

import mne
import numpy as np

from .channels import eeg_names, known_volts_per, volts_per
from .dates import dotted_moment
from .dropouts import mend, remarks
from .headsets import role
from .integrity import damaged, reading

SUFFIXES = (".edf", ".bdf")


@dataclass(frozen=True)
class EdfHeader:
    """The file is a series of records, each with `record_seconds` of every signal in turn."""

    path: Path
    fixed: str  # the first 256 bytes, which are about the whole file
    labels: list[str]
    units: list[str]
    limits: list[str]  # the highest physical value of each signal
    samples: list[int]  # of each signal, in one record
    sample_bytes: int
    record_seconds: float
    n_records: int

    @property
    def signals(self) -> list[str]:
        return [label for label in self.labels if label[1:] != "DF Annotations"]

    @property
    def eeg(self) -> list[str]:
        return eeg_names(self.signals)

    @property
    def others(self) -> list[str]:
        eeg = set(self.eeg)
        return [label for label in self.signals if label not in eeg]

    @property
    def is_broken(self) -> bool:
        """EDF+D, whose records need not follow on from one another."""
        return self.fixed[193:197] == "DF+D" and len(self.signals) < len(self.labels)

    @property
    def is_openbci(self) -> bool:
        """Its GUI writes EDF+'s fields and annotations, but calls the file plain BDF."""
        return self.fixed[88:168].split() == ["X"] * 5 and self.fixed[192:197] == "24BIT"

    @property
    def start(self) -> datetime | None:
        """OpenBCI's GUI writes a 12-hour clock. Only EDF+'s own field shows a year moved back."""
        is_moved_back = re.match(r"Startdate \d\d-\w{3}-1\d{3}", self.fixed[88:168])
        return None if self.is_openbci or is_moved_back else dotted_moment(self.fixed[168:184])

    def sample_times(self, sfreq: float) -> np.ndarray:
        """In seconds. The annotations of each record begin with the time at which it starts."""
        ends = np.cumsum([0, *self.samples]) * self.sample_bytes
        at = next(at for at, label in enumerate(self.labels) if label not in self.signals)
        shape = (self.n_records, ends[-1])
        offset = 256 * (len(self.labels) + 1)
        notes = np.memmap(self.path, np.uint8, "r", offset, shape)[:, ends[at] : ends[at + 1]]
        starts = np.array([float(bytes(note).partition(b"\x14")[0]) for note in notes])
        within = np.arange(round(self.record_seconds * sfreq)) / sfreq
        return np.add.outer(starts - starts[0], within).ravel()

    def sfreq(self, labels: list[str]) -> float:
        samples = dict(zip(self.labels, self.samples, strict=True))
        return max(samples[label] for label in labels) / self.record_seconds

    def flat_signals(self, fraction: float) -> set[str]:
        """Those that stand still for a second, `fraction` of the way through the file."""
        record_bytes = sum(self.samples) * self.sample_bytes
        first = int(fraction * self.n_records)
        count = min(ceil(1 / self.record_seconds), self.n_records - first)
        offset = 256 * (len(self.labels) + 1) + first * record_bytes
        data = np.fromfile(
            self.path, f"S{self.sample_bytes}", count * sum(self.samples), "", offset
        )
        blocks = np.split(data.reshape(count, -1), np.cumsum(self.samples)[:-1], axis=1)
        pairs = zip(self.labels, blocks, strict=True)
        return {label for label, block in pairs if (block == block[:1, :1]).all()}


def read_edf_header(path: Path) -> EdfHeader:
    """Refuses a file whose length is not what its header says."""
    with path.open("rb") as stream:
        fixed = stream.read(256).decode("latin1").replace("\0", " ")
        try:
            n_records = int(fixed[236:244])
            seconds = float(fixed[244:252])
            n_signals = int(fixed[252:])
            fields = stream.read(256 * max(n_signals, 0)).decode("latin1")
            samples = [int(text.strip("\0 ")) for text in _field(fields, n_signals, 216, 8)]
        except ValueError:
            raise damaged(path, "its header is cut short, or is not that of EDF or BDF") from None
    sample_bytes = 3 if fixed[0] == "\xff" else 2
    if (sample_bytes == 3) != (path.suffix.lower() == ".bdf"):
        raise damaged(path, "its header and its extension disagree on whether it is EDF or BDF")
    record_bytes = sum(samples) * sample_bytes
    data_bytes = path.stat().st_size - 256 * (n_signals + 1)
    if min(samples, default=-1) < 0 or min(record_bytes, data_bytes) <= 0 or not 0 <= seconds < 1e8:
        raise damaged(path, "it has a header and no samples")

    # A recorder that was not stopped leaves the count at -1 or 0: whole records are then enough.
    expected = (n_records if n_records > 0 else ceil(data_bytes / record_bytes)) * record_bytes
    if data_bytes < expected:
        raise damaged(path, f"it is truncated, to {data_bytes:,} of {expected:,} bytes of samples")
    if data_bytes % record_bytes:
        raise damaged(
            path,
            f"it is {data_bytes - expected:,} bytes longer than its header says, so its samples "
            "may be shifted (a transfer as text, or git's conversion of line ends, does this)",
        )
    labels, units, limits = (_field(fields, n_signals, *at) for at in ((0, 16), (96, 8), (112, 8)))
    seconds = seconds or 1.0  # as MNE takes it
    n_records = data_bytes // record_bytes
    return EdfHeader(path, fixed, labels, units, limits, samples, sample_bytes, seconds, n_records)


def _field(fields: str, n_signals: int, offset: int, width: int) -> list[str]:
    starts = range(offset * n_signals, (offset + width) * n_signals, width)
    return [fields[start : start + width].strip() for start in starts]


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
