import numpy as np
import pandas as pd
import pytest
from scipy import stats

from eegauth_lib import InputError
from eegauth_lib.constants import FLOOR_SCORE
from eegauth_lib.evaluation import Bootstrap, ScoreIndex, summarise
from eegauth_lib.evaluation.score_files import MAX_PEOPLE, flip, read_scores
from eegauth_lib.plots.scores import score_range

ROWS = [("007", "007", 2.5), ("007", "NA", -1.25), ("NA", "NA", 0.5), ("NA", "007", 1.0)]
HEADER = "claimed,actual,score\n"


def lines(pattern):
    return "".join(pattern.format(*row, number) + "\n" for number, row in enumerate(ROWS))


@pytest.mark.parametrize(
    "content",
    [
        HEADER + lines("{},{},{}"),
        "Score,Actual Person,Claimed_ID\n" + lines("{2},{1},{0}"),
        "My export\n\nclaimed;actual;score\n" + lines("{};{};{}").replace(".", ",") + ";;\n",
        lines("{},{},{}"),
        "# bob\n" + lines("{0} {1} probe/{3} {2}"),
        lines("{0} model {1} probe/{3} {2}"),
        "probe_key,probe_subject_id,bio_ref_subject_id,score\n" + lines("p{3},{1},{0},{2}"),
    ],
    ids=["clean", "renamed", "spreadsheet", "headless", "bob-4", "bob-5", "bob-csv"],
)
def test_every_layout_gives_the_same_attempts(content):
    table = read_scores(content.encode(), "mine.csv")
    assert list(table[["claimed", "actual", "score"]].itertuples(index=False, name=None)) == ROWS
    assert list(table["kind"] == "genuine") == [True, False, True, False]
    assert set(table["model"]) == {"mine"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (HEADER, "no scores"),
        ("claimed,score\na,1\n", "no column 'actual'"),
        ("who,whom,value\na,a,1\na,b,0\n", "unknown header"),
        ("a,1\nb,2\n", "2 column"),
        ("label,score\n1,2\n7,1\n", "line 3: the label '7'"),
        ("a,a,4,25\na,b,-1,07\n", "last comma could mark decimals"),
        ("1,4,25\n0,-1,07\n", "last comma could mark decimals"),
        (HEADER + "a,a,\na,b,\n", "score column is empty"),
        ("claimed,actual,score,distance\na,a,1,2\n", "several columns for score"),
        (HEADER + "a,a,1\na,b,high\n", "line 3: 'high'"),
        (HEADER + "a,a,1\na,b,inf\n", "line 3: the score is infinite"),
        (HEADER + "a,a,1\n,b,0\n", "line 3: there is no claimed"),
        (HEADER + "a,a,1\nb,b,0\n", "no impostor attempt"),
        (HEADER + "a,b,1\nb,a,0\n", "no genuine attempt"),
        (HEADER + "a,a,1\na,A,1\na,b,0\n", "'A' and 'a' may be one person"),
        (HEADER + "1,1,1\n2,2.0,1\n1,2.0,0\n", "'2' and '2.0' may be one person"),
        (HEADER + "".join(f"a,p{n},1\n" for n in range(MAX_PEOPLE)), "the limit is"),
        ("\0\1\2", "not UTF-8 text"),
    ],
    ids=lambda value: value[:30].encode("unicode_escape").decode(),
)
def test_a_bad_file_gets_its_name_and_the_cause(content, cause):
    with pytest.raises(InputError, match=rf"mine\.csv.*{cause}"):
        read_scores(content.encode(), "mine.csv")


def test_too_many_rows_are_refused(folder):
    for path in (folder / "distances.csv", folder / "study" / "scores.parquet"):
        with pytest.raises(InputError, match="over 100 scores"):
            read_scores(path, max_rows=100)


def test_a_missing_score_locks_out_the_genuine_and_flatters_no_far():
    table = read_scores(f"{HEADER}a,a,nan\na,a,1\na,b,\na,b,2\n".encode(), "mine.csv")
    assert list(table["score"]) == [FLOOR_SCORE, 1, 2]
    assert "2 attempt(s) have no score (first: mine.csv, line 2)" in table.attrs["notes"][0]


def test_a_studys_scores_keep_their_decisions_and_their_label(folder, scores):
    table = read_scores((folder / "study" / "scores.parquet").read_bytes(), "scores.parquet")
    assert table.attrs["simulated"]
    for column in ("model", "claimed", "kind", "score", "accepted"):
        assert list(table[column]) == list(scores[column])


def test_a_file_that_is_not_parquet_is_refused():
    with pytest.raises(InputError, match="not a Parquet table"):
        read_scores(HEADER.encode(), "scores.parquet")


def test_flipping_undoes_negation_and_leaves_the_floor(good):
    flipped = flip(good)
    assert ScoreIndex(flipped).roc.looks_inverted
    assert np.array_equal(flipped["score"] == FLOOR_SCORE, good["score"] == FLOOR_SCORE)
    pd.testing.assert_frame_equal(flip(flipped), good)


