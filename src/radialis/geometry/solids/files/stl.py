"""STL files, binary and ASCII."""

import re

import numpy as np

from radialis.arrays import Array
from radialis.errors import ProblemError, printable
from radialis.geometry.drawings.contours import Title
from radialis.geometry.solids.files.faceted import skin_of
from radialis.geometry.solids.files.limits import check_count
from radialis.geometry.solids.files.mesh import Mesh
from radialis.geometry.solids.surfaces import Skin

_HEADER = 84  # bytes, of which the last four count the triangles
_RECORD = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attributes", "<u2")])
_SOLID = re.compile(r"^[ \t]*solid\b(.*)", re.MULTILINE | re.IGNORECASE)
_VERTEX = re.compile(r"vertex\s+(\S+\s+\S+\s+\S+)")


def read(data: bytes) -> Skin:
    count = int.from_bytes(data[_HEADER - 4 : _HEADER], "little")
    # A binary header may begin with "solid" too, but no text has a count so small that its last byte is zero.
    is_binary = data[_HEADER - 1 : _HEADER] == b"\0" and not data.startswith(b"\xff\xfe")
    solids = [("", _records(data, count))] if is_binary else _solids(data.decode("utf-8-sig", errors="replace"))
    vertices = np.concatenate([own for _, own in solids])
    groups = np.repeat(np.arange(len(solids)), [len(own) // 3 for _, own in solids])
    titles = [{Title("solid", name)} if name else set() for name, _ in solids]
    return skin_of(Mesh(vertices, np.arange(len(vertices)).reshape(-1, 3), groups), titles)


def _records(data: bytes, count: int) -> Array:
    held = (len(data) - _HEADER) // _RECORD.itemsize
    if held != count:
        raise ProblemError(
            f"it is cut short, or is no STL file: its header promises {count:,} triangles, and it holds {held:,}"
        )
    with np.errstate(invalid="ignore"):
        return np.frombuffer(data, _RECORD, count, _HEADER)["corners"].reshape(-1, 3).astype(float)


def _solids(text: str) -> list[tuple[str, Array]]:
    _, *parts = _SOLID.split(text.replace("\r", "\n"))
    if not parts:
        raise ProblemError("it is no STL file: it is not binary STL, nor UTF-8 text with a line that begins 'solid'")
    return [(name.strip(), _vertices(body.lower())) for name, body in zip(parts[::2], parts[1::2], strict=True)]


def _vertices(body: str) -> Array:
    facets, end, _ = body.partition("endsolid")
    if not end:
        raise ProblemError("it is cut short: a 'solid' has no 'endsolid'")
    count = facets.count("endloop")
    check_count(count, "triangles")
    words = " ".join(_VERTEX.findall(facets)).split()
    try:
        numbers = np.array(words, dtype=float)
    except ValueError as error:
        raise ProblemError(f"a vertex needs three numbers such as 1.5: {printable(str(error))[:80]}") from None
    if len(numbers) != 9 * count:
        raise ProblemError(f"each facet needs three vertices, but {count:,} facets have {len(numbers) // 3:,}")
    return numbers.reshape(-1, 3)
