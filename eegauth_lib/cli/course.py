"""The course: `eegauth lab`, `notebooks` and `homework`."""

import os
import sys
import time
from pathlib import Path
from typing import Any

import click

from .._utils.files import refuse_data_folder, refuse_overwrite, write_text
from ..course.catalogue import EFFORTS, GLOSSARY, copy_course, copy_missing, course_notebooks
from ..errors import InputError
from .options import NO_BROWSER, OUT_FOLDER, SEED, eegauth, option, path, path_argument, together

NAMED_SOURCES = ("simulated", "physionet")

COPY = together(
    OUT_FOLDER,
    option(
        "--data",
        "SOURCE",
        "'simulated' (the default), 'physionet', a folder of recordings or a recordings.csv.",
        default="simulated",
    ),
    option("--people", "N", "The first N. Default: 12.", click.IntRange(1), default=12),
    SEED,
    option("--effort", None, "Default: normal.", click.Choice(EFFORTS), default="normal"),
    option(
        "--only", "LIST", "These notebooks, as in 0,3.", lambda n: [*map(click.INT, n.split(","))]
    ),
)


@eegauth.command
@path_argument("folder", default="eegauth-course")
@option("--port", "N", "Default: 8888, or the next free one.", int, default=8888)
@NO_BROWSER
def lab(folder: Path, port: int, no_browser: bool) -> None:
    """Open your own copy of the course in JupyterLab.

    Missing notebooks are copied to FOLDER, by default eegauth-course. None is overwritten.
    """
    from jupyterlab.labapp import LabApp

    course = course_notebooks()
    copied = len(copy_course(folder))
    kept = len(course) - copied
    print(f"The course is in {folder}: {copied} notebooks copied, {kept} of yours kept.")
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"  # this Python's kernel before the user's own
    arguments = [
        f"--ServerApp.root_dir={folder.resolve()}",
        "--ServerApp.ip=127.0.0.1",
        f"--ServerApp.port={port}",
        "--ServerApp.allow_root=True",  # as in a container
        f"--LabApp.default_url=/lab/tree/{course[0].name}",
        # These three would contact the internet.
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    if no_browser:
        arguments.append("--no-browser")
    LabApp.launch_instance(arguments)


@eegauth.command
@COPY
def notebooks(
    out: Path, overwrite: bool, only: list[int] | None, data: str, seed: int | None, **shown: Any
) -> int:
    """Run the course, and write it as notebooks and offline pages.

    The exit status is 1 if a notebook failed.
    """
    from ..course.execute import execute_notebook
    from ..course.handout import tidy_copy, write_handout

    chosen = course_notebooks(only)
    _check_out(out, chosen, overwrite)
    pages = [f"{notebook.stem}.html" for notebook in chosen]
    for page in [*pages, "index.html", "glossary.html", "glossary.md"]:
        refuse_overwrite(out / page, overwrite)
    source, name = _checked_source(data, shown["people"], out)
    shown |= {"data": name, "seed": seed or 0}
    out.mkdir(parents=True, exist_ok=True)
    status = 0
    for notebook in chosen:
        copy = out / notebook.name
        print(f"{notebook.stem} ... ", end="", flush=True)
        start = time.perf_counter()
        failure = execute_notebook(notebook, copy, **shown | {"data": source})
        tidy_copy(copy, shown, beside=chosen)
        print("failed" if failure else f"{time.perf_counter() - start:.0f} s", flush=True)
        if failure:
            print(f"{copy}: {failure}", file=sys.stderr)
            status = 1
    print(f"Open {write_handout(out)}")
    return status


@eegauth.command
@COPY
@option("--students", "N|FILE", "A number, or a class list: each gets a folder and a seed.")
def homework(
    out: Path,
    overwrite: bool,
    only: list[int] | None,
    data: str,
    seed: int | None,
    students: str | None,
    **shown: Any,
) -> None:
    """Write the students' copy of the course.

    It has no solutions, and its answers are checked.
    """
    import nbformat

    from ..course.class_list import read_students, seed_of
    from ..course.homework import students_copy

    chosen = course_notebooks(only)
    seeds = {out: seed or 0}
    whose = ""
    if students is not None:
        names = read_students(students)
        seeds = {out / name: seed_of(name, seed or 0) for name in names}
        whose = f" for each of {len(names)} students (the first is {names[0]})"
    for folder in seeds:
        _check_out(folder, chosen, overwrite)
    _, name = _checked_source(data, shown["people"], out)
    for folder, own_seed in seeds.items():
        copy_missing([GLOSSARY], folder)
        for notebook in chosen:
            copy = students_copy(notebook, chosen, data=name, seed=own_seed, **shown)
            write_text(folder / notebook.name, nbformat.writes(copy))
    print(f"Wrote {len(chosen)} notebook{'s' if len(chosen) > 1 else ''}{whose} to {out}.")
    if data not in NAMED_SOURCES:
        print(f"They look for the recordings beside them, under the name {name}.")


def _check_out(out: Path, chosen: list[Path], overwrite: bool) -> None:
    """The folder may be a reader's own copy of the course, with their work in it."""
    for notebook in chosen:
        copy = out / notebook.name
        if copy.resolve() == notebook.resolve():
            raise InputError(f"{out} holds the course's originals. Choose another folder.")
        refuse_overwrite(copy, overwrite, "exists already")


def _checked_source(data: str, people: int, out: Path) -> tuple[str, str]:
    """Find the faults of the recordings once, and give their full name and a short one.

    The copies get passed around, so they show the short one, without the folders above.
    """
    from ..datasets import find_recordings
    from ..datasets.cohorts.sources import data_folders
    from ..preprocessing import open_cohort

    open_cohort(data, max_people=people)
    if data in NAMED_SOURCES:
        return data, data
    source = path(data).resolve()
    recordings, _notes = find_recordings(source)
    refuse_data_folder(out, data_folders(source, recordings), "Choose another --out.")
    return str(source), source.name if source.is_dir() else f"{source.parent.name}/{source.name}"
