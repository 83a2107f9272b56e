"""Which items hang together."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from radialis.arrays import Array


def components(count: int, links: Array) -> Array:
    """A number for each of `count` items, shared by those that `links` (2, link) join."""
    return connected_components(coo_array((np.ones(links.shape[1]), tuple(links)), (count, count)), directed=False)[1]
