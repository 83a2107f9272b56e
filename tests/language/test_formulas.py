"""The values of formulas, and the refusal of bad ones."""

import math
import weakref

import numpy as np
import pytest
import sympy
from formula_tools import build, value_of

from radialis import ProblemError
from radialis.language import graph
from radialis.language.calculus import is_linear
from radialis.language.compiler import Program

X, Y = 0.3, 0.7
A = np.array([[X, 2], [Y, 5]])
B = np.array([[X, 2, 1], [2, Y, -1], [1, -1, 4]])
TENSORS = {"A": "((x, 2), (y, 5))", "B": "((x, 2, 1), (2, y, -1), (1, -1, 4))", "v": "(x, y)", "w": [3, "x"]}


@pytest.mark.parametrize("name", "sin cos tan asin acos atan sinh cosh tanh exp log log10 sqrt erf erfc".split())  # noqa: SIM905
def test_elementary_functions(name):
    assert value_of(f"{name}(x)") == pytest.approx(getattr(math, name)(X), rel=1e-14)
    assert value_of(f"{name}(0.3)") == pytest.approx(getattr(math, name)(X), rel=1e-14)


@pytest.mark.parametrize("name", ["besselj", "bessely", "besseli", "besselk"])
@pytest.mark.parametrize("order", [0, 1, 2, 0.5, -1])
@pytest.mark.parametrize("factor", [1, 1 + 2j])
def test_bessel_functions(name, order, factor):
    expected = complex(getattr(sympy, name)(order, X * factor).evalf())
    assert value_of(f"{name}({order}, x*{factor})") == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1/3", 1 / 3),
        ("-x^2 + 2^3^2 - 2**-1", -(X**2) + 511.5),
        ("x^3 + y^4 + x^y", X**3 + Y**4 + X**Y),
        ("8/4/2 - 1 - 2", -2),
        ("3 × x² − y³·10⁻² + (x + 1)⁴ + x²*y", 3 * X**2 - Y**3 / 100 + (X + 1) ** 4 + X**2 * Y),
        ("x +\r\n\ty  # the (last = term\n *\u20092", X + 2 * Y),
        ("2∙π ÷ x\u200b — (x ≠ y)", 2 * math.pi / X - 1),
        ("where(x<1and y<1., 1, 2)", 1),
        ("atan2(y, -x)", math.atan2(Y, -X)),
        ("expint(x)", float(sympy.E1(X))),
        ("abs(x - y) + sign(x - y)", -0.6),
        ("min(y, 2, x) + 10*max(x, y)", 7.3),
        ("max(" + "x, " * 2000 + "y)", Y),
        ("real((x + 1j)^2) + imag(conj(x + 2j)) + abs(3 + 4j)", X**2 + 2),
        ("sqrt(-(4 + 0j))", 2j),
        ("where(0 < x <= 0.3 and not y > 1, 1, 2)", 1),
        ("where(x ≥ y or x != 0.3, 1, 2)", 2),
        ("where(x < 1, (1, 2), 0)", [1, 2]),
        ("5*(x < y) + (x == y)", 5),
        ("2*v - w/3", [2 * X - 1, 2 * Y - X / 3]),
        ("(A[1, 0], A[0][1], v[1])", [Y, 2, Y]),
        ("dot(A, v)", A @ [X, Y]),
        ("dot(v, A)", [X, Y] @ A),
        ("dot(A, A)", A @ A),
        ("dot((1j, 0), (1j, 0))", -1),
        ("inner(A, A)", (A * A).sum()),
        ("outer(v, w)", np.outer([X, Y], [3, X])),
        ("cross(v, w)", X * X - 3 * Y),
        ("cross(B[0], B[1])", np.cross(B[0], B[1])),
        ("norm((3j*x, 4*x)) + norm(-x)", 6 * X),
        ("sym(A) + transpose(A) + trace(A)*identity", (A + A.T) / 2 + A.T + np.trace(A) * np.eye(2)),
        ("B - identity(3)", B - np.eye(3)),
        ("(det(A), det(B))", [np.linalg.det(A), np.linalg.det(B)]),
        ("inv(A)", np.linalg.inv(A)),
        ("inv(B)", np.linalg.inv(B)),
        ("principal(A)", np.linalg.eigvalsh((A + A.T) / 2)[::-1]),
        ("principal(B)", np.linalg.eigvalsh(B)[::-1]),
        ("principal(x*identity(3))", [X, X, X]),
        ("mises(((x, 2), (2, y)))", math.sqrt(X**2 - X * Y + Y**2 + 12)),
        ("grad((x*y, y^2))", [[Y, X], [0, 2 * Y]]),
        ("div(((x, x*y), (0, y^2)))", [1 + X, 2 * Y]),
        ("curl((-y, x))", 2),
        ("curl(x*y)", [X, -Y]),
        ("laplace((x^3, x^2*y^2))", [6 * X, 2 * X**2 + 2 * Y**2]),
        ("diff(x^4*y^3, x, 2, y)", 36 * X**2 * Y**2),
        ("diff(abs(x - y) + max(x^2, 0) + min(x, 0) + where(x < 1, x^2, x), x)", -1 + 4 * X),
        ("diff(abs(x + 1j*y), x)", X / math.hypot(X, Y)),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)
