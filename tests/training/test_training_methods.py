"""What each method reaches, against closed forms."""

import numpy as np
import pytest
from training_cases import CASES, SQUARE, case, inner_points, true_error

import radialis
from radialis.network.kernels import KERNELS
from radialis.training import paper
from radialis.training.settings import PERCEPTRON_METHODS, SHAPE_METHODS, WEIGHT_METHODS

SEVERAL = ("poisson", "robin", "nonlinear")


def test_the_defaults_reach_1e_8_on_the_model_problem():
    trained = radialis.train(case("poisson"))
    assert trained.network.centres.shape == (64, 2)
    assert true_error(trained) < 1e-8


def test_64_neurons_resolve_a_bump_off_the_grid():
    bump = radialis.Problem(
        domain=SQUARE,
        equations="laplace(u) = laplace(exact)",
        define={"exact": "1/(1 + 200*((x - 0.43)^2 + (y - 0.57)^2))"},
        boundary={"all": "u = exact"},
    )
    assert true_error(radialis.train(bump, cycles=80)) < 1e-4


@pytest.mark.parametrize("options", [paper.paper_options("cg"), {"weights": "cg", "shapes": "gd"}])
def test_the_papers_method_reaches_its_accuracy(options):
    trained = radialis.train(paper.model_problem(), **options, cycles=500)
    assert paper.relative_error(trained.network) < 5e-4
    assert np.abs(paper.misses(trained.network)).max() < 3e-5


def test_a_perceptron_reaches_3e_6_by_levenberg_marquardt():
    trained = radialis.train(case("poisson"), network="perceptron", hidden=(16, 16), method="lm", cycles=120)
    assert true_error(trained) < 3e-6


@pytest.mark.parametrize("name", CASES)
def test_the_defaults_on_every_kind_of_problem(name):
    assert true_error(radialis.train(case(name), neurons=36, cycles=25)) < 1e-4


@pytest.mark.parametrize("name", ["flow", "complex", "turned and far", "beam"])
def test_a_perceptron_on_other_kinds_of_problem(name):
    assert true_error(radialis.train(case(name), network="perceptron", hidden=(8, 8), cycles=60)) < 1e-2


@pytest.mark.parametrize("name", SEVERAL)
@pytest.mark.parametrize("weights", WEIGHT_METHODS)
def test_every_method_for_the_weights(name, weights):
    neurons = 8 if name == "nonlinear" else 36
    trained = radialis.train(case(name), neurons=neurons, weights=weights, shapes="gd", weight_steps=70, cycles=30)
    assert true_error(trained) < 0.05


@pytest.mark.parametrize("name", SEVERAL)
@pytest.mark.parametrize("shapes", [name for name in SHAPE_METHODS if name != "fixed"])
def test_every_method_for_the_shapes_beats_fixed_ones(name, shapes):
    options = {"neurons": 5 if name == "nonlinear" else 16, "width": 0.7, "interior_points": 150}
    fixed = radialis.train(case(name), shapes="fixed", **options)
    trained = radialis.train(case(name), shapes=shapes, cycles=60, **options)
    assert trained.history.loss.min() < fixed.history.loss.min() / 2
    assert true_error(trained) < true_error(fixed)


@pytest.mark.parametrize("shapes", SHAPE_METHODS)
def test_every_method_for_the_shapes_goes_with_iterated_weights(shapes):
    trained = radialis.train(case("poisson"), neurons=36, weights="cg", shapes=shapes, cycles=20)
    assert true_error(trained) < 0.02


@pytest.mark.parametrize("name", SEVERAL)
@pytest.mark.parametrize("method", PERCEPTRON_METHODS)
def test_every_method_for_a_perceptron(name, method):
    trained = radialis.train(case(name), network="perceptron", hidden=8, method=method, cycles=30)
    assert true_error(trained) < 0.2


@pytest.mark.parametrize("kernel", KERNELS)
def test_every_kernel(kernel):
    assert true_error(radialis.train(case("robin"), neurons=36, kernel=kernel, cycles=15)) < 1e-4


def test_a_constraint_fixes_the_pressure():
    problem = case("flow")
    points = inner_points(problem)
    pressure = radialis.train(problem, neurons=36, cycles=10).evaluate("p", points)
    assert pressure == pytest.approx(points[:, 0] - points[:, 1], abs=1e-3)


@pytest.mark.parametrize(("guess", "middle"), [({}, 0.14053921440), ({"u": "4*sin(pi*x)"}, 4.09146724619)])
def test_the_guess_picks_the_branch(guess, middle):
    """Bratu's problem has u(1/2) = 2 log(cosh(t/4)), for the two roots of t = sqrt(2) cosh(t/4)."""
    problem = radialis.Problem(
        domain="interval(0, 1)", equations="diff(u, x, 2) + exp(u) = 0", boundary={"all": "u = 0"}, guess=guess
    )
    assert radialis.train(problem, neurons=30, cycles=20).evaluate("u", [0.5]) == pytest.approx(middle, rel=1e-5)


@pytest.mark.parametrize("neurons", [12, 16, 20, 24])
def test_a_nonlinear_problem_keeps_to_the_level_that_its_boundary_sets(neurons):
    """The equations also hold for -300 K."""
    problem = radialis.Problem(
        domain="interval(0, 1)", equations="diff(u, x, 2) = 0", boundary={"all": "-20*dn(u) = 5.67e-8*(u^4 - 300^4)"}
    )
    assert radialis.train(problem, neurons=neurons, cycles=10).evaluate("u", [0.3]) == pytest.approx(300, rel=1e-5)
