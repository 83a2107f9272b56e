"""What the pictures show, read from their artists and their pixels."""

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.quiver import Quiver
from numpy.testing import assert_allclose
from PIL import Image, ImageSequence
from scipy import ndimage
from simple_cases import CASES, solved

import radialis
from radialis.language import tensors
from radialis.output import plots, slices, solid_fields
from radialis.output.figures import Scene, picture
from radialis.output.panels import manner_of
from radialis.output.scales import Scale
from radialis.output.skins import Skin
from radialis.output.views import VIEWS


@pytest.fixture
def axes():
    return Figure().subplots()


@pytest.fixture(autouse=True)
def few_pixels(monkeypatch):
    for module in (slices, solid_fields):
        monkeypatch.setattr(module, "PIXELS", 200)
    monkeypatch.setattr(plots, "_STEPS", 50)


def lines_of(axes):
    return [own.get_segments() for own in axes.collections if isinstance(own, LineCollection)]


def block_of(solution, **options):
    scene = Scene(solution, **options)
    return scene.block(scene.panels[0], 1)


def test_plot_takes_and_returns_axes(axes):
    assert solved("cooling").plot("2*u", axes, t=0.5) is axes
    assert solved("string").plot("u^2", ax=axes, mode=2) is axes
    (x, cooled), (y, mode) = (line.get_xydata().T for line in axes.lines)
    assert_allclose(cooled, 2 * np.exp(-0.5) * np.sin(x), atol=1e-4)
    assert_allclose(mode, 2 * np.sin(2 * y) ** 2, atol=1e-4)
    assert axes.lines[0].get_color() != axes.lines[1].get_color()


def test_without_axes_the_figure_is_one_that_pyplot_shows():
    pyplot.switch_backend("agg")
    real, imag = solved("wave").plot()
    assert (real.get_ylabel(), imag.get_ylabel()) == ("real(u)", "imag(u)") and pyplot.gcf() is real.figure
    assert solved("rod").plot().figure is pyplot.gcf()
    assert {own.get_text() for own in solved("rod").problem.plot().texts} >= {"left", "right"}
    pyplot.close("all")


def test_contours_fill_the_ring_and_no_more(axes):
    contours = solved("ring").plot("x^2 + y^2", axes).collections[0]
    assert (contours.levels[0], contours.levels[-1]) == pytest.approx((1, 4))
    for path, width in zip(contours.get_paths(), np.diff(contours.levels), strict=True):
        loops = [own @ [1, 1j] for own in path.to_polygons()]
        assert sum((own[:-1].conj() * own[1:]).imag.sum() / 2 for own in loops) == pytest.approx(np.pi * width, 1e-2)
    assert_allclose(np.unique(np.hypot(*np.vstack(lines_of(axes)[0]).T).round(9)), [1, 2])


@pytest.mark.parametrize(
    ("equations", "manner"),
    [
        (["laplace(u) = grad(p)", "div(u) = 0"], "streamlines"),
        (["div(sym(grad(u))) = grad(p)", "div(u) = 0"], "streamlines"),
        (["div(sym(grad(u))) = grad(p)", "div(u) = -p/1000"], "deformed"),
        (["div(sym(grad(u))) = grad(p)", "laplace(p) = 0"], "deformed"),
        (["curl(curl(u)) = u", "laplace(p) = 0"], "arrows"),
        (["laplace(u) = 0", "laplace(p) = 0"], "arrows"),
    ],
)
def test_the_equations_say_how_a_vector_is_drawn(equations, manner):
    problem = radialis.Problem(**CASES["swirl"] | {"equations": equations})
    assert manner_of(problem, tensors.components(problem.fields["u"])) == manner


def test_the_streamlines_of_a_rotation_are_closed_circles(axes):
    lines = lines_of(solved("swirl").plot(ax=axes))[-1]
    radii = [np.hypot(*line.T) for line in lines]
    assert len(lines) > 8 and max(map(np.ptp, radii)) < 2e-3
    assert sum((line[0] == line[-1]).all() for line in lines) == len(lines)
    (heads,) = (own for own in axes.collections if isinstance(own, Quiver))
    assert (heads.X * heads.V - heads.Y * heads.U > 0).all()


def test_arrows_point_along_the_vector(axes):
    (arrows,) = (own for own in solved("ring").plot("(x, 2*y)", axes).collections if isinstance(own, Quiver))
    assert np.hypot(arrows.X, arrows.Y).min() > 1 and (arrows.U / arrows.X).min() > 0
    assert_allclose(arrows.V / arrows.Y, 2 * arrows.U / arrows.X)


def test_a_solid_is_drawn_deformed_beside_the_stress_that_is_reported():
    moved, stressed, *bars = picture(solved("bar")).axes
    assert moved.get_title() == "deformation × 50"
    assert [np.vstack(own)[:, 0].max() for own in lines_of(moved)] == pytest.approx([2, 2 + 50 * 2e-3])
    assert [bar.get_ylabel() for bar in bars] == ["|u|", "stress[0, 0]"]
    assert stressed.collections[0].zmax == pytest.approx(3e-3)


def test_a_singular_corner_does_not_take_all_the_colours():
    domain = "rectangle((-1, -1), (1, 1)) - rectangle((0, -1), (1, 0))"
    solution = radialis.solve(
        radialis.Problem(domain=domain, equations="laplace(u) = -1", boundary={"all": "u = 0"}), 1e-3
    )
    reading = block_of(solution, expression="norm(grad(u))").sketches[0].reading
    assert reading.span[1] < 1.5 and reading.is_cut == (False, True)
    axes = solution.plot(ax=Figure().subplots(), kind="patches")
    (stars,) = (own for own in axes.lines if own.get_label() == "corner neurons")
    assert np.hypot(*stars.get_xydata().T).min() < 1e-12


