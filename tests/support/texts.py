"""Reads a page's text, and the files that it saves, without a browser."""

import html

import pandas as pd
from eegauth_dashboard.parts.panel_subclasses import Text
from panel.widgets import FileDownload


def words_of(part):
    """The text that is on show."""
    if not part.visible:
        return ""
    if isinstance(part, Text):
        return " ".join(html.unescape(str(part.object)).split())
    return " ".join(map(words_of, getattr(part, "objects", ())))


def file_of(dashboard, filename):
    buttons = dashboard.__panel__().select(FileDownload)
    (button,) = (button for button in buttons if button.filename == filename)
    return button.callback()


def saved(dashboard, name):
    file = file_of(dashboard, f"{name}.csv")
    return pd.read_csv(file, dtype={"selected_person": str})
