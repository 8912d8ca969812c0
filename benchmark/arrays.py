"""Array types, and the decorator for compiled pixel loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compile with numba, cached across processes. Division by zero gives inf or NaN, as in NumPy."""
    return _compile(function)


def vector_kernel(function: _Function) -> _Function:
    """Like `kernel`, but sums may be reordered so that they vectorise. NaN keeps its meaning."""
    return _compile(function, fastmath={"reassoc", "contract", "arcp", "nsz"})


def _compile(function: _Function, **options: object) -> _Function:
    from numba import njit

    return cast(_Function, njit(cache=True, nogil=True, error_model="numpy", **options)(function))
