"""`Shape`: a domain to look at."""

from collections.abc import Mapping
from typing import Any

from radialis.errors import ProblemError
from radialis.output.inventory import take_inventory
from radialis.output.notebook import plot_parts, shape_html
from radialis.problem.statement import Problem


class Shape:
    """A domain alone, to see it and learn the names of its parts before there are equations.

    `tables` are those of a problem that bear on its shape: shapes, define and parts.
    """

    def __init__(self, domain: Any, **tables: Mapping[str, Any]) -> None:
        for key in tables.keys() - {"shapes", "define", "parts"}:
            raise ProblemError(f"a Shape takes shapes, define and parts, but not {key}")
        self.keys = {"domain": domain, **tables}
        self._problem, _ = Problem.attempted(self.keys | {"equations": None}, "")
        self._problem.sketch(is_strict=True)

    @property
    def parts(self) -> list[str]:
        """The names that [boundary] can use."""
        return list(dict.fromkeys(name for part in take_inventory(self._problem).parts for name in part.names))

    def plot(self) -> Any:
        return plot_parts(self._problem)

    def _repr_html_(self) -> str:
        return shape_html(self._problem)

    def __repr__(self) -> str:
        return f"Shape({self.keys['domain']!r})"
