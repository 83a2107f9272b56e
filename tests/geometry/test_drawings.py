"""Joining, nesting and naming outlines; GeoJSON and WKT; and solving on drawings."""

import json
import math
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from drawing_tools import area_in, box, domain_in, dxf_file, lines, part_length, refusal, svg_file, text_file
from scipy.integrate import quad
from shape_tools import area, length

import radialis
from radialis.solver.equations.linear import LinearProblem
from radialis.solver.singular.bends import felt_corners


def wkt(folder, text):
    return text_file(folder, "part.wkt", text)


def rounded_plate(space, turn, digits, chance):
    """100 by 60 with corners of radius 7 and a hole of radius 5, in loose pieces, shuffled and partly repeated."""

    def point(z):
        z *= np.exp(1j * turn)
        return round(z.real, digits), round(z.imag, digits)

    def arc(centre, radius, *angles):
        return space.add_arc, point(centre), radius, *(round(own + math.degrees(turn), digits) for own in angles)

    centres = [93 + 53j, 7 + 53j, 7 + 7j, 93 + 7j]
    pieces = [arc(centre, 7, 90 * k, 90 * k + 90) for k, centre in enumerate(centres)]
    pieces += [arc(30 + 30j, 5, 0, 200), arc(30 + 30j, 5, 200, 360)]
    for k, centre in enumerate(centres):
        ends = [point(own + 7 * 1j**k) for own in (centres[k - 1], centre)]
        pieces += [(space.add_line, *chance.sample(ends, 2)) for _ in range(chance.randint(1, 2))]
    pieces += chance.sample(pieces, 3)
    for add, *arguments in chance.sample(pieces, len(pieces)):
        add(*arguments)


@pytest.mark.parametrize("digits", [2, 3, 4, 6, 9, 12])
def test_ends_that_miss_by_rounding_are_joined(tmp_path, digits):
    chance = random.Random(digits)
    domain = domain_in(dxf_file(tmp_path, lambda space: rounded_plate(space, chance.uniform(0, 6), digits, chance)))
    exact = 6000 - 49 * (4 - math.pi) - 25 * math.pi
    assert area(domain) == pytest.approx(exact, abs=300 * 10.0**-digits + 1e-7)
    assert len(domain.part("all")) == 10


def test_names_do_not_depend_on_the_order_of_entities(tmp_path):
    quarter, lengths = 3.5 * math.pi, {"outline1": 264 + 14 * math.pi, "hole1": 10 * math.pi}
    sides = [quarter, 86, quarter, 46, quarter, 86, quarter, 46, 5 * math.radians(200), 5 * math.radians(160)]
    lengths |= {f"edge{k + 1}": own for k, own in enumerate(sides)}
    for chance in map(random.Random, range(3)):
        domain = domain_in(dxf_file(tmp_path, lambda space, chance=chance: rounded_plate(space, 0, 12, chance)))
        assert {name: part_length(domain, name) for name in lengths} == pytest.approx(lengths)


def test_islands_and_holes_are_numbered_from_the_left_then_from_below(tmp_path):
    circles = [(20, 0, 1), (0, 0, 50), (20, 0, 3), (-20, 9, 2), (-18, -9, 4)]
    domain = domain_in(svg_file(tmp_path, "".join(f'<circle cx="{x}" cy="{-y}" r="{r}"/>' for x, y, r in circles)))
    radii = {"outline1": 50, "outline2": 1, "hole1": 4, "hole2": 2, "hole3": 3}
    assert {name: part_length(domain, name) / math.tau for name in radii} == pytest.approx(radii)


def overlapping_lines(space):
    lines(space, (0, 0), (6, 0))
    lines(space, (4, 0), (10, 0), (10, 5), (0, 5), (0, 0))
    lines(space, (7, 5 + 1e-5), (2, 5 - 1e-5))


def hole_drawn_thrice(space):
    box(space, 0, 0, 10, 5)
    space.add_circle((3, 3), 1)
    space.add_circle((3 + 1e-5, 3), 1)
    space.add_arc((3, 3), 1, 30, 200)


