"""Several scalar fields, of any order and size."""

from known import LINE, SQUARE, assert_right, solve

PAIR = {"u": "scalar", "v": "scalar"}


def test_a_stiff_pair_of_first_order():
    equations, answer = ["diff(u, x) = v", "diff(v, x) = 2500*u"], "sinh(50*(1 - x))/sinh(50)"
    solution = solve(LINE, equations, {"left": "u = 1", "right": "u = 0"}, answer, 1e-9, fields=PAIR)
    assert_right(solution, u="ue", v="diff(ue, x)")


def test_a_counterflow_exchanger():
    equations = ["diff(u, x) = 3*(v - u)", "-diff(v, x) = 3*(u - v)"]
    solution = solve(LINE, equations, {"left": "u = 400", "right": "v = 300"}, tol=1e-9, fields=PAIR)
    assert_right(solution, u="400 - 75*x", v="375 - 75*x")


def test_both_conditions_at_one_end():
    boundary = {"left": ["u = 0", "diff(u, x) = 1"], "right": []}
    assert_right(solve("interval(0, 50)", "diff(u, x, 2) + u = 0", boundary, tol=1e-9), u="sin(x)")


def test_volts_beside_carriers_on_ten_nanometres():
    equations = ["laplace(u) = -1e-9*v", "laplace(v) = v/1e-17"]
    boundary = {"left": ["u = 0", "v = 1e24"], "rest": ["dn(u) = 0", "dn(v) = 0"]}
    define = {"ve": "1e24*cosh((1e-8 - x)/sqrt(1e-17))/cosh(sqrt(10))"}
    solution = solve("rectangle((0, 0), (1e-8, 1e-8))", equations, boundary, tol=1e-8, fields=PAIR, define=define)
    assert_right(solution, u="1e-26*(1e24 - ve)", v="ve")


def test_darcys_law_with_the_velocity_as_a_field():
    boundary = {"left": "p = 1e5", "right": "p = 0", "rest": "dot(u, normal) = 0"}
    keys = {"fields": {"u": "vector", "p": "scalar"}, "define": {"k": "1e-9*exp(y)"}}
    solution = solve(SQUARE, ["u + k*grad(p) = 0", "div(u) = 0"], boundary, **keys)
    assert_right(solution, u="(1e5*k, 0)", p="1e5*(1 - x)")


def test_a_carried_field_beside_a_diffusing_one():
    equations, boundary = ["laplace(u) = 0", "diff(v, x) + v = u"], {"left": ["u = ue", "v = 0"], "rest": "u = ue"}
    solution = solve(SQUARE, equations, boundary, "exp(x)*cos(y)", fields=PAIR)
    assert_right(solution, u="ue", v="sinh(x)*cos(y)")


def test_the_order_of_the_equations_does_not_matter():
    equations = ["laplace(v) = u", "laplace(u) = 0"]
    solution = solve(SQUARE, equations, ["v = ve", "u = ue"], "exp(x)*cos(y)", fields=PAIR, define={"ve": "x*ue/2"})
    assert_right(solution, u="ue", v="ve")
