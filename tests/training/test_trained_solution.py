"""The options of `train`, what it returns, and what it refuses."""

from pathlib import Path

import numpy as np
import pytest
from training_cases import case, inner_points, true_error

import radialis
from radialis.training import paper
from radialis.training.problems import Course
from radialis.training.settings import Settings

PAPER = {"weights": "cg", "shapes": "gd"}


@pytest.mark.parametrize("name", ["poisson", "turned and far", "complex"])
def test_the_network_is_a_sum_of_gaussians_in_the_problems_coordinates(name):
    trained = radialis.train(case(name), neurons=20, cycles=3)
    points, network = inner_points(trained.problem), trained.network
    squares = ((points[:, None] - network.centres) ** 2).sum(axis=2)
    expected = np.exp(-squares / network.widths**2) @ network.weights
    assert trained.evaluate("u", points) == pytest.approx(expected, abs=1e-7)
    assert network(points) == pytest.approx(expected, abs=1e-7)
    assert network(points[0]) == pytest.approx(expected[:1], abs=1e-7)


def test_the_papers_start_points_and_loss():
    course = Course(case("poisson"), Settings(PAPER | {"penalty": 70.0}, ("penalty",)))
    network, (interior, boundary) = course.start.network, (site.points.T for site in course.start.loss.sites)
    assert np.unique(network.centres.round(12)) == pytest.approx(np.linspace(-0.2, 1.2, 8))
    assert len(interior) == 100
    assert len(boundary) == 124
    assert [np.sum(np.abs(boundary[:, axis] - end) < 1e-9) for axis in (0, 1) for end in (0, 1)] == [32] * 4

    current = course.start.with_weights(np.random.default_rng(0).standard_normal(64))
    u = current.network
    inside = (u(interior, (2, 0)) + u(interior, (0, 2)))[:, 0] - np.sin(np.pi * interior).prod(axis=1)
    assert current.value == pytest.approx(inside @ inside / 2 + 70 / 2 * (u(boundary) ** 2).sum())
    assert current.norms == pytest.approx((np.mean(inside**2) ** 0.5, np.mean(u(boundary) ** 2) ** 0.5))
    assert not np.isin(course.renew(current).loss.sites[0].points, interior).any()


def test_errors_are_measured_against_solve():
    trained = radialis.train(case("poisson", report={"middle": "at(u, 0.5, 0.5)"}), neurons=16, cycles=2)
    points = (np.indices((200, 200)).reshape(2, -1).T + 0.5) / 200
    miss, exact = trained.evaluate("u - exact", points), trained.evaluate("exact", points)
    assert isinstance(trained, radialis.Solution)
    assert trained.error == pytest.approx(np.mean(miss**2) ** 0.5 / exact.std(), rel=1e-2)
    assert trained.errors["middle"] == pytest.approx(abs(trained.report["middle"] * -2 * np.pi**2 - 1), rel=1e-2)
    value, error = trained.compute("integral(u)")
    assert error == pytest.approx(abs(value / (-2 / np.pi**4) - 1), rel=1e-2)


def test_the_reference_is_tightened_for_an_accurate_network():
    trained = radialis.train(case("poisson"), cycles=25)
    assert 0.3 < trained.error / true_error(trained) < 3
    assert trained.error < 1e-7


def test_where_solve_refuses_the_error_says_so_and_the_rest_works():
    floating = case("poisson", equations="laplace(u) = 0", boundary={"all": "dn(u) = normal[0]"})
    trained = radialis.train(floating, neurons=25, cycles=10)
    with pytest.raises(radialis.ProblemError, match="measured against solve.*not unique"):
        _ = trained.error
    value, error = trained.compute("mean(diff(u, x))")
    assert value == pytest.approx(1, rel=1e-3)
    assert np.isnan(error)
    assert "25 neurons" in repr(trained)


def test_history_has_a_record_for_each_cycle():
    trained = radialis.train(case("poisson"), neurons=16, cycles=7, penalty=50, interior_points=90, boundary_points=40)
    history = trained.history
    assert (len(history), trained.status) == (7, "capped")
    assert history.loss == pytest.approx((90 * history.interior**2 + 50 * 40 * history.boundary**2) / 2)
    assert (np.diff(history.time) > 0).all()
    assert history[-1].loss < history[0].loss


@pytest.mark.parametrize("stop", [(1e-2, 1.0), (1.0, 1e-5), (1e-2, 1e-5)])
def test_it_stops_when_both_norms_are_small(stop):
    trained = radialis.train(case("poisson"), neurons=25, stop=stop)
    is_small = (trained.history.interior <= stop[0]) & (trained.history.boundary <= stop[1])
    assert trained.status == "met"
    assert is_small.tolist() == [False] * (len(is_small) - 1) + [True]


@pytest.mark.parametrize("options", [{}, PAPER, {"network": "perceptron", "hidden": (5,)}])
def test_the_seed_decides_the_network(options):
    first, again, other = (radialis.train(case("poisson"), cycles=3, seed=s, **options).network for s in (4, 4, 5))
    assert np.array_equal(first.weights, again.weights)
    assert np.array_equal(first.shapes, again.shapes)
    assert not np.array_equal(first.weights, other.weights)


