"""The only code that reaches into Panel's private methods. tests/dashboard says when it breaks."""

from typing import Any, ClassVar

import panel as pn
import param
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

    megabytes = param.Number(100)
    too_large = param.String()  # the name of the last file that was refused
    _rename: ClassVar = pn.widgets.FileDropper._rename | {"megabytes": None, "too_large": None}

    def _process_event(self, event: Any) -> None:
        if event.event_name == "upload_event":
            name = event.data["name"]
            held = self._file_buffer
            if event.data["chunk"] == 1:
                held.pop(name, None)
            elif name not in held:  # the rest of a refused file
                return
            sizes = {file: sum(map(len, chunks)) for file, chunks in held.items()}
            sizes[name] = sizes.get(name, 0) + len(event.data["data"])
            limit = self.megabytes * 10**6
            if sizes[name] > limit or sum(sizes.values()) > FILES_AT_ONCE * limit:
                held.pop(name, None)
                self.too_large = name
                return
        super()._process_event(event)
