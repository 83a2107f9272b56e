"""A saved solution gives what it gave before."""

import copy
import io
import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
from saved_kinds import HEATED, LINE, QUICK, SAMPLES, SQUARE, problem, readings, solved

import radialis
from radialis.cli import main
from radialis.geometry import frame, pieces
from radialis.geometry.solids.files.splines import Spline
from radialis.geometry.solids.surfaces import Skin
from radialis.geometry.solids.swept import Circle, Straight, revolved
from radialis.saving.archive import VERSION, read_archive, write_archive
from radialis.saving.skins import skin_from, skin_record

ATTRIBUTES = "report errors tol converged left_out left_out_times unknowns standard_errors correlations misfit"
KEPT = sorted(SAMPLES.glob("*/*.npz"))


def reopened(solution, folder):
    solution.save(folder / "saved.npz")
    for path in folder.iterdir():
        if path.name != "saved.npz":
            path.unlink()
    return radialis.load_solution(folder / "saved.npz")


def assert_readings(solution, expected, rtol):
    rounding = 1e-15 * np.nanmax(np.abs(expected["values"]))  # all there is of a number that symmetry makes zero
    for name, values in readings(solution).items():
        slack = max(rtol * np.nanmax(np.abs([0, *expected[name]])), rounding)
        np.testing.assert_allclose(values, expected[name], rtol=0, atol=slack, err_msg=name)


