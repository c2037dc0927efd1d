from eegauth_lib import load_trials, run_study
from eegauth_lib.datasets import SimulatedCohort


def test_one_person_under_two_names_is_named():
    trials = load_trials(SimulatedCohort(n_people=9, n_runs=4, n_channels=16, n_trials=8))

    def warnings():
        notes = run_study(trials, "tangent-lr", resamples=10).info["notes"]
        return [note for note in notes if "two names" in note]

    assert not warnings()
    table = trials.table
    table.loc[(table["subject"] == "sim04") & (table["run"] > "2"), "subject"] = "zed"
    assert "themselves: sim04 and zed." in warnings()[0]
