import pytest
from known import DISK, FLOW, FREE, LINE, SQUARE, STOKES, VECTOR, plane_strain, solve

from radialis import ConvergenceError, ProblemError

TWO_PIECES = f"{SQUARE} + disk((3, 0), 1)"
NOT_UNIQUE, NO_SOLUTION = "not unique", "no solution"
BEAM, HINGED = "diff(u, x, 4)", ["u = 0", "diff(u, x, 2) = 0"]
HALF = {"shapes": {"half": "rectangle((0, 0), (0.5, 1))"}}

# words of the message, domain, equation, boundary, other keys
REFUSED = {
    "floating": (f"{NOT_UNIQUE}.*mean", SQUARE, "laplace(u) = x - 0.5", "dn(u) = 0"),
    "floating piece": (f"{NOT_UNIQUE}.*piece", TWO_PIECES, "laplace(u) = 0", {"left": "u = 1", "rest": "dn(u) = 0"}),
    "unbalanced": (f"{NO_SOLUTION}.*balance", LINE, "laplace(u) = 0", {"left": "dn(u) = 0", "right": "dn(u) = 1"}),
    "nearly balanced": (NO_SOLUTION, SQUARE, "laplace(u) = x - 0.499", "dn(u) = 0", {"constraints": "mean(u) = 0"}),
    "no cooling": (NO_SOLUTION, SQUARE, "laplace(u) = 0", "dn(u) + h*u = 1", {"define": {"h": 0}}),
    "constraint too many": (NO_SOLUTION, SQUARE, "laplace(u) = 1", "u = 0", {"constraints": "mean(u) = 0"}),
    "useless constraint": (NOT_UNIQUE, SQUARE, "laplace(u) = 0", "dn(u) = 0", {"constraints": "mean(diff(u, x)) = 0"}),
    "resonance": (f"{NOT_UNIQUE}.*resonance", SQUARE, "laplace(u) + 2*pi^2*u = 0", "u = 0"),
    "forced resonance": (f"{NO_SOLUTION}.*resonance", SQUARE, "laplace(u) + 2*pi^2*u = 1", "u = 0"),
    "resonance that the load misses": (NOT_UNIQUE, SQUARE, "laplace(u) + 5*pi^2*u = 1", "u = 0"),
    "high resonance": (NOT_UNIQUE, SQUARE, "laplace(u) + 841*pi^2*u = 0", "u = 0", {"tol": 1e-3}),
    "drum": (NO_SOLUTION, DISK, "laplace(u) + 2.404825557695773^2*u = 0", "u = 1"),
    "resonant condition": (NOT_UNIQUE, LINE, "laplace(u) = 0", {"left": "u = 0", "right": "dn(u) = u"}),
    "periodic resonance": (NOT_UNIQUE, LINE, "laplace(u) + 4*pi^2*u = 0", {}, {"periodic": [["left", "right"]]}),
    "no condition": (f"right.*{NOT_UNIQUE}", LINE, "laplace(u) = 1", {"left": "u = 0", "right": []}),
    "no condition upwind": (f"left.*{NOT_UNIQUE}", LINE, "diff(u, x) = 1", {"left": [], "right": []}),
    "condition downwind": (f"out at .1.*{NO_SOLUTION}", LINE, "diff(u, x) = 1", "u = 0"),
    "hyperbolic": ("hyperbolic", SQUARE, "diff(u, y, 2) = diff(u, x, 2)", "u = x"),
    "undefined source": ("undefined.*log", SQUARE, "laplace(u) = log(x - 0.5)", "u = 0"),
    "undefined condition": (r"\[boundary\] all.*sqrt", SQUARE, "laplace(u) = 0", "u = sqrt(x - 0.5)"),
    "infinite condition": ("undefined.*log", SQUARE, "laplace(u) = 0", {"left": "u = log(x)", "rest": "u = 0"}),
    "undefined report": (
        r"\[report\] a.*undefined",
        SQUARE,
        "laplace(u) = 1",
        "u = 0",
        {"report": {"a": "log(mean(u))"}},
    ),
    "wavy interface": (r"\[regions\]", SQUARE, "div(where(x < 0.5 + 0.1*sin(9*y), 1, 9)*grad(u)) = 1", "u = 0"),
    "step under laplace": ("twice", LINE, "laplace(u) = laplace(sign(x - 0.3))", "u = 0"),
    "jump before div": ("ambiguous", LINE, "div(where(x < 0.5, 1, 9)*grad(u))/where(x < 0.5, 1, 2) = 1", "u = 0"),
    "tiny jump outside div": ("ambiguous", SQUARE, "where(x^2 + (y - 0.4)^2 < 1e-7, 9, 1)*laplace(u) = 1", "u = 0"),
    "value on the axis": ("axis", LINE, "laplace(u) = 1", {"left, right": "u = 0"}, {"coordinates": "spherical"}),
    "negative radius": ("negative", DISK, "laplace(u) = 1", "u = 0", {"coordinates": "axisymmetric"}),
    "jump outside div": ("ambiguous", SQUARE, "where(x < 0.5, 1, 9)*laplace(u) = 1", "u = 0"),
    "free boundary": ("free boundary", LINE, "laplace(u) = where(u > 0, 1, 0)", "u = 1"),
    "no field in an area": ("drops out", SQUARE, "max(x - 0.5, 0)*laplace(u) = 1", "u = 0"),
    "no field on a part": (r"\[boundary\] all.*drops out", SQUARE, "laplace(u) = 1", "where(x > 0.5, 1, 0)*u = 0"),
    "no field at the first guess": (r"drops out.*\[guess\]", LINE, "div(u*grad(u)) = 1", "u = 0"),
    "undefined at the first guess": (r"undefined.*\[guess\]", LINE, "laplace(u) = log(u)", "u = 0"),
    "fourth order": ("takes 2 conditions on a part, not 1", LINE, "diff(u, x, 4) = 1", "u = 0"),
    "no derivative": ("not a differential equation", LINE, "u = x", "u = 0"),
    "two conditions": ("one condition", LINE, "laplace(u) = 1", {"all": ["u = 0", "dn(u) = 0"]}),
    "free body": (
        f"{NOT_UNIQUE}.*rigid.*curl",
        SQUARE,
        "div(stress) = 0",
        "dot(stress, normal) = normal",
        plane_strain(),
    ),
    "body on rollers": (
        rf'{NOT_UNIQUE}.*\["mean\(u\[0\]\) = 0"\]',
        SQUARE,
        "div(stress) = (0, 1)",
        {"bottom": ["u[1] = 0", "stress[0, 1] = 0"], "rest": FREE},
        plane_strain(),
    ),
    "pressure with no level": (rf"{NOT_UNIQUE}.*mean\(p\) = 0", SQUARE, STOKES, "u = (y, 0)", {"fields": FLOW}),
    "the same with inertia": (
        rf"{NOT_UNIQUE}.*mean\(p\) = 0",
        SQUARE,
        ["dot(grad(u), u) + grad(p) = laplace(u)", "div(u) = 0"],
        "u = (y, 0)",
        {"fields": FLOW},
    ),
    "leak": (f"{NO_SOLUTION}.*flow out", SQUARE, STOKES, "u = (x, 0)", {"fields": FLOW, "constraints": "mean(p) = 0"}),
    "an equation short": ("2.*3|3.*2", SQUARE, STOKES[0], "u = 0", {"fields": FLOW}),
    "a condition short": ("2 conditions on a part, not 1", SQUARE, "div(stress) = 0", "u[0] = 0", plane_strain()),
    "shapes that differ": ("vector.*scalar|scalar.*vector", SQUARE, "laplace(u) = 1", "u = 0", {"fields": VECTOR}),
    "not elliptic": ("not elliptic", SQUARE, "curl(curl(u)) + u = (1, 0)", "u = 0", {"fields": VECTOR}),
    "free beam": (f"{NOT_UNIQUE}.*diff", LINE, f"{BEAM} = cos(2*pi*x)", ["diff(u, x, 3) = 0", "diff(u, x, 2) = 0"]),
    "buckled beam": (f"{NO_SOLUTION}.*resonance", LINE, f"{BEAM} + pi^2*diff(u, x, 2) = 1", HINGED),
    "beam about to buckle": (f"{NOT_UNIQUE}.*resonance", LINE, f"{BEAM} + pi^2*diff(u, x, 2) = 0", HINGED),
    "third order in the plane": ("1, 2 or 4, not 3", SQUARE, "diff(u, x, 3) + diff(u, y, 3) = 1", "u = 0"),
    "stepped plate": ("interval", SQUARE, "laplace(where(x < 0.5, 1, 8)*laplace(u)) = 1", ["u = 0", "dn(u) = 0"]),
    "point source on a wall": ("on the boundary", SQUARE, "laplace(u) = delta(0, 0.5)", "u = 0"),
    "point source at an end": ("at an end", LINE, "laplace(u) = delta(1)", "u = 0"),
    "point source on an interface": (
        "material changes",
        SQUARE,
        "div(where(x < 0.5, 1, 9)*grad(u)) = delta(0.5, 0.5)",
        "u = 0",
    ),
    "point source of the field": ("depend on a field", SQUARE, "laplace(u) = (1 + u)*delta(0.5, 0.5)", "u = 0"),
    "loose interface": ("must tie", SQUARE, "laplace(u) = 1", "u = 0", HALF | {"interfaces": {"half": "dn(u) = 0"}}),
}


