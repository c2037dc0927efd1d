"""Tables as CSV in which a spreadsheet finds no formula."""

import pandas as pd

FORMULA_STARTS = ("=", "+", "-", "@")


def to_csv(frame: pd.DataFrame) -> str:
    """The table without its index. Text that would run as a formula gets a leading apostrophe.

    Lines end in CRLF, so that either character is quoted within a cell and cannot start a row.
    """
    return (
        frame.astype(object)
        .map(_as_text)
        .rename(columns=_as_text)
        .to_csv(index=False, lineterminator="\r\n")
    )


def _as_text(cell: object) -> object:
    if isinstance(cell, str) and cell.lstrip().startswith(FORMULA_STARTS):
        return f"'{cell}"
    return cell
