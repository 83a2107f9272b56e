"""What the command prints and draws for problems in time and of modes."""

import json
import math

import numpy as np
import pytest

import radialis
from radialis.cli import main
from radialis.output.figures import picture

ROD = 'domain = "interval(0, pi)"\nboundary.all = "u = 0"\n'
COOLING = ROD + 'equations = "diff(u, t) = laplace(u)"\ntime = [0, 1]\ninitial.u = "sin(x)"\n'
STRING = ROD + 'equations = "-laplace(u) = w*u"\neigen = { value = "w", count = 5 }\n'
DAMPED = ROD + 'equations = "w^2*u + 1.2*w*u = laplace(u)"\neigen = { value = "w", count = 2 }\n'  # -0.6 -+ 0.8j
SQUARE = {"domain": "rectangle((0, 0), (pi, pi))", "boundary": {"all": "u = 0"}, "tol": 1e-4}


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (path := tmp_path / "problem.toml").write_text(text)
        return path

    return save


@pytest.fixture
def printed(saved, capsys):
    def run(text, *options):
        assert main(["solve", str(saved(text)), *options]) == 0
        return capsys.readouterr().out

    return run


def drawn(problem):
    return picture(radialis.solve(problem))


def curve(line):
    return line.get_xydata()[np.isfinite(line.get_xdata())].T


def test_eigenvalues_come_with_their_errors(printed):
    found = json.loads(printed(STRING, "--json"))
    for k, (value, error) in enumerate(zip(found["eigenvalues"], found["eigenvalue_errors"], strict=True), 1):
        assert abs(value / k**2 - 1) <= max(error, 1e-12) <= 1e-6
    rows = [line.split() for line in printed(STRING).splitlines() if "eigenvalue" in line]
    assert [(name, round(float(value), 4)) for name, value, _ in rows] == [
        (f"eigenvalue({k})", k**2) for k in range(1, 6)
    ]


def test_complex_eigenvalues(printed):
    exact = pytest.approx([-0.6 - 0.8j, -0.6 + 0.8j], rel=1e-5)
    assert [complex(**value) for value in json.loads(printed(DAMPED, "--json"))["eigenvalues"]] == exact
    assert [complex(line.split()[1]) for line in printed(DAMPED).splitlines() if "eigenvalue" in line] == exact


def test_steps_are_counted(printed):
    found, text = json.loads(printed(COOLING, "--json")), printed(COOLING)
    assert found["left_out_times"] == [] and "leave out" not in text
    assert found["steps"] > 1 and f"in {found['steps']} steps" in text


def test_times_that_are_left_out_are_named(printed):
    clash = "tol = 1e-3\n" + COOLING.replace("sin(x)", "1")
    (start, end), *_ = json.loads(printed(clash, "--json"))["left_out_times"]
    assert 0 == start < end <= 0.01
    assert f"leave out t = 0 to {end:.4g}" in printed(clash)


def test_curves_are_those_of_the_times_in_the_legend(saved):
    figure = drawn(radialis.load_problem(saved(COOLING)))
    labels = [text.get_text() for text in figure.axes[0].get_legend().texts]
    assert labels == ["t = 0", "t = 0.2", "t = 0.4", "t = 0.6", "t = 0.8", "t = 1"]
    for label, line in zip(labels, figure.axes[0].lines, strict=True):
        x, u = curve(line)
        np.testing.assert_allclose(u, math.exp(-float(label[4:])) * np.sin(x), atol=1e-5)


def test_snapshots_share_one_scale():
    keys = {"equations": "diff(u, t) = laplace(u)", "time": [0, 1], "initial": {"u": "sin(x)*sin(y)"}}
    *grid, _ = drawn(radialis.Problem(**SQUARE, **keys)).axes
    contours = [axes.collections[0] for axes in grid]
    assert len({tuple(own.levels) for own in contours}) == 1
    assert [own.zmax for own in contours] == pytest.approx(np.exp(-2 * np.linspace(0, 1, 6)), rel=1e-2)


def test_each_mode_is_drawn_under_its_eigenvalue(saved):
    figure = drawn(radialis.load_problem(saved(STRING)))
    assert len(figure.axes) == 5
    for k, axes in enumerate(figure.axes, 1):
        (x, u), (name, value) = curve(axes.lines[-1]), axes.get_title().split(" = ")
        assert (name, float(value)) == (f"{k}: w", k**2)
        np.testing.assert_allclose(abs(u), math.sqrt(2) * abs(np.sin(k * x)), atol=1e-4)


def test_complex_modes_of_a_real_problem_show_both_parts():
    keys = {"equations": "-laplace(u) + diff(u, x) = w*u", "eigen": {"value": "w", "count": 1, "near": "1 + 1j"}}
    real, imag = drawn(radialis.Problem(domain="interval(0, 2*pi)", periodic=[["left", "right"]], **keys)).axes
    assert (real.get_ylabel(), imag.get_ylabel()) == ("real(u)", "imag(u)")
    np.testing.assert_allclose(np.hypot(curve(real.lines[-1])[1], curve(imag.lines[-1])[1]), 1, atol=1e-4)


def test_only_the_first_modes_are_drawn_and_a_title_stays_text(tmp_path):
    keys = {"equations": "-laplace(u) = w*u", "eigen": {"value": "w", "count": 13}, "title": r"$\costs^$"}
    figure = drawn(radialis.Problem(**SQUARE, **keys))
    assert len(figure.axes) == 12 + 1
    figure.savefig(tmp_path / "modes.svg")
    assert keys["title"] in (tmp_path / "modes.svg").read_text()


@pytest.mark.parametrize(("text", "cause"), [(COOLING, "problems in time"), (STRING, "eigenvalues")])
def test_train_refuses_them(saved, capsys, text, cause):
    assert main(["train", str(saved(text))]) == 2
    assert f"does not cover {cause}" in capsys.readouterr().err
