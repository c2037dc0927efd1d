"""Refuses a recording from a faulty headset, before it can become anyone's template.

A model rewards whatever is rare. A fault is rare, so everyone who wore the same faulty headset
would pass as the person who enrolled with it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from typing import NamedTuple

import numpy as np

from ...errors import some
from ...features.covariance import coherences, logarithm, shrunk

#: Levels are read in the quietest tenth of the trials. A gain raises those too, and a blink not.
QUIET = 0.1
#: The levels may lie this far above the usual, and below it, in ln(power); or so many SDs.
LOUDER, QUIETER = 0.85, 1.25
SDS_LOUDER, SDS_QUIETER = 1.0, 2.7
#: A second holds about this many independent values, if all bands are taken to be the narrowest.
VALUES_PER_SECOND = 22
#: Noise passes for a working electrode about once in this many recordings, in each band.
NOISE_ODDS = 150
LEAST_COHERENCE = 0.03
#: Over this long, a working electrode is seldom taken for a dead one.
ENOUGH_SECONDS = 60
#: A fault must fit a recording better than the usual wiring does: by this log likelihood, and by
#: at least 1 for each channel.
EVIDENCE = 7
#: No recording may lie further from the usual than this many times the typical distance.
FURTHEST = 3.5
LEAST_SPREAD = 0.08
N_SUSPECTS = 4


class Signature(NamedTuple):
    """What one recording shows of its headset."""

    covariance: np.ndarray  # (n_channels, n_channels), in the slow bands, where muscles are quiet
    levels: np.ndarray  # (n_bands, n_channels), in ln(µV²/Hz)
    coherence: np.ndarray  # (n_channels,): the most with any other channel, in any band
    seconds: float

    @property
    def above_noise(self) -> np.ndarray:
        """Each channel's coherence, as a multiple of the most that noise would show."""
        n_bands, n_channels = self.levels.shape
        chance = np.log(NOISE_ODDS * n_channels) / (VALUES_PER_SECOND / n_bands * self.seconds)
        return self.coherence / max(LEAST_COHERENCE, chance)


