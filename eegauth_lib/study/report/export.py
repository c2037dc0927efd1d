"""A study or a sweep for a paper: figures, tables, and a paragraph of methods."""

import os
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ..._utils.files import file_name, scratch_folder, to_csv, writing
from ...errors import InputError
from ..results import INFO, Study, load_study
from ..sweeps.folder import SWEEP, Sweep, is_sweep, load_sweep
from ..sweeps.report import findings, first_info, sweep_contents
from . import latex
from .contents import Contents, study_contents
from .methods import bibliography, methods

PREAMBLE = r"""\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage{booktabs,graphicx}
\begin{document}
\section*{Methods}
\input{methods}
"""
ENDING = "\\bibliographystyle{plain}\n\\bibliography{references}\n\\end{document}\n"
#: With such comments, all.tex lists the files of its export.
WRITTEN = "% exported: "
#: A longer table would run off the page, and is left out of all.tex.
MOST_ROWS_ON_A_PAGE = 45
#: LaTeX can hold back only so many tables and figures, so a page ends after this many.
MOST_FLOATS = 6


def export(
    results: Study | Sweep | str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    by: Sequence[str] = (),
    overwrite: bool = False,
) -> list[Path]:
    """Write what a paper needs: plots as PDF and SVG, tables as LaTeX and CSV, and the methods.

    Parameters
    ----------
    results
        A study or a sweep, or its folder.
    out
        A new or empty folder.
    by
        Columns of a study's scores, each for a table of subgroups.
    overwrite
        Write into a folder that is not empty, and replace an earlier export there.

    Returns
    -------
    list of Path
        The files. `all.tex` shows them together.

    Examples
    --------
    >>> [file.name for file in export(study, "paper")][:3]
    ['methods.txt', 'methods.tex', 'references.bib']
    """
    folder = Path(out).expanduser()
    if (folder / INFO).exists() or (folder / SWEEP).exists():
        raise InputError(f"{folder} holds a study or a sweep. Export into a folder of its own.")
    if folder.exists() and not (folder.is_dir() and (overwrite or not any(folder.glob("[!.]*")))):
        raise InputError(
            f"{folder} already exists. Choose a new or empty folder, or replace the exported files "
            "in it with --overwrite (overwrite=True from Python)."
        )
    if not isinstance(results, Study | Sweep):
        path = Path(results).expanduser()
        results = load_sweep(path) if is_sweep(path) else load_study(path)
    further = []
    if isinstance(results, Study):
        info = results.info
        models = results.summary["model"]
        contents = study_contents(
            results.scores,
            results.summary,
            info,
            [by] if isinstance(by, str) else by,
            results.decisions,
        )
    elif by:
        raise InputError("Subgroups are of one study. Export one of the sweep's studies for them.")
    else:
        info = first_info(results)
        models = results.table["model"]
        contents = sweep_contents(results)
        varied = f"We varied {results.setting} alone, over: {'; '.join(results.studies)}."
        further = [
            varied,
            "The settings above are those of the first value.",
            *results.info.get("notes", ()),
            *findings(results.table),
        ]

    paragraph = methods(info, list(models.unique()), "differences" in contents.tables, further)
    files: dict[str, str | bytes] = {
        "methods.txt": paragraph.plain,
        "methods.tex": paragraph.latex,
        "references.bib": bibliography(paragraph.cited),
        **_files_of(contents, info["simulated"]),
    }
    files["all.tex"] = "".join(f"{WRITTEN}{name}\n" for name in files) + str(files["all.tex"])
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with scratch_folder(folder) as scratch:
            for name, content in files.items():
                (scratch / name).write_bytes(
                    content.encode() if isinstance(content, str) else content
                )
            _delete_earlier_export(folder)
            return [(scratch / name).replace(folder / name) for name in files]


def _delete_earlier_export(folder: Path) -> None:
    """Its tables may be of someone who has since withdrawn. The user's own files stay."""
    index = folder / "all.tex"
    lines = set(index.read_text("utf-8", "replace").splitlines()) if index.is_file() else set()
    for file in folder.iterdir():
        if WRITTEN + file.name in lines:
            file.unlink()


def _files_of(contents: Contents, simulated: bool) -> dict[str, str | bytes]:
    from ...plots.printing import printed

    files: dict[str, str | bytes] = {}
    written: list[pd.DataFrame] = []
    floats = []
    label = " (simulated data)" if simulated else ""
    for name, (title, text, data) in contents.tables.items():
        stem = "table-" + file_name(name.replace(":", "-"))
        files[f"{stem}.tex"] = latex.tabular(text, f"{title}{label}.", stem)
        if not any(data is each for each in written):  # several tables show the summary
            files[f"{stem}.csv"] = to_csv(data.assign(simulated=True) if simulated else data)
            written.append(data)
        if len(text) <= MOST_ROWS_ON_A_PAGE:
            floats.append(f"\\input{{{stem}}}\n")
    for name, (title, caption, plot) in contents.figures.items():
        stem = "figure-" + file_name(name.replace(":", "-"))
        plot = plot.opts(title="Simulated data", clone=True) if simulated else plot
        files |= {f"{stem}.{kind}": printed(plot, kind) for kind in ("pdf", "svg")}
        heading = ", ".join([title, *name.split(":", 1)[1:]])
        words = latex.escape(f"{heading}{label}. {caption}")
        floats.append(
            f"\\begin{{figure}}\n\\centering\n\\includegraphics{{{stem}.pdf}}\n"
            f"\\caption{{{words}}}\n\\end{{figure}}\n"
        )
    pages = ["".join(floats[at : at + MOST_FLOATS]) for at in range(0, len(floats), MOST_FLOATS)]
    return files | {"all.tex": "\\clearpage\n".join([PREAMBLE, *pages, ENDING])}
