"""Writing drawings for tests, and measuring what is read from them."""

import ezdxf
import pytest
from shape_tools import area, length

from radialis import Problem, ProblemError


def dxf_file(folder, draw, name="part.dxf", **options):
    document = ezdxf.new(setup=["linetypes"])
    draw(document.modelspace())
    document.saveas(folder / name, **options)
    return folder / name


def text_file(folder, name, text):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def svg_file(folder, body, attributes=""):
    spaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    return text_file(folder, "part.svg", f"<svg {spaces} {attributes}>{body}</svg>")


def domain_in(path, options=""):
    return Problem(domain=f"file('{path}'{options})", equations="laplace(u) = 1", boundary={"all": "u = 0"}).domain


def area_in(path):
    return area(domain_in(path))


def part_length(domain, name):
    return length([face for face in domain.faces if face.label in domain.part(name)])


def refusal(path):
    with pytest.raises(ProblemError) as caught:
        domain_in(path)
    message = str(caught.value).split("\n")[0]
    assert path.name in message
    return message


def box(space, x, y, width, height, **attributes):
    corners = [(x, y), (x + width, y), (x + width, y + height), (x, y + height)]
    return space.add_lwpolyline(corners, close=True, dxfattribs=attributes)


def lines(space, *points, **attributes):
    for start, end in zip(points, points[1:], strict=False):
        space.add_line(start, end, dxfattribs=attributes)
