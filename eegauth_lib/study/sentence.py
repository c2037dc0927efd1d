"""A study's data and protocol in plain words, from its study.json."""

from collections import Counter
from typing import Any

from ..constants import BAND

GAP_NAMES = {"days": "a later day", "minutes": "a later run", "nothing": "the same recording"}

_IMPOSTORS = {
    "strangers": "impostors are strangers",
    "paper": "impostors were seen in training",
    "newcomers": "people join a fitted model and impostors are strangers",
}
_GAPS = {
    "nothing": "nothing lies between enrolment and probe",
    "minutes": "probes come from a later run, minutes or hours after enrolment",
    "days": "probes come from a later day",
}


def describe(info: dict[str, Any]) -> str:
    people = "simulated people" if info["simulated"] else f"people from {info['source']}"
    low, high = info.get("settings", {}).get("preprocessing", {}).get("band", BAND)
    band = "" if (low, high) == BAND else f" of the {low:g}-{high:g} Hz band"
    how, impostors, gap = f"the {info['protocol']} protocol", info["protocol"], _gap_clause(info)
    if own := info.get("own_folds"):
        how = f"{own['n_folds']} fold{'s' * (own['n_folds'] > 1)} chosen by hand"
        impostors = "strangers" if own["has_strangers"] else "paper"
        if not own["probes_are_later"]:
            gap = gap.replace("a later", "another").replace("hours after", "hours from")
    further = [
        f" In {name}, people enrol against a background of {facts['n_people']} "
        f"{'simulated ' * facts['simulated']}others."
        for name, facts in info.get("backgrounds", {}).items()
    ]
    further += [_choice_sentence(info.get("choice", {}))]
    if control := info.get("control"):
        further.append(f" As a control, the models saw: {control[0].lower()}{control[1:]}.")
    if info.get("shares_signal"):
        further.append(" Probes share signal with the enrolment, which flatters every figure.")
    return (
        f"{info['n_people']} {people}, {info['n_channels']} "
        f"channel{'s' * (info['n_channels'] > 1)}, {info['trial_seconds']:g} s trials{band}, under "
        f"{how}: {_IMPOSTORS[impostors]}, and {gap}.{''.join(further)}"
    )


def _choice_sentence(choice: dict[str, Any]) -> str:
    trials, days = choice.get("enrol_trials"), choice.get("enrol_days")
    enrolling, probing = (
        " or ".join(map(repr, choice.get(f"{side}_tasks", ()))) for side in ("enrol", "probe")
    )
    enrolment = [
        f"at most {trials} trials" if trials else "trials",
        f" of {enrolling}" * bool(enrolling),
        (" from their first day" if days == 1 else f" from their first {days} days") * bool(days),
    ]
    after = choice.get("probes_after_days")
    sentences = {
        f" People enrol with {''.join(enrolment)}.": trials or days or enrolling,
        f" Probes are trials of {probing}.": probing,
        f" Probes come after day {after}.": after != days and after,
    }
    return "".join(sentence for sentence, applies in sentences.items() if applies)


def _gap_clause(info: dict[str, Any]) -> str:
    if info.get("undated_sessions") and info["gap"] == "minutes":
        return "probes come from a later session, which nothing shows to be on another day"
    clause = _GAPS.get(info["gap"], "")
    if not clause:
        counts = Counter(info["gaps"].values())
        parts = [f"{name} for {counts[gap]}" for gap, name in GAP_NAMES.items() if counts[gap]]
        clause = f"the gap differs by person, with probes from {', '.join(parts)}"
    if by_label := info.get("days_by_label"):
        whose = "" if len(by_label) == len(info["gaps"]) else f"for {len(by_label)} of them, "
        clause += f" ({whose}only the session labels claim that; no clock time confirms the day)"
    return clause
