"""Steady problems in three dimensions, against closed forms."""

import math

import numpy as np
import pytest
from in_space import BOX, CUBE, ROD, SMOOTH, STEEL, STEP, relative_error, solved
from known import assert_right

import radialis
from radialis.solver.solids import tiling

U = {"u": "ue"}
FLOW = {"ue": "curl((sin(x + y)*z, cos(x*y + z), exp(x - z)*y))", "pe": "sin(2*x)*y + z"}


@pytest.mark.parametrize(
    ("operator", "conditions"),
    [
        ("-laplace(W)", {"all": "u = ue"}),
        ("-div((2 + x*z)*grad(W))", {"bottom": "u = ue", "rest": "dn(u - ue) + 3*(u - ue) = 0"}),
        ("-0.01*laplace(W) + dot((1, 0.5, 0.3), grad(W))", {"all": "u = ue"}),
        ("div((1 + W^2)*grad(W))", {"all": "u = ue"}),
        ("laplace(W) + (20 + 1j)*W", {"all": "dn(u - ue) = 4j*(u - ue)"}),
        ("-div(dot(((2, 1, 0), (1, 3, 0), (0, 0, 0.1)), grad(W)))", {"all": "u = ue"}),
    ],
)
def test_patches_that_meet_give_a_known_field(operator, conditions):
    keys = {"parts": {"bottom": "z == 0"}, "define": {"ue": SMOOTH}, "boundary": conditions}
    equation = f"{operator.replace('W', 'u')} = {operator.replace('W', 'ue')}"
    assert solved(U, domain=STEP, equations=equation, **keys).patch_count > 1


def test_the_error_falls_with_the_tolerance():
    keys = {"domain": STEP, "equations": "laplace(u) = laplace(ue)", "define": {"ue": SMOOTH}}
    loose, tight = (solved(U, boundary={"all": "u = ue"}, tol=tol, **keys) for tol in (1e-2, 1e-7))
    assert tight.neuron_count < 12 * loose.neuron_count


def test_one_patch_holds_a_field_that_is_singular_in_a_cavity():
    exact = "sin(x)*exp(z) + 1/sqrt((x - 0.1)^2 + y^2 + z^2)"
    shape = "box((-1, -1, -1), (1, 1, 1)) - ball((0, 0, 0), 0.4)"
    keys = {"define": {"ue": exact}, "boundary": {"all": "u = ue"}, "tol": 1e-5}
    assert solved(U, domain=shape, equations="laplace(u) = 0", **keys).patch_count == 1


def test_transport_takes_conditions_where_it_enters():
    conditions = {"left, front, bottom": "u = ue", "rest": []}
    define = {"ue": "sin(3*(y - 0.5*x))*cos(2*(z - 0.3*x))"}
    solved(U, domain=BOX, equations="dot((1, 0.5, 0.3), grad(u)) = 0", define=define, boundary=conditions)


def test_a_fourth_order_equation():
    keys = {"define": {"ue": SMOOTH}, "boundary": {"all": ["u = ue", "dn(u - ue) = 0"]}}
    solved(U, domain=BOX, equations="laplace(laplace(u)) = laplace(laplace(ue))", **keys)


def test_a_free_rod_stretches_as_hooke_says():
    solved(
        reports={"stretch": 2 * 1e6 / 200e9},
        domain=ROD,
        fields={"u": "vector"},
        equations="div(stress) = 0",
        define=STEEL,
        boundary={"start, end": "dot(stress, normal) = 1e6*normal", "side": "dot(stress, normal) = 0"},
        constraints=["mean(u) = 0", "mean(curl(u)) = 0"],
        report={"stretch": "mean(u[2], end) - mean(u[2], start)"},
    )


