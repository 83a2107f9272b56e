"""Boundary parts, and the message for each mistake in a problem's keys."""

import math

import numpy as np
import pytest

from radialis import Problem, ProblemError, solve
from radialis.geometry.quadrature import gauss

SQUARE = "rectangle((0, 0), (1, 1))"
BASE = {"domain": SQUARE, "equations": "laplace(u) = 1", "boundary": {"rest": "u = 0"}}
PAIR = {"domain": "a + b", "shapes": {"a": "rectangle((0, 0), (2, 1))", "b": "rectangle((0, 1), (1, 3))"}}


def problem(**keys):
    return Problem(**BASE | keys)


def lengths(made):
    """The length of boundary under each key of [boundary]."""
    nodes, weights = gauss(20)
    found = {}
    for face in made.domain.faces:
        if isinstance(face.label, int):
            key = made.conditions[face.label].key
            found[key] = found.get(key, 0) + face.locate(nodes[None]).density @ weights
    return found


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, {"left, top": 2, "bottom": 1, "rest": 1}),
        (PAIR, {"a.right": 1, "b.right": 2, "bottom": 2, "rest": 5}),
        (PAIR, {"a": 5, "b": 5}),
        ({"domain": f"rotate({SQUARE} - rectangle((0.5, -1), (2, 2)), 1)"}, {"top": 0.5, "rest": 2.5}),
        ({"domain": "polygon([(0, 0), (0, 3), (4, 0)], sides=['wall', 'in', wall])"}, {"in": 5, "wall": 7}),
        (
            {"domain": f"{SQUARE} - repeat(hole, (2, 1), (0.5, 0))", "shapes": {"hole": "disk((0.25, 0.5), 0.1)"}},
            {"hole": 0.4 * math.pi, "rest": 4},
        ),
        ({"shapes": {"pad": "rectangle((0.25, -1), (0.5, 0))"}}, {"pad": 0.25, "rest": 3.75}),
        ({"parts": {"slot": "y == 0 and x < 1/3"}}, {"slot": 1 / 3, "bottom": 2 / 3, "rest": 3}),
        ({"parts": {"slot": "abs(x - 0.31) < 1e-4 and y > 0.5"}}, {"slot": 2e-4, "rest": 4 - 2e-4}),
        ({"parts": {"slot": "0.3 < x < 0.3001"}}, {"slot": 2e-4, "rest": 4 - 2e-4}),
        ({"parts": {"comb": "sin(64*pi*x) > 0 and y == 0"}}, {"comb": 0.5, "rest": 3.5}),
        ({"parts": {"comb": "sin(500*pi*x) > 0 and y == 0"}}, {"comb": 0.5, "rest": 3.5}),
        ({"parts": {"far": "x == 0.1*3/0.3"}}, {"far": 1, "rest": 3}),
        ({"parts": {"a": "x < 0.5", "b": "x >= 0.5"}}, {"a": 2, "b": 2}),
        ({"domain": f"rotate({SQUARE}, pi/4)", "parts": {"slope": "y == x"}}, {"slope": 1, "rest": 3}),
        (
            {"domain": "disk((0, 0), 1)", "parts": {"inflow": "dot(normal, (1, 1)) < 0"}},
            {"inflow": math.pi, "rest": math.pi},
        ),
        (
            {"domain": "disk((0, 0), 1)", "parts": {"arc": "0 < atan2(y, x) < 1"}},
            {"arc": 1, "rest": 2 * math.pi - 1},
        ),
        (
            {"domain": "disk((0, 0), 1)", "parts": {"arc": "atan2(y, x) > 1"}},
            {"arc": math.pi - 1, "rest": math.pi + 1},
        ),
        (
            {"domain": "disk((0, 0), 2) - disk((0, 0), 1)", "parts": {"bore": "x^2 + y^2 == 1"}},
            {"bore": 2 * math.pi, "rest": 4 * math.pi},
        ),
        ({"periodic": [["left", "right"]]}, {"all": 2}),
        ({"periodic": ["left", "right"]}, {"top": 1, "rest": 1}),
        ({"periodic": [["left", "right"], ["top", "bottom"]]}, {}),
        (
            {"domain": "polygon([(0, 0), (2, 0), (5, 4), (3, 4)], sides=[a, b, c, d])", "periodic": [["b", "d"]]},
            {"rest": 4},
        ),
        ({"domain": "interval(0, 1)", "parts": {"tip": "x == 1"}}, {"left": 1, "tip": 1}),
    ],
)
def test_parts_have_their_lengths(keys, expected):
    assert lengths(problem(**keys, boundary=dict.fromkeys(expected, "u = 0"))) == pytest.approx(expected, rel=1e-9)