@pytest.mark.parametrize(
    "options",
    [
        {"weights": "gd", "shapes": "gd", "weight_rate": 1.0},
        {"weights": "gd", "shapes": "fixed", "weight_rate": 1e-3},
        {"network": "perceptron", "method": "quickprop", "rate": 1e6},
    ],
)
def test_a_run_that_diverges_says_so_and_keeps_its_best(options, caplog):
    trained = radialis.train(case("poisson"), **options)
    assert trained.status == "diverged"
    assert "diverged" in trained.message
    assert "diverged" in caplog.text
    assert len(trained.history) < 20
    assert true_error(trained) < 3


def test_a_good_network_outlives_a_ruinous_step():
    trained = radialis.train(case("poisson"), **PAPER, shape_rate=1e4, cycles=10)
    assert trained.history.loss[-1] > 10 * trained.history.loss[0]
    assert paper.relative_error(trained.network) < 0.02


@pytest.mark.parametrize("shapes", ["gd", "rprop", "quickprop"])
def test_widths_stay_positive_under_huge_steps(shapes):
    widths = []
    radialis.train(case("poisson"), shapes=shapes, shape_rate=1e5, cycles=5, watch=lambda n: widths.append(n.widths))
    assert 0 < np.min(widths) < 1e-3
    assert np.isfinite(widths).all()


def test_a_problem_with_nothing_to_learn():
    trained = radialis.train(case("poisson", equations="laplace(u) = 0"), neurons=9)
    assert not trained.network.weights.any()
    assert trained.error == 0


@pytest.mark.parametrize("neurons", [1, 2, 7, 50])
def test_any_number_of_neurons(neurons):
    trained = radialis.train(case("poisson"), neurons=neurons, cycles=15)
    assert trained.neuron_count == len(np.unique(trained.start.centres, axis=0)) == neurons
    assert trained.history.loss[-1] < trained.history.loss[0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"weights": "adam"}, "weights: 'adam' is unknown.*gd, steepest, cg-fr, cg-pr, cg, rprop.*qr"),
        ({"shapes": "lmm"}, "fixed, gd, rprop, irprop, quickprop, bfgs, lm"),
        ({"kernel": "gauss"}, "gaussian, multiquadric"),
        ({"network": "mlp"}, "rbf, perceptron"),
        ({"network": "perceptron", "method": "qr"}, "method: 'qr' is unknown.*rprop"),
        ({"network": "perceptron", "neurons": 5}, "neurons: .*network='rbf'"),
        ({"network": "perceptron", "hidden": (4, 0)}, "hidden"),
        ({"method": "rprop"}, "method: .*network='perceptron'"),
        ({"nuerons": 5}, "did you mean 'neurons'"),
        ({"neurons": 0}, "neurons: .*at least 1"),
        ({"neurons": 10**6}, "limit"),
        ({"interior_points": 10**9}, "too many"),
        ({"cycles": 2.5}, "cycles: .*whole"),
        ({"seed": -1}, "seed"),
        ({"width": -1}, "width: .*above 0"),
        ({"penalty": np.nan}, "penalty"),
        ({"stop": (1, 2, 3)}, "stop"),
        ({"resample": "yes"}, "True or False"),
        ({"weight_rate": 0.1}, "takes no rate"),
    ],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(radialis.ProblemError, match=cause):
        radialis.train(case("poisson"), **options)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"equations": "div(where(x < 0.5, 1, 10)*grad(u)) = 1"}, "interfaces"),
        ({"equations": "laplace(u) = log(x - 0.5)"}, r"equations: it is undefined at \("),
        ({"equations": "laplace(u) = log(u - 5)"}, r"first guess; give another in \[guess\]"),
        ({"equations": "laplace(u) = u^2", "guess": {"u": "sqrt(-x)"}}, r"\[guess\] u"),
        ({"constraints": ["maximum(u) = 1"]}, "constraints: .*at, integral and mean"),
    ],
)
def test_problems_that_it_refuses(changes, cause):
    with pytest.raises(radialis.ProblemError, match=cause):
        radialis.train(case("poisson", **changes))


@pytest.mark.parametrize(
    ("key", "cause"),
    [("regions", "interfaces"), ("interfaces", "interfaces"), ("time", "in time"), ("eigen", "eigenvalues")]
    + [("unknowns", "unknowns")],
)
def test_keys_that_it_refuses_by_name(key, cause):
    problem = case("poisson")
    problem.keys[key] = {"given": 1}
    with pytest.raises(radialis.ProblemError, match=f"{key}: train .* does not cover .*{cause}"):
        radialis.train(problem)


def test_the_manuals_example():
    page = (Path(__file__).parents[2] / "docs" / "training.md").read_text(encoding="utf-8")
    names = {}
    exec(page.split("```python")[1].split("```")[0], names)
    assert names["middle"] == pytest.approx([-1 / (2 * np.pi**2)], rel=1e-7)
    assert names["error"] < 1e-7