NAMELESS = {
    "label,score": (
        {"mine.csv": "Label;Score\ngenuine;2,5\nimpostor;1\n1;0,5\n0;-1\n"},
        "Label, Score",
    ),
    "bob": ({"mine": "1 2.5\n-1 1\n1 0.5\n-1 -1\n"}, "bob's two columns"),
    "pyeer": ({"exp_true.txt": "2.5\n0.5\n", "exp_false.txt": "1\n-1\n"}, "PyEER's two files"),
    "pyeer-wide": (
        {"Impostors.txt": "a b 1\na c -1\n", "Genuine.txt": "a a 2.5\nb b 0.5\n"},
        "PyEER",
    ),
    "pyeer-trailing": ({"genuine.csv": "2.5,\n0.5,\n", "impostor.csv": "1.00;\n-1;\n"}, "PyEER"),
    "pyeer-commas": (
        {"genuine.csv": "score\n2,5\n0,5\n", "impostor.csv": "score\n1,0\n-1\n"},
        "PyEER",
    ),
}


@pytest.mark.parametrize(("files", "format"), NAMELESS.values(), ids=NAMELESS)
def test_scores_without_names_open_and_say_how(files, format, tmp_path):
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    for name in files:
        table = read_scores(tmp_path / name)
        roc = ScoreIndex(table).roc
        assert (roc.genuine.tolist(), roc.impostor.tolist()) == ([0.5, 2.5], [-1, 1])
        assert format in table.attrs["format"] and "as independent" in table.attrs["notes"][0]


def test_without_names_the_intervals_are_binomial():
    rng = np.random.default_rng(0)
    scores = np.r_[rng.normal(2, 1, 300), rng.normal(0, 1, 2000)]
    table = pd.DataFrame({"kind": np.repeat(["genuine", "impostor"], [300, 2000]), "score": scores})
    rates, eer = Bootstrap(table).rates(1.0), Bootstrap(table).eer
    exact = stats.binomtest(int((scores[:300] < 1).sum()), 300).proportion_ci()
    assert rates.frr[1:] == pytest.approx(tuple(exact))
    assert eer.low < stats.norm.cdf(-1) < eer.high < eer.low + 0.06
    assert "as independent" in summarise(table)["warning"].item()


def test_half_a_pair_asks_for_the_other_and_follows_no_link(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "genuine.txt").write_text("1\n2\n")
    (tmp_path / "secret").write_text("0\n")
    (tmp_path / "in" / "impostor.txt").symlink_to(tmp_path / "secret")
    with pytest.raises(InputError, match="needs its partner"):
        read_scores(tmp_path / "in" / "genuine.txt")


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (["false.txt"], "needs its partner"),
        (["impostor_b.txt"], "needs its partner"),
        (["impostor_\u03b2.txt"], "needs its partner"),
        (["impostor.txt", "imp.txt"], "could pair with imp.txt or impostor.txt"),
    ],
)
def test_a_half_is_never_paired_with_what_may_be_another_systems(other, cause):
    with pytest.raises(InputError, match=cause):
        read_scores(b"1\n2\n", "genuine.txt", beside=dict.fromkeys(other, b"0\n"))


def test_the_first_score_of_a_half_is_never_taken_for_a_heading():
    beside = {"impostor.txt": b"0\n"}
    table = read_scores(b"n/a\n1\n", "genuine.txt", beside=beside)
    assert table["score"].tolist() == [FLOOR_SCORE, 1, 0]
    with pytest.raises(InputError, match="line 1: the score is infinite"):
        read_scores(b"inf\n1\n", "genuine.txt", beside=beside)


def test_two_pairs_in_one_folder_keep_apart(tmp_path):
    for name, score in {"genuine": 1, "impostor": 2, "true": 3, "false": 4}.items():
        (tmp_path / f"{name}.txt").write_text(f"{score}\n")
    assert read_scores(tmp_path / "genuine.txt")["score"].tolist() == [1, 2]
    assert read_scores(tmp_path / "false.txt")["score"].tolist() == [3, 4]


def test_an_accent_typed_in_two_ways_is_one_person():
    table = read_scores(
        "Zoe\u0308,Zo\u00eb,2\nZo\u00eb,Al,0\nZoe\u0308,Al,1\n".encode(), "mine.csv"
    )
    assert (
        list(table["kind"] == "genuine") == [True, False, False] and table["claimed"].nunique() == 1
    )


def test_a_workbook_is_called_one():
    with pytest.raises(InputError, match="is a workbook"):
        read_scores(b"PK\3\4\xff", "Scores.XLSX")


def test_a_file_past_the_limit_is_refused_before_it_is_parsed():
    with pytest.raises(InputError, match="over 100 scores"):
        read_scores(b"a,a,1\n" * 2000 + b'"broken', "mine.csv", max_rows=100)


@pytest.mark.parametrize(
    ("name", "eer"),
    [
        ("genuine.txt", 16.67),
        ("impostor.txt", 16.67),
        ("label-score.csv", 16.67),
        ("bob-two-columns.txt", 0),
        ("weak-distances.csv", 43.37),
    ],
)
def test_files_as_people_save_them(real_data, name, eer):
    scores = read_scores(real_data / "as-saved" / "scores" / name)
    assert round(100 * summarise(scores)["eer"].item(), 2) == eer


def test_a_first_score_of_none_and_one_wild_score(real_data):
    folder = real_data / "as-saved" / "scores"
    scores = read_scores(folder / "bob-first-score-none")
    assert list(scores["score"] == FLOOR_SCORE) == [True] + 9 * [False]
    low, high = score_range(ScoreIndex(read_scores(folder / "one-outlier.csv")).roc)
    assert -15 < low < high < 15
