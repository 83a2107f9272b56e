"""Bodies, their cuts and their rules, against closed forms."""

from math import pi, sqrt

import numpy as np
import pytest
from numpy.polynomial import chebyshev

from radialis import ProblemError
from radialis.geometry.box import Box
from radialis.geometry.faces import Seam
from radialis.geometry.pieces import any_contains, connected_pieces
from radialis.geometry.reading import ShapeReader
from radialis.geometry.solids.bodies import shape_of
from radialis.geometry.solids.overlaps import overlap
from radialis.geometry.solids.surfaces import Skin

FICHERA = "box((-1, -1, -1), (1, 1, 1)) - box((0, 0, 0), (1, 1, 1))"
PLATE = "box((-1, -1, 0), (1, 1, 1)) - cylinder((0.1, 0, -1), (0.1, 0, 2), 0.5)"
CAP = "ball((0, 0, 0), 1) & box((-2, -2, 0.4), (2, 2, 2))"
ROUNDED = "revolve(rectangle((0, 0), (1, 1)) + rectangle((0, 0), (1.3, 0.7)) + disk((1, 0.7), 0.3))"


def pieces(text):
    return connected_pieces(ShapeReader({}, {}).read(text).faces)


def widths(piece):
    return np.subtract(piece.high, piece.low)


def walls(leaves):
    return [face for piece in leaves for face in piece.faces if not isinstance(face.label, Seam)]


def cut_at_random(roots, count, rng):
    """Half of the cuts pass through corners or along walls."""
    leaves = list(roots)
    for _ in range(count):
        piece, axis = leaves.pop(int(np.argmax([widths(own).prod() for own in leaves]))), int(rng.integers(3))
        marks = [mark for mark in piece.landmarks(axis) if piece.low[axis] < mark < piece.high[axis]]
        anywhere = piece.low[axis] + rng.uniform(0.2, 0.8) * widths(piece)[axis]
        below, above = piece.cut(axis, rng.choice(marks) if marks and rng.random() < 0.5 else anywhere, Seam())
        leaves += below + above
    return leaves


def polynomials(piece, points, degree):
    """Shape (point, polynomial), and the orders (axis, polynomial)."""
    x, y, z = chebyshev.chebvander(((2 * points.T - np.add(piece.low, piece.high)) / widths(piece)).T, degree)
    i, j, k = orders = np.array([own for own in np.ndindex((degree + 1,) * 3) if sum(own) <= degree]).T
    return x[:, i] * y[:, j] * z[:, k], orders


@pytest.mark.parametrize(
    ("text", "volume", "area"),
    [
        (FICHERA, 7, 24),
        (PLATE, 4 - pi / 4, 16 + pi / 2),
        (CAP, pi * 0.36 * 0.8, pi * (1.2 + 0.84)),
        ("torus((0, 0, 1), 1, 0.35)", 2 * pi**2 * 0.35**2, 4 * pi**2 * 0.35),
        ("cylinder((0, 0, 0), (1, 2, 2), 1) + ball((0, 0, 0), 1)", 3 * pi + 2 * pi / 3, 9 * pi),
        ("cylinder((-2, 0, 0), (2, 0, 0), 1) & cylinder((0, -2, 0), (0, 2, 0), 1)", 16 / 3, 16),
        ("ball((0, 0, 0), 1) & ball((0.6, 0.48, 0.64), 1)", 5 * pi / 12, 2 * pi),
        ("extrude(ellipse((0, 0), (2, 1)), 0, 1)", 2 * pi, 4 * pi + 9.688448220547675),
        ("extrude(curve((cos(s), sin(s)), s, 0, 2*pi), 1, 3)", 2 * pi, 6 * pi),
        ("revolve(polygon([(1, 0), (2, 0), (1, 1)]))", 4 * pi / 3, 5 * pi + 3 * pi * sqrt(2)),
        (ROUNDED, pi * (1 + 0.69 * 0.7 + 0.045 * pi + 0.018), pi * (2.69 + 1.82 + 0.3 * pi + 0.18)),
        ("box((0, 0, 0), (0.1 + 0.2, 1, 1)) + box((0.3, 0, 0), (1, 1, 1))", 1, 6),
        (
            "rotate(box((0, 0, 0), (1, 1, 1)), 1, axis=(1, 2, 3)) "
            "+ rotate(box((1, 0.1, 0), (2, 0.5, 1)), 1, axis=(1, 2, 3))",
            1.4,
            8.8,
        ),
        (
            "box((0, 0, 0), (2, 1, 1)) - repeat(cylinder((0.5, 0.5, 0), (0.5, 0.5, 1), 0.5), (2, 1, 1), (1, 0, 0))",
            2 - pi / 2,
            10 + pi,
        ),
    ],
)
def test_volumes_and_areas_survive_cuts(text, volume, area):
    roots = pieces(text)
    for leaves in (roots, cut_at_random(roots, 4, np.random.default_rng(len(text)))):
        assert sum(piece.volume for piece in leaves) == pytest.approx(volume, rel=3e-9)
        assert sum(face.area for face in walls(leaves)) == pytest.approx(area, rel=3e-9)


