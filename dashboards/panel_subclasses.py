"""The only code that reaches into Panel's private methods. tests/dashboard says when it breaks."""

from typing import Any, ClassVar

import panel as pn
import param
from markupsafe import escape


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
            name, held = event.data["name"], self._file_buffer
            if event.data["chunk"] == 1:
                held.pop(name, None)
            elif name not in held:  # the rest of a refused file
                return
            waiting = sum(len(chunk) for chunks in held.values() for chunk in chunks)
            if waiting + len(event.data["data"]) > self.megabytes * 10**6:
                held.clear()
                self.too_large = name
                return
        super()._process_event(event)
