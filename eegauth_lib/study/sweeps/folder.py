"""The folder of a sweep: a study for each value, their table, and a report."""

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ..._utils.files import (
    file_name,
    locked,
    refuse_overwrite,
    scratch_folder,
    to_csv,
    write_text,
    writing,
)
from ...errors import InputError
from ...evaluation import ScoreIndex, compare, index_models
from ...evaluation.bootstrap import COLUMNS, with_adjusted_p
from ..results import (
    DECISIONS,
    FILES,
    FORMAT,
    INFO,
    REPORT,
    SCORES,
    SUMMARY,
    Study,
    check_destination,
    read_manifest,
    read_summary,
    reading,
    replace_files,
)

SWEEP_FORMAT = 1
SWEEP = "sweep.json"
TABLE = "sweep.csv"
DIFFERENCES = "differences.csv"


@dataclass(frozen=True, eq=False)
class Sweep:
    """A finished sweep, as `load_sweep` opens it.

    Parameters
    ----------
    table
        What `sweep` returned.
    differences
        Each later value minus the first. A row has the `model`, `value`, `against` and `measure`,
        the `difference` with its interval `low` to `high`, `p_value`, Holm's `p_adjusted`, and
        `distinguishable`, which says whether that is under 0.05.
    studies
        The folder of each value's study, by the value's text.
    info
        What sweep.json holds. Its `notes` name the values that were left out.

    Examples
    --------
    >>> table = sweep(trials, "enrol_trials", [4, 8], out="sizes", jobs=1)
    >>> load_study(load_sweep("sizes").studies["4"]).info["choice"]["enrol_trials"]
    4
    """

    table: pd.DataFrame
    differences: pd.DataFrame
    studies: dict[str, Path]
    info: dict[str, Any]

    @property
    def setting(self) -> str:
        """The setting that was varied."""
        return self.info["setting"]


def load_sweep(folder: str | os.PathLike[str]) -> Sweep:
    """Open a finished sweep.

    Parameters
    ----------
    folder
        What `sweep` was given as `out`.

    Examples
    --------
    >>> table = sweep(trials, "enrol_trials", [4, 8], out="sizes", jobs=1)
    >>> load_sweep("sizes").setting
    'enrol_trials'
    """
    folder = Path(folder).expanduser()
    if not is_sweep(folder):
        raise InputError(f"{folder} is not a sweep: it has no {SWEEP}.")
    info = read_manifest(folder / SWEEP, SWEEP_FORMAT)
    if not info.get("finished"):
        raise InputError(f"The sweep in {folder} was interrupted. Run it again, and it resumes.")
    with reading(folder):
        entries = info["studies"]
        studies = {str(each["value"]): folder / Path(each["folder"]).name for each in entries}
        models = [model for each in entries for model in each["models"]]
        values = [each["value"] for each in entries for _ in each["models"]]
    table = read_summary(folder / TABLE, models)
    differences = read_summary(folder / DIFFERENCES, models)
    with reading(folder):
        table["value"] = value_column(values)
        differences = with_adjusted_p(differences)  # release 0.2 judged them unadjusted
    return Sweep(table, differences, studies, info)


def is_sweep(folder: Path) -> bool:
    return (folder / SWEEP).is_file()


def value_column(values: list[Any]) -> pd.Series:
    """Values keep their own types, so that 1 beside 2.5 still reads as 1."""
    return pd.Series(values, dtype=object if len(set(map(type, values))) > 1 else None)


@contextmanager
def claimed(path: Path) -> Iterator[None]:
    """Hold a sweep's folder, or a new one, against every other sweep."""
    if not is_sweep(path):
        if (path / INFO).exists():
            raise InputError(f"{path} holds a study. Choose another folder for the sweep.")
        check_destination(path)
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(path / f".{SWEEP}", wait=False))
        except TimeoutError:
            raise InputError(
                f"Another sweep is running in {path}. Wait for it, or choose another folder."
            ) from None
        yield


