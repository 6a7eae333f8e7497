"""The tasks' environments, and the counting of their steps."""

import copy
import dataclasses
import hashlib
import itertools
import pickle
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from blackjack_env import TASKS, Rules, Sight
from blackjack_env.tasks.step_meter import StepMeter
from tests.helpers import BET_V1, FULL_V1, PLAY_V1


def legal_actions(envs, info):
    if isinstance(envs.single_action_space, gym.spaces.Box):
        return -np.ones((envs.num_envs, 1))
    return info["action_mask"].argmax(axis=1)


def take(envs, steps):
    _, info = envs.reset(seed=0)
    rewards = []
    for _ in range(steps):
        _, reward, *_, info = envs.step(legal_actions(envs, info))
        rewards.append(reward)
    return np.array(rewards)


def meter(budget=10**6, limit=10**7):
    return StepMeter(budget, limit, lambda env, game: None)


@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
def test_every_step_of_a_task_s_vector_is_a_decision(task):
    with (counter := meter()).on():
        rewards = take(task.make_vec(7), 60)
    assert (counter.totals.steps, counter.totals.reward) == (420, pytest.approx(rewards.sum()))
    assert task.make().unwrapped.settings in task.trained_at


def test_nobody_can_change_a_task():
    task = TASKS["transfer-v1"]
    task.keywords["observation"] = "basic"
    task.keywords["rules"][0]["decks"] = 8
    assert task.keywords == pickle.loads(pickle.dumps(task)).keywords
    assert (task.keywords["observation"], task.trained_at[0].rules.decks) == ("composition", 6)
    with pytest.raises(TypeError):
        TASKS["bet-v1"] = task


def test_a_rung_and_its_twin_differ_only_in_what_is_shown():
    rungs = [task for task in TASKS.values() if task.twin]
    assert sorted(rung.trained_at[0].rules.decks for rung in rungs) == [1, 2, 6]
    for rung in rungs:
        twin = TASKS[rung.twin]
        assert twin.trained_at[0] == rung.trained_at[0].changed(observation="composition")
        assert (twin.steps, twin.floor, twin.ceiling) == (rung.steps, rung.floor, rung.ceiling)
        assert rung.floor < rung.no_memory.win < rung.ceiling


def test_the_held_out_rules_are_new_combinations_of_old_values():
    task = TASKS["transfer-v1"]
    trained, scored = ({one.rules for one in games} for games in (task.trained_at, task.scored_at))
    assert (len(trained), len(scored), trained & scored) == (32, 8, set())
    for rule in dataclasses.fields(Rules):
        assert {getattr(one, rule.name) for one in scored} == {
            getattr(one, rule.name) for one in trained
        }


def test_resets_are_free_in_any_environment():
    with (counter := meter()).on():
        take(gym.make_vec(BET_V1, 5), 20)  # every other step is a reset
        assert counter.totals[:3] == (50, 50, 50)
        take(gym.make_vec(BET_V1, 2, vectorization_mode="sync"), 20)
        assert counter.totals.steps == 70
        take(gym.make_vec(BET_V1, 1, episode="shoe", max_episode_steps=4), 10)
        assert counter.totals.steps == 78
        env = gym.make(FULL_V1)
        env.reset(seed=0)
        copy.deepcopy(env).step(7)
        assert counter.totals.steps == 79
    env.step(7)
    assert counter.uncounted is None


def test_the_meter_keeps_a_curve_and_stops_a_run_at_its_limit():
    with (counter := meter(1000, 1050)).on(), pytest.raises(ValueError, match="took 1,060 steps"):
        take(TASKS["bet-v1"].make_vec(10), 200)
    assert [point.steps for point in counter.curve] == [*range(100, 1001, 100), 1060]


GAMES = [{"decks": 1}, {"decks": 2, "hit_soft_17": True}, {"decks": 8}]
SAMPLED = {
    "rules": GAMES,
    "sample_rules": True,
    "observe_rules": True,
    "observation": "composition",
}


