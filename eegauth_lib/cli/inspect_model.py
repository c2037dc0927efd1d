"""`eegauth inspect MODEL`: what a saved authenticator or background holds."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from ..errors import some
from ..models import Authenticator, Background, load_authenticator, load_background
from ..models._enrolment.archive import kind_of
from .text import field


def describe(source: str | Path) -> Iterator[str]:
    is_background = isinstance(source, str) or kind_of(source) == "background"  # or a shipped one
    saved = load_background(source) if is_background else load_authenticator(source)
    if isinstance(saved, Background):
        yield field("Model", f"A background for {saved.model}, {saved.describe()}")
        yield from _credit(saved)
        yield from _signal(saved.setup)
        threshold = saved.calibrations[1].threshold(saved.target_far)
        yield _threshold(threshold, saved.target_far)
        return
    background = saved.background_
    yield field("Model", saved.name + ", enrolled on simulated EEG" * saved.simulated_)
    if background.setup:
        name = background.origin.name or "One without a name"
        yield field("Background", f"{name}, {background.describe()}")
        yield from _credit(background)
    elif saved.can_enrol:
        yield field("Background", f"Its own founders, {background.describe()}")
    yield from _signal(saved.setup_)
    yield _threshold(saved.threshold_, saved.target_far)
    yield f"\n{_people(saved)}"
    if saved.notes_:
        yield "\n  ".join(["\nNotes:", *saved.notes_])


def _credit(background: Background) -> Iterator[str]:
    if background.origin.credit:
        yield field("Credit", background.origin.credit)


def _signal(setup: Any) -> Iterator[str]:
    sfreq, (n_channels, n_times), settings = setup
    names = f": {', '.join(settings.ch_names)}" if settings else ", from plain arrays"
    yield field(
        "Signal", f"Trials of {n_times / sfreq:g} s, {n_channels} channels at {sfreq:g} Hz{names}"
    )
    if settings:
        yield field("Filter", settings.describe_filter())


def _threshold(threshold: float, far: float | None) -> str:
    return field(
        "Threshold", f"{threshold:.4g}" + (f", for a FAR of {100 * far:g}%" if far else "")
    )


def _people(auth: Authenticator) -> str:
    rows = []
    for name in auth.classes_.tolist():
        sources = auth.sources_.get(name, {})
        row: dict[str, Any] = {"person": str(name), "trials": sum(sources.values()) or "?"}
        if auth.gallery_:
            member = auth.gallery_.members[name]
            row |= {
                "trials": len(member.samples),
                "role": "founder" if member.is_founder else "newcomer",
            }
        rows.append(row | {"from": some((s or "an array" for s in sources), 6) or "not recorded"})
    return pd.DataFrame(rows).to_string(index=False) if rows else "Nobody is enrolled."
