"""The compiled count of matching templates, behind sample and approximate entropy."""

import numpy as np
from numba.extending import intrinsic

from .compiled import kernel


@intrinsic
def _popcount(typing_context, word):  # type: ignore[no-untyped-def]
    return word(word), lambda context, builder, signature, args: builder.ctpop(args[0])


@kernel
def template_entropies(
    signals: np.ndarray, orders: np.ndarray, tolerances: np.ndarray
) -> np.ndarray:
    n_signals, n = signals.shape
    result = np.zeros((n_signals, 2))
    logs = np.log(np.arange(n + 1.0))
    rank, low, high = (
        np.full(n + 2, n, np.uint32),
        np.zeros(n + 2, np.uint32),
        np.zeros(n + 2, np.uint32),
    )
    second, third = np.empty(n + 2, np.int64), np.empty(n + 2, np.int64)
    twos, threes = np.empty(n, np.uint32), np.empty(n, np.uint32)
    for row in range(n_signals):
        x, order, r = signals[row], orders[row], tolerances[row]
        if r == 0:
            continue
        a = b = 0
        for p in range(n):
            t = order[p]
            while x[t] - x[order[a]] > r:
                a += 1
            while b < n and x[order[b]] - x[t] <= r:
                b += 1
            rank[t], low[t], high[t] = p, a, b
            twos[p] = threes[p] = 0
        for start in range(0, n, 64):
            stop = min(start + 64, n)
            second[:] = 0
            third[:] = 0
            for p in range(start, stop):
                second[rank[order[p] + 1] + 1] = third[rank[order[p] + 2] + 1] = 1 << (p - start)
            for p in range(n):
                second[p + 1] |= second[p]
                third[p + 1] |= third[p]
            for p in range(low[order[start]], high[order[stop - 1]]):
                t = order[p]
                a, b = max(low[t] - start, 0), min(high[t] - start, 64)
                if b > a:
                    match = np.int64(np.uint64(2**64 - 1) >> np.uint64(64 - b + a)) << a
                    match &= second[high[t + 1]] ^ second[low[t + 1]]
                    twos[t] += _popcount(match)
                    threes[t] += _popcount(match & (third[high[t + 2]] ^ third[low[t + 2]]))
        A = B = 0
        phi2, phi3 = logs[twos[n - 2]], 0.0
        for t in range(n - 2):
            A += threes[t] - 1
            B += twos[t] - 1
            phi2 += logs[twos[t]]
            phi3 += logs[threes[t]]
        B -= twos[n - 2] - 1
        result[row, 0] = np.log(B / A) if A else np.log((n - 2) * (n - 3) / 2)
        result[row, 1] = phi2 / (n - 1) - logs[n - 1] - phi3 / (n - 2) + logs[n - 2]
    return result
