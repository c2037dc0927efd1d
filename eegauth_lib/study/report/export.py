"""A study or a sweep for a paper: figures, tables, and a paragraph of methods."""

import os
from collections.abc import Sequence
from pathlib import Path

from ..._utils.files import file_name, refuse_overwrite, scratch_folder, to_csv, writing
from ...errors import InputError
from ..results import INFO, Study, load_study
from ..sweeps.folder import Sweep, is_sweep, load_sweep
from ..sweeps.report import findings, first_info, sweep_contents
from .methods import Files, methods
from .page import Contents, Figure, study_contents
from .sentence import render

#: A longer table would run off the page, and is left out of all.tex.
MOST_ROWS = 45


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
    if (folder / INFO).exists() or is_sweep(folder):
        raise InputError(f"{folder} holds a study or a sweep. Export into a folder of its own.")
    refuse_overwrite(folder, overwrite and folder.is_dir())
    if not isinstance(results, Study | Sweep):
        path = Path(results).expanduser()
        results = load_sweep(path) if is_sweep(path) else load_study(path)
    if isinstance(results, Study):
        info, summary, facts = results.info, results.summary, {}
        by = [by] if isinstance(by, str) else by
        contents = study_contents(results.scores, summary, info, results.decisions, by)
    elif by:
        raise InputError("Subgroups are of one study. Export one of the sweep's studies for them.")
    else:
        info = first_info(results)
        summary = results.table
        facts = {"sweep": results, "findings": findings(summary)}
        contents = sweep_contents(results)
    files = methods(info, summary, compared="differences" in contents.tables, **facts)
    _add_contents(files, contents, info["simulated"])
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with scratch_folder(folder) as scratch:
            for name, data in files.items():
                (scratch / name).write_bytes(data.encode() if isinstance(data, str) else data)
            _delete_earlier_export(folder)
            return [(scratch / name).replace(folder / name) for name in files]


def _add_contents(files: Files, contents: Contents, simulated: bool) -> None:
    """Each table as LaTeX and CSV, each figure as PDF and SVG, and all.tex to show them."""
    from ...plots.printing import printed

    floats: dict[str, Figure | None] = {}
    saved: set[int] = set()
    for name, (title, text, data) in contents.tables.items():
        stem = "table-" + file_name(name.replace(":", "-"))
        files[f"{stem}.tex"] = render(
            "table.tex.j2", title=title, text=text, stem=stem, simulated=simulated
        )
        if id(data) not in saved:  # several tables show the summary
            files[f"{stem}.csv"] = to_csv(data.assign(simulated=True) if simulated else data)
            saved.add(id(data))
        if len(text) <= MOST_ROWS:
            floats[stem] = None
    for name, (title, caption, plot) in contents.figures.items():
        stem = "figure-" + file_name(name.replace(":", "-"))
        if simulated:
            plot = plot.opts(title="Simulated data", clone=True)
        for kind in ("pdf", "svg"):
            files[f"{stem}.{kind}"] = printed(plot, kind)
        floats[stem] = Figure(", ".join([title, *name.split(":", 1)[1:]]), caption, plot)
    files["all.tex"] = render("all.tex.j2", files=files, floats=floats, simulated=simulated)


def _delete_earlier_export(folder: Path) -> None:
    """Its tables may be of someone who has since withdrawn. The user's own files stay."""
    index = folder / "all.tex"
    lines = index.read_text("utf-8", "replace").splitlines() if index.is_file() else []
    for file in folder.iterdir():
        if f"% exported: {file.name}" in lines:
            file.unlink()
