import json
import os
import signal
import subprocess
import sys

import pytest

from radialis import watch
from radialis.cli import main

LONG = """domain = "interval(0, 1)"
equations = "diff(u, t) = laplace(u) + sin(100*t)"
time = [0, 1000]
initial = { u = "sin(pi*x)" }
boundary = { all = "u = 0" }
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "long.toml").write_text(LONG)
    return tmp_path / "long.toml"


def test_a_time_limit_leaves_the_outputs(path, capsys, monkeypatch):
    def expire(*arguments, **details):
        watch._current.get().start -= 1e6
        watch.check_time()

    monkeypatch.setattr(watch, "tell", expire)
    picture = path.with_suffix(".png")
    assert main(["solve", str(path), "--time-limit", "1000", "--json", "--plot", str(picture)]) == 3
    out, err = capsys.readouterr()
    found = json.loads(out)
    assert found["converged"] is False and found["steps"] == 1 and "time limit of 1000 s" in found["message"]
    assert err == f"radialis: {found['message']}\n" and picture.read_bytes().startswith(b"\x89PNG")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_shows_progress_and_ctrl_c_keeps_the_result(path):
    screen, terminal = os.openpty()
    command = [sys.executable, "-m", "radialis.cli", "solve", str(path)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal, text=True) as process:
        os.close(terminal)
        try:
            shown = b""
            while b"stepping: " not in shown:
                shown += os.read(screen, 1000)
            process.send_signal(signal.SIGINT)
            out = process.communicate(timeout=60)[0]
        finally:
            process.kill()
    shown += os.read(screen, 10_000)
    os.close(screen)
    assert process.returncode == 3 and "NOT CONVERGED" in out and "at t = " in out
    assert b"interrupted" in shown and b"Traceback" not in shown


@pytest.mark.parametrize("arguments", [["solve", "a.toml", "--tole", "1"], ["solve"], ["slove"], ["check", "-x", "a"]])
def test_a_mistake_in_the_options_is_given_in_json(arguments, capsys):
    assert main([*arguments, "--json"]) == 2
    out, err = capsys.readouterr()
    assert json.loads(out)["message"] in err and "usage:" in err
