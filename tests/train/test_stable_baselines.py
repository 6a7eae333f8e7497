"""Stock stable-baselines3 on the environments, and its models in the evaluator."""

import warnings

import gymnasium as gym
import numpy as np
import pytest
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.vec_env import VecMonitor

from blackjack_agents import evaluate, load
from blackjack_train import MaskedDQN, make_vec_env
from tests.helpers import BET, BET_V1, FULL, FULL_V1, IDS, IDS_V1, PLAY, PLAY_V1


@pytest.mark.parametrize("env_id", IDS + IDS_V1)
def test_check_env_has_nothing_to_say(env_id):
    env = gym.make(env_id)
    with warnings.catch_warnings(action="error"):
        check_env(env)


@pytest.mark.long
@pytest.mark.parametrize(
    ("algorithm", "env_id", "keywords"),
    [
        (PPO, FULL, {}),
        (PPO, BET, {}),
        (DQN, FULL, {}),
        (MaskablePPO, FULL, {}),
        (MaskablePPO, PLAY, {"observation": "composition"}),
        (MaskedDQN, PLAY, {}),
        (MaskedDQN, PLAY_V1, {"observation": "composition"}),
        (RecurrentPPO, BET_V1, {"observation": "cards"}),
        (RecurrentPPO, BET, {"observation": "cards", "episode": "shoe"}),
    ],
)
def test_models_train_with_no_adapter_and_are_measured(algorithm, env_id, keywords, tmp_path):
    policy = "MlpLstmPolicy" if algorithm is RecurrentPPO else "MlpPolicy"
    short = {} if issubclass(algorithm, DQN) else {"n_steps": 128, "n_epochs": 1}
    model = algorithm(policy, gym.make(env_id, **keywords), seed=0, **short).learn(128)
    result = evaluate(model, 300)
    assert result.settings.observation == keywords.get("observation", "count")
    assert (result.illegal_actions == 0) == (
        algorithm in (MaskablePPO, MaskedDQN) or "Bet" in env_id
    )

    model.save(tmp_path / "model.zip")
    with pytest.raises(ValueError, match="--trust"):
        load(tmp_path / "model.zip")
    assert evaluate(tmp_path / "model.zip", 300, trust=True).win_rate == result.win_rate


@pytest.mark.parametrize("env_id", [FULL, FULL_V1])
def test_the_vec_env_matches_the_vector_environment(env_id):
    trip = {"episode": "trip", "bankroll": 10, "max_rounds": 3}
    ours = VecMonitor(make_vec_env(env_id, 6, seed=3, **trip))
    theirs = gym.make_vec(env_id, 6, autoreset_mode="SameStep", **trip)
    observations = ours.reset()
    assert np.array_equal(observations, theirs.reset(seed=3)[0])
    theirs.action_space.seed(0)
    for _ in range(60):
        actions, before, kept = theirs.action_space.sample(), observations, observations.copy()
        observations, rewards, dones, infos = ours.step(actions)
        expected, their_rewards, ended, cut_short, info = theirs.step(actions)
        np.testing.assert_equal(
            (observations, rewards, dones, before),
            (expected, their_rewards, ended | cut_short, kept),
        )
        assert np.array_equal(ours.env_method("action_masks"), info["action_mask"])
        for place in np.flatnonzero(info["_payout"] & ~dones):
            assert infos[place]["payout"] == info["payout"][place]
        for place in np.flatnonzero(dones):
            assert infos[place]["payout"] == info["final_info"]["payout"][place]
            assert np.array_equal(infos[place]["terminal_observation"], info["final_obs"][place])
            assert infos[place]["TimeLimit.truncated"] == cut_short[place]


def test_v1_s_vec_env_gives_each_table_the_single_environment_s_info():
    tables = make_vec_env(FULL_V1, 3, seed=2, episode="shoe")
    single = gym.make(FULL_V1, episode="shoe")
    tables.reset()
    single.reset(seed=2)
    for action in (7, 1, 0, 9, 3, 0, 8, 0):
        infos = tables.step(np.full(3, action))[3]
        np.testing.assert_equal(infos[0], single.step(action)[4])
        assert infos[1] is not infos[2]
