"""Choosing between running jobs in this process and in a process pool."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from ..workspace.executor import BATCHES_PER_CORE, JobRunner

if TYPE_CHECKING:
    from concurrent.futures import Executor


def count_usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def open_local_runner(process_count: int | None) -> Iterator[JobRunner]:
    """Yield a runner with `process_count` processes, by default one per core. With 1, it runs jobs in this process."""
    process_count = process_count or count_usable_cores()
    with ExitStack() as stack:
        pool = cast("Executor", _LazyProcessPool(process_count, stack)) if process_count > 1 else None
        yield JobRunner(pool, BATCHES_PER_CORE * process_count)


class _LazyProcessPool:
    """Opens a pool in `stack` at the first `submit`. Importing multiprocessing takes longer than a small job."""

    def __init__(self, process_count: int, stack: ExitStack) -> None:
        self._process_count = process_count
        self._stack = stack

    def submit(self, *arguments: Any) -> Any:
        return self._pool.submit(*arguments)

    @cached_property
    def _pool(self) -> "Executor":
        from .process_pool import RestartingProcessPool

        return self._stack.enter_context(RestartingProcessPool(self._process_count))
