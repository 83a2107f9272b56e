"""DXF entities, blocks and layers."""

import math

import numpy as np
import pytest
from drawing_tools import area_in, box, domain_in, dxf_file, lines, part_length, refusal
from ezdxf.math import rational_bspline_from_ellipse
from scipy.interpolate import CubicSpline
from shape_tools import area, contains

DOWN = {"extrusion": (0, 0, -1)}


def slot(space):
    space.add_lwpolyline([(0, 0, 0), (4, 0, 1), (4, 2, 0), (0, 2, 1)], format="xyb", close=True)


def old_slot(space):
    space.add_polyline2d([(0, 0, 0), (0, 2, 0), (4, 2, -1), (4, 0, 0)], format="xyb", close=True)


def half_ellipse(space):
    space.add_ellipse((0, 0), (3, 4), 0.4, 0, math.pi)
    space.add_line((3, 4), (-3, -4))


def rational_ellipse(space):
    ellipse = space.add_ellipse((1, 1), (3, 4), 0.4)
    space.add_spline().apply_construction_tool(rational_bspline_from_ellipse(ellipse.construction_tool()))
    space.delete_entity(ellipse)


def parabola(space):
    space.add_open_spline([(-1, 0), (0, 2), (1, 0)], degree=2)
    space.add_open_spline([(-1, 0), (1, 0)], degree=1)


def barely_bulged(space):
    space.add_lwpolyline([(0, 0, 1e-7), (1, 0, 0), (1, 1, 0), (0, 1, 0)], format="xyb", close=True)


@pytest.mark.parametrize(
    ("draw", "exact"),
    [
        (slot, 8 + math.pi),
        (old_slot, 8 + math.pi / 2),
        (half_ellipse, 5 * math.pi),
        (rational_ellipse, 10 * math.pi),
        (parabola, 4 / 3),
        (barely_bulged, 1 + 1e-7 / 3),
        (lambda space: space.add_arc((0, 0), 2, 0, 360), 4 * math.pi),
        (lambda space: space.add_ellipse((0, 0), (2, 0), 0.5, 0, 6.2832), 2 * math.pi),
        (lambda space: space.add_polyline3d([(0, 0, 5), (2, 0, 5), (0, 3, 5)], close=True), 3),
    ],
)
def test_curves_are_true(tmp_path, draw, exact):
    assert area_in(dxf_file(tmp_path, draw)) == pytest.approx(exact, rel=1e-10)


def test_a_closed_spline_through_fit_points_is_periodic(tmp_path):
    points = np.array([(0, 0), (4, -1), (6, 2), (3, 5), (-1, 3), (0, 0)], dtype=float)

    def draw(space):
        space.add_spline(points[:-1]).closed = True

    along = np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())
    curve, t = CubicSpline(along, points, bc_type="periodic"), np.linspace(0, along[-1], 20001)
    domain = domain_in(dxf_file(tmp_path, draw))
    assert area(domain) == pytest.approx(np.trapezoid(curve(t)[:, 0] * curve(t, 1)[:, 1], t), rel=1e-9)
    assert not domain.corners


def test_entities_that_face_down_are_mirrored(tmp_path):
    def draw(space):
        space.add_arc((3, 0), 1, 270, 90, dxfattribs=DOWN)
        space.add_line((-3, -1), (-3, 1))
        space.add_lwpolyline([(5, 0, 0), (7, 0, 1)], format="xyb", close=True, dxfattribs=DOWN)
        space.add_ellipse((9, 0), (2, 0), 0.5, 0, math.pi, dxfattribs=DOWN)
        space.add_line((7, 0), (11, 0))

    domain = domain_in(dxf_file(tmp_path, draw))
    assert area(domain) == pytest.approx(2 * math.pi)
    assert contains(domain, np.array([-3.5, -6 + 0.5j, 9 - 0.5j])).all()


def test_nested_mirrored_and_stretched_blocks(tmp_path):
    def draw(space):
        inner = space.doc.blocks.new("inner", base_point=(1, 0))
        slot(inner)
        space.doc.blocks.new("outer").add_blockref("inner", (0, 0), dxfattribs={"rotation": 30})
        space.add_blockref("outer", (20, 0), dxfattribs={"xscale": -2, "yscale": 0.7})
        space.add_blockref("inner", (20, 0), dxfattribs=DOWN | {"rotation": 90}).grid((2, 3), (5, 10))

    domain = domain_in(dxf_file(tmp_path, draw))
    assert area(domain) == pytest.approx((8 + math.pi) * (1.4 + 6), rel=1e-9)
    tip = (3.9 + 1j) * np.exp(1j * math.pi / 6)
    last_copy = -(20 + 1j * (3.9 + 1j + 20 + 5j)).conjugate()
    assert contains(domain, np.array([20 - 2 * tip.real + 0.7j * tip.imag, last_copy])).all()


