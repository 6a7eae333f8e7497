"""Format 4 of agents and runs."""

import json
import shutil
from pathlib import Path

import pytest

from blackjack_train import resume
from tests.release.test_stored import assert_resumes_with_the_saved_weights, win_rate

V4 = Path(__file__).parent.parent / "fixtures" / "v4"
RECORDED = json.loads((V4 / "results.json").read_text())


def test_a_finished_run_and_its_zips_play_as_they_did():
    run = V4 / "finished"
    by_zips = win_rate(run / "bettor.zip", player=run / "player.zip", trust=True)
    assert [win_rate(run), by_zips] == pytest.approx([RECORDED["finished"]] * 2)


def test_a_run_that_stopped_in_its_warm_up_goes_on(tmp_path):
    folder, seen = shutil.copytree(V4 / "stopped", tmp_path / "run"), []
    assert_resumes_with_the_saved_weights(folder, seen.append, "player_warm_up")
    assert (seen[0], seen[-1]) == (1024, 8192)
    assert resume(folder).env_version == 1
