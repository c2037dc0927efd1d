"""What a recording's clock and sample counter say of its rate, its lost samples and its pauses."""

import warnings
from pathlib import Path

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from ...errors import InputError

USUAL_RATES = (100, 125, 128, 160, 200, 220, 250, 256, 300, 500, 512, 1000, 1024, 2000, 2048)
MIN_RAW_RATE = 20.0
PAUSE_SECONDS = 10.0  # a longer gap is a pause in the recording, and no loss
CATCH_UP_SECONDS = 2.0  # wireless samples come in bursts, but a delay is made up within this
MUSE_RATE = 256
MUSE_PACKET = 12  # samples


def sampling_rate(
    seconds: np.ndarray | None, possible: tuple[float, ...], given: float | None, path: Path
) -> float | None:
    """The rate of a file that states none: one of its headset's `possible` rates, or its clock's.

    Lost samples thin out the rows, so their number per second is only a lower limit.
    """
    arriving = arrival_rate(seconds)
    if seconds is None or arriving is None:
        return given or (possible[0] if len(possible) == 1 else None)
    ticking = _rate_between_gaps(seconds) or arriving
    if ticking < MIN_RAW_RATE:
        if given and not possible:  # a plain table's clock may count samples or milliseconds
            return given
        advice = (
            "Record every sample: in Mind Monitor, set the recording interval to Constant."
            if possible
            else "Export the raw signal or, if the clock is not in seconds, give --sfreq."
        )
        count = "one sample" if round(ticking, 1) == 1 else f"{ticking:.2g} samples"
        raise InputError(
            f"{path} has, by its clock, about {count} a second, which is not raw EEG. {advice}"
        )

    if possible:
        return _headset_rate(seconds, arriving, ticking, possible, given, path)
    if given and abs(ticking / given - 1) > 0.05 and abs(arriving / given - 1) > 0.05:
        raise InputError(
            f"{path} has {ticking:.4g} samples a second by its clock, not the {given:g} given. "
            "Leave out --sfreq, or correct it."
        )
    for measured in (ticking, arriving):
        usual = min(USUAL_RATES, key=lambda rate: abs(rate - measured))
        if abs(measured / usual - 1) < 0.005:
            return given or float(usual)
    return given or round(ticking, 2)


def _headset_rate(
    seconds: np.ndarray,
    arriving: float,
    ticking: float,
    possible: tuple[float, ...],
    given: float | None,
    path: Path,
) -> float:
    """The rate that the clock shows. If it shows none of them, the commonest, with losses."""
    fitting = [rate for rate in possible if 0.98 * min(arriving, ticking) < rate < 3 * ticking]
    if given and (given in fitting or not fitting):
        return given
    if not fitting:
        raise InputError(
            f"{path} has {ticking:.0f} samples a second, which is no rate of this headset. "
            "Check its clock, or give the rate with --sfreq."
        )
    shown = next((rate for rate in fitting if abs(ticking / rate - 1) < 0.02), fitting[0])
    if shown >= fitting[0]:
        return shown
    # Losses can bring 256 Hz down to 220. But then samples come too fast between the losses.
    too_low = _delays(seconds, shown)[1] > 1.5 * _delays(seconds, fitting[0])[1] + 0.02
    return fitting[0] if too_low else shown


