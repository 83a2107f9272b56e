"""Shapes against closed forms."""

import math
from math import pi, sqrt

import numpy as np
import pytest
from scipy.special import ellipe
from shape_tools import area, contains, domain_of, length, piece_area

from radialis import ProblemError, Shape
from radialis.geometry.faces import Seam
from radialis.geometry.reading import _CALLS, ShapeReader

SQUARE = "rectangle((0, 0), (1, 1))"
ELL = "polygon([(0, 0), (1, 0), (1, 1), (-1, 1), (-1, -1), (0, -1)])"
PLANE = [
    ("rectangle((0, 1), (2, 4))", 6, 10, 1),
    ("box((0, 1), (2, 4))", 6, 10, 1),
    ("ball((1, 2), 3)", 9 * pi, 6 * pi, 1),
    ("ellipse((1, 2), (2, 1))", 2 * pi, 8 * ellipe(0.75), 1),
    (ELL, 3, 8, 1),
    ("polygon([(0, 0), (0, 3), (0, 3), (2, 1.5), (4, 0), (0, 0)])", 6, 12, 1),
    ("curve((2*cos(s), -sin(s)), s, 0, 2*pi)", 2 * pi, 8 * ellipe(0.75), 1),
    ("curve((cos(s)^3, sin(s)^3), s, 0, 2*pi)", 3 * pi / 8, 6, 1),
    ("curve((1 - cos(s))*(cos(s), sin(s)), s, 0, 2*pi)", 1.5 * pi, 8, 1),
    ("curve((cos(s), max(sin(s), 0)), s, 0, 2*pi)", pi / 2, pi + 2, 1),
    ("curve((cos(s), sin(s))/(abs(cos(s)) + abs(sin(s))), s, 0, 2*pi)", 2, 4 * sqrt(2), 1),
    ("curve((cos(s), sin(s))/max(abs(cos(s)), abs(sin(s))), s, 0, 2*pi)", 4, 8, 1),
    ("curve(where(s < pi, (cos(s), sin(s)), (2*s/pi - 3, 0)), s, 0, 2*pi)", pi / 2, pi + 2, 1),
    ("disk((0, 0), 2) - disk((0, 0), 1)", 3 * pi, 6 * pi, 1),
    ("disk((0, 0), 2) - disk((1, 0), 1)", 3 * pi, 6 * pi, 1),
    ("disk((0, 0), 1) & disk((1, 0), 1)", 2 * pi / 3 - sqrt(3) / 2, 4 * pi / 3, 1),
    ("disk((0, 0), 1) + rotate(disk((0, 0), 1), 0.3)", pi, 2 * pi, 1),
    ("disk((0, 0), 1) & curve((cos(s), sin(s)), s, 1, 1 + 2*pi)", pi, 2 * pi, 1),
    (f"{SQUARE} - disk((0.5, 0.5), 0.5)", 1 - pi / 4, 4 + pi, 4),
    (f"{SQUARE} + rectangle((1, 0.5), (2, 2))", 2.5, 8, 1),
    (f"{SQUARE} + rectangle((1, 1), (2, 2))", 2, 8, 2),
    ("rectangle((0, 0), (0.3, 1)) + rectangle((0.1 + 0.2, 0), (1, 1 + 1e-15))", 1, 4, 1),
    (f"{SQUARE} + rectangle((1, 0), (2, 1)) & rectangle((0.5, 0), (3, 1))", 1.5, 5, 1),
    (f"{SQUARE} - rectangle((0.4, -1), (0.6, 2))", 0.8, 5.6, 2),
    (f"repeat({SQUARE}, (3, 2), (1, 1))", 6, 10, 1),
    ("rectangle((0, 0), (4, 3)) - repeat(disk((0.5, 0.5), 0.25), (4, 3), (1, 1))", 12 - 0.75 * pi, 14 + 6 * pi, 1),
    ("rectangle((0, 0), (2, 2)) - repeat(disk((0.5, 0.5), 0.5), (2, 2), (1, 1))", 4 - pi, 8 + 4 * pi, 9),
]


@pytest.mark.parametrize("placing", ["{}", "rotate({}, 0.7, about=(3, 1))", "translate(rotate({}, -2), (1e5, 3e4))"])
@pytest.mark.parametrize(("text", "size", "perimeter", "count"), PLANE, ids=[row[0] for row in PLANE])
def test_areas_and_perimeters(text, size, perimeter, count, placing):
    domain = domain_of(placing.format(text))
    assert area(domain) == pytest.approx(size, rel=1e-7)
    assert length(domain.faces) == pytest.approx(perimeter, rel=1e-7)
    assert len(domain.pieces) == count


@pytest.mark.parametrize(
    ("text", "ends"),
    [
        ("interval(0, 1) + interval(1, 2)", [(0, 2)]),
        ("interval(0, 0.3) + interval(0.1 + 0.2, 1)", [(0, 1)]),
        ("interval(0, 3) - interval(1, 2)", [(0, 1), (2, 3)]),
        ("interval(0, 3) - interval(0, 2)", [(2, 3)]),
        ("box(0, 3) & ball(3, 1)", [(2, 3)]),
        ("translate(repeat(interval(0, 1), 2, 3), 1)", [(1, 2), (4, 5)]),
    ],
)
def test_intervals(text, ends):
    assert [(*piece.low, *piece.high) for piece in domain_of(text).pieces] == ends


def test_transforms_move_points_as_named():
    domain = domain_of("translate(rotate(rectangle((1, 0), (3, 1)), pi/2, about=(1, 0)), (10, 0))")
    assert contains(domain, np.array([10 + 2j, 11, 10.5 + 1j, 11.1 + 1j, 10.5 - 0.1j])).tolist() == [1, 1, 1, 0, 0]


