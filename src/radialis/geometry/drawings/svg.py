"""The contours that an SVG file shows, in its user units and with y turned up."""

import math
import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
from svgelements import Viewbox

from radialis.arrays import Array
from radialis.errors import ProblemError, located, printable
from radialis.geometry.curves import Line
from radialis.geometry.drawings.contours import Contour, Drawing, Title, is_annotation, placed
from radialis.geometry.drawings.limits import ELEMENT_LIMIT, check_depth, check_edges
from radialis.geometry.drawings.strokes import Affine, monotone
from radialis.geometry.drawings.svg_figures import FIGURES, figure, length, numbers, pair, transform
from radialis.geometry.drawings.svg_styles import INHERITED, Styles, is_zero, paints, tag_of
from radialis.geometry.faces import bounding_boxes

_LABEL = "{http://www.inkscape.org/namespaces/inkscape}label"
_WHITE = ("white", "#fff", "#ffffff", "rgb(255,255,255)", "rgb(100%,100%,100%)")


def read(data: bytes) -> Drawing:
    try:
        root = ElementTree.fromstring(data)  # expat fetches nothing, and bounds the growth of entities
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise ProblemError(f"this is not valid XML, or is cut short: {printable(str(error))}") from None
    if tag_of(root) != "svg":
        raise ProblemError(f"this is not SVG: it begins with <{printable(tag_of(root)[:60])}>")
    reader = _Reader(root)
    return Drawing(placed(reader.contours([root], INHERITED, reader.page[1]), Affine(1, -1j)), reader.left_out)


class _Reader:
    def __init__(self, root: Element) -> None:
        self._styles = Styles(root)
        self._by_id = {element.get("id"): element for element in reversed(list(root.iter()))}
        self._counts: dict[Element, int] = {}
        self._stroke_count = 0
        self.left_out: set[str] = set()
        size = (root.get(key, "%") for key in ("width", "height"))
        self.page = _view_box(root) or (0j, complex(*(math.nan if "%" in own else length(own, 0) for own in size)))
        self._count(root, 0)

    def _target(self, reference: str) -> Element:
        if not reference.startswith("#") or reference[1:] not in self._by_id:
            raise ProblemError(f"it refers to '{printable(reference[:60])}', which is not in the file")
        return self._by_id[reference[1:]]

    def _children(self, element: Element) -> list[Element]:
        tag = tag_of(element)
        if tag == "use":
            return [self._target(element.get("href") or element.get("{http://www.w3.org/1999/xlink}href", ""))]
        if tag == "switch":
            return [child for child in element if "requiredExtensions" not in child.attrib][:1]
        shown = [child for child in element if tag_of(child) not in ("symbol", "clipPath")]
        return shown if tag in ("svg", "g", "a", "symbol", "clipPath") else []

    def _count(self, element: Element, depth: int) -> int:
        """How many elements it stands for, without making the copies."""
        check_depth(depth, "groups and <use> elements")
        if element not in self._counts:
            self._counts[element] = 1 + sum(self._count(child, depth + 1) for child in self._children(element))
            if self._counts[element] > ELEMENT_LIMIT:
                raise ProblemError(f"with its copies, it has more than {ELEMENT_LIMIT:,} elements, which is the limit")
        return self._counts[element]

    def contours(self, lineage: list[Element], parent: dict[str, str], view: complex) -> list[Contour]:
        """Those of the last element in `lineage`, in the coordinates of the one before."""
        check_depth(len(lineage), "groups and <use> elements")
        element, style = lineage[-1], self._styles.of(lineage, parent)
        tag, names = tag_of(element), [name for key in ("id", _LABEL) if (name := element.get(key))]
        if style.get("display") == "none" or is_zero(style.get("opacity", "1")):
            return self._leave_out("hidden elements")
        if tag == "g" and any(map(is_annotation, names)):
            return self._leave_out(f"'{names[-1]}'")
        if tag in ("text", "image"):
            return self._leave_out(f"<{tag}> elements")
        place = printable(f"<{tag} id='{names[0][:60]}'>" if names else f"<{tag}>")
        if tag in FIGURES:
            with located(place):
                found = self._painted(lineage, style, view)
        else:
            inner, view = _viewport(lineage, view)
            children = self._children(element)
            found = placed([own for c in children for own in self.contours([*lineage, c], style, view)], inner)
        if not found:
            return []
        with located(place, unless="<"):
            self._check_whole(lineage, style, view, found)
            found = placed(found, _transform(style, view))
        titles = {Title("id", name) for name in names if len(lineage) > 1}
        return [own._replace(titles=own.titles | titles) for own in found]

    def _leave_out(self, what: str) -> list[Contour]:
        self.left_out.add(what)
        return []

    def _painted(self, lineage: list[Element], style: dict[str, str], view: complex) -> list[Contour]:
        is_filled, is_stroked = paints(style, "fill"), paints(style, "stroke")
        if style["visibility"] in ("hidden", "collapse"):
            return self._leave_out("hidden elements")
        found = []
        for own in figure(lineage[-1], view):
            has_area = is_filled and (len(own.strokes) > 1 or not isinstance(own.strokes[0].curve, Line))
            if not has_area and not is_stroked:
                self._leave_out("elements with neither fill nor stroke")
            elif not has_area and re.search("[1-9]", style["stroke-dasharray"]):
                self._leave_out("dashed lines")
            elif not is_stroked and style["fill"].lower().replace(" ", "") in _WHITE and self._is_page(own):
                self._leave_out("the white background")
            else:
                found.append(own._replace(is_filled=has_area))
                self._stroke_count += len(own.strokes)
        check_edges(self._stroke_count)
        return found

    def _is_page(self, own: Contour) -> bool:
        (low, size), box = self.page, _as_box([own])
        page = np.array([[low.real, low.imag], [(low + size).real, (low + size).imag]])
        return not self._stroke_count and box is not None and _covers(box, page, 1e-3)

    def _check_whole(self, lineage: list[Element], style: dict[str, str], view: complex, found: list[Contour]) -> None:
        """Refuse what a mask or a clip path hides in part. Many programs clip to the page, which hides nothing."""
        if style.get("mask", "none") != "none":
            raise ProblemError("it has a mask, which is not read; cut the shape itself")
        if style.get("clip-path", "none") != "none" and tag_of(lineage[-1]) != "clipPath":
            clip = self._target(re.sub(r"^url\(|[)'\"]", "", style["clip-path"]))
            self._count(clip, len(lineage))
            box = _as_box(self.contours([*lineage, clip], INHERITED, view))
            if box is None or clip.get("clipPathUnits") == "objectBoundingBox" or not _covers(box, _box(found), 1e-4):
                raise ProblemError("a clip path may hide some of it; cut the shape itself")


