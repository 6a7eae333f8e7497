"""Format 3 of agents and runs, in which a table of hands learns from the cards that fall."""

import json
import shutil
from pathlib import Path

import pytest

from blackjack_train import TableDQN, make_vec_env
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
