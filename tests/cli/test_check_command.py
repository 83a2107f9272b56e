"""`radialis check`"""

import itertools
import json
import math

import numpy as np
import pytest

from radialis.cli import main
from radialis.output.inventory import Continuity, take_inventory
from radialis.output.part_plots import part_figure
from radialis.problem.statement import Problem

PLATE = """domain = "plate - hole"
equations = "div(k*grad(u)) = 0"
define = { k = 1, r = 0.25 }
[shapes]
plate = "rectangle((0, 0), (3, 2))"
hole = "disk((2, 1), r)"
core = "ellipse((1, 1), (0.5, 0.25))"
"""


@pytest.fixture
def check(tmp_path, capsys):
    def run(text, *options):
        (tmp_path / "problem.toml").write_text(text, encoding="utf-8")
        status = main(["check", str(tmp_path / "problem.toml"), *options])
        shown = capsys.readouterr()
        return status, json.loads(shown.out) if "--json" in options else shown

    return run


def by_name(result):
    return {part["names"][0]: part for part in result["parts"] if part["names"]}


def figure_of(**keys):
    return part_figure(take_inventory(Problem.attempted({"equations": [], **keys}, "")[0], Continuity()))


def labels_in(figure):
    return [text for axes in figure.axes for text in axes.texts if text.get_bbox_patch()]


def test_parts_have_their_sizes_places_and_conditions(check):
    tables = '[parts]\nvent = "y == 2 and x < 1"\n[boundary]\nhole = "u = 1"\nvent = []\nrest = "dn(u) = 0"'
    status, result = check('periodic = ["left", "right"]\n' + PLATE + tables, "--json", "--set", "r=0.5")
    parts = by_name(result)
    assert (status, result["periodic"]) == (0, [["left", "right"]])
    assert result["size"] == pytest.approx(6 - math.pi / 4)
    sizes = {"hole": math.pi, "vent": 1, "top": 2, "bottom": 3, "left": 2, "right": 2}
    assert {name: part["size"] for name, part in parts.items()} == pytest.approx(sizes)
    assert np.add(parts["hole"]["point"], np.multiply(0.5, parts["hole"]["normal"])) == pytest.approx([2, 1])
    assert [parts[name]["conditions"] for name in ("hole", "vent", "top")] == [["u = 1"], [], ["dn(u) = 0"]]
    assert parts["left"]["role"] == "periodic"


@pytest.mark.parametrize(
    ("tables", "cause", "faults"),
    [
        ("", "have no condition", dict.fromkeys(["left", "right", "top", "bottom", "hole"], "missing")),
        ('[boundary]\nplate = "u = 0"', "has no condition", {"hole": "missing"}),
        ('[boundary]\nhoel = "u = 1"\nplate = "u = 0"', "did you mean 'hole'", {"hole": "missing"}),
        ('[boundary]\nall = "u = 1"\ntop = "u = 0"', "named twice", {"top": "twice"}),
        ('[boundary]\nall = "u = "', "formula is missing", {}),
        ('[parts]\nspot = "x == 9"\n[boundary]\nall = "u = 0"', "no part of the boundary", {}),
        ('[regions.cor]\nk = 2\n[boundary]\nall = "u = 0"', "did you mean 'core'", {}),
        ('[boundary]\nall = ["u = 0", "dn(u) = 0"]', "one condition", {}),
    ],
)
def test_parts_are_listed_in_spite_of_a_mistake(check, tables, cause, faults):
    status, result = check(PLATE + tables, "--json")
    assert (status, len(result["parts"])) == (2, 5)
    assert cause in result["message"]
    assert {name: part["role"] for name, part in by_name(result).items() if part["role"] != "condition"} == faults


@pytest.mark.parametrize(
    ("domain", "count"), [("interval(0, 1)", 2), ("polygon([(0, 0), (1, 0), (0, 1)])", 3), ("box((0,0,0), (1,2,3))", 6)]
)
def test_a_bare_domain_is_listed_and_drawn(check, tmp_path, domain, count):
    status, shown = check(f'domain = "{domain}"', "--plot", str(tmp_path / "parts.png"))
    assert (status, shown.out.count("NO CONDITION")) == (2, count)
    assert "'equations' is missing" in shown.err
    assert (tmp_path / "parts.png").read_bytes().startswith(b"\x89PNG")


def test_four_dimensions_are_listed_but_not_drawn(check, tmp_path):
    text = 'domain = "box((0,0,0,0), (1,2,3,4))"\nequations = "laplace(u) = 1"\nboundary = { all = "u = 0" }'
    status, result = check(text, "--json")
    assert (status, result["size"], by_name(result)["top"]["size"]) == (0, pytest.approx(24), pytest.approx(8))
    assert "three dimensions" in check(text, "--plot", str(tmp_path / "parts.png"))[1].err


def test_an_interface_shows_what_is_inferred_and_what_is_given(check):
    text = PLATE + '[regions.core]\nk = 5\n[boundary]\nall = "u = x"\n'
    result = check(text, "--json")[1]
    assert result["regions"] == [{"name": "core", "size": pytest.approx(math.pi / 8), "values": {"k": 5}}]
    (interface,) = result["interfaces"]
    assert interface["size"] == pytest.approx(2.42211205513692)  # 2 E(m = 3/4)
    assert (interface["continuous"], interface["fluxes"]) == (["u"], ["k*dn(u)"])
    (interface,) = check(text + '[interfaces]\ncore = "k*dn(u) = jump(u)"', "--json")[1]["interfaces"]
    assert (interface["given"], interface["continuous"]) == (["k*dn(u) = jump(u)"], [])
    assert "continuous flux:  k*dn(u)" in check(text)[1].out


def test_a_traction_is_written_with_the_name_of_the_stress(check):
    text = PLATE.replace("div(k*grad(u))", "div(stress)").replace("r = 0.25", 'r = 0.25, stress = "k*sym(grad(u))"')
    result = check('fields = { u = "vector" }\n' + text + '[regions.core]\nk = 5\n[boundary]\nall = "u = 0"', "--json")[
        1
    ]
    assert result["interfaces"][0]["fluxes"][0] == "dot((stress[0, 0], stress[0, 1]), normal)"


def test_a_coefficient_that_jumps_makes_an_interface(check):
    text = PLATE.replace("k = 1", 'k = "where(x < 0.3, 1, 2 + u^2)"') + '[boundary]\nall = "u = x"'
    (interface,) = check(text, "--json")[1]["interfaces"]
    assert (interface["region"], interface["point"][0]) == (None, pytest.approx(0.3))
    assert interface["fluxes"] == ["k*dn(u)"]


def test_many_labels_keep_apart_and_stay_text():
    points = [((2 + k % 2) * math.cos(k * math.tau / 60), (2 + k % 2) * math.sin(k * math.tau / 60)) for k in range(60)]
    figure = figure_of(domain=f"polygon({points}, sides={[f'_s{k}' for k in range(60)]})", title=r"$\nonsense{$")
    figure.draw_without_rendering()
    labels = labels_in(figure)
    assert sorted(label.get_text() for label in labels) == sorted(f"_s{k}" for k in range(60))
    boxes = [label.get_window_extent() for label in labels]
    assert not any(first.overlaps(second) for first, second in itertools.combinations(boxes, 2))
