"""`eegauth lab`, `notebooks` and `homework`."""

import argparse
import os
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from .._utils.files import refuse_data_folder, write_text
from ..course.catalogue import EFFORTS, copy_course, course_notebooks
from ..errors import InputError

EXIT_NOTEBOOK_FAILED = 1
NAMED_SOURCES = ("simulated", "physionet")


def register(subparsers: argparse._SubParsersAction) -> None:
    summary = "open your own copy of the course in JupyterLab"
    parser = subparsers.add_parser("lab", help=summary, description=summary)
    parser.add_argument(
        "folder",
        nargs="?",
        type=Path,
        default=Path("eegauth-course"),
        metavar="FOLDER",
        help="missing notebooks are copied here, and none is overwritten (default: %(default)s)",
    )
    parser.add_argument("--port", type=int, default=8888, help="default: 8888, or the next free")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parser.set_defaults(handler=lab)

    summary = "run the course, and write it as notebooks and as HTML pages that work offline"
    parser = subparsers.add_parser("notebooks", help=summary, description=summary)
    _add_copy_arguments(parser)
    parser.set_defaults(handler=notebooks)

    summary = "write the students' copy of the course: no solutions, and answers that are checked"
    parser = subparsers.add_parser("homework", help=summary, description=summary)
    _add_copy_arguments(parser)
    parser.add_argument(
        "--students",
        metavar="N|FILE",
        help="a number, or a class list: each gets a folder and a seed (default: one copy)",
    )
    parser.set_defaults(handler=homework)


def _add_copy_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="FOLDER")
    parser.add_argument(
        "--data",
        default="simulated",
        metavar="SOURCE",
        help="'simulated' (default), 'physionet', a folder of recordings or a recordings.csv",
    )
    parser.add_argument(
        "--people", type=_count, default=12, metavar="N", help="the first N (default: 12)"
    )
    parser.add_argument("--seed", type=_count, default=0, metavar="N", help="default: 0")
    parser.add_argument("--effort", choices=EFFORTS, default="normal", help="default: normal")
    parser.add_argument("--only", type=_numbers, metavar="LIST", help="these notebooks, as in 0,3")
    parser.add_argument("--overwrite", action="store_true", help="replace those already in FOLDER")


def lab(args: argparse.Namespace) -> int:
    from jupyterlab.labapp import LabApp

    copies = copy_course(args.folder)
    kept = len(course_notebooks()) - len(copies)
    print(f"The course is in {args.folder}: {len(copies)} notebooks copied, {kept} of yours kept.")
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"  # this Python's kernel before the user's own
    LabApp.launch_instance(
        argv=[
            f"--ServerApp.root_dir={args.folder.resolve()}",
            "--ServerApp.ip=127.0.0.1",
            f"--ServerApp.port={args.port}",
            "--ServerApp.allow_root=True",  # as in a container
            f"--LabApp.default_url=/lab/tree/{course_notebooks()[0].name}",
            # These three would contact the internet.
            "--LabApp.news_url=None",
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
            "--LabApp.extension_manager=readonly",
            *["--no-browser"] * args.no_browser,
        ]
    )
    return 0


def notebooks(args: argparse.Namespace) -> int:
    chosen = course_notebooks(args.only)
    pages = [*(f"{notebook.stem}.html" for notebook in chosen), "index.html"]
    _check_out(args.out, chosen, args.overwrite, pages)
    data, shown = _checked_source(args.data, args.people, args.out), _shown_parameters(args)

    from ..course.execute import execute_notebook
    from ..course.handout import tidy_parameters, write_handout

    args.out.mkdir(parents=True, exist_ok=True)
    failed = False
    for notebook in chosen:
        print(f"{notebook.stem} ... ", end="", flush=True)
        start = time.perf_counter()
        failure = execute_notebook(notebook, args.out / notebook.name, **shown | {"data": data})
        tidy_parameters(args.out / notebook.name, shown)
        print("failed" if failure else f"{time.perf_counter() - start:.0f} s", flush=True)
        if failure:
            print(f"{args.out / notebook.name}: {failure}", file=sys.stderr)
            failed = True
    print(f"Open {write_handout(args.out)}")
    return EXIT_NOTEBOOK_FAILED if failed else 0


def homework(args: argparse.Namespace) -> int:
    import nbformat

    from ..course.homework import read_students, seed_of, students_copy

    chosen, seeds = course_notebooks(args.only), {args.out: args.seed}
    if args.students is not None:
        seeds = {args.out / name: seed_of(name, args.seed) for name in read_students(args.students)}
    for folder in seeds:
        _check_out(folder, chosen, args.overwrite)
    _checked_source(args.data, args.people, args.out)
    shown = _shown_parameters(args)
    for folder, seed in seeds.items():
        folder.mkdir(parents=True, exist_ok=True)
        for notebook in chosen:
            copy = students_copy(notebook, **shown | {"seed": seed})
            write_text(folder / notebook.name, nbformat.writes(copy))
    whose = f" for each of {len(seeds)} students" * (args.students is not None)
    print(f"Wrote {len(chosen)} notebook{'s' * (len(chosen) > 1)}{whose} to {args.out}.")
    if args.data not in NAMED_SOURCES:
        print(f"They look for the recordings beside them, under the name {shown['data']}.")
    return 0


def _shown_parameters(args: argparse.Namespace) -> dict[str, object]:
    """The copies get passed around, so they name the recordings without the folders above."""
    path = Path(args.data).expanduser().resolve()
    name = path.name if path.is_dir() else f"{path.parent.name}/{path.name}"
    data = args.data if args.data in NAMED_SOURCES else name
    return {"data": data, "people": args.people, "seed": args.seed, "effort": args.effort}


def _check_out(out: Path, chosen: list[Path], overwrite: bool, pages: Sequence[str] = ()) -> None:
    """The folder may be a reader's own copy of the course, with their work in it."""
    if any((out / notebook.name).resolve() == notebook.resolve() for notebook in chosen):
        raise InputError(f"{out} holds the course's originals. Choose another folder.")
    names = [*(notebook.name for notebook in chosen), *pages]
    if not overwrite and (taken := [name for name in names if (out / name).exists()]):
        raise InputError(
            f"{out / taken[0]} exists already. Choose another folder, or add --overwrite."
        )


def _checked_source(data: str, people: int, out: Path) -> str:
    """Find the faults of the recordings once, and name them so that any folder will do."""
    from ..datasets import FileRecording, find_recordings
    from ..preprocessing import open_cohort

    if people == 0:
        raise InputError("--people is 0. Give at least 1.")
    open_cohort(data, max_people=people)
    if data in NAMED_SOURCES:
        return data
    source = Path(data).expanduser().resolve()
    recordings, _notes = find_recordings(source)
    folders = {r.path.parent for r in recordings if isinstance(r, FileRecording)}
    refuse_data_folder(out, {source, *folders}, "Choose another --out.")
    return str(source)


def _count(text: str) -> int:
    if not text.strip().isdecimal():
        raise argparse.ArgumentTypeError(f"give a whole number, not {text!r}")
    return int(text)


def _numbers(text: str) -> list[int]:
    return [_count(number) for number in text.split(",")]
