"""Reads a page's text without a browser."""

import html

from eegauth_dashboard.parts.panel_subclasses import Text


def words_of(part):
    """The text that is on show."""
    if not part.visible:
        return ""
    if isinstance(part, Text):
        return html.unescape(str(part.object))
    return " ".join(map(words_of, getattr(part, "objects", ())))
