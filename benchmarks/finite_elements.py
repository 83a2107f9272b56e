"""The races against NGSolve: curved elements of high order, and a direct solver whose factors are used again.

The right answer is NGSolve's own, on a much finer mesh and at a higher order.
"""

import math
from functools import partial
from itertools import count

import ngsolve as ng
import numpy as np
from netgen import occ
from netgen.geom2d import SplineGeometry
from scipy.sparse.linalg import LinearOperator, eigsh

import radialis
from benchmarks import inputs
from benchmarks import solid as parts
from benchmarks.rivals import Race, distance

# The L-stable, diagonally implicit method of order 4 in Hairer and Wanner's second volume, less its diagonal of 1/4.
STAGES = [[], [1 / 2], [17 / 50, -1 / 25], [371 / 1360, -137 / 2720, 15 / 544], [25 / 24, -49 / 48, 125 / 16, -85 / 12]]
SIZES = (0.5, 0.7, 0.35)


class Ring:
    """A disk with two holes, which has no corners and no repeated eigenvalues."""

    def __init__(self, random):
        self.holes = [((inputs.near(random, 0.4), 0.1), 0.2), ((-0.35, inputs.near(random, -0.3)), 0.15)]
        self.domain = " - ".join(f"disk({centre}, {radius})" for centre, radius in [((0, 0), 1), *self.holes])
        points = random.uniform(-1, 1, (3000, 2))
        gaps = [np.hypot(*(points - centre).T) - radius for centre, radius in self.holes]
        self.points = points[np.min([1 - np.hypot(*points.T), *gaps], axis=0) > 0][:2000]

    def spaces(self, size, rung):
        """On one mesh, from order 2 + rung upward; each with the points located."""
        geometry = SplineGeometry()
        geometry.AddCircle((0, 0), 1, bc="wall")
        for centre, radius in self.holes:
            geometry.AddCircle(centre, radius, leftdomain=0, rightdomain=1, bc="wall")
        mesh = ng.Mesh(geometry.GenerateMesh(maxh=size, curvaturesafety=0.5 / size))
        for order in count(2 + rung):
            mesh.Curve(order)
            yield order, ng.H1(mesh, order=order, dirichlet="wall"), mesh(*self.points.T.copy())


def matrices(space):
    u, v = space.TnT()
    return (ng.BilinearForm(form * ng.dx).Assemble().mat for form in (ng.grad(u) * ng.grad(v), u * v))


def sampled(field, where):
    values = np.full(len(where), np.nan)
    values[where["nr"] >= 0] = field(where[where["nr"] >= 0])[:, 0]
    return values


def heat(random):
    """A source that pulses four times. The field is judged at four times."""
    ring, end, tol = Ring(random), inputs.near(random, 1), 1e-5

    def ours():
        equation = "diff(u, t) = 0.1*laplace(u) + exp(x)*sin(4*pi*t)^2"
        keys = inputs.torsion(ring.domain, equations=equation, initial={"u": 0}, time=[0, end])
        return radialis.solve(radialis.Problem(**keys), tol).evaluate("u", ring.points, t=end * np.arange(1, 5) / 4)

    def ladder(size, pace, rung):
        for order, space, where in ring.spaces(size, rung):
            steps, (stiffness, mass), field = round(pace * 1.3**order), matrices(space), ng.GridFunction(space)
            load = ng.LinearForm(ng.exp(ng.x) * space.TestFunction() * ng.dx(bonus_intorder=2)).Assemble().vec
            dt, found, slopes = end / (4 * steps), [], [field.vec.CreateVector() for _ in STAGES]
            mass.AsVector().data += 0.1 * dt / 4 * stiffness.AsVector()
            inverse = mass.Inverse(space.FreeDofs(), inverse="sparsecholesky")
            stage, residual = field.vec.CreateVector(), field.vec.CreateVector()
            for step in range(4 * steps):
                for slope, weights in zip(slopes, STAGES, strict=True):
                    stage.data = field.vec
                    for weight, earlier in zip(weights, slopes, strict=False):
                        stage.data += dt * weight * earlier
                    pulse = math.sin(4 * math.pi * dt * (step + sum(weights) + 1 / 4)) ** 2
                    residual.data = pulse * load - 0.1 * stiffness * stage
                    slope.data = inverse * residual
                field.vec.data = stage + dt / 4 * slopes[-1]
                found += [sampled(field, where)] if (step + 1) % steps == 0 else []
            yield np.array(found)

    truth = next(ladder(0.25, 5, 8))
    ladders = [partial(ladder, size, pace) for size in SIZES for pace in (3, 2, 5)]
    return Race(tol, ours, ladders, lambda values: distance(values, truth), needs_check=True)


