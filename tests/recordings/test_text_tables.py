import numpy as np
import pytest

from eegauth_lib import InputError
from eegauth_lib._utils.text_tables import read_text_table


def read(text):
    return read_text_table(
        text if isinstance(text, bytes) else text.encode(),
        is_header=lambda cells: "name" in cells,
        numeric=lambda column: column in ("score", 1),
    )


@pytest.mark.parametrize(
    "text",
    [
        "name,score\n007,1.5\nNA,-2\n",
        "\ufeffname;score\r\n007;1,5\r\nNA;-2\r\n",
        "name\tscore\r007\t1.5\rNA\t−2",
        "name   score\n007  1.5\n  NA -2\n",
        'A title,,\n\nname,score,\n"007", 1.5,\n,,\n NA ,-2,\n\n',
        "# name score\n007 1.5\nNA -2\n",
        "name,score,notes\n007,1.5,a;b\nNA,-2,c;d\n",
        "sep=;\nname;score\n007;1,500\nNA;-2\n",
    ],
)
def test_a_table_reads_alike_however_it_was_saved(text):
    table = read(text)
    assert table.frame["name"].tolist() == ["007", "NA"]
    assert table.numbers("score").tolist() == [1.5, -2]


@pytest.mark.parametrize("text", ['name,score\na,"-1,234.5"\n', "name;score\na;-1.234,5\n"])
def test_thousands_may_be_marked_beside_decimals(text):
    assert read(text).numbers("score").tolist() == [-1234.5]


def test_a_table_without_a_header_starts_below_its_comments():
    table = read("# two columns, no header\na,1\nb,\nc,3\n")
    assert not table.has_header
    assert table.frame.index.tolist() == [2, 3, 4]
    np.testing.assert_array_equal(table.numbers(1), [1, np.nan, 3])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("name,score\né,1\n".encode("cp1252"), "UTF-8"),
        ("name,score\na,1\n".encode("utf-16"), "UTF-8"),
        ("name,score\na,1\n\nb,high\n", "line 4: 'high'"),
        ('name,score\na,"1,234"\n', "line 2.*decimals or thousands"),
        ("name;score\na;48.828\nb;39,062\n", "line 3.*decimals or thousands"),
        ("name,score\na,1\nb,1,5\nc,2\n", "line 3: more cells"),
        ("name,score\n" + "a,1\n" * 200 + "b,1,5\n", "line 202"),
    ],
    ids=[
        "empty",
        "cp1252",
        "utf-16",
        "word",
        "ambiguous",
        "both marks",
        "long row",
        "late long row",
    ],
)
def test_a_faulty_table_is_refused_with_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        read(text).numbers("score")
