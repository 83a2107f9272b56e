"""What cannot be found is refused, with its cause."""

import numpy as np
import pytest
from synthetic import fitted, noisy

import radialis

X = np.linspace(0.1, 0.9, 9)
READINGS = {"x": X, "u": noisy(X * (1 - X), 1e-3)}
ROD = {
    "domain": "interval(0, 1)",
    "equations": "-diff(u, x, 2) = s",
    "boundary": {"all": "u = 0"},
    "unknowns": {"s": 1},
}
FUNCTION = {"field": "scalar"}
IN_TIME = {"time": [0, 1], "initial": {"u": 0}, "equations": "diff(u, t) = diff(u, x, 2) + s"}


def assert_refused(words, action, error=radialis.ProblemError):
    with pytest.raises(error) as caught:
        action()
    for word in words:
        assert word in str(caught.value)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (
            {"equations": "-k*diff(u, x, 2) = s", "unknowns": {"k": 3, "s": 1}},
            ["not unique", "cannot tell k and s apart"],
        ),
        ({"equations": "-diff(u, x, 2) = a*b", "unknowns": {"a": 3, "b": 1}}, ["cannot tell a and b apart"]),
        (
            {"equations": "-diff(u, x, 2) = a + b + c*x", "unknowns": {"c": 1, "a": 3, "b": 1}},
            ["cannot tell a and b apart"],
        ),
        (
            {
                "equations": "diff(k*(1 + x)*diff(u, x), x) = 0",
                "boundary": {"left": "u = 0", "right": "u = s"},
                "unknowns": {"k": 3, "s": 1},
            },
            ["do not depend on k"],
        ),
        ({"equations": "-diff(u, x, 2) = s + f", "unknowns": {"s": 1, "f": FUNCTION}}, ["cannot tell s and f apart"]),
        ({"equations": "-k*diff(u, x, 2) = f", "unknowns": {"k": 1, "f": FUNCTION}}, ["cannot tell k and f apart"]),
        ({"unknowns": {"s": 1, "spare": 2}}, ["[unknowns] spare", "no equation"]),
        ({"unknowns": {"s": "x"}}, ["[unknowns] s", "one real number"]),
        ({"unknowns": {"s": "2j"}}, ["two real ones"]),
        ({"unknowns": {"s": {"gues": 1}}}, ["did you mean 'guess'"]),
        ({"unknowns": {"s": {"field": "vector"}}}, ['field = "scalar"']),
        ({"define": {"s": 1}}, ["[unknowns] s", "already the name"]),
        ({"unknowns": {"s": 1, "u": 1}}, ["[unknowns] u", "name of a field"]),
        ({"report": {"s": "2*s"}}, ["[report] s", "name of an unknown"]),
        ({"domain": "interval(0, s)"}, ["domain", "an unknown cannot set"]),
        ({"equations": "-diff(u, x, 2) = delta(s)"}, ["equations", "an unknown cannot set"]),
        ({"equations": "-diff(u, x, 2) = where(x < s, 1, 0)"}, ["s sets where a formula jumps", "tanh"]),
        ({"equations": "-diff(u, x, 2) = s*E*u", "eigen": {"value": "E"}}, ["[unknowns]", "eigen"]),
        ({"equations": "-diff(u, x, 2) = 1", "unknowns": {}}, ["[data]", "nothing to fit"]),
        (IN_TIME | {"unknowns": {"s": FUNCTION}}, ["[unknowns] s", "in time"]),
        ({"boundary": {"all": "dn(u) = -1"}}, ["not unique", "mean(u) = 0"]),
    ],
)
def test_a_statement_at_fault(tmp_path, keys, words):
    assert_refused(words, lambda: fitted(tmp_path, READINGS, 1e-3, **ROD | keys))


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({}, ["not unique", "1 unknown (s)", "0 constraints"]),
        ({"constraints": ["mean(u) = 1", "at(u, 0.2) = 1"]}, ["no solution", "1 unknown (s)", "2 constraints"]),
        ({"constraints": "at(u, 0) = 0"}, ["the constraints do not depend on s"]),
        ({"unknowns": {"s": FUNCTION}, "constraints": "mean(u) = 1"}, ["[unknowns] s", "[data]", "noise"]),
        (IN_TIME | {"equations": "diff(u, t) = diff(u, x, 2) + s*x", "constraints": "mean(u) = 1"}, ["t="]),
        (
            {
                "equations": "-diff(u, x, 2) = s + a*x",
                "unknowns": {"s": 1, "a": 1},
                "constraints": ["mean(u) = 1", "2*integral(u) = 2"],
            },
            ["the constraints cannot tell s and a apart"],
        ),
        (
            {
                "equations": "-diff(u, x, 2) = s*(x - 0.5)",
                "boundary": {"all": "dn(u) = 1"},
                "constraints": ["mean(u) = 0", "at(u, 0) = 1"],
            },
            ["no solution", "do not balance"],
        ),
    ],
)
def test_constraints_at_fault(keys, words):
    assert_refused(words, lambda: radialis.solve(radialis.Problem(**ROD | keys)))


