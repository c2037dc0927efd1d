"""`eegauth inspect`: what was understood of a source, before anything is trained."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ..constants import PROTOCOL_NAMES, SHIPPED_BACKGROUNDS
from ..errors import InputError
from .source import add_source_arguments, source_options
from .text import field

if TYPE_CHECKING:
    import pandas as pd

    from ..preprocessing import Cohort, Trials

_GAP_WORDS = {
    "nothing": "from the recordings they enrolled with",
    "minutes": "from a later run",
    "days": "from a later day",
}


def register(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "inspect",
        help="show what is understood of some recordings, or what a saved model holds",
        description="Show the people, trials and channels of a source, what was dropped and why, "
        "and how a study would split it. If SOURCE is a saved authenticator or background, show "
        "who is enrolled, from what, and against which background. Nothing is trained or written.",
    )
    add_source_arguments(parser)
    parser.add_argument(
        "--protocol",
        choices=PROTOCOL_NAMES,
        default=PROTOCOL_NAMES[0],
        help="whose split to show (default: %(default)s)",
    )
    parser.set_defaults(handler=inspect)


def inspect(args: argparse.Namespace) -> int:
    from ..datasets.io.formats import is_saved_model
    from ..features.controls import typical_spectra
    from ..preprocessing import gather, open_cohort, require_trials

    file = Path(args.source).expanduser()
    if is_saved_model(file) or (args.source in SHIPPED_BACKGROUNDS and not file.exists()):
        from .inspect_model import describe

        print("\n".join(describe(args.source if not file.exists() else file)))
        return 0
    options = {"remove_mains": args.protocol != "paper"} | source_options(args)  # as in a study
    cohort = open_cohort(args.source, **options)
    uncached = {"spectra": lambda X, sfreq: typical_spectra(X, sfreq)}  # no lambda is ever cached
    trials = gather(cohort, uncached, keep_signal=False)
    table = trials.timeline()
    sections = [
        _overview(cohort, trials),
        _people(cohort, table),
        _dropped(trials.dropped),
        _notes(trials.notes),
    ]
    if len(trials):
        sections.append(_split(table, args.protocol, cohort.preprocessing.trial_seconds))
    print("\n\n".join(filter(None, map("\n".join, sections))))
    require_trials(trials)
    return 0


def _overview(cohort: Cohort, trials: Trials) -> Iterator[str]:
    from ..errors import some
    from ..evaluation.intervals import count

    settings = cohort.preprocessing
    kind = "simulated " if cohort.simulated else ""
    n_people = len(cohort.people)
    people = count(n_people, f"{kind}person", f"{kind}people")
    yield field("Cohort", f"{people}, {count(len(cohort.recordings), 'recording')}")
    channels = count(len(settings.ch_names), "channel")
    yield field("Signal", f"{channels} at {settings.sfreq:g} Hz: {', '.join(settings.ch_names)}")
    yield field("Filter", settings.describe_filter())
    if len(trials):
        yield from _held_band(trials)
    yield field(
        "Trials",
        f"{len(trials):,} usable and {len(trials.dropped):,} dropped, "
        f"of {settings.trial_seconds:g} s each",
    )
    tasks = trials.table.loc[trials.table["task"] != "", "task"].value_counts()
    if len(tasks):
        yield field("Tasks", some((f"{task} ({n:,})" for task, n in tasks.items()), 20))


def _held_band(trials: Trials) -> Iterator[str]:
    from ..errors import some
    from ..features.controls import UNFILTERED, band_text, held_bands, typical_band

    bands = held_bands(trials)
    narrow = bands[(bands != list(UNFILTERED)).any(axis=1)]
    if len(narrow):
        held = band_text(typical_band(narrow), trials.preprocessing.band)
        which = "every recording"
        if len(narrow) < len(bands):
            which = f"{len(narrow):,} of {len(bands):,} recordings: {some(narrow.index, 3)}"
        yield field("Band", f"Only {held} is really there, as after a filter, in {which}")


def _people(cohort: Cohort, table: pd.DataFrame) -> Iterator[str]:
    import pandas as pd

    from ..errors import some
    from ..evaluation import protocols

    found = pd.DataFrame(
        [(r.person, r.session) for r in cohort.recordings], columns=["person", "session"]
    ).groupby("person", sort=False)
    counts = table.groupby("subject")["usable"].agg(["sum", "size"])
    counts = counts.reindex(found.size().index, fill_value=0)
    people = pd.DataFrame(
        {
            "days": pd.Series(protocols.count_days(table), dtype=int).reindex(
                counts.index, fill_value=0
            ),
            "runs": found.size(),
            "usable": counts["sum"],
            "dropped": counts["size"] - counts["sum"],
            "sessions": found["session"].agg(lambda labels: some(labels.unique(), 4)),
        }
    )
    yield people.rename_axis("person").reset_index().to_string(index=False)


def _dropped(dropped: pd.DataFrame) -> Iterator[str]:
    from ..errors import some
    from ..evaluation.intervals import count

    if len(dropped):
        yield "Dropped (such a probe counts as a rejection of its own person):"
    for reason, rows in dropped.groupby("reason"):
        worst = [f"{name} ({n})" for name, n in rows["recording"].value_counts().items()]
        yield f"  {reason}: {count(len(rows), 'trial')}, in {some(worst)}"


def _notes(notes: list[str]) -> Iterator[str]:
    if notes:
        yield "Notes:"
    yield from (f"  {note}" for note in notes)


def _split(table: pd.DataFrame, protocol: str, trial_seconds: float) -> Iterator[str]:
    from collections import Counter

    from ..errors import some
    from ..evaluation import protocols
    from ..evaluation.intervals import count

    try:
        folds = protocols.split(table, protocol, trial_seconds=trial_seconds)
    except InputError as error:
        yield f"No split is possible. {error}"
        return
    yield f"Split under the {protocol} protocol:"
    tested = {
        person
        for fold in folds
        for person in {*table["subject"].iloc[fold.probes]} & {*fold.claimed}
    }
    gaps = protocols.gaps(table[table["subject"].isin(tested)], protocol)
    for gap, n in Counter(gaps.values()).most_common():
        yield f"  The probes of {count(n, 'person', 'people')} come {_GAP_WORDS[gap]}."
    if protocol != "paper" and (by_label := protocols.days_by_label(table)):
        yield f"  Only the session labels, and no clock, claim a later day for {some(by_label)}."
    if protocol != "paper" and (overruled := protocols.overruled_labels(table)):
        yield f"  The clock shows other days than the sessions do for {some(overruled)}."
    for fold in folds:
        strangers = f"; strangers: {some(fold.strangers, 6)}" if fold.strangers else ""
        yield (
            f"  Fold {fold.fold}: {len(fold.enrolled):,} enrol with "
            f"{count(len(fold.train) + len(fold.join), 'trial')}; "
            f"{count(len(fold.probes), 'probe')}{strangers}"
        )
