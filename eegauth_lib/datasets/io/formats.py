"""One file to an MNE Raw: EEG channels only, with standard names, in volts, unfiltered."""

import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import mne

from ...constants import MAX_CHANNELS, MAX_FILE_BYTES, MAX_SFREQ
from ...errors import InputError, some
from . import edf
from .channels import eeg_names, role, standard_name, standard_names, with_montage
from .dropouts import mend, remarks
from .eegmmidb import name_tasks
from .integrity import brainvision_markers, check_brainvision, damaged, reading

TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
XDF_SUFFIXES = (".xdf", ".xdfz", ".xdf.gz")
#: Formats that always keep a recording in several files.
SPLIT_SUFFIXES = (".vhdr", ".ahdr", ".mff", ".cdt", ".lay")
_SINGLE_SUFFIXES = TEXT_SUFFIXES + XDF_SUFFIXES + edf.SUFFIXES
#: The files that stand for a recording in a folder. A table may name anything that MNE reads.
RECORDING_SUFFIXES = (
    *_SINGLE_SUFFIXES,
    *SPLIT_SUFFIXES,
    *(".gdf", ".fif", ".fif.gz", ".set", ".cnt", ".nedf", ".nxe"),
)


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
    if has_suffix(path, TEXT_SUFFIXES):
        from .text import read_export

        raw = read_export(path, sfreq, unit, header_only)
    elif has_suffix(path, XDF_SUFFIXES):
        from .xdf import read_xdf

        raw = read_xdf(path, sfreq, unit, stream)
    elif has_suffix(path, edf.SUFFIXES):
        raw = edf.read_edf(path, unit, header_only)
        name_tasks(raw, path)
    else:
        raw = _read_with_mne(path, header_only)
    return keep_eeg(raw, path)


def has_suffix(path: Path, suffixes: str | tuple[str, ...]) -> bool:
    return path.name.lower().endswith(suffixes)


def check_file(path: Path) -> None:
    """Refuse what is missing, empty, too large or no recording, before any reader sees it."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    size = path.stat().st_size
    if path.is_dir():
        if not has_suffix(path, (".mff", ".ds", ".mefd")):
            raise InputError(f"{path} is a folder. Name one recording in it.")
    elif not size:
        raise InputError(f"{path} is empty. Copy or export it again.")
    elif size > MAX_FILE_BYTES:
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
    if has_suffix(path, RECORDING_SUFFIXES) or not path.is_file():
        return False
    with path.open("rb") as file:  # the first member's name, which shows even in a cut file
        return file.read(40).endswith(b"header.npy")


def keep_eeg(raw: mne.io.BaseRaw, name: str | Path) -> mne.io.BaseRaw:
    """Drop every channel but the EEG, in place, and standardise the names. Takes Epochs too."""
    eeg = eeg_names(_of_type(raw, "eeg"))
    sfreq = raw.info["sfreq"]
    if not eeg:
        raise InputError(
            f"{name} has no EEG channel, only {some(raw.ch_names)}. Export the raw EEG."
        )
    if len(eeg) > MAX_CHANNELS or not 0 < sfreq <= MAX_SFREQ:
        raise InputError(
            f"{name} has {len(eeg):,} channels at {sfreq:g} Hz, and the limits are "
            f"{MAX_CHANNELS:,} and {MAX_SFREQ:g} Hz. Check the file's header, or export less."
        )
    with mne.use_log_level("error"):
        if others := [channel for channel in raw.ch_names if channel not in eeg]:
            raw.drop_channels(others)
            remarks(raw).ignored += others
        if list(map(standard_name, eeg)) != eeg:  # MNE is slow to find that nothing changes
            raw.rename_channels(standard_names(eeg))
    return raw


def companion_files(path: Path) -> list[Path]:
    """`path` and the files that hold its samples and markers."""
    if path.is_dir():
        return sorted(filter(Path.is_file, path.rglob("*")))
    if has_suffix(path, _SINGLE_SUFFIXES):
        return [path]
    with reading(path):
        files = [path, *mne.io.read_raw(path).filenames]
    if has_suffix(path, (".vhdr", ".ahdr")):
        files += brainvision_markers(path)
    return list(filter(Path.is_file, dict.fromkeys(Path(file).resolve() for file in files)))


def later_parts(paths: Iterable[Path]) -> set[Path]:
    """Those of `paths` that MNE reads anyway, as they continue a split FIF file.

    Only a file's contents tell: `rest-2.fif` may be a recording of its own.
    """
    fifs = [path for path in paths if ".fif" in path.name.lower()]
    folders = {path.parent for path in fifs if re.search(r"(?i)-\d+\.fif|split-\d", path.name)}
    parts = set()
    for path in fifs:
        if path.parent in folders:
            with suppress(InputError):  # reported when it is read
                parts.update(companion_files(path)[1:])
    return {path for path in fifs if path.resolve() in parts}


def _read_with_mne(path: Path, header_only: bool) -> mne.io.BaseRaw:
    with reading(path):
        raw = mne.io.read_raw(path)
        if raw.n_times < 2:
            raise damaged(path, "it has no samples")
        if has_suffix(path, ".vhdr"):
            check_brainvision(raw, path)
        raw.get_data(start=raw.n_times - 1)  # fails now, if the last sample is missing
        if header_only:
            return raw
        # Neuromag's channel of codes sums up its single lines.
        summed = [name for name in ("STI101", "STI 014") if name in raw.ch_names][:1]
        stimuli = summed or _of_type(raw, "stim") + [n for n in raw.ch_names if role(n) == "marker"]
        wanted = [n for n in raw.ch_names if n in stimuli or role(n) not in (None, "marker")]
        beside = dict(zip(wanted, raw.get_data(wanted), strict=True)) if wanted else {}
        keep_eeg(raw, path).load_data()
    return mend(raw, beside)


def _of_type(raw: mne.io.BaseRaw, kind: str) -> list[str]:
    types = zip(raw.ch_names, raw.get_channel_types(), strict=True)
    return [name for name, own in types if own == kind]
