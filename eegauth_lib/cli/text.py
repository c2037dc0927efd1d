"""The layout of what `eegauth inspect` prints."""

import textwrap

INDENT = 11


def field(label: str, text: str) -> str:
    return textwrap.fill(
        text, 100, initial_indent=f"{label:<{INDENT}}", subsequent_indent=" " * INDENT
    )
