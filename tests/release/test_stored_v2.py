"""Format 2 of agents and runs, which holds a table of hands."""

import json
import shutil
from pathlib import Path

import pytest

from blackjack_agents import evaluate
from blackjack_train import TableDQN, resume

V2 = Path(__file__).parent.parent / "fixtures" / "v2"
RECORDED = json.loads((V2 / "results.json").read_text())


def win_rate(agent):
    return evaluate(agent, 2000, estimator="payout").win_rate.value


def test_a_finished_run_plays_as_it_did():
    assert win_rate(V2 / "finished") == pytest.approx(RECORDED["finished"])


def test_a_stopped_run_goes_on_from_its_checkpoint(tmp_path):
    seen = []
    folder = shutil.copytree(V2 / "stopped", tmp_path / "run")
    agent = resume(folder, progress=lambda steps, total: seen.append(steps))
    assert (seen[0], seen[-1]) == (2048, 4096)
    assert evaluate(agent, 1000).illegal_actions == 0


def test_a_table_dqn_zip_plays_as_it_did():
    model = TableDQN.load(V2 / "table_dqn.zip")
    assert win_rate(model.agent()) == pytest.approx(RECORDED["table_dqn"])
