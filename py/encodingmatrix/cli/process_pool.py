"""The process pool of `check` and `fix`."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from typing import ParamSpec

from ..workspace.executor import ResultT

Parameters = ParamSpec("Parameters")

_WINDOWS_MAX_PROCESSES = 61


class RestartingProcessPool(Executor):
    """A process pool that is recreated after a worker dies (for example, out of memory), which breaks the pool."""

    def __init__(self, process_count: int) -> None:
        self._process_count = min(process_count, _WINDOWS_MAX_PROCESSES) if os.name == "nt" else process_count
        self._pool = self._create_pool()

    def submit(
        self, function: Callable[Parameters, ResultT], /, *args: Parameters.args, **kwargs: Parameters.kwargs
    ) -> Future[ResultT]:
        try:
            return self._pool.submit(function, *args, **kwargs)
        except BrokenExecutor:
            self._pool.shutdown()
            self._pool = self._create_pool()
            return self._pool.submit(function, *args, **kwargs)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._pool.shutdown(wait, cancel_futures=True)

    def __exit__(self, exception_type: type[BaseException] | None, *_: object) -> None:
        if exception_type:
            # After a signal or an error, the results of the running tasks are not needed.
            for process in multiprocessing.active_children():
                process.terminate()
        self.shutdown()

    def _create_pool(self) -> Executor:
        return ProcessPoolExecutor(self._process_count, initializer=_initialize_worker)


def _initialize_worker() -> None:
    # Ctrl-C also signals the workers. With the default handlers, they exit without a traceback.
    for signal_number in signal.SIGINT, signal.SIGTERM:
        signal.signal(signal_number, signal.SIG_DFL)
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """Exit when the parent process does. A worker gets no signal when its parent is killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
