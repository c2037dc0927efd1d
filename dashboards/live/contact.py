"""How each electrode is doing, by the rules that drop trials, and what to do about a bad one."""

from typing import NamedTuple

import mne
import numpy as np
from scipy.signal import periodogram

from eegauth_lib.constants import BAND
from eegauth_lib.datasets.cohorts.recording import Header
from eegauth_lib.preprocessing import quality
from eegauth_lib.preprocessing.epoching import marked_stretches
from eegauth_lib.preprocessing.filters import filter_signal
from eegauth_lib.preprocessing.settings import MAINS_HZ, TRIAL_SECONDS, check_rate

GOOD, NOISY, HUM = "good", "noisy", "mains hum"
#: The states of a channel whose trials are still scored.
USABLE = (GOOD, NOISY, HUM)
#: Above this SD, after filtering, a channel is mostly not EEG. Its trials are still used.
NOISY_VOLTS = 150e-6
#: Above this RMS at 50 or 60 Hz, an electrode is probably loose.
HUM_VOLTS = 150e-6
#: An amplifier that passes such offsets, as OpenBCI's does, often hums on all its channels and
#: still works. There, a loose electrode also has so many times the hum of the quietest.
OFFSET_VOLTS = 5e-3
HUM_RATIO = 5
SHOWN_SFREQ = 128.0
ADVICE = {
    quality.NON_FINITE: "It sends no numbers. Check its cable, and restart the headset's software.",
    quality.FLAT: "It stands still. Check that it is plugged in and switched on.",
    quality.RAILED: "It has no contact. Part the hair, wet the skin, and press it down.",
    quality.IMPLAUSIBLE: "It is far too large or too small for EEG. Check the reference "
    "electrode and, if all channels show this, --unit.",
    NOISY: "Usable, but much larger than EEG. Sit still, unclench the jaw, and reseat it.",
    HUM: "Usable, but probably loose. Wet the skin, press it down, and unplug the laptop.",
}


class Preview(NamedTuple):
    """The last trial's worth of a stream."""

    headset: Header
    microvolts: np.ndarray  # filtered, at SHOWN_SFREQ
    contact: dict[str, str]  # by channel: GOOD, or a key of ADVICE
    lost_share: float

    @property
    def unusable(self) -> list[str]:
        """The channels for which a trial would be dropped now."""
        return [name for name, state in self.contact.items() if state not in USABLE]


def preview_of(raw: mne.io.BaseRaw) -> Preview:
    sfreq = raw.info["sfreq"]
    check_rate(sfreq, BAND, "The stream")
    signal = raw.get_data(start=max(0, raw.n_times - round(TRIAL_SECONDS * sfreq)))
    finite = np.nan_to_num(signal, posinf=0, neginf=0)
    filtered = filter_signal(finite, sfreq, to_sfreq=SHOWN_SFREQ)
    hums = _hums(finite, sfreq)
    faults = {stretch.channel: stretch.reason for stretch in quality.bad_stretches(signal, sfreq)}
    contact = {
        name: faults.get(at) or _judge(signal[at : at + 1], filtered[at : at + 1], hums[at])
        for at, name in enumerate(raw.ch_names)
    }
    lost = sum(gap.stop - gap.start for gap in marked_stretches(raw)) / raw.n_times
    return Preview(Header(tuple(contact), sfreq), 1e6 * filtered, contact, lost)


def _hums(signal: np.ndarray, sfreq: float) -> np.ndarray:
    """Whether each channel hums as a loose electrode does. The filter hides that in the traces."""
    hertz, density = periodogram(signal, sfreq, "hann")
    is_mains = abs(hertz[:, None] - MAINS_HZ).min(axis=1) <= 1
    rms = np.sqrt(density[:, is_mains].sum(axis=1) * hertz[1])
    if abs(signal.mean(axis=1)).max() > OFFSET_VOLTS:
        return rms > max(HUM_VOLTS, HUM_RATIO * rms.min())
    return rms > HUM_VOLTS


def _judge(channel: np.ndarray, filtered: np.ndarray, hums: bool) -> str:
    if quality.railed_channel(channel) is not None:
        return quality.RAILED
    if quality.is_implausible(filtered):
        return quality.IMPLAUSIBLE
    if hums:
        return HUM
    return NOISY if filtered.std() > NOISY_VOLTS else GOOD
