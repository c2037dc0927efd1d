"""Pieces of HTML. Whatever is filled into them is escaped, so users' text stays text."""

from collections.abc import Iterable, Sequence

import numpy as np
from markupsafe import Markup

from eegauth_lib.evaluation import percent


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


def thresholds(values: np.ndarray) -> str:
    """One threshold, or the range of a study's."""
    return f"{values[0]:.4g}" if len(values) == 1 else f"{values[0]:.3g} to {values[-1]:.3g}"


def between(low: float, high: float) -> str:
    return f"{percent(low)} to {percent(high)}"


def number(value: float) -> str:
    return "–" if np.isnan(value) else f"{value:.3g}"


def amount(value: float) -> str:
    return f"{value:,.1f}"


def clock(seconds: float) -> str:
    """A time within a recording, as 1:05.2."""
    return "{:.0f}:{:04.1f}".format(*divmod(round(seconds, 1), 60))


def bullets(lines: Iterable[object]) -> Markup:
    return fill('<ul class="bullets">{}</ul>', join(fill("<li>{}</li>", line) for line in lines))


def script(code: str) -> Markup:
    """Our own code only."""
    return fill("<script>{}</script>", Markup(code))
