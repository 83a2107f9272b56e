import manufactured_systems
import pytest
from manufactured import attempt, draw_case, true_error
from outcomes import ROUNDING

import radialis

# Draws that once broke the estimate: singular fluxes at corners, lone samples on a layer, polygonal holes,
# a constraint's own quadrature.
ONCE_WRONG = [69, 118, 126, 156, 210, 252, 360, 405, 328, 493, 594]
SYSTEMS = [2, 10, 13, 14, 19, 23, 24, 25, 26, 29]


def test_no_answer_misses_tol_and_nearly_all_are_solved():
    outcomes = {seed: attempt(seed) for seed in [*range(66), *ONCE_WRONG]}
    assert {seed: own for seed, own in outcomes.items() if own.misses_tol or own.flatters_a_field} == {}
    assert sum(not own.message for own in outcomes.values()) >= 0.98 * len(outcomes)


def test_a_flux_that_gathers_nearer_a_corner_than_any_sample_is_counted():
    case = draw_case(2682)
    solution = radialis.solve(radialis.Problem(**case.keys | {"tol": 5e-6}))
    assert true_error(case, solution) <= solution.error <= 5e-6


def test_nor_does_one_with_a_nonlinear_term():
    outcomes = {seed: attempt(seed, is_nonlinear=True) for seed in (1, 2, 3, 5, 7, 8)}  # 4 is slow
    assert {seed: own for seed, own in outcomes.items() if own.message or own.misses_tol} == {}


@pytest.mark.parametrize("seed", SYSTEMS)
def test_a_random_system_is_within_its_estimates(seed):
    outcome = manufactured_systems.attempt(seed)
    assert not (outcome.message or outcome.misses_tol), outcome
    assert all(error <= max(estimate, ROUNDING) for estimate, error in (*outcome.fields, *outcome.numbers)), outcome
