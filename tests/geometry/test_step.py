"""STEP files, which need the extra."""

import math
import pickle
import re
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from solid_file_tools import areas_by_name, true_volume, volume_and_area

from radialis import ProblemError
from radialis.geometry.solids.files import read_skin

OCP = pytest.importorskip("OCP")
_MODULES = "gp BRepPrimAPI BRepBuilderAPI BRepAlgoAPI BRepFilletAPI BRepOffsetAPI STEPControl Interface".split()  # noqa: SIM905
cad = SimpleNamespace(**{name: own for module in _MODULES for name, own in vars(getattr(OCP, module)).items()})


def box(low, high):
    return cad.BRepPrimAPI_MakeBox(cad.gp_Pnt(*low), cad.gp_Pnt(*high)).Shape()


def rod(radius, height, base=(0, 0, 0), start=(1, 0, 0)):
    axes = cad.gp_Ax2(cad.gp_Pnt(*base), cad.gp_Dir(0, 0, 1), cad.gp_Dir(*start))
    return cad.BRepPrimAPI_MakeCylinder(axes, radius, height).Shape()


def ball(radius):
    return cad.BRepPrimAPI_MakeSphere(radius).Shape()


def without(shape, tool):
    return cad.BRepAlgoAPI_Cut(shape, tool).Shape()


def together(*shapes):
    compound, builder = OCP.TopoDS.TopoDS_Compound(), OCP.BRep.BRep_Builder()
    builder.MakeCompound(compound)
    for shape in shapes:
        builder.Add(compound, shape)
    return compound


def placed(shape, shift):
    motion = cad.gp_Trsf()
    motion.SetTranslation(cad.gp_Vec(*shift))
    return shape.Moved(OCP.TopLoc.TopLoc_Location(motion))


def rounded(shape, radius):
    fillet, edges = cad.BRepFilletAPI_MakeFillet(shape), OCP.TopExp.TopExp_Explorer(shape, OCP.TopAbs.TopAbs_EDGE)
    while edges.More():
        fillet.Add(radius, OCP.TopoDS.TopoDS.Edge(edges.Current()))
        edges.Next()
    return fillet.Shape()


def stretched(shape, *factors):
    stretch = cad.gp_GTrsf()
    for axis, factor in enumerate(factors, 1):
        stretch.SetValue(axis, axis, factor)
    return cad.BRepBuilderAPI_GTransform(shape, stretch).Shape()


def twisted():
    """A square of area 2 that turns by a quarter over a height of 3, along straight lines."""
    loft = cad.BRepOffsetAPI_ThruSections(True, True)
    loft.CheckCompatibility(False)
    for z, turn in ((0, 1), (3, 1j)):
        corners = [turn * 1j**k for k in range(4)]
        loft.AddWire(cad.BRepBuilderAPI_MakePolygon(*(cad.gp_Pnt(c.real, c.imag, z) for c in corners), True).Wire())
    return loft.Shape()


@pytest.fixture
def written(tmp_path):
    def write(shape, unit="MM"):
        writer = cad.STEPControl_Writer()
        cad.Interface_Static.SetCVal_s("write.step.unit", unit)
        writer.Transfer(shape, cad.STEPControl_AsIs)
        writer.Write(str(tmp_path / "part.STP"))
        return tmp_path / "part.STP"

    return write


BODIES = {
    "cone": (lambda: cad.BRepPrimAPI_MakeCone(2, 1, 3).Shape(), 7 * math.pi, 3),
    "torus": (lambda: cad.BRepPrimAPI_MakeTorus(5, 2, 1.0).Shape(), 20 * math.pi, 3),
    "cavity": (lambda: without(box((-2, -2, -2), (2, 2, 2)), ball(1)), 64 - 4 * math.pi / 3, 7),
    "fillets": (lambda: rounded(box((0, 0, 0), (5, 4, 3)), 1), 6 + 22 + 6 * math.pi + 4 * math.pi / 3, 26),
    "oval rod": (lambda: stretched(rod(1, 2), 3, 2, 1), 12 * math.pi, 3),
    "twisted": (twisted, 4, 6),
    "thin tube": (lambda: without(rod(50, 9), rod(49.97, 9, start=(1, 0.05, 0))), 9 * math.pi * 0.03 * 99.97, 4),
    "touching": (lambda: together(box((-2, -2, -1), (2, 2, 0)), rod(1, 2)), 16 + 2 * math.pi, 8),
    "assembly": (lambda: together(own := rod(1, 2), placed(own, (5, 0, 0))), 4 * math.pi, 6),
}


@pytest.mark.parametrize("name", BODIES)
def test_a_body_has_its_true_volume(written, name):
    make, volume, faces = BODIES[name]
    skin = read_skin(written(make()))
    assert (true_volume(skin), len(skin.names)) == (pytest.approx(volume, rel=1e-7), faces)


