"""Opening a visitor's own score file. It stays in memory, for their tab alone."""

import panel as pn

from eegauth_lib import InputError
from eegauth_lib.evaluation.score_files import LonelyListError, is_half_of_a_pair, partners_of

from .parts import markup
from .parts.components import styled, text
from .parts.drop_zone import DropZone
from .sources import Source
from .state import UPLOADS_KEPT, State

MAX_MEGABYTES, MAX_ROWS = 100, 3_000_000
FORMATS = "CSV (claimed, actual, score; or label, score), bob's, PyEER's pair, or scores.parquet"


class Upload(pn.viewable.Viewer):
    def __init__(self, state: State) -> None:
        super().__init__()
        self.state = state
        self._zone = DropZone("dropper", MAX_MEGABYTES, self._begin, self._open, self._refuse)
        self.dropper = self._zone.dropper
        self._begin()

    def __panel__(self) -> pn.Column:
        help_text = f"{FORMATS}; up to {MAX_MEGABYTES} MB."
        heading = text(markup.heading("Open your own scores", help_text), "section")
        return pn.Column(heading, self._zone, **styled("upload"))

    def _begin(self) -> None:
        """Only files of one drop make a pair: an earlier half may be another system's."""
        self._halves: dict[str, bytes] = {}
        self._messages: list[tuple[str, str]] = []  # a file, and why it is not open

    def _refuse(self, name: str) -> None:
        advice = "Name it on the command line instead."
        self._messages.append((name, f"{name} is over {MAX_MEGABYTES} MB. {advice}"))
        self._report()

    def _open(self, name: str, content: bytes) -> None:
        with self.state.closing_on_failure(), self.state.param.update(busy=True):
            try:
                source = self._read(name, content)
            except LonelyListError as error:
                if sum(map(len, self._halves.values())) < UPLOADS_KEPT * MAX_MEGABYTES * 10**6:
                    self._halves[name] = content
                self._messages.append((name, f"{error} Drop both together."))
            except InputError as error:
                self._messages.append((name, str(error)))
            else:
                self._show(name, source)
        self._report()

    def _show(self, name: str, source: Source) -> None:
        closed = self.state.open_upload(name, source)
        if self.state.problem:
            self._messages.append((name, f"{name}: {self.state.problem}"))
        if closed:
            why = f"{closed} was closed, as a tab keeps its {UPLOADS_KEPT} latest uploads."
            self._messages.append((closed, why))

    def _read(self, name: str, content: bytes) -> Source:
        """A half whose partner has come waits no longer, whether or not the two can be read."""
        beside = {}
        if is_half_of_a_pair(content, name):
            for partner in partners_of(name, self._halves):
                beside[partner] = self._halves.pop(partner)
        self._messages = [each for each in self._messages if each[0] not in beside]
        return Source.from_file(content, name, MAX_ROWS, beside)

    def _report(self) -> None:
        self.state.problem = "\n".join(message for _, message in self._messages)
