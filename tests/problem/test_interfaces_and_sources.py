"""Reading [interfaces] and point sources."""

import numpy as np
import pytest

from radialis import Problem, ProblemError, solve, train
from radialis.language import graph
from radialis.language.calculus import partial
from radialis.language.compiler import Program

BASE = {
    "domain": "plate",
    "shapes": {"plate": "rectangle((0, 0), (2, 1))", "core": "disk((1, 0.5), 0.3)", "far": "disk((9, 9), 1)"},
    "define": {"k": 1, "load": "3*delta(0.5, 0.25)"},
    "regions": {"core": {"k": 5}},
    "equations": "div(k*grad(u)) = 1",
    "boundary": {"all": "u = 0"},
}


def problem(**keys):
    return Problem(**BASE | keys)


def test_an_interface_shares_the_leaf_of_its_material():
    made = problem(interfaces={"core": "k*dn(u) = jump(u)/4"})
    ((name, level, (equation,)),) = made.interfaces
    assert name == "core"
    assert level in graph.leaves([made.equations[0].residual], graph.POSITION)
    assert partial(equation.residual, graph.outside(made.fields["u"])).value == -0.25
    assert equation.is_linear
    assert equation not in made.all_equations()


@pytest.mark.parametrize(
    ("text", "is_linear"),
    [("outside(u) = 1", True), ("outside(k)*u = 1", True), ("jump(u^4) = 1", False), ("u*outside(u) = 1", False)],
)
def test_linearity_counts_both_sides(text, is_linear):
    assert problem(interfaces={"core": text}).interfaces[0].equations[0].is_linear == is_linear


def test_a_derivative_passes_into_outside():
    scope = problem().scope
    assert scope.formula("diff(outside(x*u), y)") is scope.formula("outside(diff(x*u, y))")
    assert scope.formula("jump(3)") is graph.ZERO


@pytest.mark.parametrize(
    "keys", [{"interfaces": {"core": "outside(1j*u) = 1"}}, {"equations": "laplace(u) = 1j*delta(1, 1)"}]
)
def test_an_imaginary_number_makes_the_fields_complex(keys):
    assert problem(**keys).is_complex


def test_point_sources_leave_the_residual():
    made = problem(equations="-laplace(u) = load + x*delta((1, 1))")
    (equation,) = made.equations
    assert equation.residual is made.formula("-laplace(u)")
    strengths = {point: Program([strength])(point)[0] for point, strength in equation.point_sources}
    assert strengths == {(0.5, 0.25): -3, (1, 1): -1}


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"interfaces": {"plate": "jump(u) = 1"}}, "no stretch"),
        ({"interfaces": {"far": "jump(u) = 1"}}, "nothing of the domain"),
        ({"interfaces": {"cor": "jump(u) = 1"}}, "did you mean 'core'"),
        ({"interfaces": {"core": "jump(outside(u)) = 1"}}, "nested"),
        ({"interfaces": {"core": "jump(k) = 1"}}, "no field"),
        ({"interfaces": {"core": "u = load"}}, "equations only"),
        ({"equations": "laplace(u) = outside(u)"}, r"\[interfaces\] only"),
        ({"boundary": {"all": "jump(u) = 0"}}, r"\[interfaces\] only"),
        ({"report": {"r": "at(jump(u), 1, 0.8)"}}, r"\[interfaces\] only"),
        ({"report": {"r": "integral(load)"}}, "equations only"),
        ({"boundary": {"all": "dn(u) = load"}}, "equations only"),
        ({"equations": "laplace(u) = load^2"}, "only be multiplied"),
        ({"equations": "laplace(u) = diff(load, x)"}, "differentiated"),
        ({"equations": "laplace(u) = delta(3, 0)"}, "outside the domain"),
        ({"equations": "laplace(u) = delta(x, 0)"}, "constant"),
    ],
)
def test_mistakes(keys, words):
    with pytest.raises(ProblemError, match=words):
        problem(**keys)


def test_training_refuses_point_sources():
    with pytest.raises(ProblemError, match="point sources"):
        train(problem(regions={}, equations="laplace(u) = load"), neurons=4)


def test_a_point_on_a_seam_belongs_to_the_side_asked_for():
    made = problem(tol=1e-2)
    patchwork = solve(made).approximation.patchwork
    turns = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    normals = np.array([np.cos(turns), np.sin(turns)])
    for side, k in ((-1, 5), (1, 1)):
        for owner in patchwork.owners(np.array([[1], [0.5]]) + 0.3 * normals, side * normals):
            assert (Program([made.formula("k")])(patchwork.leaves[owner].piece.interior(2)[0])[0] == k).all()
