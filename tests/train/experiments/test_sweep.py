import subprocess
import sys
import threading
import time

import pytest
from distributed import Client, LocalCluster

from blackjack_agents import evaluate
from blackjack_train import sweep
from blackjack_train.experiments.sweep import AcrossSeeds
from tests.train.training.test_training import TINY


def small_sweep(out, **keywords):
    return sweep(
        {"=tiny": TINY}, {"six": None, "one": {"decks": 1}}, [0, 1], out, rounds=5000, **keywords
    )


def test_intervals_across_seeds():
    assert AcrossSeeds.of([1, 2, 3]).interval == pytest.approx((-0.484, 4.484), abs=0.001)
    assert AcrossSeeds.of([1]) == (1, None, (None, None))


@pytest.mark.long
def test_a_cluster_gives_the_local_result_and_survives_losing_a_worker(tmp_path):
    local = small_sweep(tmp_path / "local", workers=2)
    assert local[0].score.se > 0
    assert (
        (tmp_path / "local" / "sweep.csv").read_text().splitlines()[1].startswith("'=tiny,six,2,")
    )
    assert (
        small_sweep(tmp_path / "local", progress=lambda *_: pytest.fail("a job was redone"))
        == local
    )

    loopback = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with LocalCluster(n_workers=0, **loopback) as cluster, Client(cluster) as client:
        address = cluster.scheduler_address
        command = [
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            address,
            "--host",
            "127.0.0.1",
            "--nthreads",
            "1",
            "--no-nanny",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
        ]
        workers = [
            subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) for _ in range(2)
        ]

        def kill_a_busy_worker():
            deadline = time.monotonic() + 60
            while not all(client.processing().values()) and time.monotonic() < deadline:
                time.sleep(0.1)
            workers[0].kill()

        try:
            client.wait_for_workers(2, timeout=60)
            killer = threading.Thread(target=kill_a_busy_worker)
            killer.start()
            remote = small_sweep(tmp_path / "remote", scheduler=address)
            killer.join()
            assert len(client.nthreads()) == 1
            assert (
                evaluate("hilo", 300_000, scheduler=address).score
                == evaluate("hilo", 300_000).score
            )
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert [row[:-1] for row in remote] == [row[:-1] for row in local]
