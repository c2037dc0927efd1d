"""What `eegauth run` prints."""

from typing import Any

import pandas as pd

from ...evaluation.intervals import aligned, wrapped
from .contents import study_passwords, study_subgroups
from .sentence import describe
from .tables import (
    POOLED,
    SIMULATED,
    WEIGHTED,
    by_gap,
    counts,
    evidence,
    headline,
    login_title,
    logins,
    passwords,
    recordings,
    subgroups,
    verdicts,
    warnings,
)

WHOLE = "One decision from a whole recording, as `eegauth verify` makes it:"
TERMINAL_NOTES = 20
TERMINAL_TABLES = (
    ("EER", "FAR", "FRR"),
    (
        "FAR at most",
        "Balanced accuracy",
        "Genuine locked out",
        "Impostors let in",
        "Unusable probes",
    ),
)


def summary_text(scores: pd.DataFrame, summary: pd.DataFrame, info: dict[str, Any]) -> str:
    """The protocol, the headline figures, verdicts and notes."""
    before = [describe(info), *([SIMULATED] if info["simulated"] else [])]
    figures = headline(summary).merge(counts(summary), on="Model")
    tables = [aligned(figures[["Model", *columns]]) for columns in TERMINAL_TABLES]
    if len(decided := logins(summary)):
        tables.append(f"{login_title(info)}:\n{aligned(decided)}")
    if len(whole := recordings(summary)):
        tables.append(f"{wrapped([WHOLE])}\n{aligned(whole)}")
    if len(split := by_gap(summary)):
        before.append(POOLED)
        tables.append(aligned(split))
    tables += [aligned(subgroups(study_subgroups(scores, info, by))) for by in info.get("by", ())]
    if len(tried := study_passwords(scores, info)):
        lead = "Attempts accepted, with the task that the person enrolled with and with another:"
        tables.append(f"{lead}\n{aligned(passwords(tried))}")
    notes = [f"Note: {note}" for note in info.get("notes", [])]
    if len(notes) > TERMINAL_NOTES:
        notes[TERMINAL_NOTES:] = [f"The report has {len(notes) - TERMINAL_NOTES:,} more notes."]
    after = [
        "FAR (impostors let in) and FRR (genuine attempts locked out) are at the threshold fixed "
        "before testing. EER is where the two would be equal. Intervals and bounds are at 95%.",
        *([WEIGHTED] if info.get("weighted") else []),
        *(f"Warning: {warning}" for warning in warnings(summary)),
        *(
            f"NIST SP 800-63B-4, {models}: {verdict}. {reason}"
            for models, verdict, reason in verdicts(summary).itertuples(index=False)
        ),
        evidence(summary),
    ]
    return "\n\n".join([wrapped(before), *tables, wrapped(after), wrapped(notes)]).rstrip()
