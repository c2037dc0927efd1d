"""From recordings to a paper: `eegauth inspect`, `run`, `sweep`, `export`, `explain`, `cache`."""

import re
import shlex
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import click

from .._utils.files import refuse_overwrite
from ..constants import MODEL_NAMES, SHIPPED_BACKGROUNDS
from ..errors import InputError
from .options import (
    BACKGROUND,
    DEVICE,
    FAR,
    OUT_FILE,
    OUT_FOLDER,
    PROTOCOL,
    SEED,
    SOURCE,
    Decorator,
    cohort_options,
    eegauth,
    flag,
    numbers,
    option,
    path,
    path_argument,
    source_command,
    together,
)


def listed(name: str, help: str) -> Decorator:
    """An option that takes a list with commas, and may be repeated."""
    return option(name, "LIST", help, multiple=True, callback=lambda _, __, lists: ",".join(lists))


STUDY = together(
    OUT_FOLDER,
    option(
        "--model",
        None,
        "Repeat it for several. Default: vubm.",
        click.Choice(MODEL_NAMES),
        multiple=True,
    ),
    PROTOCOL,
    FAR,
    BACKGROUND,
    option(
        "--costs",
        "PRIOR,FA,FR",
        "For the detection cost: the share of attempts that are impostors', and the costs of a "
        "false accept and a false reject. Default: 0.5,1,1.",
        numbers(float, float, float),
    ),
    SEED,
    listed("--by", "Also report by task, day or a column of your own."),
    listed("--enrol-tasks", "Enrol with only these tasks, as in 'left fist,rest'."),
    listed("--probe-tasks", "Test only these tasks."),
    option("--enrol-trials", "N", "Enrol with at most N trials of each person.", int),
    option("--enrol-days", "N", "Enrol with each person's first N days.", int),
    SOURCE,
    option("--jobs", "N", "Processes. Default: one per core.", int),
    option("--scheduler", "ADDRESS", "Use this Dask cluster instead."),
    DEVICE,
    flag("--no-progress", "Show no progress bars."),
)


@source_command
@SOURCE
@PROTOCOL
def inspect(source: str, protocol: str, **options: Any) -> None:
    """Show what some recordings or a saved model hold.

    It shows the people, trials and channels, what was dropped and why, and how a study would split
    them. If SOURCE is a saved authenticator or background, it shows who is enrolled, from what, and
    against which background. Nothing is trained or written.
    """
    from ..datasets.io.formats import is_saved_model
    from .inspection import show_model, show_recordings

    file = path(source)
    if is_saved_model(file):
        show_model(file)
    elif source in SHIPPED_BACKGROUNDS and not file.exists():
        show_model(source)
    else:
        show_recordings(source, protocol, cohort_options(**options))


@source_command
@STUDY
def run(source: str, out: Path, overwrite: bool, **options: Any) -> None:
    """Put authenticators through a protocol, and save the study.

    It holds their scores, a summary and a report.
    """
    from ..study.results import check_destination

    check_destination(out, overwrite)  # before the slow imports

    from ..study import run_study
    from ..study.report.terminal import summary_text

    with _studying(out):
        study = run_study(source, out=out, overwrite=overwrite, **_study_options(**options))
        print(summary_text(study.scores, study.summary, study.info))


@source_command
@option(
    "--vary",
    "SETTING=VALUES",
    "trial-seconds=1,2,4; enrol-trials=4,8; enrol-days=1,2; channels=each, "
    "channels=each-left-out or channels=C3+C4,Fz+Pz; band=8-13,13-30; people=8,16; "
    "background-size=8,16; a model's parameter, as in n_components=1,2; or control.",
    required=True,
    multiple=True,
)
@STUDY
def sweep(source: str, vary: tuple[str, ...], out: Path, **options: Any) -> None:
    """Run a study for each value of a setting, or for each control.

    It saves a table and a report. Run it again to resume, or to add values. --overwrite replaces
    the sweep with all its values.
    """
    from ..study import load_sweep
    from ..study.sweeps.report import sweep_text
    from ..study.sweeps.run import swept

    if len(vary) > 1:
        raise InputError("A sweep varies one setting. Run one for each --vary.")
    setting, _, texts = vary[0].partition("=")
    read = str if setting.startswith("channels") else _value  # a channel may be named 1
    values = [read(text.strip()) for text in re.split("[,;]", texts) if text.strip()]
    options = _study_options(**options)
    with _studying(out), swept(source, setting.strip(), values, out=out, **options):
        print(sweep_text(load_sweep(out)))


