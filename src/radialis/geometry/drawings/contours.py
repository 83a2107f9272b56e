"""What every reader returns: runs of strokes, with what the file says about them."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from radialis.geometry.curves import Ellipse
from radialis.geometry.drawings.limits import check_numbers
from radialis.geometry.drawings.strokes import Affine, line, transformed
from radialis.geometry.faces import Edge

_ANNOTATION = re.compile(
    r"(am|a)?(dim(ension)?s?|dimensioning|texts?|hatch(es|ing)?|anno(tation)?s?|anno(dims|text|note)|notes|title(block)?"
    r"|construction(lines?)?|cent(er|re)(line|mark)s?|defpoints)(iso|ansi)?"
)
_GUIDE = re.compile(r"cent(er|re)s?|ax[ie]s|cl|guides?")


class Title(NamedTuple):
    """A name as the file has it."""

    kind: str  # goes in front where the text alone would be no usable name
    text: str


class Contour(NamedTuple):
    strokes: list[Edge]  # each begins where the last ends
    titles: frozenset[Title]
    is_closed: bool
    written: list[complex]  # points with the file's own digits
    zoom: float = 1.0  # by which transforms have magnified those
    is_filled: bool = False  # whether it is closed by a straight line, unless it runs on in another contour


class Drawing(NamedTuple):
    contours: list[Contour]
    left_out: set[str]  # kinds of thing that are not part of the shape, for messages


def contour(strokes: list[Edge], titles: Iterable[Title], is_closed: bool = False) -> list[Contour]:
    if not strokes:
        return []
    if is_closed:
        strokes = strokes + line(strokes[-1].end, strokes[0].start)
    written = [point for stroke in strokes for point in (stroke.start, stroke.end)]
    if len(strokes) == 1 and isinstance(strokes[0].curve, Ellipse):
        written.append(strokes[0].curve.centre)
    return [Contour(strokes, frozenset(titles), strokes[-1].end == strokes[0].start, written)]


def placed(contours: list[Contour], affine: Affine) -> list[Contour]:
    if affine == Affine():
        return contours
    check_numbers(*affine)
    zoom = max(abs(affine.x), abs(affine.y))
    return [
        own._replace(strokes=strokes, zoom=own.zoom * zoom)
        for own in contours
        if (strokes := [image for stroke in own.strokes for image in transformed(stroke, affine)])
    ]


def _letters(layer: str) -> str:
    return re.sub(r"[\W\d_]", "", layer.casefold())


def is_annotation(layer: str) -> bool:
    """Whether a layer's name says that it holds no part of the shape."""
    return bool(_ANNOTATION.fullmatch(_letters(layer)))


def may_be_guide(own: Contour) -> bool:
    """Whether its layer's name suits a centre line, but also a side or a hole."""
    return any(_GUIDE.fullmatch(_letters(title.text)) for title in own.titles)
