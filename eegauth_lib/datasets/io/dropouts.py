"""A recording's true time base: its rate, lost samples and pauses, from its clock and counter.

Arrays such as `missing` and `paused` have a value for the step after each row but the last.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import mne
import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from ...errors import InputError
from .channels import MUSE_CHANNELS, role

#: Annotations over samples that are filling, and no measurement.
LOST = "BAD_lost samples"
INTERPOLATED = "BAD_interpolated"

CLOCK_ERROR = 0.01  # a clock may be slow by this share
MOST_UNPLACED = 0.03  # if more was lost at unknown places, no trial can be trusted to be whole
PAUSE_SECONDS = 10  # a longer gap is a pause in the recording, and no loss
CATCH_UP_SECONDS = 2  # wireless samples come in bursts, but a delay is made up within this
USUAL_RATES = (100, 125, 128, 160, 200, 220, 250, 256, 300, 500, 512, 1000, 1024, 2000, 2048)
MIN_RAW_RATE = 20
MUSE_RATES = (256, 220, 500)  # the commonest first
MUSE_PACKET = 12  # samples


@dataclass
class Remarks:
    """What a reader has to tell beside the signal."""

    ignored: list[str] = field(default_factory=list)  # channels that are not EEG
    notes: list[str] = field(default_factory=list)
    share_read: float = 1  # of the file, which is less for an excerpt


def remarks(raw: mne.io.BaseRaw) -> Remarks:
    """They travel in `info["temp"]`, MNE's place for passing values."""
    if not isinstance(raw.info.get("temp"), Remarks):
        raw.info["temp"] = Remarks()
    return raw.info["temp"]


def runs_of(mask: np.ndarray, min_length: int = 1) -> list[list[int]]:
    """The start and stop of each run of True."""
    runs = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
    return runs[runs[:, 1] - runs[:, 0] >= min_length].tolist()


# Mending


def mend(
    raw: mne.io.BaseRaw,
    beside: Mapping[str, np.ndarray],
    seconds: np.ndarray | None = None,
    joined: np.ndarray | bool = False,
) -> mne.io.BaseRaw:
    """`raw` on its true time base, with annotations for its events and its filling.

    For each of its samples, `beside` has a value by column name, and `seconds` the time.
    `joined` says where a separate epoch begins.
    """
    counter = None
    for name, values in beside.items():
        match role(name):
            case "counter":
                counter = values
            case "interpolated":
                _annotate_runs(raw, values > 0.5, INTERPOLATED)
            case "valid":
                _annotate_runs(raw, values < 0.5, LOST)
            case _:
                _annotate_markers(raw, values)
    if seconds is None and counter is None and joined is False:
        return raw

    sfreq = raw.info["sfreq"]
    missing, paused, unplaced = _gaps(raw, joined, seconds, counter)
    annotate(raw, np.flatnonzero(paused) + 1, 0, "boundary")
    if missing.any():
        raw = _with_gaps_filled(raw, missing)
    if unplaced > CLOCK_ERROR:
        remarks(raw).notes.append(
            f"if its clock and its rate of {sfreq:g} Hz are right, {unplaced:.1%} of the samples "
            "were lost at places that it does not show"
        )
    if unplaced > MOST_UNPLACED:
        annotate(raw, 0, raw.n_times, LOST)
    return raw


def annotate(
    raw: mne.io.BaseRaw, rows: np.ndarray | int, lengths: np.ndarray | int, names: str | list[str]
) -> None:
    """With onsets and durations in samples."""
    if np.size(rows):
        sfreq = raw.info["sfreq"]
        raw.annotations.append(raw.first_time + rows / sfreq, lengths / sfreq, names)


def _annotate_runs(raw: mne.io.BaseRaw, flags: np.ndarray, name: str) -> None:
    starts, stops = np.reshape(runs_of(flags), (-1, 2)).T
    annotate(raw, starts, stops - starts, name)


