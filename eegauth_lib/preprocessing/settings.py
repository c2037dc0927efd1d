"""Everything that decides how a recording becomes trials."""

from dataclasses import dataclass
from typing import Any

from ..constants import BAND, MAX_SFREQ, MAX_TRIAL_SECONDS, MIN_TRIAL_SECONDS
from ..errors import InputError

TRIAL_SECONDS = 4.0
MIN_EDGE_HZ = 0.05  # the filter grows longer as its edges fall
MIN_WIDTH_HZ = 0.2  # and as its band narrows
MAINS_HZ = (50.0, 60.0)


@dataclass(frozen=True)
class Preprocessing:
    """Everything that decides how a recording becomes trials.

    It holds plain values: `Preprocessing(**json.loads(json.dumps(asdict(p)))) == p`.

    Parameters
    ----------
    sfreq
        The rate of the trials in Hz: at least twice the band's upper edge, plus 1.
    ch_names
        The channels to take, in order.
    trial_seconds
        The length of a trial, from 0.25 to 600 s.
    band
        The lower and upper edge of the filter, in Hz. None takes the signal as it is.
    remove_mains
        Also remove 2 Hz on either side of 50 and of 60 Hz. Always False without a `band`.
    events
        The annotations that start a trial. None takes eegmmidb's cues in a recording that has them,
        and consecutive windows in any other. An empty tuple always takes windows.
    baseline_seconds
        The mean of up to this much rest before a cue is subtracted from its trial. 0 for none.
    gentle_filter
        Use the paper's filter, whatever the band. True in an authenticator of format 1, whose
        probes must be filtered as its enrolment was.
    tmin
        Where a trial starts, in seconds after its cue. It is negative for a start before the cue.
    prepare
        The name of the user's function that each recording went through first, if any.
    given_band
        The band that Epochs came with, if they were taken as they are.

    Examples
    --------
    >>> settings = preprocessing.Preprocessing(256, ("TP9", "TP10"), trial_seconds=2)
    >>> settings.n_times, settings.describe_filter()
    (512, '1 to 50 Hz, without 50 and 60 Hz')
    """

    sfreq: float
    ch_names: tuple[str, ...]
    trial_seconds: float = TRIAL_SECONDS
    band: tuple[float, float] | None = BAND
    remove_mains: bool = True
    events: tuple[str, ...] | None = None
    baseline_seconds: float = 2.0
    gentle_filter: bool = False
    tmin: float = 0.0
    prepare: str | None = None
    given_band: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        vars(self).update(  # plain values; a frozen dataclass takes no assignment
            sfreq=float(self.sfreq),
            ch_names=tuple(map(str, self.ch_names)),
            trial_seconds=float(self.trial_seconds),
            band=None if self.band is None else tuple(map(float, self.band)),
            remove_mains=self.remove_mains and self.band is not None,
            tmin=float(self.tmin),
            given_band=self.given_band and tuple(self.given_band),
            events=None if self.events is None else tuple(map(str, self.events)),
        )
        if not MIN_TRIAL_SECONDS <= self.trial_seconds <= MAX_TRIAL_SECONDS:
            raise InputError(
                f"A trial of {self.trial_seconds:g} s is outside the limits. "
                f"Choose from {MIN_TRIAL_SECONDS:g} to {MAX_TRIAL_SECONDS:g} s."
            )
        width = 0 if self.gentle_filter else MIN_WIDTH_HZ
        band = self.passband
        if self.band is not None and (
            len(band) != 2 or not MIN_EDGE_HZ <= band[0] < band[1] - width
        ):
            raise InputError(
                f"The band {self.band} is not valid. Give a lower edge of at least "
                f"{MIN_EDGE_HZ:g} Hz and an upper edge over {MIN_WIDTH_HZ:g} Hz higher, as in 1-50."
            )
        if not abs(self.tmin) <= MAX_TRIAL_SECONDS:
            raise InputError(f"tmin={self.tmin:g} is too far from the cue. Give it in seconds.")
        if not self.baseline_seconds >= 0:
            raise InputError("The baseline cannot be negative. Give 0 s for none.")
        if not self.sfreq <= MAX_SFREQ:
            raise InputError(f"{self.sfreq:g} Hz is too high a rate. The limit is {MAX_SFREQ:g}.")
        check_rate(self.sfreq, self.band, "Each trial")

    @property
    def n_times(self) -> int:
        """The samples in a trial."""
        return round(self.trial_seconds * self.sfreq)

    @property
    def passband(self) -> tuple[float, float]:
        """Where the trials hold EEG, in Hz. If nothing says, as much of the default as fits."""
        return self.band or self.given_band or (BAND[0], min(BAND[1], (self.sfreq - 1) / 2))

    def describe_filter(self) -> str:
        """The filter in words."""
        text = "{:g} to {:g} Hz".format(*self.passband)
        if self.band is None:
            return f"band-passed to {text} already" if self.given_band else "no filter"
        return f"{text}, without 50 and 60 Hz" if self.remove_mains else text

    @property
    def notes(self) -> list[str]:
        """What a study must say of trials that eegauth did not filter."""
        if self.band:
            return []
        how = self.describe_filter()
        return [f"The signal was loaded as it is ({how}), and eegauth removed no mains hum."]

    def require_prepared(self, name: str | None) -> None:
        """Refuse a signal that went through the function `name`, unless these settings do too."""
        if name != self.prepare:
            raise InputError(
                f"This needs EEG that was loaded with prepare={self.prepare}, and got "
                f"prepare={name}. No file keeps the function: in Python, give the same one to "
                "load_trials, and use those trials."
            )

    def require_tmin(self, tmin: float) -> None:
        """0 asks for nothing: it is also what windows, and older files of any Epochs, say."""
        if self.tmin and abs(tmin - self.tmin) > 1 / self.sfreq:
            raise InputError(
                f"These trials start {tmin:g} s after their cues, unlike those that the model was "
                f"fitted on. Cut them with tmin={self.tmin:g}."
            )

    def require_given_band(self, band: tuple[float, float] | None) -> None:
        """Epochs that were filtered elsewhere are comparable only with EEG that was too."""
        if self.given_band not in (None, band):
            raise InputError(
                f"This needs EEG that was {self.describe_filter()}, as the model's Epochs were. "
                "Filter it in the same way with MNE, and give load_trials its Epochs."
            )

    @property
    def options(self) -> dict[str, Any]:
        """The options of `open_cohort` that make other recordings' trials comparable with these."""
        shared = {name: getattr(self, name) for name in ("trial_seconds", "band", "remove_mains")}
        return {"channels": self.ch_names, "resample": self.sfreq, **shared}

    @property
    def uses_paper_filter(self) -> bool:
        """The default band with the hum left in is the paper's recipe, and gets its filter."""
        return self.gentle_filter or (self.band == BAND and not self.remove_mains)


def stated_band(info: Any, was_faster: bool = False) -> tuple[float, float] | None:
    """The band that MNE's `info` says a signal was filtered to.

    Limits that reach past 100 Hz, or to half the rate, are an amplifier's own and no band. But
    resampling lowers a band's edge to half the rate too, and then the high-pass decides.
    """
    low = round(info["highpass"], 4)  # files keep single precision
    high = round(info["lowpass"], 4)
    is_chosen = high < info["sfreq"] / 2 or (was_faster and low >= MIN_EDGE_HZ)
    return (low, high) if is_chosen and 0 < low < high <= 100 else None


def check_rate(sfreq: float, band: tuple[float, float] | None, name: str) -> None:
    if band and sfreq < (needed := 2 * band[1] + 1):
        advice = "use raw EEG at a higher rate"
        if sfreq >= 40:
            advice = f"fit with a lower band (--band 1-{0.4 * sfreq:.0f}), or {advice}"
        raise InputError(
            f"{name} is sampled at {sfreq:g} Hz, too low a rate for the {band[1]:g} Hz edge of the "
            f"filter, which needs {needed:g} Hz. To go on, {advice}."
        )
