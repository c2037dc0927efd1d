"""`eegauth sweep`, `export` and `explain`: what comes after one study."""

import argparse
import re
import shlex
from typing import Any

from ..errors import InputError
from .fitting import path
from .run import add_study_arguments, stopping_tidily, study_options


def register(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "sweep",
        help="vary one setting, or run the controls, with a study for each value",
        description="Run a study for each value of one setting, and save a table and a report. "
        "Run it again to resume, or to add values.",
    )
    parser.add_argument(
        "--vary",
        required=True,
        action="append",
        metavar="SETTING=VALUES",
        help="trial-seconds=1,2,4; enrol-trials=4,8; enrol-days=1,2; channels=each, "
        "channels=each-left-out or channels=C3+C4,Fz+Pz; band=8-13,13-30; people=8,16; "
        "background-size=8,16; a model's parameter, as in n_components=1,2; or control",
    )
    parser.add_argument("--out", required=True, type=path, metavar="FOLDER")
    parser.add_argument(
        "--overwrite",
        action="store_true",
        help="replace the sweep that is there, with all its values",
    )
    add_study_arguments(parser)
    parser.set_defaults(handler=sweep)

    parser = subparsers.add_parser(
        "export",
        help="write a study's or a sweep's figures, tables and methods for a paper",
        description="Write each plot as PDF and SVG at column width, each table as LaTeX and CSV, "
        "and a paragraph of methods with its references.",
    )
    parser.add_argument("results", type=path, metavar="STUDY|SWEEP")
    parser.add_argument("--out", required=True, type=path, metavar="FOLDER")
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier export there")
    parser.add_argument(
        "--by",
        action="append",
        default=[],
        metavar="COLUMN",
        help="add a table by task, day or a column of your own",
    )
    parser.set_defaults(handler=export)

    parser = subparsers.add_parser(
        "explain",
        help="draw a person's worst probe beside their enrolment",
        description="Draw a person's worst genuine attempt beside their enrolment: traces, "
        "spectra, and the channels and bands that differ most.",
    )
    parser.add_argument("study", type=path, metavar="STUDY")
    parser.add_argument("source", metavar="SOURCE", help="the recordings that the study was run on")
    parser.add_argument(
        "--out", required=True, type=path, metavar="FILE", help=".pdf, .svg or .png"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace the file at --out")
    parser.add_argument("--person", help="(default: whoever has the worst attempt)")
    parser.add_argument("--model", help="(default: the study's first)")
    parser.set_defaults(handler=explain)


def sweep(args: argparse.Namespace) -> int:
    if len(args.vary) > 1:
        raise InputError("A sweep varies one setting. Run one for each --vary.")
    setting, _, listed = args.vary[0].partition("=")
    values = [text.strip() for text in re.split("[,;]", listed) if text.strip()]

    from ..study import load_sweep
    from ..study.sweeps.report import sweep_text
    from ..study.sweeps.run import swept

    parsed = values if setting.startswith("channels") else [*map(_value, values)]
    with stopping_tidily(), swept(args.source, setting.strip(), parsed, **study_options(args)):
        print(sweep_text(load_sweep(args.out)))
    print(
        f"\nRead {args.out / 'report.html'}, or explore: eegauth dashboard "
        f"{shlex.quote(str(args.out))}"
    )
    return 0


def export(args: argparse.Namespace) -> int:
    from .. import study

    files = study.export(args.results, args.out, by=args.by, overwrite=args.overwrite)
    figures, tables = (
        sum(file.match(pattern) for file in files) for pattern in ("*.pdf", "table-*.tex")
    )
    print(f"Wrote {figures} figures, {tables} tables and the methods to {args.out}. See all.tex.")
    return 0


def explain(args: argparse.Namespace) -> int:
    if args.out.exists() and not args.overwrite:
        raise InputError(f"{args.out} exists. Replace it with --overwrite, or choose another name.")
    from .. import load_study, plots

    study = load_study(args.study)
    attempt = study.worst_attempt(args.person, args.model)
    plots.save(study.explain(args.source, attempt), args.out)
    print(
        f"Drew {attempt['actual']}'s probe at {attempt['onset']:g} s of {attempt['file']} in "
        f"{args.out}. It scored {attempt['score']:.3g}, against a threshold of "
        f"{attempt['threshold']:.3g}."
    )
    return 0


def _value(text: str) -> Any:
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            pass
    return {"true": True, "false": False, "none": None}.get(text.lower(), text)
