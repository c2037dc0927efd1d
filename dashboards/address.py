"""The state as the query of a URL. Panel's own link would turn the person `007` into 7."""

import math
from contextlib import suppress
from urllib.parse import parse_qs, urlencode

import param

from .sources import Catalogue
from .state import BY_HAND, State

#: In the order in which they must be set: each may reset those that follow it.
SETTINGS = (
    *(
        "source",
        "model",
        "flipped",
        "rule",
        "trials",
        "person",
        "view",
        "magnified",
        "order",
        "page",
        "grouping",
        "others",
    ),
    *("target_far", "impostor_share", "lockout_cost", "breakin_cost", "preset", "threshold"),
)


def to_query(state: State) -> str:
    """Every setting that a fresh tab would not have anyway."""
    values = {name: getattr(state, name) for name in SETTINGS}
    kept = {name: value for name, value in values.items() if value != State.param[name].default}
    kept.pop("threshold", None)
    if state.preset == BY_HAND:
        kept["threshold"] = state.threshold
    if state.result and state.result.source.summary is None:
        kept["flipped"] = state.flipped
    return "?" + urlencode(kept, doseq=True)


def from_query(catalogue: Catalogue, query: str) -> State:
    """The state that a query describes. What is unknown or out of range keeps its default."""
    given = parse_qs(query.removeprefix("?"))
    state = State(catalogue, given.get("source", [None])[0])
    if given.get("source", [state.source])[0] != state.source:
        state.problem = "This link is to scores that are not served here. Upload them again."
        return state
    for name in filter(given.__contains__, SETTINGS):
        with suppress(ValueError):
            setattr(state, name, _parse(state.param[name], given[name]))
    return state


def _parse(parameter: param.Parameter, texts: list[str]) -> object:
    if isinstance(parameter, param.Boolean):
        return texts[0] == "True"
    if isinstance(parameter, param.Number):
        if not math.isfinite(float(texts[0])):
            raise ValueError(f"{texts[0]} is not finite")
        return (int if isinstance(parameter, param.Integer) else float)(texts[0])
    if not set(texts) <= set(parameter.objects):
        raise ValueError(f"{texts} is not on offer")
    return texts if isinstance(parameter, param.ListSelector) else texts[0]
