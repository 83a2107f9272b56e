"""Problems in time: Radau steps on patches that follow the solution."""

from radialis.solver.stepping.runs import run_in_time

__all__ = ["run_in_time"]
