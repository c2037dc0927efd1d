"""Each control on simulated people whose identity lies in one place."""

import mne
import numpy as np
import pytest

from eegauth_lib import InputError, load_trials, sweep
from eegauth_lib.constants import RHYTHMS
from eegauth_lib.features import controls
from eegauth_lib.study.sweeps.controls import interpret

SFREQ, N_PEOPLE, N_CHANNELS, SECONDS = 160, 12, 3, 48


def signal_of(place, person, run):
    """Pink noise with an alpha peak, which differs between people only in `place`."""
    own, rng = np.random.default_rng([person, 1]), np.random.default_rng([person, run, 2])
    hertz, trait = (
        np.fft.rfftfreq(SECONDS * SFREQ, 1 / SFREQ).clip(0.5),
        own.uniform(-1, 1, (N_CHANNELS, 1)),
    )
    exponent = -1 + 0.6 * trait * (place == "slope")
    peak = 1 + 8 * np.exp(-(((hertz - 10.5 - 3 * trait * (place == "oscillations")) / 1.2) ** 2))
    power = hertz**exponent * peak
    if place != "level":  # equal amplitudes within the band
        power /= power[:, (hertz > 1.3) & (hertz < 48)].sum(axis=1, keepdims=True)
    noise = rng.normal(size=(N_CHANNELS, len(hertz), 2)) @ [1, 1j]
    if place in ("no-level", *RHYTHMS):  # two channels go together, more or less
        low, high = RHYTHMS.get(place, (0, 100))
        inside, shares = (hertz > low + 0.6) & (hertz < high - 0.6), 0.9 * trait[1:]
        noise[1:, inside] = shares * noise[0, inside] + np.sqrt(1 - shares**2) * noise[1:, inside]
    signal = np.fft.irfft(noise * np.sqrt(power))
    signal *= 20e-6 / signal.std() * (2**trait if place == "level" else 1)
    hum = 20e-6 * (3**trait if place == "hum" else 1)
    return signal + hum * np.sin(2 * np.pi * 50 * np.arange(SECONDS * SFREQ) / SFREQ + run)


def cohort_with(place, folder):
    info = mne.create_info(["C3", "Cz", "C4"], SFREQ, "eeg")
    for person in range(N_PEOPLE):
        (folder / f"p{person:02}").mkdir(parents=True)
        for run in (1, 2):
            raw = mne.io.RawArray(signal_of(place, person, run), info, verbose="error")
            raw.save(folder / f"p{person:02}" / f"run{run}_raw.fif", verbose="error")
    return folder


@pytest.mark.parametrize(
    ("place", "at_chance", "finding"),
    [
        (
            "level",
            ["no-level", "slope", "oscillations", "hum", "shuffled"],
            "lies in the channels' levels",
        ),
        ("no-level", ["level", "slope", "oscillations"], "can still be told apart"),
        ("slope", ["level", "oscillations"], "slope alone tells people apart"),
        ("oscillations", ["level", "slope"], "above its slope tells people apart"),
        ("hum", ["level", "gamma"], "Mains hum alone tells people apart"),
        ("delta", ["theta"], "on their own: delta."),
        ("theta", ["delta", "alpha"], "on their own: theta."),
        ("alpha", ["theta", "beta"], "on their own: alpha."),
        ("beta", ["alpha", "gamma"], "on their own: beta."),
        ("gamma", ["beta"], "suspect muscle"),
    ],
)
def test_a_control_finds_the_identity_where_it_lies_and_nowhere_else(
    place, at_chance, finding, tmp_path
):
    table = sweep(
        cohort_with(place, tmp_path), "control", [place, *at_chance], resamples=100, jobs=1
    )
    eer = table.set_index("value")["eer"]
    assert eer[place] < 0.3 and (eer[at_chance] > 0.38).all(), eer
    assert finding in " ".join(interpret(table))


def test_the_slope_is_that_of_the_power_law_despite_a_peak():
    X = np.array([signal_of("slope", person, 1) for person in range(4)])
    truth = [-1 + 0.6 * np.random.default_rng([p, 1]).uniform(-1, 1, 3) for p in range(4)]
    np.testing.assert_allclose(
        controls._aperiodic_fit(X, SFREQ, (1, 50))[0][..., 0], truth, atol=0.12
    )


def test_without_values_all_controls_that_the_trials_allow_are_run(trials, tmp_path):
    table = sweep(trials, "control", models="psd-svm", out=tmp_path, resamples=50, jobs=1)
    assert len(table) == 11 and "hum" not in set(table["value"])
    report = (tmp_path / "report.html").read_text()
    assert "Shuffled labels are at chance" in report and "only another day can" in report
    with pytest.raises(InputError, match="hum has been filtered out"):
        sweep(trials, "control", "hum")


def test_one_real_person_under_twelve_names_is_found_out(real_data):
    one = load_trials(
        real_data / "eegmmidb",
        subjects="2",
        channels="Fz,C3,Cz,C4,T7,T8,Pz,Oz",
        events=(),
        trial_seconds=2,
    )
    rng = np.random.default_rng(0)
    names = rng.permutation(len(one)) % 12
    X = one.X * rng.normal(1, 0.2, (12, 8, 1))[names]
    trials = load_trials(X, sfreq=160, subject=names, run=1 + rng.permutation(len(one)) % 2)
    table = sweep(trials, "control", ["unchanged", "level", "no-level"], jobs=1)
    assert "even if every recording were of one person" in " ".join(interpret(table))
