"""The geometry of single SVG elements: lengths, transforms, paths and basic shapes."""

import cmath
import math
import re
from typing import Any
from xml.etree.ElementTree import Element

import svgelements

from radialis.errors import ProblemError, printable
from radialis.geometry.drawings import strokes
from radialis.geometry.drawings.contours import Contour, contour
from radialis.geometry.drawings.limits import check_edges
from radialis.geometry.drawings.strokes import Affine
from radialis.geometry.drawings.svg_styles import tag_of
from radialis.geometry.faces import Edge

FIGURES = ("path", "rect", "circle", "ellipse", "line", "polyline", "polygon")
_NUMBER = r"[+-]?+(?:\d++\.?+\d*+|\.\d++)(?:[eE][+-]?\d++)?+"
# svgelements rounds its metric units in the sixth digit.
_UNITS = {"": 1, "px": 1, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4, "pt": 96 / 72, "pc": 16}
_ARGUMENTS = {"matrix": (6,), "translate": (1, 2), "scale": (1, 2), "rotate": (1, 3), "skewX": (1,), "skewY": (1,)}


def _unreadable(what: str, text: str) -> ProblemError:
    return ProblemError(f"the {what} '{printable(text[:60])}' cannot be read")


def numbers(text: str) -> list[float]:
    if re.sub(_NUMBER, "", text).strip(", \t\r\n"):
        raise _unreadable("list of numbers", text)
    return [float(number) for number in re.findall(_NUMBER, text)]


def length(text: str, whole: float) -> float:
    """In user units. `whole` is what 100% stands for."""
    match, units = re.fullmatch(rf"\s*({_NUMBER})(\S*)\s*", text), _UNITS | {"%": whole / 100}
    if not match or math.isnan(units.get(match[2].lower(), math.nan)):
        raise _unreadable("length", text)
    return float(match[1]) * units[match[2].lower()]


def pair(element: Element, across: str, down: str, view: complex, default: str = "0") -> complex:
    """Two lengths, in a viewport of size `view`."""
    return complex(length(element.get(across, default), view.real), length(element.get(down, default), view.imag))


def transform(text: str) -> Affine:
    """svgelements passes over what it does not know, so the steps are checked first."""
    step = r"\b(\w++)\s*\(([^()]*)\)"
    steps = [(name, numbers(re.sub("px|deg", "", values))) for name, values in re.findall(step, text)]
    is_known = all(len(values) in _ARGUMENTS.get(name, ()) for name, values in steps)
    if not is_known or re.sub(step, "", text).strip(", \t\r\n") not in ("", "none"):
        raise _unreadable("transform", text)
    matrix = svgelements.Matrix(" ".join(f"{name}({','.join(map(repr, values))})" for name, values in steps))
    return Affine(complex(matrix.a, matrix.b), complex(matrix.c, matrix.d), complex(matrix.e, matrix.f))


def figure(element: Element, view: complex) -> list[Contour]:
    tag = tag_of(element)
    if tag == "path":
        return _path(element.get("d", ""))
    if tag == "line":
        return contour(strokes.line(pair(element, "x1", "y1", view), pair(element, "x2", "y2", view)), ())
    if tag in ("polyline", "polygon"):
        if len(values := numbers(element.get("points", ""))) % 2:
            raise ProblemError("its points have an odd count of numbers")
        return contour(strokes.polyline(list(map(complex, values[::2], values[1::2]))), (), tag == "polygon")
    if tag == "circle":
        width = height = length(element.get("r", "0"), abs(view) / math.sqrt(2))
    else:
        across, down = element.get("rx", element.get("ry", "0")), element.get("ry", element.get("rx", "0"))
        width, height = length(across, view.real), length(down, view.imag)
    size = pair(element, "width", "height", view) if tag == "rect" else complex(width, height)
    if min(width, height, size.real, size.imag) < 0:
        raise ProblemError("its size is negative")
    if not (size.real and size.imag):
        return []
    if tag == "rect":
        return _rectangle(pair(element, "x", "y", view), size, min(width, size.real / 2), min(height, size.imag / 2))
    return contour(strokes.ellipse(pair(element, "cx", "cy", view), width, height), ())


def _rectangle(low: complex, size: complex, width: float, height: float) -> list[Contour]:
    corners = [low + size, low + 1j * size.imag, low, low + size.real]
    if not (width and height):
        return contour(strokes.polyline(corners), (), True)
    found: list[Edge] = []
    for k, (corner, inward) in enumerate(zip(corners, (-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j), strict=True)):
        across, down = width * inward.real, 1j * height * inward.imag
        ends = (corner + across, corner + down) if k % 2 else (corner + down, corner + across)
        found += strokes.line(found[-1].end, ends[0]) if found else []
        found += strokes.arc(corner + across + down, width, 1j * height, k * math.pi / 2, (k + 1) * math.pi / 2, ends)
    return contour(found, (), True)


def _path(data: str) -> list[Contour]:
    # svgelements stops without a word at what it does not know.
    tokens = rf"[MLHVCSQTAZmlhvcsqtaz,\s]++|{_NUMBER}"
    known = re.match(rf"\s*+(?:[Mm](?:{tokens})*+)?+", data)
    if known and known.end() < len(data):
        raise _unreadable("path data", data[known.end() :])
    check_edges(len(re.findall(_NUMBER, data)) // 7)
    run: list[Edge] = []
    found: list[Contour] = []
    try:
        for step in svgelements.Path(data):
            if isinstance(step, svgelements.Move | svgelements.Close):
                found += contour(run, (), isinstance(step, svgelements.Close))
                run = []
            else:
                run += _step(step)
    except ProblemError:
        raise
    except (ValueError, TypeError, AttributeError, ArithmeticError):
        raise ProblemError("a command in its path data lacks some of its numbers") from None
    return found + contour(run, ())


def _step(step: Any) -> list[Edge]:
    start, end = _point(step.start), _point(step.end)
    if isinstance(step, svgelements.CubicBezier):
        return strokes.bezier([start, _point(step.control1), _point(step.control2), end])
    if isinstance(step, svgelements.QuadraticBezier):
        return strokes.bezier([start, _point(step.control), end])
    if not isinstance(step, svgelements.Arc) or not step.sweep:
        return strokes.line(start, end)
    centre = _point(step.center)
    first, second = _point(step.prx) - centre, _point(step.pry) - centre
    # Its own sweep comes from an arc cosine, which has half the digits near a half turn.
    t0, t1 = (cmath.phase(complex(((p - centre) / first).real, ((p - centre) / second).real)) for p in (start, end))
    t1 += math.tau * round((t0 + step.sweep - t1) / math.tau)
    return strokes.arc(centre, first, second, t0, t1, (start, end))


def _point(point: Any) -> complex:
    return complex(point.x, point.y)
