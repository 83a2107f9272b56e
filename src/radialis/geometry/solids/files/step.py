"""STEP files, through Open CASCADE. This module works without it, so as to say what is missing."""

import re

from radialis.errors import ProblemError
from radialis.geometry.solids.files.limits import check_count
from radialis.geometry.solids.surfaces import Skin

_PROSE = re.compile(r"'[^']*'|/\*.*?(?:\*/|\Z)", re.DOTALL)  # strings and comments
_SOLID = re.compile(r"=\s*(?:MANIFOLD_SOLID_BREP|BREP_WITH_VOIDS|FACETED_BREP)\s*\(")
_NUMBER, _DEFINED = re.compile(r"#(\d+)"), re.compile(r"#(\d+)\s*=")
_LOOKS = re.compile("STYLE|PRESENTATION_(?:LAYER|AREA|VIEW)|_PRESENTATION_|DRAUGHTING|ANNOTATION|INVISIBILITY")


def read(data: bytes) -> Skin:
    text = data.decode(errors="replace")
    start = text.find("ISO-10303-21;")
    if start < 0:
        raise ProblemError("it is no STEP file: it does not begin with 'ISO-10303-21;'")
    if "END-ISO-10303-21" not in text:
        raise ProblemError("it is cut short: it does not end with 'END-ISO-10303-21;'")
    check_count(text.count("ADVANCED_FACE"), "faces")
    code = _PROSE.sub("", text)
    _check_references(code)
    try:
        from radialis.geometry.solids.files import bodies, tessellation
    except ImportError as error:
        raise ProblemError(
            f'STEP files need an extra: run pip install ".[step]" in a clone of Radialis, or use uv run --extra step. '
            f"On Linux it needs libGL and libX11, as in apt install libgl1. ({error})"
        ) from None
    with bodies.quietly():
        return tessellation.skin_of(*bodies.read_body(text[start:].encode(), len(_SOLID.findall(code))))


def _check_references(code: str) -> None:
    """Open CASCADE goes on past a reference to nothing, and would build something else. Looks do not matter."""
    missing = set(_NUMBER.findall(code)).difference(_DEFINED.findall(code))
    for entity in code.split(";") if missing else ():
        if (own := missing.intersection(_NUMBER.findall(entity))) and not _LOOKS.search(entity):
            raise ProblemError(f"it is damaged: it refers to an entity #{min(own)}, which it lacks")
