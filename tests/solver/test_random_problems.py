"""A sample of the long run, and the draws that once went wrong."""

import tomllib
from pathlib import Path

import numpy as np
import pytest
from longrun.errors import field_error
from longrun.outcomes import attempt

import radialis

ONCE_WRONG = tomllib.loads(Path(__file__).with_name("once_wrong.toml").read_text())
SAMPLE = [1, 2, 3, 4, 5, 10, 15, 16, 17, 18, 19, 20, 22, 23, 101698, 200196]


@pytest.mark.parametrize("seed", SAMPLE)
def test_a_draw_is_solved_within_its_estimates(seed):
    outcome = attempt(seed)
    assert outcome.errors and not outcome.misses_tol and min(outcome.ratios, default=1) >= 1, str(outcome)


@pytest.mark.parametrize("name", ONCE_WRONG)
def test_a_problem_that_once_broke_the_estimate(name):
    solution = radialis.solve(radialis.Problem(**ONCE_WRONG[name]))
    assert field_error(solution, "u", "ue") <= max(solution.error, 1e-12)
    truth, _ = solution.compute(ONCE_WRONG[name]["report"]["probe"].replace("at(u", "at(ue"))
    np.testing.assert_allclose(solution.report["probe"], truth, rtol=solution.tol)
