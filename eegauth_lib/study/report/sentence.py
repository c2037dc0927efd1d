"""A study's data and protocol in plain words, from its study.json."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from ...constants import BAND
from ...evaluation.intervals import count

GAP_NAMES = {"days": "a later day", "minutes": "a later run", "nothing": "the same recording"}

_IMPOSTORS = {
    "strangers": "impostors are strangers",
    "paper": "impostors were seen in training",
    "newcomers": "the figures are the newcomers' alone, impostors are strangers",
}
_GAPS = {
    "nothing": "nothing lies between enrolment and probe",
    "minutes": "probes come from a later run, minutes or hours after enrolment",
    "days": "probes come from a later day",
}


def describe(info: dict[str, Any]) -> str:
    return " ".join([f"{people_clause(info)}, {signal_clause(info)}", *further_sentences(info)])


def people_clause(info: dict[str, Any]) -> str:
    people = "simulated people" if info["simulated"] else f"people from {info['source']}"
    return f"{info['n_people']} {people}"


def signal_clause(info: dict[str, Any]) -> str:
    """The channels, the trials and the protocol, to the end of the sentence."""
    low, high = info.get("settings", {}).get("preprocessing", {}).get("band", BAND)
    band = "" if (low, high) == BAND else f" of the {low:g}-{high:g} Hz band"
    how = f"the {info['protocol']} protocol"
    impostors = info["protocol"]
    if own := info.get("own_folds"):
        how = f"{count(own['n_folds'], 'fold')} chosen by hand"
        impostors = "strangers" if own["has_strangers"] else "paper"
    gap = _gap_clause(info)
    if not (own["probes_are_later"] if own else info["protocol"] != "paper"):
        gap = gap.replace("a later", "another").replace("hours after", "hours from")
    if own or info["protocol"] == "paper":  # whose gap is the least, of probes from any time
        gap = gap.replace(", minutes or hours", ", the nearest of them minutes or hours")
    return (
        f"{count(info['n_channels'], 'channel')}, {info['trial_seconds']:g} s trials{band}, under "
        f"{how}: {_IMPOSTORS[impostors]}, and {gap}."
    )


def further_sentences(info: dict[str, Any]) -> Iterator[str]:
    for name, facts in info.get("backgrounds", {}).items():
        others = "simulated others" if facts["simulated"] else "others"
        yield f"In {name}, people enrol against a background of {facts['n_people']} {others}."
    yield from _choice_sentences(info.get("choice", {}))
    if control := info.get("control"):
        yield f"As a control, the models saw: {control[0].lower()}{control[1:]}."
    if info.get("shares_signal"):
        yield "Probes share signal with the enrolment, which flatters every figure."


def _choice_sentences(choice: dict[str, Any]) -> Iterator[str]:
    most = choice.get("enrol_trials")
    days = choice.get("enrol_days")
    enrolment = f"at most {most} trials" if most else "trials"
    if tasks := choice.get("enrol_tasks"):
        enrolment += f" of {' or '.join(map(repr, tasks))}"
    if days:
        enrolment += " from their first day" if days == 1 else f" from their first {days} days"
    if most or days or tasks:
        yield f"People enrol with {enrolment}."
    if tasks := choice.get("probe_tasks"):
        yield f"Probes are trials of {' or '.join(map(repr, tasks))}."
    if (after := choice.get("probes_after_days", days)) != days:
        yield f"Probes come after day {after}."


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
