"""Solids in files as skins. A format's library is imported only when such a file is read."""

from importlib import import_module
from pathlib import Path

import numpy as np

from radialis.errors import located, printable
from radialis.files import Inputs
from radialis.geometry.drawings.limits import check_numbers, contents
from radialis.geometry.solids.surfaces import Skin

_READERS = {".stl": "stl", ".obj": "obj", ".step": "step", ".stp": "step"}
SUFFIXES = tuple(_READERS)


def read_skin(path: Path, scale: float = 1.0, inputs: Inputs | None = None) -> Skin:
    """The suffix, in lower case, must be one of SUFFIXES. Errors begin with the file's name."""
    reader, kept = _READERS[path.suffix.lower()], inputs.skins if inputs else {}
    with located(printable(path.name)):
        skin: Skin = kept.get(path.as_posix()) or import_module(f"{__name__}.{reader}").read(contents(path, inputs))
        if reader == "step":
            kept[path.as_posix()] = skin
        check_numbers(scale * float(np.abs(skin.vertices).max()))
    surfaces = [surface and surface.moved(scale * np.eye(3), np.zeros(3)) for surface in skin.surfaces]
    return skin._replace(vertices=scale * skin.vertices, surfaces=surfaces, precision=scale * skin.precision)
