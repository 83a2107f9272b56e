"""The example, through the command."""

import json
import re
from pathlib import Path

import pytest

from radialis.cli import main

EXAMPLE = str(Path(__file__).parents[2] / "examples" / "fin-from-readings.toml")


def test_the_fin_has_the_constants_that_made_its_readings(capsys):
    main(["solve", EXAMPLE, "--json"])
    found = json.loads(capsys.readouterr().out)
    for name, truth in {"k": 180, "h": 45}.items():
        assert abs(found["unknowns"][name] - truth) < 2 * found["standard_errors"][name] < 0.02 * truth
    assert found["correlations"]["k"]["h"] == pytest.approx(found["correlations"]["h"]["k"])
    assert found["misfit"]["T"] == pytest.approx(0.1, rel=0.7)


def test_the_text_stops_at_the_digit_that_the_noise_blurs(capsys):
    main(["solve", EXAMPLE])
    text = capsys.readouterr().out
    assert re.search(r"\n  h +4\d\.\d +\S+ +0\.\d\d\n", text)
    assert "The correlation of k and h is" in text
