"""Where one trial's spectrum departs from those of a person's enrolment.

One probe beside the enrolment of the person whom it claimed to be.
"""

from collections.abc import Sequence

import holoviews as hv
import numpy as np
import pandas as pd
from scipy.signal import welch

from ..constants import RHYTHMS
from ..preprocessing import Trials
from . import charts, signals, style


def decibels(X: np.ndarray, sfreq: float, band: tuple[float, float]) -> tuple[np.ndarray, ...]:
    """The frequencies within `band`, and the power at each in dB re 1 µV²/Hz."""
    hertz, power = welch(X * 1e6, sfreq, nperseg=min(X.shape[-1], round(sfreq)))
    kept = (hertz >= band[0]) & (hertz <= min(band[1], 47))  # the mains' gap begins above
    return hertz[kept], 10 * np.log10(power[..., kept].clip(1e-12))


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
    hertz, spectra = decibels(np.r_[probe[None], enrolment], sfreq, band)
    parts = []
    for name, (low, high) in RHYTHMS.items():
        if (inside := (hertz >= low) & (hertz < high)).any():
            levels = spectra[..., inside].mean(axis=-1)
            change = levels[0] - levels[1:].mean(axis=0)
            deviations = change / levels[1:].std(axis=0).clip(1)
            columns = {"channel": ch_names, "band": name, "decibels": change}
            parts.append(pd.DataFrame(columns).assign(deviations=deviations))
    return pd.concat(parts).sort_values("deviations", key=abs, ascending=False, ignore_index=True)


MOST_TRACES, MOST_ROWS = 4, 12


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
    X, sfreq, band = probe.X[0], probe.sfreq, probe.preprocessing.band
    table = band_differences(X, enrolment.X, sfreq, probe.ch_names, band)
    channels = list(table["channel"].unique()[:MOST_ROWS])
    rows = [probe.ch_names.index(name) for name in channels[:MOST_TRACES]]
    usual = enrolment.X[np.argsort(enrolment.X.std(axis=(1, 2)))[len(enrolment) // 2]]
    pair = 1e6 * np.stack([X[rows], usual[rows]])
    spacing = float(f"{2.5 * np.percentile(np.abs(pair - pair.mean(-1, keepdims=True)), 99):.1g}")
    note = " (simulated)" if probe.simulated else ""
    traces = [
        signals.traces(each, sfreq, channels[:MOST_TRACES], spacing=spacing, title=name + note)
        for each, name in zip(
            pair, (title or "The probe", "A typical enrolment trial"), strict=True
        )
    ]

    hertz, spectra = decibels(np.r_[X[None], enrolment.X][:, rows[0]], sfreq, band)
    extent = hv.Area((hertz, spectra[1:].min(axis=0), spectra[1:].max(axis=0)), vdims=["y", "y2"])
    spectrum = charts.curves(
        hertz,
        {"Enrolment: mean and range": spectra[1:].mean(axis=0), "The probe": spectra[0]},
        "Frequency (Hz)",
        "Power (dB re 1 µV²/Hz)",
        colours=(style.GENUINE, style.INK),
        extras=[extent.opts(color=style.GENUINE, alpha=0.18, line_alpha=0)],
        title=f"Spectrum at {channels[0]}",
    )

    bands = [name for name in RHYTHMS if name in set(table["band"])]
    changes = table.pivot(index="channel", columns="band", values="decibels").loc[channels, bands]
    reach, worst = max(6.0, changes.abs().to_numpy().max()), table.iloc[0]
    heatmap = signals.heatmap(
        changes,
        channels,
        "",
        "",
        "Probe − enrolment (dB)",
        clim=(-reach, reach),
        diverging=True,
        columns=bands,
        height=300,
        title=f"Most unusual: {worst['band']} at {worst['channel']}, {worst['decibels']:+.0f} dB",
    )
    return charts.panels(*traces, spectrum, heatmap)
