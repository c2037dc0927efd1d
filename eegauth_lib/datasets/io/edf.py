"""EDF and BDF through MNE, which overlooks a wrong length, gaps, most units and OpenBCI's scale."""

import re
from math import ceil
from pathlib import Path

import mne
import numpy as np

from .channels import eeg_names, known_volts_per, role, volts_per
from .dates import moment_in
from .dropouts import joins, mend, remarks
from .integrity import damaged, reading

SUFFIXES = (".edf", ".bdf")

#: The units that MNE knows. It takes any other for volts.
_MNE_VOLTS = {"uV": 1e-6, "µV": 1e-6, "\x83\xcaV": 1e-6, "mV": 1e-3}
#: The physical limit in the header of OpenBCI's GUI, in µV, and so the worth of a count.
_OPENBCI_LIMIT = 187_500
_OPENBCI_COUNT = _OPENBCI_LIMIT / 2**23


class EdfFile:
    """A header, and then records that each hold `record_seconds` of every signal in turn.

    Opening one reads only the header, and refuses a file whose length is not what that says.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        with path.open("rb") as file:
            fixed = _text(file.read(256))
            try:
                n_records = int(fixed[236:244])
                self.record_seconds = float(fixed[244:252]) or 1  # as MNE takes it
                n_signals = int(fixed[252:])
                fields = _text(file.read(256 * n_signals))

                def field(offset: int, width: int = 8) -> list[str]:
                    starts = range(offset * n_signals, (offset + width) * n_signals, width)
                    return [fields[start : start + width].strip() for start in starts]

                lengths = list(map(int, field(216)))  # of each signal, in one record
            except ValueError:
                raise damaged(
                    path, "its header is cut short, or is not that of EDF or BDF"
                ) from None
            offset = file.tell()

        self.is_bdf = fixed[0] == "\xff"
        if self.is_bdf != (path.suffix.lower() == ".bdf"):
            raise damaged(path, "its header and its extension disagree on whether it is EDF or BDF")
        width = 3 if self.is_bdf else 2
        n_bytes = path.stat().st_size - offset
        if min(lengths, default=-1) < 0 or not (
            any(lengths) and n_bytes and 0 < self.record_seconds < 1e8
        ):
            raise damaged(path, "it has a header and no samples")
        _check_length(path, n_bytes, n_records, sum(lengths) * width)

        self.labels = field(0, 16)
        self.units = field(96)
        self.limit = field(112)[0]  # the highest physical value of the first signal
        records = np.asarray(np.memmap(path, f"S{width}", "r", offset)).reshape(-1, sum(lengths))
        #: Each signal's samples as they lie on disk: (n_records, n_samples).
        self.stored: dict[str, np.ndarray] = {}
        for label, block in zip(self.labels, np.hsplit(records, np.cumsum(lengths)), strict=False):
            self.stored.setdefault(label, block)
        self.n_records = len(records)

        self.notes = [label for label in self.labels if label[1:] == "DF Annotations"]
        signals = [label for label in self.labels if label not in self.notes]
        self.eeg = eeg_names(signals)
        self.others = [label for label in signals if label not in self.eeg]
        #: EDF+D, whose records need not follow on from one another.
        self.is_broken = fixed[193:197] == "DF+D" and bool(self.notes)
        #: OpenBCI's GUI writes EDF+'s fields, but calls the file plain BDF.
        self.is_openbci = (
            bool(re.fullmatch(r" *(X +){5}", fixed[88:168])) and "24BIT" in fixed[192:]
        )
        # That GUI writes a 12-hour clock. Only EDF+'s own field shows a year that was moved back.
        is_untrue = self.is_openbci or re.search(r"Startdate \d\d-\w{3}-1\d{3}", fixed)
        self.start = None if is_untrue else moment_in(f"{fixed[168:176]} {fixed[176:184]}")

    def read(self, preload: bool = True, **options: object) -> mne.io.BaseRaw:
        """Latin-1 takes any bytes, so no note's spelling can fail."""
        return mne.io.read_raw(self.path, preload=preload, encoding="latin1", **options)

    def flat_at(self, fraction: float) -> list[bool]:
        """Whether each EEG channel stands still for a second, so far through the file."""
        first = int(fraction * self.n_records)
        blocks = (
            self.stored[label][first : first + ceil(1 / self.record_seconds)] for label in self.eeg
        )
        return [(block == block[0, :1]).all() for block in blocks]


