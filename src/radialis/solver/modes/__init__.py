"""Eigenvalues and modes, by ARPACK on the inverse of the shifted system."""

from radialis.solver.modes.search import find_modes

__all__ = ["find_modes"]
