"""`radialis train`, `fit` and `reproduce`."""

import json
import subprocess
import sys

import numpy as np
import pytest

from radialis.cli import main
from radialis.tables import read_table

ROD = """
domain = "interval(0, 1)"
equations = "diff(u, x, 2) = -exp(x)"
[boundary]
all = "{}"
[report]
slope = "at(diff(u, x), 0.5)"
"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rod.toml").write_text(ROD.format("u = -exp(x)"))
    (tmp_path / "floating.toml").write_text(ROD.format("dn(u) = -dn(exp(x))"))
    rows = [f"P{k};{x};{y};{x * x + y}" for k, (x, y) in enumerate(np.random.default_rng(0).random((120, 2)))]
    (tmp_path / "data.csv").write_text("\n".join(["Survey", "site;X;y;T", *rows, "Q;1;;2"]).replace(".", ","))

    def call(line):
        return main(line.split()), *capsys.readouterr()

    return call


def test_train_prints_the_report_with_measured_errors(run, tmp_path):
    status, out, _ = run("train rod.toml --neurons 10 --weights cg --shapes rprop --cycles 30 --json --plot u.png")
    found = json.loads(out)
    assert (status, found["cycles"], found["status"]) == (0, 30, "capped")
    assert found["errors"]["slope"] == pytest.approx(abs(found["report"]["slope"] / np.exp(0.5) + 1), rel=1e-2)
    assert found["error"] < 0.01
    assert (tmp_path / "u.png").stat().st_size > 1000


def test_train_a_perceptron(run):
    status, out, _ = run("train rod.toml --network perceptron --hidden 4 3 --stop 1e-4 1e-6 --no-resample")
    assert status == 0
    assert "Trained 7 neurons" in out
    assert "both residual norms are small" in out
    assert "-1.648" in out or "-1.649" in out


def test_train_says_when_no_error_is_known(run):
    status, out, _ = run("train floating.toml --neurons 10 --cycles 20")
    assert status == 0
    assert "No error is known" in out
    assert "slope = -1.6487" in out
    assert json.loads(run("train floating.toml --neurons 10 --cycles 2 --json")[1])["error"] is None


def test_fit_reads_a_table_and_writes_slopes(run, tmp_path):
    status, out, _ = run("fit data.csv --out fit.csv --plot fit.png")
    assert status == 0
    assert "Fitted T over X, y at 120 points" in out
    assert "line 123" in out
    written = read_table(tmp_path / "fit.csv")
    assert written.column("d(fit)/d(X)") == pytest.approx(2 * written.column("x"), abs=1e-2)
    assert (tmp_path / "fit.png").stat().st_size > 1000


def test_fit_takes_the_columns_that_it_is_told(run):
    found = json.loads(run("fit data.csv --value y --coordinates x t --json")[1])
    assert (found["value"], found["coordinates"], found["skipped_lines"]) == ("y", ["X", "T"], [123])
    assert found["error"] < 1e-2


def test_reproduce_sets_our_figures_beside_the_published_ones(run, tmp_path):
    status, out, _ = run("reproduce --seeds 1 --cycles 8 --json --plot")
    found = json.loads(out)
    ours = found["methods"]
    assert (status, found["published"]["error"]) == (0, 5e-4)
    assert list(ours) == ["gd", "steepest", "cg-fr", "cg-pr", "cg", "qr + lm"]
    assert (ours["cg"]["reached"], ours["cg"]["ratio"]) == (1, 1)
    assert ours["qr + lm"]["error"] < ours["cg"]["error"] < ours["gd"]["error"]
    assert (tmp_path / "reproduction.png").stat().st_size > 1000
    assert "published     5.0e-04    3.0e-05" in run("reproduce --seeds 1 --cycles 1")[1]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train rod.toml --weights adam", "the known ones are gd, steepest"),
        ("train rod.toml --hidden 5", "network='perceptron'"),
        ("fit nothing.csv", "nothing.csv: the file cannot be read"),
        ("fit data.csv --value site", "line 3, column 'site': 'P0' is not a number"),
        ("fit data.csv --value x --coordinates X", "other columns for its coordinates"),
        ("fit data.csv --cycles 1 --out missing/fit.csv", "folder does not exist"),
        ("reproduce --seeds 0", "--seeds"),
    ],
)
def test_bad_input_gets_a_message_and_status_2(run, line, cause):
    status, _, err = run(line)
    assert status == 2
    assert cause in err


def test_the_optimisers_are_reached_from_the_package_and_loaded_late():
    code = "import sys, radialis.cli; assert 'numpy' not in sys.modules; print(radialis.optimize.rprop(abs, 1.0, 1))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "0.9"
