import numpy as np

import radialis
from radialis.geometry.levels import zero_set


def test_a_line_is_recognised_far_from_the_origin():
    shape = "translate(rotate(rectangle((0, 0), (1, 1)), 20), (2e5, -1e5))"
    problem = radialis.Problem(domain=shape, equations="laplace(u) = 0", boundary={"all": "u = 0"})
    frame = problem.domain.frame
    (line,) = zero_set(problem.formula("0.6*(x - 2e5) + 0.8*(y + 1e5) - 0.5"), problem.domain)
    assert np.allclose(np.abs(frame.vectors_to_user(line.normal)), (0.6, 0.8), atol=1e-9, rtol=0)
    assert abs((frame.to_user(line.normal * line.offset) - (2e5, -1e5)) @ (0.6, 0.8) - 0.5) < 1e-9
