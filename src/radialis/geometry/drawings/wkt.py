"""The contours in a file of well-known text, with one geometry or several in a row."""

import re
from collections.abc import Iterator

import numpy as np
import shapely

from radialis.errors import ProblemError, printable
from radialis.files import decoded
from radialis.geometry.drawings.contours import Drawing
from radialis.geometry.drawings.geojson import drawing_of
from radialis.geometry.drawings.limits import check_depth, check_edges


def read(data: bytes) -> Drawing:
    text = re.sub(r"(?i)SRID=\d+;", "", decoded(data))
    check_edges(text.count(",") // 2)
    return drawing_of([shapely.geometry.mapping(_parsed(own)) for own in _geometries(text) if own.strip()])


def _geometries(text: str) -> Iterator[str]:
    depth = start = 0
    for bracket in re.finditer(r"[()]", text):
        check_depth(depth := depth + (1 if bracket[0] == "(" else -1), "brackets")
        if not depth:
            yield text[start : bracket.end()]
            start = bracket.end()
    yield text[start:]


def _parsed(text: str) -> shapely.Geometry:
    if re.search(r"(?i)CURVE|CIRCULAR|SURFACE", text):
        raise ProblemError("curved WKT is not read; save the drawing as DXF or SVG")
    try:
        with np.errstate(all="ignore"):
            return shapely.from_wkt(text)
    except shapely.errors.ShapelyError as error:
        if "closed linestring" in str(error):  # as lines, its rings get to have their gap located
            rings = re.findall(r"\([^()]*,[^()]*\)", text)
            return _parsed(f"MULTILINESTRING ({', '.join(rings)})")
        raise ProblemError(f"this is not valid WKT, or is cut short: {printable(str(error))[:200]}") from None
