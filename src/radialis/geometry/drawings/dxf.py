"""The contours in a DXF file's model space."""

import math
import struct
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import ezdxf
import numpy as np
import scipy
from ezdxf.entities import DXFTagStorage, Point
from ezdxf.xclip import XClip

from radialis.errors import ProblemError, located, printable
from radialis.geometry.drawings import strokes
from radialis.geometry.drawings.contours import Contour, Drawing, Title, contour, is_annotation, placed
from radialis.geometry.drawings.limits import check_depth, check_edges, check_numbers
from radialis.geometry.drawings.strokes import Affine
from radialis.geometry.faces import Edge

_NO_OUTLINE = {
    *("TEXT", "MTEXT", "RTEXT", "ARCALIGNEDTEXT", "ATTDEF", "ATTRIB", "ACAD_TABLE", "TOLERANCE", "SHAPE"),
    *("DIMENSION", "ARC_DIMENSION", "LARGE_RADIAL_DIMENSION", "LEADER", "MLEADER", "MULTILEADER"),
    *("HATCH", "MPOLYGON", "SOLID", "TRACE", "WIPEOUT", "POINT", "XLINE", "RAY", "VIEWPORT", "LIGHT"),
    *("IMAGE", "OLEFRAME", "OLE2FRAME", "PDFUNDERLAY", "DWFUNDERLAY", "DGNUNDERLAY"),
}
_DASHED = ("CENTER", "DASH", "HIDDEN", "PHANTOM", "DOT", "DIVIDE", "BORDER")  # for a linetype that is not defined
_FRAME_VERTEX = 16  # the flag of a control point in a smoothed polyline
_DAMAGE = (
    ezdxf.DXFError,
    ValueError,
    LookupError,
    ArithmeticError,
    TypeError,
    AttributeError,
    StopIteration,
    struct.error,
)


class _Pen(NamedTuple):
    """What the entities of a block take from its insert."""

    layer: str = "0"
    linetype: str = "CONTINUOUS"


def read(data: bytes) -> Drawing:
    try:
        with TemporaryDirectory() as folder:  # ezdxf finds the format and the encoding only of a file
            (path := Path(folder, "drawing.dxf")).write_bytes(data)
            document = ezdxf.readfile(path)
        reader = _Reader(document)
        return Drawing(reader.contours(document.modelspace(), _Pen(), 0), reader.left_out)
    except ProblemError:
        raise
    except OSError as error:
        raise ProblemError(f"the file cannot be read: {error.strerror or 'it is not DXF'}") from None
    except _DAMAGE as error:
        raise ProblemError(f"this DXF file is damaged or cut short: {printable(str(error))[:200]}") from None


class _Reader:
    def __init__(self, document: Any) -> None:
        self._document = document
        self._layers = {layer.dxf.name.casefold(): layer for layer in document.layers}
        self._blocks: dict[tuple[str, _Pen], list[Contour]] = {}
        self.left_out: set[str] = set()

    def contours(self, entities: Any, inherited: _Pen, depth: int) -> list[Contour]:
        check_depth(depth, "blocks")
        found: list[Contour] = []
        count = 0
        for entity in entities:
            kind = entity.dxftype()
            if kind in _NO_OUTLINE:
                self.left_out.add(f"{kind} entities")
                continue
            looks = entity
            if isinstance(entity, DXFTagStorage):  # a kind that ezdxf does not know, which may yet be hidden
                looks = Point.new(dxfattribs={"layer": entity.graphic_properties().get("layer", "0")})
            pen = self._pen(looks, inherited)
            if reason := self._reason_to_skip(looks, pen):
                self.left_out.add(reason)
                continue
            if kind == "INSERT":
                own = self._inserted(entity, pen, depth)
            else:
                with located(printable(f"{kind} on layer '{pen.layer}'")):
                    own = _contour(entity, Title("layer", pen.layer))
            found += own
            check_edges(count := count + _stroke_count(own))
        return found

    def _pen(self, entity: Any, inherited: _Pen) -> _Pen:
        name = inherited.layer if entity.dxf.layer == "0" else entity.dxf.layer
        layer = self._layers.get(name.casefold())
        by_layer = layer.dxf.linetype if layer else "CONTINUOUS"
        linetype = entity.dxf.linetype.upper()
        linetype = {"BYLAYER": by_layer, "BYBLOCK": inherited.linetype}.get(linetype, linetype)
        return _Pen(ezdxf.decode_dxf_unicode(layer.dxf.name if layer else name), linetype.upper())

    def _reason_to_skip(self, entity: Any, pen: _Pen) -> str | None:
        layer, is_insert = self._layers.get(pen.layer.casefold()), entity.dxftype() == "INSERT"
        if entity.dxf.invisible:
            return "invisible entities"
        # A block's entities on other layers still show when the layer of its insert is off.
        if layer and (layer.is_frozen() or (not is_insert and (layer.is_off() or not layer.dxf.plot))):
            return f"the hidden layer '{pen.layer}'"
        if is_annotation(pen.layer):
            return f"the layer '{pen.layer}'"
        if is_insert:
            return "dimensions and hatching" if entity.dxf.name.upper().startswith(("*D", "*X")) else None
        return "dashed lines" if self._is_dashed(pen.linetype) else None

    def _is_dashed(self, linetype: str) -> bool:
        if linetype not in self._document.linetypes:
            return linetype.startswith(_DASHED)
        return any(tag.code == 49 and tag.value < 0 for tag in self._document.linetypes.get(linetype).pattern_tags.tags)

    def _inserted(self, insert: Any, pen: _Pen, depth: int) -> list[Contour]:
        block, name = insert.block(), printable(insert.dxf.name)
        if block is None or block.block.is_xref:
            raise ProblemError(f"the block '{name}' is not in the file; bind it to the drawing")
        if (key := (block.name, pen)) not in self._blocks:
            self._blocks[key] = self.contours(block, pen, depth + 1)
        if not (contours := self._blocks[key]):
            return []
        if XClip(insert).is_clipping_enabled:
            raise ProblemError(f"the block '{name}' is clipped; explode and trim it")
        _check_facing(insert)
        check_edges(insert.dxf.row_count * insert.dxf.column_count * _stroke_count(contours))
        matrices = (own.matrix44() for own in (insert.multi_insert() if insert.mcount > 1 else [insert]))
        return [own for m in matrices for own in placed(contours, Affine(*map(_point, (m.ux, m.uy, m.origin))))]


