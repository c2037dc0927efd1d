"""What `eegauth inspect` finds in some recordings, or in a saved model. Templates word it."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import PackageLoader

from .. import models
from ..errors import InputError, some
from ..evaluation import protocols
from ..features.controls import UNFILTERED, band_text, held_bands, typical_band, typical_spectra
from ..preprocessing import Cohort, Trials, gather, open_cohort, require_trials
from ..study.report.sentence import TEMPLATES

#: The macros of inspect.txt.j2.
WORDS: Any = (
    TEMPLATES.overlay(loader=PackageLoader(__package__, "")).get_template("inspect.txt.j2").module
)


def show_recordings(source: str, protocol: str, options: dict[str, Any]) -> None:
    cohort = open_cohort(source, remove_mains=protocol != "paper", **options)  # as in a study
    uncached = {"spectra": lambda X, sfreq: typical_spectra(X, sfreq)}  # no lambda is ever cached
    trials = gather(cohort, uncached, keep_signal=False)
    table = trials.timeline()
    band = _held_band(trials) if len(trials) else ""
    tasks = _tally(trials.table["task"], 20)
    dropped = [
        (reason, len(rows), _tally(rows["recording"], 5))
        for reason, rows in trials.dropped.groupby("reason")
    ]
    print(WORDS.recordings(cohort, trials, band, tasks, _people(cohort, table), dropped), end="")
    require_trials(trials)
    try:
        folds = protocols.split(table, protocol, trial_seconds=cohort.preprocessing.trial_seconds)
    except InputError as error:
        print(f"\nNo split is possible. {error}")
        return
    people = table["subject"]
    tested = set().union(*({*people.iloc[fold.probes]} & {*fold.claimed} for fold in folds))
    gaps = Counter(protocols.gaps(table[people.isin(tested)], protocol).values()).most_common()
    by_label = protocols.days_by_label(table)
    overruled = protocols.overruled_labels(table)
    print(WORDS.split(protocol, folds, gaps, by_label, overruled), end="")


def show_model(source: Path | str) -> None:
    """`source` is a file, or the name of a shipped background."""
    from ..models._enrolment.archive import kind_of

    if isinstance(source, str) or kind_of(source) == "background":
        background = models.load_background(source)
        threshold = background.calibrations[1].threshold(background.target_far)
        print(WORDS.background(background, threshold), end="")
    else:
        auth = models.load_authenticator(source)
        print(WORDS.authenticator(auth, _enrolled(auth)), end="")


def _held_band(trials: Trials) -> str:
    bands = held_bands(trials)
    narrow = bands[(bands != list(UNFILTERED)).any(axis=1)]
    if narrow.empty:
        return ""
    held = band_text(typical_band(narrow), trials.preprocessing.passband)
    which = "every recording"
    if len(narrow) < len(bands):
        which = f"{len(narrow):,} of {len(bands):,} recordings: {some(narrow.index, 3)}"
    return f"Only {held} is really there, as after a filter, in {which}"


def _tally(labels: pd.Series, limit: int) -> str:
    return some((f"{label} ({n:,})" for label, n in labels.value_counts().items() if label), limit)


def _people(cohort: Cohort, table: pd.DataFrame) -> pd.DataFrame:
    sessions = defaultdict(list)
    for recording in cohort.recordings:
        sessions[recording.person].append(recording.session)
    days = protocols.count_days(table)
    trials = Counter(zip(table["subject"], table["usable"], strict=True))
    return pd.DataFrame(
        {
            "person": person,
            "days": days.get(person, 0),
            "runs": len(labels),
            "usable": trials[person, True],
            "dropped": trials[person, False],
            "sessions": some(dict.fromkeys(labels), 4),
        }
        for person, labels in sessions.items()
    )


def _enrolled(auth: "models.Authenticator") -> pd.DataFrame:
    rows = []
    for name in auth.classes_.tolist():
        sources = auth.sources_.get(name, {})
        row = {"person": str(name), "trials": sum(sources.values()) or "?"}
        if auth.gallery_:
            member = auth.gallery_.members[name]
            row["trials"] = len(member.samples)
            row["role"] = "founder" if member.is_founder else "newcomer"
        row["from"] = some((source or "an array" for source in sources), 6) or "not recorded"
        rows.append(row)
    return pd.DataFrame(rows)
