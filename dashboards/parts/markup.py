"""Pieces of HTML. Whatever is filled into them is escaped, so users' text stays text."""

from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup

from eegauth_lib.evaluation import percent
from eegauth_lib.study.report.tables import RATE, whole


def fill(template: str, *values: object) -> Markup:
    return Markup(template).format(*values)


def hint(text: object) -> Markup:
    return fill('<p class="hint">{}</p>', text)


def heading(title: str, help_text: str) -> Markup:
    return fill("<h2>{}</h2>", title) + hint(help_text)


def notice(text: object, kind: str = "note") -> Markup:
    role = "alert" if kind == "error" else "note"
    return fill('<p class="notice {}" role="{}">{}</p>', kind, role, text)


def thresholds(values: np.ndarray) -> str:
    """One threshold, or the range of a study's."""
    return f"{values[0]:.4g}" if len(values) == 1 else f"{values[0]:.3g} to {values[-1]:.3g}"


def rate(fraction: float) -> str:
    """With two decimals, as in the tables, or with more where a small rate needs them."""
    return RATE(fraction) if 0.1 <= fraction < 0.99 else percent(fraction)


TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("eegauth_dashboard", "."),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
)
TEMPLATES.filters.update(percent=rate, whole=whole, thresholds=thresholds)
#: Each macro of that file, as a function.
sentences: Any = TEMPLATES.get_template("sentences.html.j2").make_module({"notice": notice})
answers: Any = TEMPLATES.get_template("answers.html.j2").module
#: `table(header, rows)`, whose first column names the rows.
table = sentences.table
join = Markup().join
