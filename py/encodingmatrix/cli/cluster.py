"""An executor for a Dask cluster that reports a missing worker or scheduler instead of blocking."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import Executor, Future, wait
from contextlib import suppress
from importlib import import_module
from typing import Any

from ..limits import InputError
from ..workspace.executor import ExecutorUnavailableError, ResultT
from .process_pool import Parameters
from .terminal import print_error

_MAX_RESPONSE_TIMEOUT_SECONDS = 10
_POLL_INTERVAL_SECONDS = 1


class DaskExecutor(Executor):
    """Submits to the scheduler at `address`. While that has no workers, it waits up to `worker_timeout` seconds."""

    def __init__(self, address: str, worker_timeout: float) -> None:
        try:
            distributed = import_module("distributed")
        except ModuleNotFoundError:
            raise InputError("--scheduler needs Dask: install encodingmatrix with its [dask] extra.") from None
        # Dask logs a traceback for each failure that this class reports as a one-line error.
        logging.disable()
        self._address = address
        self._worker_timeout = worker_timeout
        self._response_timeout = min(worker_timeout, _MAX_RESPONSE_TIMEOUT_SECONDS)
        try:
            self._client = distributed.Client(address, timeout=self._response_timeout, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"The scheduler at {address} cannot be reached: {error}") from None
        # Files change between runs, so results must not be cached.
        self._executor = self._client.get_executor(pure=False)

    def wait_for_thread_count(self) -> int:
        """Return the workers' total thread count, waiting up to `worker_timeout` seconds for the first worker."""
        address, timeout = self._address, self._worker_timeout
        deadline = None
        while not (thread_count := self._fetch_thread_count()):
            if deadline is None:
                deadline = time.monotonic() + timeout
                print_error(f"The scheduler at {address} has no workers. Waiting {timeout:g} s (--timeout).")
            if time.monotonic() > deadline:
                raise ExecutorUnavailableError(f"No worker connected to {address} within {timeout:g} s.")
            time.sleep(_POLL_INTERVAL_SECONDS)
        return thread_count

    def submit(
        self, function: Callable[Parameters, ResultT], /, *args: Parameters.args, **kwargs: Parameters.kwargs
    ) -> Future[ResultT]:
        try:
            return _MonitoredFuture(self._executor.submit(function, *args, **kwargs), self.wait_for_thread_count)
        except Exception:
            # This raises ExecutorUnavailableError instead if the cluster is the cause.
            self.wait_for_thread_count()
            raise

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        with suppress(OSError):
            self._client.close(timeout=_POLL_INTERVAL_SECONDS)

    def _fetch_thread_count(self) -> int:
        client, timeout = self._client, self._response_timeout
        try:
            return sum(client.sync(client.scheduler.ncores, callback_timeout=timeout).values())
        except Exception:  # A closed client raises several exception types.
            message = f"The scheduler at {self._address} did not respond within {timeout:g} s."
            raise ExecutorUnavailableError(message) from None


class _MonitoredFuture(Future[Any]):
    """Calls `check_cluster` while `future` is pending and after it fails, so that a lost cluster raises instead."""

    def __init__(self, future: Future[Any], check_cluster: Callable[[], object]) -> None:
        super().__init__()
        self._future = future
        self._check_cluster = check_cluster

    def result(self, timeout: float | None = None) -> Any:
        while not wait([self._future], _POLL_INTERVAL_SECONDS).done:
            self._check_cluster()
        if self._future.cancelled() or self._future.exception():
            self._check_cluster()
        return self._future.result()