def test_elasticity_with_held_sliding_and_loaded_faces():
    exact = {"ue": "(sin(x + y)*z, cos(x*y + z), exp(x - z)*y)"}
    exact["se"] = "E/(1 + nu)*(sym(grad(ue)) + nu/(1 - 2*nu)*div(ue)*identity)"
    sliding = ["u[2] = ue[2]", "stress[0, 2] = se[0, 2]", "stress[1, 2] = se[1, 2]"]
    solved(
        U,
        domain=STEP,
        fields={"u": "vector"},
        equations="div(stress) = div(se)",
        define=STEEL | exact,
        parts={"wall": "x == 0", "floor": "z == 0"},
        boundary={"wall": "u = ue", "floor": sliding, "rest": "dot(stress - se, normal) = 0"},
    )


def test_slow_flow_with_a_level_for_its_pressure():
    solved(
        {"u": "ue", "p": "pe"},
        domain=STEP,
        fields={"u": "vector", "p": "scalar"},
        equations=["-laplace(u) + grad(p) = -laplace(ue) + grad(pe)", "div(u) = 0"],
        define=FLOW,
        boundary={"all": "u = ue"},
        constraints=["at(p - pe, 0.2, 0.5, 0.3) = 0"],
        tol=1e-2,
    )


def test_darcy_flow_in_mixed_form():
    solved(
        U,
        domain=STEP,
        fields={"v": "vector", "u": "scalar"},
        equations=["v + grad(u) = 0", "div(v) = -laplace(ue)"],
        define={"ue": "sin(x + y)*exp(z)"},
        parts={"floor": "z == 0"},
        boundary={"floor": "dot(v, normal) = -dn(ue)", "rest": "u = ue"},
        tol=1e-2,
    )


def test_layers_with_a_contact_resistance():
    solved(
        U,
        {"flow": 1 / 0.65},
        domain=CUBE,
        shapes={"first": "box((0, 0, 0), (0.5, 1, 1))"},
        equations="div(k*grad(u)) = 0",
        define={"k": 10, "ue": "where(x < 0.5, x, 0.6 + (x - 0.5)/10)/0.65"},
        regions={"first": {"k": 1}},
        interfaces={"first": "k*dn(u) = jump(u)/0.1"},
        parts={"cold": "x == 0", "hot": "x == 1"},
        boundary={"cold": "u = 0", "hot": "u = 1", "rest": "dn(u) = 0"},
        report={"flow": "integral(k*dn(u), hot)"},
    )


def test_a_core_of_another_material():
    exact = "where(x^2 + y^2 < 0.09, 2/11*x, x*(1 - 9/11*0.09/(x^2 + y^2)))"
    keys = {"shapes": {"core": "cylinder((0, 0, -1), (0, 0, 1), 0.3)"}, "regions": {"core": {"k": 10}}}
    keys |= {"define": {"k": 1, "ue": exact}, "boundary": {"all": "u = ue"}, "tol": 1e-2}
    solved(U, domain="box((-0.6, -0.6, 0), (0.6, 0.6, 0.3))", equations="div(k*grad(u)) = 0", **keys)


def test_periodic_sides():
    keys = {"periodic": [["left", "right"]], "define": {"ue": "sin(2*pi*x + 1)*y*exp(z)"}}
    solved(U, domain=CUBE, equations="laplace(u) = laplace(ue)", boundary={"all": "u = ue"}, **keys)


@pytest.mark.parametrize(
    ("keys", "exact"),
    [
        ({"equations": "-laplace(u) = delta(0.4, 0.5, 0.3)"}, "1/(4*pi*norm(X))"),
        (
            {"equations": "-diff(u, x, 2) - 4*diff(u, y, 2) - diff(u, z, 2) + 3*u = delta(0.4, 0.5, 0.3)"},
            "exp(-sqrt(3*(dot(X, X) - 0.75*X[1]^2)))/(8*pi*sqrt(dot(X, X) - 0.75*X[1]^2))",
        ),
        (
            {"equations": "-div(stress) = delta(0.4, 0.5, 0.3)*(0, 0, 1)", "fields": {"u": "vector"}},
            "(1 + nu)/(8*pi*E*(1 - nu))*((3 - 4*nu)*(0, 0, 1)/norm(X) + X*X[2]/norm(X)^3)",
        ),
    ],
)
def test_point_sources(keys, exact):
    define = {"X": "(x - 0.4, y - 0.5, z - 0.3)", "ue": exact} | (STEEL if "fields" in keys else {})
    solved(U, domain=BOX, define=define, boundary={"all": "u = ue"}, **keys)


