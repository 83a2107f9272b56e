"""A small solution of each kind. Run as a program, this adds those that the present format's samples lack."""

import contextlib
import json
import sys
import tempfile
from pathlib import Path

import numpy as np

import radialis
from radialis.saving.archive import VERSION

SAMPLES = Path(__file__).parent / "samples"
LINE, SQUARE, CUBE = "interval(0, 1)", "rectangle((0, 0), (1, 1))", "box((0, 0, 0), (1, 1, 1))"
L_SHAPE = "polygon([(0, 0), (1, 0), (1, 1), (-1, 1), (-1, -1), (0, -1)])"
PLATE = "rectangle((-1, -1), (1, 1)) - disk((0, 0), 0.3)"
PULLED = {"left": "u = 0", "right": "dot(stress, normal) = (1, 0)", "rest": "dot(stress, normal) = 0"}
X = np.linspace(0.1, 0.9, 9)


def problem(domain, equations, boundary="u = 0", tol=1e-3, **keys):
    keys = {"report": {"mean": "mean(u)" if "fields" not in keys else "mean(u[0])"}} | keys
    boundary = {"all": boundary} if isinstance(boundary, str) else boundary
    return radialis.Problem(domain=domain, equations=equations, boundary=boundary, tol=tol, **keys)


def solved(*statement, **keys):
    return radialis.solve(problem(*statement, **keys))


def table(name, **columns):
    np.savetxt(name, np.transpose(list(columns.values())), delimiter=",", header=",".join(columns), comments="")
    return name


def elastic(stress):
    keys = {"fields": {"u": "vector"}, "define": {"e": "sym(grad(u))", "stress": stress}}
    return solved(PLATE, "div(stress) = 0", PULLED, tol=3e-2, **keys)


def materials():
    keys = {"shapes": {"core": "disk((0.4, 0.5), 0.2)"}, "define": {"k": 1}, "regions": {"core": {"k": 5}}}
    source = "where(x + y > 1.5, 2, 1) + where(x < 0.1, 1, 0) + where((x - 0.8)^2 + (y - 0.2)^2 < 0.01, 1, 0)"
    return solved(SQUARE, f"-div(k*grad(u)) = {source}", tol=1e-2, **keys)


def drawing():
    Path("part.wkt").write_text("POLYGON ((100 0, 102 1, 101 3, 99 2, 100 0))")
    k = table("k.csv", u=[-1, 0, 1, 2], k=[1, 1.5, 2, 2.5])
    return solved("file('part.wkt')", f"-div(table('{k}', u)*grad(u)) = 1")


def pulsed():
    q = table("q.csv", t=[0, 1, 2, 3], q=[0, 1, 2, 3])
    equation = f"diff(u, t) = laplace(u) + table('{q}', t)*delta(0)"
    keys = {"time": [0, 2], "initial": {"u": 0}, "coordinates": "axisymmetric"}
    return solved(LINE, equation, {"right": "u = 0"}, tol=1e-1, **keys)


def fitted(equation, unknowns, values, **keys):
    readings = {"x": X, "u": values + 1e-3 * np.cos(40 * X)} | ({"t": 0 * X + 0.1} if "time" in keys else {})
    return solved(LINE, equation, unknowns=unknowns, data={"file": table("u.csv", **readings), "noise": 1e-3}, **keys)


def driven():
    keys = {"shapes": {"core": "interval(0.2, 0.6)"}, "define": {"k": 1}, "regions": {"core": {"k": 5}}}
    return solved(LINE, "-laplace(u) = T", define={"T": solved(LINE, "-div(k*grad(u)) = exp(x)", **keys)})


def step_solid():
    from OCP import BRepPrimAPI, STEPControl

    writer = STEPControl.STEPControl_Writer()
    writer.Transfer(BRepPrimAPI.BRepPrimAPI_MakeCylinder(1, 2).Shape(), STEPControl.STEPControl_AsIs)
    writer.Write("rod.step")
    return solved("file('rod.step')", "-laplace(u) = 4", "u = 1 - x^2 - y^2 + z", tol=1e-2)


def trained(statement, **options):
    found = radialis.train(statement, cycles=3, **options)
    assert found.errors
    return found


