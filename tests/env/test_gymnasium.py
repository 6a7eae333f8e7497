"""The contracts of Gymnasium's single and vector interfaces."""

import hashlib
import json
import os
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode

from blackjack_agents import load
from blackjack_env import DiscreteState, MaskInObservation
from tests.helpers import (
    BET,
    BET_ONE,
    BET_V1,
    FULL,
    FULL_V1,
    IDS,
    IDS_V1,
    PLAY,
    PLAY_V1,
    ROOT,
    python,
)

TRIP = {"episode": "trip", "bankroll": 15, "max_rounds": 6}


def rollout(env, seed, steps=400, render=False):
    """Any actions, legal or not."""
    random = np.random.default_rng(seed)
    history = [env.reset(seed=seed)[0].tolist()]
    for _ in range(steps):
        discrete = hasattr(env.action_space, "n")
        action = random.integers(env.action_space.n) if discrete else random.uniform(-1, 1, 1)
        observation, reward, ended, cut_short, _ = env.step(action)
        history.append([observation.tolist(), reward, ended, cut_short])
        if render:
            env.render()
        if ended or cut_short:
            history.append(env.reset()[0].tolist())
    return history


def fingerprint(env_id):
    """Of every kind of observation and both rewards."""
    kinds = zip(
        ("basic", "count", "composition", "cards"), ("payout", "luck-adjusted") * 2, strict=True
    )
    histories = [
        rollout(gym.make(env_id, observation=kind, reward=reward), 7) for kind, reward in kinds
    ]
    rounded = json.loads(
        json.dumps(histories), parse_float=lambda text: round(float(text), 4) + 0.0
    )
    return hashlib.sha256(json.dumps(rounded).encode()).hexdigest()[:16]


@pytest.mark.parametrize("env_id", IDS + IDS_V1)
@pytest.mark.parametrize(
    "keywords",
    [
        {},
        {"observation": "basic"},
        {"observation": "cards", "episode": "shoe"},
        {"observation": "composition", "reward": "luck-adjusted", **TRIP},
    ],
)
def test_check_env_has_nothing_to_say(env_id, keywords):
    with warnings.catch_warnings(action="error"):
        warnings.filterwarnings("ignore", ".*-v0 is out of date")
        check_env(gym.make(env_id, **keywords).unwrapped)


@pytest.mark.parametrize(
    ("env_id", "recorded"),
    [(FULL_V1, "f9772f04d7dc50e1"), (PLAY_V1, "adc79e0b701299cf"), (BET_V1, "86b23fab0c5b390e")],
)
def test_v1_deals_observes_and_rewards_as_recorded(env_id, recorded):
    assert fingerprint(env_id) == recorded


@pytest.mark.long
def test_the_kernel_gives_the_same_results_uncompiled():
    script = "from tests.env.test_gymnasium import *; print(fingerprint(FULL_V1))"
    assert python(
        "-c", script, cwd=ROOT, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}
    ).strip() == fingerprint(FULL_V1)


@pytest.mark.parametrize("env_id", IDS + IDS_V1)
def test_reseeding_a_used_environment_matches_a_new_one(env_id):
    used = gym.make(env_id, decks=1, observation="cards")
    assert (
        rollout(used, 1)
        != rollout(used, 2)
        == rollout(gym.make(env_id, decks=1, observation="cards"), 2)
    )


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
def test_rendering_uses_no_randomness(mode):
    assert rollout(gym.make(FULL, render_mode=mode), 3, 20, render=True) == rollout(
        gym.make(FULL), 3, 20
    )


def test_seeding_round_after_round_warns_once():
    env = gym.make(BET)
    with pytest.warns(UserWarning, match="count never moves") as caught:  # noqa: PT031
        for seed in range(30):
            env.reset(seed=seed)
            env.step([0.0])
    assert len(caught) == 1


def test_seeding_once_for_each_run_of_rounds_gives_no_warning(recwarn):
    env = gym.make(BET)
    for seed in range(30):
        env.reset(seed=seed)
        for _ in range(3):
            env.reset()
            env.step([0.0])
    assert not [one for one in recwarn if "count never moves" in str(one.message)]


