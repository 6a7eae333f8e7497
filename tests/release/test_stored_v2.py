"""What release 1.1 stored: format 2 of agents and runs, counters, and a benchmark."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from blackjack_agents import evaluate
from blackjack_train import TableDQN, make_vec_env
from blackjack_train.cli import main
from tests.release.test_stored import assert_resumes_with_the_saved_weights, contents

V2 = Path(__file__).parent.parent / "fixtures" / "v2"
RECORDED = json.loads((V2 / "results.json").read_text())


def win_rate(agent):
    return evaluate(agent, 2000, estimator="payout").win_rate.value


@pytest.mark.parametrize("name", ["finished", "exported", "invented"])
def test_a_run_or_a_counter_plays_as_it_did(name):
    assert win_rate(V2 / name) == pytest.approx(RECORDED[name])


def test_a_finished_benchmark_is_not_redone(tmp_path, monkeypatch, capsys):
    out = shutil.copytree(V2 / "benchmark", tmp_path / "benchmark")
    monkeypatch.chdir(out)
    monkeypatch.syspath_prepend(out)
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    before = contents(out)
    command = "benchmark stored_learner:train tiny.toml --tasks bet-v1 count-v1 --seeds 0 1"
    plan = "--steps 2048 --rounds 20000 --out . --json"
    assert main([*command.split(), *plan.split()]) == 0
    summaries = {"benchmark.csv", "scores.npz", ".summaries.json"}
    after = contents(out)
    assert all(after[path] == before[path] for path in before if Path(path).name not in summaries)
    shown = json.loads(capsys.readouterr().out)
    assert shown["reused"] == 8
    for row in shown["results"]:
        assert row["group"] == "reference"
        np.testing.assert_allclose(row["scores"], RECORDED["benchmark"][row["learner"]])


def test_a_stopped_run_goes_on_from_its_checkpoint(tmp_path):
    seen = []
    folder = shutil.copytree(V2 / "stopped", tmp_path / "run")
    assert_resumes_with_the_saved_weights(folder, seen.append)
    assert (seen[0], seen[-1]) == (2048, 4096)


def test_a_table_dqn_zip_plays_as_it_did():
    model = TableDQN.load(V2 / "table_dqn.zip")
    assert win_rate(model.agent()) == pytest.approx(RECORDED["table_dqn"])


def test_a_table_dqn_zip_learns_on_by_gradient_descent():
    keywords = TableDQN.load(V2 / "table_dqn.zip").env_keywords
    env = make_vec_env("CountingBlackjack-v1", 16, **keywords)
    model = TableDQN.load(V2 / "table_dqn.zip", env)
    before = model.policy.q_net.cells.detach().clone()
    assert 0 < (model.learn(64).policy.q_net.cells - before).abs().max() < 0.1
