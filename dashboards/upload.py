"""Opening a visitor's own score file. It stays in memory, for their tab alone."""

from typing import Any, ClassVar

import panel as pn
import param

from eegauth_lib import InputError

from . import markup
from .components import styled, text
from .sources import Source
from .state import State

MAX_MEGABYTES, MAX_ROWS = 100, 3_000_000
FORMATS = "CSV (claimed, actual, score), bob's format or scores.parquet"


class Dropper(pn.widgets.FileDropper):
    """Panel leaves the size limit to the browser, which a visitor controls."""

    too_large = param.String()  # the name of the last file that was refused
    _rename: ClassVar = pn.widgets.FileDropper._rename | {"too_large": None}

    def _process_event(self, event: Any) -> None:
        if event.event_name == "upload_event":
            name, held = event.data["name"], self._file_buffer
            if event.data["chunk"] == 1:
                held.clear()
            elif name not in held:  # the rest of a refused file
                return
            if sum(map(len, [*held.get(name, []), event.data["data"]])) > MAX_MEGABYTES * 10**6:
                held.clear()
                self.too_large = name
                return
        super()._process_event(event)


class Upload(pn.viewable.Viewer):
    def __init__(self, state: State) -> None:
        super().__init__()
        self.state = state
        self.dropper = Dropper(
            max_file_size=f"{MAX_MEGABYTES}MB", chunk_size=2**22, previews=[], **styled("dropper")
        )
        self.dropper.param.watch(self._open, "value")
        self.dropper.param.watch(self._refuse, "too_large")

    def __panel__(self) -> pn.Column:
        help_text = f"{FORMATS}; up to {MAX_MEGABYTES} MB."
        heading = text(markup.heading("Open your own scores", help_text), "section")
        return pn.Column(heading, self.dropper, **styled("upload"))

    def _refuse(self, event: Any) -> None:
        self.state.problem = (
            f"{event.new} is over {MAX_MEGABYTES} MB. Name it on the command line instead."
        )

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