def test_each_episode_draws_its_rules_shows_them_and_is_dealt_by_them():
    envs = gym.make_vec(PLAY_V1, 100, autoreset_mode="SameStep", penetration=0, **SAMPLED)
    observations, info = envs.reset(seed=0)
    drawn = Counter()
    for _ in range(30):
        sight = Sight(observations)
        decks = np.rint(8 * sight.rules[:, 0])
        assert decks.tolist() == [envs.tables.settings_at(at).rules.decks for at in range(100)]
        assert envs.tables.unseen.sum(axis=1) == pytest.approx(52 * decks * (1 - sight.depth))
        observations, _, ended, _, info = envs.step(legal_actions(envs, info))
        drawn.update(decks[ended].tolist())
    assert all(abs(times / drawn.total() - 1 / 3) < 0.035 for times in drawn.values())


def test_sampled_rules_last_a_shoe_and_follow_the_seed():
    env = gym.make(BET_V1, **SAMPLED)

    def games(seed):
        seen, _ = env.reset(seed=seed)
        for _ in range(400):
            yield env.unwrapped.rules.decks, Sight(seen[None]).depth[0]
            env.step([-1])
            seen, _ = env.reset()

    met = list(games(1))
    assert met == list(games(1)) != list(games(2))
    changes = [depth for (before, _), (decks, depth) in itertools.pairwise(met) if before != decks]
    assert set(changes) == {0}
    check_env(env.unwrapped, skip_render_check=True)
    env.reset()
    assert np.array_equal(pickle.loads(pickle.dumps(env)).step([1])[0], env.step([1])[0])
    with pytest.raises(ValueError, match="draws from a list"):
        gym.make(BET_V1, sample_rules=True)


PINNED = {
    "play-v1": "741d3a94",
    "bet-v1": "088a3312",
    "count-v1": "d6b004d2",
    "composition-v1": "818ef21c",
    "memory-v1": "d65354ef",
    "bankroll-v1": "d372ad9d",
    "memory-1deck-v1": "7bbec342",
    "memory-2decks-v1": "62be8543",
    "memory-1deck-shown-v1": "918a78e2",
    "memory-2decks-shown-v1": "e6a657d7",
    "memory-shown-v1": "6f4cc905",
    "transfer-v1": "f6dbed54",
    "survival-v1": "d4a6f1ba",
    "survival-v2": "2fb9ed52",
    "noise-full-v1": "a82b9f85",
    "noise-half-v1": "36f97849",
    "noise-none-v1": "7dffd7b4",
    "side-bet-v1": "cec9bcb4",
}
FLOORS_WHEN_PINNED = {
    **dict.fromkeys(["count-v1", "composition-v1"], -0.05682),
    **dict.fromkeys(["memory-1deck-v1", "memory-1deck-shown-v1"], 0.00033),
    "survival-v1": 0.445,
}
"""A floor is part of how a task is scored, and no part of what it deals, shows or pays."""


@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
def test_a_task_never_changes(task):
    floor = FLOORS_WHEN_PINNED.get(task.name, task.floor)
    what = task.id, task.steps, floor, task.ceiling, [one.rules for one in task.scored_at]
    envs = task.make_vec(16)
    played = take(envs, 50).tobytes() + envs.tables.observations.round(4).tobytes()
    assert hashlib.sha256(repr(what).encode() + played).hexdigest()[:8] == PINNED[task.name]


def test_a_task_s_environments_take_gymnasium_s_modes():
    task = TASKS["bet-v1"]
    envs = gym.wrappers.vector.RecordEpisodeStatistics(
        gym.wrappers.vector.NormalizeObservation(task.make_vec(4, autoreset_mode="NextStep"))
    )
    envs.reset(seed=0)
    infos = [envs.step(np.zeros(4))[4] for _ in range(6)]
    assert [info["episode"]["l"].tolist() for info in infos if "episode" in info] == [[1] * 4] * 3
    for env in (task.make(render_mode="ansi"), task.make_vec(1, render_mode="ansi")):
        env.reset(seed=0)
        assert "Dealer" in str(env.render())
