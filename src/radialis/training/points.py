"""Points inside the domain and on its boundary: random, as in the paper, or evenly spread."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.errors import ProblemError
from radialis.geometry.faces import Seam
from radialis.geometry.pieces import any_contains, interior_samples
from radialis.geometry.quadrature import Sample, gauss
from radialis.problem.conditions import Conditions
from radialis.problem.statement import Problem

_LEAST_FILL = 1e-4  # of the bounding box
_OFF_CORNER = 1e-13  # of a face: a formula may be undefined at the corner itself


class Sampler:
    """`low` and `high` bound the domain in its frame. The points that it gives are in the problem's coordinates."""

    def __init__(self, problem: Problem, random: np.random.Generator, is_even: bool) -> None:
        self._domain, self._conditions = problem.domain, problem.conditions
        self._random, self._is_even, pieces = random, is_even, problem.domain.pieces
        self.low, self.high = np.min([p.low for p in pieces], axis=0), np.max([p.high for p in pieces], axis=0)
        self._fill = interior_samples(pieces, 4)[1].sum() / np.prod(self.high - self.low)
        if self._fill < _LEAST_FILL:
            raise ProblemError("domain: it fills too little of its bounding box for one grid of neurons; use solve")
        groups = defaultdict(list)  # a face alone, or the two of a periodic pair
        for number, face in enumerate(self._domain.faces):
            groups[face.label if isinstance(face.label, Seam) else number].append(face)
        self._faces = list(groups.values())
        nodes, weights = gauss(8)
        self._lengths = np.array([faces[0].locate(nodes[None]).density @ weights for faces in self._faces])

    def _fractions(self, dimension: int, count: int) -> Array:
        """Points (axis, point) in the unit box."""
        if not self._is_even:
            return self._random.random((dimension, count))
        # A randomly shifted lattice, by the powers of the root of x^(d + 1) = x + 1 (the R_d sequence).
        root = np.roots([1, *[0] * (dimension - 1), -1, -1]).real.max()
        steps = root ** -np.arange(1.0, dimension + 1)[:, None]
        return (self._random.random((dimension, 1)) + steps * np.arange(count)) % 1

    def interior(self, count: int) -> Array:
        tried = int(count / self._fill)
        while True:
            points = self.low[:, None] + (self.high - self.low)[:, None] * self._fractions(len(self.low), tried)
            points = points[:, any_contains(self._domain.pieces, points, 0.0)]
            if points.shape[1] >= count:
                return self._domain.frame.to_user(points[:, :count])
            tried = 2 * tried + 10

    def boundary(self, count: int) -> tuple[dict[Conditions, Sample], list[Sample]]:
        """The points under each entry of [boundary]; and those on periodic parts, then their images, if any.

        Each face gets the corner that it starts at, and a share of the other points by its length.
        """
        spare = max(count - len(self._faces), 0) * (self._domain.dimension > 1)
        shares = np.diff(np.round(spare * np.cumsum(self._lengths) / self._lengths.sum()), prepend=0).astype(int)
        samples: dict[Any, list[Sample]] = defaultdict(list)
        for faces, share in zip(self._faces, shares.tolist(), strict=True):
            along = np.arange(1, share + 1) / (share + 1) if self._is_even else self._random.random(share)
            along = np.concatenate([[_OFF_CORNER], along])[None]
            if isinstance(faces[0].label, Seam):  # the two sides run in opposite directions
                samples["side"].append(faces[0].locate(along))
                samples["image"].append(faces[1].locate(1 - along))
            else:
                samples[self._conditions[faces[0].label]].append(faces[0].locate(along))
        joined = {key: self._joined(parts) for key, parts in samples.items()}
        seams = [joined.pop(key) for key in ("side", "image") if key in joined]
        return joined, seams

    def _joined(self, samples: Sequence[Sample]) -> Sample:
        points, density, normals = (np.concatenate(parts, axis=-1) for parts in zip(*samples, strict=True))
        return Sample(self._domain.frame.to_user(points), density, self._domain.frame.vectors_to_user(normals))