def test_a_capacity_and_a_conductivity_act_only_through_their_ratio(tmp_path):
    columns = {"x": X, "u": noisy(0.5 * np.sin(np.pi * X), 1e-3)}
    keys = {
        "equations": "c*diff(u, t) = k*diff(u, x, 2)",
        "initial": {"u": "sin(pi*x)"},
        "unknowns": {"c": 100, "k": 1},
    }
    assert_refused(["cannot tell c and k apart"], lambda: fitted(tmp_path, columns, 1e-3, **ROD | IN_TIME | keys))


def test_a_constraint_that_no_value_meets():
    problem = radialis.Problem(
        **ROD | {"equations": "diff(u, x, 2) = s^2*u", "boundary": {"all": "u = 1"}, "constraints": "mean(u) = 2"}
    )
    assert_refused(["search for s", "meet the constraints"], lambda: radialis.solve(problem), radialis.ConvergenceError)


def test_too_few_readings(tmp_path):
    keys = ROD | {"equations": "-diff(u, x, 2) = a + b*x + c*x^2", "unknowns": {"a": 1, "b": 1, "c": 1}}
    assert_refused(
        ["3 unknowns (a, b and c)", "2 readings"], lambda: fitted(tmp_path, {"x": X[:2], "u": X[:2]}, **keys)
    )


def test_a_noise_that_no_function_can_reach(tmp_path):
    columns = {"x": np.tile(X, 2), "u": noisy(np.tile(X * (1 - X), 2), 1e-2)}
    assert_refused(
        ["no smooth s fits", "noise"], lambda: fitted(tmp_path, columns, 1e-4, **ROD | {"unknowns": {"s": FUNCTION}})
    )


def read(folder, text, data=(), **keys):
    (folder / "table.csv").write_bytes(text.encode())
    return radialis.Problem(data={"file": str(folder / "table.csv"), **dict(data)}, **ROD | keys).data


@pytest.mark.parametrize(
    ("text", "keys", "words"),
    [
        ("x,u\n0.5,1\n\n1.5,2\n", {}, ["table.csv", "line 4", "(1.5) is outside the domain"]),
        ("x,u\n0.5,1\n0.6,warm\n", {}, ["line 3", "'warm' is not a number"]),
        ("x,u\n0.5,1\n,2\n", {}, ["line 3", "nothing in column 'x'"]),
        ("x,t,u\n0.5,1,1\n0.5,2,1\n", IN_TIME, ["line 3", "outside the span"]),
        ("place,u\n0.5,1\n", {}, ["no column 'x'", "place, u"]),
        ("x,u,sigma\n0.5,1,2\n", {}, ["column 'sigma'", 'ignore = ["sigma"]']),
        ("x,u,U (V)\n0.5,1,2\n", {}, ["both give u"]),
        ("x,u\n0.5,\n", {}, ["no column has readings of u"]),
        ("x,u\n0.5,1\n", {"equations": "diff(u, x, 2) = 1j*s"}, ["complex", "real(u)"]),
        ("x,u\n0.5,1\n", {"data": {"noise": 0}}, ["[data] noise", "above 0"]),
        ("x,u\n0.5,1\n", {"data": {"noise": {"v": 1}}}, ["[data] noise", "unknown column 'v'"]),
        ("x,u\n0.5,1\n", {"data": {"nose": 1}}, ["did you mean 'noise'"]),
        ("x,u\n0.5,1\n", {"data": {"file": "missing.csv"}}, ["[data]", "missing.csv"]),
    ],
)
def test_a_table_at_fault(tmp_path, text, keys, words):
    assert_refused(words, lambda: read(tmp_path, text, **keys))


@pytest.mark.parametrize(
    ("text", "data"),
    [
        ("\ufeffRun 7\r\nX [m];U (K)\r\n0,25;1,5\r\n;\r\n0,5;\r\n0,75;2\r\n", {}),
        (",sensor,u,x,remark\n0,1,1.5,0.25,\n1,2,,9,broken\n2,3,2,0.75,\n", {}),
        ("x,u,sigma\n0.25,1.5,1\n0.75,2,1\n", {"ignore": ["sigma"]}),
    ],
)
def test_untidy_tables_give_the_same_readings(tmp_path, text, data):
    points, _, _, (column,) = read(tmp_path, text, data)
    assert (points.tolist(), column.name, column.values.tolist()) == ([[0.25, 0.75]], "u", [1.5, 2])