def test_a_dotted_key_needs_no_quotes():
    made = problem(**PAIR, boundary={"b": {"top": "u = 1"}, "rest": []})
    assert lengths(made) == pytest.approx({"b.top": 1, "rest": 9})


def test_a_jump_in_boundary_data_is_a_corner():
    made = problem(boundary={"top": "u = where(x < 0.3, 1, 0)", "rest": "u = 0"})
    assert [c.point for c in made.domain.corners if c.angle > 3] == [pytest.approx(0.3 + 1j)]


@pytest.mark.parametrize(
    "keys", [{"equations": "laplace(u) = 1j"}, {"boundary": {"all": "u = 1j"}}, {"constraints": "mean(u) = 1j"}]
)
def test_an_imaginary_number_makes_the_fields_complex(keys):
    assert problem(**keys).is_complex
    assert not problem().is_complex


def test_with_values_changes_a_copy():
    first = problem(domain="rectangle((0, 0), size)", define={"µ": 1, "size": np.array([1, 2])})
    second = first.with_values(size=("µ", np.int64(3)), μ=np.float32(2))
    assert (lengths(first), lengths(second)) == ({"rest": pytest.approx(6)}, {"rest": pytest.approx(10)})
    with pytest.raises(ProblemError, match="did you mean 'size'"):
        first.with_values(Size=1)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"Domain": SQUARE}, ["did you mean 'domain'"]),
        ({"define": {"tol": 1e-8}}, ["[define] tol", "top-level"]),
        ({"define": {"unused": "1 +"}}, ["[define] unused", '"1 +"']),
        ({"define": {"a": "b", "b": "sine(1)"}}, ["[define] b", "sine(1)"]),
        ({"define": {"x": 1}}, ["[define] x", "coordinate"]),
        ({"define": {"two words": 1}}, ["[define] two words", "one word"]),
        ({"define": {f"a{k}": f"a{k + 1}" for k in range(5000)}}, ["nested too deeply"]),
        ({"shapes": {"unused": "disk((0, 0), -1)"}}, ["[shapes] unused", "positive"]),
        ({"shapes": {"a": "b", "b": "a"}}, ["[shapes] b", "a -> b -> a"]),
        ({"shapes": {"all": SQUARE}}, ["[shapes] all", "own meaning"]),
        ({"domain": f"{SQUARE} - {SQUARE}"}, ["domain", "empty"]),
        ({"equations": "laplace(U) = 1"}, ["equations", "did you mean 'u'", '"laplace(U) = 1"']),
        ({"equations": "laplace(u)"}, ["exactly one '='"]),
        ({"equations": "grad(u) = 0"}, ["makes 1, not 2"]),
        ({"equations": "dn(u) = 0"}, ["only on the boundary"]),
        ({"equations": "x = 1"}, ["no field"]),
        ({"equations": "u = mean(u)"}, ["[report] and constraints only"]),
        ({"fields": {"u": "Scalar"}}, ["fields", '"scalar" or "vector"']),
        ({"boundary": {"left, right, top": "u = 0"}}, ["'bottom'", "no condition"]),
        ({"boundary": {"all": "u = 0", "top": "u = 1"}}, ["'top'", "named twice"]),
        ({"boundary": {"top, top": "u = 0", "rest": "u = 1"}}, ["'top'", "named twice"]),
        ({"boundary": {"Top": "u = 0"}}, ["[boundary] Top", "did you mean 'top'"]),
        ({"boundary": {"top": 0}}, ["[boundary] top", "an equation in quotes"]),
        (PAIR | {"boundary": {"right": "u = 0"}}, ["say a.right or b.right"]),
        (PAIR | {"boundary": {"a": {"left": "u = 0"}, "a.left": "u = 1", "rest": []}}, ["named twice"]),
        ({"parts": {"p": "x > 2"}}, ["[parts] p", "no part of the boundary"]),
        ({"parts": {"p": "x = 1"}}, ["[parts] p", "'=='"]),
        ({"parts": {"p": "u > 0"}}, ["[parts] p", "not by a field"]),
        ({"periodic": [["left", "top"]]}, ["periodic: left, top", "no translation"]),
        ({"periodic": [["left", "left"]]}, ["periodic", "named twice"]),
        ({"periodic": [["left", "right"]], "boundary": {"left": "u = 0"}}, ["takes no condition"]),
        ({"constraints": "u = 0"}, ["constraints", "varies"]),
        ({"guess": {"u": "u + 1"}}, ["[guess] u", "coordinates alone"]),
        ({"report": {"r": "u"}}, ["[report] r", "varies"]),
        ({"report": {"r": "1/0"}}, ["[report] r", "undefined"]),
        ({"report": {"r": "at(u, 2, 0)"}}, ["(2, 0) is outside"]),
        ({"report": {"r": "at(u, 1)"}}, ["2 coordinates"]),
        ({"report": {"r": "at(dn(u), 0.5, 0.5)"}}, ["not on the boundary"]),
        ({"report": {"r": "mean(grad(u))"}}, ["one number"]),
        ({"report": {"r": "integral(dn(u))"}}, ["need a boundary part"]),
        ({"report": {"r": "integral(u, tpo)"}}, ["did you mean 'top'"]),
        ({"coordinates": "spherical"}, ["coordinates", "interval"]),
    ],
)
def test_mistakes_are_named(keys, words):
    with pytest.raises(ProblemError) as caught:
        Problem.from_keys(BASE | keys, "plate.toml")
    assert all(word in str(caught.value) for word in ["plate.toml: ", *words]), caught.value


