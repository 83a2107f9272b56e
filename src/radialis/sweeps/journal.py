"""The chains that a sweep has finished, one a line, from which it resumes after any kind of stop."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from radialis.drafts import check_output
from radialis.errors import ProblemError
from radialis.sweeps.points import Point
from radialis.sweeps.table import Outcome


class Journal:
    """Each line's key covers the problem and the chain's points, so the line serves no other sweep."""

    def __init__(self, table: str | Path, fingerprint: str) -> None:
        self.path, self._fingerprint = Path(f"{table}.resume"), fingerprint
        check_output(self.path, [".resume"])
        self._found: dict[str, list[Outcome]] = {}
        for line in self.path.read_bytes().splitlines() if self.path.exists() else ():
            with suppress(ValueError, TypeError):  # a line that was cut short is done again
                key, rows = json.loads(line, object_hook=_decoded)
                self._found[key] = [Outcome(*row) for row in rows]

    def _key(self, points: Sequence[Point]) -> str:
        return hashlib.sha256(repr((self._fingerprint, points)).encode()).hexdigest()

    def recall(self, points: Sequence[Point]) -> list[Outcome] | None:
        return self._found.get(self._key(points))

    def note(self, points: Sequence[Point], outcomes: Sequence[Outcome]) -> None:
        line = json.dumps([self._key(points), outcomes], default=lambda own: {"": [own.real, own.imag]})
        try:
            with open(self.path, "a", encoding="utf-8") as file:
                file.write(f"\n{line}")
        except OSError as error:
            raise ProblemError(f"{self.path}: the file cannot be written: {error.strerror}") from None


def _decoded(table: dict[str, object]) -> object:
    return complex(*parts) if isinstance(parts := table.get(""), list) else table
