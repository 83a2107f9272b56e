"""Drawings in files as shapes. A format's library is imported only when such a file is read."""

from importlib import import_module
from pathlib import Path

from radialis.errors import located, printable
from radialis.files import Inputs
from radialis.geometry.drawings.limits import contents
from radialis.geometry.shapes import Shape

_READERS = {".dxf": "dxf", ".svg": "svg", ".geojson": "geojson", ".json": "geojson", ".wkt": "wkt"}
SUFFIXES = tuple(_READERS)


def read_drawing(path: Path, scale: float, inputs: Inputs) -> Shape:
    """The suffix, in lower case, must be one of SUFFIXES. Errors begin with the file's name."""
    from radialis.geometry.drawings.assembly import assembled

    reader = import_module(f"{__name__}.{_READERS[path.suffix.lower()]}")
    with located(printable(path.name)):
        return assembled(reader.read(contents(path, inputs)), scale)


def read_wkt(text: str) -> Shape:
    from radialis.geometry.drawings import assembly, wkt

    return assembly.assembled(wkt.read(text.encode()), 1.0)
