"""Parts, periodic pairs, regions, switches and frames in three dimensions."""

from math import acos, pi, sqrt

import numpy as np
import pytest

from radialis import Problem, ProblemError
from radialis.geometry.box import Box
from radialis.geometry.faces import Seam
from radialis.geometry.solids.overlaps import overlap
from radialis.language.compiler import Program
from radialis.solver.equations.switches import Switches

SLAB = "box((-1, -1, 0), (1, 1, 1))"
ROD = "cylinder((0, 0, 0), (0, 0, 2), 1)"
SEGMENT = acos(0.3) - 0.3 * sqrt(0.91)  # of the unit disk, where x > 0.3


def stated(domain, **keys):
    return Problem(domain=domain, equations="laplace(u) = 0", **{"boundary": {"rest": "u = 0"}} | keys)


def area_of(domain, name):
    return sum(face.area for piece in domain.pieces for face in piece.faces if face.label in domain.part(name))


def check_seams(pieces):
    """After some cuts, what each face shares with those across its seam adds up to it."""
    leaves, rng = list(pieces), np.random.default_rng(0)
    for _ in range(4):
        piece, axis = leaves.pop(0), int(rng.integers(3))
        below, above = piece.cut(axis, 0.43 * piece.low[axis] + 0.57 * piece.high[axis], Seam())
        leaves += below + above
    seams = [face for piece in leaves for face in piece.faces if isinstance(face.label, Seam)]
    for face in seams:
        shared = [overlap(face, own) for own in seams if own.label is face.label and own.sense != face.sense]
        assert sum(own.area for own in shared if own) == pytest.approx(face.area, abs=1e-8)


@pytest.mark.parametrize(
    ("domain", "condition", "area", "whole"),
    [
        (SLAB, "z == 1 and x^2 + y^2 < 0.04", 0.04 * pi, 16),
        (SLAB, "z == 1 and x^2 + y^2 < 1", pi, 16),
        (SLAB, "x < 0.3", 9.8, 16),
        (SLAB, "z == 0 and max(abs(x), abs(y)) < 0.2", 0.16, 16),
        (SLAB, "z == 1 and y < 0.3*sin(3*x)", 2, 16),
        (SLAB, "z == 1 and exp(-((x - 0.3)^2 + (y - 0.41)^2)/1e-4) > exp(-1)", 1e-4 * pi, 16),
        (ROD, "x^2 + y^2 == 1", 4 * pi, 6 * pi),
        (ROD, "x^2 + y^2 > 0.999", 4.002 * pi, 6 * pi),
        (ROD, "x > 0.3", 4 * acos(0.3) + 2 * SEGMENT, 6 * pi),
        ("ball((0, 0, 0), 1)", "normal[2] > 0.99", 0.02 * pi, 4 * pi),
        (f"translate(rotate({ROD}, 1, axis=(1, 1, 0)), (1e5, 0, 0))", "(x - 1e5)^2 + y^2 + z^2 < 2", 3 * pi, 6 * pi),
    ],
)
def test_parts_end_exactly(domain, condition, area, whole):
    found = stated(domain, parts={"picked": condition}).domain
    assert area_of(found, "picked") == pytest.approx(area, rel=1e-8)
    assert area_of(found, "all") == pytest.approx(whole, rel=1e-8)


def test_a_part_allows_for_single_precision(tmp_path):
    corners = np.float32([[0.1, 0, 0], [1, 0, 0], [0.1, 1, 0], [0.1, 0, 1]]).astype(float).tolist()
    lines = [f"v {x} {y} {z}" for x, y, z in corners] + ["f 1 3 2", "f 1 2 4", "f 1 4 3", "f 2 3 4"]
    (tmp_path / "corner.obj").write_text("\n".join(lines))
    domain = stated(f"file('{(tmp_path / 'corner.obj').as_posix()}')", parts={"back": "x == 0.1"}).domain
    assert area_of(domain, "back") == pytest.approx(0.5)


def test_a_boundary_formula_divides_its_face_where_it_jumps():
    domain = stated(SLAB, boundary={"top": "u = where(x^2 + y^2 < 0.25, 1, 0)", "rest": "u = 0"}).domain
    areas = sorted(face.area for face in domain.faces if face.label in domain.part("top"))
    assert areas == pytest.approx([pi / 4, 4 - pi / 4], rel=1e-10)


def test_faces_that_coincide_share_names():
    shapes = {"pin": "cylinder((0, 0, 0.5), (0, 0, 1), 0.5)", "plate": SLAB, "bore": f"rotate({ROD}, 0.03)"}
    assert area_of(stated("plate + pin", shapes=shapes).domain, "pin.end") == pytest.approx(pi / 4, rel=1e-10)
    assert area_of(stated(ROD, shapes=shapes).domain, "bore.side") == pytest.approx(4 * pi, rel=1e-9)


