"""The accuracy and the threshold that the docs promise, on real recordings."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from eegauth_lib import (
    InputError,
    fit_background,
    load_background,
    load_trials,
    make_authenticator,
    run_study,
)

EIGHT = "Fz,C3,Cz,C4,T7,T8,Pz,Oz"


@pytest.mark.parametrize(
    ("cohort", "channels", "ratio", "max_frr", "max_frr_20s"),
    [
        ("eegmmidb", EIGHT, 0.5, 0.12, 0.08),
        ("imagined-words", None, 0.5, 0.03, 0.03),
        ("muse", None, 0.85, 0.42, 0.22),
        ("multi-day", None, 0.9, 0.92, 0.9),
    ],
)
def test_vubm_beats_the_baselines(real_data, cohort, channels, ratio, max_frr, max_frr_20s):
    models = ["vubm", "twin", "tangent-lr", "psd-svm"]
    summary = run_study(real_data / cohort, models, channels=channels, resamples=10).summary
    eer, far, frr, cllr = (summary.set_index("model")[c] for c in ("eer", "far", "frr", "cllr"))
    assert eer["vubm"] <= ratio * eer[models[1:]].min()
    assert far.max() <= 0.02
    assert frr["vubm"] <= max_frr
    assert cllr.max() < 1
    assert summary["far_20s"].max() <= 0.025 and summary["far_20s"][0] <= 0.02
    assert summary["frr_20s"][0] <= max_frr_20s


def test_a_second_room_of_muse_users(real_data):
    summary = run_study(real_data / "muse-2014", resamples=10).summary
    assert summary["far_20s"].item() <= 0.02 and summary["frr_20s"].item() <= 0.06


def test_the_papers_models_on_64_channels(real_data):
    models = ["vubm", "vubm-entropy", "cnn"]
    summary = run_study(real_data / "eegmmidb", models, resamples=10).summary.set_index("model")
    assert (summary["eer"][models] <= [0.003, 0.07, 0.08]).all()
    assert summary["far"].max() <= 0.02
    assert summary["frr"]["vubm"] <= 0.02


def test_the_network_under_its_papers_protocol(real_data):
    summary = run_study(real_data / "eegmmidb", ["cnn"], protocol="paper", resamples=10).summary
    accuracy = summary.set_index("model")["balanced_accuracy"]
    assert (accuracy[["cnn-left", "cnn-right", "cnn-both"]] >= [0.98, 0.98, 0.97]).all()


@pytest.mark.filterwarnings("ignore:Too few people")
def test_groups_of_eight_let_their_owners_in(real_data):
    trials = load_trials(real_data / "eegmmidb", channels="F3,F4,C3,C4,P3,P4,O1,O2")
    people, first = trials.table["subject"].to_numpy(str), (trials.table["run"] == "3").to_numpy()
    genuine, strangers = [], []
    for seed in range(12):
        group = np.random.default_rng(seed).permutation(np.unique(people))[:8]
        auth = make_authenticator().fit(trials[first & np.isin(people, group)])
        passed = auth.decision_function(trials[~first]) >= auth.threshold_
        own = people[~first, None] == auth.classes_
        genuine.append(passed[own].mean())
        strangers.append(passed[~own.any(axis=1)].mean())
    assert np.mean(strangers) <= 0.02
    assert np.mean(genuine) >= 0.7


def test_an_update_lets_owners_in_and_no_more_strangers(real_data):
    trials = load_trials(real_data / "eegmmidb", channels=EIGHT)
    people, run = trials.table["subject"].to_numpy(str), trials.table["run"].to_numpy(str)
    probes, before, after = run == "11", [], []
    for fold in range(4):
        founders = ~np.isin(people, np.unique(people)[fold::4])
        auth = make_authenticator().fit(trials[founders & (run == "3")])
        own = people[probes, None] == auth.classes_
        for rates in (before, after):
            if rates is after:
                auth.update(trials[founders & (run == "7")])
            passed = auth.decision_function(trials[probes]) >= auth.threshold_
            rates.append((1 - passed[own].mean(), passed[~founders[probes]].mean()))
    (frr_before, _), (frr, far) = np.mean([before, after], axis=1)
    assert frr < 0.7 * frr_before
    assert far <= 0.02


@pytest.mark.filterwarnings("ignore::eegauth_lib.models.EnrolmentWarning")
def test_the_shipped_background_is_what_the_code_fits_and_knows_its_cohort(real_data, tmp_path):
    rooms = [
        pd.read_csv(real_data / room / "recordings.csv", dtype=str).assign(room=room)
        for room in ("muse", "muse-2014")
    ]
    table = pd.concat(rooms, ignore_index=True)
    table["file"] = f"{real_data}/" + table["room"] + "/" + table["file"]
    table.to_csv(tmp_path / "recordings.csv", index=False)
    fresh, shipped = fit_background(load_trials(tmp_path, resample=256)), load_background("muse")
    trials = load_trials(real_data / "muse")
    one, two = (make_authenticator(background=b).fit(trials[:20]) for b in (fresh, shipped))
    assert one.threshold_ == pytest.approx(two.threshold_, abs=0.02)
    np.testing.assert_allclose(*(a.decision_function(trials[::40]) for a in (one, two)), atol=0.02)
    for cohort in (trials, replace(trials, checksums={})):
        with pytest.raises(InputError, match="shares recordings"):
            run_study(cohort, background="muse")


def test_a_muse_from_another_room_enrols_unless_it_is_too_short_to_check(real_data):
    trials = load_trials(real_data / "exports" / "muse-lsl.csv")
    assert len(make_authenticator(background="muse").fit(trials).classes_) == 1
    with pytest.raises(InputError, match=r"12 s may be too short.*at least 60 s"):
        make_authenticator(background="muse").fit(trials[:3])


@pytest.mark.parametrize(
    ("cohort", "channels"),
    [
        ("eegmmidb", "C3,C1,Cz,C2"),
        ("eegmmidb", "TP7,AF7,AF8,TP8"),
        ("imagined-words", "T7,AF3,AF4,T8"),
    ],
)
def test_another_headset_lets_no_strangers_past_the_muse_background(real_data, cohort, channels):
    trials = load_trials(real_data / cohort, channels=channels, resample=256)
    disguised = replace(trials, preprocessing=load_background("muse").setup.preprocessing)
    study = run_study(disguised, background="muse", resamples=10)
    assert study.summary["far"].item() <= 0.02
    assert study.summary["frr"].item() > 0.9
    assert any("was refused" in note for note in study.info["notes"])
