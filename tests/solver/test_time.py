"""Problems in time against closed forms."""

import math

import numpy as np
import pytest
from in_time import AT_REST, FROM_ANSWER, HEAT, WAVE, assert_right_throughout, run
from known import FLOW, LINE, SQUARE

import radialis

PAIR = {"u": "scalar", "v": "scalar"}
RING = {"periodic": ["left", "right"]}


@pytest.mark.parametrize(
    ("domain", "equation", "boundary", "end", "answer", "keys"),
    [
        (LINE, HEAT, "u = 0", 2, "sin(pi*x)*exp(-pi^2*t)", {}),
        (SQUARE, HEAT, "dn(u) = 0", 0.1, "300 + cos(pi*x)*cos(2*pi*y)*exp(-5*pi^2*t)", {}),
        (LINE, HEAT, {"right": "u = ue"}, 1, "exp(-r^2/(4*t + 0.1))/(4*t + 0.1)^1.5", {"coordinates": "spherical"}),
        (
            LINE,
            "diff(u, t) = (1 + 0.9*sin(5*t))*laplace(u)",
            "u = 0",
            1,
            "sin(pi*x)*exp(-pi^2*(t + 0.18*(1 - cos(5*t))))",
            {},
        ),
        (LINE, "diff(u, t) + diff(u, x) = 0", {}, 1.3, "exp(4*cos(2*pi*(x - t)))", RING),
        (
            "interval(-20, 20)",
            "1j*diff(u, t) + laplace(u) + 2*abs(u)^2*u = 0",
            "u = ue",
            0.5,
            "exp(1j*x)/cosh(x - 2*t)",
            {"tol": 1e-4},
        ),
        ("interval(-10, 10)", HEAT, "u = ue", 1, "erf(x/sqrt(4*t + 1e-300))", {"tol": 1e-5}),
    ],
    ids=["decay", "offset", "sphere", "changing conductivity", "advection", "soliton", "jump at the start"],
)
def test_first_order(domain, equation, boundary, end, answer, keys):
    assert_right_throughout(run(domain, equation, boundary, end, "ue", answer, **keys), u="ue")


def test_a_vibrating_beam():
    answer = "sin(pi*x)*cos(pi^2*t) + 0.1*sin(2*pi*x)*sin(4*pi^2*t)"
    solution = run(LINE, "diff(u, t, 2) + diff(u, x, 4) = 0", ["u = 0", "laplace(u) = 0"], 0.6, FROM_ANSWER, answer)
    assert_right_throughout(solution, u="ue")


def test_a_wave_leaves_through_an_absorbing_end():
    boundary = {"left": "u = sin(3*t)", "right": "dn(u) + diff(u, t) = 0"}
    assert_right_throughout(run(LINE, WAVE, boundary, 3, FROM_ANSWER, "sin(3*(t - x))"), u="ue")


def test_a_very_stiff_exchange():
    equations = ["diff(u, t) = 0.01*laplace(u) - 1e7*(u - v)", "diff(v, t) = 0.01*laplace(v) + 1e7*(u - v)"]
    start = {"u": "2 + cos(pi*x)", "v": 1}
    keys = {"fields": PAIR, "report": {"end": "at(u, 0)"}, "tol": 1e-4}
    solution = run(LINE, equations, ["dn(u) = 0", "dn(v) = 0"], 1, start, **keys)
    assert solution.report["end"] == pytest.approx(1.5 + 0.5 * math.exp(-0.01 * math.pi**2), rel=1e-6)
    assert solution.step_count < 60


def test_a_pressure_needs_no_start_value():
    define = {"pe": "-(cos(2*x) + cos(2*y))/4*exp(-0.4*t)"}
    equations = ["diff(u, t) + dot(grad(u), u) + grad(p) = 0.1*laplace(u)", "div(u) = 0"]
    answer = "(-cos(x)*sin(y), sin(x)*cos(y))*exp(-0.2*t)"
    keys = {"fields": FLOW, "define": define, "constraints": ["mean(p - pe) = 0"], "tol": 1e-4}
    assert_right_throughout(run(SQUARE, equations, "u = ue", 1, "ue", answer, **keys), u="ue", p="pe")


def test_an_equation_with_no_rate_follows_its_data():
    assert_right_throughout(run(LINE, "laplace(u) = sin(t)", "u = 0", 10, {}, "sin(t)*x*(x - 1)/2"), u="ue")


