"""Running jobs in this process, in threads, in other processes or on a Dask cluster."""

import contextlib
import itertools
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from distributed import Client

Outcome = TypeVar("Outcome")

CONNECT_SECONDS = 10


@contextlib.contextmanager
def executor(workers: int, scheduler: str | None, threads: bool) -> Iterator[tuple[Executor, int]]:
    """Somewhere to run jobs, and how many it runs at once. Threads suit jobs that free the GIL."""
    if scheduler is not None:
        with _dask_client(scheduler) as client:
            yield client.get_executor(pure=False), max(sum(client.nthreads().values()), 1)
    elif threads:
        pool = ThreadPoolExecutor(workers)
        try:
            yield pool, workers
        finally:
            pool.shutdown(cancel_futures=True)
    else:
        import loky  # unlike multiprocessing, it takes lambdas and needs no __main__ guard

        processes = loky.ProcessPoolExecutor(workers)
        try:
            yield processes, workers
        finally:
            processes.shutdown(kill_workers=True)


def in_order(
    job: Callable[[Any], Outcome],
    inputs: Iterable[Any],
    workers: int,
    scheduler: str | None,
    threads: bool,
) -> Generator[Outcome, None, None]:
    """`map(job, inputs)`, with only a few jobs under way at a time. The inputs may be endless."""
    if workers == 1 and scheduler is None:
        yield from map(job, inputs)
        return
    with executor(workers, scheduler, threads) as (pool, width):
        submitted = (pool.submit(job, item) for item in inputs)
        running = deque(itertools.islice(submitted, 2 * width))
        while running:
            yield running.popleft().result()
            running.extend(itertools.islice(submitted, 1))


def _dask_client(address: str) -> "Client":
    try:
        from distributed import Client
    except ImportError:
        raise ValueError("a scheduler needs Dask: install this package's [dask] extra") from None
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValueError(f"cannot reach a Dask scheduler at {address}: {error}") from None
