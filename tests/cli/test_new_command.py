import json
from importlib.resources import files

import pytest

from radialis.cli import main

KINDS = sorted(own.name.removesuffix(".toml") for own in (files("radialis") / "starters").iterdir())


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("kind", KINDS)
def test_each_file_solves_as_it_is(kind, capsys):
    assert main(["new", kind]) == 0
    assert f"{kind}.toml" in capsys.readouterr().out
    assert main(["solve", f"{kind}.toml", "--json"]) == 0
    assert all(json.loads(capsys.readouterr().out)["report"].values())


def test_nothing_is_overwritten(tmp_path, capsys):
    (tmp_path / "heat.toml").write_text("mine")
    (tmp_path / "link.toml").symlink_to("absent.toml")
    for arguments in ([], ["link.toml"]):
        assert main(["new", "heat", *arguments]) == 2 and "exists already" in capsys.readouterr().err
    assert main(["new", "heat", "other.toml"]) == 0
    assert (tmp_path / "heat.toml").read_text() == "mine" and (tmp_path / "other.toml").read_text().startswith("# ")


def test_the_list_and_mistakes(capsys):
    assert main(["new"]) == 0
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == KINDS
    assert main(["new", "stres"]) == 2 and "did you mean 'stress'" in capsys.readouterr().err
    assert main(["new", "heat", "nowhere/a.toml"]) == 2 and "folder does not exist" in capsys.readouterr().err
