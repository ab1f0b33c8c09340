"""The one way that a hot loop is compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

import numba
from llvmlite import ir
from numba.core import caching, cgutils
from numba.core.runtime import rtsys
from numba.extending import intrinsic


def kernel[**Parameters, Result](
    function: Callable[Parameters, Result],
) -> Callable[Parameters, Result]:
    """Compile on first use and keep the result on disk.

    Kernels release the GIL and are spread over threads by `Resources.map`. numba's own thread
    pool is not used: its default one is unsafe when two Python threads call into it.

    Write plain loops: arithmetic on whole arrays can take a second to compile. Let the caller make
    large arrays, since numpy asks for huge pages and numba does not.
    """
    return _compiled(function)


def summing_kernel[**Parameters, Result](
    function: Callable[Parameters, Result],
) -> Callable[Parameters, Result]:
    """A kernel whose sums may be reordered. Without that, dot products cannot use SIMD."""
    return _compiled(function, fastmath={"reassoc", "contract"})


def _compiled[**Parameters, Result](
    function: Callable[Parameters, Result], **options: Any
) -> Callable[Parameters, Result]:
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(
        function
    )
    with suppress(RuntimeError):  # there is no folder that this account can write
        compiled._cache = _Cache(function)  # where cache=True would put numba's own
    return cast(Callable[Parameters, Result], compiled)


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """The cache only saves time, so no failure of it is an error."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            # numba's own would first import all of its compiler, a fifth of a small add's time.
            rtsys.initialize(context)
            return self._load_overload(signature, context)
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()  # saving reads the index too, so it could never mend it
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # a full disk, say
            super().save_overload(signature, compiled)


def emit_prefetch(builder: Any, data: Any, index: Any, *, keep: bool) -> None:
    """Write the instruction that starts loading `data[index]`, which may lie past the end."""
    address = builder.bitcast(builder.gep(data, [index]), cgutils.voidptr_t)
    number = ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    for_reading, as_data = number(0), number(1)
    builder.call(function, [address, for_reading, number(3 if keep else 0), as_data])


def _prefetch(typer: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        emit_prefetch(builder, data, arguments[1], keep=True)

    return numba.void(array, index), generate


prefetch: Callable[[Any, Any], None] = intrinsic(_prefetch)
"""In a kernel, `prefetch(array, index)` starts loading an element that is needed soon."""
