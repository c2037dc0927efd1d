"""The controls of a sweep, and what their pattern suggests about where the identity lies."""

from collections.abc import Iterator

import pandas as pd

from ...constants import RHYTHMS
from ...evaluation.intervals import mostly_unusable, percent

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
#: What these controls keep, and what to make of it if that tells people apart.
PARTS = {
    "hum": (
        "Mains hum alone",
        "So the wiring or the contact marks a recording, and may mark the other bands too.",
    ),
    "slope": (
        "The aperiodic slope alone",
        "Muscle and contact noise flatten it, as well as the brain.",
    ),
    "oscillations": (
        "The spectrum above its slope",
        "Its peaks are the likeliest part to be the brain's own.",
    ),
}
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


def _findings(rows: pd.DataFrame) -> Iterator[str]:
    """A control tells people apart if its whole interval lies below an EER of 50%."""
    is_unusable = mostly_unusable(rows)
    if is_unusable.any():
        yield f"Not judged, as most attempts were unusable: {', '.join(rows.index[is_unusable])}."
    rows = rows[~is_unusable]
    tells = rows["eer_high"] < 0.5
    shown = {name: f"(EER {percent(eer)})" for name, eer in rows["eer"].items()}

    if tells.get("shuffled"):
        yield f"Shuffled labels beat chance {shown['shuffled']}. Unless by luck, something leaks."
    elif "shuffled" in shown and rows["eer_low"]["shuffled"] <= 0.5:
        yield f"Shuffled labels are at chance {shown['shuffled']}, as they must be."
    if UNCHANGED in shown and not tells[UNCHANGED]:
        yield f"The whole signal is not clearly better than chance {shown[UNCHANGED]}."

    is_little_left = not tells.get("no-level") and rows["eer"].get("no-level", 0) >= NEAR_CHANCE
    if level := shown.get("level"):
        if not tells["level"]:
            yield f"The channels' levels alone are not clearly better than chance {level}."
        elif is_little_left:
            yield (
                f"The identity lies in the channels' levels: they alone tell people apart {level}, "
                f"and little is left without them {shown['no-level']}. Electrode contact or an "
                "amplifier's gains would do that, even if every recording were of one person."
            )
        else:
            yield (
                f"The channels' levels alone tell people apart {level}, as electrode contact could."
            )
    if tells.get("no-level"):
        yield f"People can still be told apart without the levels {shown['no-level']}."

    for name, (part, remark) in PARTS.items():
        if tells.get(name):
            yield f"{part} tells people apart {shown[name]}. {remark}"
        elif name in shown:
            yield f"{part} is not clearly better than chance {shown[name]}."

    bands = [name for name in RHYTHMS if name in tells]
    telling = [name for name in bands if tells[name]]
    if len(telling) == len(RHYTHMS):
        yield (
            "Every band tells people apart. What shows in all bands is more likely the head's "
            "shape or the cap's fit than a rhythm."
        )
    elif bands:
        yield (
            f"Bands that were tried: {', '.join(bands)}. Those of them that tell people apart on "
            f"their own: {', '.join(telling) or 'none'}."
        )
    if "gamma" in telling:
        yield "Little of the brain's gamma reaches the scalp, so suspect muscle in that band."
