"""Each file in examples/ gives its known value through the command, and a picture."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from scipy.special import h1vp, hankel1, jv, jvp

from radialis import load_problem
from radialis.cli import main

EXAMPLES = Path(__file__).parents[2] / "examples"


def heat():
    integral = np.polynomial.Polynomial([0.035, 1.1e-4, 3e-7]).integ()
    shape = math.tau / math.acosh((0.12**2 + 0.057**2 - 0.02**2) / (2 * 0.12 * 0.057))
    return {"loss": shape * (integral(280) - integral(35))}


def stress():
    hoop = 7850 * (300 * math.pi) ** 2 * (3.3 * 0.25**2 + 0.7 * 0.04**2) / 4
    return {"peak_stress": hoop, "bore_growth": 0.04 * hoop / 210e9}


def flow():
    a, b = 0.02, 0.04
    rate = 5 * a**2 / (b**2 - a**2)  # the speed is rate*(b^2/r - r)
    rise = 880 * rate**2 * ((b**4 / a**2 - a**2) / 2 - 2 * b**2 * math.log(b / a))
    return {"torque": 4 * math.pi * 0.08 * rate * b**2, "pressure_rise": rise}


def electrostatics():
    a, b, n = 0.05, 0.25, np.arange(1, 60)
    s = math.acosh((a**2 + b**2 - 0.1**2) / (2 * a * b))
    images = (1 / (b * np.sinh(n * s) - a * np.sinh((n - 1) * s))).sum()
    return {"capacitance": 4 * math.pi * 2.2 * 8.8541878e-12 * a * b * math.sinh(s) * images}


def acoustics():
    omega, n, microphone = 800 * math.pi, np.arange(-50, 51), -1 + 0.5j
    k, admittance = omega / 343, 1j / (4 + 2j)
    echoes = (admittance * hankel1(n, 2 * k) - h1vp(n, 2 * k)) / (jvp(n, 2 * k) - admittance * jv(n, 2 * k))
    echo = (echoes * jv(n, 0.8 * k) * jv(n, k * abs(microphone)) * np.exp(1j * n * np.angle(microphone))).sum()
    amplitude = 1.2 * omega * 1e-3 / 4
    given = 1e-3 / 2 * amplitude * (1 + (echoes * jv(n, 0.8 * k) ** 2).sum().real)  # the source's power
    return {"microphone": amplitude * (hankel1(0, k * abs(microphone - 0.8)) + echo), "absorbed": given}


@pytest.mark.parametrize("known", [heat, stress, flow, electrostatics, acoustics])
def test_known_values(known, capsys, tmp_path):
    path, picture = EXAMPLES / f"{known.__name__}.toml", tmp_path / "fields.png"
    assert main(["solve", str(path), "--json", "--plot", str(picture)]) == 0
    printed = json.loads(capsys.readouterr().out)
    for name, exact in known().items():
        value = printed["report"][name]
        value = complex(**value) if isinstance(value, dict) else value
        assert abs(value / exact - 1) <= max(printed["errors"][name], 1e-12) <= load_problem(path).tol
    assert picture.read_bytes().startswith(b"\x89PNG")
