"""Small problems with closed-form solutions, given as `exact`."""

import numpy as np

import radialis

SQUARE = "rectangle((0, 0), (1, 1))"
CASES = {
    "poisson": {
        "domain": SQUARE,
        "equations": "laplace(u) = sin(pi*x)*sin(pi*y)",
        "define": {"exact": "-sin(pi*x)*sin(pi*y)/(2*pi^2)"},
        "boundary": {"all": "u = 0"},
    },
    "robin": {
        "domain": "disk((0.5, 0.5), 0.5)",
        "equations": "-div(k*grad(u)) + u = -div(k*grad(exact)) + exact",
        "define": {"k": "2 + x*y", "exact": "exp(x)*sin(2*y)"},
        "boundary": {"all": "dn(u) + 3*u = dn(exact) + 3*exact"},
    },
    "nonlinear": {
        "domain": "interval(0, 1)",
        "equations": "diff(u, x, 2) = 2*u^3",
        "define": {"exact": "1/(1 + x)"},
        "boundary": {"all": "u = exact"},
    },
    "beam": {
        "domain": "interval(0, 0.5)",
        "equations": "700*diff(u, x, 4) = 700*diff(exact, x, 4)",
        "define": {"exact": "1e-3*sin(2*pi*x)"},
        "boundary": {"all": ["u = 0", "diff(u, x, 2) = 0"]},
    },
    "flow": {
        "domain": SQUARE,
        "fields": {"u": "vector", "p": "scalar"},
        "equations": ["dot(grad(u), u) + grad(p) - laplace(u) = force", "div(u) = 0"],
        "constraints": ["mean(p) = 0"],
        "define": {"exact": "(sin(y), x^2)", "force": "dot(grad(exact), exact) + grad(x - y) - laplace(exact)"},
        "boundary": {"all": "u = exact"},
    },
    "periodic": {
        "domain": SQUARE,
        "equations": "laplace(u) = laplace(exact)",
        "periodic": [["left", "right"]],
        "define": {"exact": "sin(2*pi*x + 1)*y"},
        "boundary": {"rest": "u = exact"},
    },
    "periodic flux": {  # the slope halves across the seam, where the conductivity doubles
        "domain": "interval(0, 1)",
        "equations": "-div(k*grad(u)) + u = -div(k*grad(exact)) + exact",
        "periodic": [["left", "right"]],
        "define": {"k": "1 + x", "exact": "x*(1 - x)*(2 - 3*x)"},
    },
    "complex": {
        "domain": "interval(0, 1)",
        "equations": "diff(u, x, 2) + 9*abs(u)^2*u = 0",
        "define": {"exact": "exp(3j*x)"},
        "guess": {"u": "exp(2.9j*x)"},
        "boundary": {"left": "u = 1", "right": "dn(u) = 3j*u"},
    },
    "complex constraint": {
        "domain": "interval(0, 1)",
        "equations": "diff(u, x, 2) = 2j",
        "constraints": ["(1 + 1j)*integral(u) + at(u, 0) = (1 + 1j)*(2 + 1j/3) + 2"],
        "define": {"exact": "2 + 1j*x^2"},
        "boundary": {"all": "dn(u) = dn(exact)"},
    },
    "turned and far": {
        "domain": "translate(rotate(rectangle((0, 0), (30, 10)), 0.5), (4e5, 6e6))",
        "equations": "1e-4*laplace(u) = 1e-4*laplace(exact)",
        "define": {"exact": "sin((x - 4e5)/20)*cos((y - 6e6)/10)"},
        "boundary": {"left": "dn(u) = dn(exact)", "rest": "u = exact"},
    },
    "two pieces": {
        "domain": "interval(0, 1) + interval(1.5, 2)",
        "equations": "diff(u, x, 2) = -u",
        "define": {"exact": "sin(x)"},
        "boundary": {"all": "u = exact"},
    },
}


def case(name, **changes):
    return radialis.Problem(**CASES[name] | changes)


def inner_points(problem):
    return np.concatenate([problem.domain.frame.to_user(piece.interior(25)[0]).T for piece in problem.domain.pieces])


def true_error(solution):
    """The root mean square of the error, relative to that of the exact field about its mean."""
    points = inner_points(solution.problem)
    exact = solution.evaluate("exact", points)
    return np.linalg.norm(solution.evaluate("u", points) - exact) / np.linalg.norm(exact - exact.mean(axis=0))
