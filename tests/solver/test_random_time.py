"""Seeded random problems in time with a manufactured answer: the promise on `tol` and the estimate hold."""

import numpy as np
import pytest
from in_time import FROM_ANSWER, assert_right_throughout, run
from known import DISK, LINE, SQUARE


def drawn(seed):
    """The arguments of `run`."""
    random = np.random.default_rng(seed)
    a, b, c, phase = random.uniform(-3, 3, 4)
    domain = [LINE, LINE, SQUARE, DISK][random.integers(4)]
    y = "y" if domain != LINE else "0"
    answer = [
        f"sin({a}*x + {b}*{y} + {c}*t + {phase})*exp({a / 6}*t)",
        f"tanh({2 + abs(a)}*(x + {b / 9}*{y} - 0.2 - {abs(c) / 6}*t))",
        f"exp({a / 2}*x + {b / 3}*{y})/(1.2 + cos({c}*t + {phase}))",
    ][random.integers(3)]
    is_wave, diffusivity = random.random() < 0.3, 10 ** random.uniform(-2, 1)
    terms = [f"diff(U, t, 2) + {abs(a) * random.integers(2)}*diff(U, t)" if is_wave else "diff(U, t)"]
    terms.append(f"div(-{diffusivity}*{['1', '(1 + x^2)', '(2 + sin(2*t))'][random.integers(3)]}*grad(U))")
    terms.append(["0", f"{abs(b)}*U", "0.1*U^3", "sin(U)" if is_wave else f"{b / 3}*diff(U, x)"][random.integers(4)])
    condition = ["U", "dn(U)", "dn(U) + 2*U"][random.integers(3)]
    equation, boundary = (f"{own.replace('U', 'u')} = {own.replace('U', 'ue')}" for own in ("+".join(terms), condition))
    end, tol = random.uniform(0.3, 2), 10 ** random.uniform(-8 if domain == LINE else -5, -2)
    return domain, equation, boundary, end, FROM_ANSWER if is_wave else "ue", answer, tol


@pytest.mark.parametrize("seed", range(12))
def test_the_error_is_within_tol_and_within_the_estimate(seed):
    assert_right_throughout(run(*drawn(seed)), u="ue")
