"""The errors that Radialis raises, and helpers that word them."""

import difflib
from collections.abc import Iterable
from typing import Any

QUOTED_LENGTH = 120
_TOO_DEEP = "brackets and definitions are nested too deeply; the limit is about 100 levels"


class ProblemError(ValueError):
    """The statement is at fault. The message names the place and the cause."""


class ConvergenceError(RuntimeError):
    """The tolerance was not met. `solution` holds the best attempt, if there is one."""

    def __init__(self, message: str, solution: Any = None) -> None:
        super().__init__(message)
        self.solution = solution


class StoppedError(ConvergenceError):
    """Ctrl-C, the time limit or the callback ended a solve."""


class located:
    """Put the place before, and the formula after, any ProblemError that does not begin with `unless`."""

    __slots__ = ("_formula", "_place", "_unless")

    def __init__(self, place: str, formula: object = None, unless: str | None = None) -> None:
        self._place, self._formula, self._unless = place, formula, unless

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if error is None:
            return
        if isinstance(error, RecursionError):
            raise at_place(self._place, _TOO_DEEP, self._formula) from None
        if isinstance(error, ProblemError) and not (self._unless and str(error).startswith(self._unless)):
            raise at_place(self._place, str(error), self._formula) from None


def at_place(place: str, cause: str, formula: object = None) -> ProblemError:
    message = f"{place}: {cause}" if place else cause
    if isinstance(formula, str):
        message += f'\n  in "{_shortened(" ".join(formula.split()))}"'
    return ProblemError(message)


def unknown(kind: str, name: str, known: Iterable[str]) -> ProblemError:
    """An error for a name that is not known, which offers the nearest known one."""
    name = _shortened(name)
    by_case = {candidate.lower(): candidate for candidate in sorted(known, reverse=True)}
    nearest = difflib.get_close_matches(name.lower(), by_case, n=1)
    if nearest:
        return ProblemError(f"unknown {kind} '{name}'; did you mean '{by_case[nearest[0]]}'?")
    choices = f"; the known ones are {', '.join(sorted(by_case.values()))}" if 0 < len(by_case) <= 20 else ""
    return ProblemError(f"unknown {kind} '{name}'{choices}")


def _shortened(text: str) -> str:
    return printable(text[:QUOTED_LENGTH]) + "..." * (len(text) > QUOTED_LENGTH)


def printable(line: str) -> str:
    """Text from a file must not steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in line)


def format_point(point: Iterable[float]) -> str:
    return "(" + ", ".join(f"{coordinate + 0.0:.9g}" for coordinate in point) + ")"
