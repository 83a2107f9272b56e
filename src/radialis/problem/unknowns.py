"""Reading [unknowns], and checking where they appear."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from radialis.errors import ProblemError, located, unknown
from radialis.language import graph, tensors
from radialis.language.graph import UNKNOWN, Expr
from radialis.language.scope import Scope
from radialis.problem.equations import Equation
from radialis.problem.expansion import Expansion


class Unknown(NamedTuple):
    """A constant is its `leaf`. A function is `shape` plus an Expansion, which the leaf's value gives."""

    leaf: Expr
    guess: float
    formula: Expr
    shape: Expr | None = None

    @property
    def name(self) -> str:
        return str(self.leaf.value.name)


def read_unknowns(table: Mapping[str, Any], known: Scope) -> dict[str, Unknown]:
    """`known` has the coordinates and the definitions, which a guess may use."""
    found = {}
    for name, entry in table.items():
        with located(f"[unknowns] {name}"):
            if name in (*known.axes, *known.definitions):
                raise ProblemError(
                    f"this is already the name of a {'coordinate' if name in known.axes else 'definition'}"
                )
            options = entry if isinstance(entry, Mapping) else {"guess": entry}
            for key in options.keys() - {"field", "guess"}:
                raise unknown("key", str(key), ("field", "guess"))
            if options.get("field", "scalar") != "scalar":
                raise ProblemError('an unknown function must be field = "scalar"; give a vector as one for each axis')
            guess, is_function = known.formula(options.get("guess", 0)), "field" in options
            if tensors.shape_of(guess) or not (guess.uses == graph.POSITION and is_function or _is_real(guess)):
                raise ProblemError(
                    f"the guess must be one real number{' or a formula in the coordinates' * is_function}"
                    + "; give a complex unknown as two real ones"
                    * (not tensors.shape_of(guess) and guess.op == "constant")
                )
            level, shape = (0.0, guess) if guess.uses else (guess.value, graph.ZERO)
            leaf = graph.parameter(name, level, UNKNOWN)
            formula = shape + Expansion().formula(len(known.axes), leaf) if is_function else leaf
            found[name] = Unknown(leaf, level, formula, shape if is_function else None)
    return found


def _is_real(value: Expr) -> bool:
    return value.op == "constant" and not value.uses


def nodes_within(formulas: Iterable[Expr]) -> list[Expr]:
    """Every node, also those inside measures and `outside`."""
    nodes = graph.ordered(formulas)
    inner = [node.value for node in nodes if node.op == "outside"]
    inner += [own for node in nodes if node.op == "measure" for own in (node.value.integrand, node.value.time) if own]
    return nodes + nodes_within(inner) if inner else nodes


def formulas_of(equations: Iterable[Equation]) -> list[Expr]:
    """The residuals, and the strengths of the point sources."""
    return [own for e in equations for own in (e.residual, *(strength for _, strength in e.point_sources))]


def check_unknowns(unknowns: Mapping[str, Unknown], equations: Sequence[Equation], others: Sequence[Expr]) -> None:
    """`others` are the start values, the constraints and what is measured."""
    used = set(nodes_within([*formulas_of(equations), *others]))
    for name in (name for name, own in unknowns.items() if own.leaf not in used):
        raise ProblemError(f"[unknowns] {name}: no equation, condition or constraint uses it, so nothing can fix it")
    for equation in equations:
        for node in nodes_within(formulas_of([equation])):
            if node.op in ("where", "sign") and node.args[0].uses & UNKNOWN:
                with located(equation.place, equation.text):
                    raise ProblemError(
                        f"the unknown {graph.leaves(node.args[:1], UNKNOWN)[0].value.name} sets where a formula jumps, "
                        "which is not supported; write a smooth step with tanh"
                    )