def test_a_quenched_slab_and_its_reports():
    """The start clashes with the boundary. The truths are from the Fourier series."""
    report = {
        "half": "when(at(u, 0) == 50)",
        "early": "at(u, 0.5, 0.02)",
        "exposure": "time_integral(mean(u))",
        "rate": "at(diff(u, t), 0, 0.3)",
        "stored": "mean(u, t=0.5)",
    }
    solution = run(LINE, HEAT, {"left": "dn(u) = 0", "right": "u = 0"}, 1, 100, report=report)
    k = (np.arange(20_000) + 0.5) * np.pi
    heights = 200 * np.sin(k) / k
    half = solution.report["half"]
    half -= (heights @ np.exp(-(k**2) * half) - 50) / (heights @ (-(k**2) * np.exp(-(k**2) * half)))
    assert_right_throughout(
        solution,
        half=half,
        early=heights @ (np.cos(k / 2) * np.exp(-0.02 * k**2)),
        exposure=200 * np.sum((1 - np.exp(-(k**2))) / k**4),
        rate=heights @ (-(k**2) * np.exp(-0.3 * k**2)),
        stored=200 * np.sum(np.exp(-0.5 * k**2) / k**2),
    )
    assert all(end <= 0.01 for _, end in solution.left_out_times)


@pytest.mark.parametrize(
    ("source", "flux"),
    [
        ("exp(-((t - 0.37)/1e-5)^2)/1e-5/sqrt(pi)*(1 + cos(pi*x))", "0"),
        ("0", "where(t > 0.3 and t < 0.3001, 1e4, 0)"),
        ("cos(pi*x) + where(t > 0.1, 1e4*exp(-(t - 0.1)*1e4), 0)", "0"),
        ("where(t > 0.4 and t < 0.41, 1e5, 0)*exp(-((x - 0.3)/0.001)^2)/sqrt(pi)", "0"),
        ("1e5*exp(-((x - 0.3)/0.001)^2 - ((t - 0.3)/0.01)^2)/pi", "0"),
    ],
    ids=["smooth", "switched", "switched and fading", "a switched spot", "a flash in one spot"],
)
def test_a_short_pulse_is_not_stepped_over(source, flux):
    boundary = {"left": f"dn(u) = {flux}", "right": "dn(u) = 0"}
    solution = run(LINE, f"{HEAT} + {source}", boundary, 0.5, 0, tol=1e-4, report={"heat": "integral(u)"})
    assert_right_throughout(solution, heat=1)


@pytest.mark.parametrize(("flux", "heat"), [("1/sqrt(t)", 2), ("1 + 1e3*exp(-1e4*t)", 1.1)])
def test_data_that_change_sharply_just_after_a_clash(flux, heat):
    boundary = {"left": f"dn(u) = {flux}", "right": "dn(u) = 0"}
    assert_right_throughout(run(LINE, HEAT, boundary, 1, 0, tol=1e-3, report={"heat": "mean(u)"}), heat=heat)


def test_a_sawtooth():
    solution = run(LINE, f"{HEAT} + cos(pi*x) + atan(tan(10*t))", "dn(u) = 0", 1, 0, report={"level": "mean(u)"})
    assert_right_throughout(solution, level=(10 - 3 * math.pi) ** 2 / 20)


def test_heat_is_kept_across_a_periodic_seam_that_joins_two_conductivities():
    keys = {"report": {"heat": "mean(u)"}, "tol": 1e-4, **RING}
    assert_right_throughout(
        run(LINE, "diff(u, t) = div((1 + t*x)*grad(u))", {}, 0.05, "1 + sin(2*pi*x)", **keys), heat=1
    )


def test_a_faint_field_that_a_strong_one_drives():
    equations, start = [HEAT, "diff(v, t) = laplace(v) + 1e-20*u"], {"u": "1e22*sin(pi*x)", "v": 0}
    solution = run(LINE, equations, ["u = 0", "v = 0"], 0.1, start, fields=PAIR)
    assert_right_throughout(solution, v="100*t*sin(pi*x)*exp(-pi^2*t)")


def test_a_field_that_stays_uniform_under_a_square_wave():
    solution = run(LINE, f"{HEAT} + sign(sin(20*pi*t)) + 1", "dn(u) = 0", 1.03, 0, report={"level": "mean(u)"})
    assert_right_throughout(solution, level=1.06)


