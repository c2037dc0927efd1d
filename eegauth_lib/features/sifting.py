"""The compiled sifting loop. Its rules and thresholds are PyEMD's defaults."""

import numpy as np

from .compiled import kernel

MAX_SIFTS = 999
MIRRORED = 4  # knots added at each end: two maxima and two minima


@kernel
def decompose(signals: np.ndarray, imfs: np.ndarray) -> None:
    """Write the IMFs of unit-SD signals into zeros ``(n_signals, n_imfs, n_times)``."""
    n_signals, n_imfs, n_times = imfs.shape
    residue, imf, mean = np.empty(n_times), np.empty(n_times), np.empty(n_times)
    extrema = np.empty(n_times, np.uint32)
    work = np.empty((7, n_times + 2 * MIRRORED))
    for row in range(n_signals):
        for t in range(n_times):
            residue[t] = signals[row, t]
        for number in range(n_imfs):
            for t in range(n_times):
                imf[t] = residue[t]
            if not _sift(imf, mean, extrema, work):
                break
            total = 0.0
            for t in range(n_times):
                imfs[row, number, t] = imf[t]
                residue[t] -= imf[t]
                total += abs(residue[t])
            if total < 0.005 or _range(residue) < 0.001:
                break


@kernel
def _sift(imf: np.ndarray, mean: np.ndarray, extrema: np.ndarray, work: np.ndarray) -> bool:
    count = _find_extrema(imf, extrema)
    for _ in range(MAX_SIFTS):
        if count < 3:
            return False
        mean[:] = 0
        signed = True
        for parity in range(2):
            times, values = work[0], work[1]
            n = _knots(imf, extrema, count, parity, times, values)
            sign = 1.0 if (imf[extrema[0]] > imf[extrema[1]]) == (parity == 0) else -1.0
            for k in range(n):
                signed &= sign * values[k] >= 0
            _add_spline(times, values, n, work[2], work[3], mean)
        for t in range(len(imf)):
            imf[t] -= mean[t]
        count = _find_extrema(imf, extrema)
        if signed and abs(count - _zero_crossings(imf)) < 2 and _settled(imf, mean):
            break
    return count >= 3


@kernel
def _range(x: np.ndarray) -> float:
    low = high = x[0]
    for value in x:
        low, high = min(low, value), max(high, value)
    return high - low


@kernel
def _settled(new: np.ndarray, change: np.ndarray) -> bool:
    energy = old_energy = change_energy = relative = 0.0
    low, high = np.inf, -np.inf
    for t in range(len(new)):
        old = new[t] + change[t]
        energy += new[t] ** 2
        old_energy += old**2
        change_energy += change[t] ** 2
        relative += (change[t] / new[t]) ** 2
        low, high = min(low, old), max(high, old)
    return energy >= 1e-10 and (
        change_energy < 0.2 * old_energy or relative < 0.2 or change_energy < 0.001 * (high - low)
    )


@kernel
def _zero_crossings(x: np.ndarray) -> int:
    count = int(x[0] == 0)
    for t in range(len(x) - 1):
        count += (x[t] * x[t + 1] < 0) | ((x[t] != 0) & (x[t + 1] == 0))
    return count


@kernel
def _find_extrema(x: np.ndarray, extrema: np.ndarray) -> int:
    count, start = 0, 0
    before = x[-1] - x[-2]
    for t in range(len(x) - 1):
        after = x[t + 1] - x[t]
        if after != 0:
            if before * after < 0 and t > 0 and (start != 1 or t == 1):
                extrema[count] = np.rint((start + t) / 2)
                count += 1
            before, start = after, t + 1
    return count


@kernel
def _knots(
    x: np.ndarray,
    extrema: np.ndarray,
    count: int,
    parity: int,
    times: np.ndarray,
    values: np.ndarray,
) -> int:
    n = 0
    for side in range(2):
        edge, first, step = (0, 0, 1) if side == 0 else (len(x) - 1, count - 1, -1)
        outer, inner = np.int64(extrema[first]), np.int64(extrema[first + step])
        if (x[edge] - x[inner]) * (x[outer] - x[inner]) <= 0:
            mirror, nearest = edge, -1
        elif step * (2 * outer - extrema[first + step * (min(count - 1, MIRRORED) - 1)] - edge) > 0:
            mirror, nearest = edge, 0
        else:
            mirror, nearest = outer, 1
        for j in range(MIRRORED):
            k = nearest + (MIRRORED - 1 - j if side == 0 else j)
            if k < count and (first + step * k) & 1 == parity:
                source = edge if k < 0 else np.int64(extrema[first + step * k])
                times[n], values[n] = 2 * mirror - source, x[source]
                n += 1
        if side == 0:
            for k in range(parity, count, 2):
                times[n], values[n] = extrema[k], x[extrema[k]]
                n += 1
    return n


@kernel
def _add_spline(
    t: np.ndarray, y: np.ndarray, n: int, s: np.ndarray, c: np.ndarray, out: np.ndarray
) -> None:
    h0, h1 = t[1] - t[0], t[2] - t[1]
    d0, d1 = (y[1] - y[0]) / h0, (y[2] - y[1]) / h1
    if n == 3:
        c[0], s[0] = 0.5, 1.5 * d0
    else:
        c[0] = (h0 + h1) / h1
        s[0] = ((3 * h0 + 2 * h1) * h1 * d0 + h0 * h0 * d1) / ((h0 + h1) * h1)
    for k in range(1, n - 1):
        h0, h1 = t[k] - t[k - 1], t[k + 1] - t[k]
        d0, d1 = (y[k] - y[k - 1]) / h0, (y[k + 1] - y[k]) / h1
        pivot = 1 / (2 * (h0 + h1) - h1 * c[k - 1])
        c[k], s[k] = h0 * pivot, (3 * (h1 * d0 + h0 * d1) - h1 * s[k - 1]) * pivot
    if n == 3:
        a, b = 0.5, 1.5 * d1
    else:
        a, b = (h0 + h1) / h0, ((3 * h1 + 2 * h0) * h0 * d1 + h1 * h1 * d0) / ((h0 + h1) * h0)
    s[n - 1] = (b - a * s[n - 2]) / (1 - a * c[n - 2])
    stop = len(out)
    for k in range(n - 2, -1, -1):
        s[k] -= c[k] * s[k + 1]
        h = t[k + 1] - t[k]
        d = (y[k + 1] - y[k]) / h
        c2, c3 = (3 * d - 2 * s[k] - s[k + 1]) / h, (s[k] + s[k + 1] - 2 * d) / (h * h)
        start = max(int(t[k]), 0)
        for i in range(start, stop):
            u = i - t[k]
            out[i] += 0.5 * (y[k] + u * (s[k] + u * (c2 + u * c3)))
        stop = min(start, stop)
