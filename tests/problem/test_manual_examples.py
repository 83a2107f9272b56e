"""The examples in the manual work as printed."""

import math
import re
import tomllib
from pathlib import Path

import numpy as np
import pytest

import radialis

DOCS = Path(__file__).parents[2] / "docs"


def first_block(page, language):
    return re.search(f"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)[1]


def test_the_fin_loses_the_heat_that_its_pipe_gives():
    solution = radialis.solve(radialis.Problem(**tomllib.loads(first_block("format.md", "toml"))))
    assert solution.report["loss"] == pytest.approx(solution.compute("integral(h*(T - 20), rest)")[0], rel=2e-6)


def test_the_python_example():
    names = {}
    exec(first_block("usage.md", "python"), names)
    found = [names["centre"], names["flux"], names["doubled"].report["centre"]]
    assert found == pytest.approx([1, -4 * math.pi, 2])
    np.testing.assert_allclose(names["slopes"], [[-1, 0], [0, -0.5]], atol=1e-7)


def test_the_example_in_time():
    names = {}
    exec(first_block("time.md", "python"), names)
    assert [names["half_life"], names["loss"]] == pytest.approx([math.log(2), 2 - 2 * math.exp(-2)])
    np.testing.assert_allclose(names["course"], np.outer(np.exp([0, -1, -2]), np.sin([0.5, 1.5])), atol=1e-6)


def test_the_example_of_modes():
    names = {}
    exec(first_block("modes.md", "python"), names)
    assert [*names["frequencies"], names["third"]] == pytest.approx([1, 2, 3, 3])
    np.testing.assert_allclose(abs(names["shape"]), math.sqrt(2) * np.sin([1, 3]), atol=1e-6)


def test_the_readme_example(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "README.md").read_text(encoding="utf-8")
    problem, program = (page.split(f"```{language}")[1].split("```")[0] for language in ("toml", "python"))
    (tmp_path / "plate.toml").write_text(problem)
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(program, names)
    assert names["solution"].report["T_edge"] == pytest.approx(18.2537565, abs=2e-7)  # NAFEMS T4, from its series
    assert names["flux"].shape == (1, 2)


def test_the_examples_of_problems_in_python():
    names = {}
    for block in re.findall("```python\n(.*?)```", (DOCS / "python.md").read_text(encoding="utf-8"), re.DOTALL):
        exec(block, names)
    exact = radialis.solve(names["bar"].with_values(T="100*exp(-x)*cos(y)"), 1e-7)
    assert names["stress"].report["shift"] == pytest.approx(exact.report["shift"], rel=1e-5)
    assert tomllib.loads(names["text"])["define"]["wall"] == "100*x"


def test_the_example_of_a_sweep(monkeypatch):
    monkeypatch.chdir(DOCS.parent)
    names = {}
    exec(first_block("sweeps.md", "python"), names)
    assert names["losses"][0] < names["losses"][1] == radialis.solve(names["problem"]).report["to_vents"]
