from manufactured import ROUNDING, attempt, draw_case, true_error

import radialis

# Draws that once broke the estimate: singular fluxes at corners, lone samples on a layer, polygonal holes,
# a constraint's own quadrature.
ONCE_WRONG = [69, 118, 126, 156, 210, 252, 360, 405, 328, 493, 594]


def test_no_answer_misses_tol_and_nearly_all_are_solved():
    outcomes = {seed: attempt(seed) for seed in [*range(66), *ONCE_WRONG]}
    solved = {seed: outcome for seed, outcome in outcomes.items() if not outcome.message}
    assert {seed: o for seed, o in solved.items() if not max(o.error, o.probe_error) <= o.tol} == {}
    assert {seed: o for seed, o in solved.items() if o.error > max(3 * o.estimate, ROUNDING)} == {}
    assert len(solved) >= 0.98 * len(outcomes)


def test_a_flux_that_gathers_nearer_a_corner_than_any_sample_is_counted():
    case = draw_case(2682)
    solution = radialis.solve(radialis.Problem(**case.keys | {"tol": 5e-6}))
    assert true_error(case, solution) <= solution.error <= 5e-6


def test_nor_does_one_with_a_nonlinear_term():
    outcomes = {seed: attempt(seed, is_nonlinear=True) for seed in (1, 2, 3, 5, 7, 8)}
    assert {seed: o for seed, o in outcomes.items() if not max(o.error, o.probe_error) <= o.tol} == {}