def _annotate_markers(raw: mne.io.BaseRaw, values: np.ndarray) -> None:
    """Each change to a value other than 0 is an event, named for the value."""
    rows = np.flatnonzero(np.r_[True, values[1:] != values[:-1]])
    if len(rows) > len(values) / 2:  # an analogue signal
        return
    known = set(zip(np.rint(_onset_rows(raw)), raw.annotations.description, strict=True))
    names = {row: re.sub(r"[.,]0*$", "", str(values[row]).strip()) for row in rows}
    new = {row: name for row, name in names.items() - known if name not in ("", "0")}
    annotate(raw, np.array(list(new)), 0, list(new.values()))


def _onset_rows(raw: mne.io.BaseRaw) -> np.ndarray:
    return (raw.annotations.onset - raw.first_time) * raw.info["sfreq"]


def _with_gaps_filled(raw: mne.io.BaseRaw, missing: np.ndarray) -> mne.io.BaseRaw:
    """A straight line crosses each gap, under an annotation. Later events move with the signal."""
    rows = np.arange(raw.n_times + 1)
    places = rows + np.r_[0, missing, 0].cumsum()
    signal = [np.interp(np.arange(places[-1]), places[:-1], channel) for channel in raw.get_data()]
    filled = mne.io.RawArray(signal, raw.info, verbose="error")

    own = raw.annotations
    starts = _onset_rows(raw)
    starts, stops = np.interp([starts, starts + own.duration * raw.info["sfreq"]], rows, places)
    annotate(filled, starts, stops - starts, list(own.description))
    before = np.flatnonzero(missing)
    annotate(filled, places[before] + 1, missing[before], LOST)
    return filled


# Gaps


def joins(seconds: np.ndarray | None, epochs: np.ndarray | None) -> np.ndarray | bool:
    """Where a separate epoch begins, given each row's time, in any unit, and its epoch's number.

    OpenViBE numbers the blocks of an unbroken recording as epochs too, but its clock then runs on.
    """
    is_new = epochs is not None and np.diff(epochs) != 0
    if seconds is None:
        return is_new
    steps = np.diff(seconds)
    if np.any(is_new):
        is_new &= (steps < 0) | (steps > 1.5 * np.percentile(steps, 95))
    return is_new | ((steps < 0) & (seconds[1:] == seconds[0]))  # or the clock starts again


def closed_up(seconds: np.ndarray, joined: np.ndarray | bool) -> tuple[np.ndarray, np.ndarray]:
    """The clock without its joins and pauses, and where those were."""
    steps = np.diff(seconds)
    paused = joined | (steps > PAUSE_SECONDS) | (steps < -1)
    if paused.any() and not paused.all():
        steps[paused] = np.median(steps[~paused])
        seconds = np.r_[0, steps.cumsum()]
    return seconds, paused


def _gaps(
    raw: mne.io.BaseRaw,
    joined: np.ndarray | bool,
    seconds: np.ndarray | None,
    counter: np.ndarray | None,
) -> tuple[np.ndarray, np.ndarray, float]:
    """The samples missing at each step, the pauses, and the share lost at unknown places."""
    sfreq = raw.info["sfreq"]
    missing = np.zeros(raw.n_times - 1, int)
    steps = np.zeros(len(missing))  # by the clock, in samples
    unplaced = 0.0
    if seconds is not None:
        seconds, paused = closed_up(seconds, joined)
        if any(0.1 < rate / sfreq < 1.5 for rate in clock_rates(seconds)):  # it is in seconds
            joined = paused
            steps = np.diff(seconds) * sfreq
            if steps.max() > 1.5:  # or nothing is missing, and the search is spared
                missing = _missing_by_clock(seconds, sfreq)
            placed = raw.n_times + missing.sum() + min(steps.max(), sfreq)
            unplaced = 1 - placed / (steps.sum() + 1)
            if raw.ch_names == MUSE_CHANNELS and sfreq == MUSE_RATES[0]:
                missing = _missing_from_muse_lsl(steps, missing)
    if counter is not None and (counted := _missing_by_counter(counter)):
        # The counter is exact, but only the clock knows how often it came round.
        by_clock = np.minimum(steps, maximum_filter1d(missing, round(sfreq)))
        missing, cycle = counted
        unplaced = 0
        if cycle:
            missing += cycle * np.rint((by_clock - missing) / cycle).clip(0).astype(int)
    paused = joined | (missing > PAUSE_SECONDS * sfreq)
    if missing[~paused].sum() > 9 * raw.n_times:  # scraps of signal, which would be mostly filling
        paused |= missing > 0
    missing[paused] = 0
    return missing, paused, unplaced


