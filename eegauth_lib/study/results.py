"""A study, and the folder in which it is kept."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from .._utils.files import is_taken, locked, refuse_overwrite, scratch_folder, to_csv, writing
from ..constants import FLOOR_SCORE
from ..errors import InputError, some
from .report import page
from .report.sentence import describe

#: Raised when a study's files change in a way that older releases would misread.
FORMAT = 3
SCORES = "scores.parquet"
DECISIONS = "decisions.parquet"
SUMMARY = "summary.csv"
REPORT = "report.html"
INFO = "study.json"
FILES = SCORES, DECISIONS, SUMMARY, REPORT, INFO  # the last marks a folder as a study
#: What a score table says of itself once it has left its folder.
LABELS = "simulated", "seed", "trial_seconds", "protocol", "passwords"
#: What every study.json holds, and what opens a study relies on.
FACTS = {*LABELS[:4], "source", "gap", "n_people", "n_channels"}


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """The results of `run_study`: every score, their summary, and how they were made.

    Parameters
    ----------
    scores
        A row for each comparison of a probe with a claim. `model` and `fold` name the fit;
        `claimed`, `actual` and `kind` ("genuine", "stranger" or "enrolled") the people; `score`,
        `threshold`, `accepted` and `llr` the outcome; and `file` and `onset` the probe.
        [The manual](../studies.md#the-folder) has every column.
    summary
        A row for each `model`: `eer`, `far` and `frr` as fractions, their intervals, such as
        `eer_low` to `eer_high`, and [the other measures](../evaluation.md#measures).
    info
        What study.json holds: the source, protocol, settings, notes, versions and checksums.
    decisions
        A score table of the attempts of several trials, each decided as `Authenticator.decide`
        does. It also has `n_trials` and `whole_recording`, and only the protocol's own impostors.
        It is empty under the `paper` protocol, and in a study that release 0.2 saved.

    Examples
    --------
    >>> study.summary[["model", "n_genuine", "n_impostor"]]
      model  n_genuine  n_impostor
    0  vubm        384         768
    """

    scores: pd.DataFrame
    summary: pd.DataFrame
    info: dict[str, Any]
    decisions: pd.DataFrame = field(default_factory=pd.DataFrame)

    def __post_init__(self) -> None:
        if self.info.get("simulated"):  # pandas hands this on to the tables that are made of it
            self.scores.attrs["simulated"] = True

    def __repr__(self) -> str:
        return f"<Study of {', '.join(self.summary['model'])}: {self.describe()}>"

    def describe(self) -> str:
        """The data and the protocol in plain words."""
        return describe(self.info)

    def worst_attempt(self, person: str | None = None, model: str | None = None) -> pd.Series:
        """The row of the usable genuine attempt that fell furthest below its threshold.

        Parameters
        ----------
        person
            Whose attempts to search. By default everyone's.
        model
            By default the study's first.
        """
        scores = self.scores
        rows = scores[(scores["kind"] == "genuine") & (scores["score"] > FLOOR_SCORE)]
        for column, wanted in (("model", model or scores["model"].iloc[0]), ("claimed", person)):
            if wanted is not None:
                if wanted not in (known := list(rows[column].unique())):
                    raise InputError(
                        f"{wanted!r} has no usable attempt here. Choose from {some(known, 40)}."
                    )
                rows = rows[rows[column] == wanted]
        return rows.loc[(rows["score"] - rows["threshold"]).idxmin()]

    def explain(self, source: Any, attempt: pd.Series | str | None = None) -> Any:
        """Plot a probe beside the claimed person's enrolment.

        It shows traces, spectra, and the channels and bands that differ most.

        Parameters
        ----------
        source
            The study's trials or its source.
        attempt
            A row of `scores`, or a person's name for their worst attempt. By default it is the
            worst of all.
        """
        from ..plots.probe import probe_plot
        from .tracing import probe_and_enrolment

        row = attempt.iloc[0] if isinstance(attempt, pd.DataFrame) else attempt
        if not isinstance(row, pd.Series):
            row = self.worst_attempt(row)
        who = row["actual"]
        if row["kind"] != "genuine":
            who += f" as {row['claimed']}"
        title = f"{who}: {'accepted' if row['accepted'] else 'rejected'}, at {row['onset']:g} s"
        return probe_plot(*probe_and_enrolment(row, self.info, source), title)

    def save(
        self, folder: str | os.PathLike[str], overwrite: bool = False, report: bool = True
    ) -> None:
        """Write the scores, decisions, summary, study.json and report, whole or not at all.

        Parameters
        ----------
        folder
            A new or empty folder.
        overwrite
            Replace an earlier study that is there.
        report
            False leaves out report.html.
        """
        folder = Path(folder).expanduser()
        check_destination(folder, overwrite)
        folder.parent.mkdir(parents=True, exist_ok=True)
        # Staged on the same file system, so that each move is atomic.
        with writing(folder), scratch_folder(_nearest_existing(folder)) as scratch:
            staged = scratch / "study"
            self._write(staged, report)
            if not folder.exists():
                with suppress(OSError):  # unless another run has just done the same
                    staged.rename(folder)
                    return
            # The folder itself stays: it may be a mount point, or hold files of the user's.
            with locked(folder / f".{INFO}"):
                check_destination(folder, overwrite)  # another run may have finished meanwhile
                replace_files(staged, folder, FILES)

    def _write(self, folder: Path, report: bool) -> None:
        folder.mkdir()
        scores = self.scores.copy(deep=False)
        scores.attrs = {"description": self.describe()} | {k: self.info.get(k) for k in LABELS}
        labels = [column for column in scores if column not in ("score", "llr")]
        scores.to_parquet(folder / SCORES, index=False, compression="zstd", use_dictionary=labels)
        if len(self.decisions):
            self.decisions.to_parquet(folder / DECISIONS, index=False, compression="zstd")
        texts = {SUMMARY: to_csv(self.summary), INFO: json.dumps(self.info, indent=2)}
        if report:
            texts[REPORT] = page.render_report(self.scores, self.summary, self.info, self.decisions)
        for name, text in texts.items():
            (folder / name).write_text(text, "utf-8", newline="")


def load_study(folder: str | os.PathLike[str]) -> Study:
    """Open a study that this or any earlier release saved.

    Parameters
    ----------
    folder
        What `Study.save`, `run_study` or `eegauth run` wrote.

    Examples
    --------
    >>> study.save("my-study", report=False)
    >>> load_study("my-study").info["protocol"]
    'strangers'
    """
    folder = Path(folder).expanduser()
    if not (folder / INFO).is_file():
        raise InputError(
            f"{folder} is not a study: it has no {INFO}. Give the folder that `eegauth run` wrote."
        )
    info = read_manifest(folder / INFO, FORMAT, FACTS)
    with reading(folder / SCORES) as path:
        scores = pd.read_parquet(path)
        scores.attrs = {}
    summary = read_summary(folder / SUMMARY, scores["model"].unique())
    with reading(folder / DECISIONS) as path:
        decisions = pd.read_parquet(path) if path.exists() else pd.DataFrame()
    return Study(scores, summary, info, decisions)


def check_destination(folder: Path, overwrite: bool = False) -> None:
    """Raise unless a study can be written to `folder` with nothing lost."""
    if (folder / INFO).exists():
        refuse_overwrite(folder, overwrite, "already holds a study")
    elif is_taken(folder):
        raise InputError(f"{folder} already exists and is no study. Choose a new or empty folder.")
    nearest = _nearest_existing(folder)
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"{nearest} is no folder that you can write in. Choose another place.")


def replace_files(staged: Path, folder: Path, names: Iterable[str]) -> None:
    """Put the study in `staged` in place of the one in `folder`, file by file in this order."""
    for name in reversed(FILES):
        (folder / name).unlink(missing_ok=True)
    for name in names:
        if (staged / name).exists():
            (staged / name).replace(folder / name)


def read_manifest(path: Path, latest: int, facts: Iterable[str] = ()) -> dict[str, Any]:
    """A study.json or a sweep.json, of a format up to the `latest`, that has these `facts`."""
    with reading(path):
        info = json.loads(path.read_bytes())
        is_known = info["format"] <= latest
        if is_known and (missing := sorted(facts - info.keys())):
            raise ValueError(f"it lacks {some(missing, 10)}")
    if not is_known:
        raise InputError(f"{path.parent} is from a later release. Upgrade eegauth to open it.")
    return info


def read_summary(path: Path, models: Iterable[str]) -> pd.DataFrame:
    """Text that a spreadsheet would run as a formula was written behind an apostrophe."""
    remarks = "warning", "failed_to_enrol", "notes"
    texts = dict.fromkeys(("model", "value", "against", *remarks), str)
    with reading(path):
        table = pd.read_csv(path, dtype=texts, keep_default_na=False, na_values="")
        names = table["model"]
    table["model"] = names.where(names.isin(models), names.str[1:])
    for column in table.columns.intersection(remarks):
        table[column] = table[column].fillna("").str.replace(r"^'(?=\s*[-=+@])", "", regex=True)
    return table


@contextmanager
def reading(path: Path) -> Iterator[Path]:
    """Name the file, if what it holds makes the block fail."""
    try:
        yield path
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{path} is missing or damaged ({error}). Restore it, or make it again."
        ) from error


def _nearest_existing(folder: Path) -> Path:
    return next(filter(Path.exists, (folder, *folder.absolute().parents)))
