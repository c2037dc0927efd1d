"""Text and tables as LaTeX in which users' text stays text."""

import unicodedata

import pandas as pd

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


def tabular(table: pd.DataFrame, caption: str, label: str) -> str:
    """A booktabs table, shrunk if it is wider than the line. It needs booktabs and graphicx."""
    header, *rows = (
        " & ".join(map(escape, row)) + r" \\" for row in [table.columns, *table.to_numpy()]
    )
    lines = [
        r"\begin{table*}",
        r"\centering",
        rf"\caption{{{escape(caption)}}}",
        rf"\label{{tab:{label}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{l{'r' * (table.shape[1] - 1)}}}",
        *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _letter(letter: str) -> str:
    if letter in _COMMANDS:
        return _COMMANDS[letter]
    code = f"U+{ord(letter):04X}"
    if not letter.isprintable():
        return code
    is_latin = letter < "\u0180" and unicodedata.normalize("NFD", letter)[-1] in _ACCENTS
    if letter.isascii() or letter in _PLAIN or is_latin:
        return letter
    return rf"\ifdefined\Umathcode {letter}\else {code}\fi{{}}"