def test_normals_point_out_of_the_domain():
    domain = domain_of(f"rotate({ELL} - disk((-0.5, 0.5), 0.2), 1)")
    for face in domain.faces:
        sample = face.locate(np.array([[0.3]]))
        step = 1e-3 * sample.normals
        assert domain.pieces[0].contains(np.hstack([sample.points - step, sample.points + step]), 0).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("text", "degrees"),
    [
        (ELL, [90] * 5 + [270]),
        (f"rotate({ELL}, 1)", [90] * 5 + [270]),
        ("rotate(ellipse((0, 0), (2, 1)), 1)", []),
        ("curve((2*cos(s), sin(s)), s, 0, 2*pi)", []),
        ("disk((0, 0), 1) & disk((1, 0), 1)", [120, 120]),
        ("disk((0, 0), 1) + disk((1, 0), 1)", [240, 240]),
        (f"{SQUARE} + rectangle((1, 1), (2, 2))", [90] * 8),
        ("disk((0, 0), 2) - disk((0.6, 0.8), 1)", []),
    ],
)
def test_corner_angles(text, degrees):
    assert sorted(math.degrees(corner.angle) for corner in domain_of(text).corners) == pytest.approx(degrees)


def test_a_cut_that_misses_a_vertex_by_rounding_leaves_no_sliver():
    below, above = domain_of(ELL).pieces[0].cut(0, 1e-16, Seam())
    assert [(piece_area(piece), piece.high) for piece in below + above] == [
        (pytest.approx(2), (0, 1)),
        (pytest.approx(1), (1, 1)),
    ]


def test_every_turn_of_a_finely_rippled_curve_is_found():
    for edge in domain_of("curve((1 + 0.01*cos(300*s))*(cos(s), sin(s)), s, 0, 2*pi)").faces:
        steps = np.diff(edge.locate(np.linspace(0, 1, 20)[None]).points)
        assert (steps.min(axis=1) * steps.max(axis=1) > 0).all()


def test_many_vertices_and_holes():
    vertices = [(math.cos(k * pi / 1000), math.sin(k * pi / 1000)) for k in range(2000)]
    assert area(domain_of(f"polygon({vertices})")) == pytest.approx(1000 * math.sin(pi / 1000))
    sieve = domain_of("rectangle((0, 0), (32, 32)) - repeat(disk((0.5, 0.5), 0.25), (32, 32), (1, 1))")
    assert area(sieve) == pytest.approx(1024 * (1 - pi / 16))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("disk((0, 0), -1)", "must be positive"),
        ("disk(0, 0, 1)", "it takes (centre, r)"),
        ("disk((0, 0), x)", "a constant is needed"),
        ("disk((0, 0), 1/0)", "undefined"),
        ("disk((0, 0), 1e300)", "limit"),
        ("disk((0, 0), 1e-300)", "from 1e-50 up"),
        ("disk((1, 1), 1e-20)", "empty"),
        ("disc((0, 0), 1)", "did you mean 'disk'"),
        ("circle((0, 0), 1)", "did you mean disk((0, 0), 1)?"),
        ("rectangle(0, 0, 2, 1)", "as in rectangle((0, 0), (2, 1))"),
        ("rectangle((1, 0), (0, 1))", "must be positive"),
        ("interval(1, 1)", "must be positive"),
        ("polygon([(0, 0), (1, 1), (1, 0), (0, 1)])", "crosses itself at (0.5, 0.5)"),
        ("polygon([(0, 0), (1, 1), (0, 0)])", "empty"),
        ("polygon([(0, 0), (1, 1), (2, 2)])", "crosses itself"),
        ("polygon([(0, 0), (1, 0), (0, 1)], sides=['a'])", "3 sides but 1 name"),
        ("polygon([(0, 0), (1, 0), (0, 1)], sides=[a, b, rest])", "cannot be called"),
        ("polygon(3)", "list of points"),
        ("curve((cos(s), sin(s)), s, 0, 6)", "not closed"),
        ("curve((cos(s), sin(2*s)), s, 0, 2*pi)", "crosses itself"),
        ("curve((cos(s), sin(s)), s, 0, 4*pi)", "crosses itself"),
        ("curve((cos(s), sqrt(sin(s))), s, 0, 2*pi)", "undefined"),
        ("curve((1, 2), s, 0, 1)", "empty"),
        ("curve((cos(s), 0), s, 0, 2*pi)", "empty"),
        (f"{SQUARE} + interval(0, 1)", "cannot be combined"),
        (f"2*{SQUARE}", "not a shape"),
        ("rotate(interval(0, 1), 1)", "cannot be turned"),
        (f"repeat({SQUARE}, (1.5, 1), (1, 1))", "whole numbers"),
        (f"repeat({SQUARE}, (1e6, 1e6), (1, 1))", "limit"),
        (f"repeat({SQUARE}, (2, 2), (2, 0))", "on top of each other"),
        (f"repeat(repeat({SQUARE}, (9, 9), (2, 2)), (20, 20), (20, 20))", "limit"),
        ("repeat(disk((0, 0), 1), (17, 17), (1e-3, 1e-3))", "40,000 pairs of the shapes overlap"),
        ("file('part.dwg')", "must end in"),
    ],
)
def test_bad_shapes(text, cause):
    with pytest.raises(ProblemError) as caught:
        domain_of(text)
    assert cause in str(caught.value)


def test_a_part_of_countless_stripes_is_refused():
    with pytest.raises(ProblemError, match="swings too fast"):
        Shape(SQUARE, parts={"stripes": "sin(1e9*x) > 0"})


@pytest.mark.parametrize("name", sorted(_CALLS.keys() - {"file"}))
def test_the_calls_that_messages_suggest_make_shapes(name):
    assert ShapeReader({}, {}).read(_CALLS[name]).faces