@pytest.mark.parametrize("unit", ["INCH", "M"])
def test_lengths_are_millimetres_times_the_scale_and_nothing_is_printed(written, capfd, unit):
    path = written(rod(25.4, 50.8), unit)
    capfd.readouterr()
    skin = read_skin(path, 1 / 25.4)
    assert capfd.readouterr() == ("", "")
    assert (true_volume(skin), len(skin.vertices)) == (pytest.approx(2 * math.pi), 128)


def test_a_spline_gives_the_nearest_points_of_an_ellipsoid_with_its_poles_and_seam(written):
    (surface,) = read_skin(written(stretched(ball(1), 3, 2, 1.5))).surfaces
    random, radii = np.random.default_rng(0), np.array([[3], [2], [1.5]])
    directions = np.hstack([random.normal(size=(3, 3000)), np.eye(3), -np.eye(3)])
    directions[:2, :100] *= 1e-3
    directions[1, 100:200] *= 1e-3
    directions /= np.linalg.norm(directions, axis=0)
    feet, normals = radii * directions, directions / radii / np.linalg.norm(directions / radii, axis=0)
    turn, shift = np.array([[0, -2, 0], [2, 0, 0], [0, 0, 2]]), np.array([7, 0, 1])
    surface = pickle.loads(pickle.dumps(surface.moved(turn, shift)))
    found = surface.project(turn @ (feet + random.uniform(-0.02, 0.02, feet.shape[1]) * normals) + shift[:, None])
    assert np.abs(found[0] - turn @ feet - shift[:, None]).max() < 1e-7
    assert np.abs(np.abs((found[1] * (turn @ normals)).sum(axis=0).mean()) - 2) < 1e-9


def test_the_names_of_faces_outlast_placing_and_uniting(written):
    path = written(together(placed(rod(1, 2), (0, 0, 1)), box((-2, -2, 0), (2, 2, 1))))
    titles = iter(["pin wall", "tip", "seat"] + ["NONE"] * 5 + ["deck"])
    path.write_text(re.sub(r"ADVANCED_FACE\(''", lambda _: f"ADVANCED_FACE('{next(titles)}'", path.read_text()))
    areas = areas_by_name(read_skin(path))
    own = {name: area for name, area in areas.items() if not name.startswith("face")}
    assert own == pytest.approx({"pin_wall": 4 * math.pi, "tip": math.pi, "deck": 16 - math.pi}, rel=2e-3)
    assert (areas["face1"], areas["face8"]) == (pytest.approx(16), areas["tip"])


def test_solids_that_miss_by_rounding_are_one_in_spite_of_a_comment_and_a_lost_style(written):
    path = written(together(box((0, 0, 0), (3, 3, 3)), box((1, 1, 3 + 1e-6), (2, 2, 4))))
    extras = "/* #1 = MANIFOLD_SOLID_BREP('',#0); */ #9998 = STYLED_ITEM('#9997',(#9999),#1);"
    path.write_text(path.read_text().replace("DATA;", "DATA;" + extras))
    assert volume_and_area(read_skin(path)) == pytest.approx((28, 58), rel=1e-5)


def test_a_solid_within_another_is_no_cavity(written):
    skin = read_skin(written(together(box((0, 0, 0), (3, 3, 3)), box((1, 1, 1), (2, 2, 2)))))
    assert volume_and_area(skin) == pytest.approx((27, 54))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: "solid\nendsolid", "no STEP file"),
        (lambda text: re.sub(r"#\d+ = CARTESIAN_POINT\('',\(0.,0.,2.\)\);", "", text), "damaged"),
        (lambda text: re.sub(r"(CLOSED_SHELL\('',\()#\d+,", r"\1", text), "damaged|not closed"),
        (lambda text: text.replace("DATA;", "DATA; ((("), "damaged"),
        (lambda text: re.sub(r"(CYLINDRICAL_SURFACE\('',#\d+,)1\.", r"\g<1>1.5", text), "misses its face by 0.5"),
    ],
)
def test_a_damaged_file_is_refused_by_name(written, capfd, damage, cause):
    path = written(rod(1, 2))
    path.write_text(damage(path.read_text()))
    capfd.readouterr()
    with pytest.raises(ProblemError, match=f"^part.STP: .*({cause})"):
        read_skin(path)
    assert capfd.readouterr() == ("", "")


def test_surfaces_and_curves_are_no_solid(written):
    edge = cad.BRepBuilderAPI_MakeEdge(cad.gp_Pnt(0, 0, 0), cad.gp_Pnt(1, 0, 0)).Edge()
    for shape in (edge, cad.BRepPrimAPI_MakePrism(edge, cad.gp_Vec(0, 1, 0)).Shape()):
        with pytest.raises(ProblemError, match="no solid"):
            read_skin(written(shape))


def test_without_the_extra_the_message_has_the_command(written):
    path = written(rod(1, 2))
    code = "import sys, radialis; sys.modules['OCP'] = None; radialis.Problem(domain=sys.argv[1], equations='u = 0')"
    result = subprocess.run([sys.executable, "-c", code, f"file('{path}')"], capture_output=True, text=True)
    assert re.search(r'ProblemError: .*part\.STP: .*pip install "\.\[step\]"', result.stderr)
