"""Uncertainty for scores that name nobody. Each attempt must then be taken as independent."""

import zlib
from functools import cached_property

import numpy as np

from .index import ScoreIndex, Threshold
from .intervals import ErrorRates, Estimate, interval, upper_bound
from .roc import equal_error

CAUTION = (
    "These scores name nobody, so the intervals take all attempts as independent. They are too "
    "narrow if each person made several."
)


class IndependentAttempts:
    """What `Bootstrap` offers, from binomial counts. FAR and FRR get Clopper-Pearson limits."""

    def __init__(self, index: ScoreIndex, resamples: int, seed: int) -> None:
        self.index, self.resamples = index, resamples
        self.genuine_people, self.independent_impostors = len(index.genuine), len(index.impostor)
        # With no names to pair by, two systems must not share their luck.
        self._seed = [seed, zlib.crc32(index.genuine.score.tobytes())]

    def rates(self, threshold: Threshold = None) -> ErrorRates:
        genuine, impostor = self.index.genuine, self.index.impostor
        accepts = impostor.accepted(threshold).sum().item()
        rejects = len(genuine) - genuine.accepted(threshold).sum().item()
        far, frr = (accepts / len(impostor), len(impostor)), (rejects / len(genuine), len(genuine))
        bounds = upper_bound(*far), upper_bound(*frr)
        return ErrorRates(interval(*far), interval(*frr), *bounds, accepts, rejects)

    def resampled_rates(self, threshold: Threshold = None) -> tuple[np.ndarray, np.ndarray]:
        rates, rng = self.rates(threshold), np.random.default_rng(self._seed)
        fars, frrs = (
            rng.binomial(len(attempts), rate.value, self.resamples) / len(attempts)
            for attempts, rate in (
                (self.index.impostor, rates.far),
                (self.index.genuine, rates.frr),
            )
        )
        return fars, frrs

    @cached_property
    def eer(self) -> Estimate:
        fewest = min(len(self.index.genuine), len(self.index.impostor))
        return interval(self.index.roc.eer, fewest, self.resampled_eers.var())

    @cached_property
    def resampled_eers(self) -> np.ndarray:
        """The attempts between neighbouring corners of the ROC are drawn anew."""
        roc, rng = self.index.roc, np.random.default_rng(self._seed)
        thresholds = np.r_[-np.inf, roc.thinned()[0]]
        genuine, impostor = (
            rng.multinomial(
                len(scores),
                np.diff(np.searchsorted(scores, thresholds)) / len(scores),
                self.resamples,
            )
            for scores in (roc.genuine, roc.impostor)
        )
        frrs, refused = (
            np.c_[np.zeros(self.resamples), drawn.cumsum(axis=1)].T / drawn[0].sum()
            for drawn in (genuine, impostor)
        )
        return equal_error(1 - refused, frrs)
