"""Format 3 of agents and runs, and format 2 of counters and of a benchmark's jobs."""

import gzip
import json
import shutil
import sys
import zipfile
from pathlib import Path

import gymnasium as gym
import pytest
import torch

from blackjack_agents import as_person, compare, load, score_on_task
from blackjack_env.support.seeds import Purpose, derive_seed
from blackjack_train import TableDQN, make_vec_env, resume
from blackjack_train.experiments.benchmark import benchmark
from blackjack_train.experiments.standings import read_runs
from tests.helpers import FULL_V1
from tests.release.test_stored import WatchesOn, assert_resumes_with_the_saved_weights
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


def reused_job(fixtures, tmp_path, monkeypatch):
    out = shutil.copytree(fixtures / "benchmark", tmp_path / "benchmark")
    monkeypatch.setattr("blackjack_train.experiments.benchmark.first_change", lambda _: None)
    found = benchmark(["PPO"], ["bet-v1"], [0], out, steps=2048, rounds=2000)
    assert (found.reused, found.standings[0].runs) == (1, read_runs(out))
    [folder] = found.folders.values()
    return folder


def test_a_finished_benchmark_is_not_redone_while_what_it_ran_is_the_same(tmp_path, monkeypatch):
    folder = reused_job(V3, tmp_path, monkeypatch)
    seed = derive_seed(0, Purpose.TASK_SCORE)
    win = score_on_task(folder / "policy.pkl", "bet-v1", 2000, seed, trust=True).win
    assert win.value == pytest.approx(read_runs(folder.parent)[0].win)


def unpacked(name, folder):
    (path := folder / "policy.pkl").write_bytes(gzip.decompress((V3 / name).read_bytes()))
    return path


def test_a_pickled_q_table_bets_as_it_did(tmp_path):
    win = score_on_task(unpacked("q_table.pkl.gz", tmp_path), "survival-v1", 2000, trust=True).win
    assert win.value == pytest.approx(RECORDED["q_table"])


def test_a_pickled_network_agent_plays_as_it_did(tmp_path):
    agent = load(unpacked("networks.pkl.gz", tmp_path), trust=True)
    assert win_rate(agent) == pytest.approx(win_rate(V3.parent / "v1" / "finished"))


@pytest.mark.parametrize("kind", RECORDED["policies"])
def test_a_pickled_agent_of_any_kind_plays_as_it_did(kind, tmp_path):
    if kind in ("subclass", "team", "function", "wrappers", "tuples") and sys.version_info >= (
        3,
        12,
    ):
        pytest.skip("it holds the user's own code, as Python 3.11's bytecode")
    with zipfile.ZipFile(V3 / "policies.zip") as policies:
        path = policies.extract(f"{kind}.pkl", tmp_path)
    with pytest.raises(ValueError, match="--trust"):
        load(path)
    agent, expected = load(path, trust=True), RECORDED["policies"][kind]
    if kind == "person":  # whose slips are now drawn in another order
        expected = win_rate(as_person("hilo", misplay=0.05, max_jump=2))
    assert win_rate(WatchesOn(agent) if kind == "ramp" else agent) == pytest.approx(expected)


@pytest.mark.parametrize("run", [V3 / "stopped-shaped", V3.parent / "v2" / "stopped"])
def test_a_stopped_run_of_gradient_descent_finishes_no_worse_than_it_stood(run, tmp_path):
    folder, steps = shutil.copytree(run, tmp_path / "run"), []
    plan = json.loads((folder / "run.json").read_text())
    stored = torch.load(folder / "checkpoints" / "player.pt")
    table, stage = {"observation": plan["recipe"]["observation"]}, plan["recipe"]["player"]
    model = TableDQN(
        "TablePolicy", gym.make(FULL_V1, **table), slope=stage["slope"], curved=stage["curved"]
    )
    model.policy.load_state_dict(stored["policy"])

    with pytest.warns(UserWarning, match="goes on from those weights on payouts"):
        finished = resume(folder, progress=lambda done, _: steps.append(done))
    assert (steps[0], steps[-1]) == (stored["steps"], stage["steps"])
    gain = compare([model.agent(), finished], 2_000_000).difference(1).score
    assert gain.value > -2 * gain.se
