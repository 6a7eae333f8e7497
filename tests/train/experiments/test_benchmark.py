import json

import gymnasium as gym
import numpy as np
import pytest

from blackjack_agents import load, round_value, score_on_task
from blackjack_env import TASKS
from blackjack_train.cli import main
from blackjack_train.experiments.standings import interquartile_mean


@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
def test_the_landmarks_are_where_the_task_says(task):
    env = gym.make(task.id, **task.keywords)
    assert (env.version.number, env.settings.reward) == (1, "payout")
    assert task.floor <= task.basic.win <= task.ceiling
    for mark in {task.lowest, task.basic, task.highest}:
        rounds = 5000 if mark.agent == "optimal" else 300_000 if mark.win > 0 else 100_000
        win, score, illegal = score_on_task(mark.agent, task, rounds)
        assert abs(win.value - mark.win) < 3.5 * np.hypot(win.se, mark.se), mark
        assert win.se < 0.12 * (task.ceiling - task.floor)
        assert (score.value, illegal) == (task.score(win.value), 0)
    random = score_on_task("random", task, 200_000)
    assert random.win.value < task.floor
    assert (random.score.value, task.score(task.floor), task.score(task.ceiling)) == (0, 0, 1)


def test_the_exact_ceiling_is_the_solver_s():
    assert [name for name, task in TASKS.items() if task.exact] == ["play-v1"]
    assert TASKS["play-v1"].ceiling == pytest.approx(round_value(insure=True), abs=1e-6)


def test_trips_score_as_a_plain_loop_does_with_or_without_wrappers():
    def all_in(observation, mask):
        return [1.0]

    task = TASKS["bankroll-v1"]
    all_in.env_keywords = task.keywords
    trips = gym.make_vec(task.id, 3000, **task.keywords)
    trips.reset(seed=0)
    wins, going = np.zeros(3000), np.ones(3000, bool)
    while going.any():
        _, rewards, ruined, done, _ = trips.step(np.ones(3000))
        wins += rewards * going / 1000
        going &= ~(ruined | done)
    plain, wrapped = (
        score_on_task(all_in, task, 60_000, env_id=task.id, wrap=wrap)
        for wrap in (None, gym.Wrapper)
    )
    assert plain.win.value == pytest.approx(wrapped.win.value)
    assert abs(plain.win.value - wins.mean()) < 3.5 * np.hypot(plain.win.se, wins.std() / 3000**0.5)


def test_the_interquartile_mean_drops_a_quarter_at_each_end():
    assert interquartile_mean(np.array([[9, 1, 2, 3], [4, -5, 0, 7]])) == 2.5


def by_the_book(task, seed):
    return (
        None
        if "Bet" in task.id
        else load(["basic", "dealer", "basic"][seed], **task.keywords | {"observation": "count"})
    )


@pytest.mark.usefixtures("jobs_in_threads")
def test_the_command_trains_keeps_and_reports(tmp_path, capsys):
    command = f"benchmark {__name__}:by_the_book PPO dqn-count --tasks play-v1,bet-v1 --steps 500"
    command += f" --rounds 5000 --workers 1 --out {tmp_path} --json"
    assert main(command.split()) == 0
    mine, ppo, recipe = results = json.loads(capsys.readouterr().out)["results"]
    matrices = dict(np.load(tmp_path / "scores.npz"))
    assert [matrix.shape for matrix in matrices.values()] == [(3, 1), (3, 2), (3, 2)]
    assert matrices["PPO"].tolist() == ppo["scores"]
    assert list(recipe["tasks"]) == ["play-v1", "bet-v1"]
    assert mine["iqm"] == pytest.approx(2 / 3, abs=0.05)
    assert mine["interval"] == pytest.approx([0, 1], abs=0.07)

    written = {path: path.stat().st_mtime_ns for path in tmp_path.glob("*/result.json")}
    assert main(command.split()) == 0
    assert json.loads(capsys.readouterr().out)["results"] == results
    assert written == {path: path.stat().st_mtime_ns for path in tmp_path.glob("*/result.json")}
    assert main(["benchmark", "PP0", "--out", str(tmp_path)]) == 2