class SweepFolder:
    """Each study is saved as it ends, with a key of all that decided it, so a sweep can resume.

    `key` is the whole sweep's, and `keys` has each study's, by the text of its value. Only the
    studies of the values in `reusable` may be taken from the folder.
    """

    def __init__(
        self,
        path: Path,
        setting: str,
        key: str,
        keys: dict[str, str],
        reusable: set[str],
        overwrite: bool,
    ) -> None:
        self.path = path
        self.setting = setting
        self.keys = keys
        self.info = {"format": SWEEP_FORMAT, "setting": setting, "key": key, "finished": False}
        self.places = {label: path / _folder_name(setting, label) for label in keys}
        self.entries: list[dict[str, Any]] = []
        self.first: dict[str, ScoreIndex] = {}
        self.differences: list[dict[str, Any]] = []
        self.resumed: set[str] = set()

        earlier = read_manifest(path / SWEEP, SWEEP_FORMAT) if is_sweep(path) else self.info
        is_another = earlier.get("key") != key
        for label, place in self.places.items():
            if _mark(place).get("key") != keys[label]:
                is_another |= (place / INFO).exists()
            elif label in reusable and (place / SUMMARY).exists():
                self.resumed.add(label)
        if is_another:
            refuse_overwrite(path, overwrite, "holds a sweep of other recordings, settings or code")
        self.outdated = set()
        if overwrite:
            self.outdated = _study_folders(path, earlier) - set(map(self.places.get, self.resumed))

    def add(self, value: Any, study: Study) -> None:
        """Save a study unless it came from here, and compare it with the first."""
        label = str(value)
        place = self.places[label]
        if label not in self.resumed:
            self._clear()
            study.info["sweep"] = {"setting": self.setting, "value": label, "key": self.keys[label]}
            # Moved in file by file, since the folder may hold the user's files and no study.
            with scratch_folder(self.path) as scratch:
                study.save(scratch, report=False)
                with writing(place):
                    _delete_study(place)
                    place.mkdir(exist_ok=True)
                    replace_files(scratch, place, (INFO, SCORES, DECISIONS, SUMMARY))

        plain = value if isinstance(value, int | float) else label
        models = study.summary["model"].tolist()
        self.entries.append({"value": plain, "folder": place.name, "models": models})
        indexes = index_models(study.scores)
        if not self.first:
            self.first = indexes
            self.seed = study.info["seed"]
            return
        against = str(self.entries[0]["value"])
        for model in filter(self.first.get, indexes):
            pair = compare({label: indexes[model], against: self.first[model]}, seed=self.seed)
            self.differences += pair.assign(model=model).to_dict("records")

    def result(self, table: pd.DataFrame, facts: dict[str, Any]) -> Sweep:
        """The sweep as `load_sweep` will open it, with further `facts` for sweep.json."""
        pairs = pd.DataFrame(self.differences, columns=["model", *COLUMNS])
        pairs = with_adjusted_p(pairs).rename(columns={"first": "value", "second": "against"})
        studies = {str(each["value"]): self.path / each["folder"] for each in self.entries}
        info = self.info | {"finished": True, "studies": self.entries} | facts
        return Sweep(table, pairs, studies, info)

    def finish(self, sweep: Sweep, report: str) -> None:
        self._clear()
        write_text(self.path / TABLE, to_csv(sweep.table))
        write_text(self.path / DIFFERENCES, to_csv(sweep.differences))
        write_text(self.path / REPORT, report)
        write_text(self.path / SWEEP, json.dumps(sweep.info, indent=2))

    def _clear(self) -> None:
        """The earlier results go only once there is a new one, so an early failure costs none."""
        for name in (TABLE, DIFFERENCES, REPORT):
            (self.path / name).unlink(missing_ok=True)
        while self.outdated:
            _delete_study(self.outdated.pop())
        write_text(self.path / SWEEP, json.dumps(self.info))


def _folder_name(setting: str, label: str) -> str:
    return file_name(f"{setting.replace('_', '-')}-{label}")


def _mark(folder: Path) -> dict[str, str]:
    """The `setting`, `value` and `key` of a sweep's study. Empty for anything else."""
    with suppress(InputError):
        return read_manifest(folder / INFO, FORMAT).get("sweep", {})
    return {}


def _study_folders(path: Path, info: dict[str, Any]) -> set[Path]:
    """All that sweeps wrote here, listed or not. A copy under another name is the user's."""
    names = {entry["folder"] for entry in info.get("studies", ())}
    marks = filter(None, map(_mark, path.iterdir()))
    names |= {_folder_name(mark["setting"], mark["value"]) for mark in marks}
    return {folder for folder in path.iterdir() if folder.name in names}


def _delete_study(folder: Path) -> None:
    """The user's own files stay, and so does whatever a link points to."""
    if folder.is_symlink():
        folder.unlink()
    for name in FILES:
        (folder / name).unlink(missing_ok=True)
    with suppress(OSError):
        folder.rmdir()
