"""PhysioNet's EEG Motor Movement/Imagery Dataset (Schalk et al., 2004): its files and cues."""

import os
import re
from collections.abc import Collection, Sequence
from importlib.resources import files
from itertools import chain, product
from pathlib import Path

import mne

from ...errors import InputError

SUBJECTS = range(1, 110)
RUNS = range(1, 15)
PAPER_RUNS = (3, 7, 11)

#: What the cues T1 and T2 mean. The four tasks repeat, in this order, through runs 3 to 14.
TASKS = (
    ("left fist", "right fist"),
    ("imagined left fist", "imagined right fist"),
    ("both fists", "both feet"),
    ("imagined both fists", "imagined both feet"),
)
REST_TASKS = {1: "rest, eyes open", 2: "rest, eyes closed"}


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
    import pooch
    from mne.datasets import eegbci
    from tqdm import tqdm

    if set(subjects).difference(SUBJECTS) or set(runs).difference(RUNS):
        raise InputError("PhysioNet has subjects 1 to 109 and runs 1 to 14. Choose among those.")
    base_url = base_url or os.getenv("EEGAUTH_PHYSIONET_URL")
    options: dict[str, object] = {"path": folder, "update_path": False, "verbose": "error"}
    if base_url:
        options["base_url"] = base_url.rstrip("/") + "/"
    checksums = " ".join((files("mne") / "data/eegbci_checksums.txt").read_text().split())
    pooch.get_logger().setLevel("WARNING")  # it would print a line for each file, through the bar

    paths = []
    for person, run in tqdm(list(product(subjects, runs)), "PhysioNet", unit="file", delay=1):
        name = f"S{person:03}R{run:02}.edf"
        try:
            (path,) = eegbci.load_data(person, run, **options)
            if f"{name} {pooch.file_hash(path)}" not in checksums:  # MNE trusts any file it finds
                eegbci.load_data(person, run, force_update=True, **options)
        except (OSError, ValueError) as error:  # pooch raises ValueError for a wrong checksum
            raise InputError(
                f"Could not download {name} from {base_url or 'PhysioNet'}: {str(error)[:400]}\n"
                "Check the connection and run this again; finished files are kept. To work "
                "offline, give the folder of a local copy (with S001/S001R03.edf and so on) "
                "instead of 'physionet'."
            ) from error
        paths.append(Path(path))
    return paths


def person_and_run(path: Path) -> tuple[str, int]:
    """`S001R03.edf` gives ("S001", 3), and a file of another dataset ("", 0)."""
    match = re.fullmatch(r"(S\d{3})R(0[1-9]|1[0-4])(?!\d).*\.EDF", path.name.upper())
    return (match[1], int(match[2])) if match else ("", 0)


def name_tasks(raw: mne.io.BaseRaw, path: Path) -> None:
    """Replace T0, T1 and T2 with what they mean in this run."""
    _, run = person_and_run(path)
    meanings = {"T0": "rest"} if run else {}
    if run >= 3:
        meanings["T1"], meanings["T2"] = TASKS[(run - 3) % len(TASKS)]
    own = raw.annotations
    own.rename({code: meanings[code] for code in meanings.keys() & set(own.description)})


def cue_names(annotations: Collection[str]) -> set[str]:
    """The dataset's cues among `annotations`. A renamed file no longer says what T1 and T2 mean."""
    codes = ("T1", "T2") if "T0" in annotations else ()
    return set(chain(codes, *TASKS)).intersection(annotations)
