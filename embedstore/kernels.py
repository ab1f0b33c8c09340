"""The one way that a hot loop is compiled."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import numba

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


def kernel(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """Compile on first use and keep the result on disk.

    Kernels release the GIL and are spread over threads by `Resources.map`. numba's own thread
    pool is not used: its default one is unsafe when two Python threads call into it.
    """
    compiled = numba.njit(cache=True, nogil=True, error_model="numpy")(function)
    return cast(Callable[_Parameters, _Result], compiled)
