"""How large a solid's file may be. The limits on bytes and on numbers are those of a drawing."""

from radialis.errors import ProblemError
from radialis.geometry.solids.facets import FACET_LIMIT

LIMITS = {"triangles": FACET_LIMIT, "faces": 5_000, "shells": 1_000}


def check_count(count: int, things: str) -> None:
    if count > LIMITS[things]:
        raise ProblemError(f"it has {count:,} {things}, and the limit is {LIMITS[things]:,}")
