"""The first seeds of the fuzzer, which CONTRIBUTING.md shows how to run for longer."""

from collections import Counter

import fuzzing
import pytest

COUNTS = {"formula": 300, "shape": 100, "solid": 3, "problem_file": 60, "keys": 60, "named_file": 80, "saved": 25}


@pytest.mark.parametrize("kind", fuzzing.KINDS)
def test_any_input_is_read_or_refused(kind, tmp_path):
    fuzzing.prepare(tmp_path)
    outcomes = Counter(fuzzing.outcome(kind, seed, tmp_path) for seed in range(COUNTS[kind]))
    assert outcomes.keys() == {"read", "refused"}
