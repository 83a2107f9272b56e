"""Drawings in files as shapes. A format's library is imported only when such a file is read."""

from pathlib import Path

from radialis.errors import ProblemError
from radialis.geometry.shapes import Shape

SUFFIXES = (".dxf", ".svg", ".geojson", ".json", ".wkt")


def read_drawing(path: Path, scale: float) -> Shape:
    """The suffix, in lower case, must be one of SUFFIXES. Errors begin with the file's name."""
    raise ProblemError(f"{path.name}: drawings are not supported yet")