def arrival_rate(seconds: np.ndarray | None) -> float | None:
    """Rows per second: the median over long stretches, which bursts and pauses hardly move."""
    if seconds is None:
        return None
    lag = max(1, min(2048, len(seconds) // 4))
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # an empty clock
        span = np.nanmedian((seconds[lag:] - seconds[:-lag])[::7])
    return float(lag / span) if span > 0 else None


def counted_rate(seconds: np.ndarray, counter: np.ndarray) -> float:
    """Samples per second, with those that the counter shows to be lost."""
    seconds, paused = closed_up(seconds, np.zeros(len(seconds) - 1, bool))
    counted = _missing_by_counter(counter)
    n_samples = len(seconds) + (counted[0][~paused].sum() if counted else 0)
    return _rate_between_gaps(seconds) or n_samples / max(seconds[-1] - seconds[0], 1e-9)


def _rate_between_gaps(seconds: np.ndarray) -> float | None:
    """None unless the clock stamps each sample as it is taken, and not as it arrives."""
    steps = np.diff(seconds[: 2**16])
    usual = np.median(steps)
    even = np.abs(steps - usual) < 0.6 * usual
    if even.mean() < 0.6 or np.mean(steps < 0.4 * usual) > 0.001:
        return None
    return float(1 / steps[even].mean())


def joins(n_rows: int, seconds: np.ndarray | None, epochs: np.ndarray | None) -> np.ndarray:
    """Whether a separate epoch begins after each row but the last. The clock may be in any unit.

    OpenViBE numbers the blocks of an unbroken recording as epochs too, but its clock then runs on.
    """
    is_new = np.zeros(n_rows - 1, bool) if epochs is None else np.diff(epochs) != 0
    if seconds is None:
        return is_new
    steps = np.diff(seconds)
    starts_again = (steps < 0) & (is_new | (seconds[1:] == seconds[0]))
    return starts_again | (is_new & (steps > 1.5 * np.percentile(steps, 95)))


def closed_up(seconds: np.ndarray, joined: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The clock without its joins and pauses, and whether one follows each row but the last."""
    steps = np.diff(seconds)
    paused = joined | (steps > PAUSE_SECONDS) | (steps < -1)
    if paused.any() and not paused.all():
        steps[paused] = np.median(steps[~paused])
        seconds = np.r_[0, steps.cumsum()]
    return seconds, paused


def gaps(
    sfreq: float,
    joined: np.ndarray,
    seconds: np.ndarray | None,
    counter: np.ndarray | None,
    is_muse: bool,
) -> tuple[np.ndarray, np.ndarray, float]:
    """How many samples are missing after each row but the last, and whether a pause follows it.

    Last comes the share of samples that the clock shows to be missing, without showing where.
    """
    n_rows = len(joined) + 1
    missing = np.zeros(n_rows - 1, int)
    steps = np.zeros(n_rows - 1)
    paused = joined.copy()
    unplaced = 0.0
    if seconds is not None:
        seconds, by_clock = closed_up(seconds, joined)
        rates = arrival_rate(seconds), _rate_between_gaps(seconds)
        if any(rate and 0.1 < rate / sfreq < 1.5 for rate in rates):  # the clock is in seconds
            paused = by_clock
            steps = np.diff(seconds)
            missing = _missing_by_clock(seconds, sfreq)
            placed = n_rows + missing.sum() + sfreq * steps.clip(0, 1).max()
            unplaced = 1 - placed / (sfreq * steps.sum() + 1)
            if is_muse and sfreq == MUSE_RATE:
                missing = _missing_from_muse_lsl(seconds, missing)
    if counter is not None and (counted := _missing_by_counter(counter)):
        # The counter is exact, but only the clock knows how often it came round.
        by_clock = np.minimum(steps * sfreq, maximum_filter1d(missing, round(sfreq)))
        (missing, cycle), unplaced = counted, 0.0
        if cycle:
            missing += cycle * np.rint((by_clock - missing) / cycle).clip(0).astype(int)
    paused |= missing > PAUSE_SECONDS * sfreq
    if missing[~paused].sum() > 9 * n_rows:  # scraps of signal, which would be mostly filling
        paused |= missing > 0
    return np.where(paused, 0, missing), paused, unplaced


def _delays(seconds: np.ndarray, sfreq: float) -> tuple[np.ndarray, float]:
    """How late the clock is for good at each row, and by how much a typical row is later still."""
    late = seconds - np.arange(len(seconds)) / sfreq
    ahead = round(CATCH_UP_SECONDS * sfreq)
    lasting = minimum_filter1d(late, ahead, mode="nearest", origin=-(ahead // 2))
    return lasting, float(np.median((late - lasting)[::7]))


def _missing_by_clock(seconds: np.ndarray, sfreq: float) -> np.ndarray:
    """A burst is late and then catches up. After a loss, the clock stays late."""
    lasting, jitter = _delays(seconds - seconds[0], sfreq)
    jumps = np.diff(lasting) > 0.6 / sfreq + jitter
    in_bursts = jitter > 1 / sfreq
    if in_bursts:  # the last of them has no time to catch up
        jumps[-round(sfreq / 2) :] = False
    missing = np.zeros(len(jumps), int)
    previous = -1
    for row in np.flatnonzero(jumps).tolist():
        before = max(previous + 1, row - round(sfreq / 2)) if in_bursts else row
        missing[row] = round((lasting[row + 1] - lasting[before]) * sfreq)
        previous = row
    return missing.clip(0)


def _missing_from_muse_lsl(seconds: np.ndarray, by_clock: np.ndarray) -> np.ndarray:
    """After a loss, muse-lsl's clock moves on by two packets too many, and then slowly makes up.

    So it never shows a gap of one packet or two. A clock that does is another sender's.
    """
    steps = np.diff(seconds) * MUSE_RATE
    is_single = np.abs(steps - 1) < 0.5
    if not is_single.any():
        return by_clock
    shown = (steps / steps[is_single].mean() - 1) / MUSE_PACKET
    packets = np.rint(shown).astype(int)
    is_loss = (packets > 2) & (np.abs(shown - packets) < 0.3)
    if not is_loss.any() or np.isin(packets, (-1, 1, 2)).any():
        return by_clock
    return np.select([is_loss, packets > 2], [MUSE_PACKET * (packets - 2), by_clock])


def _missing_by_counter(counter: np.ndarray) -> tuple[np.ndarray, int] | None:
    """Also the samples in one round, or 0 if it never comes round. None if it is no counter.

    A Cyton counts every sample, a Daisy counts in twos, and a Ganglion gives two samples a number.
    """
    if not np.abs(counter - np.rint(counter)).max() < 0.25:
        return None
    counts = np.rint(counter).astype(np.int64)
    if not ((counts > 0) & (counts < 100)).any():  # one mode of the Ganglion: 0, then 101 to 200
        counts = np.where(counts > 0, counts - 100, 0)
    changes = np.flatnonzero(np.diff(counts))
    if len(changes) < 10:
        return None
    steps = np.diff(counts)[changes]
    stride = int(np.median(steps))
    repeats = int(np.median(np.diff(changes)))
    if stride < 1 or np.mean(steps == stride) < 0.5:
        return None
    regular = changes[steps == stride]  # a stray value is no part of the round
    cycle = int(counts[regular + 1].max() - counts[regular].min()) // stride + 1
    never_wraps = (steps < 0).sum() < 2 and cycle > 256  # a step back is then a restart
    skipped = (steps // stride - 1).clip(0) if never_wraps else (steps // stride - 1) % cycle
    for width in (2, 3):  # after a stray or a swapped value, the count goes on as it was
        sums = np.convolve(skipped, np.ones(width, int), "valid")
        is_stray = (skipped[: len(sums)] > 0) & (sums >= cycle - 1) & ((sums + 1) % cycle <= 1)
        skipped[np.flatnonzero(is_stray)[:, None] + np.arange(width)] = 0
    missing = np.zeros(len(counts) - 1, int)
    missing[changes] = skipped * repeats
    return missing, 0 if never_wraps else cycle * repeats
