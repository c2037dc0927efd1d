"""The methods of a paper, with the references that they cite."""

import re
from collections.abc import Callable, Iterable
from importlib import metadata
from pathlib import Path
from typing import Any
from uuid import uuid4

import pandas as pd

from ..results import FORMAT, INFO, read_manifest
from .latex import escape
from .sentence import render

Files = dict[str, str | bytes]

#: Stands on both sides of a citation's key. No text of a user's can hold it.
MARK = uuid4().hex


def methods(
    info: dict[str, Any], summary: pd.DataFrame, *, sweep: Any = None, **facts: Any
) -> Files:
    """The methods as text and as LaTeX, and their references.

    Each statement is composed for every study of a sweep. It is made once if it holds for all, and
    otherwise names its values.
    """
    studies = {"": (info, summary)}
    if sweep:
        summaries = summary.groupby(summary["value"].map(str), sort=False)
        studies = {
            value: (read_manifest(folder / INFO, FORMAT), rows)
            for (value, folder), (_, rows) in zip(sweep.studies.items(), summaries, strict=True)
        }
    text = render(
        "methods.txt.j2",
        info=info,
        summary=summary,
        sweep=sweep,
        studies=studies,
        variants=_variants,
        shortfalls=_shortfalls,
        MARK=MARK,
        version=metadata.version("eegauth"),
        **facts,
    )
    paragraphs = list(filter(None, text.splitlines()))
    latex = "\n\n".join(map(escape, paragraphs))
    text = "\n\n".join(paragraphs)

    cited = dict.fromkeys(text.split(MARK)[1::2])
    for number, key in enumerate(cited, 1):
        text = text.replace(MARK + key + MARK, f"[{number}]")
        latex = latex.replace(f" {MARK}{key}{MARK}", rf"~\cite{{{key}}}")
    library = (Path(__file__).parent / "templates/references.bib").read_text()
    entries = {key: entry for entry, key in re.findall(r"(?s)(@\w+{(\w+).*?\n}\n)", library)}
    fields = [dict(re.findall(r"(\w+) = {*(.+?)}*,?\n", entries[key])) for key in cited]
    return {
        "methods.txt": f"{text}\n\n{render('references.txt.j2', references=fields)}",
        # Parameters cannot be hyphenated, and would run into the margin.
        "methods.tex": f"\\begin{{sloppypar}}\n{latex}\n\\end{{sloppypar}}\n",
        "references.bib": "\n".join(entries[key] for key in cited),
    }


def _shortfalls(notes: list[str]) -> list[tuple[str, str, str]]:
    """From each warning of too few people: its models, the people needed, and those fitted on."""
    warning = r"(?m)^(.+?)(?: \(fold [\d, ]+\))?: Too few people .*?about (\d+)(?:, and \D+(\d+))?"
    return re.findall(warning, "\n".join(notes))


def _variants(
    cases: Iterable[tuple[str, tuple]], statement: Callable[..., str]
) -> dict[str, list[str]]:
    """Each wording of a statement, with the names of the cases of which it is true."""
    names: dict[str, list[str]] = {}
    for name, facts in cases:
        names.setdefault(" ".join(statement(*facts).split()), []).append(name)
    return names
