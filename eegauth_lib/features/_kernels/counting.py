"""The compiled count of matching runs of samples, behind sample and approximate entropy.

A run has two or three samples, and two runs match when each sample is within the tolerance of its
counterpart. Here samples go by their rank in sorted order, and a run by its first sample's. The
samples within tolerance of any one are then a span of ranks, ``low`` to ``high``. Sets of 64 runs
are held as the bits of a word, so 64 pairs are compared at once, and memory is linear in the
signal's length.
"""

from typing import Any

import numpy as np
from numba.extending import intrinsic
from numpy import uint32, uint64

from . import kernel, subroutine

# A key is a sample's level above its time, so that a plain integer sort orders both.
TIME_BITS = 20
TIME_MASK = 2**TIME_BITS - 1
LEVELS_PER_TOLERANCE = 2**28
LAST_KEY = 2**62  # ends each row; no sample is further than √n_times SDs from the mean

WORD = 64
ALL_BITS = uint64(2**WORD - 1)
INTERLEAVED = 10  # signals walked in step, so that the processor need not wait on any one


def match_entropies(signals: np.ndarray, tolerance: float) -> np.ndarray:
    """Sample and approximate entropy ``(2, ...)`` of ``(..., n_times)``, for a tolerance in SDs."""
    *shape, n_times = signals.shape
    rows = signals.reshape(-1, n_times)
    keys = np.full((len(rows), n_times + 1), LAST_KEY)
    _make_keys(rows, tolerance, keys)
    keys.sort()
    low, high = np.empty((2, *keys.shape), uint32)
    _find_spans(keys, low, high, np.zeros(len(rows), uint32))
    result = np.zeros((2, len(rows)))
    _entropies(keys, low, high, np.log(np.arange(1, n_times + 1)), result)
    return result.reshape(2, *shape)


def _population_count(typing_context: Any, word: Any) -> Any:
    """LLVM's count of set bits, which it compiles for any processor. numba has no name for it."""
    return word(word), lambda context, builder, signature, args: builder.ctpop(args[0])


_count_bits: Any = intrinsic(_population_count)


@kernel
def _make_keys(signals: np.ndarray, tolerance: float, keys: np.ndarray) -> None:
    n_signals, n_times = signals.shape
    for row in range(n_signals):
        mean = variance = 0.0
        for t in range(n_times):
            mean += signals[row, t]
        mean /= n_times
        for t in range(n_times):
            variance += (signals[row, t] - mean) ** 2
        variance /= n_times
        scale = LEVELS_PER_TOLERANCE / (tolerance * np.sqrt(variance)) if variance > 1e-300 else 0.0
        for t in range(n_times):
            keys[row, t] = int((signals[row, t] - mean) * scale) << TIME_BITS | t


@kernel
def _find_spans(keys: np.ndarray, low: np.ndarray, high: np.ndarray, trailing: np.ndarray) -> None:
    """Fill `low` and `high`, by walking two cursors up each row of sorted keys.

    At each step the leading cursor moves if it is within tolerance of the trailing one, and
    otherwise the trailing one does.
    """
    n_signals, n_times = keys.shape[0], keys.shape[1] - 1
    for first in range(0, n_signals, INTERLEAVED):
        for step in range(2 * n_times):
            for row in range(uint64(first), uint64(min(first + INTERLEAVED, n_signals))):
                trail = trailing[row]
                lead = uint64(step - trail)
                low[row, lead], high[row, trail] = trail, lead
                apart = keys[row, lead] - keys[row, trail] > LEVELS_PER_TOLERANCE << TIME_BITS
                trailing[row] = trail + apart


@kernel
def _entropies(
    keys: np.ndarray, low: np.ndarray, high: np.ndarray, logs: np.ndarray, result: np.ndarray
) -> None:
    """Fill `result`, leaving a constant signal's column at zero. ``logs[k]`` is ln(k + 1)."""
    n = keys.shape[1] - 1
    rank = np.empty(n + 2, uint32)
    # Samples past the end match nothing: their rank, n, lies in no span, and its own is empty.
    rank[n] = rank[n + 1] = n
    for row in range(len(keys)):
        if keys[row, 0] >> TIME_BITS == keys[row, n - 1] >> TIME_BITS:
            continue
        for r in range(n):
            rank[keys[row, r] & TIME_MASK] = r
        low[row, n] = high[row, n] = n // 2
        twos, threes = _count_matches(keys[row], rank, low[row], high[row])

        # The last run of two has no third sample: sample entropy leaves it out.
        last = twos[rank[n - 2]]
        pairs_of_two = -np.int64(last)
        pairs_of_three = 0
        phi_two = logs[last]
        phi_three = 0.0
        for t in range(n - 2):
            two, three = twos[rank[t]], threes[rank[t]]
            pairs_of_two += two
            pairs_of_three += three
            phi_two += logs[two]
            phi_three += logs[three]
        most_pairs = (n - 2) * (n - 3) / 2
        result[0, row] = np.log(pairs_of_two / pairs_of_three if pairs_of_three else most_pairs)
        result[1, row] = (phi_two / (n - 1) - logs[n - 2]) - (phi_three / (n - 2) - logs[n - 3])


@kernel
def _count_matches(
    keys: np.ndarray, rank: np.ndarray, low: np.ndarray, high: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """How many other runs match each, over two samples and over three."""
    n = len(keys) - 1
    twos = np.empty(n, uint32)
    threes = np.empty(n, uint32)
    # The rank and span of each run's second sample, in row 0, and third, in row 1.
    ranks = np.empty((2, n), uint32)
    lows = np.empty_like(ranks)
    highs = np.empty_like(ranks)
    for r in range(n):
        for lag in range(2):
            later = rank[(keys[r] & TIME_MASK) + lag + 1]
            ranks[lag, r], lows[lag, r], highs[lag, r] = later, low[later], high[later]
        twos[r] = threes[r] = -1  # each will match itself

    below = np.empty((2, n + 2), uint64)
    for start in range(0, n, WORD):
        stop = min(start + WORD, n)
        near = range(low[start], high[stop - 1])  # runs whose first sample may match these
        bottom = uint32(n)
        top = uint32(0)
        for r in near:
            bottom = min(bottom, lows[0, r], lows[1, r])
            top = max(top, highs[0, r], highs[1, r])
        _fill_sets(ranks, start, stop, bottom, top, below)
        for r in near:
            match = ALL_BITS << uint64(max(low[r] - start, 0))
            match &= ALL_BITS >> uint64(max(start + WORD - high[r], 0))
            match &= below[0, highs[0, r]] ^ below[0, lows[0, r]]
            twos[r] += _count_bits(match)
            match &= below[1, highs[1, r]] ^ below[1, lows[1, r]]
            threes[r] += _count_bits(match)
    return twos, threes


@subroutine
def _fill_sets(
    ranks: np.ndarray, start: int, stop: int, bottom: uint32, top: uint32, below: np.ndarray
) -> None:
    """Set ``below[lag, k]`` to the runs `start` to `stop` whose ``ranks[lag]`` is under k.

    The difference of two such sets holds the runs whose sample lies in a span. Only k from
    `bottom` to `top` is filled, which for a smooth signal is a small part.
    """
    for lag in range(2):
        for k in range(bottom, uint32(top + 1)):
            below[lag, k] = 0
        for r in range(uint64(start), uint64(stop)):
            below[lag, ranks[lag, r] + 1] = uint64(1) << uint64(r - start)
    second = third = uint64(0)
    for k in range(bottom, uint32(top + 1)):
        below[0, k] = second = second | below[0, k]
        below[1, k] = third = third | below[1, k]
