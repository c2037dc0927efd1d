import pytest

from eegauth_lib.datasets import standard_montage
from eegauth_lib.datasets.io.channels import eeg_names, locate_channels, standard_name


@pytest.mark.parametrize(
    ("name", "standard"),
    [
        ("Fc5.", "FC5"),
        ("C3..", "C3"),
        ("EEG FP1-REF", "Fp1"),
        ("EEG Fpz-Cz", "Fpz-Cz"),
        ("EEG.AF3", "AF3"),
        ("RAW_TP9", "TP9"),
        ("cz (µV)", "Cz"),
        ("EEG 001", "EEG 001"),
    ],
)
def test_standard_name(name, standard):
    assert standard_name(name) == standard


def test_every_standard_electrode_is_eeg_and_gets_mnes_spelling():
    names = standard_montage().ch_names
    assert [standard_name(name.upper()) for name in names] == names
    assert eeg_names(names) == names


@pytest.mark.parametrize(
    "name",
    [
        *("COUNTER", "INTERPOLATED", "RAW_CQ", "CQ_AF3", "EQ.AF3", "GYROX", "MOT.Q0", "Q1"),
        *("TIME_STAMP_s", "POW.AF3.Alpha", "Right AUX", "HSI_TP9", "Delta_TP9", "Sample Index"),
        *("EEG EKG1-REF", "hEOG", "VEOG", "EMG chin", "STI 014", "Status", "EXG3", "AccX", "GSR1"),
    ],
)
def test_other_channels_are_never_eeg(name):
    assert eeg_names(["left", name, "right"]) == ["left", "right"]


def test_unknown_names_count_as_eeg_only_where_electrodes_are_not_named():
    assert eeg_names(["Fp1", "Fp2", "Light"]) == ["Fp1", "Fp2"]
    for names in (["A1", "A2", "B1", "B2"], ["EXG1", "EXG2"], ["temporal", "motor"]):
        assert eeg_names(names) == names


def test_channels_match_whatever_their_order_case_or_age():
    assert locate_channels(["cz", "T7", "O1"], ["EEG T3-REF", "CZ"]) == [1, 0, None]
