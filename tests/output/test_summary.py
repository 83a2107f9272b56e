"""Results as text and for JSON."""

import copy
import math

import pytest

import radialis
from radialis.output.summary import as_record, as_text
from radialis.results.solution import LeftOut


@pytest.fixture(scope="module")
def with_results():
    rod = radialis.solve(
        radialis.Problem(domain="interval(0, 1)", equations="laplace(u) = 1", boundary={"all": "u = 0"})
    )

    def changed(**results):
        vars(solution := copy.copy(rod)).update(results)
        return solution

    return changed


def test_numbers_that_are_complex_or_have_no_limit(with_results):
    solution = with_results(errors={"u": 1e-7, "notch": math.inf, "z": 1e-3}, report={"notch": math.nan, "z": 1 + 2j})
    assert as_record(solution, solution.errors)["report"] == {"notch": None, "z": {"real": 1, "imag": 2}}
    assert "notch  has no limit" in as_text(solution)


def test_a_long_list_of_places_is_cut_short(with_results):
    text = as_text(with_results(left_out=[LeftOut("u", (k, 0.0), 0.01) for k in range(9)]))
    assert "(5, 0) and 3 more points." in text and "(6, 0)" not in text


def test_the_ends_of_a_late_span_are_told_apart(with_results):
    assert "t = 86400 to 86400.002." in as_text(with_results(left_out_times=[(86400, 86400.002)]))