def test_the_flux_through_the_walls_balances_the_source_at_any_tolerance():
    keys = {"equations": "-laplace(u) = 1", "boundary": {"all": "u = 0"}, "tol": 0.1}
    solution = radialis.solve(radialis.Problem(domain=STEP, **keys))
    assert solution.compute("integral(dn(u), all)")[0] == pytest.approx(-0.7, rel=1e-9)


def test_an_unknown_constant():
    keys = {"unknowns": {"k": 1}, "constraints": ["at(u, 0.5, 0.2, 0.3) = 1/16"], "report": {"k": "k"}}
    conditions = {"left, right": "u = 0", "rest": "dn(u) = 0"}
    solved(reports={"k": 2}, domain=CUBE, equations="-k*laplace(u) = 1", boundary=conditions, **keys)


def test_a_level_that_nothing_fixes_is_refused():
    with pytest.raises(radialis.ProblemError, match="not unique"):
        radialis.solve(radialis.Problem(domain=STEP, equations="laplace(u) = 0", boundary={"all": "dn(u) = 0"}))


def test_a_wave_equation_in_space_is_refused():
    problem = radialis.Problem(domain=CUBE, equations="laplace(u) = 2*diff(u, z, 2)", boundary={"all": "u = x"})
    with pytest.raises(radialis.ProblemError, match="hyperbolic"):
        radialis.solve(problem)


def test_a_solve_stops_with_its_best_attempt_before_the_memory_runs_out(monkeypatch):
    monkeypatch.setattr(tiling, "bytes_allowed", lambda: 3e7)
    problem = radialis.Problem(domain=STEP, equations="-laplace(u) = 1", boundary={"all": "u = 0"}, tol=1e-3)
    with pytest.raises(radialis.ConvergenceError, match="GB") as caught:
        radialis.solve(problem)
    assert 1e-3 < caught.value.solution.error < 1


def test_heat_in_a_rod():
    root = 2 * 2.404825557695773
    exact = f"besselj(0, {root}*sqrt(x^2 + y^2))*exp(-{root}^2*t)"
    keys = {"time": [0, 0.02], "define": {"ue": exact}, "initial": {"u": "ue"}, "tol": 1e-2}
    solved(U, domain=ROD, equations="diff(u, t) = laplace(u)", boundary={"side": "u = 0", "rest": "dn(u) = 0"}, **keys)


def test_a_wave_on_patches_that_meet_keeps_its_size():
    start = {"u": "ue", "diff(u, t)": 0}
    keys = {"time": [0, 6], "define": {"ue": "cos(pi*x)*cos(pi*t)"}, "initial": start, "tol": 1e-2}
    solution = solved(
        U,
        domain=CUBE,
        periodic=[["front", "back"]],
        equations="diff(u, t, 2) = laplace(u)",
        boundary={"all": "dn(u) = 0"},
        **keys,
    )
    assert solution.step_count > 3


def test_repeated_modes_of_a_cube():
    solved(
        reports={"first": 3 * math.pi**2, "fourth": 6 * math.pi**2},
        domain=CUBE,
        equations="-laplace(u) = lambda*u",
        eigen={"value": "lambda", "count": 4},
        boundary={"all": "u = 0"},
        report={"first": "eigenvalue(1)", "fourth": "eigenvalue(4)"},
        tol=1e-2,
    )


def test_a_mode_of_a_part_has_a_mean_square_of_one():
    keys = {"eigen": {"value": "lambda", "count": 1}, "boundary": {"all": "dn(u) + u = 0"}, "tol": 1e-2}
    shape = "extrude(polygon([(0, 0), (1, 0.2), (0.3, 1)]), 0, 0.4) + box((0.2, 0.2, 0), (0.5, 0.5, 0.6))"
    solution = radialis.solve(radialis.Problem(domain=shape, equations="-laplace(u) = lambda*u", **keys))
    assert solution.compute("mean(u^2)")[0] == pytest.approx(1, rel=solution.error)


