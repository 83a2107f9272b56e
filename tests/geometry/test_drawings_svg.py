"""SVG elements, transforms and styles."""

import math

import numpy as np
import pytest
from drawing_tools import area_in, domain_in, part_length, refusal, svg_file, text_file
from shape_tools import area, contains

SQUARE = '<rect width="10" height="10"/>'
DOT = '<circle cx="5" cy="5" r="1"/>'


@pytest.mark.parametrize(
    ("body", "exact"),
    [
        ('<rect x="1" width="6" height="4" rx="1" ry="0.5"/>', 24 - (4 - math.pi) / 2),
        ('<rect width="6" height="2" rx="1"/>', 8 + math.pi),
        ('<rect width="25.4mm" height="50%"/>', 96 * 10),
        ('<ellipse rx="3" ry="2" transform="skewX(30) rotate(20 1 1) scale(2 -1)"/>', 12 * math.pi),
        ('<polygon points="0,0 4,0 0,3"/>', 6),
        ('<polyline points="0,0 4,0 0,3"/>', 6),
        ('<path d="M-1 0Q0 2 1 0"/>', 4 / 3),
        ('<path d="M0 0C0 1 1 1 1 0z" transform="matrix(2 1 0 3 5 5)"/>', 3.6),
        ('<path d="M0 0a5 2 30 100 1e-9"/>', 10 * math.pi),
        ('<path d="M0 0a1 1 0 0 0 6 0z"/>', 4.5 * math.pi),
        ('<path d="M0 0h4a0 0 0 0 0 0 3z"/>', 6),
        ('<path d="M0 0h9v9H0zm1 1h7v7H1zm1 1h5v5H2z"/>', 81 - 49 + 25),
        (
            '<g stroke="red"><path d="M0 0A1 1 0 0 0 2 0"/><line x2="1" y2="-1"/><path d="M1-1 2 0"/></g>',
            1 + math.pi / 2,
        ),
        (f'<defs><g id="a">{SQUARE}</g></defs><use href="#a"/><use xlink:href="#a" x="9" transform="scale(2)"/>', 500),
        (f'<symbol id="a" viewBox="0 0 10 10">{SQUARE}</symbol><use href="#a" width="4" height="2"/>', 4),
        (f'<svg width="4" height="2" viewBox="0 0 10 10" preserveAspectRatio="none">{SQUARE}</svg>', 8),
        (f'<clipPath id="c"><rect width="30" height="20"/></clipPath><g clip-path="url(#c)">{SQUARE}</g>', 100),
        (f'<rect width="100%" height="100%" fill="white"/><g transform="translate(1 1)">{SQUARE}</g>', 100),
    ],
)
def test_areas_in_user_units(tmp_path, body, exact):
    path = svg_file(tmp_path, body, 'width="300mm" height="200mm" viewBox="0 0 30 20"')
    assert area_in(path) == pytest.approx(exact, rel=1e-9)


def test_a_handle_of_no_length_leaves_the_corner_its_angle(tmp_path):
    domain = domain_in(svg_file(tmp_path, '<path d="M0 0C0 0 1 1 1 0z"/>'))
    assert area(domain) == pytest.approx(0.3, rel=1e-6)
    assert sorted(corner.angle for corner in domain.corners) == pytest.approx([math.pi / 4, math.pi / 2])


def test_y_is_turned_up_and_ids_become_parts(tmp_path):
    body = '<g id="plate"><rect id="rim-1" width="10" height="10"/><circle id="2" cx="2" cy="3" r="1"/></g>'
    domain = domain_in(svg_file(tmp_path, body))
    assert contains(domain, np.array([2 - 7j, 2 - 3j, 2 + 7j])).tolist() == [True, False, False]
    assert [part_length(domain, name) for name in ("rim_1", "id_2", "plate")] == pytest.approx(
        [40, math.tau, 40 + math.tau]
    )


@pytest.mark.parametrize(
    "unseen",
    [
        *(f"<{tag}>{DOT}</{tag}>" for tag in ("defs", "symbol", "marker", "mask", "clipPath", "pattern")),
        *(f"<g {own}>{DOT}</g>" for own in ('display="none"', 'style="visibility: hidden"', 'opacity="0"')),
        f'<g fill="none">{DOT}</g>',
        f'<g fill="none" stroke="red" stroke-dasharray="2 1">{DOT}</g>',
        f'<g id="Dimensions">{DOT}</g>',
        f'<g class="a b">{DOT}</g><style>/* x */ g.b circle {{ display: none }} circle {{ display: inline }}</style>',
        "<text>A</text>",
    ],
)
def test_what_does_not_show_is_left_out(tmp_path, unseen):
    assert area_in(svg_file(tmp_path, SQUARE + unseen)) == pytest.approx(100)


@pytest.mark.parametrize("path", ["M0 0h4v3H0V-.002z", "M0 0h4v3H.001L.001-.002-.002 0z"])
def test_an_overshoot_by_rounding_is_mended(tmp_path, path):
    body = f'<path d="{path}"/><path d="M1.001 1.002h1v1h-1z"/>'
    domain = domain_in(svg_file(tmp_path, body))
    assert area(domain) == pytest.approx(11, abs=0.01)
    assert len(domain.pieces) == 1


COPIES = "".join(f'<g id="a{k + 1}">' + f'<use href="#a{k}"/>' * 10 + "</g>" for k in range(12))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (f'<defs><g id="a0">{DOT}</g>{COPIES}</defs><use href="#a12"/>', "more than 200,000 elements"),
        ('<g id="a"><use href="#a"/></g>', "hold themselves"),
        ('<use href="other.svg#a"/>', "not in the file"),
        ('<path d="M0 0h4v3X0 3z"/>', "path data 'X0 3z' cannot be read"),
        ('<path d="M0 0h4v3L1"/>', "lacks some of its numbers"),
        ('<path d="M0 0h4v3C1 1 2 2"/>', "lacks some of its numbers"),
        ('<path d="M0 0h4v3H0" fill="none" stroke="red"/>', "gap of 3 between (0, -3) and (0, 0)"),
        ('<rect width="2em" height="1"/>', "length '2em'"),
        ('<rect width="2" height="1" transform="twist(3)"/>', "transform 'twist(3)'"),
        (f'<clipPath id="c">{DOT}</clipPath><g clip-path="url(#c)">{SQUARE}</g>', "clip path"),
        (f'<g mask="url(#m)">{SQUARE}</g>', "mask"),
        (f"<style>g > rect {{ display: none }}</style>{SQUARE}", "style rule"),
        ("<g>", "cut short"),
    ],
)
def test_refusals(tmp_path, body, cause):
    assert cause in refusal(svg_file(tmp_path, body))


def test_entities_cannot_swell_without_bound(tmp_path):
    entities = "".join(f'<!ENTITY a{k + 1} "{f"&a{k};" * 10}">' for k in range(10))
    text = f'<!DOCTYPE svg [<!ENTITY a0 "{"x" * 100}">{entities}]><svg><desc>&a10;</desc>{SQUARE}</svg>'
    assert "amplification" in refusal(text_file(tmp_path, "part.svg", text))
