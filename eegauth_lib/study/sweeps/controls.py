"""The controls of a sweep, and what their pattern suggests about where the identity lies."""

import pandas as pd

from ...constants import RHYTHMS
from ...evaluation.intervals import mostly_unusable, percent
from ..report.sentence import render

UNCHANGED = "unchanged"
#: What each control leaves for the model to see.
CONTROLS = {
    UNCHANGED: "The study's own trials",
    **{
        name: f"The {name} band alone, or what the trials hold of its {low}-{high} Hz"
        for name, (low, high) in RHYTHMS.items()
    },
    "level": "Each channel's amplitude alone",
    "no-level": "Everything but each channel's amplitude",
    "slope": "The aperiodic slope of each channel's spectrum alone",
    "oscillations": "Each channel's peaks above that slope alone",
    "hum": "Each channel's mains hum alone",
    "shuffled": "Trials dealt to the wrong people",
}
LIMITS = (
    "The controls show where people can be told apart, and not why. A head's shape, a cap's fit "
    "and an amplifier's gains touch every band, and muscle looks like a fast rhythm. The parts "
    "overlap, so their results do not add up, and a part at chance may only have been hidden by "
    "noise."
)
ONE_SITTING = (
    "Within one sitting no control can tell a person from the way that their cap sat: only "
    "another day can."
)
#: From this EER up, little is left of the identity.
NEAR_CHANCE = 0.35


def interpret(table: pd.DataFrame) -> list[str]:
    """Say in plain words what a sweep of controls suggests, and what it cannot.

    Parameters
    ----------
    table
        What ``sweep(source, "control")`` returned.

    Returns
    -------
    list of str
        Each model's findings, and then their limits.

    Examples
    --------
    >>> from eegauth_lib.study import interpret
    >>> interpret(sweep(trials, "control", ["unchanged", "level"], jobs=1))[-1]
    'Within one sitting no control can tell a person ...'
    """
    lines = []
    models = table.groupby("model", sort=False)
    for model, rows in models:
        prefix = f"{model}: " if len(models) > 1 else ""
        lines += [prefix + line for line in _findings(rows.set_index("value"))]
    if (table["gap"] == "days").all():
        return [*lines, LIMITS]
    return [*lines, LIMITS, ONE_SITTING]


def _findings(rows: pd.DataFrame) -> list[str]:
    """A control tells people apart if its whole interval lies below an EER of 50%."""
    is_unusable = mostly_unusable(rows)
    judged = rows[~is_unusable]
    eer = judged["eer"].to_dict()
    telling = judged.index[judged["eer_high"] < 0.5]
    text = render(
        "controls.txt.j2",
        unusable=list(rows.index[is_unusable]),
        eer=eer,
        telling=telling,
        at_chance=judged.index[judged["eer_low"] <= 0.5],
        needs_levels="no-level" not in telling and eer.get("no-level", 0) >= NEAR_CHANCE,
        bands=RHYTHMS,
        percent=percent,
    )
    return [" ".join(words) for part in text.split("\n\n") if (words := part.split())]
