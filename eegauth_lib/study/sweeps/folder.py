"""The folder of a sweep: a study for each value, their table, and a report."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..._utils.cache import LIBRARY, code_digest, digest
from ..._utils.files import file_name, locked, scratch_folder, to_csv, write_text, writing
from ...errors import InputError
from ...evaluation import compare, index_models
from ...evaluation.bootstrap import COLUMNS, with_adjusted_p
from ..results import (
    DECISIONS,
    INFO,
    REPORT,
    SCORES,
    SUMMARY,
    Study,
    check_destination,
    load_study,
    read_summary,
)

if TYPE_CHECKING:
    from ...preprocessing import Cohort, Trials
    from ..settings import Settings
    from .variations import Point

SWEEP_FORMAT = 1
SWEEP, TABLE, DIFFERENCES = "sweep.json", "sweep.csv", "differences.csv"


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
    """Each study is saved as it ends, with a key of all that decided it, so a sweep can resume."""

    def __init__(
        self,
        path: Path,
        setting: str,
        points: Sequence["Point"],
        source: "Cohort | Trials",
        settings: "Settings",
        overwrite: bool,
    ) -> None:
        self.path = path
        self.setting = setting
        self.points = points
        self.source = source
        self.key = digest(source.identity, setting, settings.identity, code_digest(LIBRARY))
        self.keys = {
            p: digest(self.key, str(p.value), p.shared, p.settings.identity) for p in points
        }
        earlier = _read_info(path) if is_sweep(path) else {"key": self.key}
        stale = [p for p in points if (self._place(p) / INFO).exists() and not self._holds(p)]
        if (stale or earlier.get("key") != self.key) and not overwrite:
            raise InputError(
                f"{path} holds a sweep of other recordings, settings or code. Choose another "
                "folder, or replace it with --overwrite (overwrite=True from Python)."
            )
        kept = {self._place(point) for point in points if self.can_resume(point)}
        self.outdated = _study_folders(path, earlier) - kept if overwrite else set()

    def can_resume(self, point: "Point") -> bool:
        is_whole = (self._place(point) / SUMMARY).exists()
        return is_whole and self._holds(point) and point.settings.is_built_in

    def summary(self, point: "Point") -> pd.DataFrame:
        return load_study(self._place(point)).summary

    def add(self, point: "Point", study: Study) -> None:
        self._begin()
        mark = {"setting": self.setting, "value": str(point.value), "key": self.keys[point]}
        marked = replace(study, info=study.info | {"sweep": mark})
        place = self._place(point)
        # Moved in file by file, since the folder may hold the user's files and no study.
        with scratch_folder(self.path) as scratch:
            marked.save(scratch / "study", report=False)
            with writing(place):
                _delete_study(place)
                place.mkdir(exist_ok=True)
                for name in (INFO, SCORES, DECISIONS, SUMMARY):  # INFO marks them as this sweep's
                    if (staged := scratch / "study" / name).exists():
                        staged.replace(place / name)

    def finish(self, table: pd.DataFrame, notes: list[str]) -> None:
        from ...plots.signals import scalp_places
        from .report import render_sweep_report

        self._begin()
        models = table.groupby(table["value"].astype(str))["model"].agg(list)
        points = [point for point in self.points if str(point.value) in models]
        studies = {str(point.value): self._place(point) for point in points}
        entries = [
            {
                "value": _plain(p.value),
                "folder": self._place(p).name,
                "models": models[str(p.value)],
            }
            for p in points
        ]
        info: dict[str, Any] = {"finished": True, "studies": entries, "notes": notes}
        if self.setting == "channels":  # so that drawing the map needs no MNE
            channels = self.source.preprocessing.ch_names
            places = pd.DataFrame(scalp_places(channels), channels).round(4)
            info["places"] = None if places.isna().any(axis=None) else places.T.to_dict("list")
        differences = _differences(studies)
        write_text(self.path / TABLE, to_csv(table))
        write_text(self.path / DIFFERENCES, to_csv(differences))
        done = Sweep(table, differences, studies, info | {"setting": self.setting})
        write_text(self.path / REPORT, render_sweep_report(done))
        self._write_info(info)

    def _begin(self) -> None:
        """The earlier results go only now, so a sweep that fails before its first keeps them."""
        for name in (TABLE, DIFFERENCES, REPORT):
            (self.path / name).unlink(missing_ok=True)
        while self.outdated:
            _delete_study(self.outdated.pop())
        self._write_info({"finished": False})

    def _write_info(self, info: dict[str, Any]) -> None:
        facts = {"format": SWEEP_FORMAT, "setting": self.setting, "key": self.key}
        write_text(self.path / SWEEP, json.dumps(facts | info, indent=2))

    def _holds(self, point: "Point") -> bool:
        return _mark(self._place(point)).get("key") == self.keys[point]

    def _place(self, point: "Point") -> Path:
        return self.path / _folder_name(self.setting, point.value)


def _folder_name(setting: str, value: Any) -> str:
    return file_name(f"{setting.replace('_', '-')}-{value}")


def _mark(folder: Path) -> dict[str, str]:
    """The `setting`, `value` and `key` of a sweep's study. Empty for anything else."""
    try:
        return json.loads((folder / INFO).read_bytes())["sweep"]
    except (OSError, ValueError, KeyError, TypeError):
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
    for name in (SCORES, DECISIONS, SUMMARY, REPORT, INFO):
        (folder / name).unlink(missing_ok=True)
    with suppress(OSError):
        folder.rmdir()