@pytest.mark.parametrize("case", REFUSED.values(), ids=REFUSED)
def test_is_refused_with_its_cause(case):
    with pytest.raises(ProblemError, match=case[0]):
        solve(*case[1:4], **(case[4] if len(case) > 4 else {}))


def test_a_boundary_formula_is_used_on_its_part_alone():
    solution = solve(SQUARE, "laplace(u) = 0", {"right": "u = 1 + sqrt(x - 0.999999)^3", "rest": "u = x"})
    assert solution.evaluate("u", [(0.3, 0.6)])[0] == pytest.approx(0.3, rel=1e-6)


def test_below_rounding_it_stops_with_its_best_attempt():
    with pytest.raises(ConvergenceError, match="Rounding") as failure:
        solve(DISK, "-laplace(u) = 4", "u = 0", tol=1e-17, report={"top": "at(u, 0, 0)"})
    assert failure.value.solution.report["top"] == pytest.approx(1, rel=1e-12)
    assert failure.value.solution.error > 1e-17


def test_a_source_with_no_integral_is_located():
    with pytest.raises(ConvergenceError, match=r"near \(0.3, 0.4\).*singular"):
        solve(SQUARE, "-laplace(u) = 1/((x - 0.3)^2 + (y - 0.4)^2)", "u = 0")


def test_a_flow_with_no_limit_gets_no_digits():
    with pytest.raises(ConvergenceError, match="flow.*no limit"):
        solve(SQUARE, "laplace(u) = 0", {"top": "u = 1", "rest": "u = 0"}, report={"flow": "integral(dn(u), top)"})
