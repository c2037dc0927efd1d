import numpy as np
import pandas as pd
import pytest

from eegauth_lib import InputError
from eegauth_lib.constants import FLOOR_SCORE
from eegauth_lib.evaluation import ScoreIndex
from eegauth_lib.evaluation.score_files import MAX_PEOPLE, flip, read_scores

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
