"""A study, and the folder in which it is kept."""

import json
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from .._utils.files import locked, scratch_folder, to_csv, writing
from ..errors import InputError
from .report import page as reporting
from .report.sentence import describe

#: Raised when a study's files change in a way that older releases would misread.
FORMAT = 3
DECISIONS = "decisions.parquet"
SCORES, SUMMARY, REPORT, INFO = "scores.parquet", "summary.csv", "report.html", "study.json"

#: What every study.json holds, and what opens a study relies on.
_FACTS = {
    "source",
    "simulated",
    "protocol",
    "gap",
    "seed",
    "n_people",
    "n_channels",
    "trial_seconds",
}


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
        from .tracing import worst_attempt

        return worst_attempt(self.scores, person, model)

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
        from .tracing import attempt_title, probe_and_enrolment

        row = attempt.iloc[0] if isinstance(attempt, pd.DataFrame) else attempt
        row = row if isinstance(row, pd.Series) else self.worst_attempt(row)
        return probe_plot(*probe_and_enrolment(row, self.info, source), attempt_title(row))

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
        texts = {SUMMARY: to_csv(self.summary), INFO: json.dumps(self.info, indent=2)}
        if report:
            texts[REPORT] = reporting.render_report(
                self.scores, self.summary, self.info, self.decisions
            )
        folder.parent.mkdir(parents=True, exist_ok=True)
        # Staged on the same file system, so that each move is atomic.
        with writing(folder), scratch_folder(_nearest_existing(folder)) as scratch:
            (staged := scratch / "study").mkdir()
            labels = [column for column in self.scores if column not in ("score", "llr")]
            self._labelled_scores().to_parquet(
                staged / SCORES, index=False, compression="zstd", use_dictionary=labels
            )
            if len(self.decisions):
                self.decisions.to_parquet(staged / DECISIONS, index=False, compression="zstd")
            for name, text in texts.items():
                (staged / name).write_text(text, encoding="utf-8", newline="")
            _move_into_place(staged, folder, overwrite)

    def _labelled_scores(self) -> pd.DataFrame:
        """Parquet keeps `attrs`, so scores that leave their folder still say what they are."""
        scores = self.scores.copy(deep=False)
        facts = {name: self.info[name] for name in ("simulated", "seed", "trial_seconds")}
        facts |= {name: self.info.get(name) for name in ("protocol", "passwords")}
        scores.attrs = {"description": self.describe(), **facts}
        return scores


def _move_into_place(staged: Path, folder: Path, overwrite: bool) -> None:
    if not folder.exists():
        with suppress(OSError):  # unless another run has just done the same
            staged.rename(folder)
            return
    # The folder itself stays: it may be a mount point, or hold files of the user's.
    with locked(folder / f".{INFO}"):
        check_destination(folder, overwrite)  # another run may have finished meanwhile
        (folder / INFO).unlink(missing_ok=True)
        for name in (
            SCORES,
            DECISIONS,
            SUMMARY,
            REPORT,
            INFO,
        ):  # the last marks it as a study
            if (staged / name).exists():
                (staged / name).replace(folder / name)
            else:
                (folder / name).unlink(missing_ok=True)


def check_destination(folder: Path, overwrite: bool = False) -> None:
    """Raise unless a study can be written to `folder` with nothing lost."""
    if (folder / INFO).exists():
        if not overwrite:
            raise InputError(
                f"{folder} already holds a study. Choose another folder, or replace it with "
                "--overwrite (overwrite=True from Python)."
            )
    elif folder.exists() and (not folder.is_dir() or any(folder.glob("[!.]*"))):
        raise InputError(f"{folder} already exists and is no study. Choose a new or empty folder.")
    nearest = _nearest_existing(folder)
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest} is no folder that you can write in. Choose another place.")


def _nearest_existing(folder: Path) -> Path:
    return next(path for path in (folder, *folder.absolute().parents) if path.exists())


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
    info = _read(folder / INFO, _read_info)
    if info["format"] > FORMAT:
        raise InputError(
            f"{folder} is a study of format {info['format']}, from a later release; this one reads "
            f"up to format {FORMAT}. Upgrade eegauth to open it."
        )
    scores = _read(folder / SCORES, pd.read_parquet)
    scores.attrs = {}
    summary = _read(folder / SUMMARY, lambda path: read_summary(path, scores["model"].unique()))
    if not (folder / DECISIONS).exists():
        return Study(scores, summary, info)
    return Study(scores, summary, info, _read(folder / DECISIONS, pd.read_parquet))


def _read_info(path: Path) -> dict[str, Any]:
    info = json.loads(path.read_bytes())
    if info["format"] <= FORMAT and (missing := _FACTS - info.keys()):
        raise ValueError(f"it lacks {', '.join(sorted(missing))}")
    return info


def read_summary(path: Path, models: Iterable[str]) -> pd.DataFrame:
    remarks = ("warning", "failed_to_enrol", "notes")
    texts = dict.fromkeys(("model", "value", "against", *remarks), str)
    summary = pd.read_csv(path, dtype=texts, keep_default_na=False, na_values="")
    for column in summary.columns.intersection(remarks):
        summary[column] = summary[column].fillna("").str.replace(r"^'(?=\s*[-=+@])", "", regex=True)
    # A name that a spreadsheet would run as a formula was written behind an apostrophe.
    is_as_given = summary["model"].isin(list(models))
    return summary.assign(model=summary["model"].where(is_as_given, summary["model"].str[1:]))


def _read(path: Path, reader: Callable[[Path], Any]) -> Any:
    try:
        return reader(path)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{path} is missing or damaged ({error}). Restore it, or run the study again."
        ) from error