def test_the_error_is_drawn_on_a_scale_of_decades():
    block = block_of(solved("ripple"), kind="error")
    assert block.scale.levels[-1] / block.scale.levels[0] == pytest.approx(1e4)
    assert block.scale.levels[-2] < block.sketches[0].reading.span[1] <= block.scale.levels[-1] < 1e-3


def test_a_slice_has_the_hole_and_the_values(axes):
    block = block_of(solved("block"), slice="z = 1/4")
    block.sketches[0].draw(axes, block.scale)
    pixels = np.asarray(axes.images[0].get_array())
    y, x = (np.indices(pixels.shape[:2]).T + 0.5).T * [[[2 / pixels.shape[0]]], [[3 / pixels.shape[1]]]]
    is_clear = abs(np.hypot(x - 1, y - 1) - 0.5) > 0.01
    assert ((pixels[..., 3] > 0) == (np.hypot(x - 1, y - 1) > 0.5))[is_clear].all()
    assert (pixels == block.scale.to_rgba(x * y + 0.25, bytes=True)).all(axis=2)[pixels[..., 3] > 0].mean() > 0.97


def test_a_body_is_cut_open_only_where_the_inside_says_more():
    above, below, _ = block_of(solved("block")).sketches
    assert (min(above.reading.span[0], below.reading.span[0]), above.reading.span[1]) == pytest.approx((0, 7), abs=0.1)
    opened, _ = (block := block_of(solved("bubble"))).sketches
    assert opened.reading.span == pytest.approx((0, 1), abs=0.01) and block.notes[-1] == "y = 0"


def test_a_face_that_lies_in_the_plane_of_a_cut_is_drawn_whole():
    domain = "box((0, 0, 0), (2, 2, 2)) - box((1, 1, 1), (3, 3, 3))"
    solution = radialis.solve(radialis.Problem(domain=domain, equations="laplace(u) = 0", boundary={"all": "u = x"}))
    scene, sliced, opened = Scene(solution), *Figure().subplots(2)
    solution.plot(ax=sliced, slice="y = 1")
    assert sliced.images[0].get_array()[..., 3].all()
    assert sum(np.linalg.norm(end - start) for start, end in lines_of(sliced)[0]) == pytest.approx(8)
    probe, panel = scene.probes[0], scene.panels[0]
    sketch = solid_fields.SolidSketch(probe, panel, Skin(probe, panel), VIEWS[0], cut=(1, 1.0))
    sketch.draw(opened, Scale(panel, [sketch.reading]))
    is_edge = (np.asarray(opened.images[0].get_array())[..., :3] == 63).all(axis=2)
    assert 0 < is_edge.mean() < 0.1 and not ndimage.binary_erosion(is_edge, np.ones((7, 7))).any()


def test_a_deformed_body_keeps_its_colours_where_they_were():
    keys = CASES["bar"] | {"domain": "box((0, 0, 0), (2, 1, 1))", "boundary": {"all": "u = (x, 0, 0)"}, "report": {}}
    solution = radialis.solve(radialis.Problem(**keys))
    moved, rest = (block_of(solution, expression="x", kind=kind).sketches[0] for kind in ("deformed", None))
    assert moved.reading.span == pytest.approx((0, 2), abs=0.02)  # a pixel
    assert moved.box[1, 0] - rest.box[1, 0] == pytest.approx(2 * np.sin(np.radians(58)), abs=0.1)


def test_more_dimensions_are_sliced():
    keys = {
        "domain": "box((0, 0, 0, 0), (1, 1, 1, 2))",
        "equations": "laplace(u) = 0",
        "boundary": {"all": "u = x1*x4"},
    }
    block = block_of(radialis.solve(radialis.Problem(**keys)), slice="x2 = 0, x4 = 0.5")
    assert list(block.sketches[0].axis_names) == ["x1", "x3"]
    assert block.sketches[0].reading.span == pytest.approx((0, 0.5), abs=0.02)


def test_an_animation_has_a_frame_for_each_time_on_one_scale(tmp_path):
    solved("cooling").save(tmp_path / "rod.gif", t=[0, np.log(2), 1])
    with Image.open(tmp_path / "rod.gif") as film:
        frames = [np.asarray(frame.convert("RGB"), dtype=int) for frame in ImageSequence.Iterator(film)]
    heights = [np.ptp(np.nonzero(frame[..., 2] - frame[..., 0] > 80)[0]) for frame in frames]
    assert np.divide(heights, heights[0]) == pytest.approx([1, 0.5, np.exp(-1)], abs=0.02)


def test_the_frames_of_contours_replace_each_other(tmp_path):
    keys = {"domain": "rectangle((0, 0), (1, 1))", "equations": "diff(u, t) = laplace(u) + 1", "time": [0, 1]}
    solution = radialis.solve(radialis.Problem(**keys, initial={"u": 0}, boundary={"all": "u = t"}), 1e-3)
    solution.animate(t=[0, 1, 0]).save(tmp_path / "plate.gif", writer="pillow")
    with Image.open(tmp_path / "plate.gif") as film:
        cold, hot, again = (np.asarray(frame.convert("L"), dtype=int) for frame in ImageSequence.Iterator(film))
    middle = cold.shape[0] // 2, cold.shape[1] // 2
    assert hot[middle] > 200 > 50 > cold[middle] and np.abs(cold - again).mean() < 1


@pytest.mark.parametrize("name", ["rod", "ring"])
def test_a_label_is_never_read_as_mathtext(tmp_path, name):
    solved(name).save(tmp_path / "field.svg", expression={(label := r"$\costs^$"): "u"})
    assert label in (tmp_path / "field.svg").read_text()
