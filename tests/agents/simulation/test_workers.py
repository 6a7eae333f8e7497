"""Jobs are kept apart, and a cluster that fails gives an error and never an endless wait."""

import functools
import multiprocessing
import os
import subprocess
import sys
import time

import pytest
from distributed import LocalCluster

from blackjack_agents import evaluate
from blackjack_agents.simulation import workers
from blackjack_train.experiments.jobs import run_jobs


@pytest.fixture
def cluster(monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 2)
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp://"}
    with LocalCluster(n_workers=0, processes=False, **loopback) as cluster:
        yield cluster


def test_a_cluster_that_is_empty_or_closes_is_reported(cluster):
    with pytest.raises(ValueError, match="has no workers"):
        evaluate("basic", 10, scheduler=cluster.scheduler_address)
    cluster.scale(1)
    with pytest.raises(ValueError, match=r"cluster at .* closed"):
        evaluate(
            "basic",
            10**10,
            scheduler=cluster.scheduler_address,
            progress=lambda *_: cluster.close(),
        )


def lose_the_connection():
    raise ConnectionResetError


class LostOnTheWay:
    """A result that is finished on its worker, and fails as it is fetched."""

    def __init__(self, *inputs):
        pass

    def __reduce__(self):
        return lose_the_connection, ()


@pytest.mark.usefixtures("jobs_in_threads")
def test_a_finished_job_whose_result_is_lost_is_reported(cluster, tmp_path):
    cluster.scale(1)
    address = cluster.scheduler_address
    with pytest.raises(ValueError, match="lost the job"):
        list(workers.ordered_map(LostOnTheWay, [0], 1, address, threads=False))
    with pytest.raises(ValueError, match="lost the job"):
        run_jobs({tmp_path: LostOnTheWay}, 1, address, None)


@pytest.mark.parametrize("on_a_cluster", [False, pytest.param(True, marks=pytest.mark.long)])
def test_each_job_has_a_process_of_its_own_and_a_crash_fails_no_other(on_a_cluster, request):
    address = None
    if on_a_cluster:  # whose worker is a daemon process, as it usually is
        loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
        cluster = LocalCluster(n_workers=1, threads_per_worker=1, **loopback)
        request.addfinalizer(cluster.close)
        address = cluster.scheduler_address
    with workers.open_isolating_pool(1, address) as pool:
        first, crash, last = map(
            pool.submit, (os.getpid, functools.partial(os._exit, 1), os.getpid)
        )
        assert len({os.getpid(), first.result(), last.result()}) == 3
        with pytest.raises(ValueError, match="crashed"):
            crash.result()


def test_leaving_a_pool_ends_the_job_that_is_running():
    with workers.open_isolating_pool(1, None) as pool:
        endless = pool.submit(functools.partial(time.sleep, 10**6))
        while not endless.running():
            time.sleep(0.01)
    assert endless.done()


def test_a_job_may_start_processes_and_leave_a_file_unflushed(tmp_path):
    def job():
        sys.log = (tmp_path / "log").open("w")
        sys.log.write("kept")
        child = multiprocessing.get_context("spawn").Process(target=int)
        child.start()
        child.join()
        return child.exitcode

    with workers.open_isolating_pool(1, None) as pool:
        assert pool.submit(job).result() == 0
    assert (tmp_path / "log").read_text() == "kept"


def test_a_crash_is_noticed_while_a_fork_of_the_job_lives_on(tmp_path):
    def job():
        if os.fork() == 0:
            while not (tmp_path / "done").exists():
                time.sleep(0.1)
        os._exit(1)

    try:
        with workers.open_isolating_pool(1, None) as pool, pytest.raises(ValueError, match="crash"):
            pool.submit(job).result(timeout=60)
    finally:
        (tmp_path / "done").touch()


def test_a_policy_s_own_connection_error_is_not_the_cluster_s(cluster):
    def asks_a_server(observation, mask):
        raise ConnectionError("my model's server is down")

    cluster.scale(1)
    with pytest.raises(ConnectionError, match="my model's server"):
        evaluate(asks_a_server, 10, scheduler=cluster.scheduler_address)


def test_a_worker_ends_once_its_parent_is_killed():
    """This parent is no ancestor of the worker's, which is as much as Windows would tell it."""
    sleep = "import time; time.sleep(60)"
    with subprocess.Popen([sys.executable, "-c", sleep]) as parent:
        watch = f"from {workers.__name__} import _exit_with_parent as watch; watch({parent.pid})"
        line = [sys.executable, "-uc", f"{watch}; print(); {sleep}"]
        with subprocess.Popen(line, stdout=subprocess.PIPE) as worker:
            worker.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                worker.wait(1)
            parent.kill()
            assert worker.wait(20) == 1
