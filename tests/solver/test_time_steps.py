"""The steps themselves: their order, their stability over long runs, and what a long run keeps."""

import numpy as np
import pytest
from in_time import FROM_ANSWER, HEAT, WAVE, assert_right_throughout, run, true_error
from known import LINE, SQUARE, solve

import radialis
from radialis.problem.schedule import Schedule
from radialis.results.slabs import DEVIATIONS
from radialis.results.solution import Solution
from radialis.solver.stepping import run_in_time
from radialis.solver.stepping.march import March
from radialis.solver.stepping.settings import Settings
from radialis.solver.stepping.step import Step
from radialis.solver.stepping.stepper import Stepper
from radialis.solver.stepping.trail import Trail


def in_time(domain, equation, boundary, end, initial, answer, **keys):
    keys |= {"time": [0, end], "initial": initial, "define": {"ue": answer}}
    return radialis.Problem(domain=domain, equations=equation, boundary={"all": boundary}, **keys)


def errors_with_even_steps(problem, stages, count):
    """At the end, and the largest between the steps. The control in time is off, and the one in space is tight."""
    settings = Settings(tol=1e3, in_time=1e3, in_space=1e-12, stages=stages, longest=1 / count)
    trail = Trail(problem, settings, {}, 1 + DEVIATIONS)
    March(trail, Schedule.of(problem)).run()
    solution, points = Solution(problem, trail.history.at(trail.time), 1.0, {}, {}), np.linspace(0, 1, 9)[:, None]
    assert solution.step_count == count
    errors = np.abs(solution.evaluate("u - ue", points, t=np.linspace(0.9, 1, 101) * trail.time)).max(axis=1)
    return errors[-1], errors.max()


@pytest.mark.parametrize(("stages", "end"), [(4, 25), (6, 47)])
def test_the_order_of_convergence(stages, end):
    """Radau IIA has order 2s - 1 at the ends of its steps. Between them, the stages' polynomial has order s."""
    problem = in_time(LINE, WAVE, "u = 0", end, FROM_ANSWER, "sin(pi*x)*cos(pi*t)")
    orders = np.log2(np.divide(*(errors_with_even_steps(problem, stages, count) for count in (50, 100))))
    assert round(orders[0]) == 2 * stages - 1  # rounding comes before the limit is reached more closely
    assert round(orders[1]) >= stages


def nine_patch_wave(periods):
    """The regions that the report names cut the square in nine."""
    shapes = {"a": "rectangle((0.3, -1), (0.65, 2))", "b": "rectangle((-1, 0.35), (2, 0.7))"}
    keys = {"shapes": shapes, "report": {"area": "integral(1, a) + integral(1, b)"}}
    return in_time(
        SQUARE, WAVE, "u = 0", periods * 2**0.5, FROM_ANSWER, "sin(pi*x)*sin(pi*y)*cos(sqrt(2)*pi*t)", **keys
    )


def test_an_undamped_wave_keeps_tol_for_fifty_periods_and_for_ten_with_steps_ten_times_smaller():
    free = radialis.solve(nine_patch_wave(50), 1e-3)
    small = run_in_time(nine_patch_wave(10), 1e-3, longest_step=0.5 / free.step_count)
    assert small.step_count >= 2 * free.step_count
    for solution in (free, small):
        assert solution.patch_count >= 9
        assert_right_throughout(solution, u="ue")


def test_fast_ripples_that_the_steps_damp_are_counted():
    """A string let go from a parabola is that parabola again after each period."""
    solution = run(LINE, WAVE, "u = 0", 4, {"u": "x*(1 - x)", "diff(u, t)": 0}, tol=3e-3, report={"end": "at(u, 0.02)"})
    assert_right_throughout(solution, end=0.02 * 0.98)


def test_a_faint_growing_mode_is_not_damped():
    answer = "x + 1e-7*sin(pi*x)*exp((100 - pi^2)*t)"
    assert_right_throughout(run(LINE, f"{HEAT} + 100*(u - x)", "u = x", 0.2, "ue", answer, 1e-3), u="ue")


def test_a_stable_state_takes_long_steps_though_its_reaction_would_grow():
    solution = run(LINE, f"{HEAT} + 30*u*(1 - u)", "u = 0", 1000, "sin(pi*x)", tol=1e-3)
    steady = solve(LINE, "laplace(u) + 30*u*(1 - u) = 0", "u = 0", guess={"u": "sin(pi*x)"})
    assert solution.evaluate("u", [0.3]) == pytest.approx(steady.evaluate("u", [0.3]), rel=1e-4)
    assert solution.step_count < 40


def test_ten_times_the_span_takes_about_ten_times_the_steps():
    answer = "exp(-x)*cos(2*t - x)"
    short, long = (run(LINE, HEAT, "u = ue", end, "ue", answer) for end in (10, 100))
    assert 7 < long.step_count / short.step_count < 12
    assert long.neuron_count <= short.neuron_count
    assert true_error(long) < long.tol


def test_a_settled_run_keeps_almost_no_more_history():
    short, long = (run(LINE, HEAT, "u = x", end, "ue", "x + sin(pi*x)*exp(-pi^2*t)") for end in (10, 1000))
    assert long.step_count <= short.step_count + 6


def test_patches_follow_a_front():
    """Those behind it are merged again, so their number does not grow with the distance."""
    answer = "1/(1 + exp((x - 30 - t*sqrt(2)/4)/sqrt(2)))"
    solution = run("interval(0, 200)", f"{HEAT} + u*(1 - u)*(u - 0.25)", "dn(u) = 0", 400, "ue", answer, 1e-4)
    assert_right_throughout(solution, u="ue")
    counts = [slab.patchwork.neuron_count for slab in solution.approximation.series.slabs]
    assert max(counts[-10:]) <= 1.3 * max(counts[: len(counts) // 3])


def test_a_faint_pulse_that_one_step_spans_keeps_its_heat():
    s = "((t - 0.24035)/0.0132)"
    equation = f"diff(u, t) = 0.0215*laplace(u) + 0.01*(1 - tanh({s})^2)"
    answer = f"1 + exp(-0.0215*pi^2*t)*cos(pi*x) + 0.000132*(1 + tanh({s}))"
    solution = run(LINE, equation, "dn(u) = 0", 1, "ue", answer, 5e-3, report={"heat": "mean(u)"})
    assert_right_throughout(solution, u="ue", heat=1.000264)


def test_equations_frozen_at_wild_stages_serve_no_other_step(monkeypatch):
    """With so large a Jacobian, the iteration would not move, and a front would stand still for a step."""
    solved, fails = Step.solve, [True]

    def runs_wild_once(step, *arguments):
        has_root = solved(step, *arguments)
        if step.start > 0 and fails and fails.pop():
            step.weights = [1e7 * own for own in step.weights]
            monkeypatch.setattr(Stepper, "longest", 0.6 * (step.end - step.start))
            return False
        return has_root

    monkeypatch.setattr(Step, "solve", runs_wild_once)
    equation, answer = "diff(u, t) = 0.2*laplace(u) + 40*u*(1 - u)*(u - 0.25)", "(1 - tanh((x - 0.3 - t)/0.2))/2"
    assert_right_throughout(run(LINE, equation, "u = ue", 0.3, "ue", answer, 1e-3), u="ue")
