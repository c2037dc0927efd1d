"""Where files are dropped. Each comes on its own, so the browser says when a new drop begins."""

import json
from collections.abc import Callable
from typing import Any

import panel as pn

from .components import column, styled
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
        limit = megabytes * 10**6
        sizes: dict[str, int] = {}  # of the latest drop's files and folders, by name

        def hear(event: Any) -> None:
            """From drops.js."""
            nonlocal sizes
            begin()
            sizes = json.loads(event.new)["sizes"]
            for file, size in sizes.items():
                if size > limit:  # the browser will not send it
                    refuse(file)

        def hand_over(event: Any) -> None:
            while event.new:
                file, content = event.new.popitem()
                if file.strip("/").split("/")[0] not in sizes:  # pasted, so a drop of its own
                    begin()
                take(file, content.encode() if isinstance(content, str) else content)

        self._dropper = Dropper(
            limit,
            refuse,
            max_file_size=f"{megabytes}MB",
            multiple=True,
            chunk_size=2**22,
            previews=[],
            **styled(name),
        )
        self._dropper.param.watch(hand_over, "value")
        self._notes = pn.widgets.TextInput(visible=False, css_classes=["drop-notes"])
        self._notes.param.watch(hear, "value")

    def __panel__(self) -> pn.Column:
        return column(self._dropper, self._notes, kind="drop-zone")