def test_what_is_not_part_of_the_shape(tmp_path):
    def draw(space):
        box(space, 0, 0, 10, 10)
        layers = space.doc.layers
        layers.add("off").off()
        layers.add("frozen").freeze()
        layers.add("behind", linetype="DASHED")
        for layer in ("off", "FROZEN", "behind", "Dimensions", "Defpoints", "Construction lines"):
            space.add_circle((5, 5), 1, dxfattribs={"layer": layer})
        space.add_circle((5, 5), 2, dxfattribs={"linetype": "CENTER"})
        space.add_circle((5, 5), 3, dxfattribs={"invisible": 1})
        lines(space, (-1, 5), (11, 5), layer="Center")
        space.add_text("A")
        space.add_xline((0, 0), (1, 1))
        space.add_hatch().paths.add_polyline_path([(1, 1), (2, 1), (2, 2)])
        space.add_linear_dim((0, 12), (0, 10), (10, 10)).render()
        box(space.doc.paperspace(), -5, -5, 30, 30)
        space.doc.blocks.new("mark").add_circle((0, 0), 1, dxfattribs={"layer": "shown"})
        space.add_blockref("mark", (5, 5), dxfattribs={"layer": "frozen"})

    assert area_in(dxf_file(tmp_path, draw)) == pytest.approx(100)


def test_layers_become_parts(tmp_path):
    def draw(space):
        lines(space, (0, 3), (0, 0), layer="axis")
        lines(space, (0, 0), (8, 0), layer="Hot side")
        lines(space, (8, 0), (8, 3), layer="Hot-side")
        lines(space, (8, 3), (0, 3))
        lines(space, (2, 3), (4.5, 3), layer="all")
        space.doc.blocks.new("bolt").add_circle((0, 0), 1)
        space.add_blockref("bolt", (2, 1.5), dxfattribs={"layer": "Löcher"})

    domain = domain_in(dxf_file(tmp_path, draw))
    lengths = {"axis": 3, "Hot_side": 8, "Hot_side_2": 3, "layer_0": 8, "layer_all": 2.5, "Löcher": math.tau}
    assert {name: part_length(domain, name) for name in lengths} == pytest.approx(lengths)


def test_a_binary_file_with_a_loud_name_and_a_scale(tmp_path):
    domain = domain_in(dxf_file(tmp_path, slot, "PART.DXF", fmt="bin"), ", scale=1e-3")
    assert area(domain) == pytest.approx((8 + math.pi) * 1e-6, rel=1e-10)


def endless(space):
    space.doc.blocks.new("loop").add_blockref("loop", (1, 0))
    space.add_blockref("loop", (0, 0))


def huge_array(space):
    slot(space.doc.blocks.new("slot"))
    space.add_blockref("slot", (0, 0)).grid((30000, 30000), (9, 9))


@pytest.mark.parametrize(
    ("draw", "cause"),
    [
        (endless, "nested more than 64 deep"),
        (huge_array, "more than 50,000 edges"),
        (lambda space: space.add_blockref("elsewhere", (0, 0)), "'elsewhere' is not in the file"),
        (lambda space: space.add_text("A"), "empty: it has no outline; left out are TEXT"),
        (lambda space: space.add_3dface([(0, 0), (1, 0), (0, 1)]), "3DFACE on layer '0': it cannot be read"),
        (lambda space: space.add_circle((0, 0), 1, dxfattribs={"extrusion": (0, 1, 1)}), "not parallel"),
        (lambda space: space.add_line((0, 0, 0), (1, 1, 1)), "not parallel"),
        (lambda space: space.add_line((0, 0), (math.nan, 1)), "not finite"),
    ],
)
def test_refusals(tmp_path, draw, cause):
    assert cause in refusal(dxf_file(tmp_path, draw))


@pytest.mark.parametrize("form", ["asc", "bin"])
@pytest.mark.parametrize("share", [0.01, 0.3, 0.7, 0.99])
def test_a_file_that_is_cut_short(tmp_path, form, share):
    path = dxf_file(tmp_path, slot, fmt=form)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    assert "cut short" in refusal(path)


def test_an_unknown_kind_of_entity_is_refused_unless_hidden(tmp_path):
    def with_wall(layer):
        path = dxf_file(tmp_path, lambda space: (slot(space), space.add_point((0, 0), dxfattribs={"layer": layer})))
        path.write_text(path.read_text().replace("\nPOINT\n", "\nAEC_WALL\n"))
        return path

    assert "AEC_WALL on layer 'walls'" in refusal(with_wall("walls"))
    assert area_in(with_wall("notes")) == pytest.approx(8 + math.pi)
