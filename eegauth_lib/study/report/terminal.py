"""What `eegauth run` prints."""

from typing import Any

import pandas as pd

from . import tables
from .sentence import describe, render


def summary_text(scores: pd.DataFrame, summary: pd.DataFrame, info: dict[str, Any]) -> str:
    """The protocol, the headline figures, verdicts and notes."""
    details = "far_upper", "balanced_accuracy", "false_rejects", "false_accepts", "n_unusable"
    return render(
        "terminal.txt.j2",
        info=info,
        summary=summary,
        sentence=describe(info),
        rates=tables.as_text(summary, ["model", *tables.RATES]),
        details=tables.as_text(summary, ["model", *details]),
        tables=tables.study_tables(scores, summary, info),
    ).rstrip()