@pytest.mark.parametrize(
    ("draw", "size", "perimeter"),
    [
        (overlapping_lines, 50, 30),
        (hole_drawn_thrice, 50 - math.pi, 30 + math.tau),
        (lambda space: (box(space, 0, 0, 4, 4), box(space, 4, 1, 2, 2)), 20, 20),
        (lambda space: (box(space, 0, 0, 4, 4), box(space, 2, 1, 2, 2)), 12, 20),
        (lambda space: (box(space, 0, 0, 4, 4), box(space, 4, 4, 2, 2)), 20, 24),
        (lambda space: (box(space, 0, 0, 4, 4), space.add_circle((2, 1), 1)), 16 - math.pi, 16 + math.tau),
        (lambda space: lines(space, (0, 0), (1, 0), (1, 1 - 2e-6), (1 - 2e-6, 1), (0, 1), (0, 0)), 1, 4 - 1.17157e-6),
    ],
)
def test_outlines_that_overlap_or_touch(tmp_path, draw, size, perimeter):
    domain = domain_in(dxf_file(tmp_path, draw))
    assert (area(domain), length(domain.faces)) == pytest.approx((size, perimeter), rel=1e-9)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("LINESTRING (0 0, 100 0, 100 50, 0 50, 0 0.01)", "gap of 0.01 between (0, 0) and (0, 0.01)"),
        ("POLYGON ((0 0, 4 0, 4 3, 0 3))", "gap of 3 between (0, 0) and (0, 3)"),
        ("LINESTRING (0 0, 4 0, 4 3, 0 0, -1 0)", "loose end at (-1, 0)"),
        ("MULTILINESTRING ((0 0, 4 0, 4 3, 0 3, 0 0), (0 0, 4 3))", "3 lines meet at (0, 0)"),
        ("POLYGON ((0 0, 4 4, 4 0, 0 4, 0 0))", "cross at (2, 2)"),
        ("MULTIPOLYGON (((0 0, 4 0, 4 4, 0 4, 0 0)), ((2 2, 6 2, 6 6, 2 6, 2 2)))", "cross at (2, 4)"),
        ("MULTIPOLYGON (((0 0, 2 0, 2 1, 0 1, 0 0)), ((1 0, 3 0, 3 1, 1 1, 1 0)))", "cross at"),
        ("POLYGON ((0 0, 4 0, 4 3", "cut short"),
        ("POLYGON EMPTY", "empty"),
        ("CIRCULARSTRING (0 0, 1 1, 0 0)", "curved WKT"),
        ("GEOMETRYCOLLECTION (" * 5000, "nested more than 64 deep"),
    ],
)
def test_outlines_that_are_refused(tmp_path, text, cause):
    assert cause in refusal(wkt(tmp_path, text))


def test_outlines_that_cross_along_a_shared_side_are_refused(tmp_path):
    text = "MULTIPOLYGON (((0 0, 4 0, 4 2, 0 2, 0 0)), ((1 0, 1 1, 5 1, 5 -1, 2 -1, 2 0, 1 0)))"
    assert "cross at" in refusal(wkt(tmp_path, text))


@pytest.mark.parametrize("suffix", ["dxf", "svg", "geojson", "wkt"])
@pytest.mark.parametrize("content", [None, b"", b"hello\n", b"[1, 2]", b"<html/>", bytes(range(256))])
def test_a_missing_empty_or_wrong_file_is_named(tmp_path, suffix, content):
    path = tmp_path / f"part.{suffix}"
    if content is not None:
        path.write_bytes(content)
    assert refusal(path).split(path.name)[-1].strip(": ")


def test_geojson_features_far_from_the_origin(tmp_path):
    def ring(x, y, size):
        return [[500000 + x + size * a, 4000000 + y + size * b, 7] for a, b in ((0, 0), (1, 0), (1, 1), (0, 1), (0, 0))]

    features = [
        {"id": 7, "geometry": {"type": "Polygon", "coordinates": [ring(0, 0, 10), ring(1, 1, 2)]}},
        {"properties": {"name": "east field"}, "geometry": {"type": "MultiPolygon", "coordinates": [[ring(10, 0, 5)]]}},
        {"id": "river", "geometry": {"type": "LineString", "coordinates": ring(0, 0, 4)[:2]}},
        {"geometry": {"type": "Point", "coordinates": [0, 0]}},
        {"geometry": None},
    ]
    text = json.dumps({"type": "FeatureCollection", "features": [{"type": "Feature"} | own for own in features]})
    domain = domain_in(text_file(tmp_path, "land.geojson", text))
    assert area(domain) == pytest.approx(121)
    assert [part_length(domain, name) for name in ("feature_7", "east_field", "river")] == pytest.approx([43, 15, 4])


def test_several_wkt_geometries(tmp_path):
    text = "\ufeffSRID=3857;POLYGON Z ((0 0 1, 4 0 1, 0 3 1, 0 0 1))\r\npolygon((5 0, 6 0, 6 1, 5 0))\r\n"
    assert area_in(wkt(tmp_path, text)) == pytest.approx(6.5)


