"""Bad paths and options are refused before the solve, and no file is ever half written."""

import os
import subprocess
import sys

import pytest

from radialis import ProblemError, dispatch
from radialis.cli import main
from radialis.drafts import written_whole

PLATE = """domain = "rectangle((0, 0), (1, 1))"
equations = "laplace(u) = table('source.csv', x)"
boundary.all = "u = 0"
"""


@pytest.fixture
def refusal(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(dispatch, "solve", lambda *_, **__: pytest.fail("it was solved first"))
    (tmp_path / "plate.toml").write_text(PLATE)
    (tmp_path / "source.csv").write_text("x,q\n0,1\n1,2\n")
    (tmp_path / "folder.csv").mkdir()

    def run(options):
        before = sorted(tmp_path.rglob("*"))
        assert main(["solve", "plate.toml", *options.split()]) == 2
        assert sorted(tmp_path.rglob("*")) == before
        return capsys.readouterr().err

    return run


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--out a.txt", "must end in"),
        ("--out a.csv --out absent/a.vtu", "folder does not exist"),
        ("--out plate.toml/a.vtu", "folder does not exist"),
        ("--out folder.csv", "is a folder"),
        (f"--out {'a' * 300}.csv", "too long"),
        ("--out source.csv", "the problem reads this file"),
        ("--out a.pvd", "needs a problem in time"),
        ("--out a.gif", "needs a problem in time"),
        ("--out a.vtu --times 1", "needs a problem in time"),
        ("--out a.html --modes 1", "the key eigen"),
        ("--out a.vtu --line 0,0:1,1", "--line: no file"),
        ("--out a.csv --line 0,0", "two ends"),
        ("--out a.csv --line a:b", "write numbers"),
        ("--out a.csv --line 2,2:3,3", "none of the line's points"),
        ("--out a.csv --points 0,0:2,2", "(2, 2) is outside"),
        ("--out a.csv --count 5000", "at most"),
        ("--out a.csv --show v", "unknown name 'v'"),
        ("--out a.csv --show dn(u)", "only on the boundary"),
        ("--plot a.png --show grad(grad(u))", "tensor"),
        ("--plot a.png --kind streamlines", "needs a vector"),
        ("--plot a.png --kind eror", "did you mean 'error'"),
        ("--plot a.png --slice x=0.5", "three or more dimensions"),
    ],
    ids=lambda text: text[:40],
)
def test_refused_before_the_solve(refusal, options, cause):
    assert cause in refusal(options)


def test_a_folder_that_cannot_be_written_is_refused(refusal, monkeypatch):
    def denied(*_):  # permissions do not bind the superuser, as whom tests may run
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(os, "mkdir", denied)
    assert "a.csv: the file cannot be written: Permission denied" in refusal("--out a.csv")


@pytest.mark.parametrize(
    ("failure", "raised"), [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(28, "full"), ProblemError)]
)
def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, failure, raised):
    (path := tmp_path / "run.pvd").write_text("old")
    with pytest.raises(raised), written_whole(path) as draft:
        draft.with_name("run_0000.vtu").write_text("frame")
        draft.write_text("half")
        raise failure
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


def test_a_link_and_the_permissions_outlast_a_new_version(tmp_path):
    (target := tmp_path / "kept.csv").write_text("old")
    target.chmod(0o640)
    (link := tmp_path / "link.csv").symlink_to(target)
    with written_whole(link) as draft:
        draft.write_text("new")
    assert link.is_symlink() and target.read_text() == "new" and target.stat().st_mode & 0o777 == 0o640


def test_a_plain_solve_loads_nothing_for_pictures_or_files(tmp_path):
    (path := tmp_path / "rod.toml").write_text(
        'domain = "interval(0, 1)"\nequations = "laplace(u) = 1"\nboundary.all = "u = 0"'
    )
    script = "import sys; from radialis.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    run = subprocess.run([sys.executable, "-c", script, "solve", path], capture_output=True, text=True, check=True)
    assert not {"matplotlib", "meshio", "radialis.saving.formats", "radialis.output.choices"} & set(run.stdout.split())
