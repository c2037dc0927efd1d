"""A seeded cohort that looks like EEG. It shows only what it was told, and proves no accuracy."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import mne
import numpy as np
from scipy import fft

from ...errors import InputError
from ..io.channels import electrode_positions
from ..io.eegmmidb import TASKS
from .recording import Header, Recording

#: Saved studies know a recording by this number. Raise it with any change to the samples.
GENERATOR = 1
SFREQ = 160.0
CUE_SECONDS, REST_SECONDS = 4.1, 4.2

#: PhysioNet's 64 electrodes, in an order that spreads the first few over the whole head.
ELECTRODES = tuple(
    """C3 C4 Fz Oz Cz Pz T7 T8 Fp1 Fp2 O1 O2 F3 F4 P3 P4 F7 F8 P7 P8 FC1 FC2 CP1 CP2 FC5 FC6 CP5 CP6
    AF3 AF4 PO3 PO4 Fpz AFz FCz CPz POz Iz AF7 AF8 F5 F6 F1 F2 FT7 FT8 FC3 FC4 C5 C6 C1 C2 T9 T10
    TP7 TP8 CP3 CP4 P5 P6 P1 P2 PO7 PO8""".split()  # noqa: SIM905
)

# The sources lie under these electrodes: two of alpha, two of mu, then the 1/f background.
ALPHA = slice(0, 2)
MU = slice(2, 4)
BACKGROUND = slice(4, None)
SOURCES = ("O1", "O2", "C4", "C3", *ELECTRODES[:32])

# How far every trait varies between people, between a person's days, and between a day's runs.
PERSON_SPREAD, DAY_SPREAD, RUN_SPREAD = 1.8, 1.2, 0.5

#: Gives the next traits of one recording, in an array of some shape.
Draw = Callable[..., np.ndarray]


@dataclass(frozen=True)
class SimulatedCohort:
    """A source for `load_trials`: people who clench the left or right fist on cue, at 160 Hz.

    A recording is generated when it is read, from the seed and its own labels alone, so person 3 is
    the same in a cohort of any size.

    Parameters
    ----------
    n_people
        They are named sim01, sim02 and so on.
    n_runs
        The recordings in each session.
    n_sessions
        Each session is another day.
    n_channels
        Up to 64. The first are C3, C4, Fz and Oz.
    seed
        Another seed gives other people.
    n_trials
        The cues in each run.

    Examples
    --------
    >>> load_trials(datasets.SimulatedCohort(n_people=2, n_sessions=2, n_channels=4, n_trials=5))
    <Trials: 60 of 4 s from 2 simulated people, 4 channels at 160 Hz; 0 dropped>
    """

    n_people: int = 16
    n_runs: int = 3
    n_sessions: int = 1
    n_channels: int = 16
    seed: int = 0
    n_trials: int = 15  # in each run

    def __post_init__(self) -> None:
        counts = (self.n_people, self.n_runs, self.n_sessions, self.n_channels, self.n_trials)
        if min(counts) < 1 or self.n_channels > len(ELECTRODES) or self.seed < 0:
            raise InputError(
                f"{self} cannot be made. Give counts of at least 1, at most {len(ELECTRODES)} "
                "channels, and a seed that is not negative."
            )

    def recordings(self) -> list[Recording]:
        """One for each person, session and run. Its `read()` gives an unfiltered MNE `Raw`."""
        digits = max(2, len(str(self.n_people)))
        return [
            SimulatedRecording(
                person=(label := f"sim{person:0{digits}}"),
                session=str(day),
                run=str(run),
                name=f"{label}_day{day}_run{run}",
                key=(self.seed, person, day, run),
                n_channels=self.n_channels,
                n_trials=self.n_trials,
            )
            for person in range(1, self.n_people + 1)
            for day in range(1, self.n_sessions + 1)
            for run in range(1, self.n_runs + 1)
        ]

    def save(self, folder: str | Path) -> Path:
        """Write EDF files and the `recordings.csv` that lists them, and return its path.

        Parameters
        ----------
        folder
            It is made if need be, and must not hold a recordings.csv already.
        """
        table = Path(folder, "recordings.csv")
        if table.exists():
            raise InputError(f"{table} exists already. Choose an empty folder.")
        table.parent.mkdir(parents=True, exist_ok=True)
        lines = ["file,subject,session,run,simulated"]
        for recording in self.recordings():
            file = f"{recording.name}.edf"
            recording.read().export(table.parent / file, verbose="error")
            lines.append(f"{file},{recording.person},{recording.session},{recording.run},yes")
        table.write_text("\n".join(lines) + "\n", encoding="utf-8")
        return table


@dataclass(frozen=True, kw_only=True)
class SimulatedRecording(Recording):
    key: tuple[int, int, int, int]  # seed, person, day, run
    n_channels: int
    n_trials: int
    simulated: bool = True

    def header(self) -> Header:
        return Header(ELECTRODES[: self.n_channels], SFREQ)

    @cached_property
    def checksum(self) -> str:
        recipe = f"simulated {GENERATOR} {self.key} {self.n_channels} {self.n_trials}"
        return hashlib.sha256(recipe.encode()).hexdigest()

    def read(self) -> mne.io.BaseRaw:
        rng = np.random.default_rng([*self.key, 4])
        draw = _traits(self.key)
        hands = rng.permutation((np.arange(self.n_trials) + self.key[3]) % 2)
        onsets = REST_SECONDS + np.arange(self.n_trials) * (CUE_SECONDS + REST_SECONDS)
        times = np.arange(np.ceil(onsets[-1] + CUE_SECONDS) * SFREQ) / SFREQ

        sources = _brain_sources(draw, rng, times)
        for onset, hand in zip(onsets, hands, strict=True):  # a fist calms the opposite mu rhythm
            sources[MU][hand] *= 1 - 0.6 * np.exp(-(((times - onset - 2.2) / 1.8) ** 4))
        microvolts = _mixing(draw)[: self.n_channels].astype(np.float32) @ sources
        microvolts += _artefacts(rng, times, self.n_channels)

        info = mne.create_info(list(ELECTRODES[: self.n_channels]), SFREQ, "eeg")
        info["description"] = "simulated"
        raw = mne.io.RawArray(microvolts.astype(float) * 1e-6, info, verbose="error")
        raw.annotations.append(onsets - REST_SECONDS, REST_SECONDS, "rest")
        raw.annotations.append(onsets, CUE_SECONDS, np.take(TASKS[0], hands))
        return raw


def _traits(key: tuple[int, int, int, int]) -> Draw:
    """Draws numbers that are mostly the person's, partly the day's and a little the run's."""
    person, day, run = (np.random.default_rng([*key[:depth], 0, depth]) for depth in (2, 3, 4))
    return lambda *shape: (
        person.normal(0, PERSON_SPREAD, shape)
        + day.normal(0, DAY_SPREAD, shape)
        + run.normal(0, RUN_SPREAD, shape)
    )