def modes(random):
    """Ten eigenvalues and their modes, by ARPACK on NGSolve's factors."""
    ring, wanted, tol = Ring(random), 10, 1e-5

    def answer(eigenvalues, shapes):
        return np.column_stack([eigenvalues, np.abs(shapes) / np.sqrt(np.nanmean(np.square(shapes), axis=1))[:, None]])

    def ours():
        keys = inputs.torsion(ring.domain, equations="-laplace(u) = k*u", eigen={"value": "k", "count": wanted})
        found = radialis.solve(radialis.Problem(**keys), tol)
        return answer(found.eigenvalues, [found.evaluate("u", ring.points, mode=k + 1) for k in range(wanted)])

    def ladder(size, rung):
        for _, space, where in ring.spaces(size, rung):
            (stiffness, mass), field, shapes = matrices(space), ng.GridFunction(space), []
            inverse = stiffness.Inverse(space.FreeDofs(), inverse="sparsecholesky")
            stiffness, mass, inverse = (operator(own, field.vec) for own in (stiffness, mass, inverse))
            eigenvalues, vectors = eigsh(stiffness, wanted, mass, sigma=0, OPinv=inverse, tol=tol / 100)
            for vector in vectors.T:
                field.vec.FV().NumPy()[:] = vector
                shapes.append(sampled(field, where))
            yield answer(eigenvalues, shapes)

    def error(found):
        return max(*np.abs(found[:, 0] / truth[:, 0] - 1), *map(distance, found[:, 1:], truth[:, 1:]))

    truth = next(ladder(0.2, 9))
    return Race(tol, ours, [partial(ladder, size) for size in SIZES], error, needs_check=True)


def operator(matrix, like):
    given, result = like.CreateVector(), like.CreateVector()

    def apply(vector):
        given.FV().NumPy()[:] = vector
        result.data = matrix * given
        return result.FV().NumPy().copy()

    return LinearOperator((len(like),) * 2, apply, dtype=float)


def solid(random):
    """Conduction from end to end of a stepped block with four holes. NGSolve has all cores."""
    (centres, radius), corner = (
        inputs.hole_centres(random, 4),
        (inputs.near(random, 1.15), -1, inputs.near(random, 0.2)),
    )
    points, tol = random.uniform(0, (1.5, 1, 0.4), (3000, 3)), 3e-3

    def block():
        shape = occ.Box((0, 0, 0), (1.5, 1, 0.4)) - occ.Box(corner, (3, 3, 3))
        for x, y in centres:
            shape -= occ.Cylinder((x, y, -1), occ.Z, radius, 2)
        return shape

    def ours():
        bores = [f"cylinder(({x}, {y}, -1), ({x}, {y}, 1), {radius})" for x, y in centres]
        domain = " - ".join(["box((0, 0, 0), (1.5, 1, 0.4))", f"box({corner}, (3, 3, 3))", *bores])
        found = parts.conduction(domain, 0, 1.5, tol)
        return found.evaluate("u", points), found.report["conductance"]

    def ladder(settings, rung):
        with ng.TaskManager():
            mesh = parts.meshed(block(), 1.5, settings)
        for order in count(2 + rung):
            with ng.TaskManager():
                found = parts.solved(*mesh, order, points)[1:]
            yield found

    truth = next(ladder(parts.FINE | {"maxh": 0.1}, 2))
    ladders = [partial(ladder, settings) for settings in parts.MESHES.values()]
    return Race(tol, ours, ladders, lambda found: np.abs(parts.errors(*found, *truth)).max(), needs_check=True)