def test_a_named_drawing_beside_its_problem_file(tmp_path):
    dxf_file(tmp_path, lambda space: [space.add_circle((0, 0), r) for r in (100, 300)])
    text = """
        domain = "rotate(plate, 1) & rectangle((0, 0), (9, 9))"
        equations = "laplace(u) = 0"
        shapes = { plate = "file('part.dxf', scale=0.01)" }
        boundary = { "plate.hole1" = "u = 0", outline1 = "u = 1", rest = "dn(u) = 0" }
        report = { flow = "integral(dn(u), outline1)" }
    """
    solution = radialis.solve(radialis.load_problem(text_file(tmp_path, "ring.toml", text)))
    assert solution.report["flow"] == pytest.approx(math.pi / 2 / math.log(3), rel=1e-6)


def solved(path, tol, **keys):
    return radialis.solve(radialis.Problem(domain=f"file('{path}')", tol=tol, **keys))


def test_a_known_field_inside_a_spline_with_many_knots(tmp_path):
    def draw(space):
        t = np.linspace(0, math.tau, 40, endpoint=False)
        space.add_spline((1 + 0.1 * np.cos(3 * t)[:, None]) * np.array([np.cos(t), np.sin(t)]).T).closed = True

    condition = "dn(u) + u = dn(exp(x)*sin(y)) + exp(x)*sin(y)"
    solution = solved(dxf_file(tmp_path, draw), 1e-7, equations="laplace(u) = 0", boundary={"all": condition})
    assert solution.evaluate("u", [[0.3, 0.4]])[0] == pytest.approx(math.exp(0.3) * math.sin(0.4), abs=1e-7)


def test_torsion_of_a_finely_divided_circle(tmp_path):
    points = ", ".join(f"{math.cos(t)} {math.sin(t)}" for t in np.arange(1001) % 1000 * math.tau / 1000)
    keys = {"equations": "-laplace(u) = 2", "boundary": {"all": "u = 0"}, "report": {"J": "2*integral(u)"}}
    solution = solved(wkt(tmp_path, f"POLYGON (({points}))"), 1e-4, **keys)
    inner = math.cos(math.pi / 1000) ** 4  # the rigidity lies between those of the circles inside and outside
    assert inner - 1e-4 < solution.report["J"] / (math.pi / 2) < 1 + 1e-4
    assert len(solution.approximation.patchwork.leaves) < 100


def test_holes_that_touch_each_other_and_the_rim(tmp_path):
    path = svg_file(tmp_path, '<circle r="10"/><circle cx="4" r="6"/><circle cx="-5" r="3"/>')
    solution = solved(path, 1e-5, equations="laplace(u) = 4", boundary={"all": "u = x^2 + y^2"})
    assert solution.evaluate("u", [[-2, 6]])[0] == pytest.approx(40, rel=1e-5)


def test_loose_pieces_that_nothing_holds_are_refused(tmp_path):
    path = svg_file(tmp_path, '<rect width="10" height="10"/><path d="M12 0h1v1z"/>')
    keys = {"fields": {"u": "vector"}, "define": {"s": "2*sym(grad(u)) + div(u)*identity"}, "equations": "div(s) = 0"}
    with pytest.raises(radialis.ProblemError, match="not unique"):
        solved(path, 1e-3, boundary={"outline1": "u = (x, 0)", "rest": "dot(s, normal) = 0"}, **keys)


def test_the_readers_libraries_load_only_when_used():
    code = "import sys, radialis; radialis.Problem; print({'ezdxf', 'svgelements', 'shapely'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == "set()"


def test_the_heat_sink_example():
    solution = radialis.solve(radialis.load_problem(Path(__file__).parents[2] / "examples" / "heat-sink.toml"))
    assert abs(solution.report["shed"] / 800 - 1) <= solution.errors["shed"] <= 1e-4
    flank = np.array([1 + 5.5j, 1 + 12j, 0.6 + 20j, 0.6 + 29.4j])
    side = quad(lambda t: abs(3 * np.diff(flank) @ [(1 - t) ** 2, 2 * t * (1 - t), t**2]), 0, 1)[0]
    wetted = 6e-3 * (3 + 2.1 * math.pi + 2 * side)
    assert solution.compute("mean(T, fins)")[0] == pytest.approx(25 + 800 / (60 * wetted), rel=1e-5)


def test_a_faint_bend_keeps_its_neurons_where_a_report_takes_a_slope(tmp_path):
    points = ", ".join(f"{math.cos(t)} {math.sin(t)}" for t in np.arange(301) % 300 * math.tau / 300)
    keys = {"equations": "laplace(u) = 1", "boundary": {"all": "u = 0"}}
    keys["domain"] = f"file('{wkt(tmp_path, f'POLYGON (({points}))')}')"
    reports = ("maximum(u)", "integral(norm(grad(u)))", "maximum(norm(grad(u)))")
    problems = (LinearProblem(radialis.Problem(report={"a": own}, **keys), None) for own in reports)
    assert [len(felt_corners(linear, 1e-3)) for linear in problems] == [0, 0, 300]
