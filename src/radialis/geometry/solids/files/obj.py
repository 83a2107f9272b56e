"""Wavefront OBJ files: polygons, with their objects and groups."""

import manifold3d
import numpy as np

from radialis.arrays import Array
from radialis.errors import ProblemError, at_place
from radialis.geometry.drawings.contours import Title
from radialis.geometry.drawings.limits import check_numbers
from radialis.geometry.solids.files.faceted import skin_of
from radialis.geometry.solids.files.limits import check_count
from radialis.geometry.solids.files.mesh import Mesh
from radialis.geometry.solids.surfaces import Skin
from radialis.geometry.solids.tools import grouped


def read(data: bytes) -> Skin:
    text = "\n".join(data.decode("utf-8-sig", errors="replace").splitlines())
    check_count(text.count("\nf "), "triangles")
    points, polygons, groups, titles = _parsed(text.replace("\\\n", " "))
    if not polygons:
        raise ProblemError("it has no faces: an OBJ file is UTF-8 text that lists them on lines that begin with 'f'")
    if (highest := max(map(max, polygons))) >= len(points):
        raise ProblemError(f"a face uses vertex {highest + 1:,}, but there are only {len(points):,}")
    vertices, counts = np.array(points), np.array([len(polygon) - 2 for polygon in polygons])
    check_numbers(np.abs(vertices).max())
    check_count(counts.sum(), "triangles")
    alike = [chosen for chosen in grouped(counts) if len(chosen)]
    triangles = np.vstack([_triangulated(vertices, np.array([polygons[k] for k in chosen])) for chosen in alike])
    order = np.concatenate(alike)
    return skin_of(Mesh(vertices, triangles, np.array(groups)[order].repeat(counts[order])), titles)


def _parsed(text: str) -> tuple[list[tuple[float, ...]], list[list[int]], list[int], list[set[Title]]]:
    """The vertices, the polygons, each polygon's group, and each group's titles."""
    points: list[tuple[float, ...]] = []
    polygons, groups = [], []
    current: dict[str, set[Title]] = {"o": set(), "g": set()}
    titles: list[set[Title]] = [set()]
    for number, line in enumerate(text.split("\n"), 1):
        key, *words = line.partition("#")[0].split() or [""]
        try:
            if key == "v":
                x, y, z = map(float, words[:3])
                points.append((x, y, z))
            elif key == "f":
                # A negative index counts back from the last vertex so far.
                indices = [int(word.partition("/")[0]) for word in words]
                polygons.append([index - 1 if index >= 0 else len(points) + index for index in indices])
                groups.append(len(titles) - 1)
                if len(indices) < 3 or min(polygons[-1]) < 0:
                    raise ValueError
        except ValueError:
            need = "a vertex needs three numbers such as 1.5" if key == "v" else "a face needs three or more vertices"
            raise at_place(f"line {number}", need + " of the file, counted from 1" * (key == "f"), line) from None
        if key == "surf":
            raise ProblemError(f"line {number}: free-form surfaces are not read; export polygons, or a STEP file")
        if key == "o":
            current = {"o": {Title("object", " ".join(words))} if words else set(), "g": set()}
        elif key == "g":
            current["g"] = {Title("group", word) for word in words}
        if key in current:
            titles.append(current["o"] | current["g"])
    return points, polygons, groups, titles


def _triangulated(vertices: Array, polygons: Array) -> Array:
    """`polygons` has shape (polygon, corner). Convex ones become fans."""
    count = polygons.shape[1]
    if count == 3:
        return polygons
    triangles = polygons[:, [[0, k, k + 1] for k in range(1, count - 1)]]
    spokes = vertices[polygons] - vertices[polygons[:, :1]]
    blades = np.cross(spokes[:, 1:-1], spokes[:, 2:])
    normals = blades.sum(axis=1)
    for k in np.flatnonzero((np.vecdot(blades, normals[:, None]) <= 0).any(axis=1) & normals.any(axis=1)):
        across = np.abs(normals[k]).argmax()
        plane = spokes[k][:, [(across + 1) % 3, (across + 2) % 3]] * [1, np.sign(normals[k, across])]
        triangles[k] = polygons[k][manifold3d.triangulate([plane], allow_convex=False)]
    return triangles.reshape(-1, 3)
