"""Checking, before any solve, that tables of the coordinates cover the places where they are used."""

from collections.abc import Sequence
from itertools import repeat
from typing import Any

import numpy as np

from radialis.errors import located
from radialis.geometry.domain import Domain
from radialis.geometry.pieces import interior_samples
from radialis.language import graph
from radialis.language.compiler import Program
from radialis.language.table_ranges import check_tables
from radialis.problem.conditions import Conditions
from radialis.problem.equations import Equation

_ALONG = np.linspace(0, 1, 65)[None]


def check_coverage(domain: Domain, equations: Sequence[Equation], conditions: Sequence[Conditions]) -> None:
    def check(equation: Equation, entry: Conditions | None) -> None:
        def evaluate(formulas: list[graph.Expr]) -> list[Any]:
            walls = [f for f in domain.faces if not entry or isinstance(f.label, int) and conditions[f.label] is entry]
            points = [face.locate(_ALONG).points for face in walls]
            points += [] if entry else [interior_samples(domain.pieces, 16 if domain.dimension < 3 else 2)[0]]
            return Program(formulas)(domain.frame.to_user(np.hstack(points)))

        with located(equation.place, equation.text):
            check_tables([equation.residual], evaluate, skipped=~graph.POSITION)

    placed = [(equation, entry) for entry in dict.fromkeys(conditions) for equation in entry.equations]
    for equation, entry in [*zip(equations, repeat(None)), *placed]:
        if equation.residual.has_table:
            check(equation, entry)