def _delays(seconds: np.ndarray, sfreq: float) -> tuple[np.ndarray, float]:
    """How late the clock is for good at each row, and by how much a typical row is later still."""
    late = seconds - seconds[0] - np.arange(len(seconds)) / sfreq
    ahead = round(CATCH_UP_SECONDS * sfreq)
    lasting = minimum_filter1d(late, ahead, mode="nearest", origin=-(ahead // 2))
    return lasting, np.median((late - lasting)[::7])


def _missing_by_clock(seconds: np.ndarray, sfreq: float) -> np.ndarray:
    """A burst is late and then catches up. After a loss, the clock stays late."""
    lasting, jitter = _delays(seconds, sfreq)
    jumps = np.diff(lasting) > 0.6 / sfreq + jitter
    reach = round(sfreq / 2) if jitter > 1 / sfreq else 0  # of a burst, in rows
    jumps[len(jumps) - reach :] = False  # the last burst has no time to catch up
    rows = np.flatnonzero(jumps)
    before = np.maximum(np.r_[0, rows + 1][:-1], rows - reach)
    missing = np.zeros(len(jumps), int)
    missing[rows] = np.rint((lasting[rows + 1] - lasting[before]) * sfreq).clip(0)
    return missing


def _missing_from_muse_lsl(steps: np.ndarray, by_clock: np.ndarray) -> np.ndarray:
    """After a loss, muse-lsl's clock moves on by two packets too many, and then slowly makes up.

    So it never shows a gap of one packet or two. A clock that does is another sender's.
    """
    singles = steps[abs(steps - 1) < 0.5]
    if not len(singles) or not by_clock.any():
        return by_clock
    shown = (steps / singles.mean() - 1) / MUSE_PACKET
    packets = np.rint(shown).astype(int)
    is_loss = (packets > 2) & (abs(shown - packets) < 0.3)
    if not is_loss.any() or np.isin(packets, (-1, 1, 2)).any():
        return by_clock
    return np.select([is_loss, packets > 2], [MUSE_PACKET * (packets - 2), by_clock])


def _missing_by_counter(counter: np.ndarray) -> tuple[np.ndarray, int] | None:
    """Also the samples in one round, or 0 if it never comes round. None if it is no counter.

    A Cyton counts every sample, a Daisy counts in twos, and a Ganglion gives two samples a number.
    """
    if not abs(counter - np.rint(counter)).max() < 0.25:
        return None
    counts = np.rint(counter).astype(int)
    if not ((counts > 0) & (counts < 100)).any():  # one mode of the Ganglion: 0, then 101 to 200
        counts = (counts - 100).clip(0)
    changes = np.flatnonzero(np.diff(counts))
    if len(changes) < 10:
        return None
    steps = np.diff(counts)[changes]
    stride = int(np.median(steps))
    regular = changes[steps == stride]  # a stray value is no part of the round
    if stride < 1 or len(regular) < len(changes) / 2:
        return None
    cycle = (counts[regular + 1].max() - counts[regular].min()) // stride + 1
    never_wraps = (steps < 0).sum() < 2 and cycle > 256  # a step back is then a restart
    skipped = steps // stride - 1
    skipped = skipped.clip(0) if never_wraps else skipped % cycle
    for width in (2, 3):  # after a stray or a swapped value, the count goes on as it was
        sums = np.convolve(skipped, [1] * width, "valid")
        is_stray = (skipped[: len(sums)] > 0) & (sums >= cycle - 1) & ((sums + 1) % cycle <= 1)
        skipped[np.argwhere(is_stray) + np.arange(width)] = 0
    repeats = int(np.median(np.diff(changes)))
    missing = np.zeros(len(counts) - 1, int)
    missing[changes] = skipped * repeats
    return missing, 0 if never_wraps else cycle * repeats


# The rate


def clock_rates(seconds: np.ndarray) -> tuple[float, float]:
    """The rows per second as the clock ticks between gaps, and as they arrive. 0 if it stands.

    The second is the median over long stretches, which bursts and pauses hardly move. Losses
    thin out the rows, so it is only a lower limit of the sampling rate.
    """
    # A coarse clock gives many rows one time, so a stretch runs from one new time to another.
    ticks = np.flatnonzero(np.diff(seconds, prepend=-np.inf))
    lag = min(2048, len(seconds) // 4) * len(ticks) // len(seconds) or 1
    first = ticks[:-lag:7]
    last = ticks[lag::7]
    pace = np.median((seconds[last] - seconds[first]) / (last - first)) if len(first) else 0
    arriving = 1 / pace if pace > 0 else 0
    return _rate_between_gaps(seconds) or arriving, arriving


def sampling_rate(
    seconds: np.ndarray, given: float | None, path: Path, is_muse: bool = False
) -> float | None:
    """The rate of a file that states none: the usual one that its clock shows."""
    ticking, arriving = measured = clock_rates(seconds)
    # A plain table's clock may count samples or milliseconds.
    if not arriving or (ticking < MIN_RAW_RATE and given and not is_muse):
        return given
    if ticking < MIN_RAW_RATE:
        count = "one sample" if round(ticking, 1) == 1 else f"{ticking:.2g} samples"
        advice = (
            "Record every sample: in Mind Monitor, set the recording interval to Constant."
            if is_muse
            else "Export the raw signal or, if the clock is not in seconds, give --sfreq."
        )
        raise InputError(
            f"{path} has, by its clock, about {count} a second, which is not raw EEG. {advice}"
        )

    fitting = [rate for rate in MUSE_RATES if 0.98 * min(measured) < rate < 3 * ticking]
    if is_muse and fitting:
        return given if given in fitting else _muse_rate(seconds, ticking, fitting)
    if is_muse and not given:
        raise InputError(
            f"{path} has {ticking:.0f} samples a second, which is no rate of this headset. "
            "Check its clock, or give the rate with --sfreq."
        )
    if given and all(abs(rate / given - 1) > 0.05 for rate in measured):
        raise InputError(
            f"{path} has {ticking:.4g} samples a second by its clock, not the {given:g} given. "
            "Leave out --sfreq, or correct it."
        )
    usual = (usual for rate in measured for usual in USUAL_RATES if abs(rate / usual - 1) < 0.005)
    return given or next(usual, round(ticking, 2))


def _muse_rate(seconds: np.ndarray, ticking: float, fitting: list[int]) -> int:
    """The rate that the clock shows. If it shows none of them, the commonest, with losses."""
    commonest = fitting[0]
    shown = next((rate for rate in fitting if abs(ticking / rate - 1) < 0.02), commonest)
    # Losses can bring 256 Hz down to 220. But then samples come too fast between the losses.
    if (
        shown < commonest
        and _delays(seconds, shown)[1] > 1.5 * _delays(seconds, commonest)[1] + 0.02
    ):
        return commonest
    return shown


def counted_rate(seconds: np.ndarray, counter: np.ndarray) -> float:
    """Samples per second, with those that the counter shows to be lost."""
    seconds, paused = closed_up(seconds, False)
    counted = _missing_by_counter(counter)
    n_samples = len(seconds) + (counted[0][~paused].sum() if counted else 0)
    return _rate_between_gaps(seconds) or n_samples / max(np.ptp(seconds), 1e-9)


def _rate_between_gaps(seconds: np.ndarray) -> float | None:
    """None unless the clock stamps each sample as it is taken, and not as it arrives."""
    steps = np.diff(seconds[: 2**16])
    usual = np.median(steps)
    is_even = abs(steps - usual) < 0.6 * usual
    if is_even.mean() < 0.6 or np.mean(steps < 0.4 * usual) > 0.001:
        return None
    return 1 / steps[is_even].mean()
