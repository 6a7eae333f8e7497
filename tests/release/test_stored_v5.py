"""Format 5 of agents and runs."""

import json
import shutil
from pathlib import Path

import pytest

from blackjack_agents import evaluate, score_on_task
from blackjack_train import TableDQN
from tests.release.test_stored import assert_resumes_with_the_saved_weights, win_rate
from tests.release.test_stored_v3 import reused_job

V5 = Path(__file__).parent.parent / "fixtures" / "v5"
RECORDED = json.loads((V5 / "results.json").read_text())


def test_a_finished_run_and_its_zip_play_as_they_did():
    by_zip = win_rate(TableDQN.load(V5 / "finished" / "player.zip").agent())
    assert [win_rate(V5 / "finished"), by_zip] == pytest.approx([RECORDED["finished"]] * 2)


@pytest.mark.filterwarnings("error:.*fresh")
@pytest.mark.parametrize("name", ["stopped", "stopped-side-bet"])
def test_a_stopped_run_goes_on_from_its_checkpoint(name, tmp_path):
    folder, seen = shutil.copytree(V5 / name, tmp_path / "run"), []
    assert_resumes_with_the_saved_weights(folder, seen.append)
    assert (seen[0], seen[-1]) == (2048, 4096)


@pytest.mark.parametrize("name", ["side_bet.npz", "side_bet_counter"])
def test_an_agent_and_a_counter_make_their_side_bets_as_they_did(name):
    result = evaluate(V5 / name, 2000, estimator="payout")
    assert [result.win_rate.value, result.side_win_rate.value] == pytest.approx(RECORDED[name])


@pytest.mark.parametrize("name", ["free_bet.npz", "spanish_21.npz", "spanish_21_counter"])
def test_those_of_free_bet_and_spanish_21_play_as_they_did(name):
    assert win_rate(V5 / name) == pytest.approx(RECORDED[name])


def test_a_benchmark_s_job_is_kept_and_its_zip_scores_as_it_did(tmp_path, monkeypatch):
    job = reused_job(V5, tmp_path, monkeypatch)
    kept = json.loads((job / "result.json").read_text())
    again = score_on_task(job / "policy.zip", "bet-v1", 2000, kept["scoring_seed"], trust=True)
    assert again.win.value == pytest.approx(kept["win"])
