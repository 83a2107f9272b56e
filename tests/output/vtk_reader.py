"""Reads .vtu files from the description of VTK's XML format, with no help from meshio."""

import base64
import math
import zlib
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

CORNERS = {3: 2, 5: 3, 10: 4}  # by VTK's number for a line, a triangle and a tetrahedron


class Grid(NamedTuple):
    points: np.ndarray
    cells: np.ndarray
    at_points: dict
    at_cells: dict

    @property
    def sizes(self):
        """Signed: the length, area or volume of each cell."""
        dimension = self.cells.shape[1] - 1
        corners = self.points[self.cells][..., :dimension]
        return np.linalg.det(corners[:, 1:] - corners[:, :1]) / math.factorial(dimension)


def read_grid(path):
    root = ElementTree.parse(path).getroot()
    assert (root.get("type"), root.get("compressor")) == ("UnstructuredGrid", "vtkZLibDataCompressor")
    (piece,) = root.iter("Piece")
    points, cells, at_points, at_cells = (
        {own.get("Name"): _array(own) for own in piece.find(tag)}
        for tag in ("Points", "Cells", "PointData", "CellData")
    )
    (kind,), (points,), count = set(cells["types"]), points.values(), int(piece.get("NumberOfCells"))
    assert (cells["offsets"] == CORNERS[kind] * np.arange(1, count + 1)).all()
    assert {len(own) for own in (points, *at_points.values())} == {int(piece.get("NumberOfPoints"))}
    return Grid(points, cells["connectivity"].reshape(count, -1), at_points, at_cells)


def _array(element):
    """A header has the number of blocks, two plain sizes, and each block's compressed size. It is encoded apart."""
    text = element.text.strip()
    blocks = int(np.frombuffer(base64.b64decode(text[:8])[:4], np.uint32)[0])
    length = 4 * math.ceil(4 * (3 + blocks) / 3)
    ends = np.cumsum([0, *np.frombuffer(base64.b64decode(text[:length]), np.uint32)[3:].tolist()])
    data = base64.b64decode(text[length:])
    plain = b"".join(zlib.decompress(data[start:end]) for start, end in zip(ends, ends[1:], strict=False))
    values = np.frombuffer(plain, element.get("type").lower())
    return values.reshape(-1, int(width)) if (width := element.get("NumberOfComponents")) else values