@pytest.mark.parametrize(("action", "bet"), [(-1, 1), (1, 12), (0, 6), (-0.6, 3)])
def test_the_betting_action_is_spread_over_the_bets(action, bet):
    env = gym.make(BET)
    env.reset(options={"cards": "T 9 T 8"})
    assert env.step([action])[1:3] == (bet, True)


@pytest.mark.parametrize("name", ["hilo", "dealer"])
def test_a_player_outside_the_kernel_plays_as_it_does_inside(name):
    agent = load(name, bets=[1])

    class Outside:
        env_keywords, predict = agent.env_keywords, staticmethod(agent.predict)

    keywords = {"observation": "composition", "count": "zen", "episode": "shoe"}
    inside, outside = (
        rollout(gym.make(BET, player=one, **keywords), 0) for one in (agent, Outside())
    )
    assert inside == outside != rollout(gym.make(BET, **keywords), 0)


def assert_same_infos(ours, theirs):
    for key in (key for key in theirs if not key.startswith("_")):
        present = theirs[f"_{key}"]
        if key == "final_info":
            assert_same_infos(ours[key], theirs[key])
        elif key != "illegal_action" or "round_over" in theirs:
            assert np.array_equal(ours[f"_{key}"], present)
        if key != "final_info":
            assert np.array_equal(np.stack(ours[key][present]), np.stack(theirs[key][present]))


@pytest.mark.parametrize("env_id", IDS + IDS_V1)
@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(
    "keywords", [{"observation": "cards"}, {"reward": "luck-adjusted", "decks": 1, **TRIP}]
)
def test_the_vector_environment_matches_gymnasium_s_own(env_id, mode, keywords):
    ours = gym.make_vec(env_id, 4, autoreset_mode=mode, **keywords)
    theirs = gym.make_vec(env_id, 4, "sync", vector_kwargs={"autoreset_mode": mode}, **keywords)
    assert ours.metadata["autoreset_mode"] == mode
    assert np.array_equal(ours.reset(seed=[5, 6, 7, 8])[0], theirs.reset(seed=5)[0])
    ours.action_space.seed(0)
    for _ in range(100):
        actions = ours.action_space.sample()
        (*one, info), (*other, their_info) = ours.step(actions), theirs.step(actions)
        np.testing.assert_equal(one, other)
        assert_same_infos(info, their_info)
        if mode == AutoresetMode.DISABLED and (ended := one[2] | one[3]).any():
            with pytest.raises(gym.error.ResetNeeded):
                ours.step(actions)
            assert np.array_equal(
                *(env.reset(options={"reset_mask": ended})[0] for env in (ours, theirs))
            )


def test_neighbouring_seeds_share_no_shoes():
    tables = gym.make_vec(PLAY, 8, observation="composition", other_players=6)
    deals = {row.tobytes() for seed in (0, 1) for row in tables.reset(seed=seed)[0]}
    assert len(deals) == 16


@pytest.mark.parametrize(
    ("library", "key", "dtype"),
    [
        ("rllib", "action_mask", "float32"),
        ("tianshou", "mask", "bool"),
        ("torchrl", "action_mask", "bool"),
    ],
)
def test_the_mask_in_the_observation(library, key, dtype):
    env = MaskInObservation(gym.make(FULL), library)
    env.reset(options={"cards": "T A 6 7"})
    observation, *_, info = env.step(BET_ONE)
    assert observation in env.observation_space
    assert observation[key].dtype == dtype
    assert np.array_equal(observation[key], info["action_mask"])


def test_the_discrete_state():
    env = DiscreteState(gym.make(FULL), max_count=2)
    env.reset(options={"cards": "A 6 7 T", "shoe": [4, 1, 1, 1, 1, 1, 4, 4, 4, 16]})
    state, *_ = env.step(BET_ONE)
    assert state in env.observation_space
    assert np.unravel_index(state, env.shape) == (4, 4, 1, 18, 6)
