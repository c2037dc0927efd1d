"""A lesson for 14, on a Muse whose stream is stamped as muse-lsl stamps it and loses packets.

The students are real Muse users if EEGAUTH_TEST_DATA is set, and otherwise simulated. Their rates
test the counting and say nothing of accuracy, since the shipped background has seen the real ones.
"""

import os
import re
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import mne
import numpy as np
import pandas as pd
import pytest
from eegauth_dashboard.live.page.results import Results
from eegauth_dashboard.live.practical import Options, Practical
from eegauth_dashboard.parts.components import Text

from eegauth_lib import fit_background, load_authenticator, load_trials
from eegauth_lib.cli import main
from eegauth_lib.datasets import SimulatedCohort, read_recording
from eegauth_lib.preprocessing import file_trials
from tests.support.headset import MuseLslClock
from tests.support.lab import Lab

pytestmark = pytest.mark.slow

MUSE = ("TP9", "AF7", "AF8", "TP10")
SFREQ, PACKET = 256, 12
NAMES = [f"student {letter}" for letter in "abcdefghijklmn"]
#: By the number of a packet since the headset was put on: how many samples are lost from there.
LONG_LOSS = {200: 20 * PACKET}
#: The second student's enrolment has a long loss, and so has the third's first attempt.
HOLED, INTERRUPTED = NAMES[1:3]


@dataclass
class Take:
    """What the wearer's head gave, and which of those samples never arrived."""

    microvolts: np.ndarray
    is_lost: np.ndarray
    problems: str


class Lesson:
    def __init__(self, lab, people, options):
        self.lab = lab
        self.folder = options.out
        self.rng = np.random.default_rng(0)
        self.headset = lab.headset(with_aux(people[0][0]), SFREQ, [*MUSE, "Right AUX"], "Muse")
        self.headset.clock = MuseLslClock()
        self.headset.overstates = 2 * PACKET
        self.practical = lab.practical = Practical(options)
        self.takes = {}  # by the file that was kept

    def done(self, action, *arguments):
        self.practical.do(action, *arguments)
        self.practical.step()
        return self.practical.problems

    def record(self, microvolts, claim, long_loss=None):
        """A packet or two go missing about every 3 s."""
        starts = self.rng.integers(30, 100, 40).cumsum()
        losses = {start: PACKET * self.rng.integers(1, 3) for start in starts} | (long_loss or {})
        is_lost = np.zeros(microvolts.shape[1], bool)
        for start, length in losses.items():
            is_lost[PACKET * start :][:length] = True
        self.headset.wear(with_aux(microvolts))
        self.headset.losses = losses
        self.lab.wait(1)
        before = set(self.folder.glob("eeg/*"))
        practical = self.practical
        assert not self.done(practical.start, claim)
        while capture := practical.under_way:
            self.lab.wait(capture.seconds / 2 + 3)  # in two strides, since each step costs time
            practical.step()
        take = Take(microvolts, is_lost, self.lab.settle())
        self.takes |= dict.fromkeys(set(self.folder.glob("eeg/*")) - before, take)
        return take.problems

    def teach(self, people):
        lab, practical = self.lab, self.practical
        lab.run_until(lambda: practical.preview)
        for name, (first, _) in zip(NAMES, people, strict=True):
            assert not self.done(practical.join, name, True)
            assert not self.record(first, None, LONG_LOSS if name == HOLED else None)
        for name, (_, second) in zip(NAMES, people, strict=True):
            assert not self.done(practical.wear, name)
            if name == INTERRUPTED:
                self.interruption = self.record(second, name, LONG_LOSS)
            assert not self.record(second, name)
            assert not self.done(practical.try_as_everyone)

    def files(self, kind):
        """By person."""
        table = pd.read_csv(self.folder / "recordings.csv")
        own = table[table["file"].str.contains(kind)].set_index("subject")
        return {person: self.folder / file for person, file in own["file"].items()}


def with_aux(microvolts):
    return np.r_[microvolts, np.zeros_like(microvolts[:1])]


def simulated_class(folder):
    others = SimulatedCohort(n_people=12, n_runs=2, n_channels=4, n_trials=5, seed=3)
    trials = load_trials(others, events=(), resample=SFREQ)
    trials = replace(trials, preprocessing=replace(trials.preprocessing, ch_names=MUSE))
    fit_background(trials, target_far=0.05).save(background := folder / "background")
    cohort = SimulatedCohort(n_people=len(NAMES), n_runs=2, n_channels=4, n_trials=8)
    raws = [run.read().resample(SFREQ, verbose="error") for run in cohort.recordings()]
    return raws, {"background": background, "enrol_seconds": 32}


def real_class(data):
    """Attempts come from the middle of the second run, where everyone's signal gets a score."""
    files = sorted(data.glob("muse/*.edf"))[: 2 * len(NAMES)]
    raws = [read_recording(file).crop(40 if "run2" in file.name else 0) for file in files]
    return raws, {"enrol_seconds": 60}


