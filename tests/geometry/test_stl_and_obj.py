"""STL and OBJ files."""

import json
import math

import numpy as np
import pytest
from manifold3d import Manifold
from scipy.spatial.transform import Rotation
from solid_file_tools import areas_by_name, ascii_stl, binary_stl, block, corners_of, volume_and_area

from radialis import ProblemError
from radialis.cli import main
from radialis.geometry.solids.files import limits, read_skin

BRICK = block((0, 0, 0), (1, 2, 3))
TURN = Rotation.from_rotvec([0.3, -0.8, 0.5]).as_matrix()
BORE = 16 * 0.3**2 * math.sin(math.tau / 32)  # the area of the hole's polygon
DRILLED = corners_of(Manifold.cube((3, 2, 1)) - Manifold.cylinder(1, 0.3, 0.3, 32).translate((1, 1, 0)))


@pytest.fixture
def read(tmp_path):
    def run(data, name="part.stl", scale=1.0):
        (tmp_path / name).write_bytes(data)
        return read_skin(tmp_path / name, scale)

    return run


@pytest.mark.parametrize(
    "data",
    [
        binary_stl(BRICK),
        binary_stl(BRICK, b"solid brick, facet normal, endsolid"),
        binary_stl(BRICK) + b"\n",
        ascii_stl(BRICK),
        ascii_stl(BRICK, "my solid vertex", "e").upper().replace(b"\n", b"\r\n"),
        b"\xef\xbb\xbf" + ascii_stl(BRICK).replace(b" ", b"\t").replace(b"\n", b"\r"),
    ],
    ids=range(6),
)
def test_each_form_of_stl_gives_the_brick(read, data):
    skin = read(data, "PART.STL", 2.0)
    assert volume_and_area(skin) == pytest.approx((48, 88))
    assert [areas_by_name(skin)[f"face{k}"] for k in range(1, 7)] == pytest.approx([8, 12, 24, 24, 12, 8])


def test_solids_and_groups_become_names(read):
    is_lid = (BRICK[..., 2] == 3).all(axis=1)
    areas = areas_by_name(read(ascii_stl(BRICK[is_lid], "hot lid (1)") + ascii_stl(BRICK[~is_lid], "face1")))
    assert (areas["hot_lid_1"], areas["solid_face1"], areas["face1"]) == pytest.approx((2, 20, 2))


def test_obj_has_concave_polygons_and_indices_from_the_last_vertex_so_far(read):
    outline, lines = [(2, 1), (1, 1), (1, 2), (0, 2), (0, 0), (2, 0)], []
    for name, x0 in (("first one", 0), ("second", 5)):
        lines += [f"o {name}", *(f"v {x + x0} {y} {z} 1.0" for z in (0, 1) for x, y in outline), "vn 0 0 1"]
        lines += ["g caps floor", "f -7 -8 -9 \\\n -10 -11 -12", "g caps", "f -6//1 -5//1 -4//1 -3//1 -2//1 -1//1"]
        lines += ["g all", *(f"f {k - 12} {(k + 1) % 6 - 12} {(k + 1) % 6 - 6} {k - 6} # wall" for k in range(6))]
    skin = read("\r\n".join(lines).encode(), "part.obj")
    assert (volume_and_area(skin), len(skin.names)) == (pytest.approx((6, 28)), 16)
    areas = areas_by_name(skin)
    assert [areas[name] for name in ("first_one", "caps", "floor", "group_all")] == pytest.approx([14, 12, 6, 16])


@pytest.mark.parametrize("seed", range(6))
def test_a_careless_export_has_the_same_faces(read, seed):
    random = np.random.default_rng(seed)
    corners = DRILLED @ Rotation.random(random_state=seed).as_matrix() + random.uniform(-9, 9, 3)
    clean = areas_by_name(read(ascii_stl(corners)))
    (a, b, c), corners = corners[:9].swapaxes(0, 1), corners[9:]
    stop = a + random.uniform(0.2, 0.8, (9, 1)) * (b - a)
    split = [np.stack(own, axis=1) for own in ((a, stop, c), (stop, b, c), (a, a, b))]
    corners = np.vstack([*split, corners, corners[:5]])
    corners = np.where(random.random((len(corners), 1, 1)) < (0.3, 1)[seed % 2], corners[:, ::-1], corners)
    corners = random.permutation(corners + random.uniform(-2e-7, 2e-7, corners.shape))
    skin = read(binary_stl(corners) if seed < 3 else ascii_stl(corners, form=".6f"))
    assert volume_and_area(skin)[0] == pytest.approx(6 - BORE, rel=1e-5)
    assert len(clean) == 7 and areas_by_name(skin) == pytest.approx(clean, rel=1e-4)


