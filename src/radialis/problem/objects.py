"""Shapely polygons and trimesh solids as shapes. Each becomes what a file would hold, and is read as that is."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from radialis.errors import ProblemError, located
from radialis.files import Inputs


def with_plain_shapes(keys: Mapping[str, Any], inputs: Inputs) -> dict[str, Any]:
    """The keys with text in place of each object. A solid's triangles go into `inputs`."""
    found = {**keys, "domain": _as_text(keys["domain"], "domain", inputs)}
    if "shapes" in keys:
        found["shapes"] = {name: _as_text(own, f"[shapes] {name}", inputs) for name, own in keys["shapes"].items()}
    return found


def is_mesh(text: Any, inputs: Inputs) -> bool:
    """Whether a shape's text stands for a solid that was given as an object."""
    return any(text == f"file('{name}')" for name in inputs.contents if name.startswith("<"))


def _as_text(shape: Any, place: str, inputs: Inputs) -> Any:
    if hasattr(shape, "geom_type") and hasattr(shape, "wkt"):
        return f"wkt('{shape.wkt}')"
    if not (hasattr(shape, "vertices") and hasattr(shape, "faces")):
        return shape
    with located(place):
        contents = _as_obj(shape.vertices, shape.faces)
    inputs.contents[name := f"<{place.split()[-1]}>.obj"] = contents
    return f"file('{name}')"


def _as_obj(vertices: Any, faces: Any) -> bytes:
    try:
        vertices, faces = np.asarray(vertices, dtype=float), np.asarray(faces)
    except (TypeError, ValueError):
        raise ProblemError("its vertices and faces must be arrays of numbers") from None
    if not faces.size:
        raise ProblemError("it is empty: it has no faces")
    if vertices.shape[1:] != (3,) or faces.ndim != 2 or faces.dtype.kind not in "iu":
        raise ProblemError("it needs vertices of shape (n, 3), and faces of shape (m, 3) that number them")
    if faces.min() < 0 or faces.max() >= len(vertices):
        raise ProblemError(f"its faces must number the vertices from 0 to {len(vertices) - 1}")
    lines = [f"v {x!r} {y!r} {z!r}" for x, y, z in vertices.tolist()]
    lines += ["f " + " ".join(map(str, face)) for face in (faces.astype(int) + 1).tolist()]
    return "\n".join(lines).encode()