def test_moments_of_a_polyhedron_are_exact():
    (body,), degree = pieces(FICHERA), 24
    whole = Box((-1, -1, -1), (1, 1, 1), ()).moments(degree)
    half = np.diff(chebyshev.chebval([0, 1], chebyshev.chebint(np.eye(degree + 1))))[:, 0]
    is_given = np.indices(whole.shape).sum(axis=0) <= degree
    assert np.abs(body.moments(degree) - whole + np.einsum("i,j,k", half, half, half))[is_given].max() < 1e-13


def test_moments_and_rules_obey_the_divergence_theorem():
    (body,), degree = pieces(CAP), 6
    samples = [face.exact_rule(degree + 1, widths(body)) for face in body.faces]
    values = [(own.density * own.normals[2]) @ polynomials(body, own.points, degree + 1)[0] for own in samples]
    i, j, k = polynomials(body, samples[0].points[:, :1], degree + 1)[1]
    moments = np.pad(body.moments(degree), (0, 1))
    slopes = np.pad(chebyshev.chebder(np.eye(degree + 2)), ((0, 1), (0, 0))) * 2 / widths(body)[2]
    assert (np.abs(sum(values) - (moments @ slopes)[i, j, k]) < 3e-9 * (1 + slopes.sum(axis=0)[k])).all()


@pytest.mark.parametrize("text", [PLATE, ROUNDED])
def test_rules_lie_on_the_true_faces(text):
    (body,) = pieces(text)
    for face in body.faces:
        (points, weights, normals), exact = face.rule(8, widths(body)), face.exact_rule(8, widths(body))
        errors = weights @ polynomials(body, points, 8)[0] - exact.density @ polynomials(body, exact.points, 8)[0]
        assert weights.min() > 0
        assert np.abs(errors).max() < 2e-3 * face.area
        points, normals = points[:, ::7], normals[:, ::7]
        assert body.contains(points, 1e-10).all()
        assert not body.contains(points + 1e-7 * normals, 1e-10).any()
        assert face.normals_at(points, 1e-10) == pytest.approx(normals)


def test_no_point_of_a_face_is_in_its_hole():
    (body,) = pieces(PLATE)
    top = next(face for face in body.faces if face.axis == 2)
    x, y, _ = top.locate(np.linspace(0, 1, 20_000)[None]).points
    assert np.hypot(x - 0.1, y).min() >= 0.5
    assert np.isnan(
        top.normals_at(np.array([[0.1 + 0.4999 * np.cos(0.05)], [0.4999 * np.sin(0.05)], [top.low[2]]]), 1e-10)
    ).all()


@pytest.mark.parametrize("text", [FICHERA, CAP, "rotate(box((0, 0, 0), (1, 1, 0.005)), 0.7, axis=(1, 2, 3))"])
def test_interior_points_pin_down_polynomials(text):
    (body,), degree = pieces(text), 5
    points, weights = body.interior(degree + 1)
    assert body.contains(points, 0.0).all()
    assert weights.min() > 0
    assert weights.sum() == pytest.approx(body.rough_volume)
    triangle = np.linalg.qr(polynomials(body, points, degree)[0] * np.sqrt(weights / body.volume)[:, None], "r")
    on_faces = np.hstack([face.locate(np.linspace(0, 1, 100)[None]).points for face in body.faces])
    # The largest value of a polynomial whose root mean square at the points is 1. In a cube it is 26 at best.
    assert np.linalg.norm(np.linalg.solve(triangle.T, polynomials(body, on_faces, degree)[0].T), axis=0).max() < 150


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("corner", ["(0, 0, 0), (1, 1, 1)", "(-1, -1, -1), (0, 0, 0)"])
def test_a_cut_along_a_wall_leaves_it_a_wall(axis, corner):
    (body,), seam = pieces(f"box((-1, -1, -1), (1, 1, 1)) - box({corner})"), Seam()
    assert sorted(body.creases.angles[body.creases.angles > pi]) == pytest.approx([1.5 * pi] * 3)
    for (piece,) in body.cut(axis, 0.0, seam):
        assert sum(face.area for face in piece.faces if face.label is seam) == 3
    leaves = [body]
    for k in np.roll(range(3), axis):
        halves = [leaf.cut(k, 0.0, Seam()) if leaf.low[k] < 0 < leaf.high[k] else [[leaf]] for leaf in leaves]
        leaves = [part for own in halves for side in own for part in side]
    assert [type(leaf) for leaf in leaves] == [Box] * 7
    assert sum(face.area for face in walls(leaves)) == 24


