"""What Panel has no public way to do. No other file touches its private attributes."""

from collections.abc import Callable
from typing import Any, ClassVar

import panel as pn
from markupsafe import escape

#: A browser sends this many of a drop's files side by side.
FILES_AT_ONCE = 2


class Text(pn.pane.HTML):
    """Shows `Markup` as HTML, and any other string as the text that it is."""

    priority = 0  # Panel must not choose this pane for other people's strings

    def _transform_object(self, obj: Any) -> dict[str, Any]:
        return super()._transform_object(str(escape(obj)))

    def _update(self, ref: str, model: Any) -> None:
        """Panel would also set the stylesheets again, which in a notebook points them at a CDN."""
        model.text = self._transform_object(self.object)["object"]


class Slider(pn.widgets.FloatSlider):
    _debounce: ClassVar[int] = 0  # Panel would wait 50 ms before each move


class Dropper(pn.widgets.FileDropper):
    """Panel leaves the size limit to the browser, which a visitor controls."""

    def __init__(self, limit: int, refuse: Callable[[str], Any], **options: Any) -> None:
        """`refuse` gets the name of each file of over `limit` bytes."""
        super().__init__(**options)
        self._limit = limit
        self._refuse = refuse

    def _process_event(self, event: Any) -> None:
        if event.event_name == "upload_event":
            chunk, held = event.data, self._file_buffer
            name = chunk["name"]
            if chunk["chunk"] == 1:
                held[name] = []
            if name not in held:  # the rest of a refused file
                return
            sizes = {file: sum(map(len, parts)) for file, parts in held.items()}
            sizes[name] += len(chunk["data"])
            if sizes[name] > self._limit or sum(sizes.values()) > FILES_AT_ONCE * self._limit:
                del held[name]
                self._refuse(name)
                return
        super()._process_event(event)
