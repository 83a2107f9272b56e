"""The flow through each boundary part, against closed forms."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from known import DISK, FLOW, LINE, SQUARE, STOKES, plane_strain, solve

import radialis
from radialis.cli import main

SIDES = {"left": "u = ue", "right": "u = ue", "bottom, top": "u = ue"}
ENDS = {"left, right": "u = 0"}
E = math.e


def assert_balance(balance, outflows, source=0, storage=0, within=1e-4):
    """Each number is within its own estimate of the truth, and no estimate is more than `within`."""
    assert list(balance.outflows) == list(outflows)
    pairs = [(balance.outflows[name], truth) for name, truth in outflows.items()]
    pairs += [(balance.source, source), (balance.storage, storage), (balance.imbalance, 0)]
    for (value, error), truth in pairs:
        assert np.all(np.abs(value - truth) <= error + 1e-10), (value, error, truth)
        assert np.all(error <= within)


@pytest.mark.parametrize(
    "equation", ["-div(k*grad(u)) = 6*x", "k*laplace(u) + 6*x = 0", "0 = -6*x - diff(k*diff(u, x), x)"]
)
def test_heat_runs_downhill_however_the_equation_is_written(equation):
    assert_balance(solve(LINE, equation, ENDS, define={"k": 3}).flows()["u"], {"left": 1, "right": 2}, 3)


def test_a_conductivity_that_depends_on_the_field():
    solution = solve(LINE, "div((1 + u)*grad(u)) = 0", {"left": "u = 0", "right": "u = 1"})
    assert_balance(solution.flows()["u"], {"left": 1.5, "right": -1.5})


def test_a_wind_is_in_the_flux_if_it_is_a_divergence_and_else_in_the_source():
    ends = {"left": "u = 1", "right": "u = exp(1)"}
    assert_balance(solve(LINE, "diff(2*u - diff(u, x), x) = u", ends).flows()["u"], {"left": -1, "right": E}, E - 1)
    solution = solve(SQUARE, "dot((1, y), grad(u)) = laplace(u)", SIDES, "exp(x)")
    assert_balance(solution.flows()["u"], {"left": 1, "right": -E, "bottom": 0, "top": 0}, 1 - E)


def test_a_plane_field_part_by_part():
    solution = solve(SQUARE, "laplace(u) = 0", "u = ue", "exp(x)*sin(y)")
    assert_balance(solution.flows()["u"], {"all": 0})
    truths = {"left": 1 - math.cos(1), "top": (1 - E) * math.cos(1)}
    assert_balance(solution.flows(parts=["left", "top"])["u"], truths)


def test_a_picked_part_is_counted_once():
    keys = {"shapes": {"plate": SQUARE}, "parts": {"strip": "x == 0 and y < 0.25"}}
    solution = solve("plate", "laplace(u) = 0", {"strip": "dn(u) = -1", "plate": "u = x"}, **keys)
    assert_balance(solution.flows()["u"], {"strip": 0.25, "plate": -0.25})


def test_regions_and_their_outlines():
    keys = {"shapes": {"core": "disk((0, 0), 0.5)"}, "define": {"k": 1, "q": 0}, "regions": {"core": {"k": 9, "q": 4}}}
    solution = solve(DISK, "-div(k*grad(u)) = q", "u = 0", **keys)
    assert_balance(solution.flows()["u"], {"all": math.pi}, math.pi)
    assert_balance(solution.flows(parts="core.boundary")["u"], {"core.boundary": math.pi}, math.pi)
    with pytest.raises(radialis.ProblemError, match="write core.boundary"):
        solution.flows(parts="core")


def test_point_sources():
    assert_balance(solve(LINE, "laplace(u) = -4*delta(0.25)", ENDS).flows()["u"], {"left": 3, "right": 1}, 4)
    assert_balance(solve(DISK, "-2*laplace(u) = 10*x*delta(0.3, 0)", "u = 0").flows()["u"], {"all": 3}, 3)


def test_periodic_parts_cancel():
    solution = solve(SQUARE, "-laplace(u) = 4*pi^2*sin(2*pi*x)", "u = ue", "sin(2*pi*x)", periodic=["left", "right"])
    assert_balance(solution.flows()["u"], {"all": 0, "left": math.tau, "right": -math.tau}, within=1e-3)


def test_curved_coordinates():
    sphere = solve(LINE, "-laplace(u) = 3 + delta(0)", {"right": "u = 0"}, coordinates="spherical")
    assert_balance(sphere.flows()["u"], {"right": 4 * math.pi + 1}, 4 * math.pi + 1)
    walls, keys = {"right, bottom, top": "u = ue"}, {"coordinates": "axisymmetric"}
    pipe = solve(SQUARE, "div((0, 1)*u - grad(u)) = 5", walls, "z - r^2", **keys)
    truths = {"right": 4 * math.pi, "bottom": 1.5 * math.pi, "top": -0.5 * math.pi}
    assert_balance(pipe.flows()["u"], truths, 5 * math.pi)
    written_out = solve(LINE, "diff(u, r, 2) + (1/r)*diff(u, r) = -4", {"right": "u = 0"}, **keys)
    assert_balance(written_out.flows()["u"], {"right": 4 * math.pi}, 4 * math.pi)


def test_a_solid():
    walls = {"right": "u = ue", "top": "dn(u) = -2", "rest": "u = ue"}
    solution = solve("box((0, 0, 0), (1, 1, 1))", "-laplace(u) = 2", walls, "exp(x)*sin(y) - z^2", tol=1e-4)
    right = -E * (1 - math.cos(1))
    assert_balance(solution.flows()["u"], {"right": right, "top": 2, "rest": -right}, 2, within=1e-2)


def test_storage_in_time():
    solution = solve(LINE, "2*laplace(u) = 2*diff(u, t)", ENDS, time=[0, 0.2], initial={"u": "sin(pi*x)"})
    for time in (0.05, None):
        out = math.tau * math.exp(-(math.pi**2) * (time or 0.2))
        assert_balance(solution.flows(t=time)["u"], {"left": out, "right": out}, storage=-2 * out, within=1e-2)


def test_a_mode():
    solution = solve(LINE, "-laplace(u) = L*u", ENDS, eigen={"value": "L", "count": 3})
    balance = solution.flows(mode=3)["u"]
    out = math.copysign(3 * math.pi * 2**0.5, balance.source.value)
    assert_balance(balance, {"left": out, "right": out}, 2 * out, within=1e-2)


def test_an_elastic_body_presses_on_its_supports():
    walls = {"bottom": "u = 0", "left, right, top": "dot(stress, normal) = 0"}
    solution = solve(SQUARE, "div(stress) + (0, -3) = 0", walls, **plane_strain(poisson=0))
    weight = np.array([0, -3])
    assert_balance(solution.flows()["u"], {"bottom": weight, "left": 0, "right": 0, "top": 0}, weight)


def test_the_free_walls_of_a_solid_carry_nothing():
    walls = {"bottom": "u = 0", "rest": "dot(stress, normal) = 0"}
    solution = solve("box((0, 0, 0), (1, 1, 1))", "div(stress) = (0, 0, 3)", walls, **plane_strain(poisson=0))
    balance, weight = solution.flows()["u"], np.array([0, 0, -3])
    assert_balance(balance, {"bottom": weight, "rest": 0}, weight)
    assert not balance.outflows["rest"].value.any()


def test_a_channel_drags_its_walls_and_conserves_its_volume():
    walls = {"left, right, bottom, top": "u = (y*(1 - y), 0)"}
    flows = solve(SQUARE, STOKES, walls, fields=FLOW, constraints="mean(p) = 0").flows()
    assert_balance(flows["p"], {"left": -1 / 6, "right": 1 / 6, "bottom": 0, "top": 0})
    drag = np.array([1, 0])
    assert_balance(flows["u"], {"left": -drag, "right": -drag, "bottom": drag, "top": drag})


def test_a_beam_rests_on_its_ends():
    solution = solve(LINE, "diff(u, x, 4) = 6*x", {"left, right": ["u = 0", "diff(u, x, 2) = 0"]})
    assert_balance(solution.flows()["u"], {"left": 1, "right": 2}, 3)


def test_the_errors_of_a_trained_network_and_of_an_earlier_solution_count():
    rough = radialis.train(solve(LINE, "-laplace(u) = 6*x", ENDS).problem, neurons=3, cycles=1)
    assert_balance(rough.flows()["u"], {"left": 1, "right": 2}, 3, within=10)
    earlier = solve(LINE, "-laplace(u) = pi^2*sin(pi*x)", ENDS, tol=1e-2)
    driven = solve(LINE, "-laplace(u) = q", ENDS, define={"q": earlier}, tol=1e-2)
    assert_balance(driven.flows()["u"], {"left": 1 / math.pi, "right": 1 / math.pi}, 2 / math.pi, within=1e-2)


def test_refusals():
    with pytest.raises(radialis.ProblemError, match="no equation has a flux"):
        solve(LINE, "(1 + x)*laplace(u) = 1", ENDS).flows()
    solution = solve(LINE, "laplace(u) = 1", ENDS)
    for options, cause in (({"t": 1}, "in time"), ({"t": [1]}, "one time"), ({"parts": ["lft"]}, "did you mean")):
        with pytest.raises(radialis.ProblemError, match=cause):
            solution.flows(**options)


def test_the_manual_and_the_command(tmp_path, capsys):
    page = (Path(__file__).parents[2] / "docs" / "flows.md").read_text(encoding="utf-8")
    (path := tmp_path / "rod.toml").write_text(page.split("```toml\n")[1].split("```")[0])
    assert main(["solve", str(path), "--flows", "--json"]) == 0
    flows = json.loads(capsys.readouterr().out)["flows"]["T"]
    assert [flows["outflows"]["left"]["value"], flows["source"]["value"]] == pytest.approx([1, 3])
    assert main(["solve", str(path), "--flows"]) == 0
    assert "out through right  2.0000" in capsys.readouterr().out
    assert main(["solve", str(path), "--through", "all,left"]) == 0
    assert "out through all   3.0000" in capsys.readouterr().out
    path.write_text(path.read_text().replace("div(k*grad(T))", "(1 + x)*laplace(T)"))
    assert main(["solve", str(path), "--flows"]) == 2