def test_a_source_is_found_from_readings(tmp_path):
    points = np.random.default_rng(0).uniform(0, 1, (150, 3))
    values = points[:, 0] - points[:, 0] ** 3 + np.random.default_rng(1).normal(0, 1e-4, 150)
    np.savetxt(tmp_path / "u.csv", np.column_stack([points, values]), delimiter=",", header="x,y,z,u", comments="")
    problem = radialis.Problem(
        domain=CUBE,
        equations="-laplace(u) = q",
        boundary={"left, right": "u = 0", "rest": "dn(u) = 0"},
        unknowns={"q": {"field": "scalar", "guess": 0}},
        data={"file": str(tmp_path / "u.csv"), "noise": 1e-4},
    )
    assert relative_error(radialis.solve(problem).evaluate("q", points), 6 * points[:, 0]) < 0.02


def test_a_slender_slanted_rod_bends_as_a_beam():
    """Beam theory misses the clamp's stiffening, which is about a tenth of the radius over the length."""
    conditions = {"start": "u = 0", "end": "dot(stress, normal) = 1e3*across", "side": "dot(stress, normal) = 0"}
    problem = radialis.Problem(
        domain="cylinder((0, 0, 0), (1, 1, 1), 0.01)",
        fields={"u": "vector"},
        equations="div(stress) = 0",
        define=STEEL | {"across": "(1, -1, 0)/sqrt(2)"},
        boundary=conditions,
        tol=5e-2,
    )
    deflection, _ = radialis.solve(problem).compute("mean(dot(u, across), end)")
    assert deflection == pytest.approx(4e3 * 3**1.5 / (3 * 200e9 * 0.01**2), rel=1.5e-3)


def test_a_thin_slab_does_not_hide_its_error_between_a_walls_points():
    define = {"k": "where(y < 0.01, 2, 1)", "ue": "sin(7*x)*cosh(7*(y - 0.01))"}
    keys = {"equations": "div(k*grad(u)) = 0", "boundary": {"all": "u = ue"}, "define": define, "tol": 1e-3}
    solution = radialis.solve(radialis.Problem(domain="box((0, 0, 0), (1, 0.02, 1))", **keys))
    assert_right(solution, u="ue")


def test_a_small_held_ball_draws_its_flux():
    """The sharp edge keeps it from the multipoles of a lone patch."""
    shapes = {"body": "box((-1, -1, -1), (1, 1, 1))", "hole": "ball((0, 0.3, 0), 0.05)"}
    boundary = {"hole": "u = ue", "half": "dn(u - ue) + 0.3*(u - ue) = 0", "rest": "dn(u - ue) + 0.3*(u - ue) = 0"}
    keys = {"shapes": shapes, "boundary": boundary, "parts": {"half": "x + 0.2*y > 0.4"}, "tol": 0.1}
    define = {"ue": "x + 0.05/sqrt(x^2 + (y - 0.3)^2 + z^2)"}
    problem = radialis.Problem(domain="body - hole", equations="laplace(u) = 0", define=define, **keys)
    assert_right(radialis.solve(problem), u="ue")


def test_a_pole_just_behind_a_wall_is_found():
    """It lies in the notch. Half of its flux comes through a spot of a ten-thousandth of the wall's width."""
    define = {"ue": "x + 0.03/sqrt((x - 0.71)^2 + (y - 0.37)^2 + (z - 0.5001)^2)"}
    keys = {"boundary": {"notch": "dn(u) = dn(ue)", "rest": "u = ue"}, "define": define, "tol": 0.05}
    keys |= {"shapes": {"notch": "box((0.3, -1, 0.5), (2, 2, 2))"}, "report": {"below": "at(u, 0.7, 0.4, 0.3)"}}
    solution = radialis.solve(radialis.Problem(domain=f"{CUBE} - notch", equations="laplace(u) = 0", **keys))
    assert_right(solution, below=0.7 + 0.03 / math.hypot(0.01, 0.03, 0.2001))