def test_periodic_faces_meet_their_images():
    cell = "box((0, 0, 0), (1, 1, 1)) - repeat(cylinder((0, 0, 0), (0, 0, 1), 0.3), (2, 2, 1), (1, 1, 0))"
    domain = stated(cell, periodic=[["left", "right"], ["top", "bottom"]]).domain
    shifts = {tuple(face.sense * face.label.shift) for face in domain.faces if isinstance(face.label, Seam)}
    assert shifts == {(1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1)}
    check_seams(domain.pieces)
    with pytest.raises(ProblemError, match="no translation"):
        stated(f"{SLAB} - cylinder((0, 0, 0.5), (0, 0, 1), 0.3)", periodic=[["top", "bottom"]])


def test_curved_faces_can_be_periodic():
    shapes = {"a": "disk((0, 0), 1)", "b": "disk((1, 0), 1)"}
    text = "extrude((rectangle((0, -0.6), (3, 0.6)) & b) - a, 0, 1)"
    domain = stated(text, shapes=shapes, periodic=[["a", "b"]]).domain
    check_seams(domain.pieces)


def test_regions_part_the_domain():
    shapes = {"base": "cylinder((0, 0, 0), (0, 0, 0.7), 1)", "pin": "cylinder((0, 0, 0.7), (0, 0, 2), 0.4)"}
    shapes["side"] = "box((0.3, -2, -1), (2, 2, 0.7))"
    domain = stated(ROD, shapes=shapes).domain
    levels = [domain.regions.level(name) for name in shapes]
    assert sum(face.area for face in levels[1].value.inner_faces) == pytest.approx(1.2 * pi, rel=1e-9)
    assert levels[2].value.clipped(domain.pieces[0])[0].volume == pytest.approx(0.7 * SEGMENT, rel=1e-9)
    problem = stated(ROD, shapes=shapes, define={"k": 1}, regions={name: {"k": 2} for name in shapes})
    parts = Switches([problem.formula("k")], problem.domain).pieces
    volumes = [0.7 * SEGMENT, 0.7 * (pi - SEGMENT), 1.3 * 0.16 * pi, 1.3 * 0.84 * pi]
    assert sorted(piece.volume for piece in parts) == pytest.approx(sorted(volumes), rel=1e-9)
    check_seams(parts)


@pytest.mark.parametrize(
    ("domain", "condition", "volume"),
    [
        (SLAB, "x + y < 0", 2),
        (SLAB, "x^2 + y^2 < 0.25", pi / 4),
        (SLAB, "x^2 + y^2 < z^2/4", pi / 12),
        (SLAB, "x^2/0.25 + y^2/0.49 + z^2/0.09 < 1", 0.07 * pi),
        (ROD, "x > 0.3", 2 * SEGMENT),
    ],
)
def test_switches_part_the_domain(domain, condition, volume):
    problem = stated(domain)
    formula = problem.formula(f"where({condition}, 1, 0)")
    parts = Switches([formula], problem.domain).pieces
    assert len(parts) == 2
    assert sum(own.volume * Program([formula])(own.interior(2)[0])[0].mean() for own in parts) == pytest.approx(
        volume, rel=1e-8
    )


def test_the_frame_turns_with_a_box():
    domain = stated(f"translate(rotate({SLAB}, 1, axis=(1, 2, 3)), (0, 1e4, 0))").domain
    (piece,) = domain.pieces
    assert isinstance(piece, Box)
    assert sorted(np.subtract(piece.high, piece.low)) == pytest.approx([1, 2, 2])
    assert np.abs([piece.low, piece.high]).max() < 2


def test_grazing_faces_are_exact_or_own_up():
    tangent = stated(f"{ROD} - cylinder((0.3, 0.4, 0), (0.3, 0.4, 2), 0.5)").domain
    assert not tangent.flaws
    assert tangent.pieces[0].volume == pytest.approx(1.5 * pi, rel=1e-9)

    thin = stated(f"{ROD} - cylinder((0.3, 0.4, 0), (0.3, 0.4, 2), 0.4998)").domain
    assert abs(thin.pieces[0].volume / (2 * pi * (1 - 0.4998**2)) - 1) < thin.defect < 1e-3
    assert thin.flaws[0].place[:2] == pytest.approx((0.6, 0.8), abs=0.1)

    broken_through = stated(f"{SLAB} - rotate(cylinder((0.5, 0, -1), (0.5, 0, 2), 0.5005), 0.049, about=(0.5, 0, 0))")
    assert 3e-6 < broken_through.domain.defect < 1e-4  # the hole's part beyond the wall is 4.6e-6 of the volume


def test_an_edge_that_nicks_a_wall_is_owned_up_to():
    wedge = "rotate(extrude(polygon([(0.9995, 0), (2, -1), (2, 1)]), 0.5, 1.5), pi/64)"
    assert stated(f"{ROD} - {wedge}").domain.flaws[0].volume >= 0.0005**2


def test_an_empty_body_is_called_so():
    with pytest.raises(ProblemError, match="empty"):
        stated(f"{ROD} - {ROD}")
