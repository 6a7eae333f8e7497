"""The betting environment with an action for each bet, in each of its forms."""

import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from blackjack_env import DiscreteBets, MaskInObservation
from tests.helpers import BET, BET_V1, FULL_V1

BETS = (0, 1, 2, 7, 100)
WON = {"cards": "T 9 Q 8"}
POOR = {"episode": "trip", "bankroll": 5, "max_rounds": 3, "bets": (1, 4, 9)}


@pytest.mark.parametrize("env_id", [BET, BET_V1])
def test_each_action_makes_its_own_bet(env_id):
    env, paid = DiscreteBets(gym.make(env_id, bets=BETS)), []
    assert env.action_space == gym.spaces.Discrete(len(BETS))
    for action in range(len(BETS)):
        env.reset(options=WON)
        paid.append(env.step(action)[1])
    assert paid == list(BETS)


def test_the_mask_flags_the_bets_that_can_be_paid():
    env = DiscreteBets(gym.make(BET_V1, **POOR))
    _, info = env.reset(options=WON)
    assert info["action_mask"].tolist() == env.action_masks().tolist() == [1, 1, 0]
    assert env.action_space.sample(info["action_mask"]) < 2
    assert env.step(1)[4]["action_mask"].tolist() == [1, 1, 1]
    assert MaskInObservation(env).reset()[0]["action_mask"].tolist() == [1, 1, 0]


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped")
def test_it_passes_gymnasium_s_check_and_is_remade_from_its_spec():
    env = DiscreteBets(gym.make(BET_V1))
    check_env(env, skip_render_check=True)
    assert gym.make(env.spec).action_space == pickle.loads(pickle.dumps(env)).action_space


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("native", [True, False])
def test_a_vector_steps_as_single_environments_do(mode, native):
    def many(make):
        return gym.vector.SyncVectorEnv([make] * 3, autoreset_mode=mode)

    singles = many(lambda: DiscreteBets(gym.make(BET_V1, **POOR)))
    vector = DiscreteBets(
        gym.make_vec(BET_V1, 3, autoreset_mode=mode, **POOR)
        if native
        else many(lambda: gym.make(BET_V1, **POOR))
    )
    assert vector.action_space == singles.action_space
    for envs in (singles, vector):
        envs.reset(seed=[1, 2, 3])
    for actions in np.random.default_rng(0).integers(3, size=(30, 3)):
        (*ours, info), (*theirs, their_info) = vector.step(actions), singles.step(actions)
        np.testing.assert_equal(ours, theirs)
        np.testing.assert_equal(info["action_mask"], their_info["action_mask"])
        np.testing.assert_equal(vector.action_masks(), info["action_mask"])
        for at in np.flatnonzero(info.get("_final_info", ())):
            last, their_last = (one["final_info"]["action_mask"][at] for one in (info, their_info))
            np.testing.assert_equal(last, their_last)


@pytest.mark.parametrize("action", [-1, 8, 0.5, [1, 2]])
def test_an_action_outside_the_space_is_an_error(action):
    env = DiscreteBets(gym.make(BET_V1))
    env.reset(seed=0)
    with pytest.raises(ValueError, match="action"):
        env.step(action)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: gym.make(FULL_V1), "is for CountingBlackjackBet-v1"),
        (lambda: gym.make("CartPole-v1"), "is for CountingBlackjackBet-v1"),
        (lambda: DiscreteBets(gym.make(BET_V1)), "put DiscreteBets on once"),
        (lambda: BET_V1, "goes around a Gymnasium environment"),
    ],
)
def test_anything_else_is_refused(make, message):
    with pytest.raises(ValueError, match=message):
        DiscreteBets(make())
