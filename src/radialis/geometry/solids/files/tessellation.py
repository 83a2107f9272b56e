"""A body of Open CASCADE as a skin."""

from typing import Any

import numpy as np
from OCP.BRep import BRep_Tool
from OCP.BRepGProp import BRepGProp
from OCP.BRepMesh import BRepMesh_IncrementalMesh
from OCP.BRepTools import BRepTools
from OCP.GProp import GProp_GProps
from OCP.IMeshTools import IMeshTools_Parameters
from OCP.TopAbs import TopAbs_REVERSED
from OCP.TopLoc import TopLoc_Location

from radialis.arrays import Array
from radialis.errors import ProblemError, format_point
from radialis.geometry.drawings.contours import Title
from radialis.geometry.solids.files.limits import LIMITS, check_count
from radialis.geometry.solids.files.mending import closed
from radialis.geometry.solids.files.mesh import Mesh
from radialis.geometry.solids.files.naming import named_skin
from radialis.geometry.solids.files.shells import check_crossing
from radialis.geometry.solids.files.true_surfaces import surface_of
from radialis.geometry.solids.surfaces import Skin
from radialis.geometry.solids.tools import grouped

SEGMENTS = (64, 128, 256)  # to a full turn; the finer ones serve where the chords of a thin wall cross
_LOOSEST = 1e-3  # of the size: how far an edge may be from its face


def skin_of(body: Any, faces: list[Any], titles: list[set[Title]]) -> Skin:
    moments = np.array([_moments(face) for face in faces]).T
    size = np.sqrt(moments[3].sum())
    for segments in SEGMENTS:
        parameters = IMeshTools_Parameters()
        parameters.Angle = 4.001 * np.pi / segments  # a circle gets steps of half this
        parameters.AngleInterior = 3 * parameters.Angle  # splines are divided far more finely than this asks
        parameters.Deflection = parameters.DeflectionInterior = 4 * size / segments**2
        parameters.MinSize = 1e-6 * size
        BRepTools.Clean_s(body)
        BRepMesh_IncrementalMesh(body, parameters)
        try:
            mesh = closed(_gathered(faces, moments), 1e-6 * size)
            check_crossing(mesh, 1e-8 * size)
            break
        except ProblemError:
            if segments == SEGMENTS[-1] or _triangle_count(faces) > LIMITS["triangles"] / 4:
                raise
    skin = named_skin(mesh, [surface_of(face) for face in faces], titles, moments)
    _check_fit(skin, _LOOSEST * size)
    return skin


def _check_fit(skin: Skin, reach: float) -> None:
    for surface, chosen in zip(skin.surfaces, grouped(skin.face_numbers), strict=False):
        if surface and len(points := skin.vertices[np.unique(skin.triangles[chosen])]):
            misses = np.linalg.norm(surface.project(points.T)[0].T - points, axis=1)
            if not misses.max() <= reach:
                place = format_point(points[misses.argmax()])
                raise ProblemError(f"it is damaged: an edge misses its face by {misses.max():.3g} near {place}")


def _triangle_count(faces: list[Any]) -> int:
    found = (BRep_Tool.Triangulation_s(face, TopLoc_Location()) for face in faces)
    return sum(own.NbTriangles() for own in found if own is not None)


def _moments(face: Any) -> Array:
    properties = GProp_GProps()
    BRepGProp.SurfaceProperties_s(face, properties)
    return abs(properties.Mass()) * np.array([*properties.CentreOfMass().Coord(), 1])


def _gathered(faces: list[Any], moments: Array) -> Mesh:
    check_count(_triangle_count(faces), "triangles")
    vertices, triangles, groups, count = [], [], [], 0
    for number, (face, own) in enumerate(zip(faces, moments.T, strict=True)):
        location = TopLoc_Location()
        found = BRep_Tool.Triangulation_s(face, location)
        if found is None:
            if own[3] < 1e-8 * moments[3].sum():  # a sliver, whose gap may be mended
                continue
            raise ProblemError(f"the face near {format_point(own[:3] / own[3])} is damaged")
        motion = location.Transformation()
        vertices.append([found.Node(k + 1).Transformed(motion).Coord() for k in range(found.NbNodes())])
        numbers = np.array([found.Triangle(k + 1).Get() for k in range(found.NbTriangles())]) + count - 1
        triangles.append(numbers[:, ::-1] if face.Orientation() == TopAbs_REVERSED else numbers)
        groups += [number] * len(numbers)
        count += found.NbNodes()
    return Mesh(np.vstack(vertices), np.vstack(triangles), np.array(groups))
