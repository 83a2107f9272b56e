"""The code in the manual works as printed."""

import json
import math
import re
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot
from pages import PAGES, ROOT, blocks, commands, text_of

import radialis
from radialis.cli import build_parser, main

SAVED_AS = {"README.md": "plate.toml", "tutorial.md": "floor.toml", "flows.md": "rod.toml"}


@pytest.fixture(autouse=True)
def beside_the_examples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    for page, name in SAVED_AS.items():
        Path(name).write_text(blocks(page, "toml")[0], "utf-8")
    yield
    pyplot.close("all")


def run(page):
    names = {}
    for block in blocks(page, "python"):
        exec(block, names)
    return names


def readme(solution, flux, **_):
    assert solution.report["T_edge"] == pytest.approx(18.2537565, abs=2e-7)  # NAFEMS T4, from its series
    assert flux.shape == (1, 2)


def tutorial(solution, surface, average, power, water, **_):
    assert solution.report["power"] == pytest.approx(11 * (average - 20), rel=2e-4)
    assert water == pytest.approx(20 + 15 * 7 / (solution.report["warmest"] - 20), rel=2e-4)  # it is linear
    stated = re.findall(r"\d+\.\d+", " ".join(re.findall("#.*", "".join(blocks("tutorial.md", "python")))))
    assert [*surface, average, power, water] == pytest.approx(list(map(float, stated)), abs=0.012)


def python(centre, flux, doubled, slopes, solution, **_):
    assert [centre, flux, doubled.report["centre"], solution.report["centre"]] == pytest.approx([1, -4 * math.pi, 2, 1])
    np.testing.assert_allclose(slopes, [[-1, 0], [0, -0.5]], atol=1e-7)


def objects(bar, stress, text, **_):
    exact = radialis.solve(bar.with_values(T="100*exp(-x)*cos(y)"), 1e-7)
    assert stress.report["shift"] == pytest.approx(exact.report["shift"], rel=1e-5)
    assert tomllib.loads(text)["define"]["wall"] == "100*x"


def time(half_life, loss, course, **_):
    assert [half_life, loss] == pytest.approx([math.log(2), 2 - 2 * math.exp(-2)])
    np.testing.assert_allclose(course, np.outer(np.exp([0, -1, -2]), np.sin([0.5, 1.5])), atol=1e-6)


def modes(frequencies, third, shape, **_):
    assert [*frequencies, third] == pytest.approx([1, 2, 3, 3])
    np.testing.assert_allclose(abs(shape), math.sqrt(2) * np.sin([1, 3]), atol=1e-6)


def sweeps(losses, problem, **_):
    assert losses[0] < losses[1] == radialis.solve(problem).report["to_vents"]


def flows(balance, **_):
    found = [balance.outflows["left"].value, balance.source.value, balance.imbalance.value]
    assert found == pytest.approx([1, 3, 0], abs=1e-9)


def results(names, left, **_):
    assert "hole" in names and left.collections and "Flywheel" in Path("stress.html").read_text("utf-8")


CHECKS = {own.__name__: own for own in (readme, tutorial, python, objects, time, modes, sweeps, flows, results)}
RUN_ELSEWHERE = ("saving.md", "training.md")  # beside the other tests of their subjects


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python") and page not in RUN_ELSEWHERE])
def test_the_python_on_a_page(page):
    CHECKS[page.removesuffix(".md").lower()](**run(page))


def test_the_fin_loses_the_heat_that_its_pipe_gives():
    solution = radialis.solve(radialis.Problem(**tomllib.loads(blocks("format.md", "toml")[0])))
    assert solution.report["loss"] == pytest.approx(solution.compute("integral(h*(T - 20), rest)")[0], rel=2e-6)


def test_the_problem_in_six_dimensions():
    solution = radialis.solve(radialis.Problem(**tomllib.loads(blocks("dimensions.md", "toml")[0])))
    assert list(solution.report.values()) == pytest.approx([0.5, 1 - math.tanh(0.5)], rel=1e-3)


def test_the_commands_of_the_tutorial_and_their_table(capsys):
    assert [main(arguments) for arguments in commands("tutorial.md")] == [0] * 4
    assert Path("pitches.csv").read_text().count(",ok,") == 3 and Path("parts.png").exists()
    capsys.readouterr()
    main(["solve", "floor.toml", "--json"])
    stated = {name: float(value) for name, value in re.findall(r"(\w+) +(\d\S+) ", blocks("tutorial.md", "text")[0])}
    assert json.loads(capsys.readouterr().out)["report"] == pytest.approx(stated, rel=2e-4)


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)])
def test_each_command_is_understood(page):
    """tests/cli solves the examples."""
    for arguments in commands(page):
        problem = getattr(build_parser().parse_args(arguments), "problem", "")
        assert not problem.startswith("examples/") or Path(problem).exists()


def test_each_option_and_public_name_is_in_the_manual():
    manual = "".join(map(text_of, PAGES))
    for command in ("new", "check", "solve", "sweep"):
        usage = build_parser()._subparsers._group_actions[0].choices[command].format_usage()
        assert [option for option in re.findall(r"--[\w-]+", usage) if option not in manual] == []
    assert [name for name in radialis.__all__ if name not in text_of("python.md")] == []