def _brain_sources(draw: Draw, rng: np.random.Generator, times: np.ndarray) -> np.ndarray:
    """(n_sources, n_times) in microvolts: coloured noise that waxes and wanes."""
    n_fft = fft.next_fast_len(len(times), real=True)
    freqs = np.maximum(fft.rfftfreq(n_fft, 1 / SFREQ), 0.5)
    alpha_peak, mu_peak, beta_peak, slope = draw(4)

    def peak(centre: float, width: float) -> np.ndarray:
        return 1 / (1 + ((freqs - centre) / width) ** 2)

    shapes = np.empty((len(SOURCES), len(freqs)), np.float32)
    shapes[ALPHA] = peak(10 + 0.5 * alpha_peak, 0.9)
    shapes[MU] = peak(11 + 0.5 * mu_peak, 1.0) + 0.25 * peak(21 + 1.2 * beta_peak, 3.0)
    shapes[BACKGROUND] = freqs ** -(0.72 + 0.025 * slope)
    shapes /= np.linalg.norm(shapes, axis=1, keepdims=True)
    noise = rng.standard_normal((*shapes.shape, 2), np.float32).view(np.complex64)[..., 0]
    sources = fft.irfft(noise * shapes, n_fft)[:, : len(times)] * (n_fft / 2)

    strength = np.full(len(SOURCES), 9.0)
    strength[ALPHA] = 11
    strength[MU] = 7
    strength *= np.exp(0.1 * draw(len(SOURCES)))
    knots = np.arange(0, times[-1] + 3, 3.0)
    for source, level in zip(sources, strength, strict=True):
        source *= np.interp(times, knots, level * rng.lognormal(0, 0.25, len(knots)))
    return sources


def _mixing(draw: Draw) -> np.ndarray:
    """(64, n_sources): each source fades with distance, from a place that is the person's own."""
    places = _positions(SOURCES) + 0.0015 * draw(len(SOURCES), 3)
    gains = np.exp(0.015 * draw(len(ELECTRODES), 1))
    return gains * _fading(places)


def _fading(places: np.ndarray) -> np.ndarray:
    """(64, n_places): the share of a source that reaches each electrode. It is a half at 5 cm."""
    distances = np.linalg.norm(_positions(ELECTRODES)[:, None] - places, axis=-1)
    return 1 / (1 + (distances / 0.05) ** 2)


def _artefacts(rng: np.random.Generator, times: np.ndarray, n_channels: int) -> np.ndarray:
    """Blinks, 50 Hz hum, electrode offsets and sensor noise. None depends on the person."""
    blinks = np.zeros(len(times))
    starts = rng.integers(0, len(times), rng.poisson(times[-1] / 8))
    blinks[starts] = rng.uniform(60, 160, len(starts))
    blinks = np.convolve(blinks, np.hanning(int(0.35 * SFREQ)), "same")
    eyes = _fading(_positions(("Fpz",)))[:n_channels]
    hum = np.sin(2 * np.pi * 50 * times + rng.uniform(0, 2 * np.pi))
    hum_levels = rng.uniform(1, 8, (len(ELECTRODES), 1))[:n_channels]
    offsets = rng.normal(0, 30, (len(ELECTRODES), 1))[:n_channels]
    noise = 2 * rng.standard_normal((n_channels, len(times)), np.float32)
    return noise + offsets + np.hstack([eyes, hum_levels]) @ np.stack([blinks, hum])


_positions = cache(electrode_positions)