def test_reports_with_their_own_jumps_and_pulses():
    report = {
        "above": "time_integral(where(mean(u) > 0.5, 1, 0))",
        "barely": "time_integral(where(mean(u) > 0.9999, 1, 0))",
        "window": "time_integral(mean(u*where(t > 0.7 and t < 0.701, 1, 0)))",
        "flash": "time_integral(exp(-((t - 0.6137)/1e-4)^2)*mean(1))",
        "spike": "when(mean(1)*exp(-((t - 0.6)/0.001)^2) > 0.5)",
    }
    solution = run(LINE, "diff(u, t) = 0.01*laplace(u) + cos(t)", "dn(u) = 0", 3, "cos(pi*x)", tol=1e-5, report=report)
    assert_right_throughout(
        solution,
        above=2 * math.pi / 3,
        barely=2 * math.acos(0.9999),
        window=math.cos(0.7) - math.cos(0.701),
        flash=1e-4 * math.sqrt(math.pi),
        spike=0.6 - 0.001 * math.sqrt(math.log(2)),
    )


def test_an_event_just_after_a_clash():
    solution = run(LINE, HEAT, "u = 0", 1, 1, tol=1e-3, report={"soon": "when(at(u, 0.01) == erf(1))"})
    assert_right_throughout(solution, soon=0.25e-4)


def test_the_rate_of_a_ramp_is_taken():
    equation = f"{HEAT} + diff(where(t < 0.1, t, 0.1), t)"
    assert_right_throughout(run(LINE, equation, "dn(u) = 0", 0.3, "cos(pi*x)", report={"level": "mean(u)"}), level=0.1)


def test_a_point_source_that_swings():
    solution = run(LINE, f"{HEAT} + delta(0.2)*sin(t)", "dn(u) = 0", 2, 0, tol=1e-5, report={"heat": "integral(u)"})
    assert_right_throughout(solution, heat=1 - math.cos(2))


@pytest.mark.parametrize("inner", ["1 + 3*t", "where(t > 0.4 and t < 0.41, 4, 1)"])
def test_materials_that_differ_only_after_the_start(inner):
    """The rod is so quick that it is always steady."""
    boundary, define = {"left": "u = 0", "right": "u = 1"}, {"k": f"1e6*where(x < 0.5, {inner}, 1)"}
    solution = run(LINE, "diff(u, t) = div(k*grad(u))", boundary, 1, "x", tol=1e-4, define=define)
    conductivity = solution.evaluate(inner, [0.1], t=0.409)
    assert solution.evaluate("u", [0.5], t=0.409) == pytest.approx(1 / (1 + conductivity), rel=1e-4)


def test_evaluating_at_many_times():
    solution, times = run(LINE, HEAT, "u = 0", 0.2, "sin(pi*x)", tol=1e-8), np.array([0, 0.013, 0.2])
    truth = np.outer(np.exp(-(np.pi**2) * times), np.sin(np.pi * np.array([0.25, 0.5])))
    np.testing.assert_allclose(solution.evaluate("u", [[0.25], [0.5]], t=times), truth, atol=1e-8)
    with pytest.raises(radialis.ProblemError, match="outside the span"):
        solution.evaluate("u", [[0.5]], t=0.3)


def test_a_blow_up_stops_with_its_time_and_keeps_the_rest():
    with pytest.raises(radialis.ConvergenceError, match=r"stops at t = (0\.999|1\.000|1,).*u blows up") as caught:
        run(LINE, f"{HEAT} + u^2", "dn(u) = 0", 2, 1, tol=1e-3)
    assert caught.value.solution.evaluate("u", [[0.3]], t=0.9) == pytest.approx(10, rel=1e-3)


@pytest.mark.parametrize(
    ("equation", "initial", "report", "message"),
    [
        (HEAT, {}, {}, "start value of u is missing"),
        (WAVE, {"u": 0}, {}, r"start value of .*diff\(u, t\).* is missing"),
        ("diff(u, t) = div(where(x < 0.3 + t, 1, 2)*grad(u))", "x*(1 - x)", {}, "a border that moves"),
        ("diff(where(t < 0.05, 1, 2)*u, t) = laplace(u)", "x*(1 - x)", {}, "jumps at t = 0.05"),
        (f"{HEAT} + diff(where(x < t, 1, 0), t)", 0, {}, "a jump that moves"),
        ("(1 + delta(0.5))*diff(u, t) = laplace(u)", 0, {}, "may hold no rate"),
        ("diff(u, t) = -laplace(u)", "x*(1 - x)", {}, "no stable solution"),
        (f"{HEAT} + where(t < 1e-13, 1e13, 0)", 0, {}, "lasts less than"),
        (HEAT, AT_REST, {}, "takes no start value"),
        (HEAT, "log(x - 0.5)", {}, "undefined at"),
        (HEAT, "sin(pi*x)", {"late": "when(at(u, 0.5) == 2)"}, "does not happen by the end"),
    ],
)
def test_refusals(equation, initial, report, message):
    with pytest.raises(radialis.ProblemError, match=message):
        run(LINE, equation, "u = 0", 0.1, initial, report=report)
