"""What a notebook puts on its page besides plots: computed prose, answers and tables."""

import re
import warnings
from functools import cache
from html import escape
from typing import Any

import pandas as pd
from IPython.display import HTML, display

_COMPUTED = "margin: 0.5em 0; padding-left: 0.8em; border-left: 4px solid #E69F00"


def say(text: str) -> None:
    """Show a sentence that holds computed figures. `**bold**` is the only markup.

    Parameters
    ----------
    text
        Anything else in it stays text.

    Examples
    --------
    >>> from eegauth_lib.course import say
    >>> say(f"There are **{len(trials)}** trials.")
    <...HTML object>
    """
    display(HTML(f"<p style='{_COMPUTED}'>{_html(text)}</p>"))


def answer(text: str) -> None:
    """Like `say`, but folded, so that running every cell gives nothing away.

    Parameters
    ----------
    text
        As for `say`.

    Examples
    --------
    >>> from eegauth_lib.course import answer
    >>> answer("One in ten.")
    <...HTML object>
    """
    display(HTML(f"<details><summary>Answer</summary><p>{_html(text)}</p></details>"))


def table(frame: pd.DataFrame, percent: bool | list[str] = False, digits: int = 3) -> None:
    """Show a table.

    Parameters
    ----------
    frame
        Its index is shown unless it only counts the rows.
    percent
        The columns that hold rates, or True for all of them.
    digits
        Decimals of the other numbers.

    Examples
    --------
    >>> from eegauth_lib.course import table
    >>> table(study.summary[["model", "eer"]], percent=["eer"])
    <...HTML object>
    """
    rates = frame.columns if percent is True else percent or []
    html = frame.to_html(
        formatters=dict.fromkeys(rates, "{:.1%}".format),
        float_format=f"{{:z.{digits}f}}".format,
        na_rep="–",
        index=not isinstance(frame.index, pd.RangeIndex),
        border=0,
    )
    display(HTML(html))


@cache
def say_our_warnings() -> None:
    """From now on, eegauth's warnings are sentences on the page, each shown once."""
    show_others, say_once = warnings.showwarning, cache(say)

    def show(message: Warning | str, category: type[Warning], *where: Any, **more: Any) -> None:
        if category.__module__.startswith("eegauth_lib."):
            say_once(f"**Note.** {message}")
        else:
            show_others(message, category, *where, **more)

    warnings.showwarning = show


def _html(text: str) -> str:
    # People and channels are named by users' files, and such names must stay text.
    return re.sub(r"\*\*(.+?)\*\*", r"<strong>\1</strong>", escape(text))