def test_pieces_are_connected_and_keep_their_cavities():
    assert len(pieces("box((0, 0, 0), (1, 1, 1)) + box((1, 1, 0), (2, 2, 1))")) == 2
    nested = "box((0, 0, 0), (5, 5, 5)) - box((1, 1, 1), (4, 4, 4)) + box((2, 2, 2), (3, 3, 3))"
    assert sorted(piece.volume for piece in pieces(nested)) == pytest.approx([1, 98])
    (grooved,) = pieces("extrude(polygon([(0, 0), (1, 0), (2, 1), (3, 0), (4, 0), (4, 2), (0, 2)]), 0, 1)")
    assert [len(side) for side in grooved.cut(1, 1.0, Seam())] == [2, 1]


def random_primitive(rng, is_on_grid):
    """Its text and its signed distance, or a bound on that. On a grid, faces often coincide or touch."""
    corner, sizes = rng.integers(-2, 3, (2, 3)) / 5 if is_on_grid else rng.uniform(-0.4, 0.4, (2, 3))
    sizes, axis = 0.4 + 2 * np.abs(sizes), int(rng.integers(3))
    if rng.random() < 0.6:
        text = f"box({corner.tolist()}, {(corner + sizes).tolist()})"
        return text, lambda x: np.maximum(corner - x, x - corner - sizes).max(axis=1)
    radius, end = sizes[axis - 1] / 2, corner + sizes[axis] * np.eye(3)[axis]

    def distance(x):
        across = np.linalg.norm(np.delete(x - corner, axis, axis=1), axis=1) - radius
        return np.max([across, (corner - x)[:, axis], (x - end)[:, axis]], axis=0)

    return f"cylinder({corner.tolist()}, {end.tolist()}, {radius})", distance


@pytest.mark.parametrize("seed", range(8))
def test_random_bodies(seed):
    rng = np.random.default_rng(seed)
    (a, in_a), (b, in_b), (c, in_c) = (random_primitive(rng, seed % 2) for _ in range(3))
    roots = pieces(f"({a} + {b}) - {c}")
    volume, union, tool = (sum(own.volume for own in body) for body in (roots, pieces(f"{a} + {b} + {c}"), pieces(c)))
    assert volume == pytest.approx(union - tool, abs=1e-8)

    leaves = cut_at_random(roots, 5, rng)
    assert sum(piece.volume for piece in leaves) == pytest.approx(volume, abs=1e-8)
    on_walls = np.hstack([face.locate(rng.random((1, 20))).points for face in walls(roots)])
    points = on_walls + rng.normal(size=on_walls.shape) * 10 ** rng.uniform(-6, -1, on_walls.shape[1])
    is_inside = np.maximum(np.minimum(in_a(points.T), in_b(points.T)), -in_c(points.T)) < 0
    assert (any_contains(roots, points, 0.0) == is_inside).all()
    assert any_contains(leaves, np.hstack([on_walls, points[:, is_inside]]), 1e-10).all()

    seams = [face for piece in leaves for face in piece.faces if isinstance(face.label, Seam)]
    for face in seams:
        shared = [overlap(face, own) for own in seams if own.label is face.label and own.sense != face.sense]
        assert sum(own.area for own in shared if own) == pytest.approx(face.area, abs=1e-12)


def test_a_skin_gives_a_shape_with_its_names():
    vertices = np.vstack([np.zeros(3), np.eye(3)])
    triangles = np.array([[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]])
    shape = shape_of(Skin(vertices, triangles, np.array([0, 0, 0, 1]), [None, None], [["back"], ["slope"]]))
    areas = {name.text: face.area for face in shape.faces for name in face.label.names}
    assert areas == pytest.approx({"back": 1.5, "slope": sqrt(3) / 2})
    assert connected_pieces(shape.faces)[0].volume == pytest.approx(1 / 6)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ball((0, 0, 0), -1)", "must be positive"),
        ("cylinder((0, 0, 0), (0, 0, 0), 1)", "same point"),
        ("torus((0, 0, 0), 1, 1)", "less than"),
        ("extrude(disk((0, 0), 1), 1, 0)", "must be positive"),
        ("extrude(box((0, 0, 0), (1, 1, 1)), 0, 1)", "needs a 2D shape"),
        ("revolve(disk((0, 0), 1))", "may not be negative"),
        ("box((0, 0, 0), (1, 1, 1)) - disk((0, 0), 1)", "cannot be combined"),
        ("rotate(box((0, 0, 0), (1, 1, 1)), 1, axis=(0, 0, 0))", "must be a direction"),
        ("rotate(disk((0, 0), 1), 1, axis=x)", "turns in its plane"),
        ("repeat(ball((0, 0, 0), 1), (9, 9, 9), (3, 3, 3))", "limit"),
        ("cylinder((0, 0, 0), (0, 0, 2), 1) - rotate(cylinder((0, 0, 0), (0, 0, 1), 1), 0.03)", "divided differently"),
    ],
)
def test_bad_bodies(text, cause):
    with pytest.raises(ProblemError, match=cause):
        pieces(text)
