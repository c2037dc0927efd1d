"""A study, a sweep or any scores for a paper: figures, tables, and a paragraph of methods."""

import os
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ..._utils.files import file_name, refuse_overwrite, scratch_folder, to_csv, writing
from ...errors import InputError
from ...evaluation import ScoreIndex, split_models
from ...evaluation.score_files import flip, read_scores
from ..results import INFO, Study, load_study
from ..sweeps.folder import Sweep, is_sweep, load_sweep
from ..sweeps.report import findings, first_info, sweep_contents
from .methods import Files, methods
from .page import Contents, Figure, study_contents
from .sentence import render
from .tables import summary_of

#: A longer table would run off the page, and is left out of all.tex.
MOST_ROWS = 45


def export(
    results: Study | Sweep | pd.DataFrame | str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    by: Sequence[str] = (),
    overwrite: bool = False,
) -> list[Path]:
    """Write what a paper needs: plots as PDF and SVG, tables as LaTeX and CSV, and the methods.

    Parameters
    ----------
    results
        A study or a sweep, or its folder. Or a table or file of scores, as `evaluation.read_scores`
        takes it, which gets the plots and tables that its columns support.
    out
        A new or empty folder.
    by
        Columns of the scores, each for a table of subgroups.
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
    notes: list[str] = []
    if isinstance(results, str | os.PathLike) and (path := Path(results).expanduser()).is_dir():
        results = load_sweep(path) if is_sweep(path) else load_study(path)
    if not isinstance(results, Study | Sweep):
        results, notes = _study_of(results)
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
    if notes:
        files["notes.txt"] = "\n".join(notes) + "\n"
    _add_contents(files, contents, info["simulated"], notes)
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with scratch_folder(folder) as scratch:
            for name, data in files.items():
                (scratch / name).write_bytes(data.encode() if isinstance(data, str) else data)
            _delete_earlier_export(folder)
            return [(scratch / name).replace(folder / name) for name in files]


def _study_of(source: pd.DataFrame | str | os.PathLike[str]) -> tuple[Study, list[str]]:
    """Scores as a study that tells nothing of how they were made, and notes on reading them."""
    is_table = isinstance(source, pd.DataFrame)
    scores = read_scores(source if is_table else Path(source))
    facts, scores.attrs = scores.attrs, {}
    notes = facts["notes"]
    parts = []
    for model, own in split_models(scores):
        is_inverted = "holds_distances" not in facts and ScoreIndex(own).roc.looks_inverted
        if is_inverted or facts.get("holds_distances"):
            notes.append(f"In {model}, lower scores are taken as more alike, and shown negated.")
        parts.append(flip(own) if is_inverted else own)
    scores = pd.concat(parts)
    info = {
        "simulated": facts.get("simulated", False),
        "seed": facts.get("seed", 0),
        "source": "a pandas DataFrame" if is_table else Path(source).name,
    }
    return Study(scores, summary_of(scores, info), info), notes


def _add_contents(files: Files, contents: Contents, simulated: bool, notes: list[str]) -> None:
    """Each table as LaTeX and CSV, each figure as PDF and SVG, and all.tex to show them."""
    from ...plots.printing import printed

    floats: dict[str, Figure | None] = {}
    saved: set[int] = set()
    for name, (title, text, data) in contents.tables.items():
        stem = "table-" + file_name(name.replace(":", "-"))
        files[f"{stem}.tex"] = render(
            "table.tex.j2", title=title, text=text, data=data, stem=stem, simulated=simulated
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
    files["all.tex"] = render(
        "all.tex.j2", files=files, floats=floats, simulated=simulated, notes=notes
    )


def _delete_earlier_export(folder: Path) -> None:
    """Its tables may be of someone who has since withdrawn. The user's own files stay."""
    index = folder / "all.tex"
    lines = index.read_text("utf-8", "replace").splitlines() if index.is_file() else []
    for file in folder.iterdir():
        if f"% exported: {file.name}" in lines:
            file.unlink()
