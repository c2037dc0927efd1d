"""The compiled sifting loop of EMD. Its rules and thresholds are PyEMD's defaults.

Where extrema fall is as good as random, so the hot loops do not branch on it. Indices that could
be negative, for all the compiler knows, are cast to `uint64` to spare numba's test for that.
"""

import numpy as np
from numpy import uint64

from . import kernel, subroutine

MAX_SIFTS = 999
MIRRORED = 4  # knots added beyond each end: two maxima and two minima
RESTART = 32  # knots between divisions in `_eliminate`: few enough that no product overflows
LANES = 8  # envelopes are drawn this many samples at a time, with vector instructions

# An envelope is a cubic spline, held as a table with these rows and a column per knot. 1 / width
# and the chord's slope describe the piece up to the next knot; `_eliminate` explains the last two.
TIME, VALUE, PER_WIDTH, CHORD, COUPLING, OFFSET = range(6)


@kernel
def decompose(signals: np.ndarray, spreads: np.ndarray, imfs: np.ndarray) -> None:
    """Write the IMFs of signals with SDs `spreads` into zeros ``(n_signals, n_imfs, n_times)``."""
    n_signals, n_imfs, n_times = imfs.shape
    residue = np.empty(n_times)
    imf = np.empty(n_times)
    for row in range(n_signals):
        spread = spreads[row]
        if spread == 0:
            continue
        for t in range(n_times):
            imf[t] = residue[t] = signals[row, t] / spread
        for number in range(n_imfs):
            n_extrema = _sift(imf)
            left_over = 0.0
            for t in range(n_times):
                residue[t] -= imf[t]
                left_over += abs(residue[t])
            exhausted = left_over < 0.005 or not _range_exceeds(residue, 0.001)
            if n_extrema < 0 or (exhausted and n_extrema < 3):
                break  # this is the residue, not an IMF
            for t in range(n_times):
                imfs[row, number, t] = imf[t] * spread
                imf[t] = residue[t]
            if exhausted:
                break


