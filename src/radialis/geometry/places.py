"""Where a number is taken, from the names in its expression."""

from typing import Any, NamedTuple

from radialis.errors import ProblemError, unknown
from radialis.geometry.domain import Domain
from radialis.geometry.faces import Face
from radialis.language.graph import Expr


class Place(NamedTuple):
    """A boundary `part`; or the inside of a `region`, or some `faces` of its outline; or else the whole domain."""

    part: set[Any] | None = None
    region: Expr | None = None
    faces: list[Face] | None = None

    @property
    def has_normal(self) -> bool:
        return bool(self.part or self.faces)


def find_place(domain: Domain, name: str | frozenset[int] | None, has_side: bool) -> Place:
    """A name means a boundary part if it can, unless a side is given: only an interface has two."""
    if isinstance(name, frozenset):  # the faces' own numbers
        return Place(set(name))
    if name is None:
        if has_side:
            raise ProblemError("side= needs an interface, as in (f, core.boundary, side=core)")
        return Place()
    shape, _, suffix = name.partition(".")
    part = name.removesuffix(".boundary")
    if suffix != "inside" and not (has_side and shape in domain.regions.shapes):
        if part in domain.parts:
            if has_side:
                raise ProblemError(f"'{name}' is on the boundary, which has one side only; leave out side=")
            if not (labels := domain.part(part)):
                raise ProblemError(f"'{name}' is empty")
            return Place(labels)
        if shape not in domain.regions.shapes:
            raise unknown("boundary part or shape", part, [*domain.parts, *domain.regions.shapes])
    level = domain.regions.level(shape)
    if suffix in ("", "inside"):
        if has_side:
            raise ProblemError(f"side= needs an interface; for the outline of '{shape}', write {shape}.boundary")
        return Place(region=level)
    faces = [face for face in level.value.inner_faces if any(own.text == part for own in face.label.names)]
    if not faces:
        names = {own.text for face in domain.regions.shapes[shape].faces for own in face.label.names}
        if part not in names:
            sides = [own for own in names if own.startswith(f"{shape}.")]
            raise unknown("part", name, [*sides, f"{shape}.boundary", f"{shape}.inside"])
        raise ProblemError(f"no stretch of '{name}' is inside the domain" + "; leave out side=" * has_side)
    return Place(region=level, faces=faces)
