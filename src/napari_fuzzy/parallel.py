"""Compiled kernels and the thread pool that runs them.

numba's own `parallel=True` aborts the process when two Python threads enter it under the
fallback threading layer, so kernels release the GIL and run on an ordinary pool.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from itertools import product
from threading import get_ident
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from .progress import SILENT, Listener, Progress

Item = TypeVar("Item")
Output = TypeVar("Output")
Function = TypeVar("Function", bound=Callable[..., Any])

THREADS: int = min(numba.config.NUMBA_NUM_THREADS, 16)  # type: ignore[attr-defined]
COMPILING = "Compiling (once per install)"
_OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": True, "error_model": "numpy"}


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. Fast maths: never pass NaN or infinity."""
    return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))


def inline(function: Function) -> Function:
    """A small helper for kernels, compiled into its callers."""
    return cast(Function, numba.njit(forceinline=True, **_OPTIONS)(function))


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool per process, since threads do not survive a fork."""
    return ThreadPoolExecutor(THREADS, thread_name_prefix="napari-fuzzy")


def parallel_map(
    work: Callable[[Item], Output], items: Iterable[Item], progress: Progress = SILENT
) -> list[Output]:
    """`work` on every item, with results in order. `work` must not call this in turn."""
    items = list(items)
    if len(items) == 1:
        progress()
        return [work(items[0])]
    futures = [_pool(os.getpid()).submit(work, item) for item in items]
    try:
        while pending := wait(futures, timeout=0.03).not_done:
            progress(1 - len(pending) / len(futures))
        progress(1.0)
        return [future.result() for future in futures]
    finally:
        for future in futures:
            future.cancel()


def spans(length: int, step: int) -> list[slice]:
    """Near-equal pieces of at most `step`. They never depend on the thread count, nor do sums."""
    count = max(1, -(-length // step))
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]


def slabs(shape: tuple[int, ...], voxels: int = 1 << 17) -> list[tuple[slice, slice]]:
    """Cache-sized (z, y) ranges of whole rows that cover a (z, y, x) grid."""
    planes = spans(shape[0], max(voxels // (shape[1] * shape[2]), 1))
    return list(product(planes, spans(shape[1], max(voxels // shape[2], 1))))


class _CompileNotice(event.Listener):
    """Passes progress on, under another stage name while numba compiles."""

    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._thread = get_ident()
        self._depth = 0
        self._fraction = 0.0

    def __call__(self, fraction: float, stage: str) -> None:
        self._fraction = max(self._fraction, fraction)
        self._listener(self._fraction, COMPILING if self._depth > 0 else stage)

    def on_start(self, _: event.Event) -> None:
        self._depth += 1
        if self._depth == 1 and get_ident() == self._thread:
            self(self._fraction, COMPILING)

    def on_end(self, _: event.Event) -> None:
        self._depth = max(self._depth - 1, 0)


@contextmanager
def reporting_to(listener: Listener | None) -> Iterator[Progress]:
    """The whole progress bar of one run. It never moves back, and it names compiling."""
    if listener is None:
        yield SILENT
        return
    notice = _CompileNotice(listener)
    with event.install_listener("numba:compile", notice):
        yield Progress(notice, "Starting")
