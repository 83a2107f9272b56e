"""Springs for the motions that nothing but a constraint fixes, and what a strained spring says about the problem."""

import numpy as np

from radialis.approximation.tree import Node
from radialis.errors import ProblemError
from radialis.geometry.faces import Seam
from radialis.language.graph import Expr
from radialis.solver.estimate import Estimate
from radialis.solver.freedoms import Freedom, freedoms
from radialis.solver.joining.join import Spring
from radialis.solver.tiling.patches import Tiling


class Anchors:
    """`residuals` are the constraints to solve with, one for each spring. With too few, the springs alone hold."""

    def __init__(self, tiling: Tiling) -> None:
        self._linear = linear = tiling.linear
        groups, multipliers = _connected(tiling.roots), linear.structure.multipliers
        self._free: list[Freedom] = []
        self.springs: list[Spring] = []
        for group in groups:
            for freedom in freedoms(linear, group):
                is_pressure = freedom.is_level and freedom.component in multipliers
                self.springs.append(
                    Spring(
                        [root.piece for root in group], multipliers.index(freedom.component) if is_pressure else None
                    )
                )
                self._free.append(freedom)
        constraints = [residual for _, residual in linear.problem.constraints]
        self.free_count = len(self._free)
        self.is_short = self.free_count > len(constraints)
        if self.is_short and not (linear.is_linear or linear.is_single):
            raise self.not_unique()
        self.residuals: list[Expr] = [] if self.is_short else constraints
        self.fix_levels = len(self._free) == len(self.residuals)
        self.springs += [
            Spring([root.piece for root in groups[k % len(groups)]])
            for k in range(len(self.residuals) - len(self._free))
        ]
        if linear.dimension > 3 and self.springs:
            tiling.hold(self._free, len(self.springs))  # type: ignore[attr-defined]
        for pieces, _ in self.springs:  # each spring needs a seam to act on
            nodes = tiling.nodes([root for root in tiling.roots if root.piece in pieces])
            patches = [tiling.patches[node] for node in nodes if node.cut is None]
            patch = next((own for own in patches if own.piece in pieces), None)
            patch = patch or max(patches, key=lambda other: max(other.widths))
            tiling.split(patch, tiling.longest_axes(patch)[:1])

    def check(self, estimate: Estimate, tol: float, is_final: bool) -> None:
        """A spring that stays stretched bears a flux that the problem has no place for."""
        if not self.springs:
            return
        stretches, doubts = np.abs(estimate.state.strains[0]), np.abs(estimate.deviation.strains).max(axis=0)
        is_final |= self.is_short and estimate.error < 1e-4 and not self._linear.is_single
        margin = 1e3 if self._linear.is_single else 30  # a system's spring is a line load, which never resolves
        limit = np.maximum(tol * estimate.size, (10 if is_final else margin) * doubts)
        for spring in np.flatnonzero(stretches > limit):
            if len(self.springs) > len(self._free):
                raise ProblemError(
                    "constraints: there is no solution; the conditions already fix the field, and it does not meet them"
                )
            raise self._unbalanced(self._free[spring])
        if self.is_short and is_final:
            raise self.not_unique()

    def _name(self, freedom: Freedom) -> str:
        return next(name for name, own in self._linear.structure.fields.items() if freedom.component in own)

    def _unbalanced(self, freedom: Freedom) -> ProblemError:
        name = self._name(freedom)
        if freedom.component in self._linear.structure.multipliers:
            cause = "what flows in through the boundary does not flow out. Correct the velocities, or open a part"
        elif self._linear.is_single:
            cause = (
                f"the fluxes through the boundary do not balance the source. Correct them, or fix {name} on some part"
            )
        else:
            cause = (
                f"the loads do not balance, and nothing holds {name}. Fix {name} on some part. "
                f"With balanced loads it is not unique until you add {self._advice()}"
            )
        return ProblemError(f"[boundary]: there is no solution, because {cause}")

    def _advice(self) -> str:
        texts = ", ".join(f'"{text}"' for text in dict.fromkeys(freedom.constraint for freedom in self._free))
        return f"constraints = [{texts}]"

    def not_unique(self) -> ProblemError:
        names = " and ".join(dict.fromkeys(map(self._name, self._free)))
        is_body = any(len(self._linear.structure.fields[self._name(own)]) > 1 or not own.is_level for own in self._free)
        cause = f"{names} is free to move as a rigid body" if is_body else f"any constant can be added to {names}"
        if len(self._linear.domain.pieces) > 1:
            cause += " on a separate piece of the domain"
        if given := len(self._linear.problem.constraints):
            cause += f"; that takes {len(self._free)} constraints, not {given}"
        return ProblemError(
            f"[boundary]: the solution is not unique, because {cause}. "
            f"Fix {names} on some part, or add {self._advice()}"
        )


def _connected(roots: list[Node]) -> list[list[Node]]:
    """Pieces of the domain, grouped where a seam joins them."""
    groups: list[tuple[set[Seam], list[Node]]] = []
    for root in roots:
        seams, members = {label for label in root.piece.labels if isinstance(label, Seam)}, [root]
        for other in [group for group in groups if group[0] & seams]:
            groups.remove(other)
            seams, members = seams | other[0], other[1] + members
        groups.append((seams, members))
    return [members for _, members in groups]
