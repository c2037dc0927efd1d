"""One file to an MNE Raw: EEG channels only, with standard names, in volts, unfiltered."""

import re
import warnings
from collections.abc import Collection
from pathlib import Path

import mne

from ...constants import MAX_CHANNELS, MAX_FILE_BYTES, MAX_SFREQ
from ...errors import InputError, some
from . import edf, eegmmidb, integrity
from .channels import eeg_names, standard_names, with_montage
from .dropouts import mend, remarks
from .edf import read_edf
from .headsets import role
from .integrity import reading

TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
XDF_SUFFIXES = (".xdf", ".xdfz", ".xdf.gz")
#: Formats that always keep a recording in several files.
SPLIT_SUFFIXES = (".vhdr", ".ahdr", ".mff", ".cdt", ".lay")
#: The files that stand for a recording in a folder. A table may name anything that MNE reads.
RECORDING_SUFFIXES = (
    *TEXT_SUFFIXES,
    *XDF_SUFFIXES,
    *SPLIT_SUFFIXES,
    *(".edf", ".bdf", ".gdf", ".fif", ".fif.gz", ".set", ".cnt", ".nedf", ".nxe"),
)
_MAY_BE_A_PART = re.compile(r"(-\d+|split-\d+.*)\.fif(\.gz)?$", re.IGNORECASE)


def read_recording(
    path: str | Path, sfreq: float | None = None, unit: str | None = None, stream: str | None = None
) -> mne.io.BaseRaw:
    """Read one file's EEG, unfiltered, as an MNE `Raw`.

    Lost samples are filled in under a `BAD` annotation, and whatever else was mended gives a
    warning. A damaged file raises `InputError`.

    Parameters
    ----------
    path
        Anything that MNE reads, XDF, a headset's text export, or a plain CSV of channels.
    sfreq, unit
        The rate in Hz, and "uV", "mV" or "V". They are used only where the file does not state its
        own.
    stream
        The name of the stream to read, in an XDF file that has several of EEG.

    Returns
    -------
    mne.io.BaseRaw
        The EEG channels, in volts, with the positions that their names imply.

    Examples
    --------
    >>> table = datasets.SimulatedCohort(n_people=1, n_runs=1, n_channels=2).save("eeg")
    >>> read_recording("eeg/sim01_day1_run1.edf").ch_names
    ['C3', 'C4']
    """
    raw = open_recording(Path(path).expanduser(), sfreq, unit, stream=stream)
    for note in remarks(raw).notes:
        warnings.warn(f"{path}: {note}.", stacklevel=2)
    return with_montage(raw)


def open_recording(
    path: Path,
    sfreq: float | None,
    unit: str | None,
    header_only: bool = False,
    stream: str | None = None,
) -> mne.io.BaseRaw:
    """With `header_only`, the samples stay on disk where the format allows."""
    check_file(path)
    if sfreq is not None and not sfreq > 0:
        raise InputError(f"A sampling rate of {sfreq} Hz is not possible. Give one above 0.")
    if path.suffix.lower() in TEXT_SUFFIXES:
        from .text import read_export

        raw = read_export(path, sfreq, unit, header_only)
    elif path.name.lower().endswith(XDF_SUFFIXES):
        from .xdf import read_xdf

        raw = read_xdf(path, sfreq, unit, stream)
    elif path.suffix.lower() in edf.SUFFIXES:
        raw = read_edf(path, unit, header_only)
    else:
        raw = _read_with_mne(path, header_only)
    eegmmidb.name_tasks(raw, path)
    return keep_eeg(raw, str(path))


def _read_with_mne(path: Path, header_only: bool) -> mne.io.BaseRaw:
    with reading(path):
        raw = mne.io.read_raw(path)
        integrity.check_length(raw, path)
        if header_only:
            return raw
        kinds = dict(zip(raw.ch_names, raw.get_channel_types(), strict=True))
        # Neuromag's channel of codes sums up its single lines.
        stimuli = [name for name in ("STI101", "STI 014") if name in kinds][:1]
        stimuli = stimuli or [n for n in kinds if kinds[n] == "stim" or role(n) == "marker"]
        wanted = [*stimuli, *(name for name in kinds if role(name) not in ("", "marker"))]
        beside = dict(zip(wanted, raw.get_data(wanted), strict=True)) if wanted else {}
        keep_eeg(raw, str(path)).load_data()
    return mend(raw, beside)


def check_file(path: Path) -> None:
    """Refuse what is missing, empty, too large or no recording, before any reader sees it."""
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
    elif is_saved_model(path):
        raise InputError(
            f"{path} is a saved authenticator or background, not a recording. To see what it "
            "holds, run `eegauth inspect` on it."
        )


def is_saved_model(path: Path) -> bool:
    if path.name.lower().endswith(RECORDING_SUFFIXES) or not path.is_file():
        return False
    with path.open("rb") as file:  # the first member's name, which shows even in a cut file
        return file.read(40).endswith(b"header.npy")


def keep_eeg(raw: mne.io.BaseRaw, name: str) -> mne.io.BaseRaw:
    """Drop every channel but the EEG, in place, and standardise the names. Takes Epochs too."""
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
            remarks(raw).ignored += others
        if (names := standard_names(eeg)) != eeg:
            raw.rename_channels(dict(zip(eeg, names, strict=True)))
    return raw


def companion_files(path: Path) -> list[Path]:
    """`path` and the files that hold its samples and markers."""
    if path.is_dir():
        return sorted(file for file in path.rglob("*") if file.is_file())
    if path.name.lower().endswith((*TEXT_SUFFIXES, *XDF_SUFFIXES, *edf.SUFFIXES)):
        return [path]
    with reading(path):
        files = [path, *map(Path, mne.io.read_raw(path).filenames)]
    if path.suffix.lower() in (".vhdr", ".ahdr"):
        files += integrity.brainvision_markers(path)
    return [file for file in dict.fromkeys(file.resolve() for file in files) if file.is_file()]


def later_parts(paths: Collection[Path]) -> dict[Path, Path]:
    """Those of `paths` that MNE reads anyway, each with the part of a split FIF that leads to it.

    Only a file's contents tell: `rest-2.fif` may be a recording of its own.
    """
    suspects = {path.resolve(): path for path in paths if _MAY_BE_A_PART.search(path.name)}
    folders = {path.parent for path in suspects.values()}
    parts: dict[Path, Path] = {}
    for path in paths:
        if path.parent in folders and ".fif" in path.name.lower():
            try:
                following = companion_files(path)[1:]
            except InputError:  # reported when it is read
                continue
            parts |= {suspects[file]: path for file in following if file in suspects}
    return parts
