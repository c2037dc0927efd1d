"""The state as the query of a URL, and the browser's history of those.

Panel's own link would turn the person `007` into 7, and cannot follow the Back button.
"""

from typing import Any
from urllib.parse import parse_qs, urlencode

import panel as pn
import param

from .parts.components import parse_number
from .sources import Catalogue
from .state import BY_HAND, State

#: In the order in which they must be set: each may reset those that follow it.
SETTINGS = (
    *("source", "model", "flipped", "rule", "trials", "person", "view", "magnified", "order"),
    *("page", "everyone", "grouping", "by", "measure", "others", "target_far", "impostor_share"),
    *("lockout_cost", "breakin_cost", "preset", "threshold"),
)
FOLLOW_HISTORY = """
if (box.value != location.search) history.pushState({}, "", box.value)
window.onpopstate = () => visited.value = `${performance.now()} ${location.search}`
"""


def to_query(state: State) -> str:
    """Every setting that a fresh tab would not have anyway."""
    values = {name: getattr(state, name) for name in SETTINGS}
    kept = {name: value for name, value in values.items() if value != _default(state, name)}
    kept.pop("threshold", None)
    if state.preset == BY_HAND:
        kept["threshold"] = state.threshold
    if state.result and state.result.source.summary is None:
        kept["flipped"] = state.flipped
    return "?" + urlencode({"source": state.source, "model": state.model or ""} | kept, doseq=True)


def from_query(catalogue: Catalogue, query: str) -> State:
    state = State(catalogue, parse_qs(query.removeprefix("?")).get("source", [None])[0])
    follow(state, query)
    return state


def follow(state: State, query: str) -> None:
    """Set the state as a query describes it. `problem` names whatever could not be followed."""
    given, lacking = parse_qs(query.removeprefix("?")), []
    if given.get("source", [state.source])[0] not in state.catalogue.names:
        state.problem = (
            f"This link is to “{given['source'][0][:80]}”, which is not served here. If it was "
            f"an upload, upload it again. You are seeing {state.source}."
        )
        return
    for name in SETTINGS:
        try:
            if name in given:
                value = _parse(state.param[name], given[name])
            elif name in ("flipped", "threshold"):
                continue
            else:
                value = _default(state, name)
            if value != getattr(state, name):
                setattr(state, name, value)
        except ValueError:
            lacking.append(f"{name.replace('_', ' ')} “{', '.join(given[name])[:80]}”")
    if lacking:
        state.problem = (
            "This link asks for what is not on offer here, and that was left out: "
            f"{'; '.join(lacking)}."
        )


def history(state: State, query: str) -> pn.Row:
    """Two hidden boxes: one takes the query to the browser, and one brings back where Back and
    Forward lead, so that the page is not loaded again and uploads stay."""
    box, visited = pn.widgets.TextInput(value=query), pn.widgets.TextInput()
    box.jscallback(args={"box": box, "visited": visited}, value=FOLLOW_HISTORY)
    written = to_query(state)
    is_following = False

    def write(*_: Any) -> None:
        nonlocal written
        if not is_following and to_query(state) != written:
            box.value = written = to_query(state)

    def read(event: Any) -> None:
        nonlocal written, is_following
        is_following = True
        try:
            box.value = event.new.partition(" ")[2]
            follow(state, box.value)
        finally:
            written, is_following = to_query(state), False

    # Browsers limit how often the address may change, so a moving threshold waits until it rests.
    state.param.watch(write, ["settled", *set(SETTINGS) - {"threshold"}])
    visited.param.watch(read, "value")
    return pn.Row(box, visited, visible=False)


def _default(state: State, name: str) -> Any:
    firsts = {
        "source": state.catalogue.names[0],
        "model": next(iter(state.param.model.objects), None),
        "rule": state.result.source.own_rule if state.result else state.rule,
        "view": state.first_view,
    }
    return firsts.get(name, State.param[name].default)


def _parse(parameter: param.Parameter, texts: list[str]) -> object:
    if isinstance(parameter, param.Boolean):
        return texts[0] == "True"
    if isinstance(parameter, param.Number):
        return parse_number(texts[0], parameter)
    if isinstance(parameter, param.Selector) and not set(texts) <= set(parameter.objects):
        raise ValueError(f"{texts} is not on offer")
    return texts if isinstance(parameter, param.ListSelector) else texts[0]
