"""Running jobs in this process, in threads, in other processes or on a Dask cluster."""

import contextlib
import itertools
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from distributed import Client

Outcome = TypeVar("Outcome")

CONNECT_SECONDS = 10
"""How long to wait for a Dask scheduler, and then for its first worker."""
PARENT_CHECK_SECONDS = 0.5
"""How often a worker process checks that its parent is still running."""
JOBS_PER_WORKER = 2
"""The jobs submitted at a time for each worker, so that its next is waiting when one ends."""


@contextlib.contextmanager
def executor(workers: int, scheduler: str | None, threads: bool) -> Iterator[tuple[Executor, int]]:
    """An executor to run jobs on, and how many jobs it runs at once.

    It is the Dask cluster at `scheduler` if that is given, and otherwise a pool of `workers`
    threads or processes. Threads suit jobs that release the GIL.
    """
    if scheduler is not None:
        with _dask_client(scheduler) as client:
            try:
                cluster_threads = sum(client.nthreads().values())
                yield client.get_executor(pure=False), max(cluster_threads, 1)
            except Exception as error:
                if not is_cluster_failure(error):
                    raise
                raise ValueError(
                    f"the cluster at {scheduler} closed, or lost the job; try again"
                ) from None
    elif threads:
        pool = ThreadPoolExecutor(workers)
        try:
            yield pool, workers
        finally:
            pool.shutdown(cancel_futures=True)
    else:
        import loky  # unlike multiprocessing, it takes lambdas and needs no __main__ guard

        processes = loky.ProcessPoolExecutor(
            workers, initializer=_exit_with_parent, initargs=(os.getpid(),)
        )
        try:
            yield processes, workers
        except BrokenExecutor:
            raise ValueError("a worker was killed, perhaps for memory; try fewer workers") from None
        finally:
            processes.shutdown(kill_workers=True)


def is_cluster_failure(error: BaseException) -> bool:
    """Whether the error comes from the cluster or its connection, and not from the job itself."""
    raised_by_dask = type(error).__module__.startswith("distributed")
    return raised_by_dask or isinstance(error, CancelledError | ConnectionError)


def _exit_with_parent(parent: int) -> None:
    """Make this worker process exit once its parent has gone, even if the parent was killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(PARENT_CHECK_SECONDS)
        os._exit(1)

    if os.name == "posix":  # elsewhere, getppid() does not change when the parent dies
        threading.Thread(target=watch, daemon=True).start()


def ordered_map(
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
    with executor(workers, scheduler, threads) as (pool, capacity):
        submitted = (pool.submit(job, item) for item in inputs)
        running = deque(itertools.islice(submitted, JOBS_PER_WORKER * capacity))
        while running:
            yield running.popleft().result()
            running.extend(itertools.islice(submitted, 1))


def _dask_client(address: str) -> "Client":
    try:
        from distributed import Client
    except ImportError:
        raise ValueError("a scheduler needs Dask: install this package's [dask] extra") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValueError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    try:
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except TimeoutError:
        client.close()
        raise ValueError(
            f"the cluster at {address} has no workers; start some, and try again"
        ) from None
    return client
