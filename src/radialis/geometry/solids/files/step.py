"""STEP files, through Open CASCADE. This module works without it, so as to say what is missing."""

import re
from pathlib import Path

from radialis.errors import ProblemError
from radialis.geometry.solids.files.limits import check_count, read_bytes
from radialis.geometry.solids.surfaces import Skin


def read(path: Path) -> Skin:
    data = read_bytes(path)
    start = data.find(b"ISO-10303-21;")
    if start < 0:
        raise ProblemError("it is no STEP file: it does not begin with 'ISO-10303-21;'")
    if b"END-ISO-10303-21" not in data:
        raise ProblemError("it is cut short: it does not end with 'END-ISO-10303-21;'")
    check_count(data.count(b"ADVANCED_FACE"), "faces")
    try:
        from radialis.geometry.solids.files import bodies, tessellation
    except ImportError as error:
        raise ProblemError(
            f'STEP files need an extra: run pip install ".[step]" in a clone of Radialis, or use uv run --extra step. '
            f"On Linux it needs libGL and libX11, as in apt install libgl1. ({error})"
        ) from None
    promised = len(re.findall(rb"=\s*(?:MANIFOLD_SOLID_BREP|BREP_WITH_VOIDS|FACETED_BREP)\s*\(", data))
    with bodies.quietly():
        return tessellation.skin_of(*bodies.read_body(data[start:], promised))
