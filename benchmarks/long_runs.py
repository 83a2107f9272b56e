"""What ten times the span costs, in time and in steps kept.

uv run python benchmarks/long_runs.py
"""

import time

import radialis

SQUARE = "rectangle((0, 0), (1, 1))"
RUNS = {
    "a wave": (SQUARE, "diff(u, t, 2) = laplace(u)", "u = 0", {"u": "sin(pi*x)*sin(pi*y)", "diff(u, t)": 0}),
    "daily heating": ("interval(0, 1)", "diff(u, t) = laplace(u) - u^3", "u = sin(2*pi*t)^3", {"u": 0}),
    "settling": ("interval(0, 1)", "diff(u, t) = laplace(u)", "u = x", {"u": "x + sin(pi*x)"}),
}


def cost(domain, equation, condition, initial, end):
    keys = {"domain": domain, "equations": equation, "boundary": {"all": condition}, "initial": initial}
    problem, start = radialis.Problem(time=[0, end], tol=1e-5, **keys), time.process_time()
    steps = radialis.solve(problem).step_count
    return time.process_time() - start, steps


if __name__ == "__main__":
    for name, keys in RUNS.items():
        cost(*keys, 1)  # to warm up
        short, long = cost(*keys, 10.1), cost(*keys, 100.1)
        print(f"{name}: {long[0] / short[0]:.1f} times the time, {long[1] / short[1]:.1f} times the steps")
