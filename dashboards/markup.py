"""Pieces of HTML. Whatever is filled into them is escaped, so users' text stays text."""

from collections.abc import Iterable, Sequence

import numpy as np
from markupsafe import Markup

from eegauth_lib.evaluation import Estimate, percent


def fill(template: str, *values: object, **named: object) -> Markup:
    return Markup(template).format(*values, **named)


def join(parts: Iterable[object], separator: str = "") -> Markup:
    return Markup(separator).join(parts)  # type: ignore[arg-type]


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> Markup:
    """A table whose first column names the rows."""
    head = join(fill('<th scope="col">{}</th>', cell) for cell in header)
    body = join(
        fill(
            '<tr><th scope="row">{}</th>{}</tr>', name, join(fill("<td>{}</td>", c) for c in cells)
        )
        for name, *cells in rows
    )
    return fill("<table><thead><tr>{}</tr></thead><tbody>{}</tbody></table>", head, body)


def hint(text: object) -> Markup:
    return fill('<p class="hint">{}</p>', text)


def heading(title: object, help_text: str) -> Markup:
    return fill("<h2>{}</h2>{}", title, hint(help_text))


def notice(text: object, kind: str = "note") -> Markup:
    return fill(
        '<p class="notice {}" role="{}">{}</p>', kind, "alert" if kind == "error" else "note", text
    )


def interval(estimate: Estimate) -> str:
    return f"{percent(estimate.low)} to {percent(estimate.high)}"


def thresholds(values: np.ndarray) -> str:
    """One threshold, or the range of a study's."""
    return f"{values[0]:.4g}" if len(values) == 1 else f"{values[0]:.3g} to {values[-1]:.3g}"