@eegauth.command
@path_argument("results", metavar="STUDY|SWEEP|SCORE_FILE")
@OUT_FOLDER
@option("--by", "COLUMN", "Add a table by task, day or a column of your own.", multiple=True)
def export(results: Path, out: Path, **options: Any) -> None:
    """Write the figures, tables and methods for a paper.

    Each plot comes as PDF and SVG at column width, each table as LaTeX and CSV, and the methods as
    a paragraph with its references. A file of scores, such as another system's, gets those that
    its columns support.
    """
    from .. import study

    files = study.export(results, out, **options)
    figures = sum(file.match("*.pdf") for file in files)
    tables = sum(file.match("table-*.tex") for file in files)
    print(f"Wrote {figures} figures, {tables} tables and the methods to {out}. See all.tex.")
    if (notes := out / "notes.txt") in files:
        print(notes.read_text("utf-8"), end="")


@eegauth.command
@path_argument("folder", metavar="STUDY")
@click.argument("source")
@OUT_FILE
@option("--person", "NAME", "Default: whoever has the worst attempt.")
@option("--model", "NAME", "Default: the study's first.")
def explain(folder: Path, source: str, out: Path, overwrite: bool, **whose: Any) -> None:
    """Draw a person's worst probe beside their enrolment.

    It shows traces, spectra, and the channels and bands that differ most, as .pdf, .svg or .png.
    SOURCE names the recordings that the study was run on.
    """
    from .. import load_study, plots

    refuse_overwrite(out, overwrite)
    study = load_study(folder)
    attempt = study.worst_attempt(**whose)
    plots.save(study.explain(source, attempt), out)
    message = (
        "Drew {actual}'s probe at {onset:g} s of {file} in {0}. It scored {score:.3g}, against a "
        "threshold of {threshold:.3g}."
    )
    print(message.format(out, **attempt))


@eegauth.command
@click.argument("action", type=click.Choice(["show", "clear"]), default="show")
def cache(action: str) -> None:
    """Show or clear the cache of features.

    EEGAUTH_CACHE moves it, and EEGAUTH_CACHE_GB limits its size.
    """
    from .._utils.cache import cache_folder, clear, limit, size

    contents = f"{size() / 1e6:,.1f} MB of features in {cache_folder()}"
    if action == "clear":
        clear()
        print(f"Deleted {contents}")
    else:
        print(f"{contents} (the limit is {limit() / 1e9:g} GB)")


def _study_options(
    model: tuple[str, ...],
    far: float | None,
    costs: tuple[float, ...] | None,
    no_progress: bool,
    **options: Any,
) -> dict[str, Any]:
    """Those of `STUDY`, as keywords for `run_study` and `sweep`."""
    from ..evaluation import Costs

    return dict.fromkeys(["models", "jobs", "scheduler"]) | cohort_options(
        models=model or None,
        target_far=far,
        costs=costs and Costs(*costs),
        progress=not no_progress,
        **options,
    )


@contextmanager
def _studying(out: Path) -> Iterator[None]:
    """A job queue's request to stop gets the same end as Ctrl-C. Success says what to do next."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
    print(f"\nRead {out / 'report.html'}, or explore: eegauth dashboard {shlex.quote(str(out))}")


def _value(text: str) -> Any:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return {"true": True, "false": False, "none": None}.get(text.lower(), text)
