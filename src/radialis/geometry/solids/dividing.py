"""Parting pieces along the outline of a region."""

from collections.abc import Sequence
from typing import Any

from radialis.geometry.faces import Seam
from radialis.geometry.pieces import Piece
from radialis.geometry.solids.combining import parted
from radialis.geometry.solids.solid import pieces_of


def with_seams(faces: Sequence[Any]) -> list[Any]:
    """Each with a seam of its own."""
    return [face.relabelled(Seam(is_cut=False)) for face in faces]


def inside_and_outside(piece: Piece, outline: Sequence[Any]) -> tuple[list[Piece], list[Piece]]:
    """The piece itself, where the outline does not pass through it."""
    found = parted(piece.faces, outline)  # type: ignore[arg-type]
    if found is None or not len(found[0]):
        return [], [piece]
    if not len(found[1]):
        return [piece], []
    inner, outer = ({half.labels[mark] for mark in set(half.marks.tolist())} for half in found)
    for label in inner & outer & set(piece.labels):
        if isinstance(label, Seam) and not label.is_cut:
            label.is_divided = True
    return pieces_of(found[0]), pieces_of(found[1])