def read_edf(path: Path, unit: str | None, header_only: bool) -> mne.io.BaseRaw:
    """Other channels are read apart, or MNE would resample the EEG to the fastest of them."""
    edf = EdfFile(path)
    with reading(path):
        raw = edf.read(not header_only, exclude=edf.others if edf.eeg else [])
        remarks(raw).ignored += edf.others
        raw.set_meas_date(edf.start)
        if header_only or not edf.eeg:
            return raw
        _rescale(raw, edf, unit)
        beside = {label: _beside(edf, label, raw.n_times) for label in filter(role, edf.others)}
        clock = _read_clock(raw, edf) if edf.is_broken else ()

    own = raw.annotations
    own.rename(
        {text: text.encode("latin1").decode(errors="replace") for text in own.description},
        verbose="error",
    )
    return mend(raw, beside, *clock)


def _text(header: bytes) -> str:
    return header.decode("latin1").replace("\0", " ")


def _check_length(path: Path, n_bytes: int, n_records: int, record_bytes: int) -> None:
    # A recorder that was not stopped leaves the count at -1 or 0: whole records are then enough.
    expected = (n_records if n_records > 0 else ceil(n_bytes / record_bytes)) * record_bytes
    if n_bytes < expected:
        raise damaged(path, f"it is truncated, to {n_bytes:,} of {expected:,} bytes of samples")
    if n_bytes % record_bytes:
        raise damaged(
            path,
            f"it is {n_bytes - expected:,} bytes longer than its header says, so its samples "
            "may be shifted (a transfer as text, or git's conversion of line ends, does this)",
        )


def _read_clock(raw: mne.io.BaseRaw, edf: EdfFile) -> tuple:
    """Each sample's true time in EDF+D, and the joins. The events move to their samples."""
    # The annotations of each record begin with the time at which it starts.
    starts = [float(note.tobytes().partition(b"\x14")[0]) for note in edf.stored[edf.notes[0]]]
    records, within = np.divmod(np.arange(raw.n_times), raw.n_times // edf.n_records)
    seconds = np.take(starts, records) - starts[0] + raw.times[within]

    own = mne.read_annotations(edf.path, encoding="latin1")
    onsets, ends = np.interp([own.onset, own.onset + own.duration], seconds, raw.times)
    raw.set_annotations(mne.Annotations(onsets, ends - onsets, own.description))
    return seconds, joins(seconds, records)


def _beside(edf: EdfFile, label: str, n_times: int) -> np.ndarray:
    """One channel that is not EEG, as plain numbers at the rate of the EEG."""
    is_biosemi = edf.is_bdf and label.lower() == "status"
    (values,) = edf.read(include=[label], stim_channel=is_biosemi and label).get_data()
    if is_biosemi:
        values %= 2**16  # the higher bits are the amplifier's own
    else:
        values /= _MNE_VOLTS.get(edf.units[edf.labels.index(label)], 1)
    if role(label) == "counter":
        return values if len(values) == n_times else np.zeros(n_times)  # it counts something else
    # 16 bits seldom hold a code, or a zero, exactly.
    return np.maximum.reduceat(np.rint(values), np.arange(n_times) * len(values) // n_times)


def _rescale(raw: mne.io.BaseRaw, edf: EdfFile, unit: str | None) -> None:
    """`unit` serves the channels whose own is missing or not understood."""
    notes = remarks(raw).notes
    stated = [own for label, own in zip(edf.labels, edf.units, strict=True) if label in edf.eeg]
    factors = np.array(
        [
            (known_volts_per(own) or volts_per(unit or "V")) / _MNE_VOLTS.get(own, 1)
            for own in stated
        ]
    )
    if not unit and (unknown := [own for own in stated if own and not known_volts_per(own)]):
        notes.append(f"its unit {unknown[0]!r} is taken for volts; give --unit if not")
    if _has_microvolts_for_counts(raw, edf):
        factors /= _OPENBCI_COUNT
        notes.append("OpenBCI's GUI saved microvolts as counts, which was corrected")
    if (factors != 1).any():
        raw[:] = raw.get_data() * factors[:, None]


def _has_microvolts_for_counts(raw: mne.io.BaseRaw, edf: EdfFile) -> bool:
    """Since version 5, the GUI writes whole microvolts under a header that describes counts.

    Read by the header, such a file is 45 times too small. A copy that lost the GUI's header is
    known by being quieter than the amplifier's own noise.
    """
    if not (edf.is_bdf and edf.labels[0] == "EEG 1" and edf.limit == str(_OPENBCI_LIMIT)):
        return False
    microvolts = raw.get_data() * 1e6
    is_within_range = np.median(abs(microvolts)) <= _OPENBCI_LIMIT * _OPENBCI_COUNT
    is_quiet = np.median(abs(np.diff(microvolts))) < 0.7
    return is_within_range and (edf.is_openbci or is_quiet)
