"""Tables as people and spreadsheets save them."""

import numpy as np
import pytest

from radialis import ProblemError
from radialis.cli import main
from radialis.tables import read_table


@pytest.fixture
def table(tmp_path):
    def read(content):
        path = tmp_path / "data.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path).headed_by(["x", "T"])

    return read


@pytest.mark.parametrize(
    "text",
    [
        "x,T\n0.5,-1.25\n2,3e2\n",
        "\ufeffx,T\r\n0.5,-1.25\r\n2,3e2",
        "x,T\r0.5,-1.25\r2,300\r",
        "x;T\n0,5;-1,25\n2;3,0E+02\n",
        "x;T\n0.5;-1.25\n2;300\n",
        "x\tT\n0,5\t\N{MINUS SIGN}1,25\n2\t300\n",
        '"x","T"\n"0,5","-1,25"\n"2","300"\n',
        "  x     T\n  0.5  -1.25\n  2    300\n",
        " X , t \n 0.5 , -1.25 \n 2 , 300\n",
        "Run 7, March\n\nx,T\n0.5,-1.25\n\n,\n2,300\n\n",
        "sep=;\nProbe;7\nx;T\n0,5;-1,25\n2;300\n",
        "x,T,\n0.5,-1.25,\n2,300,\n",
        'site,T,note,x\nA,-1.25,"wet, cold;\nwindy",0.5\nB,300,,2\n',
        "x,T\n[m],[K]\n0.5,-1.25\n2,300\n",
        "T,x\ndegC,m\n-1.25,0.5\n300,2\n",
        "Operator,Ann\nx,T\n0.5,-1.25\n2,300\n",
    ],
)
def test_the_same_table_however_it_is_saved(table, text):
    read = table(text)
    assert read.column("x").tolist() == [0.5, 2]
    assert read.column("T").tolist() == [-1.25, 300]
    assert sorted(name.lower() for name in read.numeric_names()) == ["t", "x"]


def test_empty_cells_and_line_numbers(table):
    read = table("Title\nx,T\nNA,NA\n1,\n\n2,n/a\n3,4\n")
    assert np.array_equal(read.column("T"), [np.nan, np.nan, 4], equal_nan=True)
    assert read.lines.tolist() == [4, 6, 7]


def test_letter_case_tells_apart_names_that_differ_by_nothing_else(table):
    read = table("t,T\n1,2\n")
    assert (read.column("t")[0], read.column("T")[0]) == (1, 2)


def test_another_number_settles_a_doubtful_mark(table):
    assert table("x;T\n0,5;1,234\n").column("T")[0] == 1.234


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no rows of numbers"),
        ("x,T\n", "no rows of numbers"),
        ("1,2\n3,4\n", "line 1 holds numbers.*column names"),
        ("1,2\nbad,row\n3,4\n", "line 1 holds numbers"),
        ("x,T\n1,2\n\n3,4 K\n", "line 4, column 'T': '4 K' is not a number"),
        ("x,T\n1,2\nx,T\n3,4\n", "line 3, column 'T'"),
        ("x,T\n1,1e999\n", "too large"),
        ("x,T\n1,2\n0,5,3\n", "line 3 has 3 cells.*line 1 has 2"),
        ("x,y,T\n1,2,3\n1,2\n4,5,6\n", "line 3 has 2 cells"),
        ("x;T\n1;1,234\n", "line 2.*'1,234' may be a decimal mark or a thousands separator"),
        ("x;T\n0,5;1.234\n", "'1.234' has '.'.*'0,5' on line 2"),
        ("x,T,T\n1,2,3\n", "columns 2 and 3 are both called 'T'"),
        ("x,u\n1,2\n", "unknown column 'T'.*u, x"),
        ("site,T\nA,2\nB,3\nTotal,5\n", "line 4 is marked 'Total'"),
        ("x,T °C\n1,2\n".encode("cp1252"), "not UTF-8"),
    ],
)
def test_what_cannot_be_read_is_named(table, content, cause):
    with pytest.raises(ProblemError, match=f"data.csv: .*{cause}"):
        table(content).column("T")


def test_a_fit_does_not_replace_its_table(tmp_path, capsys):
    (path := tmp_path / "data.csv").write_text(text := "x,T\n" + "".join(f"{k},{k * k}\n" for k in range(20)))
    assert main(["fit", str(path), "--out", str(path)]) == 2
    assert path.read_text() == text and "choose another name" in capsys.readouterr().err
