"""Running jobs in this process, in threads, in other processes or on a Dask cluster."""

import contextlib
import functools
import io
import itertools
import multiprocessing
import os
import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import (
    BrokenExecutor,
    CancelledError,
    ThreadPoolExecutor,
    as_completed,
    wait,
)
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

if TYPE_CHECKING:
    from distributed import Client

Outcome = TypeVar("Outcome")

CONNECT_SECONDS = 10
"""How long to wait for a Dask scheduler, and then for its first worker."""
PARENT_CHECK_SECONDS = 0.5
"""How often a job's process is checked on, to end it if its parent has gone or has stopped."""
EXIT_SECONDS = 10
"""How long a job's process may take to exit after the job has finished."""
_DASK_S_CONNECTIONS = "distributed.comm", "distributed.core", "distributed.protocol"
JOBS_PER_WORKER = 2
"""The jobs submitted at a time for each worker, so that its next is waiting when one ends."""


class Pool(NamedTuple):
    """Somewhere to run jobs."""

    submit: Callable[..., Any]
    """Starts a function on its arguments, and returns a future whose `result()` waits for it."""
    as_completed: Callable[[Iterable[Any]], Iterable[Any]]
    """Gives this pool's futures in the order in which they finish."""
    capacity: int
    """How many jobs run at once."""


@contextlib.contextmanager
def open_pool(workers: int, scheduler: str | None, threads: bool) -> Iterator[Pool]:
    """The Dask cluster at `scheduler` if that is given, or else `workers` threads or processes.

    Threads suit jobs that release the GIL.
    """
    if scheduler is not None:
        with _dask_client(scheduler) as client:
            try:
                yield _cluster_pool(client)
            except Exception as error:
                if client.status == "running" and not is_cluster_failure(error):
                    raise
                raise ValueError(
                    f"the cluster at {scheduler} closed, or lost the job; try again"
                ) from None
    elif threads:
        pool = ThreadPoolExecutor(workers)
        try:
            yield Pool(pool.submit, as_completed, workers)
        finally:
            pool.shutdown(cancel_futures=True)
    else:
        with _processes(workers) as processes:
            yield Pool(processes.submit, as_completed, workers)


@contextlib.contextmanager
def _processes(workers: int) -> Iterator[Any]:
    """An executor whose processes are killed at the end, if they are still there."""
    import loky  # unlike multiprocessing, it takes lambdas and needs no __main__ guard

    processes = loky.ProcessPoolExecutor(
        workers, initializer=_exit_with_parent, initargs=(os.getpid(),)
    )
    try:
        yield processes
    except BrokenExecutor:
        raise ValueError("a worker crashed, or was killed for memory; try fewer workers") from None
    finally:
        processes.shutdown(kill_workers=True)


@contextlib.contextmanager
def open_isolating_pool(workers: int, scheduler: str | None) -> Iterator[Pool]:
    """A pool that gives each job a new process, here or on one of a cluster's workers.

    So no job starts with what another left in memory, and one that crashes takes no other with it.
    Its `submit` takes a job, and perhaps a file for what the job prints.
    """
    stopped = threading.Event()
    is_stopped = stopped.is_set if scheduler is None else None  # an event cannot be sent away
    with open_pool(workers, scheduler, threads=True) as pool:
        try:
            yield pool._replace(
                submit=functools.partial(
                    pool.submit, functools.partial(_in_a_new_process, is_stopped)
                )
            )
        finally:
            stopped.set()


def _in_a_new_process(
    is_stopped: Callable[[], bool] | None, job: Callable[[], Outcome], output: Path | None = None
) -> Any:
    multiprocessing.current_process().daemon = False  # or a Dask worker could start no process
    with _processes(1) as pool:
        process_id = pool.submit(os.getpid).result()
        future = pool.submit(_run_as_a_program, job, output)
        while not wait([future], PARENT_CHECK_SECONDS).done:
            if is_stopped and is_stopped():
                raise CancelledError
            # loky misses a death while a process that the job forked still holds its pipes.
            if process_id not in {child.pid for child in multiprocessing.active_children()}:
                raise BrokenExecutor
        _let_it_end(pool, process_id)
        return future.result()


def _let_it_end(pool: Any, process_id: int) -> None:
    """As a program does: its files close, and its exit handlers run. If it lingers, kill it."""

    def kill() -> None:
        for child in multiprocessing.active_children():
            if child.pid == process_id:
                child.terminate()

    killing = threading.Timer(EXIT_SECONDS, kill)
    killing.start()
    try:
        pool.shutdown()
    finally:
        killing.cancel()


def _run_as_a_program(job: Callable[[], Outcome], output: Path | None) -> Outcome:
    """Let the job start processes in the usual way. Any torch that it imports has one thread."""
    os.environ["OMP_NUM_THREADS"] = "1"
    if output:
        output.parent.mkdir(parents=True, exist_ok=True)
        with output.open("wb") as file:
            for stream in (sys.stdout, sys.stderr):
                cast(io.TextIOWrapper, stream).reconfigure(line_buffering=True)
                os.dup2(file.fileno(), stream.fileno())
    multiprocessing.set_start_method(None, force=True)  # loky's own is unknown to its children
    return job()


def is_cluster_failure(error: BaseException) -> bool:
    """Whether the error comes from the cluster or its connection, and not from the job itself."""
    raised_by_dask = type(error).__module__.startswith("distributed")
    if isinstance(error, ConnectionError):  # a job's own comes by way of none of these modules
        frames = traceback.walk_tb(error.__traceback__)
        modules = (frame.f_globals.get("__name__", "") for frame, _ in frames)
        raised_by_dask = any(module.startswith(_DASK_S_CONNECTIONS) for module in modules)
    return raised_by_dask or isinstance(error, CancelledError)


def _exit_with_parent(parent: int) -> None:
    """Make this worker process exit once its parent has gone, even if the parent was killed."""
    import psutil

    def watch() -> None:
        with contextlib.suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(PARENT_CHECK_SECONDS)
        os._exit(1)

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
    with open_pool(workers, scheduler, threads) as pool:
        submitted = (pool.submit(job, item) for item in inputs)
        running = deque(itertools.islice(submitted, JOBS_PER_WORKER * pool.capacity))
        while running:
            yield running.popleft().result()
            running.extend(itertools.islice(submitted, 1))


def _cluster_pool(client: "Client") -> Pool:
    """A pool of Dask's own futures, which raise an error if a result cannot be fetched.

    Those of `client.get_executor()` never finish then, so a cluster that closed would hang them.
    """
    import distributed

    return Pool(
        submit=functools.partial(client.submit, pure=False),
        as_completed=functools.partial(distributed.as_completed, loop=client.loop),
        capacity=max(sum(client.nthreads().values()), 1),
    )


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
