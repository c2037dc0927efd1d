"""Records of a user's estimators and trials, from which a study can be repeated."""

import hashlib
import inspect
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, partial
from importlib.metadata import packages_distributions, version
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from ..models import Background
from ..preprocessing import Trials

MOST_DEPTH, MOST_VALUES = 10, 64


def describe(value: Any, depth: int = 0) -> Any:
    """Plain data for JSON: an object's class and parameters, and the source of the user's code."""
    inner = partial(describe, depth=depth + 1)
    if isinstance(value, np.generic):
        return inner(value.item())
    if isinstance(value, float) and not np.isfinite(value):
        return str(value)
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, PurePath):
        return value.name
    if isinstance(value, Background):
        return {
            "background": value.origin.name,
            "of": value.describe(),
            "scorer": inner(value.scorer),
            "sha256": _digest(value.scorer.centre_),
        }
    if inspect.isclass(value) or inspect.isroutine(value) or isinstance(value, np.ufunc):
        return _code(value)
    if inspect.ismodule(value):
        return {"module": value.__name__}
    if depth > MOST_DEPTH:
        return {"class": type(value).__name__}
    if isinstance(value, partial):
        return {
            "call": inner(value.func),
            "args": inner(value.args),
            "keywords": inner(value.keywords),
        }
    if isinstance(value, Mapping):
        return {str(key): inner(each) for key, each in value.items()}
    if isinstance(value, list | tuple | set | frozenset | range):
        return [
            *map(inner, sorted(value, key=str) if isinstance(value, set | frozenset) else value)
        ]
    if hasattr(value, "__array__"):  # a tensor too
        array = np.asarray(value.detach().cpu() if hasattr(value, "detach") else value)
        if array.size <= MOST_VALUES or array.dtype == object:
            return inner(array.tolist())
        return {"shape": list(array.shape), "sha256": _digest(array)}
    if isinstance(value, np.random.RandomState | np.random.Generator):
        is_old = isinstance(value, np.random.RandomState)
        state = value.get_state(legacy=False) if is_old else value.bit_generator.state  # type: ignore[union-attr]
    elif hasattr(value, "get_params"):
        state = value.get_params(deep=False)
    elif hasattr(value, "state_dict"):
        state = {"layers": str(value), "weights": value.state_dict()}
    else:
        state = getattr(value, "__dict__", None) or (
            str(value) if " at 0x" not in str(value) else {}
        )
    return _code(type(value)) | {"parameters": inner(state)}


def packages_in(described: Any) -> Iterator[str]:
    """The package of each class and function that was described, and "" for what lay too deep."""
    if isinstance(described, dict):
        if "class" in described:
            yield ""
        if "import" in described:
            yield described["import"].partition(".")[0]
        described = list(described.values())
    if isinstance(described, list):
        for each in described:
            yield from packages_in(each)


def one_line(described: Any) -> str:
    """`describe`'s result as a call, such as `SVC(C=2.0)`."""
    if isinstance(described, list):
        return f"[{', '.join(map(one_line, described))}]"
    if not isinstance(described, dict):
        return repr(described)
    if "import" not in described:
        return ", ".join(f"{key}={one_line(each)}" for key, each in described.items())
    name = described["import"].rpartition(".")[2]
    return f"{name}({one_line(described['parameters'])})" if "parameters" in described else name


def trials_origin(trials: Trials) -> dict[str, Any]:
    """Where trials in memory came from, which were chosen, and checksums of what they now hold."""
    labels = trials.table[["subject", "session", "run", "task"]].to_csv(index=False).encode()
    return trials.origin | {
        "onsets": {
            file: onsets_text(own)
            for file, own in trials.table.groupby("recording", sort=False)["onset"]
        },
        "labels_sha256": hashlib.sha256(labels).hexdigest(),
        "signal_sha256": _digest(trials.X),
    }


def onsets_text(onsets: pd.Series) -> str:
    return " ".join(map(str, onsets.round(6).tolist()))


def _code(code: Any) -> dict[str, Any]:
    """An installed package's version, or else the source."""
    module = getattr(code, "__module__", None) or "numpy"
    found: dict[str, Any] = {"import": f"{module}.{getattr(code, '__qualname__', code.__name__)}"}
    top = module.partition(".")[0]
    if top == "eegauth_lib" or top in sys.stdlib_module_names - {"__main__"}:
        return found
    if top in (packages := _packages()):
        return found | {"version": version(packages[top][0])}
    with suppress(OSError, TypeError):
        found["source"] = inspect.getsource(code)
    if inspect.isclass(code):
        found["bases"] = [_code(base) for base in code.__bases__ if base is not object]
        if "source" not in found:  # a notebook keeps the source of functions alone
            methods = filter(inspect.isfunction, vars(code).values())
            found["methods"] = [_code(method) for method in methods]
    return found


_packages = cache(packages_distributions)


def _digest(array: np.ndarray) -> str:
    return hashlib.sha256(np.ascontiguousarray(array).view(np.uint8).data).hexdigest()
