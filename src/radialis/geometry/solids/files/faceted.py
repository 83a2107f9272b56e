"""From the loose triangles of an STL or OBJ file to a skin."""

import numpy as np

from radialis.arrays import Array
from radialis.errors import ProblemError
from radialis.geometry.drawings.contours import Title
from radialis.geometry.drawings.limits import check_numbers
from radialis.geometry.solids.files.facets import face_numbers
from radialis.geometry.solids.files.limits import check_count
from radialis.geometry.solids.files.mending import closed
from radialis.geometry.solids.files.mesh import Mesh
from radialis.geometry.solids.files.naming import named_skin
from radialis.geometry.solids.files.shells import enclosed
from radialis.geometry.solids.surfaces import Skin


def skin_of(mesh: Mesh, titles: list[set[Title]]) -> Skin:
    """`titles` has an entry for each group."""
    if not len(mesh.triangles):
        raise ProblemError("it is empty: it has no triangles")
    check_count(len(mesh.triangles), "triangles")
    kinds = {own: number for number, own in enumerate(dict.fromkeys(map(frozenset, titles)))}
    mesh = mesh._replace(groups=np.array([kinds[frozenset(own)] for own in titles])[mesh.groups]).compacted()
    check_numbers(np.abs(mesh.vertices).max())
    rounding = _rounding(mesh.vertices, mesh.size())
    mesh = enclosed(closed(mesh, max(4 * rounding, 2e-6 * mesh.size())), 4 * rounding)
    numbers = face_numbers(mesh, min(rounding, 1e-4 * mesh.size()))
    check_count(numbers.max() + 1, "faces")
    groups, own_titles = mesh.groups[np.unique(numbers, return_index=True)[1]], list(kinds)
    skin = named_skin(mesh._replace(groups=numbers), [None] * len(groups), [own_titles[group] for group in groups])
    return skin._replace(precision=rounding)


def _rounding(vertices: Array, size: float) -> float:
    """How far a coordinate may be off: by single precision, or by the digits of a text."""
    numbers = np.unique(np.abs(vertices[vertices != 0]))
    numbers = numbers[numbers > 1e-6 * numbers.max(initial=0)]
    if not len(numbers):
        return 0.0
    is_single = numbers[-1] < 1e38 and (numbers.astype(np.float32) == numbers).all()
    single = 2.0**-24 * (numbers[-1] if is_single else size)
    leading = 10.0 ** np.floor(np.log10(numbers))
    for digits in range(9):
        # Texts have a fixed count either of decimals or of significant digits.
        for units in (leading[-1] / 10**digits, leading / 10**digits):
            if (np.abs(numbers / units - np.round(numbers / units)) < 1e-5).all():
                unit = float(leading[-1]) / 10**digits
                return max(single, unit / 2 if unit <= 1e-4 * size else 0.0)  # coarser digits are a design's own
    return single