def test_a_fillet_a_shallow_chamfer_and_a_roof_are_faces_of_their_own(read):
    arc = [(9 + math.sin(t), 1 - math.cos(t)) for t in np.linspace(0, math.pi / 2, 9)]
    outline = [(0, 0), *arc, (10, 5), (9.9, 5.4), (7, 9), (3, 9.5), (0, 9)]
    body = Manifold.hull_points([(x, y, z) for x, y in outline for z in (0, 4)]).refine(3)
    assert len(read(binary_stl(corners_of(body) @ TURN)).names) == 10


@pytest.mark.parametrize("turn", [np.eye(3), TURN], ids=["square", "slanted"])
@pytest.mark.parametrize(
    ("others", "volume", "area"),
    [
        ([block((5, 0, 0), (6, 1, 1))[:, ::-1]], 65, 102),
        ([block((1, 1, 1), (3, 3, 3))], 56, 120),
        ([block((1, 1, 1), (3, 3, 3)), block((1.5, 1.5, 1.5), (2.5, 2.5, 2.5))], 57, 126),
        ([block((4, 0, 0), (8, 4, 4))], 128, 160),
        ([block((0, 0, 0), (4, 4, 4)) * [-1, 1, 1]], 128, 160),
        ([block((1, 1, 4), (2, 2, 5))], 65, 100),
        ([block((3, 3, 3), (5, 5, 5))], 71, 114),
        ([block((4, 4, 0), (5, 5, 4))], 68, 114),
    ],
    ids=["apart", "cavity", "island", "wall", "mirrored", "standing", "overlapping", "edge"],
)
def test_shells_nest_and_unite(read, others, volume, area, turn):
    skin = read(binary_stl(np.vstack([block((0, 0, 0), (4, 4, 4)), *others]) @ turn))
    assert volume_and_area(skin) == pytest.approx((volume, area), rel=1e-5)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.stl", b"", "empty"),
        ("a.stl", binary_stl(BRICK[:0]), "empty"),
        ("a.stl", binary_stl(0 * BRICK), "empty"),
        ("a.stl", binary_stl(BRICK, b"solid")[:-60], "promises 12 triangles, and it holds 10"),
        ("a.stl", ascii_stl(BRICK) + ascii_stl(BRICK + 5)[:-200], "cut short"),
        ("a.stl", ascii_stl(BRICK + 0.5).replace(b".", b","), "three numbers"),
        ("a.stl", b"<html>Not found</html>", "no STL file"),
        ("a.stl", binary_stl(np.where(BRICK == 3, np.nan, BRICK)), "not finite"),
        ("a.stl", binary_stl(BRICK[BRICK[..., 2].min(axis=1) < 3]), r"a gap at the edge from \(0, 0, 3\) to"),
        ("a.stl", binary_stl(np.vstack([BRICK[:1] + 1e-3, BRICK[1:]])), "not closed"),
        (
            "a.stl",
            binary_stl(np.where((BRICK == (1, 2, 3)).all(axis=2)[..., None], (-2, 1, 1), BRICK)),
            "through itself",
        ),
        ("a.obj", b"v 0 0 0\nv 1 0 0\nl 1 2\n", "no faces"),
        ("a.obj", b"v 0 0 0\nv 1 0 0\nv 0 1\n", "line 3: a vertex"),
        ("a.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 0 1 2", "line 4: a face"),
        ("a.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 9", "vertex 9"),
        ("a.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3", "not closed"),
        ("a.obj", binary_stl(BRICK), "no faces"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_by_name(read, name, data, cause):
    with pytest.raises(ProblemError, match=f"^{name}: .*{cause}"):
        read(data, name)


def test_the_limit_on_triangles(read, monkeypatch):
    monkeypatch.setitem(limits.LIMITS, "triangles", 11)
    with pytest.raises(ProblemError, match="12 triangles, and the limit is 11"):
        read(binary_stl(BRICK))


def test_check_finds_the_face_of_a_hole(tmp_path, capsys):
    (tmp_path / "part.stl").write_bytes(binary_stl(DRILLED))
    (tmp_path / "part.toml").write_text("""domain = "file('part.stl', scale=2)" """)
    assert main(["check", str(tmp_path / "part.toml"), "--json"]) == 2
    result = json.loads(capsys.readouterr().out)
    assert result["size"] == pytest.approx(8 * (6 - BORE))
    hole = min(result["parts"], key=lambda part: part["size"])
    assert hole["size"] == pytest.approx(4 * 64 * 0.3 * math.sin(math.pi / 32))
    assert np.add(hole["point"], np.multiply(0.6, hole["normal"]))[:2] == pytest.approx([2, 2], abs=0.06)
