"""Opening a visitor's own score file. It stays in memory, for their tab alone."""

import panel as pn

from eegauth_lib import InputError
from eegauth_lib.evaluation.score_files import LonelyListError

from . import markup
from .components import dropper_of, styled, text
from .sources import Source
from .state import State

MAX_MEGABYTES, MAX_ROWS = 100, 3_000_000
FORMATS = "CSV (claimed, actual, score; or label, score), bob's, PyEER's pair, or scores.parquet"


class Upload(pn.viewable.Viewer):
    def __init__(self, state: State) -> None:
        super().__init__()
        self.state = state
        self.dropper = dropper_of(MAX_MEGABYTES, "dropper", self._open, self._refuse)
        self._half: dict[str, bytes] = {}  # a file of a pair, which waits for the other

    def __panel__(self) -> pn.Column:
        help_text = f"{FORMATS}; up to {MAX_MEGABYTES} MB."
        heading = text(markup.heading("Open your own scores", help_text), "section")
        return pn.Column(heading, self.dropper, **styled("upload"))

    def _refuse(self, name: str) -> None:
        self.state.problem = (
            f"{name} is over {MAX_MEGABYTES} MB. Name it on the command line instead."
        )

    def _open(self, name: str, content: bytes) -> None:
        try:
            with self.state.param.update(busy=True):
                source = Source.from_file(content, name, MAX_ROWS, self._half)
            self._half = {}
            self.state.open_upload(name, source)
        except LonelyListError as error:
            self._half, self.state.problem = {name: content}, f"{error} Drop that one too."
        except InputError as error:
            self.state.problem = str(error)