def test_values(text, expected):
    np.testing.assert_allclose(value_of(text, **TENSORS), expected, rtol=1e-13)


@pytest.mark.parametrize("name", ["lambda", "in", "None", "E", "I", "π", "λ", "теплота", "温度", "sin", "outer"])
def test_any_word_is_a_name(name):
    assert value_of(f"2.*{name}² + sin(0)", **{name: "later + 1", "later": 2}) == 18


def test_a_lowered_digit_is_part_of_a_name():
    assert value_of("T₀² + T0", T0=3) == 12


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "missing"),
        ("2x", "needs a '*'"),
        ("x y", "needs a '*'"),
        ("x(y + 1)", "needs a '*'"),
        ("x +", "at its end"),
        ("1,5", "decimal"),
        ("007", "begin with 0"),
        ("(x", "never closed"),
        ("x) + (y", "closes no bracket"),
        ("(x, y]", "square"),
        ("x = 1", "not an equation"),
        ("x % 2", "not one of"),
        ("x + \udcff", "not text"),
        ("sine(x)", "did you mean 'sin'"),
        ("Pi", "did you mean 'pi'"),
        ("sin", "needs arguments"),
        ("sin(x, y)", "takes 1 argument"),
        ("v + 1", "a vector of 2 and a scalar"),
        ("v*w", "use dot"),
        ("(v, x)", "cannot list"),
        ("dot(B, v)", "cannot contract"),
        ("v[2]", "count from 0"),
        ("x[0]", "a scalar has no component"),
        ("trace(v)", "square tensor"),
        ("div(x)", "vector or tensor"),
        ("v < 1", "a scalar is needed"),
        ("where(x, 1, 2)", "a condition is needed"),
        ("max(x, 1j)", "real values"),
        ("diff(u, z)", "needs a coordinate"),
        ("diff(u, x, 1.5)", "whole number"),
        ("grad(dn(u))", "only on the boundary"),
        ("delta(0)", "2 coordinates"),
        ("at(u, 0, 0, t=1)", "needs a problem in time"),
        ("__import__('os')", "unknown function"),
        ("x.real", "not part of the formula language"),
        ("().__class__()", "not part of the formula language"),
        ("(lambda: 1)()", "cannot be read"),
        ("[k for k in v]", "cannot be read"),
        ('f"{x}"', "not part of the formula language"),
        ("'x'", "a number or a formula"),
        ("1e999", "not finite"),
        ("v[1/0]", "undefined"),
        ("9**9**9", "limit for a number"),
        ("ln(x)", "did you mean 'log'"),
        ("e^x", "exp(x)"),
        ("√x", "sqrt(x)"),
        ("sin(30°)", "radians"),
        ("u'' + u", "diff(u, x)"),
        ("|x|", "abs(x)"),
        ("5in + x", "needs a '*'"),
        ("besselj(1j, x)", "order must be real"),
        ("x+" * 500_001 + "x", "limit"),
        ("(" * 300 + "x" + ")" * 300, "limit"),
        ("-" * 100_000 + "x", "nested too deeply"),
        ("grad(" * 40 + "u" + ")" * 40, "limit"),
    ],
    ids=lambda text: ascii(text[:24]),
)
def test_refusals(text, cause):
    with pytest.raises(ProblemError) as caught:
        build(text, **TENSORS)
    assert cause in str(caught.value)


def test_circular_definitions_are_traced():
    with pytest.raises(ProblemError, match="b -> c -> b"):
        build("a", a="b", b="c + 1", c="2*b")


def test_doubling_definitions_share_their_work():
    doubling = {f"a{k + 1}": f"a{k} + a{k}" for k in range(60)}
    assert value_of("diff(a60, x)", a0="x", **doubling) == 2.0**60


@pytest.mark.parametrize("rule", ["({0}, {0})", "outer({0}, {0})"])
def test_doubling_tensors_are_refused(rule):
    with pytest.raises(ProblemError, match="limit"):
        build("a40", a0="(x, y)", **{f"a{k + 1}": rule.format(f"a{k}") for k in range(40)})


def test_the_operation_that_fails_is_named():
    assert Program([build("1 + exp(sqrt(x - 1))")]).culprit(np.zeros(2)) == "sqrt of -1 gives nan"


def test_linearity():
    assert all(is_linear(build(text)) for text in ["x*u/y - 1", "div(exp(x)*grad(u))", "where(x < 0, u, 2*u)"])
    assert not any(is_linear(build(text)) for text in ["u*u", "1/u", "abs(u)", "where(u < 0, u, 0)"])


def test_a_node_is_shared_while_it_lives_and_then_forgotten():
    node = graph.coordinate(0) * 0.7182
    assert graph.coordinate(0) * 0.7182 is node
    factor = weakref.ref(node.args[1])
    del node
    assert factor() is None
    assert (graph.coordinate(0) * 0.7182).args[1].value == 0.7182
