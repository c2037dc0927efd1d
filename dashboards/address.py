"""The state as the query of a URL, and the browser's history of those.

Panel's own link would turn the person `007` into 7, and cannot follow the Back button.
"""

from typing import Any
from urllib.parse import parse_qs, urlencode

import panel as pn
import param
from param.parameterized import discard_events

from .parts.components import parse_number
from .sources import Catalogue
from .state import BY_HAND, Settings, State, with_document

SETTINGS = [name for name in Settings.param if name != "name"]
#: Unless a link gives these, they follow from the others.
FOLLOWING = ("flipped", "threshold")
FOLLOW_HISTORY = """
if (cb_obj.value != location.search) history.pushState({}, "", cb_obj.value)
window.onpopstate = () => cb_obj.value = location.search
"""


def to_query(state: State) -> str:
    """The scores, and every setting that a fresh tab would not have anyway."""
    is_needed = {
        "source": True,
        "model": state.model,
        "flipped": state.flipped or (state.result and not state.result.source.is_study),
        "threshold": state.preset == BY_HAND,
    }
    kept = {}
    for name in SETTINGS:
        value = getattr(state, name)
        if is_needed.get(name, value != state.param[name].default):
            kept[name] = value
    return "?" + urlencode(kept, doseq=True)


def from_query(catalogue: Catalogue, query: str) -> State:
    state = State(catalogue, parse_qs(query.lstrip("?")).get("source", [""])[0])
    follow(state, query)
    return state


def follow(state: State, query: str) -> None:
    """Set the state as a query describes it. `problem` names whatever could not be followed."""
    given = parse_qs(query.lstrip("?"))
    source = given.get("source", [state.source])[0]
    if source not in state.catalogue.names:
        state.problem = (
            f"This link is to “{source[:80]}”, which is not served here. If it was an upload, "
            f"upload it again. You are seeing {state.source}."
        )
        return
    lacking = []
    for name in SETTINGS:
        parameter = state.param[name]
        try:
            if name in given:
                setattr(state, name, _parse(parameter, given[name]))
            elif name not in FOLLOWING and getattr(state, name) != parameter.default:
                setattr(state, name, parameter.default)
        except ValueError:
            lacking.append(f"{name.replace('_', ' ')} “{', '.join(given[name])[:80]}”")
    if lacking:
        state.problem = (
            "This link asks for what is not on offer here, and that was left out: "
            f"{'; '.join(lacking)}."
        )


def history(state: State) -> pn.widgets.TextInput:
    """A hidden box that takes the query to the browser, and brings back where Back and Forward
    lead, so that the page is not loaded again and uploads stay."""
    box = pn.widgets.TextInput(value=to_query(state), visible=False)
    box.jscallback(value=FOLLOW_HISTORY)

    def write() -> None:
        box.value = to_query(state)

    def read(event: Any) -> None:
        if event.new != to_query(state):
            with discard_events(box):  # the browser is there already
                follow(state, event.new)
                write()

    # Browsers limit how often the address may change, so a moving threshold waits until it rests.
    # It is written on the next turn, so that one click is one step back, whatever it changes.
    state.param.watch(lambda *_: with_document(write), ["settled", *set(SETTINGS) - {"threshold"}])
    box.param.watch(read, "value")
    return box


def _parse(parameter: param.Parameter, texts: list[str]) -> object:
    if isinstance(parameter, param.Boolean):
        return texts[0] == "True"
    if isinstance(parameter, param.Number):
        return parse_number(texts[0], parameter)
    return texts if isinstance(parameter, param.ListSelector) else texts[0]
