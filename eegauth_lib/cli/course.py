"""`eegauth notebooks` and `eegauth lab`."""

import argparse
import os
import sys
import time
from pathlib import Path

from .._io.files import refuse_data_folder
from ..course.catalogue import EFFORTS, copy_course, course_notebooks
from ..errors import InputError

EXIT_NOTEBOOK_FAILED = 1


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
    parser.set_defaults(handler=notebooks)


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
    _check_out(args.out, chosen, args.overwrite)
    data = _checked_source(args.data, args.people, args.out)
    parameters = {"data": data, "people": args.people, "seed": args.seed, "effort": args.effort}

    from ..course.execute import execute_notebook
    from ..course.handout import write_handout

    args.out.mkdir(parents=True, exist_ok=True)
    failed = False
    for notebook in chosen:
        print(f"{notebook.stem} ... ", end="", flush=True)
        start = time.perf_counter()
        failure = execute_notebook(notebook, args.out / notebook.name, **parameters)
        print("failed" if failure else f"{time.perf_counter() - start:.0f} s", flush=True)
        if failure:
            print(f"{args.out / notebook.name}: {failure}", file=sys.stderr)
            failed = True
    print(f"Open {write_handout(args.out)}")
    return EXIT_NOTEBOOK_FAILED if failed else 0


def _check_out(out: Path, chosen: list[Path], overwrite: bool) -> None:
    """The folder may be a reader's own copy of the course, with their work in it."""
    if any((out / notebook.name).resolve() == notebook.resolve() for notebook in chosen):
        raise InputError(f"{out} holds the course's originals. Choose another folder.")
    names = [notebook.stem + suffix for notebook in chosen for suffix in (".ipynb", ".html")]
    if not overwrite and (taken := [n for n in [*names, "index.html"] if (out / n).exists()]):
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
    if data in ("simulated", "physionet"):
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
