"""Writing triangles to files, and measuring what is read back."""

import numpy as np
from manifold3d import Manifold

from radialis.geometry.pieces import connected_pieces
from radialis.geometry.solids.bodies import shape_of
from radialis.geometry.solids.files.mesh import Mesh


def corners_of(body):
    mesh = body.to_mesh64()
    return np.array(mesh.vert_properties)[np.array(mesh.tri_verts)]


def block(low, high):
    return corners_of(Manifold.cube(np.subtract(high, low)).translate(low))


def binary_stl(corners, header=b""):
    records = np.zeros(len(corners), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
    records["corners"] = corners
    return header.ljust(80) + len(corners).to_bytes(4, "little") + records.tobytes()


def ascii_stl(corners, name="", form=".17g"):
    lines = [f"solid {name}"]
    for triangle in corners:
        vertices = ["vertex " + " ".join(format(number, form) for number in corner) for corner in triangle]
        lines += ["facet normal 0 0 0", "outer loop", *vertices, "endloop", "endfacet"]
    return "\n".join([*lines, f"endsolid {name}\n"]).encode()


def mesh_of(skin):
    """Asserts that it is closed, and that neighbours turn alike."""
    mesh = Mesh(skin.vertices, skin.triangles, skin.face_numbers)
    assert sorted(mesh.sides().tolist()) == sorted(mesh.sides()[:, ::-1].tolist())
    return mesh


def volume_and_area(skin):
    """Of the triangles."""
    mesh = mesh_of(skin)
    return mesh.volumes().sum(), mesh.areas().sum()


def areas_by_name(skin):
    areas = np.bincount(skin.face_numbers, mesh_of(skin).areas())
    names = {name for own in skin.names for name in own}
    return {name: areas[[name in own for own in skin.names]].sum() for name in names}


def true_volume(skin):
    mesh_of(skin)
    pieces = connected_pieces(shape_of(skin).faces)
    return sum(getattr(own, "volume", None) or np.prod(np.subtract(own.high, own.low)) for own in pieces)
