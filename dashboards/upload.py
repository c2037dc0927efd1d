"""Opening a visitor's own score file. It stays in memory, for their tab alone."""

from eegauth_lib import InputError
from eegauth_lib.evaluation.score_files import LonelyListError, is_half_of_a_pair, partners_of

from .parts import markup
from .parts.components import Part, column, text
from .parts.drop_zone import DropZone
from .sources import Source
from .state import UPLOADS_KEPT, State

MAX_MEGABYTES, MAX_ROWS = 100, 3_000_000
HELP = (
    "CSV (claimed, actual, score; or label, score), bob's, PyEER's pair, or scores.parquet; "
    f"up to {MAX_MEGABYTES} MB."
)


class Upload(Part):
    state: State

    def __init__(self, state: State) -> None:
        super().__init__(state)
        heading = markup.heading("Open your own scores", HELP)
        zone = DropZone("dropper", MAX_MEGABYTES, self._begin, self._take, self._refuse)
        self.layout = column(text(heading, "section"), zone, kind="upload")
        self._begin()

    def _begin(self) -> None:
        """Only files of one drop make a pair: an earlier half may be another system's."""
        self._halves: dict[str, bytes] = {}
        self._problems: dict[object, str] = {}  # why each file is not open

    def _refuse(self, name: str) -> None:
        self._problems[name] = (
            f"{name} is over {MAX_MEGABYTES} MB. Name it on the command line instead."
        )
        self._report()

    def _take(self, name: str, content: bytes) -> None:
        with self.state.closing_on_failure(), self.state.param.update(busy=True):
            try:
                self._open(name, content)
            except LonelyListError as error:
                if sum(map(len, self._halves.values())) < UPLOADS_KEPT * MAX_MEGABYTES * 10**6:
                    self._halves[name] = content
                self._problems[name] = f"{error} Drop both together."
            except InputError as error:
                self._problems[name] = str(error)
        self._report()

    def _open(self, name: str, content: bytes) -> None:
        beside = {}
        # A half whose partner has come waits no longer, whether or not the two can be read.
        if is_half_of_a_pair(content, name):
            for partner in partners_of(name, self._halves):
                beside[partner] = self._halves.pop(partner)
                del self._problems[partner]
        closed = self.state.open_upload(name, Source.from_file(content, name, MAX_ROWS, beside))
        if self.state.problem:
            self._problems[name] = f"{name}: {self.state.problem}"
        if closed:
            self._problems[closed, name] = (
                f"{closed} was closed, as a tab keeps its {UPLOADS_KEPT} latest uploads."
            )

    def _report(self) -> None:
        self.state.problem = "\n".join(self._problems.values())
