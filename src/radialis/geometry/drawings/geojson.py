"""The contours in a GeoJSON file, whose coordinates are taken as plain x and y."""

import json
from collections.abc import Iterator
from typing import Any

from radialis.errors import ProblemError, printable
from radialis.files import decoded
from radialis.geometry.drawings.contours import Contour, Drawing, Title, contour
from radialis.geometry.drawings.limits import check_depth, check_edges
from radialis.geometry.drawings.strokes import polyline

_LEVELS = {"LineString": 0, "LinearRing": 0, "MultiLineString": 1, "Polygon": 1, "MultiPolygon": 2}  # above a line


def read(data: bytes) -> Drawing:
    try:
        return drawing_of([json.loads(decoded(data), parse_int=float)])
    except json.JSONDecodeError as error:
        raise ProblemError(f"this is not valid JSON, or is cut short: {error}") from None
    except RecursionError:
        raise ProblemError("its brackets are nested too deeply") from None


def drawing_of(objects: list[Any]) -> Drawing:
    """From features and geometries as GeoJSON lays them out."""
    contours: list[Contour] = []
    count = 0
    for positions, titles in (own for item in objects for own in _lines(item, frozenset(), 0)):
        check_edges(count := count + len(positions) - 1)
        contours += contour(polyline([_point(position) for position in positions]), titles)
    return Drawing(contours, set())


def _lines(item: Any, titles: frozenset[Title], depth: int) -> Iterator[tuple[Any, frozenset[Title]]]:
    check_depth(depth, "collections")
    if not isinstance(item, dict) or not isinstance(kind := item.get("type"), str):
        raise ProblemError('this is not GeoJSON: every feature and geometry must be an object with a "type"')
    if kind in _LEVELS:
        lines = [_list(item.get("coordinates"), "coordinates")]
        for _ in range(_LEVELS[kind]):
            lines = [_list(inner, "coordinates") for outer in lines for inner in outer]
        yield from ((positions, titles) for positions in lines)
    elif kind == "Feature":
        if item.get("geometry") is not None:
            yield from _lines(item["geometry"], _titles(item), depth + 1)
    elif key := {"FeatureCollection": "features", "GeometryCollection": "geometries"}.get(kind):
        for member in _list(item.get(key), key):
            yield from _lines(member, titles, depth + 1)
    elif kind not in ("Point", "MultiPoint"):
        raise ProblemError(f"'{printable(kind[:40])}' is not a GeoJSON type")


def _titles(feature: dict[str, Any]) -> frozenset[Title]:
    properties = feature["properties"] if isinstance(feature.get("properties"), dict) else {}
    names = [feature.get("id"), *(own for key, own in properties.items() if key.lower() in ("name", "id", "layer"))]
    texts = [f"{name:.15g}" if isinstance(name, float) else name for name in names]
    return frozenset(Title("feature", text) for text in texts if isinstance(text, str) and text)


def _list(value: Any, key: str) -> Any:
    if not isinstance(value, list | tuple):
        raise ProblemError(f'"{key}" must be a list, nested as its "type" asks')
    return value


def _point(position: Any) -> complex:
    if len(_list(position, "coordinates")) < 2 or not all(isinstance(number, float) for number in position[:2]):
        raise ProblemError(f"a position must be two numbers, not {printable(json.dumps(position)[:60])}")
    return complex(*position[:2])