HEATED = {"time": [0, 0.1], "initial": {"u": "sin(pi*x)"}}
QUICK = {
    "corner": lambda: solved(L_SHAPE, "-laplace(u) = 1", tol=1e-2),
    "hole": lambda: solved(PLATE, "laplace(u) = 0", "u = x*y + x^2"),
    "waves": lambda: solved(SQUARE, "laplace(u) + 90*u = 0", "dn(u) = 1j*u + x", tol=1e-2),
    "waves round a hole": lambda: solved(PLATE, "laplace(u) + 90*u = 0", "dn(u) = 1j*u + x", tol=1e-2),
    "collar": lambda: solved(PLATE, "div((2 + x)*grad(u)) = 0", "u = log(x^2 + y^2)"),
    "varying waves": lambda: solved(LINE, "laplace(u) + 900*(1 + x)*u = 1"),
    "elastic": lambda: elastic("e + trace(e)*identity"),
    "anisotropic": lambda: elastic("((3*e[0, 0] + e[1, 1]/2, e[0, 1]), (e[0, 1], e[0, 0]/2 + e[1, 1]))"),
    "materials": materials,
    "point source": lambda: solved("disk((0, 0), 1)", "-laplace(u) = delta(0.3, 0)", tol=1e-2),
    "periodic": lambda: solved(SQUARE, "-laplace(u) = sin(2*pi*x + 1) + 1", periodic=["left", "right"]),
    "axisymmetric": lambda: solved(SQUARE, "-laplace(u) = 1", coordinates="axisymmetric", tol=1e-2),
    "drawing and table": drawing,
    "time": lambda: solved(LINE, "diff(u, t) = laplace(u)", **HEATED),
    "pulsed": pulsed,
    "modes": lambda: solved(LINE, "-laplace(u) = L*u", eigen={"value": "L", "count": 2}),
    "constant": lambda: fitted("-k*laplace(u) = 2", {"k": 2}, X * (1 - X)),
    "strength": lambda: solved(
        "disk((0, 0), 1)", "-laplace(u) = q*delta(0, 0)", unknowns={"q": 1}, constraints="at(u, 0.5, 0) = 1"
    ),
    "function": lambda: fitted("-laplace(u) = f", {"f": {"field": "scalar", "guess": 0}}, np.sin(np.pi * X)),
    "fit in time": lambda: fitted("diff(u, t) = k*laplace(u)", {"k": 0.8}, 0.37 * np.sin(np.pi * X), **HEATED),
    "driven": driven,
    "radial": lambda: trained(problem(LINE, "-laplace(u) = 1j*exp(x)"), neurons=8),
    "perceptron": lambda: trained(problem(LINE, "-laplace(u) = exp(x)"), network="perceptron", hidden=(4, 4)),
    "five dimensions": lambda: solved("ball((0, 0, 0, 0, 0), 1)", "laplace(u) = u", "u = exp((x1 + x2)/sqrt(2))"),
    "cube": lambda: solved(CUBE, "laplace(u) = 0", "u = exp(x)*cos(y)"),
}
SLOW = {
    "cavity": lambda: solved(f"{CUBE} - ball((0.5, 0.5, 0.5), 0.15)", "laplace(u) = 0", "u = x^2", tol=5e-2),
    "bead": lambda: solved(
        CUBE, "-laplace(u) = where((x - 0.5)^2 + (y - 0.5)^2 + (z - 0.5)^2 < 0.09, 1, 0)", "u = x", tol=5e-2
    ),
    "step": step_solid,
}


def readings(solution):
    """Numbers that take every part of a solution to get right."""
    problem = solution.problem
    low, high = problem.domain.frame.low, problem.domain.frame.high
    points = low + (high - low) * (0.2 + 0.6 * np.random.default_rng(0).uniform(size=(6, len(low))))
    field, moment = "u[0]" if "fields" in problem.keys else "u", {"t": 0.037} if problem.span else {}
    moment |= {"mode": 2} if problem.eigen else {}
    found = {
        "values": solution.evaluate(field, points, **moment),
        "slopes": solution.evaluate(f"grad({field})", points),
        "mean": solution.compute(f"mean({field})")[0],
        "report": solution.report["mean"],
        "eigenvalues": solution.eigenvalues,
        "standard errors": list(solution.standard_errors.values()),
    }
    return {name: np.ravel([np.real(own), np.imag(own)]).tolist() for name, own in found.items()}


if __name__ == "__main__":
    (folder := SAMPLES / f"version-{VERSION}").mkdir(parents=True, exist_ok=True)
    for name in sys.argv[1:] or QUICK | SLOW:
        if not (path := folder / f"{name.replace(' ', '-')}.npz").exists():
            with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
                solution = (QUICK | SLOW)[name]()
            solution.save(path)
            path.with_suffix(".json").write_text(json.dumps(readings(solution)) + "\n")
