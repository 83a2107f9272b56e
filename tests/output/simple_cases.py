"""Problems whose solutions are known, each solved once."""

from functools import cache

import radialis

ROD = {"domain": "interval(0, pi)", "boundary": {"all": "u = 0"}}
RING = "disk((0, 0), 2) - disk((0, 0), 1)"
CASES = {
    "rod": ROD | {"equations": "laplace(u) = -sin(x)"},
    "cooling": ROD | {"equations": "diff(u, t) = laplace(u)", "time": [0, 1], "initial": {"u": "sin(x)"}, "tol": 1e-5},
    "string": ROD | {"equations": "-laplace(u) = w*u", "eigen": {"value": "w", "count": 3}},
    "wave": ROD | {"equations": "laplace(u) = -2.25*u", "boundary": {"all": "u = exp(1.5j*x)"}},
    "ring": {"domain": RING, "equations": "laplace(u) = 0", "boundary": {"all": "u = log(x^2 + y^2) + x"}},
    "swirl": {
        "domain": "disk((0, 0), 1)",
        "fields": {"u": "vector", "p": "scalar"},
        "equations": ["div(sym(grad(u))) = grad(p)", "div(u) = 0"],
        "constraints": ["mean(p) = 0"],
        "boundary": {"all": "u = (-y, x)"},
        "tol": 1e-3,
    },
    "bar": {
        "domain": "rectangle((0, 0), (2, 1))",
        "fields": {"u": "vector"},
        "equations": "div(stress) = 0",
        "define": {"stress": "2*sym(grad(u)) + div(u)*identity"},
        "boundary": {"all": "u = (1e-3*x, 0)"},
        "report": {"peak": "maximum(stress[0, 0])"},
    },
    "block": {
        "domain": "box((0, 0, 0), (3, 2, 1)) - cylinder((1, 1, -1), (1, 1, 2), 0.5)",
        "equations": "laplace(u) = 0",
        "boundary": {"all": "u = x*y + z"},
    },
    "bubble": {
        "domain": "box((-1, -1, -1), (1, 1, 1))",
        "equations": "laplace(u) = laplace((1 - x^2)*(1 - y^2)*(1 - z^2))",
        "boundary": {"all": "u = 0"},
    },
    "ripple": {
        "domain": "disk((0, 0), 1)",
        "equations": "laplace(u) = -13*sin(3*x + 2*y)",
        "boundary": {"all": "u = sin(3*x + 2*y)"},
        "tol": 1e-3,
    },
}


@cache
def solved(name):
    return radialis.solve(radialis.Problem(**CASES[name]))
