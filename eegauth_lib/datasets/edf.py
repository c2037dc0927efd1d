"""EDF and BDF headers. MNE reads the samples, but does not notice a file of the wrong length."""

from dataclasses import dataclass
from math import ceil
from pathlib import Path

import numpy as np

from .channels import eeg_names
from .integrity import damaged

SUFFIXES = (".edf", ".bdf")


@dataclass(frozen=True)
class EdfHeader:
    """The file is a series of records, each with `record_seconds` of every signal in turn."""

    path: Path
    labels: list[str]
    units: list[str]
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
            n_records, seconds, n_signals = (
                int(fixed[236:244]),
                float(fixed[244:252]),
                int(fixed[252:]),
            )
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
    labels, units = _field(fields, n_signals, 0, 16), _field(fields, n_signals, 96, 8)
    seconds = seconds or 1.0  # as MNE takes it
    return EdfHeader(
        path, labels, units, samples, sample_bytes, seconds, data_bytes // record_bytes
    )


def _field(fields: str, n_signals: int, offset: int, width: int) -> list[str]:
    starts = range(offset * n_signals, (offset + width) * n_signals, width)
    return [fields[start : start + width].strip() for start in starts]