@pytest.fixture(scope="module")
def lesson(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lesson")
    data = os.environ.get("EEGAUTH_TEST_DATA")
    raws, options = real_class(Path(data)) if data else simulated_class(folder)
    runs = [1e6 * raw.get_data() for raw in raws]
    people = list(zip(runs[::2], runs[1::2], strict=True))
    with pytest.MonkeyPatch.context() as patch:
        lesson = Lesson(Lab(patch), people, Options(out=folder / "class", **options))
        with closing(lesson.practical):
            lesson.teach(people)
    return lesson


def test_each_file_is_its_wearer_s_signal_with_every_loss_in_its_place(lesson):
    assert len(lesson.takes) == 2 * len(NAMES)
    for file, take in lesson.takes.items():
        raw = mne.io.read_raw_fif(file, verbose="error")
        assert (tuple(raw.ch_names), raw.info["sfreq"]) == (MUSE, SFREQ)
        saved = 1e6 * raw.get_data(reject_by_annotation="NaN", verbose="error")
        start = abs(take.microvolts - saved[:, :1]).sum(axis=0).argmin()
        sent = np.where(take.is_lost, np.nan, take.microvolts)[:, start:][:, : raw.n_times]
        assert np.isnan(sent).any()
        np.testing.assert_allclose(saved, sent, atol=0.01, err_msg=file.name)


def test_small_losses_are_bridged_and_a_long_one_is_reported(lesson):
    dropped = load_trials(lesson.folder).dropped.query("reason == 'lost samples'")
    assert dropped["recording"].tolist() == [f"eeg/{lesson.files('enrolment')[HOLED].name}"]
    assert "dropped samples" in lesson.interruption and "does not count" in lesson.interruption


@pytest.fixture(scope="module")
def let_in(lesson):
    """By claim and wearer, from the saved recordings and authenticator alone."""
    auth = load_authenticator(lesson.folder / "class.auth")
    counted = {}
    for wearer, file in lesson.files("attempt").items():
        trials = file_trials(file, auth.preprocessing_)
        rows = trials.timeline()["row"].to_numpy()
        (scores,), (threshold,) = auth.score_attempts(trials, rows, np.array([5]))
        for claim, score in zip(auth.classes_, scores, strict=True):
            counted[claim, wearer] = score >= threshold
    return counted


def test_the_page_s_table_and_rates_are_those_of_the_saved_files(lesson, let_in):
    results = Results(lesson.practical)
    results.refresh(lesson.practical)
    page = "".join(pane.object for pane in results.layout.select(Text))
    cells = re.findall(r'title="(student .) as (student .): ([a-z ]+)"', page)
    words = {(True, True): "let in", (True, False): "locked out"}
    words |= {(False, True): "broke in", (False, False): "kept out"}
    expected = [(b, a, words[a == b, let_in[a, b]]) for a, b in product(NAMES, NAMES)]
    assert cells == expected
    counts = Counter(word for *_, word in expected)
    assert counts["let in"] >= 7 and counts["kept out"] >= 164  # the lock tells people apart
    rates = re.findall(r"<strong>([\d.]+)%</strong>.*?(\d+) of (\d+)", page, re.DOTALL)
    frr, far = np.array(rates, float)
    for shown, wrong, total in ((frr, counts["locked out"], 14), (far, counts["broke in"], 182)):
        assert shown == pytest.approx([100 * wrong / total, wrong, total], abs=0.05)


def test_eegauth_verify_repeats_each_genuine_attempt_and_closest_call(lesson, let_in, capsys):
    """The closest call at each lock is the impostor who scored highest."""
    files = lesson.files("attempt")
    attempts = pd.read_csv(lesson.folder / "attempts.csv")
    assert len(attempts) == len(NAMES) ** 2
    auth = lesson.folder / "class.auth"
    for claim, own in attempts.groupby("claimed"):
        scores = own.set_index("actual")["score"]
        wearers = [claim, scores.drop(claim).idxmax()]
        main(["verify", str(auth), *(str(files[name]) for name in wearers), "--claim", claim])
        lines = re.findall(r"^(\w+): claim [^,]+, score (\S+),", capsys.readouterr().out, re.M)
        for wearer, (verdict, score) in zip(wearers, lines, strict=True):
            assert (verdict == "accepted") == let_in[claim, wearer]
            assert float(score) == pytest.approx(scores[wearer], rel=1e-3)


def test_eegauth_run_reads_the_folder(lesson, tmp_path):
    command = ["run", str(lesson.folder), "--out", str(tmp_path), "--model", "tangent-lr"]
    assert main([*command, "--jobs", "1"]) == 0
    scores = pd.read_parquet(tmp_path / "scores.parquet")
    assert set(scores["claimed"]) == set(scores["actual"]) == set(NAMES)
    assert scores["trial"].nunique() == 5 * len(NAMES)  # the attempts', and no enrolment's
