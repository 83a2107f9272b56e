"""The greedy order of the join's merges."""

from types import SimpleNamespace

import numpy as np

from radialis.solver.joining.clusters import Cluster, merged_greedily

OVERLAP = SimpleNamespace(spread=np.zeros((0, 40)))


def merged(count, ends):
    links = [SimpleNamespace(ends=[(None, OVERLAP)], between={*own}) for own in ends]
    return merged_greedily([Cluster((), (), [number]) for number in range(count)], links, ends)


def checked_links(cluster):
    """How many it has in all. Each must go at the merge that brings its two patches together."""
    sides = [{number for (number,) in part.leaves()} for part in cluster.parts]
    assert all(len(link.between & side) == 1 for link in cluster.links for side in sides)
    return len(cluster.links) + sum(map(checked_links, cluster.parts))


def test_each_link_goes_once_though_some_are_double_and_a_patch_has_none():
    ends = [(k, k + step) for k in range(30) for step in (1, 6, 6) if k + step < 30]
    whole = merged(31, ends)
    assert checked_links(whole) == len(ends)
    assert sorted(whole.leaves()) == [[number] for number in range(31)]


def test_a_long_strip_stays_shallow_enough_for_recursion():
    (whole,) = merged(5000, [(k, k + 1) for k in range(4999)]).parts
    assert whole.height < 100
