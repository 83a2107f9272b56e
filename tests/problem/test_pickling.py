import pickle

import ezdxf
import pytest

import radialis
from radialis.files import Inputs


@pytest.fixture
def problem(tmp_path, monkeypatch):
    """It read a drawing, a table and readings, which are gone."""
    monkeypatch.chdir(tmp_path)
    drawing = ezdxf.new()
    drawing.modelspace().add_circle((0, 0), 1)
    drawing.saveas("disk.dxf")
    (tmp_path / "source.csv").write_text("x,f\n-1,2\n0,2\n1,2\n")
    (tmp_path / "readings.csv").write_text("x,y,u\n0,0,3\n0.5,0,2.25\n")
    problem = radialis.Problem(
        domain="file('disk.dxf')",
        equations="-laplace(u) = a*q*table('source.csv', x)",
        define={"a": 1},
        unknowns={"q": 1},
        data={"file": "readings.csv"},
        boundary={"all": "u = 0"},
    )
    for path in tmp_path.iterdir():
        path.unlink()
    return problem


def test_a_pickled_problem_holds_its_files(problem):
    restored = pickle.loads(pickle.dumps(problem))
    assert radialis.solve(restored.with_values(a=2)).unknowns["q"] == pytest.approx(3, rel=1e-6)


def test_inputs_with_no_folder_never_read_the_disk(problem, tmp_path):
    contents = dict(problem.inputs.contents)
    assert radialis.Problem.from_keys(problem.keys, "", Inputs(None, contents)).data.count == 2
    (tmp_path / "source.csv").write_bytes(contents.pop("source.csv"))
    with pytest.raises(radialis.ProblemError, match="source.csv: .* not saved with the problem"):
        radialis.Problem.from_keys(problem.keys, "", Inputs(None, contents))
