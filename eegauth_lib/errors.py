"""The error that users can put right themselves."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the file or value, the cause and the next step.

    It is a `ValueError`.

    Examples
    --------
    >>> trials.pick("Pz")
    Traceback (most recent call last):
    eegauth_lib.errors.InputError: This cohort has no channel Pz; it has C3, C4, Fz, Oz. ...
    """


def some(names: Iterable[object], limit: int = 5) -> str:
    """`a, b and 3 more`, for messages."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - limit} more" if len(texts) > limit else ""
    return ", ".join(texts[:limit]) + rest


def refuse_unknown(options: Iterable[str], known: Collection[str]) -> None:
    """For a function that hands its keywords on to others, which the user never called."""
    for name in options:
        if name not in known:
            longer = [each for each in known if name.lower() in each.split("_")]
            (nearest,) = get_close_matches(name.lower(), longer or known, 1, cutoff=0)
            raise InputError(
                f"There is no option {name!r} here. The nearest is {nearest!r}. "
                f"Choose from {some(sorted(known), 60)}."
            )