@pytest.mark.parametrize("kind", QUICK)
def test_each_kind_comes_back_whole(kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = QUICK[kind]()
    after = reopened(before, tmp_path)
    assert type(after) is type(before)
    assert repr(after) == repr(before)
    for name in ATTRIBUTES.split():
        assert getattr(after, name) == getattr(before, name), name
    assert_readings(after, readings(before), 1e-9)
    for text in ["integral(dn(u), all)", *["time_integral(mean(u))"] * bool(before.span)]:
        (value, error), (old_value, old_error) = after.compute(text), before.compute(text)
        np.testing.assert_allclose(value, old_value, rtol=1e-7, atol=1e-10)
        np.testing.assert_allclose(error, old_error, rtol=1e-3, atol=1e-10)


@pytest.mark.parametrize("path", KEPT, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_files_of_every_version_open(path):
    assert_readings(radialis.load_solution(path), json.loads(path.with_suffix(".json").read_text()), 1e-4)


def test_the_samples_hold_every_kind_of_neuron_and_the_present_version():
    indices = "".join(np.load(path)["index"].tobytes().decode() for path in SAMPLES.glob(f"version-{VERSION}/*.npz"))
    kinds = "lattice,sparse,sources,biharmonic sources,ring,rays,hole,multipoles,derived,vector,radial,perceptron"
    kinds += ",collar,hole waves"
    assert not [kind for kind in kinds.split(",") if f'"kind":"{kind}"' not in indices]


def test_a_step_solid_opens_and_saves_without_its_reader(tmp_path):
    code = (
        "import sys, radialis; sys.modules['OCP'] = None; radialis.load_solution(sys.argv[1]).save(sys.argv[2]);"
        "print(radialis.load_solution(sys.argv[2]).evaluate('u', [0.5, 0, 1])[0])"
    )
    paths = [SAMPLES / "version-1" / "step.npz", tmp_path / "again.npz"]
    output = subprocess.run([sys.executable, "-c", code, *paths], capture_output=True, text=True, check=True).stdout
    assert float(output) == pytest.approx(1.75, rel=1e-2)


def test_every_true_surface_of_a_skin_comes_back():
    poles = np.array([[[x, y, x * y] for y in (0.0, 1.0)] for x in (0.0, 1.0)])
    saddle = Spline((np.array([0.0, 0, 1, 1]),) * 2, (1, 1), poles, np.array([[1.0, 2], [1, 1]]))
    turned = [revolved(own, (0, 1, 2), (1, 1, 0)) for own in (Straight(1 + 0j, 0.6 + 0.8j), Circle(2, 0.5))]
    skin = Skin(np.eye(3), np.array([[0, 1, 2]]), np.array([0]), [saddle, *turned], [["a"], ["b"], ["c"]])
    write_archive(file := io.BytesIO(), skin_record(skin))
    point = np.array([[0.3], [0.6], [0.2]])
    for before, after in zip(skin.surfaces, skin_from(read_archive(file)).surfaces, strict=True):
        np.testing.assert_allclose(after.project(point), before.project(point), atol=1e-14)


def test_another_choice_of_frame_and_another_order_of_pieces_change_nothing(monkeypatch):
    found = pieces.connected_groups
    monkeypatch.setattr(frame, "_main_direction", lambda edges: 0.6 + 0.8j)
    monkeypatch.setattr(pieces, "connected_groups", lambda *arguments: found(*arguments)[::-1])
    for name in ("materials", "elastic", "drawing-and-table"):
        path = SAMPLES / "version-1" / f"{name}.npz"
        assert_readings(radialis.load_solution(path), json.loads(path.with_suffix(".json").read_text()), 1e-4)


def test_a_loaded_solution_picks_the_branch(tmp_path):
    statement = LINE, "laplace(u) + exp(u) = 0"
    upper = reopened(solved(*statement, guess={"u": "16*x*(1 - x)"}), tmp_path)
    assert radialis.solve(problem(*statement), guess=upper).compute("at(u, 0.5)")[0] == pytest.approx(4.0915, 1e-3)


def test_a_function_is_lost_but_the_fields_are_kept(tmp_path):
    after = reopened(solved(LINE, "-laplace(u) = f", define={"f": lambda x: np.interp(x, [0, 1], [0, 6])}), tmp_path)
    assert after.evaluate("u", 0.5) == pytest.approx(0.375, rel=1e-3)
    assert after.compute("mean(u)")[0] == pytest.approx(0.25, rel=1e-3)
    with pytest.raises(radialis.ProblemError, match="needs the function f"):
        after.evaluate("f*u", 0.5)
    assert reopened(after, tmp_path).report == after.report


def test_a_problem_that_could_not_be_read_back_is_refused_at_once(tmp_path):
    keys = {"define": {"f": lambda x: x}, "parts": {"end": "f > 0.5"}}
    with pytest.raises(radialis.ProblemError, match="without the function f"):
        solved(LINE, "laplace(u) = 1", {"end": "u = 1", "rest": "u = 0"}, **keys).save(tmp_path / "saved.npz")


def test_an_earlier_solution_is_saved_along():
    after = radialis.load_solution(SAMPLES / "version-1" / "driven.npz")
    assert after.evaluate("T", 0.4) == pytest.approx(-after.evaluate("laplace(u)", 0.4), rel=1e-2)


def test_a_stopped_run_keeps_its_mark_and_its_times():
    def interrupt(progress):
        if (progress.time or 0) > 0.02:
            raise KeyboardInterrupt

    with pytest.raises(radialis.StoppedError) as stop:
        radialis.solve(problem(LINE, "diff(u, t) = laplace(u)", **HEATED | {"time": [0, 1]}), callback=interrupt)
    after = pickle.loads(pickle.dumps(stop.value)).solution
    assert (after.converged, after.span) == (False, stop.value.solution.span)
    assert after.evaluate("u", 0.5, t=0.01) == pytest.approx(np.exp(-0.01 * np.pi**2), rel=1e-3)


def test_solutions_pickle_and_copy():
    before = solved(LINE, "diff(u, t) = laplace(u)", **HEATED)
    assert_readings(pickle.loads(pickle.dumps(before)), readings(before), 1e-12)
    assert copy.copy(before).approximation is before.approximation


def test_a_picture_is_the_same(tmp_path):
    before = solved(SQUARE, "-laplace(u) = 1", tol=1e-2)
    after = reopened(before, tmp_path)
    for name, solution in (("before.png", before), ("after.png", after)):
        solution.save(tmp_path / name)
    assert (tmp_path / "before.png").read_bytes() == (tmp_path / "after.png").read_bytes()


@pytest.mark.parametrize("command", [["solve"], ["train", "--neurons", "12", "--cycles", "5"]])
def test_the_commands_save(command, tmp_path, capsys):
    (path := tmp_path / "rod.toml").write_text(problem(LINE, "-laplace(u) = 12").to_toml())
    assert main([*command, str(path), "--json", "--out", str(tmp_path / "rod.npz")]) == 0
    printed, after = json.loads(capsys.readouterr().out), radialis.load_solution(tmp_path / "rod.npz")
    assert (after.report, after.errors) == (printed["report"], printed["errors"])
    assert after.report["mean"] == pytest.approx(1, rel=1e-2)


def test_the_example_in_the_manual(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page, names = (SAMPLES.parents[2] / "docs" / "saving.md").read_text(encoding="utf-8"), {}
    exec(page.split("```python\n")[1].split("```")[0], names)
    assert names["mean"] == pytest.approx(1)


def test_a_seam_that_a_function_placed_is_kept(tmp_path):
    keys = {"define": {"f": lambda x: np.interp(x, [0, 1], [0, 1])}}
    before = solved(LINE, "-laplace(u) = where(f < 0.3, 9, 0) + where(x < 0.8, 0, 5)", **keys)
    after = reopened(before, tmp_path)
    assert after.compute("maximum(u)")[0] == pytest.approx(before.compute("maximum(u)")[0], rel=1e-6)
    np.testing.assert_allclose(after.evaluate("laplace(u)", [0.299, 0.301, 0.9]), [-9, 0, -5], atol=1e-6)
    with pytest.raises(radialis.ProblemError, match="needs the function f"):  # to say on which side a point is
        problem(LINE, "-laplace(u) = T", define={"T": after})
