"""A paragraph of methods for a paper, with the references that it cites."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from .latex import escape
from .sentence import paragraph

Files = dict[str, str | bytes]


def methods(info: dict[str, Any], summary: pd.DataFrame, **facts: Any) -> Files:
    """The paragraph as text and as LaTeX, and the references that it cites."""
    settings = info.get("settings", {})
    estimators = settings.get("estimators", {})
    kinds = {label: each["parameters"]["name"] for label, each in estimators.items()}
    # Early studies record only the label.
    kinds = kinds or {label: label for label in settings.get("models", ())}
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