def test_measures_inside_measures_are_each_checked_once():
    define = {f"a{k + 1}": f"mean(a{k}*u) + integral(a{k}*x)" for k in range(40)}
    with pytest.raises(ProblemError, match="outside the domain"):
        problem(define=define | {"a0": "at(u, 2, 2)"}, report={"r": "a40"})
    assert list(problem(define=define | {"a0": "mean(u)"}, report={"r": "a40"}).reports) == ["r"]


def test_only_the_shape_at_fault_is_named():
    with pytest.raises(ProblemError, match=r"^domain: \[shapes\] b: disk: its radius"):
        problem(domain="a", shapes={"a": "translate(b, (1, 0))", "b": "disk((0, 0), 0)"})


WRONG = [True, None, math.nan, "", "?", [[]], [[None]], [1, "a", []], {"a": {"b": None}}, {1: 2}]


@pytest.mark.parametrize("key", ["domain", "equations", "tol", "coordinates", "periodic", "constraints", "fields"])
def test_wrong_kinds_of_value(key):
    for value in [*WRONG, 3]:
        with pytest.raises(ProblemError, match=key):
            problem(**{key: value})


@pytest.mark.parametrize("table", ["define", "shapes", "parts", "boundary", "report", "guess", "fields"])
def test_wrong_kinds_of_value_in_tables(table):
    name = {"boundary": "top", "guess": "u"}.get(table, "a")
    for value in [*WRONG, *({name: value} for value in [*WRONG, {}])]:
        with pytest.raises(ProblemError, match=table):
            problem(**{table: value})


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        ({"equations": "u_xx + u_yy = 1"}, "diff(u, x, 2)"),
        ({"equations": "du/dx = 1"}, "diff(u, x, 2)"),
        ({"equations": "laplace(u) = sin(t)"}, "time = [start, end]"),
        ({"equations": "laplace(T) = 1"}, 'fields = { T = "scalar" }'),
        ({"boundary": {"all": "dot(grad(u), n) = u"}}, "normal"),
        ({"define": {"A": "u*I"}}, "identity"),
        ({"fields": ["T"]}, 'fields = { T = "scalar" }'),
        ({"tol": "1e-4"}, "no quotes"),
        ({"report": {"a": "max(u)"}}, "maximum("),
        ({"report": {"a": "u(0, 0)"}}, "at(u, "),
        ({"report": {"a": "2*b", "b": "a"}}, "b -> a -> b"),
    ],
)
def test_another_notation_gets_ours(keys, advice):
    with pytest.raises(ProblemError) as caught:
        problem(**keys)
    assert advice in str(caught.value)


def test_a_report_may_use_others_whose_names_are_free():
    rod = {"domain": "interval(0, 1)", "equations": "-k*laplace(u) = 12", "boundary": {"all": "u = 0"}}
    report = {"ratio": "peak/level", "peak": "maximum(u)", "level": "mean(u)", "c": "3*c", "pi": "c + pi"}
    for keys in (
        {"define": {"c": 2, "k": 1}},
        {"define": {"c": 2}, "unknowns": {"k": 3}, "constraints": "mean(u) = 1"},
    ):
        solution = solve(Problem(**rod, **keys, report=report))
        assert [solution.report[name] for name in report] == pytest.approx([1.5, 1.5, 1, 6, 2 + math.pi])
        assert solution.compute("peak - level")[0] == pytest.approx(0.5)
