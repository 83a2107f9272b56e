"""Seeded set operations and cuts, checked by area identities and by independent point tests."""

import cmath
import math
from collections import defaultdict
from random import Random

import numpy as np
import pytest
from shape_tools import (
    area,
    contains,
    domain_of,
    joined,
    length,
    piece_area,
    random_placing,
    random_primitive,
    random_shape,
)

from radialis.geometry.faces import Seam
from radialis.geometry.pieces import connected_pieces

CLOSE = 1e-6  # of a grid square; the fixed rule of `piece_area` is this good beside a vertical tangent


def assert_same_points(domain, known, placing, seed):
    points = np.random.default_rng(seed).uniform(-5, 5, (600, 2)) @ [1, 1j]
    np.testing.assert_array_equal(contains(domain, placing(points)), known.holds(points))


@pytest.mark.parametrize("seed", range(100))
def test_set_operations(seed):
    random = Random(seed)
    placing = random_placing(random)
    a, b = random_shape(random, placing, random.randint(1, 3)), random_primitive(random, placing)
    areas = {}
    for name, known in {"a": a, "b": b, **{op: joined(a, op, b) for op in "+-&"}}.items():
        domain = domain_of(known.text)
        assert_same_points(domain, known, placing, seed)
        areas[name] = area(domain) / placing.scale**2
    angle, known = random.choice([-placing.angle, 1e-7, 1.0]), joined(a, op := random.choice("+-"), b)
    turned = domain_of(f"rotate({known.text}, {angle})")
    assert_same_points(turned, known, lambda z: cmath.rect(1, angle) * placing(z), seed)
    assert area(turned) / placing.scale**2 == pytest.approx(areas[op], abs=CLOSE)
    assert areas["b"] == pytest.approx(b.area, abs=CLOSE)
    assert areas["+"] + areas["&"] == pytest.approx(areas["a"] + areas["b"], abs=CLOSE)
    assert areas["-"] + areas["&"] == pytest.approx(areas["a"], abs=CLOSE)


@pytest.mark.parametrize("seed", range(40))
def test_disks_that_touch_at_any_angle(seed):
    random = Random(seed)
    placing, radius = random_placing(random), random.choice([0.5, 0.01, 0.9, random.uniform(0.1, 0.9)])
    way = cmath.rect(1, random.choice([0, 1e-9, 1e-6, 1e-3, random.uniform(0, 7), random.uniform(0, 7)]))
    big, square = placing.disk(0j, 1), placing.polygon([way * z for z in (1 + 2j, -3 + 2j, -3 - 2j, 1 - 2j)])
    inner, outer = placing.disk(way * (1 - radius), radius), placing.disk(way * (1 + radius), radius)
    for base in (big, square):
        for known, size, count in (
            (joined(base, "-", inner), base.area - inner.area, 1),
            (joined(base, "+", inner), base.area, 1),
            (joined(base, "-", outer), base.area, 1),
            (joined(base, "+", outer), base.area + outer.area, 2),
        ):
            domain = domain_of(known.text)
            assert area(domain) / placing.scale**2 == pytest.approx(size, abs=CLOSE)
            assert len(domain.pieces) == count or 0 < abs(way.imag) < 1e-4  # these may meet along a short stretch
            assert_same_points(domain, known, placing, seed)


@pytest.mark.parametrize("seed", [*range(80), 520, 1024, 1049, 1054, 1707])  # the last few cut where outlines touch
def test_cuts_conserve_area_and_share_their_seams(seed):
    random = Random(seed)
    placing = random_placing(random)
    domain = domain_of(random_shape(random, placing, random.randint(1, 4)).text) or domain_of(placing.disk(0j, 1).text)
    pieces = list(domain.pieces)
    for _ in range(10):
        piece, axis = pieces.pop(random.randrange(len(pieces))), random.randrange(2)
        low, high = piece.low[axis], piece.high[axis]
        marks = [mark for mark in piece.landmarks(axis) if low < mark < high]
        position = random.choice([*marks, *marks, (low + high) / 2, random.uniform(low, high)])
        if not low < position < high:
            pieces.append(piece)
            continue
        seam = Seam()
        below, above = piece.cut(axis, position, seam)
        assert all(part.high[axis] <= position + 1e-13 * placing.scale for part in below)
        assert all(part.low[axis] >= position - 1e-13 * placing.scale for part in above)
        assert all(len(connected_pieces(part.faces)) == 1 for part in below + above)
        assert seam_spans(below)[seam] == sorted((b, a) for a, b in seam_spans(above)[seam])
        pieces += below + above
    assert sum(map(piece_area, pieces)) == pytest.approx(area(domain), abs=CLOSE * placing.scale**2)
    # The tip of a cusp, where it has no width, may be dropped.
    assert sum(length(piece.faces) for piece in pieces) == pytest.approx(length(domain.faces), rel=1e-6)
    for spans in seam_spans(pieces).values():
        assert math.fsum(b - a for a, b in spans) == pytest.approx(0, abs=1e-9 * placing.scale)


def seam_spans(pieces):
    spans = defaultdict(list)
    for piece in pieces:
        for index, label in enumerate(piece.labels):
            if isinstance(label, Seam):
                spans[label] = sorted([*spans[label], piece.span(index)])
    return spans
