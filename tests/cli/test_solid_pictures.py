"""Pictures of solids: their parts, and their fields."""

import numpy as np
import pytest

import radialis
from radialis.output.inventory import Continuity, take_inventory
from radialis.output.part_plots import part_figure
from radialis.output.views import rendered


def test_triangles_that_pass_through_each_other_are_hidden_pixel_by_pixel():
    flat, ramp = [(0, 0, 4.5), (20, 0, 4.5), (0, 20, 4.5)], [(0, 0, 0), (0, 20, 0), (20, 0, 20)]
    image = rendered(np.array([flat, ramp], dtype=float), (30, 25))
    rows, columns = np.indices((30, 25))
    assert (image.shown == np.where(rows + columns < 20, columns > 4.5, -1)).all()
    assert image.depths[3, 9] == pytest.approx(9)


def test_a_cavity_and_an_interface_are_named_though_hidden():
    shapes = {"void": "ball((1, 1, 1), 0.4)", "core": "box((2, 0.5, 0.5), (2.5, 1.5, 1.5))"}
    keys = {"domain": "box((0, 0, 0), (3, 2, 2)) - void", "shapes": shapes, "equations": "div(k*grad(u)) = 0"}
    problem, _ = radialis.Problem.attempted(keys | {"define": {"k": 1}, "regions": {"core": {"k": 2}}}, "")
    inventory = take_inventory(problem, Continuity())
    assert (inventory.materials[0].size, inventory.interfaces[0].place.size) == pytest.approx((0.5, 4))
    assert inventory.parts[-1].place.size == pytest.approx(0.64 * np.pi)
    named = {text.get_text() for axes in part_figure(inventory).axes for text in axes.texts if text.get_bbox_patch()}
    assert named == {"left", "right", "front", "back", "bottom", "top", "void", "core (interface)"}
