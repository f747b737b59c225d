"""Running jobs on any executor: batched, in order, with bounded concurrency, and tolerant of a crashed worker."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, NoReturn, Protocol, TypeVar

from ..limits import InputError, describe_error

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

JobT = TypeVar("JobT")
ResultT = TypeVar("ResultT")

# Enough to keep every core busy while the oldest batch is slow.
BATCHES_PER_CORE = 4
_MAX_BATCH_JOBS = 64
_MAX_BATCH_BYTES = 256 * 1024


class ExecutorUnavailableError(InputError):
    """The executor can no longer run any job, so the failure is not attributed to one."""


class JobMapper(Protocol):
    """A function like `map`, for jobs that are tuples whose first item is a Document."""

    def __call__(self, function: Callable[[Any], Any], jobs: Iterable[Any], /) -> Iterator[Any]: ...


class JobRunner:
    """Runs jobs on `executor`, or in the calling thread if it is None.

    At most `max_in_flight` batches are submitted and not yet collected. The default depends on the local core count.
    """

    def __init__(self, executor: "Executor | None" = None, max_in_flight: int | None = None) -> None:
        if max_in_flight is not None and max_in_flight < 1:
            raise InputError(f"max_in_flight must be at least 1, not {max_in_flight!r}.")
        self._executor = executor
        self._max_in_flight = max_in_flight or BATCHES_PER_CORE * (os.cpu_count() or 1)

    def run_jobs(
        self,
        function: Callable[[JobT], Iterable[ResultT]],
        jobs: Iterable[JobT],
        get_size: Callable[[JobT], int],
        on_failure: Callable[[JobT, Exception], ResultT],
    ) -> Iterator[ResultT]:
        """Generate the results that `function` yields for each of `jobs`, in order. `get_size` gives a job's bytes.

        A batch that fails on the executor is retried one job at a time. For a job that fails again, the result is
        `on_failure(job, error)`.
        """
        if self._executor is None:
            yield from chain.from_iterable(map(function, jobs))
            return
        submit_batch = partial(self._executor.submit, partial(_run_batch, function))
        in_flight: deque[tuple[list[JobT], Future[list[ResultT]]]] = deque()
        try:
            for batch in _iter_batches(jobs, get_size, self._max_in_flight):
                in_flight.append((batch, submit_batch(batch)))
                if len(in_flight) >= self._max_in_flight:
                    yield from _collect_batch(*in_flight.popleft(), submit_batch, on_failure)
            while in_flight:
                yield from _collect_batch(*in_flight.popleft(), submit_batch, on_failure)
        finally:
            for _, future in in_flight:
                future.cancel()

    def map_documents(self, function: Callable[[Any], Any], jobs: Iterable[Any], /) -> Iterator[Any]:
        """Return `function(job)` for each of `jobs`, as a JobMapper. A job that fails raises InputError."""
        if self._executor is None:
            return map(function, jobs)
        remaining_jobs = iter(jobs)
        first_batch = _take_batch(remaining_jobs, _get_document_size, _MAX_BATCH_JOBS)
        if not (lookahead := list(islice(remaining_jobs, 1))):
            # Starting the workers takes longer than running one batch.
            return map(function, first_batch)
        all_jobs = chain(first_batch, lookahead, remaining_jobs)
        return self.run_jobs(partial(_yield_result, function), all_jobs, _get_document_size, _raise_job_error)


def _iter_batches(jobs: Iterable[JobT], get_size: Callable[[JobT], int], max_in_flight: int) -> Iterator[list[JobT]]:
    """Group `jobs` to save round trips. Batches start with one job and grow, so that few jobs still use every core."""
    remaining_jobs, batch_count = iter(jobs), 0
    while batch := _take_batch(remaining_jobs, get_size, min(_MAX_BATCH_JOBS, 1 + batch_count // max_in_flight)):
        yield batch
        batch_count += 1


def _take_batch(jobs: Iterator[JobT], get_size: Callable[[JobT], int], max_job_count: int) -> list[JobT]:
    batch, byte_count = [], 0
    for job in islice(jobs, max_job_count):
        batch.append(job)
        byte_count += get_size(job)
        if byte_count >= _MAX_BATCH_BYTES:
            break
    return batch


def _run_batch(function: Callable[[JobT], Iterable[ResultT]], batch: list[JobT]) -> list[ResultT]:
    return [result for job in batch for result in function(job)]


def _collect_batch(
    batch: list[JobT],
    future: "Future[list[ResultT]]",
    submit_batch: Callable[[list[JobT]], "Future[list[ResultT]]"],
    on_failure: Callable[[JobT, Exception], ResultT],
) -> list[ResultT]:
    """Collect the results of `future`. If it failed, retry each job of `batch` alone to isolate the failing one."""
    if not isinstance(results := _wait_for_results(future), Exception):
        return results
    retry_results = []
    for job in batch:
        results = _wait_for_results(submit_batch([job]))
        retry_results += [on_failure(job, results)] if isinstance(results, Exception) else results
    return retry_results


def _wait_for_results(future: "Future[list[ResultT]]") -> list[ResultT] | Exception:
    try:
        return future.result()
    except ExecutorUnavailableError:
        raise
    except Exception as error:
        return error


def _yield_result(function: Callable[[JobT], ResultT], job: JobT) -> Iterator[ResultT]:
    yield function(job)


def _get_document_size(job: Any) -> int:
    return len(job[0].data)


def _raise_job_error(job: Any, error: Exception) -> NoReturn:
    raise InputError(f"{job[0].name}: {describe_error(error)}")
