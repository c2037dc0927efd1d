"""Where files are dropped. Each comes on its own, so the browser says when a new drop begins."""

import json
from collections.abc import Callable
from typing import Any

import panel as pn

from .components import styled
from .panel_subclasses import Dropper


class DropZone(pn.viewable.Viewer):
    """It keeps no file.

    `begin` is called before the files of each drop, `take` with each one's name and content, and
    `refuse` with the name of one that is too large.
    """

    def __init__(
        self,
        name: str,
        megabytes: int,
        begin: Callable[[], Any],
        take: Callable[[str, bytes], Any],
        refuse: Callable[[str], Any],
    ) -> None:
        super().__init__()
        self._begin = begin
        self._take = take
        self._refuse = refuse
        self.dropper = Dropper(
            megabytes=megabytes,
            max_file_size=f"{megabytes}MB",
            multiple=True,
            chunk_size=2**22,
            previews=[],
            **styled(name),
        )
        self.dropper.param.watch(self._hand_over, "value")
        self.dropper.param.watch(lambda event: refuse(event.new), "too_large", onlychanged=False)
        self._sizes: dict[str, int] = {}  # of the latest drop's files and folders, by name
        self._notes = pn.widgets.TextInput(visible=False, css_classes=["drop-notes"])
        self._notes.param.watch(self._hear, "value")

    def __panel__(self) -> pn.Column:
        return pn.Column(self.dropper, self._notes, **styled("drop-zone"))

    def _hear(self, event: Any) -> None:
        """From drops.js."""
        self._begin()
        self._sizes = json.loads(event.new)["sizes"]
        for name, size in self._sizes.items():
            if size > self.dropper.megabytes * 10**6:  # the browser will not send it
                self._refuse(name)

    def _hand_over(self, _event: Any) -> None:
        while self.dropper.value:
            name, content = self.dropper.value.popitem()
            if name.strip("/").split("/")[0] not in self._sizes:  # pasted, so a drop of its own
                self._begin()
            self._take(name, content.encode() if isinstance(content, str) else content)
