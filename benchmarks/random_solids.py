"""How the estimate holds on solids with holes, slits, necks and notches.

uv run python benchmarks/random_solids.py [extrude|revolve] [first seed] [count] [seconds for each]

Each body is drawn out or turned from a plane shape, whose own solution at 1e-5 is taken as the right one.
"""

import sys

import numpy as np

import radialis

STRESS = "sym(grad(u)) + nu/(1 - 2*nu)*div(u)*identity"
SLIDING = ["u[2] = 0", "stress[0, 2] = 0", "stress[1, 2] = 0"]


def feature(random, left, width, height):
    def spread(low, high):
        return round(float(np.exp(random.uniform(np.log(low), np.log(high)))), 4)

    y, right, radius = random.uniform(0.25, 0.75) * height, left + width, random.uniform(0.08, 0.2)
    opening = random.uniform(0.01, 0.15)
    tip = right - random.uniform(0.1, 0.7) * width
    return random.choice(
        [
            f"disk(({left + random.uniform(0.3, 0.7) * width}, {y}), {spread(0.01, 0.15)})",
            f"disk(({right - radius - spread(0.005, 0.05)}, {y}), {radius})",
            f"rectangle(({left + spread(0.05, 0.8) * width}, {y}), (9, {y + spread(0.003, 0.1)}))",
            f"rectangle(({left + random.uniform(0.3, 0.9) * width}, {y}), (9, 9))",
            f"polygon([({tip}, {y}), ({right + 0.01}, {y - opening}), ({right + 0.01}, {y + opening})])",
        ]
    )


def physics(kind, up, dimension):
    """The equation and the conditions on the parts low, high, ends and the rest."""
    if kind.startswith("stress"):
        load = str((1, 0.3, 0)[:dimension])
        walls = {"low": "u = 0", "high": f"dot(stress, normal) = {load}", "rest": "dot(stress, normal) = 0"}
        keys = {"fields": {"u": "vector"}, "define": {"nu": float(kind.split()[1]), "stress": STRESS}}
        return {"equations": "div(stress) = 0", "report": {"number": "mean(u[0], high)"}, **keys}, walls, SLIDING
    equation, low, high, rest, number = {
        "flow": ("laplace(u) = 0", "u = 0", "u = 1", "dn(u) = 0", "mean(dn(u), high)"),
        "torsion": ("-laplace(u) = 1", "u = 0", "u = 0", "u = 0", "mean(u)"),
        "cooling": ("laplace(u) = 0", "dn(u) = 1", "dn(u) + 5*u = 0", "dn(u) + 0.3*u = 0", "mean(u)"),
        "layers": (f"div(where({up} < 0.5, 30, 1)*grad(u)) = 0", "u = 0", "u = 1", "dn(u) = 0", "mean(u)"),
    }[kind]
    return {"equations": equation, "report": {"number": number}}, {"low": low, "high": high, "rest": rest}, "dn(u) = 0"


def problems(seed, is_revolved):
    random = np.random.default_rng(seed)
    left, width, height = random.uniform(0.2, 1) * is_revolved, random.uniform(0.6, 1.5), round(random.uniform(1, 2), 3)
    cuts = [feature(random, left, width, height) for _ in range(random.integers(1, 3))]
    shape = " - ".join([f"rectangle(({left}, 0), ({left + width}, {height}))", *cuts])
    kinds = ["flow", "flow", "torsion", "cooling", "layers"] + ["stress 0.3", "stress 0.49"] * (not is_revolved)
    kind, depth, tol = random.choice(kinds), round(random.uniform(0.1, 1), 3), random.choice([3e-2, 1e-2, 3e-3])
    held = left + width * (0.4 if kind == "flow" and random.integers(2) else 2)
    up, radii = ("z", ("r", "sqrt(x^2 + y^2)")) if is_revolved else ("y", ("x", "x"))
    solid = f"revolve({shape})" if is_revolved else f"extrude({shape}, 0, {depth})"
    for dimension, domain, across in zip((2, 3), (shape, solid), radii, strict=True):
        keys, walls, ends = physics(str(kind), up, dimension)
        parts = {"low": f"{up} == 0 and {across} < {held}", "high": f"{up} == {height}"}
        if dimension == 2:
            keys |= {"coordinates": "axisymmetric" if is_revolved else "cartesian", "tol": 1e-5}
        else:
            keys["tol"] = float(max(tol, 1e-2) if "fields" in keys else tol)
        if dimension == 3 and not is_revolved:
            parts["ends"], walls["ends"] = f"z == 0 or z == {depth}", ends
        yield radialis.Problem(title=str(kind), domain=domain, parts=parts, boundary=walls, **keys)


def true_errors(right, found, is_revolved):
    domain = found.problem.domain
    centre, halves = domain.extent
    points = centre + halves * np.random.default_rng(0).uniform(-1, 1, (3, 3000))
    points = domain.frame.to_user(points[:, domain.contains(points)]).T
    flat = np.column_stack([np.hypot(*points.T[:2]), points[:, 2]]) if is_revolved else points[:, :2]
    wanted = right.evaluate("u", flat).reshape(len(points), -1)
    misses = found.evaluate("u", points).reshape(len(points), -1)[:, : wanted.shape[1]] - wanted
    field = np.linalg.norm(misses) / np.linalg.norm(wanted - wanted.mean(axis=0))
    return {"u": field, "number": abs(found.report["number"] / right.report["number"] - 1)}


def main(form="extrude", first=0, count=60, seconds=30):
    ratios, solved, wrong = [], 0, 0
    for seed in range(int(first), int(first) + int(count)):
        try:
            right, found = (radialis.solve(own, time_limit=float(seconds)) for own in problems(seed, form == "revolve"))
        except (radialis.ProblemError, radialis.ConvergenceError) as error:
            print(seed, type(error).__name__, str(error)[:100], flush=True)
            continue
        errors = true_errors(right, found, form == "revolve")
        own = [found.errors[name] / error for name, error in errors.items() if error > 2e-5]
        ratios, solved, wrong = ratios + own, solved + 1, wrong + (max(errors.values()) > found.tol)
        print(seed, found.problem.title, f"tol {found.tol:g}, estimate over true error:", *np.round(own, 1), flush=True)
    ratios = ratios or [np.nan]
    print(f"{solved} of {count} solved, {wrong} above tol; estimate over true error from {min(ratios):.2g},", end=" ")
    print(f"median {np.median(ratios):.2g}")


if __name__ == "__main__":
    main(*sys.argv[1:])
