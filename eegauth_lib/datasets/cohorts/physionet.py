"""Download PhysioNet's EEG Motor Movement/Imagery Dataset through MNE."""

import os
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from itertools import product
from pathlib import Path

import pooch
from mne.datasets import eegbci
from tqdm import tqdm

from ...errors import InputError
from ..ordering import Choice, chosen_numbers
from .folders import single_recording
from .recording import FileRecording

N_SUBJECTS, N_RUNS = 109, 14
PAPER_RUNS = (3, 7, 11)


def physionet_recordings(
    subjects: Choice, runs: Choice, max_people: int | None
) -> list[FileRecording]:
    """By default, the paper's runs of everyone."""
    people = chosen_numbers(subjects, "subjects") or range(1, N_SUBJECTS + 1)
    paths = download_physionet(people[:max_people], chosen_numbers(runs, "runs") or PAPER_RUNS)
    return [single_recording(path, _name(path)) for path in paths]


def download_physionet(
    subjects: Sequence[int],
    runs: Sequence[int] = PAPER_RUNS,
    folder: str | Path | None = None,
    base_url: str | None = None,
) -> list[Path]:
    """Fetch files of PhysioNet's EEG Motor Movement/Imagery Dataset, if missing or damaged.

    Parameters
    ----------
    subjects
        Numbers from 1 to 109.
    runs
        Numbers from 1 to 14. By default the paper's: 3, 7 and 11.
    folder
        Where the files are kept. By default MNE's folder, `~/mne_data`.
    base_url
        A mirror. By default `EEGAUTH_PHYSIONET_URL`, if set, or else PhysioNet.

    Returns
    -------
    list of Path
        All the EDF files, fetched now or before: each subject's runs in turn.

    Examples
    --------
    >>> paths = datasets.download_physionet([1, 2], runs=[3, 7])  # doctest: +SKIP
    >>> datasets.download_physionet([])
    []
    """
    if not all(1 <= n <= N_SUBJECTS for n in subjects) or not all(1 <= n <= N_RUNS for n in runs):
        raise InputError(
            f"PhysioNet has subjects 1 to {N_SUBJECTS} and runs 1 to {N_RUNS}. Choose among those."
        )
    base_url = base_url or os.environ.get("EEGAUTH_PHYSIONET_URL")
    options: dict[str, object] = {"path": folder, "update_path": False, "verbose": "error"}
    if base_url:
        options["base_url"] = base_url.rstrip("/") + "/"
    pooch.get_logger().setLevel("WARNING")  # it would print a line for each file, through the bar
    wanted = list(product(subjects, runs))
    with tqdm(wanted, "PhysioNet", unit="file", delay=1) as progress:
        return [_fetch(person, run, options) for person, run in progress]


def _fetch(person: int, run: int, options: dict[str, object]) -> Path:
    try:
        (path,) = eegbci.load_data(person, run, **options)
        if pooch.file_hash(path) != _checksums()[_name(path)]:  # MNE trusts any file that exists
            (path,) = eegbci.load_data(person, run, force_update=True, **options)
    except (OSError, ValueError) as error:  # pooch raises ValueError for a wrong checksum
        raise InputError(
            f"Could not download S{person:03}R{run:02}.edf from "
            f"{options.get('base_url', 'PhysioNet')}: {' '.join(str(error).split())[:400]}\n"
            "Check the connection and run this again; finished files are kept. To work offline, "
            "give the folder of a local copy (with S001/S001R03.edf and so on) instead of "
            "'physionet'."
        ) from error
    return Path(path)


def _name(path: Path) -> str:
    return f"{path.parent.name}/{path.name}"


@cache
def _checksums() -> dict[str, str]:
    words = files("mne").joinpath("data", "eegbci_checksums.txt").read_text().split()
    return dict(zip(words[::2], words[1::2], strict=True))
