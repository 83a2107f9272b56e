"""Reading a problem file."""

import re
import tomllib
from pathlib import Path
from typing import Any

from radialis.errors import ProblemError, located, printable
from radialis.files import read_text
from radialis.problem.statement import Problem

SIZE_LIMIT = 5_000_000  # bytes


def load_problem(path: str | Path) -> Problem:
    """Read and check a TOML problem file."""
    return Problem.from_keys(read_keys(path), str(path))


def read_keys(path: str | Path) -> dict[str, Any]:
    with located(str(path)):
        text = read_text(path, SIZE_LIMIT)
        try:
            return tomllib.loads(text)
        except ValueError as error:  # also for a whole number with thousands of digits
            raise ProblemError(_explain(str(error), text.split("\n"))) from None


def _explain(message: str, lines: list[str]) -> str:
    place = re.search(r"at line (\d+)", message)
    line = lines[int(place[1]) - 1] if place else next((line for line in reversed(lines) if line.strip()), "")
    return (
        f"this is not valid TOML: {message}\n  {printable(line.strip()[:200])}\n"
        'Formulas ("1/3"), lists of parts ("left, right") and names with letters beyond a-z go in straight quotes.'
    )
