"""What can be opened: the studies and score files that the dashboard was started on."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from importlib.resources import files
from pathlib import Path

import pandas as pd
import pyarrow as pa

from eegauth_lib import InputError, Study, load_study
from eegauth_lib.evaluation.fusion import POOLED
from eegauth_lib.evaluation.score_files import (
    FACTS,
    MAX_ROWS,
    flip,
    is_half_of_a_pair,
    partners_of,
    read_scores,
)
from eegauth_lib.study.results import INFO, SCORES, SUMMARY
from eegauth_lib.study.sweeps.folder import SWEEP, TABLE, Sweep, is_sweep, load_sweep

EXAMPLE = Path(str(files("eegauth_data") / "example"))
EXAMPLE_SWEEPS = EXAMPLE.with_name("sweeps")
EXAMPLE_NOTE = (
    "The defaults were developed on these people. Data: Schalk et al., PhysioNet, ODC-By 1.0."
)
#: In a folder, these are offered as score files. bob names its files like `scores-dev`.
SCORE_PATTERNS = ("*.csv", "*.tsv", "*.txt", "*.parquet", "scores-*")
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
    protocol: str | None = None
    passwords: dict[str, str] | None = None
    holds_distances: bool | None = None  # None where only the scores can tell
    summary: pd.DataFrame | None = None  # only a study has one
    decisions: pd.DataFrame = field(default_factory=pd.DataFrame)  # as in `Study`
    results: dict = field(default_factory=dict)  # filled by `results.result_of`

    @classmethod
    def from_study(cls, study: Study) -> "Source":
        known = {key: study.info[key] for key in ("notes", *FACTS) if key in study.info}
        return cls(
            study.scores,
            study.describe(),
            holds_distances=False,
            summary=study.summary,
            decisions=study.decisions,
            **known,
        )

    @classmethod
    def from_file(
        cls,
        file: Path | bytes,
        name: str,
        max_rows: int = MAX_ROWS,
        beside: Mapping[str, bytes] | None = None,
    ) -> "Source":
        scores = read_scores(file, name, max_rows, beside)
        facts, scores.attrs = scores.attrs, {}
        layout = facts.pop("format")
        whose = (
            f" of {len(scores['claimed'].cat.categories):,} people" if "claimed" in scores else ""
        )
        facts.setdefault(
            "description",
            f"{len(scores):,} scores{whose} from {name}, read as {layout}. The file does not say "
            "what lay between enrolment and probe.",
        )
        if facts.get("holds_distances"):  # as the file has them, so that the page can undo it
            scores = flip(scores)
        return cls(scores, **facts)

    @property
    def is_study(self) -> bool:
        return self.summary is not None

    @property
    def own_rule(self) -> str:
        return POOLED if len(self.decisions) else "mean"

    @cached_property
    def models(self) -> list[str]:
        return [str(model) for model in self.scores["model"].unique()]


class Catalogue:
    """Sources by name. A visitor picks a name, and never gives a path."""

    def __init__(self, given: Sequence[Openable | Source] = ()) -> None:
        self.entries: dict[str, Path | Source] = {}
        self.sweeps: dict[str, Path] = {}
        self.sweep_of: dict[str, str] = {}  # for each entry that is a study of a sweep
        for item in given or [EXAMPLE, EXAMPLE_SWEEPS]:
            if isinstance(item, Study):
                item = Source.from_study(item)
            if isinstance(item, Source):
                self.add("study", item)
                continue
            for path in _contents(Path(os.path.abspath(Path(item).expanduser()))):
                if is_sweep(path):
                    self._add_sweep(path)
                elif not self._has_partner_of(path):
                    self.add(path.name, path)
        if not self.entries:  # a sweep with no study yet, which says so when it is opened
            self.add(path.name, path)

    @property
    def names(self) -> list[str]:
        return list(self.entries)

    def add(self, name: str, entry: Path | Source) -> str:
        """Returns the name that the entry got, which is numbered if `name` was taken."""
        return _add(self.entries, name, entry)

    def open(self, name: str) -> Source:
        entry = self.entries[name]
        if isinstance(entry, Source):
            return entry
        try:
            return _load(entry, entry.stat().st_mtime_ns)
        except OSError as error:
            raise InputError(f"{name} cannot be read: {error.strerror}. Check its path.") from None

    def open_sweep(self, name: str) -> Sweep:
        path = self.sweeps[name]
        return _load_sweep(path, (path / SWEEP).stat().st_mtime_ns)

    def comparable(self, name: str) -> list[str]:
        """The other sources, without the studies of other sweeps."""
        own = None, self.sweep_of.get(name)
        return [other for other in self.names if other != name and self.sweep_of.get(other) in own]

    def _add_sweep(self, path: Path) -> None:
        name = _add(self.sweeps, path.name, path)
        try:
            studies = self.open_sweep(name).studies
        except InputError:  # its view says why
            studies = {study.name: study for study in _folders_with(INFO, path)}
        for value, study in studies.items():
            if _lies_within(study, path):
                self.sweep_of[self.add(study_name(name, value), study)] = name

    def _has_partner_of(self, path: Path) -> bool:
        """A pair of files is one source."""
        entries = self.entries.values()
        beside = {e.name: e for e in entries if isinstance(e, Path) and e.parent == path.parent}
        return bool(partners_of(path.name, beside)) and is_half_of_a_pair(path, path.name)


def study_name(sweep: str, value: str) -> str:
    return f"{sweep}: {value}"


def _add(entries: dict, name: str, entry: object) -> str:
    unique, number = name, 1
    while unique in entries:
        number += 1
        unique = f"{name} ({number})"
    entries[unique] = entry
    return unique


def _folders_with(file: str, parent: Path) -> list[Path]:
    return sorted(found.parent for found in parent.glob(f"*/{file}"))


def _lies_within(entry: Path, folder: Path) -> bool:
    parts = entry, *(entry / name for name in (INFO, SCORES, SUMMARY, SWEEP, TABLE))
    return all(part.resolve().is_relative_to(folder.resolve()) for part in parts)


def _contents(path: Path) -> list[Path]:
    """The path itself, or a folder's studies, sweeps and score files, but no link out of it."""
    if path.name in (INFO, SCORES) and (path.parent / INFO).is_file():
        return [path.parent]
    if not path.is_dir() or (path / INFO).is_file() or is_sweep(path):
        return [path]
    tables = {file for pattern in SCORE_PATTERNS for file in path.glob(pattern) if file.is_file()}
    found = _folders_with(INFO, path) + _folders_with(SWEEP, path) + sorted(tables)
    inside = [each for each in found if not each.name.startswith(".") and _lies_within(each, path)]
    return inside or [path]


@lru_cache(32)
def _load_sweep(path: Path, _modified: int) -> Sweep:
    return load_sweep(path)


@lru_cache(SOURCES_KEPT)
def _load(path: Path, _modified: int) -> Source:
    if is_sweep(path):
        load_sweep(path)
    source = (
        Source.from_study(load_study(path)) if path.is_dir() else Source.from_file(path, path.name)
    )
    pa.default_memory_pool().release_unused()  # Arrow would hold on to as much again as the table
    if path == EXAMPLE or path.is_relative_to(EXAMPLE_SWEEPS):
        return replace(source, description=f"{source.description} {EXAMPLE_NOTE}")
    return source
