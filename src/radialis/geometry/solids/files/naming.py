"""Names for the faces of a solid, which depend on its geometry and not on the order of its triangles or entities."""

from collections.abc import Sequence, Set

import numpy as np

from radialis.arrays import Array
from radialis.geometry.drawings.contours import Title
from radialis.geometry.drawings.naming import identifiers, in_order
from radialis.geometry.solids.files.mesh import Mesh
from radialis.geometry.solids.surfaces import Skin, Surface

_TIE = 1e-5  # of the size


def named_skin(
    mesh: Mesh, surfaces: Sequence[Surface | None], titles: Sequence[Set[Title]], moments: Array | None = None
) -> Skin:
    """The groups of `mesh` are its faces. `moments` (4, face) are their integrals of x, y, z and 1."""
    if moments is None:
        terms = [*mesh.corners().mean(axis=1).T * mesh.areas(), mesh.areas()]
        moments = np.array([np.bincount(mesh.groups, term) for term in terms])
    areas = np.maximum(moments[3], np.finfo(float).tiny)
    order = in_order(np.vstack([moments[2::-1] / areas, np.sqrt(areas)]), _TIE * mesh.size())
    words = identifiers({title for own in titles for title in own})
    names = [[f"face{rank}", *sorted(words[title] for title in titles[k])] for rank, k in enumerate(order, 1)]
    return Skin(mesh.vertices, mesh.triangles, np.argsort(order)[mesh.groups], [surfaces[k] for k in order], names)
