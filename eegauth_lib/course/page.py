"""What a notebook puts on its page besides plots: computed prose, answers and tables."""

import re
from html import escape

import pandas as pd
from IPython.display import HTML, display


def say(text: str) -> None:
    """Show a sentence that holds computed figures. `**bold**` is the only markup."""
    display(HTML(f"<p class='computed'>{_html(text)}</p>"))


def answer(text: str) -> None:
    """Like `say`, but folded, so that running every cell gives nothing away."""
    display(HTML(f"<details><summary>Answer</summary><p>{_html(text)}</p></details>"))


def table(frame: pd.DataFrame, percent: bool | list[str] = False, digits: int = 3) -> None:
    """Show a table. `percent` names the columns that hold rates, or is True for all of them."""
    rates = frame.columns if percent is True else percent or []
    html = frame.to_html(
        formatters=dict.fromkeys(rates, "{:.1%}".format),
        float_format=f"{{:z.{digits}f}}".format,
        na_rep="–",
        index=not isinstance(frame.index, pd.RangeIndex),
        border=0,
    )
    display(HTML(html))


def _html(text: str) -> str:
    # People and channels are named by users' files, and such names must stay text.
    return re.sub(r"\*\*(.+?)\*\*", r"<strong>\1</strong>", escape(text))
