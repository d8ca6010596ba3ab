"""Spreads a long check over the processor's cores."""

import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")
_MOST_WORKERS = 4
_CHUNKS_A_WORKER = 16
_work: list[Callable[[int], Any]] = []  # a forked worker finds it here, with every syntax tree that it holds


def spread(work: Callable[[int], T], items: list[int], *, is_long: bool) -> list[T]:
    """`work` on each item. The workers are forks, which are safe only on Linux and in a process of one thread."""
    workers = min(len(items), _MOST_WORKERS, len(os.sched_getaffinity(0))) if sys.platform == "linux" else 1
    if is_long and workers > 1 and threading.active_count() == 1:
        from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
        from multiprocessing import get_context

        _work[:] = [work]
        # Where no process can be started, or one is killed, the work is done here after all.
        with suppress(OSError, BrokenExecutor), ProcessPoolExecutor(workers, get_context("fork")) as pool:
            return list(pool.map(_do, items, chunksize=1 + len(items) // (workers * _CHUNKS_A_WORKER)))
    return [work(item) for item in items]


def _do(item: int) -> Any:
    return _work[0](item)
