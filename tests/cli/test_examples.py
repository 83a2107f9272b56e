"""Each file in examples/ gives its known value through the command, and a picture."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import h1vp, hankel1, iv, jv, jvp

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


def quench():
    biot, rate = 2000 * 0.025 / 28, 28 / (7810 * 620 * 0.025**2)
    z = np.array([brentq(lambda z: 1 - z / math.tan(z) - biot, k * math.pi + 0.1, k * math.pi + 3) for k in range(20)])
    moments = np.sin(z) - z * np.cos(z)

    def excess(shape, time):
        return 790 * (4 * moments / (2 * z - np.sin(2 * z)) * shape * np.exp(-(z**2) * rate * time)).sum()

    return {
        "centre_at_300": brentq(lambda time: excess(1, time) - 240, 10, 50),
        "surface_at_10s": 60 + excess(np.sin(z) / z, 10),
        "heat_given": 7810 * 620 * 4 / 3 * math.pi * 0.025**3 * (790 - excess(3 * moments / z**3, 50)),
    }


def diaphragm():
    def root(n, near):
        return brentq(lambda z: jv(n, z) * iv(n + 1, z) + iv(n, z) * jv(n + 1, z), near - 0.3, near + 0.3, xtol=1e-15)

    z = np.array([root(n, near) for n, near in [(0, 3.2), (1, 4.6), (1, 4.6), (2, 5.9), (2, 5.9), (0, 6.3)]])
    frequencies = z**2 * 0.2e-3 * math.sqrt(193e9 / (12 * (1 - 0.29**2) * 8000)) / (math.tau * 0.02**2)
    share = 2 / (1 / jv(0, z[0]) - 1 / iv(0, z[0])) ** 2  # J0(z r)/J0(z) - I0(z r)/I0(z) has a mean square of 2
    return {"modal_mass": share * 8000 * 0.2e-3 * math.pi * 0.02**2, **dict(enumerate(frequencies))}


def cold_plate():
    return {"channel_wall": 25 + 60 / (9000 * math.tau * 0.004 * 0.05)}


@pytest.mark.parametrize("known", [heat, stress, flow, electrostatics, acoustics, quench, diaphragm, cold_plate])
def test_known_values(known, capsys, tmp_path):
    path, picture = EXAMPLES / f"{known.__name__.replace('_', '-')}.toml", tmp_path / "fields.png"
    assert main(["solve", str(path), "--json", "--plot", str(picture)]) == 0
    printed = json.loads(capsys.readouterr().out)
    printed["report"] |= enumerate(printed.get("eigenvalues", []))
    printed["errors"] |= enumerate(printed.get("eigenvalue_errors", []))
    for name, exact in known().items():
        value = printed["report"][name]
        value = complex(**value) if isinstance(value, dict) else value
        assert abs(value / exact - 1) <= max(printed["errors"][name], 1e-12) <= load_problem(path).tol
    assert picture.read_bytes().startswith(b"\x89PNG")