def signature(covariances: np.ndarray, trial_seconds: float, quantile: float = QUIET) -> Signature:
    """From the `band_covariances` of a recording's trials."""
    matrices = shrunk(covariances)
    power = matrices.diagonal(axis1=-2, axis2=-1).real
    n_trials, n_bands, _ = power.shape
    relative = matrices.real / power.mean(axis=-1)[..., None, None]
    return Signature(
        covariance=relative[:, : (n_bands + 1) // 2].mean(axis=(0, 1)),
        levels=np.quantile(np.log(power), quantile, axis=0),
        coherence=most_coherence(coherences(matrices).mean(axis=0)),
        seconds=n_trials * trial_seconds,
    )


def most_coherence(coherency: np.ndarray) -> np.ndarray:
    """Each channel's greatest with any other, from (n_bands, n_channels, n_channels)."""
    return (np.abs(coherency) ** 2 - np.eye(coherency.shape[-1])).max(axis=(0, 1))


@dataclass(frozen=True, eq=False)
class HeadsetCheck:
    """The usual `Signature` of a group's recordings, and how far from it another may lie."""

    covariance: np.ndarray
    levels: np.ndarray
    is_alive: np.ndarray  # the channels that stand well above noise in nearly all of them
    spread: float  # the typical distance of a recording's `_profile` from the usual one
    louder: float
    quieter: float
    quantile: float = QUIET

    def fault(self, own: Signature, together: Signature, names: Sequence[str]) -> str:
        """What is wrong with one recording and what to do, or "". `names` are its channels'.

        A short recording may hold too little to show that a weak channel works. It then counts if
        it is much like all that the person gave `together`, and that shows it.
        """
        channels = np.array(names)
        is_vouched_for = (together.above_noise > 1) & (own.coherence > together.coherence / 2)
        is_alive = (own.above_noise > 1) | is_vouched_for
        return (
            _dead_electrodes(channels[self.is_alive & ~is_alive], own.seconds)
            or self._wrong_wiring(_profile(own.covariance), channels)
            or self._wrong_gain(own.levels)
        )

    def _wrong_wiring(self, profile: np.ndarray, channels: np.ndarray) -> str:
        """Try swapping the channels that fit worst, and other references: does any fit better?"""
        usual, *rereferenced = self._profiles
        misfit = self._misfit(profile, usual)
        suspects = np.argsort(-misfit.sum(axis=1))[:N_SUSPECTS]
        as_wired = np.arange(len(channels))
        orders = np.tile(as_wired, (math.factorial(len(suspects)), 1))
        orders[:, suspects] = list(permutations(suspects))
        swapped = [self._misfit(profile[order][:, order], usual).sum() for order in orders]
        referred = min(self._misfit(profile, other).sum() for other in rereferenced)
        enough = misfit.sum() - max(EVIDENCE, len(channels))
        worst = channels[suspects[0]]

        if min(swapped) < min(enough, referred):
            moved = channels[orders[np.argmin(swapped)] != as_wired]
            return f"{some(moved)} look swapped. Check the leads, and the order of the columns"
        if referred < min(enough, 0.7 * misfit.sum()):  # a reference changes every channel
            return (
                f"it seems to have another reference, which shows most on {worst}. Use the same "
                "reference as the others, and check its contact"
            )
        if _distance(profile, usual) > FURTHEST * self.spread:
            return (
                f"its channels are unlike the others', {worst} most of all. Check that electrode. "
                "Another headset needs a background of its own"
            )
        return ""

    def _wrong_gain(self, levels: np.ndarray) -> str:
        """Muscles make a person loud in some bands, but a gain raises nine in ten of the levels."""
        low, middle = np.quantile(levels - self.levels, [0.1, 0.5])
        if low > self.louder or middle < -self.quieter:
            return (
                f"its channels have about {np.exp(middle / 2):.2g} times the usual amplitude. "
                "Check the gain, the unit and the contact"
            )
        return ""

    def _misfit(self, profile: np.ndarray, usual: np.ndarray) -> np.ndarray:
        """A negative log likelihood with long tails, so that one noisy electrode is no swap."""
        return 2 * np.log1p(((profile - usual) / (2 * self.spread)) ** 2)

    @cached_property
    def _profiles(self) -> list[np.ndarray]:
        """The usual profile, and then what other references would make of it."""
        usual = self.covariance
        identity = np.eye(len(usual))
        to_average = [identity - share / len(usual) for share in (1, 0.5)]
        to_a_channel = [identity - row - np.diag(row) for row in identity]
        mixed = [mixing @ usual @ mixing.T for mixing in to_average + to_a_channel]
        return [_profile(covariance) for covariance in (usual, *mixed)]


def fit_headset_check(
    signatures: Sequence[Signature], n_people: int, n_channels: int
) -> HeadsetCheck:
    """Medians stand for the usual, so that a few faulty recordings among these do not.

    With no recording to go by, only a dead electrode can be told.
    """
    if not signatures:
        is_alive = np.full(n_channels, n_channels > 2)
        return HeadsetCheck(np.eye(n_channels), np.zeros(1), is_alive, np.inf, np.inf, np.inf)
    covariances = np.stack([each.covariance for each in signatures])
    levels = np.stack([each.levels for each in signatures])
    sizes = np.sqrt(np.median(covariances.diagonal(axis1=1, axis2=2), axis=0))
    usual = coherences(covariances).mean(axis=0) * np.outer(sizes, sizes)
    distances = _distance(_profile(covariances), _profile(usual))
    unseen = np.sqrt((n_people + 1) / max(1, n_people - 1))  # a newcomer lies so much further
    n_weak = np.sum([each.above_noise < 2 for each in signatures], axis=0)
    overall = np.median(levels, axis=(1, 2))
    level_sd = unseen * overall.std()
    # Quiet EEG is common and loud EEG often muscle, so each side has a spread of its own.
    sd_below = unseen * np.sqrt(2 * np.mean((overall - np.median(overall)).clip(max=0) ** 2))
    return HeadsetCheck(
        usual,
        np.median(levels, axis=0),
        is_alive=(n_weak <= max(1, len(signatures) / 4)) & (2 * n_weak < len(signatures)),
        spread=max(LEAST_SPREAD, unseen * np.median(distances)),
        louder=max(LOUDER, SDS_LOUDER * level_sd),
        quieter=max(unseen * QUIETER, SDS_QUIETER * sd_below),
    )


def _dead_electrodes(channels: np.ndarray, seconds: float) -> str:
    if not len(channels):
        return ""
    fault = f"no other channel moves with {some(channels)}, as with a dead electrode"
    if seconds < ENOUGH_SECONDS:
        return (
            f"{fault}, though {seconds:g} s may be too short to tell. Check the contact, and "
            f"record at least {ENOUGH_SECONDS} s"
        )
    return f"{fault}. Check the contact, and record again"


def _profile(covariance: np.ndarray) -> np.ndarray:
    """How each pair of channels goes together and, on the diagonal, how loud each is among them."""
    identity = np.eye(covariance.shape[-1])
    covariance = covariance + 1e-9 * identity
    together = logarithm(coherences(covariance) + 0.02 * identity)
    loudness = np.log(covariance.diagonal(axis1=-2, axis2=-1)) / 2
    loudness -= np.median(loudness, axis=-1, keepdims=True)
    return np.where(identity, loudness[..., None], together)


def _distance(profiles: np.ndarray, usual: np.ndarray) -> np.ndarray:
    return np.sqrt(((profiles - usual) ** 2).mean(axis=(-2, -1)))
