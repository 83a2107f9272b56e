"""Conduction from end to end of a CAD part, against NGSolve meshing and solving the same part to the same error.

uv run --with ngsolve python benchmarks/solid.py part.stl part.step [tol]

The first file is ours and the second is NGSolve's, and they may differ in their unit of length. Ours cannot be the STEP
file, since two builds of Open CASCADE clash in one process.
The ends across x are held at 0 and 1, and the rest is insulated. The error is the larger of the field's and the
conductance's, against NGSolve at a high order on a mesh that is graded toward the edges. NGSolve gets both cores
and its fastest settings in hindsight; it makes no estimate of its own error.
"""

import sys
import time

import ngsolve as ng
import numpy as np
from netgen import occ

import radialis

COARSE = {"curvaturesafety": 0.7, "segmentsperedge": 0.2, "grading": 0.7, "closeedgefac": 0, "optsteps3d": 1}
MESHES = {"coarse": COARSE, "moderate": {"curvaturesafety": 1.5, "segmentsperedge": 0.5, "grading": 0.5}}
FINE = {"curvaturesafety": 3, "segmentsperedge": 2, "grading": 0.3}


def conduction(domain, low, high, tol):
    problem = radialis.Problem(
        domain=domain,
        equations="laplace(u) = 0",
        parts={"cold": f"x == {low}", "hot": f"x == {high}"},
        boundary={"cold": "u = 0", "hot": "u = 1", "rest": "dn(u) = 0"},
        report={"conductance": "integral(dn(u), hot)"},
    )
    return radialis.solve(problem, tol)


def ours(path, tol):
    """Seconds, the points inside the part, the field there and the conductance; and the part's ends along x."""
    domain = radialis.Problem(domain=f"file({path!r})", equations="laplace(u) = 0", boundary={"all": "u = 0"}).domain
    centre, halves = domain.extent
    low, high = (domain.frame.to_user(centre + sign * halves)[0, 0] for sign in (-1, 1))
    start = time.perf_counter()
    solution = conduction(f"file({path!r})", low, high, tol)
    seconds = time.perf_counter() - start
    points = domain.frame.to_user(centre + halves * np.random.default_rng(0).uniform(-1, 1, (3, 4000))).T
    values = solution.evaluate("u", points)
    inside = np.isfinite(values)
    return seconds, points[inside], values[inside], solution.report["conductance"], high - low


def meshed(shape, length, settings):
    low, high = np.quantile([vertex.p[0] for vertex in shape.vertices], [0, 1])
    for face in shape.faces:
        ends = np.array([face.center[0], *(vertex.p[0] for vertex in face.vertices)])
        near = [np.abs(ends - end).max() < 1e-4 * (high - low) for end in (low, high)]
        face.name = "cold" if near[0] else "hot" if near[1] else "rest"
    return ng.Mesh(occ.OCCGeometry(shape).GenerateMesh(**settings)), (high - low) / length


def solved(mesh, scale, order, points):
    mesh.Curve(order)
    space = ng.H1(mesh, order=order, dirichlet="cold|hot")
    (u, v), field = space.TnT(), ng.GridFunction(space)
    form = ng.BilinearForm(ng.grad(u) * ng.grad(v) * ng.dx)
    helper = ng.Preconditioner(form, "bddc")
    form.Assemble()
    field.Set(mesh.BoundaryCF({"hot": 1}, default=0), ng.BND)
    field.vec.data -= ng.solvers.CG(form.mat, (form.mat * field.vec).Evaluate(), helper.mat, tol=1e-6, printrates=False)
    conductance = ng.InnerProduct(form.mat * field.vec, field.vec) / scale
    finished = time.perf_counter()
    located = mesh(*(points * scale).T.copy())
    values = np.full(len(points), np.nan)
    values[located["nr"] >= 0] = field(located[located["nr"] >= 0])[:, 0]
    return finished, values, conductance


def errors(values, conductance, right_values, right_conductance):
    field = np.sqrt(np.nanmean((values - right_values) ** 2)) / np.nanstd(right_values)
    return field, conductance / right_conductance - 1


def main(our_path, their_path, tol="5e-3"):
    seconds, points, *answer, length = ours(our_path, float(tol))
    with ng.TaskManager():
        right = solved(*meshed(occ.OCCGeometry(their_path).shape, length, FINE), 4, points)[1:]
        reached = np.abs(errors(*answer, *right))
        print(f"Radialis{'':18}{seconds:6.1f} s   field {reached[0]:.1e}   conductance {reached[1]:.1e}")
        best = np.inf
        for name, settings in MESHES.items():
            start = time.perf_counter()
            mesh = meshed(occ.OCCGeometry(their_path).shape, length, settings)
            meshing = time.perf_counter() - start
            for order in (2, 3, 4):
                start = time.perf_counter()
                finished, *found = solved(*mesh, order, points)
                total, own = meshing + finished - start, np.abs(errors(*found, *right))
                print(f"NGSolve {name:9}order {order}  {total:6.1f} s   field {own[0]:.1e}   conductance {own[1]:.1e}")
                best = min(best, total) if own.max() <= reached.max() else best
    print(f"NGSolve's time over ours, to the same error: {best / seconds:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
