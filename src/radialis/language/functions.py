"""The functions whose arguments are plain values, by name."""

from functools import partial, reduce

from radialis.errors import ProblemError
from radialis.language import graph, tensors
from radialis.language.graph import apply
from radialis.language.operators import OPERATORS, Operators
from radialis.language.primitives import FUNCTIONS, TWO_ARGUMENTS
from radialis.language.tensors import Value
from radialis.language.values import as_condition, as_numeric

NAMES = {*FUNCTIONS, *tensors.ALGEBRA_OF_ONE, *tensors.ALGEBRA_OF_TWO, *OPERATORS, "where", "jump", "outside"}


def applied(name: str, values: list[Value], operators: Operators) -> Value:
    if name in ("min", "max") and len(values) > 2:
        return reduce(lambda first, second: applied(name, [first, second], operators), values)
    wanted = 3 if name == "where" else 1 + (name in TWO_ARGUMENTS or name in tensors.ALGEBRA_OF_TWO)
    if len(values) != wanted:
        advice = f"; the extreme over the domain is {name}imum(...)" * (name in ("min", "max"))
        raise ProblemError(f"it takes {wanted} argument{'s' * (wanted > 1)}, not {len(values)}{advice}")
    if name == "where":
        return tensors.each(partial(apply, name), as_condition(values[0]), *map(as_numeric, values[1:]))
    values = list(map(as_numeric, values))
    if name.startswith("bessel") and any(order.uses & graph.COMPLEX for order in tensors.components(values[0])):
        raise ProblemError("its order must be real")
    if name in FUNCTIONS:
        return tensors.each(partial(apply, name), *values)
    if name in ("outside", "jump"):
        beyond = tensors.each(graph.outside, values[0])
        return beyond if name == "outside" else beyond - values[0]
    if name in OPERATORS:
        return getattr(operators, name)(values[0])
    if name == "dot" and any(len(tensors.shape_of(value)) == 1 for value in values):
        values = [operators.cropped(value) for value in values]
    if name in tensors.ALGEBRA_OF_ONE:
        return tensors.ALGEBRA_OF_ONE[name](*values)
    return tensors.ALGEBRA_OF_TWO[name](*values)
