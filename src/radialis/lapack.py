"""A fit's QR factors, through SciPy's table of LAPACK routines for Cython.

SciPy's Python wrappers of these keep the interpreter's lock, so that threads would gain nothing. ctypes lets it go.
Matrices are in Fortran's order, and all of one call have one type: float64 or complex128.
"""

import ctypes
from functools import cache
from typing import Any

import numpy as np
from scipy.linalg import cython_lapack, get_lapack_funcs

from radialis.arrays import Array
from radialis.threads import in_parallel

_STRIP = 64  # columns that one thread takes at least
_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_capsule_address = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


@cache
def _routine(name: str, dtype: np.dtype[Any]) -> Any:
    capsule = cython_lapack.__pyx_capi__[{"float64": "d", "complex128": "z"}[dtype.name] + name]
    signature = _capsule_name(capsule)
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * (signature.count(b",") + 1))(
        _capsule_address(capsule, signature)
    )


@cache
def _by_reference(number: int) -> Any:
    return ctypes.byref(ctypes.c_int(number))


def _address(matrix: Array) -> Any:
    """This refuses a matrix in another order."""
    return ctypes.byref(ctypes.c_char.from_buffer(matrix.T)) if matrix.size else None  # type: ignore[arg-type]


def _call(name: str, *arguments: Any) -> None:
    """A matrix stands for its address and its leading dimension."""
    pointers: list[Any] = []
    kinds, info = set(), ctypes.c_int()
    for own in arguments:
        if isinstance(own, np.ndarray):
            kinds.add(own.dtype)
            pointers += (_address(own), _by_reference(len(own) or 1))[: own.ndim]
        else:
            pointers.append(_by_reference(own) if isinstance(own, int) else own)
    (kind,) = kinds
    _routine(name, kind)(*pointers, ctypes.byref(info))
    assert info.value >= 0, f"argument {-info.value} of {name}"


@cache
def lu_routines(dtype: Any) -> Any:
    """SciPy's own getrf and getrs, which do let the lock go."""
    return get_lapack_funcs(("getrf", "getrs"), dtype=dtype)


class Reflections:
    """The QR factors of a triangle on top of some rows, of which the last `stairs` are a triangle too."""

    def __init__(self, triangle: Array, rows: Array, stairs: int) -> None:
        """Both are overwritten; `triangle` with R."""
        self.height, self._width = rows.shape
        assert triangle.shape == (self._width, self._width)
        self._vectors, self._stairs, self._block = rows, stairs, min(16 if self._width < 400 else 32, self._width)
        self._factors = np.zeros((self._block, self._width), rows.dtype, order="F")
        work = np.empty(self._factors.size, rows.dtype)
        _call("tpqrt", *rows.shape, stairs, self._block, triangle, rows, self._factors, work)

    def applied(self, rows: Array, is_adjoint: bool) -> tuple[Array, Array]:
        """Q or its adjoint, times zeros on top of the columns of `rows`, which is overwritten; in those two parts."""
        assert len(rows) == self.height
        top, count = np.zeros((self._width, rows.shape[1]), rows.dtype, order="F"), rows.shape[1]
        step = max((count + 1) // 2, _STRIP)
        way = b"N" if not is_adjoint else b"C" if top.dtype.kind == "c" else b"T"

        def apply(first: int) -> None:
            parts = top[:, first : first + step], rows[:, first : first + step]
            sizes = self.height, parts[0].shape[1], self._width, self._stairs, self._block
            _call(
                "tpmqrt",
                b"L",
                way,
                *sizes,
                self._vectors,
                self._factors,
                *parts,
                np.empty(self._block * step, top.dtype),
            )

        in_parallel(apply, range(0, count, step), 2 * self._vectors.size * count)
        return top, rows