@kernel
def _sift(x: np.ndarray) -> int:
    """Sift `x` in place into an IMF. Return its number of extrema, or -1 for a mere trend."""
    n_times = len(x)
    turns = np.empty(n_times, np.uint8)
    extrema = np.empty(n_times, np.uint32)
    spline = np.empty((OFFSET + 1, n_times // 2 + 2 * MIRRORED))
    envelopes = np.empty((2, n_times + LANES))
    mean = np.empty(n_times)
    n_extrema = _find_extrema(x, turns, extrema)
    for _ in range(MAX_SIFTS):
        if n_extrema < 3:
            return -1
        # Maxima and minima alternate, so each envelope takes every other extremum.
        sign = 1 if x[extrema[0]] > x[extrema[1]] else -1
        wrong_signs = 0
        for parity in range(2):
            n_knots = _place_knots(x, extrema[:n_extrema], parity, spline)
            _eliminate(spline, n_knots)
            _draw(spline, n_knots, envelopes[parity])
            for k in range(n_knots):
                wrong_signs += sign * spline[VALUE, k] < 0
            sign = -sign
        for t in range(n_times):
            mean[t] = 0.5 * (envelopes[0, t] + envelopes[1, t])
            x[t] -= mean[t]
        n_extrema = _find_extrema(x, turns, extrema)
        if not wrong_signs and abs(n_extrema - _zero_crossings(x)) < 2 and _settled(x, mean):
            break
    return n_extrema


@kernel
def _settled(new: np.ndarray, change: np.ndarray) -> bool:
    """Whether the last sift changed little, by any of three measures."""
    old = np.empty(len(new))
    energy = old_energy = change_energy = relative_change = 0.0
    for t in range(len(new)):
        old[t] = new[t] + change[t]
        energy += new[t] ** 2
        old_energy += old[t] ** 2
        change_energy += change[t] ** 2
        relative_change += (change[t] / new[t]) ** 2
    return energy >= 1e-10 and (
        change_energy / old_energy < 0.2
        or relative_change < 0.2
        or _range_exceeds(old, change_energy / 0.001)
    )


@subroutine
def _range_exceeds(x: np.ndarray, limit: float) -> bool:
    low = high = x[0]
    for t in range(len(x)):
        low = min(low, x[t])
        high = max(high, x[t])
        if high - low > limit:
            return True
    return False


@subroutine
def _zero_crossings(x: np.ndarray) -> int:
    """Changes of sign, and runs of zeros."""
    count = int(x[0] == 0)
    for t in range(len(x) - 1):
        count += (x[t] * x[t + 1] < 0) | ((x[t] != 0) & (x[t + 1] == 0))
    return count


@subroutine
def _find_extrema(x: np.ndarray, turns: np.ndarray, extrema: np.ndarray) -> int:
    """Flag the extrema in `turns`, list their times in `extrema`, and return their number."""
    turns[0] = 0
    ties = int(x[0] == x[1])
    for t in range(len(x) - 2):
        a, b, c = x[t], x[t + 1], x[t + 2]
        turns[t + 1] = ((a < b) & (b > c)) | ((a > b) & (b < c))
        ties += b == c
    if ties:
        _flag_plateaus(x, turns)
    count = uint64(0)
    for t in range(len(x) - 1):
        extrema[count] = t
        count += turns[t]
    return int(np.int64(count))


@subroutine
def _flag_plateaus(x: np.ndarray, turns: np.ndarray) -> None:
    """Flag the middle of each flat top and bottom, which unfiltered recordings have.

    As in PyEMD, one that starts at sample 1 is ignored, and the slope before sample 0 is taken
    from the far end.
    """
    start = 0
    for end in range(len(x) - 1):
        if x[end + 1] != x[end]:
            before = x[start] - x[start - 1] if start else x[-1] - x[-2]
            turning = before < 0 if x[end + 1] > x[end] else before > 0
            if turning and end > start and start != 1:
                turns[round((start + end) / 2)] = 1
            start = end + 1


@subroutine
def _place_knots(x: np.ndarray, extrema: np.ndarray, parity: int, spline: np.ndarray) -> int:
    """List every other extremum, between its images beyond the ends. Return the knots' number."""
    n = 0
    for side in range(2):
        # `first + step * k` is the kth extremum from this end.
        end, first, step = (len(x) - 1, len(extrema) - 1, -1) if side else (0, 0, 1)
        outer, inner = extrema[first], extrema[first + step]
        # Of the two envelopes' furthest images in `outer`, this one's lies nearer.
        reach = extrema[first + step * (min(len(extrema), MIRRORED + 1) - 2)]
        end_passes_inner = x[end] <= x[inner] if x[outer] > x[inner] else x[end] >= x[inner]
        if end_passes_inner:
            mirror, nearest = end, -1  # the end sample counts as extremum -1
        elif step * (2 * outer - reach - end) > 0:
            mirror, nearest = end, 0  # images in the outer extremum would not pass the end
        else:
            mirror, nearest = outer, 1
        for j in range(MIRRORED):
            k = nearest + (j if side else MIRRORED - 1 - j)
            if k < len(extrema) and (first + step * k) % 2 == parity:
                source = end if k < 0 else extrema[first + step * k]
                spline[TIME, n], spline[VALUE, n] = 2 * mirror - source, x[source]
                n += 1
        if not side:
            for k in range(parity, len(extrema), 2):
                t = extrema[uint64(k)]
                spline[TIME, uint64(n)], spline[VALUE, uint64(n)] = t, x[t]
                n += 1
    return n


@subroutine
def _eliminate(spline: np.ndarray, n_knots: int) -> None:
    """Reduce the spline's equations to ``slope[k] = offset[k] - coupling[k] * slope[k - 1]``.

    This is Gaussian elimination of the tridiagonal system, from the last knot to the first. The
    numerators and their common denominator are carried apart, so that no step waits for a division.
    """
    per_width, chord = spline[PER_WIDTH], spline[CHORD]
    last = n_knots - 1
    for piece in range(last):
        per_width[piece] = 1 / (spline[TIME, piece + 1] - spline[TIME, piece])
        chord[piece] = (spline[VALUE, piece + 1] - spline[VALUE, piece]) * per_width[piece]
    spline[COUPLING, last], spline[OFFSET, last] = _end_rule(spline, n_knots, last - 1, last - 2)
    for start in range(last, 1, -RESTART):
        coupling, offset, denominator = spline[COUPLING, start], spline[OFFSET, start], 1.0
        for step in range(1, min(start, RESTART + 1)):
            k = uint64(start - step)
            before = uint64(start - step - 1)
            # left·slope[k - 1] + 2(left + right)·slope[k] + right·slope[k + 1] = target
            left, right = per_width[before], per_width[k]
            target = 3 * (left * chord[before] + right * chord[k])
            coupling, offset, denominator = (
                left * denominator,
                target * denominator - right * offset,
                2 * (left + right) * denominator - right * coupling,
            )
            scale = 1 / denominator
            spline[COUPLING, k], spline[OFFSET, k] = coupling * scale, offset * scale
    coupling, offset = _end_rule(spline, n_knots, 0, 1)
    spline[OFFSET, 0] = (offset - coupling * spline[OFFSET, 1]) / (
        1 - coupling * spline[COUPLING, 1]
    )


@subroutine
def _end_rule(spline: np.ndarray, n_knots: int, outer: int, inner: int) -> tuple[float, float]:
    """Coupling and offset of an end's slope to its neighbour's, given the two pieces there."""
    if n_knots == 3:  # natural: no curvature at the end
        return 0.5, 1.5 * spline[CHORD, outer]
    ratio = spline[PER_WIDTH, inner] / spline[PER_WIDTH, outer]  # not-a-knot: the two are one cubic
    weighted = (3 * ratio + 2) * spline[CHORD, outer] + ratio**2 * spline[CHORD, inner]
    return 1 + ratio, weighted / (1 + ratio)


@subroutine
def _draw(spline: np.ndarray, n_knots: int, envelope: np.ndarray) -> None:
    """Evaluate the spline at every sample. Each piece overshoots, and the next overwrites that."""
    n_times = len(envelope) - LANES
    start, next_slope = 0, spline[OFFSET, 0]
    for k in range(n_knots - 1):
        value, per_width, chord = spline[VALUE, k], spline[PER_WIDTH, k], spline[CHORD, k]
        slope = next_slope
        next_slope = spline[OFFSET, k + 1] - spline[COUPLING, k + 1] * slope
        excess = (slope + next_slope - 2 * chord) * per_width
        square, cube = (chord - slope) * per_width - excess, excess * per_width
        stop = n_times if k == n_knots - 2 else min(max(int(spline[TIME, k + 1]), 0), n_times)
        lead = start - spline[TIME, k]
        for j in range((stop - start + LANES - 1) // LANES * LANES):
            u = lead + j
            envelope[uint64(start + j)] = value + u * (slope + u * (square + u * cube))
        start = stop
