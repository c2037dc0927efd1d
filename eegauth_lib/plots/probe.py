"""One probe beside the enrolment of the person whom it claimed to be."""

from collections.abc import Sequence

import holoviews as hv
import numpy as np
import pandas as pd
from scipy.signal import welch

from ..constants import RHYTHMS
from ..preprocessing import Trials
from .charts import curves, panels
from .signals import heatmap, row_spacing, traces
from .style import GENUINE, INK


def probe_plot(probe: Trials, enrolment: Trials, title: str = "") -> hv.Layout:
    """Traces, spectra and band powers of a probe, where it differs most from an enrolment.

    The traces beside it are of the enrolment trial of median amplitude, on the same scale.

    Parameters
    ----------
    probe
        Its first trial is drawn.
    enrolment
        The claimed person's trials, with the same channels, rate and length.
    title
        Above the probe's traces.

    Examples
    --------
    >>> own = trials[trials.table["subject"] == "sim01"]
    >>> plot = plots.probe_plot(probe=own[-1], enrolment=own[:8])
    """
    X, sfreq, band = probe.X[0], probe.sfreq, probe.preprocessing.passband
    table = band_differences(X, enrolment.X, sfreq, probe.ch_names, band)
    channels = list(table["channel"].unique()[:12])
    rows = [probe.ch_names.index(name) for name in channels[:4]]

    typical = enrolment.X[enrolment.X.std(axis=(1, 2)).argsort()[len(enrolment) // 2]]
    pair = 1e6 * np.stack([X[rows], typical[rows]])
    note = " (simulated)" if probe.simulated else ""
    signals = [
        traces(trial, sfreq, channels, spacing=row_spacing(pair), title=name + note)
        for trial, name in zip(
            pair, (title or "The probe", "A typical enrolment trial"), strict=True
        )
    ]

    hertz, own, enrolled = _spectra(X[rows[0]], enrolment.X[:, rows[0]], sfreq, band)
    extent = hv.Area((hertz, enrolled.min(axis=0), enrolled.max(axis=0)), vdims=["y", "y2"])
    spectrum = curves(
        hertz,
        {"Enrolment: mean and range": enrolled.mean(axis=0), "The probe": own},
        "Frequency (Hz)",
        "Power (dB re 1 µV²/Hz)",
        colours=(GENUINE, INK),
        extras=[extent.opts(color=GENUINE, alpha=0.18, line_alpha=0)],
        title=f"Spectrum at {channels[0]}",
    )

    changes = table.pivot(index="channel", columns="band", values="decibels")
    changes = changes.loc[channels].filter(RHYTHMS)
    reach = max(6, changes.abs().max(axis=None))
    powers = heatmap(
        changes,
        channels,
        "",
        "",
        "Probe − enrolment (dB)",
        clim=(-reach, reach),
        diverging=True,
        columns=list(changes),
        height=300,
        title="Most unusual: {band} at {channel}, {decibels:+.0f} dB".format(**table.iloc[0]),
    )
    return panels(*signals, spectrum, powers)


def band_differences(
    probe: np.ndarray,
    enrolment: np.ndarray,
    sfreq: float,
    ch_names: Sequence[str],
    band: tuple[float, float],
) -> pd.DataFrame:
    """A row for each `channel` and `band`, the most unusual first.

    `decibels` is the probe's mean log power less the enrolment's, and `deviations` the same in
    standard deviations of the enrolment's trials, taken as at least 1 dB.
    """
    hertz, own, enrolled = _spectra(probe, enrolment, sfreq, band)
    parts = []
    for name, (low, high) in RHYTHMS.items():
        if (inside := (hertz >= low) & (hertz < high)).any():
            changes = (own - enrolled)[..., inside].mean(axis=-1)  # (n_trials, n_channels)
            change = changes.mean(axis=0)
            part = pd.DataFrame({"channel": ch_names, "band": name, "decibels": change})
            parts.append(part.assign(deviations=change / changes.std(axis=0).clip(1)))
    return pd.concat(parts).sort_values("deviations", key=abs, ascending=False, ignore_index=True)


def _spectra(
    probe: np.ndarray, enrolment: np.ndarray, sfreq: float, band: tuple[float, float]
) -> tuple[np.ndarray, ...]:
    """The frequencies within `band`, and the probe's and enrolment's power in dB re 1 µV²/Hz."""
    microvolts = 1e6 * np.r_[[probe], enrolment]
    hertz, power = welch(microvolts, sfreq, nperseg=min(probe.shape[-1], round(sfreq)))
    kept = (hertz >= band[0]) & (hertz <= min(band[1], 47))  # the mains' gap begins above
    decibels = 10 * np.log10(power[..., kept].clip(1e-12))
    return hertz[kept], decibels[0], decibels[1:]
