"""Which neurons a sparse lattice could gain next. An index has a degree for each axis, then for each profile."""

from collections.abc import Collection, Iterable, Iterator
from itertools import chain, combinations_with_replacement, count, islice, product

from radialis.network.sparse import HIGHEST_DEGREE

Index = tuple[int, ...]
_MOST_NEIGHBOURS = 8000
_MOST_STRANGERS = 12_000


def _changed(index: Index, axis: int, change: int) -> Index:
    return (*index[:axis], index[axis] + change, *index[axis + 1 :])


class IndexSpace:
    """A lattice is closed downward by steps of two along an axis, so a symmetry costs no neurons of another parity."""

    def __init__(self, dimension: int, profiles: int) -> None:
        self._dimension, self._zero = dimension, (0,) * (dimension + profiles)
        self._steps = [2] * dimension + [1] * profiles

    def parents(self, index: Index) -> list[Index]:
        return [_changed(index, axis, -step) for axis, step in enumerate(self._steps) if index[axis] >= step]

    def children(self, index: Index) -> list[Index]:
        return [_changed(index, axis, 1) for axis in range(self._dimension)]

    def parity(self, index: Index) -> Index:
        return tuple(degree % 2 for degree in index[: self._dimension])

    def closed(self, indices: Iterable[Index], known: Collection[Index]) -> list[Index]:
        """Those that are not known, each after its ancestors."""
        found: dict[Index, None] = {}

        def add(index: Index) -> None:
            if index not in known and index not in found:
                for parent in self.parents(index):
                    add(parent)
                found[index] = None

        for index in indices:
            add(index)
        return list(found)

    def of_degree(self, degree: int) -> Iterator[Index]:
        """All with this total degree along the axes."""
        for axes in combinations_with_replacement(range(self._dimension), degree):
            yield tuple(map(axes.count, range(len(self._zero))))

    def lines(self, known: Collection[Index]) -> list[Index]:
        """Those along one axis or one profile, well beyond the highest that is known."""
        highest = [min(max(degrees) * 3 // 2 + 8, HIGHEST_DEGREE) for degrees in zip(*known, strict=True)]
        lines = (_changed(self._zero, axis, degree + 1) for axis, top in enumerate(highest) for degree in range(top))
        return [index for index in lines if index not in known]

    def neighbours(self, starts: Iterable[Index], known: Collection[Index]) -> list[Index]:
        """A step or two from one of `starts`. Those of the first starts come first."""
        moves = [(axis, change) for axis, step in enumerate(self._steps) for change in range(step, 0, -1)]
        near = dict.fromkeys(_changed(index, *move) for index in starts for move in moves)
        return list(islice((own for own in near if own not in known and self._is_allowed(own)), _MOST_NEIGHBOURS))

    def _is_allowed(self, index: Index) -> bool:
        """Only the first profile, the distance from the middle, may multiply another."""
        others = index[self._dimension + 1 :]
        return max(index) <= HIGHEST_DEGREE and len(others) - others.count(0) <= 1

    def orphans(self, known: Collection[Index]) -> list[Index]:
        """The lowest of each parity, such as x1*x2*x3*x4, which may matter though nothing near it does."""
        lowest = (own + self._zero[self._dimension :] for own in product((0, 1), repeat=self._dimension))
        return [index for index in lowest if index not in known]

    def strangers(self, known: Collection[Index]) -> list[Index]:
        """For when nothing near helps: all of the lowest total degrees."""
        every = chain.from_iterable(map(self.of_degree, count()))
        return list(islice((index for index in every if index not in known), _MOST_STRANGERS))
