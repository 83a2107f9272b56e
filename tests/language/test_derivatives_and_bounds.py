"""Derivatives against SymPy, and interval bounds against samples, on seeded random formulas."""

from random import Random

import numpy as np
import pytest
import sympy
from formula_tools import build, value_of

from radialis.language.compiler import Program
from radialis.language.features import Lookout
from radialis.language.graph import ordered
from radialis.language.intervals import Bounds

SMOOTH = [
    *(f"{name}({{0}})" for name in ("sin", "cos", "atan", "tanh", "erf", "erfc")),
    *(f"{name}(sin({{0}})/2)" for name in ("tan", "asin", "acos", "sinh", "cosh", "exp")),
    *(f"{name}(2 + cos({{0}}))" for name in ("log", "log10", "sqrt", "expint")),
    *(f"bessel{kind}({order}, 2 + cos({{0}}))" for kind, order in zip("jyik", (0, 1, 2, 0.5), strict=True)),
    *("({0} + {1})", "({0} - {1})", "({0}*{1})", "({0}/(2 + sin({1})))", "(-{0})", "({0})**3") * 2,
    *("(2 + sin({0}))**({1})", "atan2({0}, 2 + cos({1}))"),
]
ROUGH = [
    *(f"{name}({{0}})" for name in ("abs", "sign", "tan", "asin", "acos", "log", "sqrt", "cosh", "expint", "real")),
    *(f"bessel{kind}({order}, {{0}})" for kind in "jyik" for order in (0, 1, -2, 1.5, -0.5)),
    *(f"({{0}})**{power}" for power in (2, -1, -2, 0.5, -1.5)),
    *("min({0}, {1})", "max({0}, {1})", "({0}/{1})", "({0})**({1})", "atan2({0}, {1})", "abs({0} + 1j*{1})"),
    *("where({0} < {1}, {0}, 2)", "where(x > 0 and not y >= {0} or x < -1, {1}, y)", "besseli({0}, {1})"),
]


def random_formula(random, forms, depth):
    if not depth:
        return random.choice(["x", "y", "(x*y)", "(2*x - y/3 + 0.5)"])
    return random.choice(forms).format(*(random_formula(random, forms, depth - 1) for _ in range(2)))


@pytest.mark.parametrize("seed", range(len(SMOOTH)))
def test_derivatives_agree_with_sympy(seed):
    random, (x, y) = Random(seed), sympy.symbols("x y")
    text = SMOOTH[seed].format(*(random_formula(random, SMOOTH, 1) for _ in range(2)))
    exact = sympy.sympify(text, {"expint": sympy.E1, "log10": lambda a: sympy.log(a, 10)})
    for axes in ((x,), (x, y)):
        expected = complex(exact.diff(*axes).subs({x: 0.3, y: 0.7}).evalf())
        assert value_of(f"diff({text}, {', '.join(map(str, axes))})") == pytest.approx(expected, rel=1e-10, abs=1e-13)


def boxes(generator, angle, count, half):
    """Axes, then centres, half-widths and sample points."""
    axes = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    centres, halves = generator.uniform(-2, 2, (2, count)), half * generator.uniform(0, 1, (2, count)) ** 3
    offsets = halves[..., None] * generator.uniform(-1, 1, (2, count, 50))
    return axes, centres, halves, centres[..., None] + np.tensordot(axes, offsets, 1)


@pytest.mark.parametrize("angle", [0, 0.6])
def test_bounds_enclose_samples(angle):
    random, forms = Random(angle), SMOOTH + ROUGH
    axes, centres, halves, points = boxes(np.random.default_rng(0), angle, 30, 2)
    for form in forms * 4:
        text = form.format(*(random_formula(random, forms, random.randrange(3)) for _ in range(2)))
        formula = build(text)
        steps = np.broadcast_arrays(points[0], *Program(ordered([formula]))(points))
        low, high = Bounds([formula], axes)(centres, halves)[0]
        values = np.where(np.isfinite(steps).all(axis=0), steps[-1].real, np.nan).T  # bounds hold where it is defined
        rounding = 1e-9 * (1 + np.abs(values))
        assert not ((values + rounding < low) | (values - rounding > high)).any(), text


def test_a_thin_box_along_a_turned_layer_has_tight_bounds():
    axes = np.array([[0.6, -0.8], [0.8, 0.6]])
    low, high = Bounds([build("tanh(0.6*y - 0.8*x)")], axes)(np.zeros((2, 1)), np.array([[10], [1e-3]]))[0]
    np.testing.assert_allclose([low[0], high[0]], np.tanh([-1e-3, 1e-3]))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("exp(-1e8*((x - 0.31)^2 + (y - 0.27)^2))", [True, True]),
        ("1 + exp(-((x - 0.31)/1e-4)^2)", [True, False]),
        ("1j*exp(-((x - 0.31)/1e-4)^2)", [True, False]),
        ("exp(1j*y - ((x - 0.31)/1e-4)^2)", [True, False]),
        ("1/(1e-8 + (y - 0.27)^2)", [False, True]),
        ("1/cosh(1e4*(x - 0.31))^2", [True, False]),
        ("tanh(1e4*(x - 0.31)) - tanh(1e4*(x - 0.311))", [True, False]),
        ("where(abs(x - 0.31) < 1e-4, 1, 0)", [True, False]),
        ("max(0, 1e-4 - abs(y - 0.27))", [False, True]),
        ("sign(x - 0.31) - sign(x - 0.311)", [True, False]),
        ("sin(pi*x/0.62)^100000", [True, False]),
        ("exp(x*y) + 1/(2 + x) + tanh(y)", [False, False]),
    ],
)
def test_lookout_finds_what_samples_miss(text, expected):
    points = np.reshape(np.meshgrid(*[np.linspace(0.05, 0.95, 10)] * 2), (2, 1, -1))
    half = np.full((2, 1), 0.5)
    assert Lookout([build(text)], np.eye(2), (half, half)).missed(half, half, points)[:, 0].tolist() == expected
