"""Text as LaTeX, in which users' text stays text."""

import unicodedata

from .sentence import TEMPLATES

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
