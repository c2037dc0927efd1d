"""One file to an MNE Raw: EEG channels only, with standard names, in volts, unfiltered."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import mne

from ..errors import InputError
from . import edf, eegmmidb, integrity
from .channels import eeg_names, standard_names
from .limits import MAX_CHANNELS, MAX_FILE_BYTES, MAX_SFREQ
from .ordering import some
from .units import unit_symbol

TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
#: The files that stand for a recording in a folder. A table may name anything that MNE reads.
RECORDING_SUFFIXES = (
    *TEXT_SUFFIXES,
    *(".edf", ".bdf", ".gdf", ".fif", ".fif.gz", ".vhdr", ".ahdr", ".set", ".cnt", ".mff"),
    *(".cdt", ".nedf", ".nxe", ".lay"),
)


def read_recording(
    path: str | Path, sfreq: float | None = None, unit: str | None = None
) -> mne.io.BaseRaw:
    """Read anything that MNE reads, a headset's text export, or a plain CSV of channels.

    `sfreq` (Hz) and `unit` ("uV", "mV" or "V") are used only where the file does not state its
    own. Returns the EEG channels, in volts, unfiltered. A damaged file raises `InputError`.
    """
    path = Path(path).expanduser()
    return load_samples(open_recording(path, sfreq, unit), path)


def open_recording(path: Path, sfreq: float | None, unit: str | None) -> mne.io.BaseRaw:
    """As `read_recording`, but the samples stay on disk where the format allows."""
    check_file(path)
    if path.suffix.lower() in TEXT_SUFFIXES:
        from .exports import read_export  # pandas is slow to import

        raw = read_export(path, sfreq, unit)
    elif path.suffix.lower() in edf.SUFFIXES:
        raw = _open_edf(path, unit)
    else:
        with reading(path):
            raw = mne.io.read_raw(path)
            integrity.check_length(raw, path)
    eegmmidb.name_tasks(raw, path)
    return keep_eeg(raw, str(path))


def load_samples(raw: mne.io.BaseRaw, path: Path) -> mne.io.BaseRaw:
    with reading(path):
        return raw.load_data()


def check_file(path: Path) -> None:
    """Refuse what is missing, empty or too large, before any reader sees it."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    if path.is_dir():
        if path.suffix.lower() not in (".mff", ".ds", ".mefd"):
            raise InputError(f"{path} is a folder. Name one recording in it.")
    elif not path.stat().st_size:
        raise InputError(f"{path} is empty. Copy or export it again.")
    elif path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(
            f"{path} is over the limit of {MAX_FILE_BYTES / 1e9:g} GB for one file. "
            "Split it into runs."
        )


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Run an MNE reader quietly, and turn its failure or report of damage into an `InputError`."""
    with warnings.catch_warnings(record=True) as caught, mne.use_log_level("warning"):
        warnings.simplefilter("always")
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # the readers raise all kinds, bare Exception included
            cause = (
                " ".join(str(error).split()).split(". ")[0][:300].rstrip(".")
                or type(error).__name__
            )
            raise InputError(
                f"{path} is damaged, incomplete or not in a format that can be read ({cause}). "
                "Copy or export it again, with any files that belong to it."
            ) from error
    integrity.check_warnings([str(warning.message) for warning in caught], path)


def _open_edf(path: Path, unit: str | None) -> mne.io.BaseRaw:
    """Other channels are excluded at once, or MNE would resample the EEG to the fastest of them."""
    header = edf.read_edf_header(path)
    others = header.others if header.eeg else []
    unstated = [label for label, text in zip(header.labels, header.units, strict=True) if not text]
    units = dict.fromkeys(unstated, unit_symbol(unit)) if unit else None
    with reading(path):
        raw = mne.io.read_raw(path, exclude=others, units=units)
    raw.info["temp"] = others
    return raw


def keep_eeg(raw: mne.io.BaseRaw, name: str) -> mne.io.BaseRaw:
    """Drop every channel but the EEG, in place, and standardise the names. Takes Epochs too.

    The names of what was dropped are added to `info["temp"]`, MNE's place for passing values.
    """
    kinds = zip(raw.ch_names, raw.get_channel_types(), strict=True)
    eeg = eeg_names([channel for channel, kind in kinds if kind == "eeg"])
    if not eeg:
        raise InputError(
            f"{name} has no EEG channel, only {some(raw.ch_names)}. Export the raw EEG."
        )
    if len(eeg) > MAX_CHANNELS:
        raise InputError(
            f"{name} has {len(eeg):,} channels, over the limit of {MAX_CHANNELS:,}. Export fewer."
        )
    if not 0 < raw.info["sfreq"] <= MAX_SFREQ:
        raise InputError(
            f"{name} has a rate of {raw.info['sfreq']:g} Hz, and the limit is {MAX_SFREQ:g} Hz. "
            "Check the file's header, or export it at a lower rate."
        )
    with mne.use_log_level("error"):
        if len(eeg) < len(raw.ch_names):
            others = [channel for channel in raw.ch_names if channel not in eeg]
            raw.drop_channels(others)
            raw.info["temp"] = [*(raw.info.get("temp") or ()), *others]
        if (names := standard_names(eeg)) != eeg:
            raw.rename_channels(dict(zip(eeg, names, strict=True)))
    return raw


def companion_files(path: Path) -> list[Path]:
    """`path` and the files that hold its samples and markers."""
    if path.is_dir():
        return sorted(file for file in path.rglob("*") if file.is_file())
    if path.suffix.lower() in (*TEXT_SUFFIXES, *edf.SUFFIXES):
        return [path]
    with reading(path):
        files = [path, *map(Path, mne.io.read_raw(path).filenames)]
    if path.suffix.lower() in (".vhdr", ".ahdr"):
        files += integrity.brainvision_markers(path)
    return [file for file in dict.fromkeys(file.resolve() for file in files) if file.is_file()]
