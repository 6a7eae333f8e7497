"""Format 3 of agents and runs, and format 2 of counters and of a benchmark's jobs."""

import gzip
import json
import pickle
import shutil
from pathlib import Path

import pytest

from blackjack_agents import load, score_on_task
from blackjack_env.support.seeds import Purpose, derive_seed
from blackjack_train import TableDQN, make_vec_env
from blackjack_train.experiments.benchmark import benchmark
from blackjack_train.experiments.fingerprint import Checker
from blackjack_train.experiments.standings import read_runs
from tests.release.test_stored import assert_resumes_with_the_saved_weights
from tests.release.test_stored_v2 import win_rate

V3 = Path(__file__).parent.parent / "fixtures" / "v3"
RECORDED = json.loads((V3 / "results.json").read_text())


def test_a_finished_run_plays_as_it_did():
    assert win_rate(V3 / "finished") == pytest.approx(RECORDED["finished"])


def test_a_stopped_run_goes_on_from_its_checkpoint(tmp_path):
    seen = []
    folder = shutil.copytree(V3 / "stopped", tmp_path / "run")
    assert_resumes_with_the_saved_weights(folder, seen.append)
    assert (seen[0], seen[-1]) == (2048, 4096)


def test_a_table_dqn_zip_plays_as_it_did_and_learns_on():
    model = TableDQN.load(V3 / "table_dqn.zip")
    assert win_rate(model.agent()) == pytest.approx(RECORDED["table_dqn"])
    model.set_env(make_vec_env("CountingBlackjack-v1", 16, **model.env_keywords))
    assert win_rate(model.learn(4096).agent()) != pytest.approx(RECORDED["table_dqn"])


def test_a_counter_with_a_side_count_plays_as_it_did():
    assert len(load(V3 / "side_count").side_count.plays) == RECORDED["weighted indices"]
    assert win_rate(V3 / "side_count") == pytest.approx(RECORDED["side_count"])


def test_a_finished_benchmark_is_not_redone_while_what_it_ran_is_the_same(tmp_path, monkeypatch):
    out = shutil.copytree(V3 / "benchmark", tmp_path / "benchmark")
    monkeypatch.setattr(Checker, "first_change", lambda *_: None)
    found = benchmark(["PPO"], ["bet-v1"], [0], out, steps=2048, rounds=2000)
    assert (found.reused, found.standings[0].runs) == (1, read_runs(out))
    [folder] = found.folders.values()
    seed = derive_seed(0, Purpose.TASK_SCORE)
    policy = pickle.loads((folder / "policy.pkl").read_bytes())
    assert score_on_task(policy, "bet-v1", 2000, seed).win.value == pytest.approx(
        read_runs(out)[0].win
    )


def test_a_pickled_q_table_bets_as_it_did():
    policy = pickle.loads(gzip.decompress((V3 / "q_table.pkl.gz").read_bytes()))
    win = score_on_task(policy, "survival-v1", 2000).win
    assert win.value == pytest.approx(RECORDED["q_table"])


def test_a_pickled_network_agent_plays_as_it_did():
    agent = pickle.loads(gzip.decompress((V3 / "networks.pkl.gz").read_bytes()))
    assert win_rate(agent) == pytest.approx(win_rate(V3.parent / "v1" / "finished"))
