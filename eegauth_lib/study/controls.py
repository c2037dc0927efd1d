"""The controls of a sweep, and what their pattern suggests about where the identity lies."""

from collections.abc import Iterator

import pandas as pd

from ..constants import RHYTHMS
from ..evaluation import percent

UNCHANGED = "unchanged"
#: What each control leaves for the model to see.
CONTROLS = {
    UNCHANGED: "The signal as it was recorded",
    **{name: f"The {name} band alone, {low}-{high} Hz" for name, (low, high) in RHYTHMS.items()},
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
    "Not every probe here is from a later day. Within one sitting no control can tell a person "
    "from the way that their cap sat: only another day can."
)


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
    'Not every probe here is from a later day. ...'
    """
    lines = [
        f"{model}: {line}" if table["model"].nunique() > 1 else line
        for model, rows in table.groupby("model", sort=False)
        for line in _findings(rows.set_index("value"))
    ]
    return [*lines, LIMITS, *([] if (table["gap"] == "days").all() else [ONE_SITTING])]


def _findings(rows: pd.DataFrame) -> Iterator[str]:
    """A control tells people apart if its whole interval lies below an EER of 50%."""
    eer, tells = rows["eer"], rows["eer_high"] < 0.5
    lead = (0.5 - eer) / max(0.5 - eer.get(UNCHANGED, eer.min()), 1e-9)  # 1 is all of it

    def shown(name: str) -> str:
        return f"(EER {percent(eer[name])})"

    if "shuffled" in eer and tells["shuffled"]:
        yield f"Shuffled labels beat chance {shown('shuffled')}. Something leaks: trust no figure."
    elif "shuffled" in eer:
        yield f"Shuffled labels are at chance {shown('shuffled')}, as they must be."
    if UNCHANGED in eer and not tells[UNCHANGED]:
        yield f"Even the whole signal is not clearly better than chance {shown(UNCHANGED)}."
        return
    if tells.get("level", False) and "no-level" in eer and lead["no-level"] < 0.35:
        yield (
            "The identity lies in the channels' levels: they alone tell people apart "
            f"{shown('level')}, and little is left without them {shown('no-level')}. Electrode "
            "contact or an amplifier's gains would do that, even if every recording were of one "
            "person."
        )
    elif tells.get("level", False):
        yield (
            f"The channels' levels alone tell people apart {shown('level')}, as electrode contact "
            "could."
        )
    elif "level" in eer:
        yield f"The channels' levels alone are not clearly better than chance {shown('level')}."
    if tells.get("no-level", False) and lead["no-level"] >= 0.35:
        yield f"People can still be told apart without the levels {shown('no-level')}."
    for name, part, remark in (
        (
            "hum",
            "Mains hum alone",
            " So the wiring or the contact marks a recording, and may mark the other bands too.",
        ),
        (
            "slope",
            "The aperiodic slope alone",
            " Muscle and contact noise flatten it, as well as the brain.",
        ),
        (
            "oscillations",
            "The spectrum above its slope",
            " Its peaks are the likeliest part to be the brain's own.",
        ),
    ):
        if tells.get(name, False):
            yield f"{part} tells people apart {shown(name)}.{remark}"
        elif name in eer:
            yield f"{part} is not clearly better than chance {shown(name)}."
    if bands := [name for name in RHYTHMS if name in eer]:
        telling, best = [name for name in bands if tells[name]], eer[bands].idxmin()
        if not telling:
            yield "No band that was tried is clearly better than chance on its own."
        elif len(telling) == len(RHYTHMS):
            yield (
                f"Every band tells people apart, {best} best {shown(best)}. What shows in all "
                "bands is more likely the head's shape or the cap's fit than a rhythm."
            )
        else:
            yield (
                f"Bands that tell people apart on their own: {', '.join(telling)}. The best is "
                f"{best} {shown(best)}."
            )
        if telling and best == "gamma":
            yield "Little of the brain's gamma reaches the scalp, so suspect muscle."
