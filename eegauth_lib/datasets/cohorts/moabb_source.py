"""A MOABB dataset as a source. MOABB downloads it, and names its sessions, runs and events."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import mne

from ...errors import InputError, some
from ..io.formats import keep_eeg
from ..ordering import Choice, choose, time_key
from .recording import Header, RawRecording, Recording, raw_header

PREFIX = "moabb:"


@runtime_checkable
class MoabbDataset(Protocol):
    """What is used of `moabb.datasets.base.BaseDataset`, which takes seconds to import."""

    code: str
    subject_list: list[Any]
    event_id: dict[str, Any]

    def __hash__(self) -> int: ...

    def get_data(self, subjects: list[Any]) -> dict[Any, Any]: ...


@dataclass(frozen=True, kw_only=True)
class MoabbRecording(Recording):
    dataset: MoabbDataset
    number: Any  # the dataset's own name for the person
    found: tuple[Header, str]  # its header and checksum, from when the person was in memory

    def read(self) -> mne.io.BaseRaw:
        return _runs_of(self.dataset, self.number)[self.session, self.run]

    def header(self) -> Header:
        return self.found[0]

    @cached_property
    def checksum(self) -> str:
        return self.found[1]


def named_dataset(source: str) -> MoabbDataset:
    """The dataset of `moabb:NAME`."""
    if not find_spec("moabb"):
        raise InputError("This source needs MOABB. Install eegauth's `moabb` extra.")
    from moabb.datasets.utils import dataset_list

    for kind in dataset_list:
        if PREFIX + kind.__name__.casefold() == source.casefold():
            return kind()
    choices = some(sorted(kind.__name__ for kind in dataset_list), 300)
    raise InputError(f"There is no dataset {source}. Choose from {choices}.")


def moabb_recordings(
    dataset: MoabbDataset, subjects: Choice, max_people: int | None
) -> Iterator[Recording]:
    """Only the chosen people are fetched, and one of them is in memory at a time."""
    digits = max(len(str(number)) for number in dataset.subject_list)
    numbers = {str(number).zfill(digits): number for number in dataset.subject_list}
    is_fake = any(kind.__name__ == "FakeDataset" for kind in type(dataset).__mro__)
    for person in sorted(choose(numbers, subjects, "subject"))[:max_people]:
        runs = _runs_of(dataset, numbers[person])
        for session, run in sorted(runs, key=lambda labels: time_key(*labels)):
            name = f"{person}/{session}/{run}"
            loaded = RawRecording(person=person, name=name, raw=runs[session, run])
            yield MoabbRecording(
                person=person,
                session=session,
                run=run,
                name=name,
                simulated=is_fake,
                session_is_day=False,  # in many of its datasets, sessions share a day
                dataset=dataset,
                number=numbers[person],
                found=(raw_header(loaded.raw, Path(name)), loaded.checksum),
            )


@lru_cache(maxsize=1)
def _runs_of(dataset: MoabbDataset, number: Any) -> dict[tuple[str, str], mne.io.BaseRaw]:
    with mne.use_log_level("error"):
        sessions = dataset.get_data([number])[number]
    return {
        (str(session), str(run)): keep_eeg(raw, f"{dataset.code}, subject {number}")
        for session, runs in sessions.items()
        for run, raw in runs.items()
    }
