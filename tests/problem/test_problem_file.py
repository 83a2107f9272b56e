"""Problem files as editors save them."""

import itertools

import pytest

from radialis import ProblemError, load_problem

TEXT = '''title = "Wärme"
domain = "rod"
shapes.rod = "interval(0, ℓ)"
equations = """-diff(u, x, 2)
               = 1"""
[define]
"ℓ" = 2
[boundary]
rod.left = "u = 0"
"rod.right" = ["dn(u) = 0"]
'''


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_line_ends_and_byte_order_marks(tmp_path, encoding, newline):
    (path := tmp_path / "rod.toml").write_text(TEXT, encoding=encoding, newline=newline)
    problem = load_problem(path)
    assert (problem.title, problem.domain.pieces[0].high) == ("Wärme", (2,))
    assert [entry.key for entry in problem.conditions] == ["rod.left", "rod.right"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (TEXT.encode("utf-16"), ["not UTF-8"]),
        (b"", ["'domain' is missing"]),
        (b"[define]\nk = 1/3\n", ["line 2", "k = 1/3", "quotes"]),
        (b"[boundary]\nleft, right = 'u = 0'", ["left, right = 'u = 0'", "quotes"]),
        ("[define]\nλ = 1".encode(), ["λ = 1", "names with letters beyond a-z"]),
        ("title = “Rod”".encode(), ["curly"]),
        ("tol\xa0= 1e-3".encode(), ["no-break space"]),
        ("define.k = −1".encode(), ["minus"]),
        (rb"""domain = "file('C:\Users\part.dxf')" """, ["backslash"]),
        (b"tol = 0.1\ntol = 0.2", ["twice"]),
        (b"tol = 0,1", ["with a point"]),
        (b"tol = .1", ["each side"]),
        (b"define.k = 52 W/mK", ["no unit"]),
        (b"// a rod", ["begins with #"]),
        (b"```toml", ["Delete this line"]),
        (b'domain = "disk(', ['domain = "disk(']),
        (b"tol = " + b"1" * 5000, ["not valid TOML"]),
        (b"tol = " + b"[" * 5000, ["nested too deeply"]),
        (b"#" * 5_000_001, ["limit"]),
    ],
    ids=itertools.count(),
)
def test_unreadable_files(tmp_path, content, words):
    (path := tmp_path / "bad.toml").write_bytes(content)
    with pytest.raises(ProblemError) as caught:
        load_problem(path)
    assert all(word in str(caught.value) for word in [str(path), *words]), caught.value


def test_missing_files_and_folders(tmp_path):
    for path in (tmp_path, tmp_path / "absent.toml"):
        with pytest.raises(ProblemError, match="cannot be read"):
            load_problem(path)


def test_paths_with_spaces_and_pasted_quotes(tmp_path):
    (folder := tmp_path / "Wärme (neu)").mkdir()
    (folder / "John's k #2.csv").write_text("x,k\n0,1\n2,5\n")
    (path := folder / "my rod.toml").write_text(TEXT + '[report]\nk = """table(“John\'s k #2.csv”, 1)"""', "utf-8")
    assert load_problem(path).reports["k"].value == pytest.approx(3)


def test_a_name_that_a_formula_would_read_as_a_power(tmp_path):
    (path := tmp_path / "rod.toml").write_text(TEXT.replace("[define]", '[define]\nk = 2\n"k²" = 5'), "utf-8")
    with pytest.raises(ProblemError, match="raised digit"):
        load_problem(path)
