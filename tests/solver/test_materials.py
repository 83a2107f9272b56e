import pytest
from known import DISK, LINE, SQUARE, solve, true_error

import radialis

CONDUCTION = "div(k*grad(u)) = 0"
ACROSS = {"left": "u = 0", "right": "u = 1", "rest": "dn(u) = 0"}
R2 = "(x^2 + y^2)"


def checkerboard(contrast, tol):
    """Its conductance is the root of the contrast (Keller, Dykhne)."""
    return solve(
        SQUARE,
        CONDUCTION,
        ACROSS,
        tol=tol,
        shapes={"dark": "rectangle((0, 0), (0.5, 0.5)) + rectangle((0.5, 0.5), (1, 1))"},
        define={"k": 1},
        regions={"dark": {"k": contrast}},
        report={"flow": "integral(k*dn(u), right)"},
    )


@pytest.mark.parametrize("contrast", [1e-6, 1e6])
def test_layers_add_their_resistances(contrast):
    define = {"c": contrast, "k": "where(x < 0.3, 1, c)"}
    answer = "where(x < 0.3, c*x, 0.3*c + x - 0.3)/(0.3*c + 0.7)"
    solution = solve(SQUARE, CONDUCTION, ACROSS, answer, 1e-8, define=define, report={"flow": "mean(k*dn(u), right)"})
    assert true_error(solution) < 1e-8
    assert solution.report["flow"] == pytest.approx(1 / (0.3 + 0.7 / contrast), rel=1e-8)


@pytest.mark.parametrize(
    "keys",
    [
        {"define": {"k": f"where(sqrt({R2}) < 0.4, 1000, 1)"}},
        {"define": {"k": 1}, "shapes": {"fibre": "disk((0, 0), 0.4)"}, "regions": {"fibre": {"k": 1000}}},
    ],
)
def test_a_round_inclusion_by_formula_or_by_region(keys):
    answer = f"where({R2} < 0.16, 2*x/1001, x*(1 - 999/1001*0.16/{R2}))"
    solution = solve("rotate(rectangle((-1, -1), (1, 1)), 0.4)", CONDUCTION, "u = ue", answer, **keys)
    assert true_error(solution) <= min(1e-6, 2 * solution.error)


def test_a_slanted_interface_with_varying_materials():
    define = {"s": "x + 2*y - 1.3", "k": "(1 + x^2)*where(s < 0, 1, 5)"}
    answer = "where(s < 0, 5*s, s)*exp(y) + sin(2*x - y)"
    assert true_error(solve(SQUARE, "div(k*grad(u - ue)) = 0", "u = ue", answer, 1e-9, define=define)) < 1e-9


def test_later_regions_win_and_carry_their_own_sources():
    outer = f"where({R2} < 0.25, log(max({R2}, 0.04)/0.25)/2 + log(0.25), log({R2}))"
    solution = solve(
        DISK,
        "-div(k*grad(u)) = q",
        "u = 0",
        f"max(0.04 - {R2}, 0)/12 - 0.01*{outer}",
        shapes={"sleeve": "disk((0, 0), 0.5)", "wire": "disk((0, 0), 0.2)"},
        define={"k": 1, "q": 0},
        regions={"sleeve": {"k": 2}, "wire": {"k": 3, "q": 1}},
    )
    assert true_error(solution) < 1e-6


def test_regions_in_one_dimension():
    keys = {"shapes": {"coat": "interval(-1, 0.3)"}, "define": {"k": 9}, "regions": {"coat": {"k": 1}}}
    boundary = {"left": "k*dn(u) = -9", "right": "u = 3.4"}
    assert true_error(solve(LINE, CONDUCTION, boundary, "min(9*x, 2.4 + x)", 1e-10, **keys)) < 1e-10


@pytest.mark.parametrize(("contrast", "tol"), [(4, 1e-8), (100, 1e-6), (1000, 1e-4)])
def test_four_materials_at_a_point(contrast, tol):
    assert checkerboard(contrast, tol).report["flow"] == pytest.approx(contrast**0.5, rel=tol)


@pytest.mark.parametrize(
    ("regions", "words"),
    [
        ({"coat": {"kk": 1}}, "did you mean 'k'"),
        ({"cot": {"k": 1}}, "did you mean 'coat'"),
        ({"far": {"k": 1}}, "nothing of"),
        ({"coat": {"k": "1 +"}}, r"\[regions.coat\] k"),
        ({"coat": 3}, "table"),
    ],
)
def test_mistakes_in_regions_are_named(regions, words):
    shapes = {"coat": "interval(0, 0.3)", "far": "interval(5, 6)"}
    with pytest.raises(radialis.ProblemError, match=words):
        solve(LINE, CONDUCTION, "u = x", shapes=shapes, define={"k": 9}, regions=regions)


@pytest.mark.parametrize("resistance", ["r", "r + x^2/1e5"])
def test_dividing_by_a_regions_constant_hides_nothing(resistance):
    keys = {"shapes": {"core": "disk((0, 0), 0.5)"}, "define": {"r": 1}, "regions": {"core": {"r": 2000}}}
    solution = solve(DISK, f"-div(grad(u)/({resistance})) = 4", "u = 0", tol=1e-4, **keys)
    assert solution.patch_count < 30
    assert solution.evaluate("u", [(0, 0)])[0] == pytest.approx(0.75 + 2000 * 0.25, rel=1e-4)


def test_a_switch_along_the_very_middle_of_a_thin_strip_is_a_line():
    answer, define = "sin(9*x)*cosh(9*(y - 0.0005))", {"k": "where(y < 0.0005, 2, 1)"}
    solution = solve("rectangle((0, 0), (1, 0.001))", CONDUCTION, "u = ue", answer, 1e-3, define=define)
    assert true_error(solution) <= solution.error
