"""A study or a sweep for a paper: figures, tables, and a paragraph of methods."""

import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from ..._utils.files import file_name, refuse_overwrite, scratch_folder, to_csv, writing
from ...errors import InputError
from ..results import INFO, Study, load_study
from ..sweeps.folder import Sweep, is_sweep, load_sweep
from ..sweeps.report import findings, first_info, sweep_contents
from .page import Contents, Figure, study_contents
from .sentence import TEMPLATES, paragraph, render

#: A longer table would run off the page, and is left out of all.tex.
MOST_ROWS = 45

Files = dict[str, str | bytes]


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
    files = methods(info, summary["model"], compared="differences" in contents.tables, **facts)
    _add_contents(files, contents, info["simulated"])
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with scratch_folder(folder) as scratch:
            for name, data in files.items():
                (scratch / name).write_bytes(data.encode() if isinstance(data, str) else data)
            _delete_earlier_export(folder)
            return [(scratch / name).replace(folder / name) for name in files]


def methods(info: dict[str, Any], labels: Iterable[str], **facts: Any) -> Files:
    """The paragraph as text and as LaTeX, and the references that it cites."""
    settings = info.get("settings", {})
    estimators = settings.get("estimators", {})
    kinds = {label: each["parameters"]["name"] for label, each in estimators.items()}
    # Early studies record only the label.
    kinds = kinds or {label: label for label in settings.get("models", labels)}
    text = paragraph("methods.txt.j2", info, kinds=kinds, **facts)

    library = (Path(__file__).parent / "templates/references.bib").read_text()
    entries = {key: entry for entry, key in re.findall(r"(?s)(@misc{(\w+).*?\n}\n)", library)}
    cited = dict.fromkeys(key for key in re.findall(r"\[@(\w+)]", text) if key in entries)
    latex = escape(text)
    listed = ""
    for number, key in enumerate(cited, 1):
        text = text.replace(f"[@{key}]", f"[{number}]")
        latex = latex.replace(" " + escape(f"[@{key}]"), rf"~\cite{{{key}}}")
        authors, title, place, year = re.findall(r"= {*(.+?)}*,?\n", entries[key])
        authors = authors.replace(" and others", " et al.").replace(" and ", "; ")
        listed += f"[{number}] {authors} ({year}). {title}. {place}.\n"
    return {
        "methods.txt": f"{text}\n\n{listed}",
        "methods.tex": f"{latex}\n",
        "references.bib": "\n".join(entries[key] for key in cited),
    }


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


# Text as LaTeX, in which users' text stays text

_COMMANDS = {
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*-"},  # these would join a line break, or each other
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "`": r"\textasciigrave{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': "''",
    "−": "$-$",
    "′": "$'$",
}
#: What pdfLaTeX sets without further packages: these, and Latin letters with these accents.
_PLAIN, _ACCENTS = "ßøØæÆœŒłŁµ°±×–—‘’“”", "\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327"


def escape(text: object) -> str:
    """XeLaTeX and LuaLaTeX get every letter. pdfLaTeX shows the code of one that it lacks."""
    return "".join(map(_letter, " ".join(unicodedata.normalize("NFC", str(text)).split())))


def _letter(letter: str) -> str:
    code = f"U+{ord(letter):04X}"
    if not letter.isprintable():
        return code
    is_latin = letter < "\u0180" and unicodedata.normalize("NFD", letter)[-1] in _ACCENTS
    is_plain = letter.isascii() or letter in _PLAIN or is_latin
    guarded = rf"\ifdefined\Umathcode {letter}\else {code}\fi{{}}"
    return _COMMANDS.get(letter, letter if is_plain else guarded)


TEMPLATES.filters["latex"] = escape
