"""`radialis solve`, and the way that it shows numbers."""

import json
import math
import subprocess
import sys
from decimal import Decimal
from random import Random

import pytest

from radialis.cli import main
from radialis.output.text import right_digits

ROD = """title = "Cooling fin"
domain = "interval(0, 1)"
equations = "diff(u, x, 2) = m^2*u"
define = { m = 1 }
boundary = { left = "u = 1", right = "dn(u) = 0" }
report = { tip = "at(u, 1)" }
"""


@pytest.fixture
def rod(tmp_path):
    (path := tmp_path / "rod.toml").write_text(ROD)
    return str(path)


def test_json_follows_tol_and_set(rod, capsys):
    assert main(["solve", rod, "--json", "--tol", "1e-10", "--set", "m = 1/2 + 1"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["report"] == {"tip": pytest.approx(1 / math.cosh(1.5), rel=1e-10)}
    assert result["error"] == result["errors"]["u"] <= 1e-10


def test_set_replaces_a_value_before_it_is_checked(rod, capsys, tmp_path):
    (tmp_path / "rod.toml").write_text(ROD.replace("m = 1", "m = 'to be set'"))
    assert main(["solve", rod, "--json", "--set", "m=2"]) == 0
    assert json.loads(capsys.readouterr().out)["report"]["tip"] == pytest.approx(1 / math.cosh(2))


def is_right(shown, exact):
    """Within one unit of the last digit."""
    return abs(Decimal(shown) - Decimal(exact)) <= Decimal(10) ** Decimal(shown).as_tuple().exponent


def test_the_table_has_right_digits_and_a_picture_is_saved(rod, capsys, tmp_path):
    assert main(["solve", rod, "--plot", str(tmp_path / "rod.PNG")]) == 0
    lines = capsys.readouterr().out.splitlines()
    name, shown, _ = lines[-1].split()
    assert (lines[0], name) == ("Cooling fin", "tip")
    assert len(shown) >= 7 and is_right(shown, 1 / math.cosh(1))
    assert (tmp_path / "rod.PNG").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--tol", "2"], "below 1"),
        (["--tol", "nan"], "below 1"),
        (["--tol", "small"], "--tol"),
        (["--set", "m"], "NAME=VALUE"),
        (["--set", "M=2"], "did you mean 'm'"),
        (["--set", "m=1,5"], "decimal"),
        (["--plot", "rod.txt"], "must end in"),
        (["--plot", "absent/rod.png"], "does not exist"),
    ],
)
def test_mistakes_give_status_2(rod, capsys, options, cause):
    assert main(["solve", rod, "--json", *options]) == 2
    printed = capsys.readouterr()
    assert cause in printed.err and cause in json.loads(printed.out)["message"]


def test_a_picture_that_cannot_be_saved_leaves_one_json_object(rod, capsys, tmp_path):
    (picture := tmp_path / "rod.png").symlink_to(tmp_path / "absent" / "rod.png")
    assert main(["solve", rod, "--json", "--plot", str(picture)]) == 2
    assert "rod.png" in json.loads(capsys.readouterr().out)["message"]


def test_an_unmet_tolerance_gives_status_3(rod, capsys):
    assert main(["solve", rod, "--json", "--tol", "1e-30"]) == 3
    assert rod in json.loads(capsys.readouterr().out)["message"]


def test_a_narrow_terminal_encoding_gives_no_traceback(rod, tmp_path, monkeypatch):
    (tmp_path / "rod.toml").write_text(ROD.replace("Cooling", "λ"), encoding="utf-8")
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    run = subprocess.run([sys.executable, "-m", "radialis.cli", "solve", rod], capture_output=True, text=True)
    assert (run.returncode, run.stderr, run.stdout.splitlines()[0]) == (0, "", "\\u03bb fin")


@pytest.mark.parametrize(
    ("value", "error", "shown"),
    [
        (18.253756, 1e-6, "18.2538"),
        (0.99999999, 1e-5, "1.0000"),
        (-123456.0, 1e-3, "-1.23e+05"),
        (1.5e-9, 1e-3, "1.50e-09"),
        (2.0, 0.0, "2.00000000000"),
        (0.0, 0.0, "0"),
        (1.23456 - 0.5j, 1e-4, "1.235-0.500j"),
        (1e-9 + 2j, 1e-4, "0+2.000j"),
    ],
)
def test_right_digits(value, error, shown):
    assert right_digits(value, error) == shown


def test_every_digit_shown_is_right():
    random = Random(0)
    for _ in range(2000):
        exact, error = random.uniform(-1, 1) * 10 ** random.randint(-20, 20), 10 ** random.uniform(-14, -2)
        assert is_right(right_digits(exact * (1 + random.uniform(-0.9, 0.9) * error), error), exact)


def test_neighbourhoods_that_are_left_out_are_named(rod, capsys, tmp_path):
    assert main(["solve", rod, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["left_out"] == []
    well = 'domain = "rectangle((-1, -1), (1, 1))"\nequations = "laplace(u) = delta(-0.5, 0)"\nboundary.all = "u = 0"'
    (path := tmp_path / "well.toml").write_text(well)
    assert main(["solve", str(path), "--json"]) == 0
    (place,) = json.loads(capsys.readouterr().out)["left_out"]
    assert (place["field"], place["point"]) == ("u", [-0.5, 0]) and 0 < place["radius"] < 0.05
    assert main(["solve", str(path)]) == 0
    assert (
        f"u may be infinite at (-0.5, 0). Its error leaves out a radius of {place['radius']:.2g}"
        in capsys.readouterr().out
    )