def _stroke_count(contours: list[Contour]) -> int:
    return sum(len(own.strokes) for own in contours)


def _point(vector: Any) -> complex:
    return complex(vector[0], vector[1])


def _flat(vectors: Any) -> list[complex]:
    points = np.array([tuple(vector) for vector in vectors]).reshape(-1, 3)
    check_numbers(np.abs(points).max(initial=0))
    if len(points) and np.ptp(points[:, 2]) > 1e-6 * np.ptp(points[:, :2], axis=0).max() + 1e-12 * np.abs(points).max():
        raise ProblemError("it is not parallel to the x-y plane; flatten the drawing")
    return [_point(point) for point in points]


def _check_facing(entity: Any) -> None:
    if abs(_point(entity.dxf.extrusion)) > 1e-6 * abs(entity.dxf.extrusion[2]):
        raise ProblemError("it is not parallel to the x-y plane; flatten the drawing")


def _contour(entity: Any, title: Title) -> list[Contour]:
    kind, dxf = entity.dxftype(), entity.dxf
    if kind == "LINE":
        return contour(strokes.line(*_flat([dxf.start, dxf.end])), [title])
    if kind == "SPLINE":
        return contour(_spline(entity), [title])
    if kind == "POLYLINE" and entity.is_3d_polyline:
        return contour(strokes.polyline(_flat(v.location for v in _vertices(entity))), [title], entity.is_closed)
    if kind not in ("ELLIPSE", "CIRCLE", "ARC", "LWPOLYLINE") and not (kind == "POLYLINE" and entity.is_2d_polyline):
        raise ProblemError("it cannot be read as an outline; explode it to lines and arcs, or hide its layer")
    _check_facing(entity)
    if kind == "ELLIPSE":
        axes = _point(dxf.major_axis), _point(entity.minor_axis)
        return contour(_arc(_point(dxf.center), *axes, dxf.start_param, dxf.end_param), [title])
    # The others have coordinates of their own, which are mirrored where they face downward.
    plane = entity.ocs()
    return placed(contour(_in_own_plane(entity), [title]), Affine(_point(plane.ux), _point(plane.uy)))


def _in_own_plane(entity: Any) -> list[Edge]:
    kind, dxf = entity.dxftype(), entity.dxf
    if kind == "CIRCLE":
        return strokes.ellipse(_point(dxf.center), dxf.radius, dxf.radius)
    if kind == "ARC":
        angles = math.radians(dxf.start_angle), math.radians(dxf.end_angle)
        return _arc(_point(dxf.center), dxf.radius, 1j * dxf.radius, *angles)
    check_edges(len(entity))
    if kind == "LWPOLYLINE":
        vertices = [(complex(x, y), float(bulge)) for x, y, bulge in entity.get_points("xyb")]
    else:
        vertices = [(_point(vertex.location), vertex.bulge) for vertex in _vertices(entity)]
    pairs = pairwise(vertices + vertices[:1] * entity.is_closed)
    return [stroke for (start, bulge), (end, _) in pairs for stroke in strokes.bulged(start, end, bulge)]


def _vertices(polyline: Any) -> list[Any]:
    return [vertex.dxf for vertex in polyline.vertices if not vertex.dxf.flags & _FRAME_VERTEX]


def _arc(centre: complex, first: complex, second: complex, start: float, end: float) -> list[Edge]:
    if abs(abs(end - start) - math.tau) < 1e-4:  # a whole turn, with pi rounded either way
        return strokes.arc(centre, first, second, 0, math.tau, [centre + first] * 2)
    return strokes.arc(centre, first, second, start, start + (end - start) % math.tau)


def _spline(entity: Any) -> list[Edge]:
    check_edges(entity.control_point_count() or entity.fit_point_count())
    if entity.closed and not entity.control_point_count():  # ezdxf would leave it open
        points = _flat(entity.fit_points)
        loop = np.array(points + points[:1] * (points[0] != points[-1]))
        along = np.append(0, np.abs(np.diff(loop)).cumsum())
        fitted = scipy.interpolate.make_interp_spline(along, np.array([loop.real, loop.imag]).T, bc_type="periodic")
        return strokes.spline(fitted.c @ [1, 1j], np.ones(len(fitted.c)), fitted.t)
    tool = entity.construction_tool()
    points = _flat(tool.control_points)
    return strokes.spline(np.array(points), np.array(tool.weights() or np.ones(len(points))), np.array(tool.knots()))
