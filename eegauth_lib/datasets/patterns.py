"""Labels that a pattern, such as `{subject}_{run}.csv`, reads from the names of files."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

import parse

from ..errors import InputError

FIELDS = {"subject", "session", "task", "run"}


def labels_by_pattern(names: Sequence[str], pattern: str) -> dict[str, dict[str, str]]:
    """The labels of each name that fits. No field reaches across folders."""
    pattern = pattern.replace("\\", "/").removeprefix("./")
    try:
        parser = parse.compile(pattern)
        found = {
            name: parser.parse(name) for name in names if name.count("/") == pattern.count("/")
        }
    except (ValueError, KeyError, NotImplementedError) as error:
        raise InputError(f"The pattern {pattern!r} is not valid ({error}). Correct it.") from None
    if "subject" not in parser.named_fields or not FIELDS.issuperset(parser.named_fields):
        raise InputError(
            f"The pattern {pattern!r} needs {{subject}}, and its only other fields may be "
            "{session}, {task}, {run}, and {} for a part to ignore."
        )
    return {
        name: {field: str(label) for field, label in result.named.items()}
        for name, result in found.items()
        if result
    }


def suggestion(names: Sequence[str]) -> str:
    """A pattern that fits most of the names, and how it would read one of them."""
    paths = [PurePosixPath(name) for name in names]
    model = paths[len(paths) // 2]
    stems = [path.stem for path in paths if path.with_stem(model.stem) == model]
    mark = max("_- ", key=lambda mark: sum(mark in stem for stem in stems))
    n_marks = sorted(stem.count(mark) for stem in stems)[len(stems) // 4]
    rows = [stem.split(mark, n_marks) for stem in stems if stem.count(mark) >= n_marks]
    columns = list(zip(*rows, strict=True))
    parts = [column[0] if len(set(column)) == 1 else "{}" for column in columns]
    varying = [at for at, part in enumerate(parts) if part == "{}"] or [0]
    fields = {varying[-1]: "run", varying[0]: "subject"}
    if len(varying) > 2:
        is_day = re.match("day|ses|visit", columns[varying[1]][0], re.IGNORECASE)
        fields[varying[1]] = "session" if is_day else "task"
    for at, field in fields.items():
        parts[at] = f"{{{field}}}"
    pattern = str(model.with_name(mark.join(parts) + model.suffix))
    example = ", ".join(f"{field} {rows[0][at]}" for at, field in sorted(fields.items()))
    return f'--pattern "{pattern}", which reads {mark.join(rows[0])}{model.suffix} as {example}'
