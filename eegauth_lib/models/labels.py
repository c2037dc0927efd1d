"""People's names of any ordinary type, as JSON and back."""

from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from pathlib import PurePath
from typing import Any
from uuid import UUID

from ..errors import InputError

#: A datetime is also a date, so it comes first.
_TYPES: dict[str, tuple[type, Callable[[Any], str], Callable[[str], Any]]] = {
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "datetime": (datetime, datetime.isoformat, datetime.fromisoformat),
    "date": (date, date.isoformat, date.fromisoformat),
    "uuid": (UUID, str, UUID),
    "decimal": (Decimal, str, Decimal),
    "path": (PurePath, str, PurePath),
}


def to_json(label: Any) -> Any:
    if isinstance(label, str | int | float):
        return label
    for name, (kind, write, _) in _TYPES.items():
        if isinstance(label, kind):
            return {name: write(label)}
    raise InputError(
        f"The name {label!r} cannot be saved. Name people by text, numbers, bytes, dates or UUIDs."
    )


def from_json(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    ((name, text),) = value.items()
    return _TYPES[name][2](text)
