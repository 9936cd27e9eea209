"""Functions that numba compiles. Declaring one does not import numba, so `--help` is quick."""

from collections.abc import Callable
from threading import Lock
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. Fast maths: never pass NaN or infinity."""
    return cast(Function, _Deferred(function, cache=True))


def inline(function: Function) -> Function:
    """A small helper for kernels, compiled into its callers."""
    return cast(Function, _Deferred(function, forceinline=True))


class _Deferred:
    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        self._function, self._options = function, options
        self._made: Any = None
        self._lock = Lock()  # or two threads would each compile a copy

    def _dispatcher(self) -> Any:
        with self._lock:
            if self._made is None:
                import numba

                jit = numba.njit(nogil=True, fastmath=True, error_model="numpy", **self._options)
                self._made = jit(self._function)
            return self._made

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self._dispatcher()(*arguments, **named)

    @property
    def _numba_type_(self) -> Any:
        """How numba recognises it within another kernel."""
        return self._dispatcher()._numba_type_