def joined(setting: str, summaries: Sequence[tuple[Any, pd.DataFrame]]) -> pd.DataFrame:
    """The sweep's table, from each value and its study's summary."""
    table = pd.concat([summary for _, summary in summaries], ignore_index=True)
    table.insert(0, "value", _column([value for value, rows in summaries for _ in rows.index]))
    table.insert(0, "setting", setting)
    return table


def is_sweep(folder: Path) -> bool:
    return (folder / SWEEP).is_file()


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
    info = _read_info(folder)
    if not info.get("finished"):
        raise InputError(f"The sweep in {folder} was interrupted. Run it again, and it resumes.")
    try:
        entries = info["studies"]
        studies = {str(each["value"]): folder / Path(each["folder"]).name for each in entries}
        models = [model for each in entries for model in each["models"]]
        table = read_summary(folder / TABLE, models)
        table["value"] = _column([each["value"] for each in entries for _ in each["models"]])
        differences = read_summary(folder / DIFFERENCES, models).astype({"value": str})
        differences = with_adjusted_p(differences)  # release 0.2 judged them unadjusted
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"The sweep in {folder} is damaged ({error}). Run it again.") from error
    return Sweep(table, differences, studies, info)


def _read_info(folder: Path) -> dict[str, Any]:
    try:
        info = json.loads((folder / SWEEP).read_bytes())
        is_later = info["format"] > SWEEP_FORMAT
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder / SWEEP} is damaged ({error}). Restore it.") from error
    if is_later:
        raise InputError(f"{folder} is a sweep from a later release. Upgrade eegauth to open it.")
    return info


def _differences(studies: dict[str, Path]) -> pd.DataFrame:
    """Each later value minus the first, on the same resamples of people."""
    (first, place), *others = studies.items()
    study = load_study(place)
    reference = index_models(study.scores)
    parts = []
    for value, place in others:
        for model, index in index_models(load_study(place).scores).items():
            if model in reference:
                pair = compare({value: index, first: reference[model]}, seed=study.info["seed"])
                parts.append(pair.assign(model=model))
    table = (
        pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=[*COLUMNS, "model"])
    )
    table = with_adjusted_p(table).rename(columns={"first": "value", "second": "against"})
    return table[["model", *table.columns.drop("model")]]


def _column(values: list[Any]) -> pd.Series:
    """Values keep their own types, so that 1 beside 2.5 still reads as 1."""
    return pd.Series(values, dtype=object if len(set(map(type, values))) > 1 else None)


def _plain(value: Any) -> Any:
    return value if isinstance(value, str | int | float) else str(value)
