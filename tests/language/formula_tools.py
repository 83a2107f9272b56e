"""Formulas in x and y, evaluated."""

import numpy as np

from radialis.language import graph, tensors
from radialis.language.compiler import Program
from radialis.language.scope import Scope


def build(text, **definitions):
    return Scope(definitions, ("x", "y"), {"u": graph.jet(0, (0, 0))}).formula(text)


def value_of(text, point=(0.3, 0.7), **definitions):
    value = build(text, **definitions)
    return np.reshape(Program(tensors.components(value))(np.array(point)), tensors.shape_of(value))
