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
    with located(printable(path.name)):
        skin: Skin = import_module(f"{__name__}.{_READERS[path.suffix.lower()]}").read(contents(path, inputs))
        check_numbers(scale * float(np.abs(skin.vertices).max()))
    surfaces = [surface and surface.moved(scale * np.eye(3), np.zeros(3)) for surface in skin.surfaces]
    return skin._replace(vertices=scale * skin.vertices, surfaces=surfaces, precision=scale * skin.precision)
