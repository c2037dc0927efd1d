"""What can be opened: the studies and score files that the dashboard was started on."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from importlib.resources import files
from pathlib import Path

import pandas as pd
import pyarrow as pa

from eegauth_lib import InputError, Study, load_study
from eegauth_lib.evaluation.score_files import MAX_ROWS, read_scores
from eegauth_lib.study.folder import INFO, SCORES

EXAMPLE = Path(str(files("eegauth_data") / "example"))
EXAMPLE_NOTE = (
    "The defaults were developed on these people. Data: Schalk et al., PhysioNet, ODC-By 1.0."
)
#: In a folder, these are offered as score files. bob names its files like `scores-dev`.
SCORE_PATTERNS = ("*.csv", "*.tsv", "*.txt", "*.parquet", "scores-*")
#: What a study's scores.parquet says of itself.
FACTS = {"description": str, "simulated": bool, "seed": int, "trial_seconds": float}
#: Loaded sources are shared by all browser tabs, and this many stay in memory.
SOURCES_KEPT = 6

Openable = str | os.PathLike[str] | Study


@dataclass(frozen=True, eq=False)
class Source:
    """A score table, never changed, and what is known of its origin."""

    scores: pd.DataFrame
    description: str
    notes: Sequence[str] = ()
    simulated: bool = False
    seed: int = 0
    trial_seconds: float | None = None
    summary: pd.DataFrame | None = None  # only a study has one
    results: dict = field(default_factory=dict)  # filled by `results.result_of`

    @classmethod
    def from_study(cls, study: Study) -> "Source":
        known = {key: study.info[key] for key in ("notes", "simulated", "seed", "trial_seconds")}
        return cls(study.scores, study.describe(), summary=study.summary, **known)

    @classmethod
    def from_file(cls, file: Path | bytes, name: str, max_rows: int = MAX_ROWS) -> "Source":
        scores = read_scores(file, name, max_rows)
        known, scores.attrs = scores.attrs, {}
        description = (
            f"{len(scores):,} scores of {len(scores['claimed'].cat.categories):,} people from "
            f"{name}. The file does not say what lay between enrolment and probe."
        )
        facts = {key: known[key] for key, kind in FACTS.items() if isinstance(known.get(key), kind)}
        facts.setdefault("description", description)
        return cls(scores, notes=known["notes"], **facts)

    @cached_property
    def models(self) -> list[str]:
        return [str(model) for model in self.scores["model"].unique()]


class Catalogue:
    """Sources by name. A visitor picks a name, and never gives a path."""

    def __init__(self, given: Sequence[Openable] = ()) -> None:
        self._entries: dict[str, Path | Source] = {}
        for item in given or [EXAMPLE]:
            if isinstance(item, Study):
                self.add("study", Source.from_study(item))
                continue
            for path in _contents(Path(os.path.abspath(Path(item).expanduser()))):
                self.add(path.name, path)

    @property
    def names(self) -> list[str]:
        return list(self._entries)

    def add(self, name: str, entry: Path | Source) -> str:
        """Returns the name that the entry got, which is numbered if `name` was taken."""
        unique, number = name, 1
        while unique in self._entries:
            number += 1
            unique = f"{name} ({number})"
        self._entries[unique] = entry
        return unique

    def remove(self, name: str) -> None:
        del self._entries[name]

    def open(self, name: str) -> Source:
        entry = self._entries[name]
        if isinstance(entry, Source):
            return entry
        try:
            return _load(entry, entry.stat().st_mtime_ns)
        except OSError as error:
            raise InputError(f"{name} cannot be read: {error.strerror}. Check its path.") from None


def _contents(path: Path) -> list[Path]:
    """The path itself, or a folder's studies and score files, without links that lead out of it."""
    if path.name in (INFO, SCORES) and (path.parent / INFO).is_file():
        return [path.parent]
    if not path.is_dir() or (path / INFO).is_file():
        return [path]
    studies = sorted(info.parent for info in path.glob(f"*/{INFO}"))
    tables = {file for pattern in SCORE_PATTERNS for file in path.glob(pattern) if file.is_file()}
    inside = [
        entry
        for entry in (*studies, *sorted(tables))
        if not entry.name.startswith(".")
        and all(
            part.resolve().is_relative_to(path.resolve())
            for part in (entry, entry / INFO, entry / SCORES)
        )
    ]
    return inside or [path]


@lru_cache(SOURCES_KEPT)
def _load(path: Path, _modified: int) -> Source:
    source = (
        Source.from_study(load_study(path)) if path.is_dir() else Source.from_file(path, path.name)
    )
    pa.default_memory_pool().release_unused()  # Arrow would hold on to as much again as the table
    if path == EXAMPLE:
        return replace(source, description=f"Example study: {source.description} {EXAMPLE_NOTE}")
    return source
