"""The accuracy and the threshold that the docs promise, on real recordings."""

import pytest

from eegauth_lib import run_study

EIGHT = "Fz,C3,Cz,C4,T7,T8,Pz,Oz"


@pytest.mark.parametrize(
    ("cohort", "channels", "ratio", "max_frr"),
    [
        ("eegmmidb", EIGHT, 0.5, 1),
        ("imagined-words", None, 0.5, 0.1),
        ("muse", None, 0.7, 1),
        ("multi-day", None, 0.9, 1),
    ],
)
def test_vubm_beats_both_baselines(real_data, cohort, channels, ratio, max_frr):
    models = ["vubm", "tangent-lr", "psd-svm"]
    summary = run_study(real_data / cohort, models, channels=channels, resamples=10).summary
    eer, far, frr = (summary.set_index("model")[rate] for rate in ("eer", "far", "frr"))
    assert eer["vubm"] <= ratio * eer[models[1:]].min()
    assert far.max() <= 0.02
    assert frr["vubm"] <= max_frr


def test_the_papers_models_on_64_channels(real_data):
    models = ["vubm", "vubm-entropy", "cnn"]
    summary = run_study(real_data / "eegmmidb", models, resamples=10).summary.set_index("model")
    assert (summary["eer"][models] <= [0.006, 0.12, 0.08]).all()
    assert summary["far"].max() <= 0.02
    assert summary["frr"]["vubm"] <= 0.02


def test_the_network_under_its_papers_protocol(real_data):
    summary = run_study(real_data / "eegmmidb", ["cnn"], protocol="paper", resamples=10).summary
    accuracy = summary.set_index("model")["balanced_accuracy"]
    assert (accuracy[["cnn-left", "cnn-right", "cnn-both"]] >= [0.98, 0.98, 0.97]).all()
