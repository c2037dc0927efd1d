"""A study in plain words. The words are in the templates, and the facts in its study.json."""

import textwrap
from collections import Counter
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from ...constants import BAND
from ...errors import some
from ...evaluation.intervals import aligned, count
from . import tables

TERMINAL_WIDTH = 100
#: Parameters that change no result.
PLUMBING = {"_params_to_validate", "cache_size", "copy", "memory", "n_jobs", "verbose"}


def describe(info: dict[str, Any]) -> str:
    """The data and the protocol."""
    return paragraph("protocol.txt.j2", info)


def paragraph(template: str, info: dict[str, Any], **facts: Any) -> str:
    """A template's text on one line."""
    gaps = Counter(info.get("gaps", {}).values())
    return " ".join(render(template, info=info, people_by_gap=gaps, **facts).split())


def render(template: str, **facts: Any) -> str:
    return TEMPLATES.get_template(template).render(facts)


def as_call(described: Any) -> str:
    """An object as study.json describes it, written as a call such as `SVC(C=2.0)`."""
    match described:
        case {"import": path}:
            name = path.rpartition(".")[2]
            if "parameters" in described:
                name += f"({as_call(described['parameters'])})"
            return name
        case {"layers": str(), "weights": dict()}:  # a torch module's
            return "..."
        case dict():
            return ", ".join(
                f"{key}={as_call(value)}"
                for key, value in described.items()
                if key not in PLUMBING
                and value != "deprecated"
                and (key, value) != ("random_state", None)  # which becomes the study's seed
            )
        case list():
            return f"[{', '.join(map(as_call, described))}]"
    return repr(described)


def wrap(text: str, indent: int = 2) -> str:
    """Each line folded to the terminal's width."""
    folder = textwrap.TextWrapper(
        TERMINAL_WIDTH, subsequent_indent=" " * indent, break_on_hyphens=False
    )
    return "".join(f"{folder.fill(line)}\n" for line in text.splitlines())


TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=select_autoescape(["html.j2"]),  # users' text stays text
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
TEMPLATES.globals.update(text=tables, BAND=BAND)
TEMPLATES.filters.update(
    aligned=aligned,
    as_call=as_call,
    counted=count,
    short="{:g}".format,
    some=some,
    whole=tables.whole,
    wrap=wrap,
)
