"""The container: an .npz file with a JSON index, whose arrays and bytes lie in four flat arrays."""

import json
import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import numpy as np

from radialis.arrays import Array
from radialis.errors import ProblemError

VERSION = 1
SIZE_LIMIT = 2_000_000_000  # bytes, unpacked
INDEX_LIMIT = 100_000_000  # parsed JSON takes many times its own size
_MARK = "radialis_format"
_POOLS = {"reals": "<f8", "complexes": "<c16", "integers": "<i8", "bytes": "|u1"}
_POOL_OF = {"f": "reals", "c": "complexes", "i": "integers", "u": "integers"}

Record = dict[str, Any]  # JSON, but also with arrays, bytes and complex numbers


def write_archive(file: IO[bytes], index: Record) -> None:
    pools = _Pools()
    text = json.dumps(index, default=pools.reference, separators=(",", ":")).encode()
    _check_size(sum(own.nbytes for pool in pools.parts.values() for own in pool) + len(text) + 1000, len(text))
    members = {_MARK: [np.array([VERSION], "<i8")], "index": [np.frombuffer(text, "|u1")], **pools.parts}
    with zipfile.ZipFile(file, "w") as archive:
        for name, parts in members.items():
            info = zipfile.ZipInfo(f"{name}.npy")  # with a fixed date, so that equal solutions give equal files
            info.compress_type = zipfile.ZIP_STORED if name in ("reals", "complexes") else zipfile.ZIP_DEFLATED
            with archive.open(info, "w") as member:
                np.lib.format.write_array(member, np.concatenate(parts), allow_pickle=False)


class _Pools:
    def __init__(self) -> None:
        self.parts = {name: [np.zeros(0, kind)] for name, kind in _POOLS.items()}
        self._ends = dict.fromkeys(_POOLS, 0)
        self._references: dict[int, Record] = {}  # the index keeps its values alive, so their ids stay apart

    def reference(self, value: Any) -> Any:
        if isinstance(value, complex):
            return {"@complex": [value.real, value.imag]}
        if isinstance(value, np.generic):
            return value.item()
        if id(value) not in self._references:
            array = np.frombuffer(value, "|u1") if isinstance(value, bytes) else value
            name = "bytes" if isinstance(value, bytes) else _POOL_OF[array.dtype.kind]
            self._references[id(value)] = {f"@{name}": [self._ends[name], *array.shape]}
            self.parts[name].append(np.asarray(array, _POOLS[name]).ravel())
            self._ends[name] += array.size
        return self._references[id(value)]


def read_archive(file: IO[bytes]) -> Record:
    is_zip = file.read(2) == b"PK"
    try:
        archive = zipfile.ZipFile(file)
    except zipfile.BadZipFile:
        raise ProblemError("the file is cut short or damaged" if is_zip else "it is no saved solution") from None
    with archive:
        sizes = {info.filename: info.file_size for info in archive.infolist()}
        if f"{_MARK}.npy" not in sizes:
            raise ProblemError("it is no saved solution, but some other archive")
        _check_size(sum(sizes.values()), sizes.get("index.npy", 0))
        if (version := int(_member(archive, _MARK, "<i8")[0])) != VERSION:
            raise ProblemError(
                f"it has format version {version}, and this Radialis reads only up to {VERSION}; install a newer one"
            )
        pools = {f"@{name}": _member(archive, name, kind) for name, kind in _POOLS.items()}
        text = _member(archive, "index", "|u1").tobytes()

    def resolved(entry: Record) -> Any:
        if len(entry) != 1:
            return entry
        ((key, value),) = entry.items()
        if not isinstance(value, list) or key not in ("@complex", *pools):
            return entry
        if key == "@complex":
            return complex(*value)
        start, *shape = value
        require(all(type(own) is int and own >= 0 for own in value))
        array = pools[key][start : start + math.prod(shape)].reshape(shape)
        return array.data if key == "@bytes" else array  # views, so that many references cost no memory

    return dict(json.loads(text, object_hook=resolved))


def _member(archive: zipfile.ZipFile, name: str, kind: str) -> Array:
    """The header is checked first, since NumPy would set aside whatever memory it asks for."""
    info = archive.getinfo(f"{name}.npy")
    require(info.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) and not info.flag_bits & 1)  # no password
    with archive.open(info) as member:
        require(np.lib.format.read_magic(member) == (1, 0))
        (count,), _, dtype = np.lib.format.read_array_header_1_0(member)
        require(dtype == kind and member.tell() + count * dtype.itemsize == info.file_size)
        member.seek(0)
        return np.lib.format.read_array(member, allow_pickle=False)


def _check_size(total: int, index: int) -> None:
    for what, size, limit in (("it", total, SIZE_LIMIT), ("its index", index, INDEX_LIMIT)):
        if size > limit:
            raise ProblemError(f"unpacked, {what} has {size:,} bytes, and the limit is {limit:,}")


def require(condition: Any) -> None:
    if not condition:
        raise ValueError("its parts do not fit together")


def whole(value: Any, most: int) -> int:
    """A count that decides how much work or memory is spent."""
    require(type(value) is int and 0 <= value <= most)
    return int(value)


def changed(what: str) -> ProblemError:
    return ProblemError(
        f"{what} as when it was saved, so the file is damaged or this Radialis reads it wrongly. "
        "Open it with the release that saved it, or solve the problem again"
    )


@contextmanager
def refusing_damage() -> Iterator[None]:
    """What does not follow the format fails in one of Python's or NumPy's own ways."""
    try:
        with np.errstate(all="ignore"):
            yield
    except ProblemError:
        raise
    except (
        *(ArithmeticError, AssertionError, AttributeError, LookupError, MemoryError, TypeError, ValueError),
        *(EOFError, OSError, NotImplementedError, zipfile.BadZipFile, zlib.error),
    ) as error:
        raise ProblemError(f"the file is damaged ({type(error).__name__}: {ascii(str(error))[1:-1][:200]})") from None