def _box(contours: list[Contour]) -> Array:
    """Shape (corner, axis)."""
    return bounding_boxes([monotone([stroke for own in contours for stroke in own.strokes])]).reshape(2, 2)


def _as_box(contours: list[Contour]) -> Array | None:
    """The corners, if this is one upright rectangle."""
    sides = [stroke for own in contours for stroke in own.strokes]
    is_upright = (
        isinstance(s.curve, Line) and (s.start.real == s.end.real or s.start.imag == s.end.imag) for s in sides
    )
    return _box(contours) if len(contours) == 1 and len(sides) == 4 and all(is_upright) else None


def _covers(outer: Array, inner: Array, share: float) -> bool:
    slack = share * (outer[1] - outer[0]).max()
    return bool((outer[0] - slack <= inner[0]).all() and (inner[1] <= outer[1] + slack).all())


def _view_box(element: Element) -> tuple[complex, complex] | None:
    """Its corner and its size."""
    if not (box := numbers(element.get("viewBox", ""))):
        return None
    if len(box) != 4 or min(box[2:]) <= 0:
        raise ProblemError("a viewBox must be four numbers, the last two positive")
    return complex(*box[:2]), complex(*box[2:])


def _viewport(lineage: list[Element], view: complex) -> tuple[Affine, complex]:
    """What a container does to its content, and the size that percentages refer to inside it."""
    element, tag = lineage[-1], tag_of(lineage[-1])
    if len(lineage) == 1 or tag not in ("use", "svg", "symbol"):
        return Affine(), view
    corner = pair(element, "x", "y", view)
    if tag == "use" or not (box := _view_box(element)):
        return Affine(shift=corner), view
    sizes = element.attrib | (lineage[-2].attrib if tag_of(lineage[-2]) == "use" else {})
    size = pair(Element(tag, sizes), "width", "height", view, "100%")
    if not (size.real > 0 and size.imag > 0):
        return Affine(0, 0), view
    frames = [part for z in (corner, size, *box) for part in (z.real, z.imag)]
    return transform(Viewbox.viewbox_transform(*frames, element.get("preserveAspectRatio"))), box[1]


def _transform(style: dict[str, str], view: complex) -> Affine:
    if "transform" not in style:
        return Affine()
    origin = style.get("transform-origin", "0 0").replace("center", "50%").split()
    if style.get("transform-box", "view-box") != "view-box" or not 0 < len(origin) < 3:
        raise ProblemError("its transform-box or transform-origin is not read; save the file as plain SVG")
    pivot = complex(length(origin[0], view.real), length([*origin, "50%"][1], view.imag))
    return Affine(shift=pivot).after(transform(style["transform"])).after(Affine(shift=-pivot))
