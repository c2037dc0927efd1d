"""Opening a visitor's own score file. It stays in memory, for their tab alone."""

from typing import Any

import panel as pn

from eegauth_lib import InputError

from . import markup
from .components import styled, text
from .sources import Source
from .state import State

MAX_MEGABYTES, MAX_ROWS = 100, 3_000_000


class Dropper(pn.widgets.FileDropper):
    """Panel leaves the size limit to the browser, which a visitor controls."""

    def _process_event(self, event: Any) -> None:
        super()._process_event(event)
        received = sum(len(chunk) for chunks in self._file_buffer.values() for chunk in chunks)
        if received > MAX_MEGABYTES * 10**6:
            self._file_buffer.clear()


class Upload(pn.viewable.Viewer):
    def __init__(self, state: State) -> None:
        super().__init__()
        self.state = state
        self.dropper = Dropper(
            max_file_size=f"{MAX_MEGABYTES}MB", chunk_size=2**22, previews=[], **styled("dropper")
        )
        self.dropper.param.watch(self._open, "value")

    def __panel__(self) -> pn.Column:
        help_text = f"CSV (claimed, actual, score), bob's format or scores.parquet; up to {MAX_MEGABYTES} MB."
        heading = text(markup.heading("Open your own scores", help_text), "section")
        return pn.Column(heading, self.dropper, **styled("upload"))

    def _open(self, _event: Any) -> None:
        while self.dropper.value:
            name, content = self.dropper.value.popitem()
            content = content.encode() if isinstance(content, str) else content
            try:
                with self.state.param.update(busy=True):
                    source = Source.from_file(content, name, MAX_ROWS)
                self.state.open_upload(name, source)
            except InputError as error:
                self.state.problem = str(error)
